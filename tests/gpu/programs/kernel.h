/* One C dialect for three compilers: OpenCL C (GCN), CUDA through clang
 * (Maxwell) and plain C (reference.c, direct.c). It needs no vendor header or library.
 *
 * Every kernel is  NAME(const u32 *in, u32 *out, u32 n)  and is launched as
 * GROUPS groups of GROUP_SIZE work-items in one dimension, with n = COUNT.
 * in  is input.bin: IN_WORDS little-endian words.
 * out is OUT_WORDS words with every byte set to OUT_FILL before the launch;
 * afterwards it must equal NAME.expected.bin byte for byte.
 *
 * SHUFFLE_XOR, BROADCAST and BALLOT work within 32 consecutive work-items on
 * either GPU. The whole group must reach them, and their lanes are constants.
 */
#ifndef KERNEL_H
#define KERNEL_H

#define GROUP_SIZE 128 /* two wavefronts or four warps, so barriers matter */
#define GROUPS 4
#define COUNT 500 /* leaves the last wavefront or warp partly idle */
#define IN_WORDS 1024
#define OUT_WORDS 512
#define OUT_FILL 0xCD

typedef unsigned char u8;
typedef signed char s8;
typedef unsigned short u16;
typedef short s16;
typedef unsigned int u32;
typedef int s32;
typedef __UINT64_TYPE__ u64;
typedef __INT64_TYPE__ s64;

#if defined(__OPENCL_C_VERSION__)

#define ENTRY __kernel __attribute__((reqd_work_group_size(GROUP_SIZE, 1, 1)))
#define DEVICE static inline __attribute__((always_inline))
#define GLOBAL __global
#define SHARED __local
#define LOCAL_ID __builtin_amdgcn_workitem_id_x()
#define GROUP_ID __builtin_amdgcn_workgroup_id_x()
#define BARRIER()                                                  \
    do {                                                           \
        __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");     \
        __builtin_amdgcn_s_barrier();                              \
        __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");     \
    } while (0)
#define CALLED static __attribute__((noinline))
#define TABLE __constant
#define SHUFFLE_XOR(x, mask) ((u32)__builtin_amdgcn_ds_swizzle(x, (mask) << 10 | 31))
#define BROADCAST(x, lane) ((u32)__builtin_amdgcn_ds_swizzle(x, (lane) << 5))
#define BALLOT(p) ((u32)(__builtin_amdgcn_ballot_w64(p) >> (LOCAL_ID & 32)))
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

#elif defined(__CUDA__)

#define ENTRY extern "C" __attribute__((global))
#define DEVICE static inline __attribute__((device, always_inline))
#define GLOBAL
#define SHARED __attribute__((shared))
#define LOCAL_ID ((u32)__nvvm_read_ptx_sreg_tid_x())
#define GROUP_ID ((u32)__nvvm_read_ptx_sreg_ctaid_x())
#define BARRIER() __syncthreads()
#define CALLED static __attribute__((device, noinline))
#define TABLE static __attribute__((constant))
#define SHUFFLE_XOR(x, mask) ((u32)__nvvm_shfl_sync_bfly_i32(~0u, x, mask, 31))
#define BROADCAST(x, lane) ((u32)__nvvm_shfl_sync_idx_i32(~0u, x, lane, 31))
#define BALLOT(p) __nvvm_vote_ballot_sync(~0u, p)

#else

#ifdef DIRECT /* the kernel is inlined into a loop over work-items */
#define ENTRY static inline __attribute__((always_inline))
#define KERNEL(name) ENTRY void name(const u32 *in, u32 *out, u32 n, u32 host_group_id, u32 host_local_id)
#else
#define ENTRY
extern _Thread_local u32 host_local_id;
extern u32 host_group_id;
void host_barrier(void);
u32 host_shuffle(u32 value, u32 lane);
u32 host_ballot(int vote);
#endif

#define DEVICE static inline
#define GLOBAL
#define SHARED static /* groups run one after another */
#define LOCAL_ID host_local_id
#define GROUP_ID host_group_id
#define BARRIER() host_barrier()
#define CALLED static __attribute__((noinline))
#define TABLE static const
#define SHUFFLE_XOR(x, mask) host_shuffle(x, (LOCAL_ID ^ (mask)) & 31)
#define BROADCAST(x, lane) host_shuffle(x, lane)
#define BALLOT(p) host_ballot(p)

#endif

#define GLOBAL_ID (GROUP_ID * GROUP_SIZE + LOCAL_ID)
#ifndef KERNEL
#define KERNEL(name) ENTRY void name(GLOBAL const u32 *in, GLOBAL u32 *out, u32 n)
#endif
#define ATOMIC(operation, address, x) __atomic_fetch_##operation(address, x, __ATOMIC_RELAXED)

DEVICE u32 float_bits(float f)
{
    u32 u;
    __builtin_memcpy(&u, &f, sizeof u);
    return u;
}

DEVICE u32 fold(u64 x)
{
    return (u32)x ^ (u32)(x >> 32) * 3;
}

DEVICE u32 double_bits(double d)
{
    u64 u;
    __builtin_memcpy(&u, &d, sizeof u);
    return fold(u);
}

#endif

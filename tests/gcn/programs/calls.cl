/* Kernels with what only GCN's compiler makes: recursion, function pointers, generic addresses, hidden arguments. */
#pragma OPENCL EXTENSION __cl_clang_function_pointers : enable
typedef unsigned int u32;
#define LOCAL_ID __builtin_amdgcn_workitem_id_x()
#define ID (__builtin_amdgcn_workgroup_id_x() * __builtin_amdgcn_workgroup_size_x() + LOCAL_ID)
#define CALLED static __attribute__((noinline))

CALLED u32 fibonacci(u32 n)
{
    u32 (*volatile again)(u32) = fibonacci; /* OpenCL assumes that no direct call recurses */
    return n < 2 ? n : again(n - 1) + again(n - 2);
}

kernel void recursive(global const u32 *in, global u32 *out)
{
    out[ID] = fibonacci(in[ID] % 9);
}

CALLED u32 triple(u32 x)
{
    return 3 * x;
}

CALLED u32 quarter(u32 x)
{
    return x / 4;
}

constant char *constant answers[] = {"yes", "no"};

kernel void pointers(global const u32 *in, global u32 *out)
{
    u32 (*volatile step)(u32) = in[ID] & 1 ? triple : quarter;
    out[ID] = step(in[ID]) + answers[ID % 2][0];
}

CALLED void increment(u32 *anywhere)
{
    ++*anywhere;
}

kernel void any_space(global const u32 *in, global u32 *out)
{
    local u32 in_group[64];
    u32 own;
    u32 *place = ID % 3 == 0 ? (u32 *)&own : ID % 3 == 1 ? (u32 *)&in_group[LOCAL_ID] : (u32 *)&out[ID];
    *place = in[ID];
    increment(place);
    out[ID] = *place;
}

kernel void sizes(global const u32 *in, global u32 *out)
{
    u32 groups = *(constant u32 *)__builtin_amdgcn_implicitarg_ptr();
    out[ID] = __builtin_amdgcn_workgroup_size_x() + 1000 * groups + 100000 * __builtin_amdgcn_grid_size_x();
}

/* The compiler leaves these barriers out, since the group is one wave. */
kernel __attribute__((reqd_work_group_size(50, 1, 1))) void one_wave(global const u32 *in, global u32 *out)
{
    out[ID] = in[ID];
    __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "workgroup");
    __builtin_amdgcn_s_barrier();
    u32 mirrored = out[ID + 49 - 2 * LOCAL_ID];
    __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "workgroup");
    __builtin_amdgcn_s_barrier();
    out[ID] = mirrored;
}

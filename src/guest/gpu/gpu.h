/* What the GPU guests share. A guest builds the code of ONE work-item, with its registers in ir_variables and
 * any control flow it likes; gpu_finish makes a `tta_kernel` of it, with loops over the work-items that are
 * split wherever they wait for each other.
 *
 *     Gpu *gpu = gpu_begin(arena, &ir, &kernel);    the builder is now in the work-item's entry block
 *     ... gpu_value, gpu_load, gpu_barrier ...      every path ends in gpu_end or gpu_trap
 *     gpu_finish(gpu);
 *
 * All of it goes into that one function: lift a subroutine once for each call, or return through a switch.
 * Guest memory of every space is little-endian, on a machine of either order. */
#ifndef GUEST_GPU_GPU_H
#define GUEST_GPU_GPU_H
#include "llvm_ir/builder.h"
#include "runtime/guest/gpu/abi.h"
#include "support/diagnostics.h"

/* A launch value that the launcher writes into the constant block. It must be the same for all groups. */
typedef struct {
    uint32_t offset, size_bytes;
    uint32_t value; /* a GpuValue, or GPU_FIXED_VALUE plus a number */
} GpuField;

typedef struct {
    const char *name; /* the symbol that C sees */
    bool is_pixel_shader;
    uint32_t wave_lanes;       /* at most 32 for gpu_shuffle and gpu_ballot */
    bool is_whole_wave;        /* the code is that of a wave, and GPU_LOCAL_X counts waves */
    uint32_t required_size[3]; /* of a group; zeros for any */
    uint32_t most_items;       /* in a group, as the compiler was promised; 0 if it is not known */
    /* Its lanes may pass data through any memory with no barrier, as compilers let those of one wave do. */
    bool may_lack_barriers;
    /* The constant block holds the caller's arguments from `arguments_offset` on, the fields, and zeros. */
    uint32_t block_bytes, arguments_offset, least_argument_bytes;
    const GpuField *fields;
    uint32_t field_count;
    uint32_t shared_bytes;  /* for each group */
    uint32_t private_bytes; /* for each work-item */
} GpuKernel;

typedef struct Gpu Gpu;

Gpu *gpu_begin(Arena *arena, const Ir *ir, const GpuKernel *kernel);
/* Optional, once the code is whole: returns the work-item's function in SSA form, for the guest to rewrite
 * its arithmetic. */
IrValue gpu_simplify(Gpu *gpu);
void gpu_finish(Gpu *gpu);
/* Instead of gpu_finish: leaves nothing in the module. */
void gpu_abandon(Gpu *gpu);
/* Passes on what was found in lifting one kernel. Its errors only leave it out, with a warning, if the file
 * has others and `sources` do not use it. NULL sources use every kernel. Returns false after an error. */
bool gpu_report_kernel(const char *name, bool has_neighbours, LLVMModuleRef sources, const Diagnostics *found,
                       Diagnostics *diagnostics);
/* The symbol of a shader that names none: the file's name up to its first dot, made an identifier. */
const char *gpu_name_from_path(Arena *arena, const char *path);

/* An i32. */
IrValue gpu_value(Gpu *gpu, GpuValue value);
/* These two end the block. Discarding a pixel is ending without an export. */
void gpu_end(Gpu *gpu);
/* `kind` is one of those in ttaruntime.h. */
void gpu_trap(Gpu *gpu, uint32_t kind, uint64_t address);

/* Memory */

typedef enum { GPU_GLOBAL, GPU_CONSTANT, GPU_SHARED, GPU_PRIVATE } GpuSpace;

/* `address` is an integer of any width: the machine's own address in GPU_GLOBAL, else an offset. Loads from
 * the constant block at fixed offsets leave the loops; private memory at fixed offsets becomes registers. */
IrValue gpu_pointer(Gpu *gpu, GpuSpace space, IrValue address);
/* An integer of 8, 16, 32 or 64 bits, aligned to its size or to 4. */
IrValue gpu_load(Gpu *gpu, IrValue pointer, unsigned width_bits);
void gpu_store(Gpu *gpu, IrValue pointer, IrValue value);
/* The same at any address. They cost no more where the address is one pointer plus multiples of the size. */
IrValue gpu_load_unaligned(Gpu *gpu, IrValue pointer, unsigned width_bits);
void gpu_store_unaligned(Gpu *gpu, IrValue pointer, IrValue value);

typedef enum {
    GPU_ATOMIC_EXCHANGE,
    GPU_ATOMIC_COMPARE_EXCHANGE, /* stores `value` where it finds `compared` */
    GPU_ATOMIC_ADD,
    GPU_ATOMIC_SUBTRACT,
    GPU_ATOMIC_MIN_SIGNED,
    GPU_ATOMIC_MAX_SIGNED,
    GPU_ATOMIC_MIN_UNSIGNED,
    GPU_ATOMIC_MAX_UNSIGNED,
    GPU_ATOMIC_AND,
    GPU_ATOMIC_OR,
    GPU_ATOMIC_XOR,
    GPU_ATOMIC_INCREMENT, /* old >= value ? 0 : old + 1 */
    GPU_ATOMIC_DECREMENT, /* old == 0 || old > value ? value : old - 1 */
} GpuAtomic;
/* Returns the old value. */
IrValue gpu_atomic(Gpu *gpu, GpuAtomic operation, IrValue pointer, IrValue value, IrValue compared);
/* Any other atomic: the first returns the old value, and no other work-item runs until the second. */
IrValue gpu_begin_update(Gpu *gpu, IrValue pointer, unsigned width_bits);
void gpu_end_update(Gpu *gpu, IrValue pointer, IrValue value);

/* Waiting. Each of these may leave the builder in a new block.
 *
 * The lanes that take part in a shuffle or ballot are those of the wave that come to the same call in the
 * same turn of each loop round it. So branch round a guarded one. Where shared memory is read after it was
 * written with no barrier between, lanes are kept in step at those accesses without being asked. */

/* Waits for all the group's work-items that have not ended. */
void gpu_barrier(Gpu *gpu);
/* The i32 `value` of lane `source_lane` (an i32), or this lane's own if that one takes no part. */
IrValue gpu_shuffle(Gpu *gpu, IrValue value, IrValue source_lane);
/* An i32 with a bit for each lane that takes part and whose i1 `condition` holds. */
IrValue gpu_ballot(Gpu *gpu, IrValue condition);

/* Floats */

/* An f32 with a denormal made a zero of the same sign. Free where the value provably is none, so use it on
 * every operand and result. */
IrValue gpu_flush(Gpu *gpu, IrValue value);
/* What gpu_flush was given, if the value is its result; else the value. */
IrValue gpu_unflushed(IrValue value);
/* To 0 .. 1; a NaN gives 0. */
IrValue gpu_saturate(Gpu *gpu, IrValue value);
/* Truncates an f32 or f64 and clamps it to the integer's range; a NaN gives 0. */
IrValue gpu_float_to_integer(Gpu *gpu, IrValue value, unsigned width_bits, bool is_signed);

/* After gpu_simplify: replaces the refinements of an estimate by a / b, or by the root of a. Each list of
 * recipes is NULL or ends with NULL.
 *
 * A recipe is a list of steps, the result z first. A step is a letter, '=', an operator and its operands: F
 * is x * y + z, N is z - x * y, M is x * y and E is an estimate. A letter that has no step is an input; 0 and
 * 1 are themselves, % is a half, and a dot is anything. */
void gpu_replace_refinements(Gpu *gpu, const char *const *quotients, const char *const *roots);

/* Pixel shaders. All values are f32; axis 0 is x, and 1 is y. */

/* Of the pixel's centre in the image. */
IrValue gpu_position(Gpu *gpu, unsigned axis);
/* How far across the rectangle the centre is, from 0 to 1. */
IrValue gpu_barycentric(Gpu *gpu, unsigned axis);
/* Term 0 is an input's value at the top left; terms 1 and 2 are how much it grows to the right and down. */
IrValue gpu_input_term(Gpu *gpu, unsigned input, unsigned component, unsigned term);
IrValue gpu_interpolate(Gpu *gpu, unsigned input, unsigned component);
/* Writes one channel of the pixel: red, green, blue or alpha. */
void gpu_export(Gpu *gpu, unsigned channel, IrValue value);
#endif

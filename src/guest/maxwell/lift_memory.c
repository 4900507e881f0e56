/* Loads, stores and atomics. Wide accesses go word by word, so that an unused word costs nothing. */
#include "guest/maxwell/lifter.h"
#include "runtime/include/ttaruntime.h"

enum { MAX_WORDS = 4 };

/* Code that never asks where a window is has no address in it. */
static IrValue is_in(MaxwellLifter *lifter, IrValue address, GpuSpace space)
{
    if (!(space == GPU_SHARED ? lifter->has_shared_window : lifter->has_local_window))
        return TRUTH(false);
    return COMPARE_WITH(EQ, BINARY_WITH(And, address, ~(uint64_t)~MAXWELL_WINDOW_MASK),
                        space == GPU_SHARED ? MAXWELL_SHARED_WINDOW : MAXWELL_LOCAL_WINDOW);
}

IrValue maxwell_in_window(MaxwellLifter *lifter, IrValue low_word)
{
    return BINARY(Or, is_in(lifter, low_word, GPU_SHARED), is_in(lifter, low_word, GPU_PRIVATE));
}

/* Without the fixed offset. On a 32-bit machine the upper word is dropped here, and all that computed it
 * dies. */
static IrValue base_address(MaxwellLifter *lifter)
{
    IrValue low = maxwell_register(lifter, OPERAND(A)->number);
    if (!MODIFIER(WIDE) || LLVMGetIntTypeWidth(lifter->ir->address) == 32)
        return low;
    return ir_join(lifter->ir, maxwell_register(lifter, OPERAND(A)->number + 1), low);
}

static IrValue pointer_to(MaxwellLifter *lifter, GpuSpace space, IrValue address)
{
    if (space == GPU_SHARED)
        address = BINARY_WITH(Add, address, lifter->reserved_shared_bytes);
    if (space == GPU_PRIVATE && lifter->checks_stack)
        maxwell_trap_unless(lifter, COMPARE_WITH(ULT, address, lifter->private_bytes), TTA_TRAP_GUEST_MEMORY);
    return gpu_pointer(lifter->gpu, space, address);
}

static void loaded_result(MaxwellLifter *lifter, const IrValue *words, unsigned count)
{
    for (unsigned i = 0; i < count; i++)
        maxwell_set_register(lifter, OPERAND(D)->number + i, EXTEND(words[i], 32, MODIFIER(TYPE) & 1));
}

/* `pointer` is NULL for a constant bank. */
static void move_words(MaxwellLifter *lifter, IrValue pointer)
{
    unsigned size_bytes = maxwell_access_bytes(&lifter->instruction), count = (size_bytes + 3) / 4,
             width_bits = 8 * MIN(size_bytes, 4U);
    bool is_store = lifter->instruction.opcode == MAXWELL_ST;
    IrValue words[MAX_WORDS] = {0};
    for (unsigned i = 0; i < count; i++) {
        IrValue place = pointer ? ir_offset(lifter->ir, pointer, WORD(4 * i)) : NULL;
        if (is_store)
            gpu_store(lifter->gpu, place,
                      RESIZE(maxwell_register(lifter, OPERAND(B)->number + i), width_bits));
        else
            words[i] = place ? gpu_load(lifter->gpu, place, width_bits)
                             : maxwell_constant(lifter, OPERAND(A), 4 * i, width_bits);
    }
    if (!is_store)
        loaded_result(lifter, words, count);
}

static IrValue add_floats(MaxwellLifter *lifter, IrValue old, IrValue value, bool of_halves)
{
    if (!of_halves)
        return maxwell_flush(
            lifter, maxwell_fused(lifter, maxwell_flush(lifter, old), NULL, maxwell_flush(lifter, value)));
    IrValue low = maxwell_fused(lifter, RESIZE(old, 16), NULL, RESIZE(value, 16));
    return ir_join(lifter->ir, maxwell_fused(lifter, FIELD(old, 16, 16), NULL, FIELD(value, 16, 16)), low);
}

static void update(MaxwellLifter *lifter, IrValue pointer)
{
    enum { U32, S32, U64, F32, F16_PAIR, S64, SHARED_S64 = 3 };
    static const GpuAtomic operations[] = {
        GPU_ATOMIC_ADD,       GPU_ATOMIC_MIN_UNSIGNED, GPU_ATOMIC_MAX_UNSIGNED,
        GPU_ATOMIC_INCREMENT, GPU_ATOMIC_DECREMENT,    GPU_ATOMIC_AND,
        GPU_ATOMIC_OR,        GPU_ATOMIC_XOR,          GPU_ATOMIC_EXCHANGE};
    unsigned type =
        lifter->instruction.flavour == MAXWELL_SHARED && MODIFIER(TYPE) == SHARED_S64 ? S64 : MODIFIER(TYPE);
    IrValue value = type == U64 || type == S64 ? maxwell_wide_source(lifter, ROLE_B) : SOURCE(B), old;
    GpuAtomic operation = operations[MODIFIER(MODE)];
    if ((type == S32 || type == S64) &&
        (operation == GPU_ATOMIC_MIN_UNSIGNED || operation == GPU_ATOMIC_MAX_UNSIGNED))
        operation = operation == GPU_ATOMIC_MIN_UNSIGNED ? GPU_ATOMIC_MIN_SIGNED : GPU_ATOMIC_MAX_SIGNED;
    if (type == F32 || type == F16_PAIR) {
        old = gpu_begin_update(lifter->gpu, pointer, 32);
        gpu_end_update(lifter->gpu, pointer, add_floats(lifter, old, value, type == F16_PAIR));
    } else {
        old = gpu_atomic(lifter->gpu, operation, pointer, value, NULL);
    }
    maxwell_result(lifter, old);
}

/* CAST gives whether it stored, and CAS what it found. */
static void compare_and_swap(MaxwellLifter *lifter, IrValue pointer)
{
    enum { SHARED_CAS = 2 };
    IrValue compared = MODIFIER(TYPE) ? maxwell_wide_source(lifter, ROLE_B) : SOURCE(B);
    IrValue value = MODIFIER(TYPE) ? maxwell_wide_source(lifter, ROLE_C) : SOURCE(C);
    IrValue old = gpu_atomic(lifter->gpu, GPU_ATOMIC_COMPARE_EXCHANGE, pointer, value, compared);
    bool gives_truth = lifter->instruction.flavour == MAXWELL_SHARED && MODIFIER(MODE) != SHARED_CAS;
    maxwell_result(lifter, gives_truth ? RESIZE(COMPARE(EQ, old, compared), 32) : old);
}

static void access_space(MaxwellLifter *lifter, GpuSpace space, IrValue address)
{
    IrValue pointer = pointer_to(lifter, space, address);
    if (lifter->instruction.opcode == MAXWELL_ATOM)
        update(lifter, pointer);
    else if (lifter->instruction.opcode == MAXWELL_ATOM_CAS)
        compare_and_swap(lifter, pointer);
    else
        move_words(lifter, pointer);
}

/* The instruction's predicate only repeats what the address says. */
static void access_generic(MaxwellLifter *lifter, IrValue address)
{
    static const GpuSpace windows[] = {GPU_SHARED, GPU_PRIVATE};
    LLVMBasicBlockRef done = ir_new_block(lifter->ir, "");
    for (const GpuSpace *space = windows; space < windows + COUNT_OF(windows); space++) {
        IrValue is_inside = is_in(lifter, address, *space);
        if (is_inside == TRUTH(false))
            continue;
        LLVMBasicBlockRef elsewhere = maxwell_branch_if(lifter, is_inside);
        access_space(lifter, *space, BINARY_WITH(And, RESIZE(address, 32), ~MAXWELL_WINDOW_MASK));
        LLVMBuildBr(lifter->ir->builder, done);
        ir_enter(lifter->ir, elsewhere);
    }
    access_space(lifter, GPU_GLOBAL, address);
    maxwell_rejoin(lifter, done);
}

void maxwell_lift_memory(MaxwellLifter *lifter)
{
    MaxwellFlavour flavour = lifter->instruction.flavour;
    if (lifter->instruction.opcode == MAXWELL_LDC) {
        move_words(lifter, MODIFIER(MODE) == MAXWELL_LINEAR_INDEX
                               ? maxwell_linear_constant(lifter, OPERAND(A))
                               : NULL);
        return;
    }
    IrValue address = BINARY_WITH(Add, base_address(lifter), OPERAND(A)->value);
    if (flavour == MAXWELL_GENERIC)
        access_generic(lifter, address);
    else
        access_space(lifter,
                     flavour == MAXWELL_GLOBAL   ? GPU_GLOBAL
                     : flavour == MAXWELL_SHARED ? GPU_SHARED
                                                 : GPU_PRIVATE,
                     address);
}

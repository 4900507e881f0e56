/* Constant banks. In compute code bank 0 is the driver's constants and then the arguments. A cubin brings the
 * other banks with it. Without one, the Nth 64-bit argument is the address of bank N.
 *
 * A pointer into constant memory is a bank's number and an offset, so a machine's address cannot be one. An
 * argument of that kind reads as the middle of a window of its own, above all banks, which LDC.IL maps back.
 */
#include "guest/maxwell/lifter.h"
#include "runtime/include/ttaruntime.h"

#include <string.h>

/* The driver's constants. */
enum {
    DRIVER_GROUP_SIZE = 0x08,
    DRIVER_GROUP_COUNT = 0x14,
    DRIVER_STACK_POINTER = 0x20,
    DRIVER_USER_BANK_ADDRESS = 0xd0,
    DRIVER_DYNAMIC_SHARED_BYTES = 0xfc,
    USER_BANK = 3,
};

enum { BANK_BITS = 16, POINTER_WINDOW_BITS = 24 };

static uint32_t pointer_window(uint32_t number)
{
    return (2 * number + 3) << (POINTER_WINDOW_BITS - 1);
}

static bool is_compute_bank(const MaxwellCode *code, const MaxwellOperand *operand)
{
    return operand->bank == 0 && code->container->kind != MAXWELL_PIXEL_SHADER;
}

static bool is_driver_word(uint32_t offset)
{
    return offset <= DRIVER_STACK_POINTER || offset / 8 * 8 == DRIVER_USER_BANK_ADDRESS ||
           offset == DRIVER_DYNAMIC_SHARED_BYTES;
}

const char *maxwell_constant_refusal(const MaxwellCode *code, const MaxwellOperand *operand,
                                     unsigned size_bytes)
{
    bool is_cubin = code->container->kind == MAXWELL_CUBIN;
    if (is_cubin && operand->bank && code->kernel->banks[operand->bank] == NO_ID)
        return "the cubin does not hold this constant bank";
    if (is_cubin && operand->bank)
        ARRAY_EACH (import, code->container->data.items[code->kernel->banks[operand->bank]].imports)
            if (operand->number != MAXWELL_RZ || (operand->value < import->offset + INT64_C(8) &&
                                                  operand->value + size_bytes > import->offset))
                return import->problem;
    if (operand->number != MAXWELL_RZ)
        return NULL;
    if (operand->value % MIN(size_bytes, 4U))
        return "the constant is not aligned";
    if (!is_compute_bank(code, operand))
        return NULL;
    int64_t end = operand->value + size_bytes;
    if (operand->value < MAXWELL_ARGUMENTS_OFFSET)
        return is_driver_word(operand->value & ~3) && is_driver_word((end - 1) & ~3)
                   ? NULL
                   : "this constant of the driver is not provided";
    uint32_t limit = is_cubin ? bits_align_up(code->kernel->argument_bytes, 4) : GPU_MAX_ARGUMENT_BYTES;
    return end - MAXWELL_ARGUMENTS_OFFSET > limit ? "it reads beyond the kernel's arguments" : NULL;
}

uint32_t maxwell_arguments_needed(const MaxwellCode *code, const MaxwellOperand *operand, unsigned size_bytes)
{
    if (!is_compute_bank(code, operand))
        return 8 * (operand->bank + 1);
    return operand->number == MAXWELL_RZ ? MAX(operand->value + size_bytes - MAXWELL_ARGUMENTS_OFFSET, 0) : 0;
}

static IrValue data_piece(const Ir *ir, const MaxwellData *data, uint32_t from, uint32_t to)
{
    return data->bytes
               ? LLVMConstStringInContext2(ir->context, (const char *)data->bytes + from, to - from, true)
               : LLVMConstNull(LLVMArrayType2(ir->i8, to - from));
}

static IrValue section_global(MaxwellLifter *lifter, uint32_t section);

static IrValue pointer_target(MaxwellLifter *lifter, const MaxwellPointer *pointer)
{
    IrValue offset = WORD(pointer->target_offset);
    return LLVMConstGEP2(lifter->ir->i8, section_global(lifter, pointer->section), &offset, 1);
}

/* Pieces of bytes, with a pointer between each two. A pointer of 32 bits leaves its upper word to the next
 * piece. */
static IrValue section_contents(MaxwellLifter *lifter, const MaxwellData *data, bool is_placeholder)
{
    const Ir *ir = lifter->ir;
    IrValue *pieces = ARENA_NEW(lifter->code->arena, IrValue, 2 * data->pointers.count + 1);
    uint32_t count = 0, done = 0;
    ARRAY_EACH (pointer, data->pointers) {
        pieces[count++] = data_piece(ir, data, done, pointer->offset);
        pieces[count++] = is_placeholder ? LLVMConstNull(ir->pointer) : pointer_target(lifter, pointer);
        done = pointer->offset + LLVMGetIntTypeWidth(ir->address) / 8;
    }
    pieces[count++] = data_piece(ir, data, done, data->size_bytes);
    return LLVMConstStructInContext(ir->context, pieces, count, true);
}

static IrValue section_global(MaxwellLifter *lifter, uint32_t section)
{
    const MaxwellData *data = &lifter->code->container->data.items[section];
    if (lifter->globals[section])
        return lifter->globals[section];
    /* The contents may point back at it, so it is declared first. */
    IrValue global =
        LLVMAddGlobal(lifter->ir->module, LLVMTypeOf(section_contents(lifter, data, true)), data->name);
    lifter->globals[section] = global;
    LLVMSetInitializer(global, section_contents(lifter, data, false));
    LLVMSetLinkage(global, LLVMInternalLinkage);
    LLVMSetGlobalConstant(global, !data->is_writable);
    LLVMSetAlignment(global, 16);
    return global;
}

void maxwell_share_variables(MaxwellLifter *lifter)
{
    const Ir *ir = lifter->ir;
    ARRAY_EACH (variable, lifter->code->container->variables)
        if (!LLVMGetNamedGlobalAlias(ir->module, variable->name, strlen(variable->name)))
            LLVMAddAlias2(ir->module, ir->i8, 0,
                          pointer_target(lifter, &(MaxwellPointer){0, variable->section, variable->offset}),
                          variable->name);
}

static IrValue address_word(MaxwellLifter *lifter, IrValue pointer, bool is_high)
{
    IrValue address = LLVMBuildPtrToInt(lifter->ir->builder, pointer, lifter->ir->address, "");
    return is_high && ir_width(address) == 32 ? WORD(0) : FIELD(address, 32 * is_high, 32);
}

static IrValue driver_word(MaxwellLifter *lifter, uint32_t offset)
{
    const MaxwellKernel *kernel = lifter->code->kernel;
    if (offset < DRIVER_GROUP_SIZE)
        return WORD(offset == MAXWELL_SHARED_WINDOW_OFFSET ? MAXWELL_SHARED_WINDOW : MAXWELL_LOCAL_WINDOW);
    if (offset < DRIVER_GROUP_COUNT)
        return gpu_value(lifter->gpu, GPU_SIZE_X + (offset - DRIVER_GROUP_SIZE) / 4);
    if (offset < DRIVER_STACK_POINTER)
        return gpu_value(lifter->gpu, GPU_GROUPS_X + (offset - DRIVER_GROUP_COUNT) / 4);
    if (offset == DRIVER_STACK_POINTER)
        return WORD(lifter->private_bytes);
    if (offset == DRIVER_DYNAMIC_SHARED_BYTES)
        return gpu_value(lifter->gpu, GPU_ADDED_BYTES);
    if (kernel->banks[USER_BANK] == NO_ID)
        return WORD(0);
    return address_word(lifter, section_global(lifter, kernel->banks[USER_BANK]),
                        offset != DRIVER_USER_BANK_ADDRESS);
}

/* What lies beyond the bank reads as zero. */
static IrValue stored_word(MaxwellLifter *lifter, const MaxwellData *data, uint32_t offset)
{
    ARRAY_EACH (pointer, data->pointers)
        if (offset - pointer->offset < 8)
            return address_word(lifter, pointer_target(lifter, pointer), offset != pointer->offset);
    bool is_inside = data->bytes && offset < data->size_bytes;
    return WORD(is_inside ? bytes_read(data->bytes + offset, MIN(data->size_bytes - offset, 4U), false) : 0);
}

static IrValue pointer_argument(MaxwellLifter *lifter, uint32_t number)
{
    uint32_t offset = lifter->code->kernel->constant_pointers.items[number];
    return gpu_load(lifter->gpu, gpu_pointer(lifter->gpu, GPU_CONSTANT, WORD(offset)), 64);
}

/* NULL unless the word of the arguments is half of a pointer into constant memory. */
static IrValue pointer_word(MaxwellLifter *lifter, uint32_t offset)
{
    IdArray pointers = lifter->code->kernel->constant_pointers;
    uint32_t number = ids_find(pointers, offset);
    if (number == NO_ID)
        return ids_find(pointers, offset - 4) == NO_ID ? NULL : WORD(0);
    return SELECT(COMPARE_WITH(EQ, pointer_argument(lifter, number), 0), WORD(0),
                  WORD(pointer_window(number)));
}

IrValue maxwell_linear_constant(MaxwellLifter *lifter, const MaxwellOperand *operand)
{
    const MaxwellKernel *kernel = lifter->code->kernel;
    const Ir *ir = lifter->ir;
    IrValue address = BINARY_WITH(Add, maxwell_register(lifter, operand->number),
                                  operand->value + (operand->bank << BANK_BITS));
    IrValue pointer = LLVMConstNull(ir->pointer), is_known = TRUTH(false);
    for (uint32_t i = 0; i < MAXWELL_BANK_COUNT + kernel->constant_pointers.count; i++) {
        bool is_bank = i < MAXWELL_BANK_COUNT;
        if (is_bank && (kernel->banks[i] == NO_ID ||
                        lifter->code->container->data.items[kernel->banks[i]].imports.count))
            continue;
        uint32_t start = is_bank ? i << BANK_BITS : pointer_window(i - MAXWELL_BANK_COUNT);
        unsigned window_bits = is_bank ? BANK_BITS : POINTER_WINDOW_BITS;
        IrValue base =
            is_bank ? section_global(lifter, kernel->banks[i])
                    : gpu_pointer(lifter->gpu, GPU_GLOBAL, pointer_argument(lifter, i - MAXWELL_BANK_COUNT));
        IrValue is_here = COMPARE_WITH(EQ, BINARY_WITH(LShr, address, window_bits), start >> window_bits);
        pointer = SELECT(is_here, ir_offset(ir, base, BINARY_WITH(Sub, address, start)), pointer);
        is_known = BINARY(Or, is_known, is_here);
    }
    maxwell_trap_unless(lifter, is_known, TTA_TRAP_GUEST_MEMORY);
    return pointer;
}

IrValue maxwell_constant(MaxwellLifter *lifter, const MaxwellOperand *operand, unsigned extra_bytes,
                         unsigned width_bits)
{
    const MaxwellCode *code = lifter->code;
    Gpu *gpu = lifter->gpu;
    uint32_t fixed = operand->value + extra_bytes, section = code->kernel->banks[operand->bank];
    if (operand->number == MAXWELL_RZ && section != NO_ID &&
        !code->container->data.items[section].is_writable)
        return FIELD(stored_word(lifter, &code->container->data.items[section], fixed & ~3U), fixed % 4 * 8,
                     width_bits);
    if (operand->number == MAXWELL_RZ && is_compute_bank(code, operand) && fixed < MAXWELL_ARGUMENTS_OFFSET)
        return FIELD(driver_word(lifter, fixed & ~3U), fixed % 4 * 8, width_bits);
    IrValue half = operand->number == MAXWELL_RZ && is_compute_bank(code, operand)
                       ? pointer_word(lifter, (fixed & ~3U) - MAXWELL_ARGUMENTS_OFFSET)
                       : NULL;
    if (half)
        return FIELD(half, fixed % 4 * 8, width_bits);
    IrValue offset = BINARY_WITH(Add, maxwell_register(lifter, operand->number), fixed);
    if (is_compute_bank(code, operand))
        return gpu_load(gpu,
                        gpu_pointer(gpu, GPU_CONSTANT, BINARY_WITH(Sub, offset, MAXWELL_ARGUMENTS_OFFSET)),
                        width_bits);
    IrValue bank =
        section != NO_ID
            ? section_global(lifter, section)
            : gpu_pointer(gpu, GPU_GLOBAL,
                          gpu_load(gpu, gpu_pointer(gpu, GPU_CONSTANT, WORD(8 * operand->bank)), 64));
    return gpu_load(gpu, ir_offset(lifter->ir, bank, offset), width_bits);
}

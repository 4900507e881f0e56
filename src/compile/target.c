#include "compile/target.h"

#include "compile/abi.h"
#include "compile/ir/walk.h"
#include "support/bits.h"

static const OperationId WORD_FORMS[][2] = {
#define SUFFIXED(NAME) {OPERATION_##NAME, OPERATION_##NAME##64}
#define SHIFTS(COUNT)                                                                                        \
    {OPERATION_SHL##COUNT##_32, OPERATION_SHL##COUNT##_64},                                                  \
        {OPERATION_SHR##COUNT##_32, OPERATION_SHR##COUNT##_64},                                              \
    {                                                                                                        \
        OPERATION_SHRU##COUNT##_32, OPERATION_SHRU##COUNT##_64                                               \
    }
    SUFFIXED(ADD),
    SUFFIXED(SUB),
    SUFFIXED(MUL),
    SUFFIXED(AND),
    SUFFIXED(IOR),
    SUFFIXED(XOR),
    SUFFIXED(SHL),
    SUFFIXED(SHR),
    SUFFIXED(SHRU),
    SUFFIXED(EQ),
    SUFFIXED(NE),
    SUFFIXED(GT),
    SUFFIXED(GE),
    SUFFIXED(LT),
    SUFFIXED(LE),
    SUFFIXED(GTU),
    SUFFIXED(GEU),
    SUFFIXED(LTU),
    SUFFIXED(LEU),
    SUFFIXED(MIN),
    SUFFIXED(MAX),
    SUFFIXED(MINU),
    SUFFIXED(MAXU),
    SUFFIXED(ABS),
    SUFFIXED(NEG),
    SUFFIXED(NOT),
    SUFFIXED(MAC),
    SUFFIXED(DIV),
    SUFFIXED(DIVU),
    SUFFIXED(MOD),
    SUFFIXED(MODU),
    SUFFIXED(ROTL),
    SUFFIXED(ROTR),
    SUFFIXED(SHL1ADD),
    SUFFIXED(SHL2ADD),
    SUFFIXED(SELECT),
    SHIFTS(1),
    SHIFTS(2),
    SHIFTS(4),
    SHIFTS(8),
    SHIFTS(16),
    {OPERATION_SXBW, OPERATION_SXB64},
    {OPERATION_SXQW, OPERATION_SXQ64},
    {OPERATION_SXHW, OPERATION_SXH64},
    {OPERATION_SXW64, OPERATION_SXW64},
#undef SHIFTS
#undef SUFFIXED
};

static OperationId find_form(OperationId operation, unsigned column)
{
    for (size_t row = 0; row < COUNT_OF(WORD_FORMS); row++)
        if (WORD_FORMS[row][column] == operation)
            return WORD_FORMS[row][1 - column];
    return NO_ID;
}

OperationId target_word_operation(const Target *target, OperationId generic)
{
    return target->machine->word_bits == 32 ? generic : find_form(generic, 0);
}

OperationId target_generic_operation(const Target *target, OperationId operation)
{
    return target->machine->word_bits == 32 ? operation : find_form(operation, 1);
}

bool target_can_use(const Target *target, OperationId operation)
{
    return operation != NO_ID && target->usable[target->default_space][operation];
}

bool target_has(const Target *target, OperationId generic)
{
    return target_can_use(target, target_word_operation(target, generic));
}

bool target_can_multiply(const Target *target)
{
    return target_has(target, OPERATION_MUL) || target_has(target, OPERATION_MAC);
}

uint32_t target_latency_cycles(const Target *target, OperationId operation)
{
    uint32_t fastest = UINT32_MAX;
    ARRAY_EACH (unit, target->machine->units) {
        const UnitOperation *found = unit_find_operation(unit, operation);
        if (found && found->operands.count)
            fastest = MIN(fastest, ARRAY_LAST(found->operands).latency_cycles);
    }
    return fastest;
}

uint32_t target_unit_count(const Target *target, OperationId operation)
{
    uint32_t count = 0;
    ARRAY_EACH (unit, target->machine->units)
        count += unit_find_operation(unit, operation) != NULL;
    return count;
}

bool target_is_short_immediate(const Target *target, int64_t value)
{
    uint64_t word = bits_mask(target->machine->word_bits);
    ARRAY_EACH (bus, target->machine->buses)
        if (bus->immediate_bits &&
            !((bits_extend(value, bus->immediate_bits, bus->immediate_sign_extends) ^ value) & word))
            return true;
    return false;
}

OperationId target_find_access(const Target *target, SpaceId space, AccessKind kind, uint32_t size_bytes,
                               bool adds_offset)
{
    bool is_word = size_bytes * 8 == target->machine->word_bits;
    uint32_t wanted = (kind == ACCESS_STORE ? OPERATION_WRITES_MEMORY : OPERATION_READS_MEMORY) |
                      (kind == ACCESS_LOAD_SIGNED ? OPERATION_SIGN_EXTENDS : 0) |
                      (target->machine->little_endian ? 0 : OPERATION_IS_BIG_ENDIAN) |
                      (adds_offset ? OPERATION_ADDS_OFFSET : 0);
    uint32_t ignored =
        (is_word ? OPERATION_SIGN_EXTENDS : 0) | (size_bytes == 1 ? OPERATION_IS_BIG_ENDIAN : 0);
    if (adds_offset && target->machine->word_bits != 32)
        return NO_ID;
    for (OperationId id = 0; id < BASE_OPERATION_COUNT; id++) {
        const Operation *operation = &base_operations[id];
        if (operation->access_maus == size_bytes && operation->element_count == 1 &&
            !((operation->flags ^ wanted) & ~ignored) && target->usable[space][id])
            return id;
    }
    return NO_ID;
}

void target_survey(Arena *arena, const Machine *machine, Target *target)
{
    *target = (Target){.machine = machine, .default_space = machine_data_space(machine, 0)};
    target->usable = ARENA_NEW(arena, const bool *, machine->spaces.count);
    for (SpaceId space = 0; space < machine->spaces.count; space++) {
        bool *usable = ARENA_NEW(arena, bool, machine->operations.count);
        if (space == target->default_space || space != machine_code_space(machine))
            scheduler_usable_operations(machine, space, usable);
        target->usable[space] = usable;
    }
    ARRAY_EACH (file, machine->files)
        if (!file->is_immediate_unit && file->type == FILE_NORMAL && file->width_bits >= machine->word_bits)
            target->register_count += file->size;
    uint32_t adders = target_unit_count(target, target_word_operation(target, OPERATION_ADD));
    target->width_moves = MIN(machine->buses.count, 3 * adders + 3);
}

/* Costs */

enum {
    SOFT_MULTIPLY_WORK = 25,
    SOFT_DIVIDE_WORK = 60,
    SOFT_FLOAT_WORK = 60,
    SOFT_SHIFT_WORK = 15,
    CALL_SIZE = 4
};

double target_work_in(const Target *target, double cycles)
{
    const double MOVES_FOR_AN_OPERATION = 2.5;
    return cycles * target->width_moves / MOVES_FOR_AN_OPERATION;
}

static uint32_t float_work(const Target *target, LLVMValueRef instruction, OperationId single,
                           OperationId twice)
{
    bool is_double = LLVMGetTypeKind(LLVMTypeOf(LLVMGetOperand(instruction, 0))) == LLVMDoubleTypeKind;
    return target_can_use(target, is_double ? twice : single) ? 1 : SOFT_FLOAT_WORK;
}

static uint32_t multiply_work(const Target *target, LLVMValueRef factor)
{
    uint64_t number;
    if (target_can_multiply(target))
        return 1;
    return is_number(factor, &number) ? MIN(bits_length(number), SOFT_MULTIPLY_WORK) : SOFT_MULTIPLY_WORK;
}

static uint32_t shift_work(const Target *target, LLVMValueRef count, OperationId generic)
{
    uint64_t number;
    if (target_has(target, generic))
        return 1;
    return is_number(count, &number) ? (uint32_t)MIN(number, 8) : SOFT_SHIFT_WORK;
}

static uint32_t element_work(LLVMValueRef instruction)
{
    uint32_t work = 0, constant_work = 0;
    for (int index = 1; index < LLVMGetNumOperands(instruction); index++) {
        LLVMValueRef operand = LLVMGetOperand(instruction, index);
        if (!LLVMIsConstant(operand))
            work += is_integer_of(LLVMGetGEPSourceElementType(instruction), 8) ? 1 : 2;
        else if (!LLVMIsNull(operand))
            constant_work = !LLVMIsAAllocaInst(LLVMGetOperand(instruction, 0));
    }
    return work + constant_work;
}

static uint32_t call_work(LLVMValueRef call)
{
    LLVMValueRef callee = direct_callee(call);
    if (callee && is_annotation(callee))
        return 0;
    if (callee && (LLVMGetIntrinsicID(callee) || is_instruction_function(callee)))
        return LLVMIsAMemIntrinsic(call) ? 2 * CALL_SIZE : 1;
    return CALL_SIZE + LLVMGetNumArgOperands(call) / 2;
}

static uint32_t word_work(const Target *target, LLVMValueRef instruction)
{
    switch (LLVMGetInstructionOpcode(instruction)) {
    case LLVMPHI:
    case LLVMAlloca:
    case LLVMTrunc:
    case LLVMBitCast:
    case LLVMPtrToInt:
    case LLVMIntToPtr:
    case LLVMFreeze:
    case LLVMExtractValue:
    case LLVMInsertValue:
    case LLVMUnreachable:
        return 0;
    case LLVMZExt:
    case LLVMSExt:
        return !LLVMIsALoadInst(LLVMGetOperand(instruction, 0));
    case LLVMBr:
        return LLVMIsConditional(instruction);
    case LLVMSwitch:
        return MIN(2 * LLVMGetNumSuccessors(instruction), 8);
    case LLVMGetElementPtr:
        return element_work(instruction);
    case LLVMCall:
        return call_work(instruction);
    case LLVMMul:
        return multiply_work(target, LLVMGetOperand(instruction, 1));
    case LLVMShl:
        return shift_work(target, LLVMGetOperand(instruction, 1), OPERATION_SHL);
    case LLVMLShr:
    case LLVMAShr:
        return shift_work(target, LLVMGetOperand(instruction, 1), OPERATION_SHRU);
    case LLVMSDiv:
    case LLVMUDiv:
    case LLVMSRem:
    case LLVMURem:
        return target_has(target, OPERATION_DIV) ? 4 : SOFT_DIVIDE_WORK;
    case LLVMFAdd:
    case LLVMFSub:
    case LLVMFPExt:
    case LLVMFPTrunc:
    case LLVMFPToSI:
    case LLVMFPToUI:
    case LLVMSIToFP:
    case LLVMUIToFP:
        return float_work(target, instruction, OPERATION_ADDF, OPERATION_ADDD);
    case LLVMFMul:
        return float_work(target, instruction, OPERATION_MULF, OPERATION_MULD);
    case LLVMFDiv:
        return 4 * float_work(target, instruction, OPERATION_DIVF, OPERATION_DIVD);
    case LLVMFCmp:
        return (float_work(target, instruction, OPERATION_GTF, OPERATION_GTD) + 4) / 5;
    default:
        return 1;
    }
}

uint32_t target_instruction_work(const Target *target, LLVMValueRef instruction)
{
    LLVMTypeRef type = LLVMTypeOf(instruction);
    bool is_wide = is_integer(type) && LLVMGetIntTypeWidth(type) > target->machine->word_bits;
    return word_work(target, instruction) * (is_wide ? 3 : 1);
}

uint32_t target_instruction_size(const Target *target, LLVMValueRef instruction)
{
    uint32_t work = target_instruction_work(target, instruction);
    return work >= SOFT_SHIFT_WORK ? 2 * CALL_SIZE : work;
}

uint32_t target_instruction_cycles(const Target *target, LLVMValueRef instruction)
{
    LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
    OperationId operation = opcode == LLVMLoad
                                ? target_find_access(target, target->default_space, ACCESS_LOAD_SIGNED,
                                                     target->machine->word_bits / 8, false)
                            : opcode == LLVMMul  ? target_word_operation(target, OPERATION_MUL)
                            : opcode == LLVMFMul ? OPERATION_MULF
                            : opcode == LLVMFAdd || opcode == LLVMFSub ? OPERATION_ADDF
                                                                       : NO_ID;
    if (target_can_use(target, operation))
        return target_latency_cycles(target, operation);
    return target_instruction_work(target, instruction) *
           target_latency_cycles(target, target_word_operation(target, OPERATION_ADD));
}

/* LLVM's own estimate stands for all that is not plainly dear. */
static int instruction_cost(void *context, LLVMValueRef instruction)
{
    if (!LLVMIsABinaryOperator(instruction) && !LLVMIsACmpInst(instruction) && !LLVMIsACastInst(instruction))
        return -1;
    const Target *target = context;
    uint32_t cost = target->optimises_for_size ? target_instruction_size(target, instruction)
                                               : target_instruction_work(target, instruction);
    return cost > 1 ? (int)cost : -1;
}

static bool is_cheap_immediate(void *context, int64_t value)
{
    (void)context, (void)value;
    return true; /* the scheduler decides which constants to keep in registers */
}

static const char *const ROUTINES[] = {
#include "compile/routines.def"
    NULL};
/* Selection calls the first of ROUTINES only if the machine shifts slowly. */
enum { PAIR_SHIFT_COUNT = 3 };

void target_open(Target *target, Abi abi, OptimisationLevel level, bool unrolls)
{
    target->optimises_for_size = level == LEVEL_OS;
    bool shifts = target_has(target, OPERATION_SHL) && target_has(target, OPERATION_SHRU);
    ShimTarget *description = &target->description;
    *description = (ShimTarget){
        .data_layout = abi_data_layout(abi),
        .word_bits = abi.word_bits,
        .register_count = target->register_count,
        .result_limit = 2,
        .jump_table_minimum = 5,
        .full_unroll_threshold = unrolls ? 40 : 0,
        .optimises = level != LEVEL_O0,
        .has_cheap_shifts = shifts,
        .routines = ROUTINES + (shifts ? PAIR_SHIFT_COUNT : 0),
        .context = target,
        .instruction_cost = instruction_cost,
        .is_cheap_immediate = is_cheap_immediate,
    };
    for (ShimOperation operation = 0; operation < SHIM_MOD; operation++)
        description->selects[operation] = true;
    description->selects[SHIM_MOD] = target_has(target, OPERATION_MOD) || !target_has(target, OPERATION_DIV);
    description->selects[SHIM_MODU] =
        target_has(target, OPERATION_MODU) || !target_has(target, OPERATION_DIVU);
    description->selects[SHIM_MIN] = target_has(target, OPERATION_MIN);
    description->selects[SHIM_MAX] = target_has(target, OPERATION_MAX);
    description->selects[SHIM_MINU] = target_has(target, OPERATION_MINU);
    description->selects[SHIM_MAXU] = target_has(target, OPERATION_MAXU);
    description->selects[SHIM_MULHI] = target_has(target, OPERATION_MULHI);
    description->selects[SHIM_MULHIU] = target_has(target, OPERATION_MULHIU);
    description->selects[SHIM_ROTL] = target_has(target, OPERATION_ROTL);
    description->selects[SHIM_ROTR] = target_has(target, OPERATION_ROTR);
    target->generator = shim_create_target_machine(description);
}

void target_close(Target *target)
{
    LLVMDisposeTargetMachine(target->generator);
}

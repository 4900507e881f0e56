#include "compile/costs.h"

#include "compile/ir/walk.h"

enum {
    SOFT_MULTIPLY_WORK = 25,
    SOFT_DIVIDE_WORK = 60,
    SOFT_FLOAT_WORK = 60,
    SOFT_SHIFT_WORK = 15,
    VECTOR_WORK_LIMIT = 8,
    CALL_SIZE = 4
};

static uint32_t float_work(const Target *target, LLVMValueRef instruction, OperationId single,
                           OperationId twice)
{
    bool is_double = LLVMGetTypeKind(LLVMTypeOf(LLVMGetOperand(instruction, 0))) == LLVMDoubleTypeKind;
    return target_has(target, is_double ? twice : single) ? 1 : SOFT_FLOAT_WORK;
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
    if (target_has_word(target, generic))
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
        return target_has_word(target, OPERATION_DIV) ? 4 : SOFT_DIVIDE_WORK;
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

/* Roughly: widening and narrowing mostly become part of other operations. */
static uint32_t vector_work(const Target *target, LLVMValueRef instruction, LLVMTypeRef type)
{
    if (LLVMIsACastInst(instruction) || LLVMIsAPHINode(instruction))
        return 0;
    LLVMModuleRef module = LLVMGetGlobalParent(enclosing_function(instruction));
    uint64_t bits = LLVMSizeOfTypeInBits(LLVMGetModuleDataLayout(module), type);
    return MIN(bits_align_up(bits, target->vector_bits) / target->vector_bits, VECTOR_WORK_LIMIT);
}

uint32_t target_instruction_work(const Target *target, LLVMValueRef instruction)
{
    LLVMTypeRef type =
        LLVMTypeOf(LLVMIsAStoreInst(instruction) ? LLVMGetOperand(instruction, 0) : instruction);
    if (target->vector_bits && LLVMGetTypeKind(type) == LLVMVectorTypeKind)
        return vector_work(target, instruction, type);
    type = LLVMTypeOf(instruction);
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
                                ? target_find_access(target, target->data_space, ACCESS_LOAD_SIGNED,
                                                     target->machine->word_bits / 8, false)
                            : opcode == LLVMMul  ? target_word_operation(target, OPERATION_MUL)
                            : opcode == LLVMFMul ? OPERATION_MULF
                            : opcode == LLVMFAdd || opcode == LLVMFSub ? OPERATION_ADDF
                                                                       : NO_ID;
    if (target_has(target, operation))
        return target_latency_cycles(target, operation);
    return target_instruction_work(target, instruction) *
           target_latency_cycles(target, target_word_operation(target, OPERATION_ADD));
}

/* LLVM's own estimate stands for all that is not plainly dear. */
static int cost_for_llvm(const Target *target, LLVMValueRef instruction,
                         uint32_t (*measure)(const Target *, LLVMValueRef))
{
    if (!LLVMIsABinaryOperator(instruction) && !LLVMIsACmpInst(instruction) && !LLVMIsACastInst(instruction))
        return -1;
    uint32_t cost = measure(target, instruction);
    return cost > 1 ? (int)cost : -1;
}

static int cost_in_time(void *target, LLVMValueRef instruction)
{
    return cost_for_llvm(target, instruction, target_instruction_work);
}

static int cost_in_size(void *target, LLVMValueRef instruction)
{
    return cost_for_llvm(target, instruction, target_instruction_size);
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

ShimTarget describe_target(const Target *target, bool optimises, bool is_for_size, bool unrolls)
{
    bool shifts = target_has_word(target, OPERATION_SHL) && target_has_word(target, OPERATION_SHRU);
    ShimTarget description = {
        .word_bits = target->word_bits,
        .register_count = target->word_registers.count,
        .result_limit = 2,
        .jump_table_minimum = 5,
        .full_unroll_threshold = unrolls ? 40 : 0,
        .optimises = optimises,
        .selects_by_shifts = shifts && !target_has_guards(target),
        .routines = ROUTINES + (shifts ? PAIR_SHIFT_COUNT : 0),
        .context = (void *)target,
        .instruction_cost = is_for_size ? cost_in_size : cost_in_time,
        .is_cheap_immediate = is_cheap_immediate,
    };
    for (ShimOperation operation = 0; operation < SHIM_MOD; operation++)
        description.selects[operation] = true;
    description.selects[SHIM_MOD] =
        target_has_word(target, OPERATION_MOD) || !target_has_word(target, OPERATION_DIV);
    description.selects[SHIM_MODU] =
        target_has_word(target, OPERATION_MODU) || !target_has_word(target, OPERATION_DIVU);
    description.selects[SHIM_MIN] = target_has_word(target, OPERATION_MIN);
    description.selects[SHIM_MAX] = target_has_word(target, OPERATION_MAX);
    description.selects[SHIM_MINU] = target_has_word(target, OPERATION_MINU);
    description.selects[SHIM_MAXU] = target_has_word(target, OPERATION_MAXU);
    description.selects[SHIM_MULHI] = target_has_word(target, OPERATION_MULHI);
    description.selects[SHIM_MULHIU] = target_has_word(target, OPERATION_MULHIU);
    description.selects[SHIM_ROTL] = target_has_word(target, OPERATION_ROTL);
    description.selects[SHIM_ROTR] = target_has_word(target, OPERATION_ROTR);
    return description;
}

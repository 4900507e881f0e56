/* A rough count of cycles, good enough to choose between scalars and lanes. A block takes as long as its
 * busiest kind of unit or its longest chain of results. A loop of one block is pipelined, so only the chains
 * that go round it count there. */
#include "compile/ir/instructions.h"
#include "compile/ir/lockstep/row.h"
#include "compile/ir/tuning.h"
#include "compile/ir/vectors/builder.h"

#include <math.h>

typedef struct {
    double work, latency;
    VectorUnit unit;
    bool is_vector;
} Price;

/* Of the intrinsics that selection or a routine spells out, in simple operations; 0 for the others. */
static uint32_t spelled_work(const Target *target, IrValue call)
{
    static const struct {
        const char *name;
        uint32_t work;
    } WORKS[] = {{"llvm.bitreverse", 20}, {"llvm.bswap", 8},  {"llvm.ceil", 20}, {"llvm.cos", 200},
                 {"llvm.ctlz", 16},       {"llvm.ctpop", 12}, {"llvm.cttz", 16}, {"llvm.exp2", 150},
                 {"llvm.floor", 20},      {"llvm.fma", 150},  {"llvm.fshl", 4},  {"llvm.fshr", 4},
                 {"llvm.ldexp", 40},      {"llvm.log2", 150}, {"llvm.rint", 20}, {"llvm.sin", 200},
                 {"llvm.sqrt", 150},      {"llvm.trunc", 20}};
    if (is_intrinsic_call(call, "llvm.sqrt") && target_has(target, OPERATION_SQRTF))
        return 0;
    for (size_t index = 0; index < COUNT_OF(WORKS); index++)
        if (is_intrinsic_call(call, WORKS[index].name))
            return WORKS[index].work;
    return 0;
}

static Price price_of(Compilation *compilation, IrValue instruction)
{
    const Target *target = &compilation->target;
    IrValue callee = direct_callee(instruction);
    const Step *step = callee ? instruction_of(compilation, callee) : NULL;
    if (step && operation_is_vector(target_operation(target, step->operation)))
        return (Price){1, target_latency_cycles(target, step->operation),
                       vector_family_unit(target_operation(target, step->operation)->vector.family), true};
    if (is_vector(LLVMTypeOf(LLVMIsAStoreInst(instruction) ? LLVMGetOperand(instruction, 0) : instruction)) &&
        (LLVMIsALoadInst(instruction) || LLVMIsAStoreInst(instruction)))
        return (Price){1, target_instruction_cycles(target, instruction), VECTOR_UNIT_LSU, true};
    double work =
        callee && !LLVMIsDeclaration(callee) ? LOCKSTEP_ROUTINE_WORK : spelled_work(target, instruction);
    if (LLVMGetInstructionOpcode(instruction) == LLVMMul && ir_width(instruction) > target->word_bits)
        work = LOCKSTEP_WIDE_PRODUCT_WORK;
    if (work > 0)
        return (Price){.work = work, .latency = work / LOCKSTEP_SCALAR_RATE};
    return (Price){.work = target_instruction_work(target, instruction),
                   .latency = target_instruction_cycles(target, instruction)};
}

static bool repeats_itself(LLVMBasicBlockRef block)
{
    IrValue end = LLVMGetBasicBlockTerminator(block);
    for (unsigned way = 0; way < LLVMGetNumSuccessors(end); way++)
        if (LLVMGetSuccessor(end, way) == block)
            return true;
    return false;
}

static bool goes_round(IrValue instruction)
{
    for (LLVMUseRef use = LLVMGetFirstUse(instruction); use; use = LLVMGetNextUse(use))
        if (LLVMIsAPHINode(LLVMGetUser(use)) &&
            LLVMGetInstructionParent(LLVMGetUser(use)) == LLVMGetInstructionParent(instruction))
            return true;
    return LLVMIsATerminatorInst(instruction);
}

static double block_cycles(Compilation *compilation, LLVMBasicBlockRef block)
{
    Map ready = {.arena = compilation->scratch}; /* by instruction: the cycle of its result */
    double scalar_work = 0, vector_work = 0, unit_work[VECTOR_UNIT_COUNT] = {0}, cycles = 0;
    bool is_pipelined = repeats_itself(block);
    BLOCK_EACH(instruction, block)
    {
        Price price = price_of(compilation, instruction);
        uint32_t cycle = 0;
        for (int index = 0; !LLVMIsAPHINode(instruction) && index < LLVMGetNumOperands(instruction);
             index++) {
            uint32_t other = map_get_number(&ready, (uintptr_t)LLVMGetOperand(instruction, index));
            cycle = other == NO_ID ? cycle : MAX(cycle, other);
        }
        cycle += (uint32_t)price.latency;
        map_put_number(&ready, (uintptr_t)instruction, cycle);
        *(price.is_vector ? &vector_work : &scalar_work) += price.work;
        unit_work[price.unit] += price.is_vector;
        cycles =
            fmax(cycles, fmax(!is_pipelined || goes_round(instruction) ? cycle : 0, unit_work[price.unit]));
    }
    return fmax(cycles, fmax(scalar_work / LOCKSTEP_SCALAR_RATE, vector_work / LOCKSTEP_VECTOR_RATE));
}

double guess_call_cycles(Compilation *compilation, IrValue function)
{
    LoopNest nest = find_loop_nest(compilation->scratch, function);
    double cycles = 0;
    for (const ShimBlockFacts *block = nest.blocks; block < nest.blocks + nest.block_count; block++)
        cycles += block->frequency * block_cycles(compilation, block->block);
    return cycles;
}

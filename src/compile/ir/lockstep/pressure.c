/* A GPU's compiler starts all that it can early, since it has registers to spare. A vector file has few, so
 * each computation moves down to where it is first needed, the longer of two operands first (after Sethi and
 * Ullman). The scheduler overlaps them again, as far as registers allow.
 *
 * What must hold: all stays within its block. Loads of vectors move too, and stores wait for them, so that no
 * load or store passes a store or a call. */
#include "compile/ir/lockstep/row.h"
#include "compile/ir/vectors/builder.h"

typedef struct {
    const Ir *ir;
    Arena *arena;
    Map heights;       /* by instruction; 0 once it is placed */
    ValueArray loads;  /* since the last store; some may be placed */
    ValueArray stores; /* that come after those */
} Sinker;

static uint32_t height_of(const Sinker *sinker, IrValue value)
{
    uint32_t height = map_get_number(&sinker->heights, (uintptr_t)value);
    return height == NO_ID ? 0 : height;
}

/* NULL if all are placed. */
static IrValue highest_operand(const Sinker *sinker, IrValue instruction)
{
    IrValue highest = NULL;
    for (int index = 0; index < LLVMGetNumOperands(instruction); index++)
        if (height_of(sinker, LLVMGetOperand(instruction, index)) > height_of(sinker, highest))
            highest = LLVMGetOperand(instruction, index);
    return highest;
}

static void place_before(Sinker *sinker, IrValue instruction, IrValue anchor)
{
    for (IrValue operand; (operand = highest_operand(sinker, instruction));)
        place_before(sinker, operand, anchor);
    if (instruction == anchor)
        return;
    map_put_number(&sinker->heights, (uintptr_t)instruction, 0);
    LLVMInstructionRemoveFromParent(instruction);
    ir_before(sinker->ir, anchor);
    LLVMInsertIntoBuilder(sinker->ir->builder, instruction);
}

static bool is_used_only_here(IrValue instruction)
{
    for (LLVMUseRef use = LLVMGetFirstUse(instruction); use; use = LLVMGetNextUse(use))
        if (LLVMIsAPHINode(LLVMGetUser(use)) ||
            LLVMGetInstructionParent(LLVMGetUser(use)) != LLVMGetInstructionParent(instruction))
            return false;
    return LLVMGetFirstUse(instruction) != NULL;
}

static void place_accesses(Sinker *sinker, IrValue anchor)
{
    ARRAY_EACH (load, sinker->loads)
        if (height_of(sinker, *load))
            place_before(sinker, *load, anchor);
    ARRAY_EACH (store, sinker->stores)
        place_before(sinker, *store, anchor);
    sinker->loads.count = sinker->stores.count = 0;
}

static bool has_open_loads(const Sinker *sinker)
{
    ARRAY_EACH (load, sinker->loads)
        if (height_of(sinker, *load))
            return true;
    return false;
}

static void sink(Sinker *sinker, IrValue instruction)
{
    bool loads = LLVMIsALoadInst(instruction), stores = LLVMIsAStoreInst(instruction),
         is_pure = is_harmless(instruction) && !LLVMIsATerminatorInst(instruction);
    if (loads ? sinker->stores.count > 0 : !stores && !is_pure)
        place_accesses(sinker, instruction);
    if ((is_pure || (loads && is_vector(LLVMTypeOf(instruction)))) && is_used_only_here(instruction)) {
        map_put_number(&sinker->heights, (uintptr_t)instruction,
                       1 + height_of(sinker, highest_operand(sinker, instruction)));
        if (loads)
            ARRAY_PUSH(sinker->arena, sinker->loads, instruction);
        return;
    }
    place_before(sinker, instruction, instruction);
    if (stores && has_open_loads(sinker))
        ARRAY_PUSH(sinker->arena, sinker->stores, instruction);
    else if (stores)
        place_accesses(sinker, instruction);
}

void sink_to_first_uses(Compilation *compilation, IrValue function)
{
    Sinker sinker = {
        .ir = &compilation->ir, .arena = compilation->scratch, .heights = {.arena = compilation->scratch}};
    INSTRUCTIONS_EACH(instruction, function)
    if (!LLVMIsAPHINode(instruction) && !LLVMIsAAllocaInst(instruction))
        sink(&sinker, instruction);
}

/* A load of a field moves above the branch before it, if a later field of the same structure was just read. A
 * walk along a list or down a tree then fetches its link while it is still testing the key.
 *
 * What must hold: the earlier load is of `p + n` by an `inbounds` offset, so all from `p` to its end lies in
 * one object; the moved load lies within that, and is aligned if the earlier one is; neither is volatile or
 * atomic; and nothing between them may write. The moved load no longer claims that its value is defined. */
#include "compile/ir/passes.h"

#include <string.h>

typedef struct {
    IrValue base;
    uint64_t offset, size_bytes;
} Field;

static bool is_plain_load(IrValue value)
{
    return LLVMIsALoadInst(value) && !LLVMGetVolatile(value) &&
           LLVMGetOrdering(value) == LLVMAtomicOrderingNotAtomic;
}

/* LLVM writes a constant offset as a count of bytes. */
static Field field_of(const Ir *ir, IrValue load)
{
    IrValue address = LLVMGetOperand(load, 0);
    Field field = {address, 0, type_size_bytes(ir, LLVMTypeOf(load))};
    uint64_t offset;
    if (LLVMIsAGetElementPtrInst(address) && LLVMIsInBounds(address) && LLVMGetNumOperands(address) == 2 &&
        is_integer_of(LLVMGetGEPSourceElementType(address), 8) &&
        is_number(LLVMGetOperand(address, 1), &offset) &&
        LLVMConstIntGetSExtValue(LLVMGetOperand(address, 1)) > 0) {
        field.base = LLVMGetOperand(address, 0);
        field.offset = offset;
    }
    return field;
}

static bool covers(const Ir *ir, IrValue earlier, Field field, uint32_t alignment)
{
    Field known = field_of(ir, earlier);
    return known.base == field.base && !LLVMIsConstant(field.base) &&
           field.offset + field.size_bytes <= known.offset && LLVMGetAlignment(earlier) >= alignment &&
           (known.offset - field.offset) % alignment == 0;
}

static bool may_write(IrValue instruction)
{
    if (LLVMIsALoadInst(instruction))
        return !is_plain_load(instruction);
    return LLVMIsAStoreInst(instruction) || LLVMIsACallInst(instruction) || LLVMIsAFenceInst(instruction) ||
           LLVMIsAAtomicRMWInst(instruction) || LLVMIsAAtomicCmpXchgInst(instruction);
}

static void move_before(const Ir *ir, IrValue instruction, IrValue place)
{
    LLVMInstructionRemoveFromParent(instruction);
    LLVMPositionBuilderBefore(ir->builder, place);
    LLVMSetCurrentDebugLocation2(ir->builder, NULL);
    LLVMInsertIntoBuilder(ir->builder, instruction);
}

static void try_to_hoist(const Ir *ir, IrValue load, IrValue branch)
{
    static const char *const claims[] = {"noundef", "dereferenceable", "dereferenceable_or_null"};
    Field field = field_of(ir, load);
    IrValue earlier = LLVMGetPreviousInstruction(branch), address = LLVMGetOperand(load, 0);
    for (; earlier && !may_write(earlier); earlier = LLVMGetPreviousInstruction(earlier)) {
        if (!is_plain_load(earlier) || !covers(ir, earlier, field, LLVMGetAlignment(load)))
            continue;
        if (address != field.base && LLVMGetInstructionParent(address) == LLVMGetInstructionParent(load))
            move_before(ir, address, branch);
        move_before(ir, load, branch);
        for (size_t index = 0; index < COUNT_OF(claims); index++)
            LLVMSetMetadata(load, LLVMGetMDKindIDInContext(ir->context, claims[index], strlen(claims[index])),
                            NULL);
        return;
    }
}

/* The conditional branch that alone leads to the block, or NULL. */
static IrValue only_way_into(LLVMBasicBlockRef block)
{
    LLVMUseRef use = LLVMGetFirstUse(LLVMBasicBlockAsValue(block));
    IrValue user = use && !LLVMGetNextUse(use) ? LLVMGetUser(use) : NULL;
    return user && LLVMIsABranchInst(user) && LLVMIsConditional(user) &&
                   LLVMGetInstructionParent(user) != block
               ? user
               : NULL;
}

void hoist_sibling_loads(Compilation *compilation, IrValue function)
{
    LIST_EACH(block, LLVMGetFirstBasicBlock(function), LLVMGetNextBasicBlock)
    {
        IrValue branch = only_way_into(block);
        BLOCK_EACH(instruction, block)
        {
            if (!branch || may_write(instruction))
                break;
            if (is_plain_load(instruction))
                try_to_hoist(&compilation->ir, instruction, branch);
        }
    }
}

/* A load from one of two places that were both just read becomes a choice between what was read. Heaps and
 * search trees do this at every level: they compare two children, and then fetch the one that won.
 *
 * What must hold: the earlier loads have the same type and, by scalar evolution, the same addresses; and
 * nothing between may write, or fail to return. A load that moves up lands on an edge that leads only to its
 * old place, so none is made that the source would not make. */
#include "compile/ir/passes.h"
#include "shim/evolution.h"
#include "shim/ir.h"

enum { PATH_LIMIT = 5, REACH = 32 };
enum { LOAD_STEP, ADDRESS_STEP };

/* From a load back to the select or phi that its address comes from. Each has the next as an operand, and
 * otherwise only what is known before the block. */
typedef struct {
    Compilation *compilation;
    ShimEvolution *evolution;
    IrValue steps[PATH_LIMIT], choice;
    unsigned operands[PATH_LIMIT], count;
} Path;

static bool is_in_block_of(IrValue value, IrValue instruction)
{
    return LLVMIsAInstruction(value) &&
           LLVMGetInstructionParent(value) == LLVMGetInstructionParent(instruction);
}

static bool find_path(IrValue load, Path *path)
{
    for (IrValue step = load; path->count < PATH_LIMIT; step = path->choice) {
        path->choice = NULL;
        for (int index = 0; index < LLVMGetNumOperands(step); index++) {
            if (!is_in_block_of(LLVMGetOperand(step, index), load))
                continue;
            if (path->choice)
                return false;
            path->choice = LLVMGetOperand(step, index);
            path->operands[path->count] = index;
        }
        path->steps[path->count++] = step;
        if (!path->choice || LLVMGetTypeKind(LLVMTypeOf(path->choice)) == LLVMVectorTypeKind)
            return false;
        if (LLVMIsASelectInst(path->choice) || LLVMIsAPHINode(path->choice))
            return true;
        if (!LLVMIsAGetElementPtrInst(path->choice) && !LLVMIsACastInst(path->choice) &&
            !LLVMIsABinaryOperator(path->choice))
            return false;
    }
    return false;
}

/* That step as it would be with that value for the choice. */
static IrValue copy_path(const Path *path, unsigned step, IrValue value, IrValue before)
{
    const Ir *ir = &path->compilation->ir;
    ir_before(ir, before);
    for (unsigned position = path->count; position-- > step;) {
        IrValue copy = LLVMInstructionClone(path->steps[position]);
        LLVMSetOperand(copy, path->operands[position], value);
        LLVMInsertIntoBuilder(ir->builder, copy);
        value = copy;
    }
    return value;
}

static bool may_write(IrValue instruction)
{
    IrValue callee = direct_callee(instruction);
    return LLVMIsAStoreInst(instruction) || LLVMIsAFenceInst(instruction) ||
           (LLVMIsALoadInst(instruction) && LLVMGetVolatile(instruction)) ||
           (LLVMIsACallInst(instruction) && !(callee && has_attribute(callee, "speculatable")));
}

/* NULL at the start of a block that has not just one way in. */
static IrValue previous_on_path(IrValue instruction)
{
    IrValue previous = LLVMGetPreviousInstruction(instruction),
            block = LLVMBasicBlockAsValue(LLVMGetInstructionParent(instruction));
    return previous || !has_one_use(block) ? previous
                                           : LLVMIsABranchInst(LLVMGetUser(LLVMGetFirstUse(block)));
}

static IrValue find_earlier_load(const Path *path, IrValue value, IrValue before)
{
    /* With the load itself there, scalar evolution would take the address to be free of overflow. */
    IrValue wanted = copy_path(path, ADDRESS_STEP, value, before), found = NULL, earlier = before;
    for (int steps = 0;
         !found && steps < REACH && (earlier = previous_on_path(earlier)) && !may_write(earlier); steps++)
        if (LLVMIsALoadInst(earlier) && LLVMTypeOf(earlier) == LLVMTypeOf(path->steps[LOAD_STEP]) &&
            shim_are_equal(path->evolution, LLVMGetOperand(earlier, 0), wanted))
            found = earlier;
    for (unsigned position = ADDRESS_STEP; position < path->count; position++) {
        IrValue next = LLVMGetOperand(wanted, path->operands[position]);
        LLVMInstructionEraseFromParent(wanted);
        wanted = next;
    }
    return found;
}

static IrValue choose_loaded(const Path *path, IrValue select, IrValue before)
{
    IrValue if_true =
        LLVMIsASelectInst(select) ? find_earlier_load(path, LLVMGetOperand(select, 1), before) : NULL;
    IrValue if_false = if_true ? find_earlier_load(path, LLVMGetOperand(select, 2), before) : NULL;
    ir_before(&path->compilation->ir, before);
    return if_false ? ir_select(&path->compilation->ir, LLVMGetOperand(select, 0), if_true, if_false) : NULL;
}

/* The choice is made on one of two ways into the block. The load moves up into the other, on a block of its
 * own if that way forks. In a loop of one block, a[best] thus passes from trip to trip. */
static IrValue choose_on_one_way(Path *path, IrValue load)
{
    IrValue phi = path->choice;
    for (IrValue earlier = load; (earlier = LLVMGetPreviousInstruction(earlier));)
        if (may_write(earlier))
            return NULL;
    for (unsigned way = 0; way < 2 && LLVMCountIncoming(phi) == 2; way++) {
        LLVMBasicBlockRef blocks[2] = {LLVMGetIncomingBlock(phi, way), LLVMGetIncomingBlock(phi, !way)},
                          home = LLVMGetInstructionParent(phi);
        IrValue end = LLVMGetBasicBlockTerminator(blocks[0]), other = LLVMGetIncomingValue(phi, !way);
        IrValue chosen = (LLVMGetNumSuccessors(end) == 1 || blocks[0] == home) &&
                                 LLVMIsABranchInst(LLVMGetBasicBlockTerminator(blocks[1]))
                             ? choose_loaded(path, LLVMGetIncomingValue(phi, way), end)
                             : NULL;
        if (!chosen)
            continue;
        shim_close_evolution(path->evolution);
        blocks[1] = shim_block_on_edge(blocks[1], home);
        path->evolution = shim_open_evolution(enclosing_function(load));
        IrValue values[2] = {chosen,
                             copy_path(path, LOAD_STEP, other, LLVMGetBasicBlockTerminator(blocks[1]))};
        ir_before(&path->compilation->ir, phi);
        IrValue merged = LLVMBuildPhi(path->compilation->ir.builder, LLVMTypeOf(load), "");
        LLVMAddIncoming(merged, values, blocks, 2);
        return merged;
    }
    return NULL;
}

static bool has_select(IrValue choice)
{
    return LLVMIsASelectInst(choice) ||
           (LLVMCountIncoming(choice) == 2 && (LLVMIsASelectInst(LLVMGetIncomingValue(choice, 0)) ||
                                               LLVMIsASelectInst(LLVMGetIncomingValue(choice, 1))));
}

void reuse_chosen_loads(Compilation *compilation, IrValue function)
{
    enum { CHANGE_LIMIT = 32 };
    if (!is_for_speed(function))
        return;
    Path path = {.compilation = compilation};
    int changes = 0;
    INSTRUCTIONS_EACH(load, function)
    {
        path.count = 0;
        if (changes == CHANGE_LIMIT || !LLVMIsALoadInst(load) || LLVMGetVolatile(load) ||
            !find_path(load, &path) || !has_select(path.choice))
            continue;
        if (!path.evolution)
            path.evolution = shim_open_evolution(function);
        IrValue value = LLVMIsAPHINode(path.choice) ? choose_on_one_way(&path, load)
                                                    : choose_loaded(&path, path.choice, load);
        if (value)
            replace_instruction(load, value);
        changes += value != NULL;
    }
    if (path.evolution)
        shim_close_evolution(path.evolution);
    if (changes)
        run_function_passes(compilation, function, "dce");
}

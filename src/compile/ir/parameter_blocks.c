/* Clang passes a structure as one argument for each word, however large it is. A function with very many
 * parameters takes them in one block of its caller's frame instead, and the words of a structure are copied
 * together. The function's type alone decides this, so calls through pointers agree.
 *
 * A run of loads becomes a copy at the call only if nothing writes between the two, and a run of stores only
 * if nothing stands between them; neither may be volatile. */
#include "compile/ir/passes.h"
#include "shim/ir.h"

#include <llvm-c/Target.h>

enum { PARAMETER_LIMIT = 128, SHORTEST_RUN = 16 };

typedef struct {
    const Ir *ir;
    LLVMTypeRef type;
    IrValue pointer;
    unsigned count;
    IrValue *accesses; /* for each member, the load that gives it or the store that takes it; or NULL */
} Block;

static Block describe_block(Compilation *compilation, LLVMTypeRef signature)
{
    unsigned count = LLVMCountParamTypes(signature);
    LLVMTypeRef *types = ARENA_NEW(compilation->arena, LLVMTypeRef, count);
    LLVMGetParamTypes(signature, types);
    return (Block){.ir = &compilation->ir,
                   .type = LLVMStructTypeInContext(LLVMGetTypeContext(signature), types, count, false),
                   .count = count,
                   .accesses = ARENA_NEW(compilation->arena, IrValue, count)};
}

static IrValue member_address(const Block *block, unsigned index)
{
    return LLVMBuildStructGEP2(block->ir->builder, block->type, block->pointer, index, "");
}

static IrValue address_of(IrValue access)
{
    return LLVMGetOperand(access, LLVMIsAStoreInst(access) != NULL);
}

/* Takes a constant offset off the pointer, in clang's form or in the optimiser's. */
static uint64_t strip_offset(const Ir *ir, IrValue *pointer)
{
    uint64_t first, member = 0;
    if (!LLVMIsAGetElementPtrInst(*pointer) &&
        !(LLVMIsAConstantExpr(*pointer) && LLVMGetConstOpcode(*pointer) == LLVMGetElementPtr))
        return 0;
    LLVMTypeRef type = LLVMGetGEPSourceElementType(*pointer);
    bool names_member = LLVMGetNumOperands(*pointer) == 3 && LLVMGetTypeKind(type) == LLVMStructTypeKind &&
                        is_number(LLVMGetOperand(*pointer, 2), &member);
    if ((!names_member && LLVMGetNumOperands(*pointer) != 2) ||
        !is_number(LLVMGetOperand(*pointer, 1), &first) || first > INT32_MAX)
        return 0;
    *pointer = LLVMGetOperand(*pointer, 0);
    return first * type_size_bytes(ir, type) +
           (names_member ? LLVMOffsetOfElement(LLVMGetModuleDataLayout(ir->module), type, (unsigned)member)
                         : 0);
}

/* Whether a word's access comes right after the one before it, both in the code and in memory. */
static bool continues_run(const Block *block, unsigned index)
{
    IrValue pair[] = {block->accesses[index - 1], block->accesses[index]}, structures[2];
    uint64_t offsets[2];
    for (unsigned side = 0; side < 2; side++) {
        if (!pair[side] || LLVMGetVolatile(pair[side]) ||
            LLVMStructGetTypeAtIndex(block->type, index - 1 + side) != block->ir->address)
            return false;
        structures[side] = address_of(pair[side]);
        offsets[side] = strip_offset(block->ir, &structures[side]);
    }
    IrValue next = LLVMGetNextInstruction(pair[0]);
    return (next == pair[1] || (next == address_of(pair[1]) && LLVMGetNextInstruction(next) == pair[1])) &&
           structures[0] == structures[1] &&
           offsets[1] == offsets[0] + type_size_bytes(block->ir, block->ir->address);
}

static unsigned run_end(const Block *block, unsigned first)
{
    unsigned end = first + 1;
    while (end < block->count && continues_run(block, end))
        end++;
    return end;
}

static void copy_run(const Block *block, unsigned first, unsigned end)
{
    const Ir *ir = block->ir;
    IrValue access = block->accesses[first], member = member_address(block, first);
    unsigned word_bytes = (unsigned)type_size_bytes(ir, ir->address);
    IrValue size = ir_constant(ir->address, (uint64_t)(end - first) * word_bytes);
    if (LLVMIsAStoreInst(access))
        LLVMBuildMemCpy(ir->builder, address_of(access), LLVMGetAlignment(access), member, word_bytes, size);
    else
        LLVMBuildMemCpy(ir->builder, member, word_bytes, address_of(access), LLVMGetAlignment(access), size);
}

static void delete_access(IrValue access)
{
    IrValue address = address_of(access);
    LLVMInstructionEraseFromParent(access);
    if (LLVMIsAGetElementPtrInst(address) && !LLVMGetFirstUse(address))
        LLVMInstructionEraseFromParent(address);
}

/* Whether the code goes straight from a load to `last`, and writes nothing. */
static bool only_reads(IrValue load, IrValue last)
{
    for (IrValue each = load;
         LLVMIsALoadInst(each) || LLVMIsAGetElementPtrInst(each) || LLVMIsACastInst(each);
         each = LLVMGetNextInstruction(each))
        if (each == last)
            return true;
    return false;
}

static void pass_block(Compilation *compilation, IrValue call)
{
    const Ir *ir = &compilation->ir;
    Block block = describe_block(compilation, LLVMGetCalledFunctionType(call));
    for (unsigned index = 0; index < block.count; index++)
        if (has_one_use(LLVMGetOperand(call, index)))
            block.accesses[index] = LLVMIsALoadInst(LLVMGetOperand(call, index));
    IrValue last = LLVMGetPreviousInstruction(call);
    ValueArray copied = {0};
    ir_before(ir, call);
    block.pointer = ir_variable(ir, block.type, "arguments");
    ir_intrinsic(ir, "llvm.lifetime.start", IR_VALUES(block.pointer));
    for (unsigned first = 0, end; first < block.count; first = end) {
        end = run_end(&block, first);
        bool is_copied = end - first >= SHORTEST_RUN && only_reads(block.accesses[first], last);
        if (is_copied)
            copy_run(&block, first, end);
        for (unsigned index = first; index < end; index++)
            if (is_copied)
                ARRAY_PUSH(compilation->arena, copied, block.accesses[index]);
            else
                LLVMBuildStore(ir->builder, LLVMGetOperand(call, index), member_address(&block, index));
    }
    call = shim_retype_call(call, LLVMFunctionType(LLVMTypeOf(call), (LLVMTypeRef[]){ir->pointer}, 1, false),
                            &block.pointer, 0);
    forget_memory_effects(call);
    ir_before(ir, LLVMGetNextInstruction(call));
    ir_intrinsic(ir, "llvm.lifetime.end", IR_VALUES(block.pointer));
    ARRAY_EACH (load, copied)
        delete_access(*load);
}

static void take_block(Compilation *compilation, IrValue function)
{
    const Ir *ir = &compilation->ir;
    Block block = describe_block(compilation, LLVMGlobalGetValueType(function));
    for (unsigned index = 0; index < block.count; index++) {
        IrValue parameter = LLVMGetParam(function, index);
        IrValue store =
            has_one_use(parameter) ? LLVMIsAStoreInst(LLVMGetUser(LLVMGetFirstUse(parameter))) : NULL;
        block.accesses[index] = store && LLVMGetOperand(store, 0) == parameter ? store : NULL;
    }
    /* It stands for the new parameter until the old ones are unused. */
    ir_before(ir, first_instruction(function));
    block.pointer = LLVMBuildAlloca(ir->builder, ir->i8, "");
    for (unsigned first = 0, end; first < block.count; first = end) {
        end = run_end(&block, first);
        bool is_copied = end - first >= SHORTEST_RUN;
        ir_before(ir, is_copied ? block.accesses[first] : LLVMGetNextInstruction(block.pointer));
        if (is_copied)
            copy_run(&block, first, end);
        for (unsigned index = first; index < end; index++) {
            IrValue parameter = LLVMGetParam(function, index);
            if (is_copied)
                delete_access(block.accesses[index]);
            else
                LLVMReplaceAllUsesWith(parameter, LLVMBuildLoad2(ir->builder, LLVMTypeOf(parameter),
                                                                 member_address(&block, index), ""));
        }
    }
    function = shim_retype_function(function, 0, ir->pointer);
    remove_attribute(function, "memory");
    replace_instruction(block.pointer, LLVMGetParam(function, 0));
}

void gather_parameters(Compilation *compilation)
{
    DEFINITIONS_EACH(function, compilation->ir.module)
    {
        INSTRUCTIONS_EACH(instruction, function)
        if (LLVMIsACallInst(instruction) &&
            LLVMCountParamTypes(LLVMGetCalledFunctionType(instruction)) > PARAMETER_LIMIT)
            pass_block(compilation, instruction);
        if (LLVMCountParams(function) > PARAMETER_LIMIT)
            take_block(compilation, function);
    }
}

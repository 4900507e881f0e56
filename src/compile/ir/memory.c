/* Block copies and fills. A short one is left for selection to write out. A longer one whose alignment is
 * known becomes a loop over words, which keeps its alias facts and is pipelined like any other. The rest are
 * calls.
 *
 * A loop over words needs both addresses aligned and the blocks apart or the same; it may make no trip. A
 * volatile operation never becomes a call, since the routines may read a byte twice or be optimised away, and
 * nor does one outside the default address space, which they cannot reach. */
#include "compile/ir/passes.h"
#include "shim/ir.h"
#include "support/bits.h"

#include <string.h>

typedef struct {
    IrValue call, target, source, byte; /* no `source` in a fill, no `byte` in a copy */
    uint32_t unit_bytes;
    bool is_volatile;
} BlockOperation;

static uint32_t argument_alignment(IrValue call, unsigned index)
{
    LLVMAttributeRef aligned = LLVMGetCallSiteEnumAttribute(call, index + 1, attribute_kind("align"));
    return MAX(aligned ? LLVMGetEnumAttributeValue(aligned) : 1,
               shim_pointer_alignment(LLVMGetOperand(call, index), call));
}

static bool is_in_default_space(const Compilation *compilation, IrValue pointer)
{
    return !pointer ||
           machine_data_space(compilation->machine, LLVMGetPointerAddressSpace(LLVMTypeOf(pointer))) ==
               compilation->target.data_space;
}

/* Moves the first `size` bytes, a multiple of the unit. `descends` is a condition, or NULL for false. */
static void build_loop(const Ir *ir, const BlockOperation *operation, IrValue size, IrValue descends)
{
    LLVMTypeRef unit = ir_integer_type(ir, 8 * operation->unit_bytes);
    IrValue value = operation->byte
                        ? ir_binary_constant(ir, LLVMMul, ir_reinterpret(ir, operation->byte, unit, false),
                                             UINT64_MAX / 255)
                        : NULL;
    IrValue last = ir_binary_constant(ir, LLVMSub, size, operation->unit_bytes);
    LLVMBasicBlockRef before = LLVMGetInstructionParent(operation->call),
                      after = shim_split_block(operation->call);
    LLVMBasicBlockRef body = LLVMInsertBasicBlockInContext(ir->context, after, "block.operation");
    LLVMInstructionEraseFromParent(LLVMGetBasicBlockTerminator(before));
    ir_enter(ir, before);
    LLVMBuildCondBr(ir->builder, ir_compare_constant(ir, LLVMIntNE, size, 0), body, after);

    ir_enter(ir, body);
    IrValue done = LLVMBuildPhi(ir->builder, ir->address, "");
    IrValue offset = descends ? ir_select(ir, descends, ir_binary(ir, LLVMSub, last, done), done) : done;
    if (!value) {
        value = ir_load(ir, unit, ir_offset(ir, operation->source, offset), operation->unit_bytes);
        LLVMSetVolatile(value, operation->is_volatile);
    }
    LLVMSetVolatile(ir_store(ir, value, ir_offset(ir, operation->target, offset), operation->unit_bytes),
                    operation->is_volatile);
    IrValue next = LLVMBuildNUWAdd(ir->builder, done, ir_constant(ir->address, operation->unit_bytes), "");
    LLVMAddIncoming(done, (IrValue[]){LLVMConstNull(ir->address), next}, (LLVMBasicBlockRef[]){before, body},
                    2);
    LLVMBuildCondBr(ir->builder, ir_compare(ir, LLVMIntNE, next, size), body, after);
}

/* The loop does the whole units, and the intrinsic stays for the rest. */
static void loop_over_units(const Ir *ir, const BlockOperation *operation, uint64_t size_bytes)
{
    uint64_t rest_bytes = size_bytes % operation->unit_bytes;
    IrValue whole = ir_constant(ir->address, size_bytes - rest_bytes), call = operation->call;
    build_loop(ir, operation, whole, NULL);
    ir_before(ir, call);
    for (unsigned index = 0; index < (operation->source ? 2 : 1); index++) {
        LLVMSetOperand(call, index, ir_offset(ir, LLVMGetOperand(call, index), whole));
        LLVMRemoveCallSiteEnumAttribute(call, index + 1, attribute_kind("dereferenceable"));
        LLVMRemoveCallSiteEnumAttribute(call, index + 1, attribute_kind("align"));
    }
    /* These describe the fields by their distance from the start. */
    LLVMSetMetadata(call, LLVMGetMDKindIDInContext(ir->context, "tbaa.struct", strlen("tbaa.struct")), NULL);
    LLVMSetOperand(call, 2, ir_constant(LLVMTypeOf(LLVMGetOperand(call, 2)), rest_bytes));
    if (!rest_bytes)
        replace_instruction(call, NULL);
}

static void call_library(const Ir *ir, const BlockOperation *operation, IrValue size, const char *routine)
{
    IrValue second = operation->source ? ir_reinterpret(ir, operation->source, ir->pointer, false)
                                       : ir_resize(ir, operation->byte, 32);
    IrValue call =
        ir_call_named(ir, routine, ir->pointer,
                      IR_VALUES(ir_reinterpret(ir, operation->target, ir->pointer, false), second, size));
    /* Or the optimiser would make it an intrinsic again. */
    LLVMAddCallSiteAttribute(call, LLVMAttributeFunctionIndex,
                             LLVMCreateEnumAttribute(ir->context, attribute_kind("nobuiltin"), 0));
}

static bool lower_block_operation(Compilation *compilation, IrValue call)
{
    const Ir *ir = &compilation->ir;
    BlockOperation operation = {
        .call = call, .target = LLVMGetOperand(call, 0), .is_volatile = !LLVMIsNull(LLVMGetOperand(call, 3))};
    *(LLVMIsAMemSetInst(call) ? &operation.byte : &operation.source) = LLVMGetOperand(call, 1);
    operation.unit_bytes = MIN(compilation->abi.word_bits / 8, argument_alignment(call, 0));
    if (operation.source)
        operation.unit_bytes = MIN(operation.unit_bytes, argument_alignment(call, 1));
    bool may_overlap = LLVMIsAMemMoveInst(call) != NULL,
         is_small = has_attribute(enclosing_function(call), "optsize");
    uint64_t size_bytes = 0;
    bool is_constant = is_number(LLVMGetOperand(call, 2), &size_bytes);
    if (is_constant && (size_bytes <= 8 || size_bytes / operation.unit_bytes <= (is_small ? 4 : 8)))
        return false;

    ir_before(ir, call);
    IrValue size = ir_reinterpret(ir, LLVMGetOperand(call, 2), ir->address, false);
    bool is_whole = operation.unit_bytes == compilation->abi.word_bits / 8;
    if (is_constant && is_whole && !may_overlap) {
        loop_over_units(ir, &operation, size_bytes);
        return true;
    }
    is_whole &= !(~shim_known_bits(size, call).zeros & (operation.unit_bytes - 1));
    if (is_whole && !may_overlap) {
        build_loop(ir, &operation, size, NULL);
    } else if (!operation.is_volatile && is_in_default_space(compilation, operation.target) &&
               is_in_default_space(compilation, operation.source)) {
        call_library(ir, &operation, size,
                     operation.byte ? "memset"
                     : !may_overlap ? "memcpy"
                     : is_whole     ? "__tta_move_words"
                                    : "memmove");
    } else {
        operation.unit_bytes = 1;
        build_loop(ir, &operation, size,
                   may_overlap
                       ? ir_compare(ir, LLVMIntUGT, ir_reinterpret(ir, operation.target, ir->address, false),
                                    ir_reinterpret(ir, operation.source, ir->address, false))
                       : NULL);
    }
    replace_instruction(call, NULL);
    return true;
}

bool lower_block_operations(Compilation *compilation, IrValue function)
{
    bool has_changed = false;
    INSTRUCTIONS_EACH(instruction, function)
    if (LLVMIsAMemIntrinsic(instruction))
        has_changed |= lower_block_operation(compilation, instruction);
    return has_changed;
}

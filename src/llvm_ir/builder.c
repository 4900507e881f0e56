#include "llvm_ir/builder.h"

#include "support/bits.h"

#include <assert.h>
#include <llvm-c/Target.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <string.h>

Ir ir_open(LLVMModuleRef module)
{
    LLVMContextRef context = LLVMGetModuleContext(module);
    LLVMTargetDataRef layout = LLVMGetModuleDataLayout(module);
    return (Ir){.context = context,
                .module = module,
                .builder = LLVMCreateBuilderInContext(context),
                .void_type = LLVMVoidTypeInContext(context),
                .i1 = LLVMInt1TypeInContext(context),
                .i8 = LLVMInt8TypeInContext(context),
                .i16 = LLVMInt16TypeInContext(context),
                .i32 = LLVMInt32TypeInContext(context),
                .i64 = LLVMInt64TypeInContext(context),
                .f32 = LLVMFloatTypeInContext(context),
                .f64 = LLVMDoubleTypeInContext(context),
                .pointer = LLVMPointerTypeInContext(context, 0),
                .address = LLVMIntPtrTypeInContext(context, layout),
                .big_endian = LLVMByteOrder(layout) == LLVMBigEndian};
}

void ir_close(Ir *ir)
{
    LLVMDisposeBuilder(ir->builder);
    ir->builder = NULL;
}

LLVMTypeRef ir_integer_type(const Ir *ir, unsigned width_bits)
{
    return LLVMIntTypeInContext(ir->context, width_bits);
}

unsigned ir_width(IrValue value)
{
    return LLVMGetIntTypeWidth(LLVMTypeOf(value));
}

IrValue ir_constant(LLVMTypeRef type, uint64_t value)
{
    return LLVMConstInt(type, value & bits_mask(LLVMGetIntTypeWidth(type)), false);
}

IrValue ir_i32(const Ir *ir, uint32_t value)
{
    return ir_constant(ir->i32, value);
}

IrValue ir_i64(const Ir *ir, uint64_t value)
{
    return ir_constant(ir->i64, value);
}

IrValue ir_binary(const Ir *ir, LLVMOpcode opcode, IrValue left, IrValue right)
{
    assert(LLVMTypeOf(left) == LLVMTypeOf(right));
    return LLVMBuildBinOp(ir->builder, opcode, left, right, "");
}

IrValue ir_binary_constant(const Ir *ir, LLVMOpcode opcode, IrValue left, uint64_t right)
{
    return ir_binary(ir, opcode, left, ir_constant(LLVMTypeOf(left), right));
}

IrValue ir_compare(const Ir *ir, LLVMIntPredicate predicate, IrValue left, IrValue right)
{
    assert(LLVMTypeOf(left) == LLVMTypeOf(right));
    return LLVMBuildICmp(ir->builder, predicate, left, right, "");
}

IrValue ir_compare_constant(const Ir *ir, LLVMIntPredicate predicate, IrValue left, uint64_t right)
{
    return ir_compare(ir, predicate, left, ir_constant(LLVMTypeOf(left), right));
}

IrValue ir_select(const Ir *ir, IrValue condition, IrValue if_true, IrValue if_false)
{
    if (LLVMIsAConstantInt(condition))
        return LLVMIsNull(condition) ? if_false : if_true;
    return LLVMBuildSelect(ir->builder, condition, if_true, if_false, "");
}

IrValue ir_not(const Ir *ir, IrValue value)
{
    return LLVMBuildNot(ir->builder, value, "");
}

IrValue ir_resize(const Ir *ir, IrValue value, unsigned width_bits)
{
    return LLVMBuildIntCast2(ir->builder, value, ir_integer_type(ir, width_bits), false, "");
}

IrValue ir_resize_signed(const Ir *ir, IrValue value, unsigned width_bits)
{
    return LLVMBuildIntCast2(ir->builder, value, ir_integer_type(ir, width_bits), true, "");
}

IrValue ir_field(const Ir *ir, IrValue value, unsigned low_bit, unsigned width_bits)
{
    return ir_resize(ir, low_bit ? ir_binary_constant(ir, LLVMLShr, value, low_bit) : value, width_bits);
}

IrValue ir_join(const Ir *ir, IrValue high, IrValue low)
{
    unsigned width_bits = ir_width(high) + ir_width(low);
    IrValue shifted = ir_binary_constant(ir, LLVMShl, ir_resize(ir, high, width_bits), ir_width(low));
    return ir_binary(ir, LLVMOr, shifted, ir_resize(ir, low, width_bits));
}

IrValue ir_bitcast(const Ir *ir, IrValue value, LLVMTypeRef type)
{
    return LLVMBuildBitCast(ir->builder, value, type, "");
}

IrValue ir_intrinsic(const Ir *ir, const char *name, IrValue *arguments, size_t count)
{
    unsigned id = LLVMLookupIntrinsicID(name, strlen(name));
    assert(id != 0);
    bool overloaded = LLVMIntrinsicIsOverloaded(id);
    LLVMTypeRef type = overloaded ? LLVMTypeOf(arguments[0]) : NULL;
    return ir_call(ir, LLVMGetIntrinsicDeclaration(ir->module, id, &type, overloaded), arguments, count);
}

IrValue ir_call_named(const Ir *ir, const char *name, LLVMTypeRef result, IrValue *arguments, size_t count)
{
    IrValue function = LLVMGetNamedFunction(ir->module, name);
    if (!function) {
        LLVMTypeRef types[16];
        assert(count <= COUNT_OF(types));
        for (size_t i = 0; i < count; i++)
            types[i] = LLVMTypeOf(arguments[i]);
        function = LLVMAddFunction(ir->module, name, LLVMFunctionType(result, types, (unsigned)count, false));
        ir_add_attribute(ir, function, "nounwind");
    }
    return ir_call(ir, function, arguments, count);
}

IrValue ir_call(const Ir *ir, IrValue function, IrValue *arguments, size_t count)
{
    return LLVMBuildCall2(ir->builder, LLVMGlobalGetValueType(function), function, arguments, (unsigned)count,
                          "");
}

static LLVMAttributeRef attribute(const Ir *ir, const char *name)
{
    unsigned kind = LLVMGetEnumAttributeKindForName(name, strlen(name));
    assert(kind != 0);
    return LLVMCreateEnumAttribute(ir->context, kind, 0);
}

void ir_add_attribute(const Ir *ir, IrValue function, const char *name)
{
    LLVMAddAttributeAtIndex(function, LLVMAttributeFunctionIndex, attribute(ir, name));
}

void ir_add_call_attribute(const Ir *ir, IrValue call, const char *name)
{
    LLVMAddCallSiteAttribute(call, LLVMAttributeFunctionIndex, attribute(ir, name));
}

static IrValue current_function(const Ir *ir)
{
    return LLVMGetBasicBlockParent(LLVMGetInsertBlock(ir->builder));
}

LLVMBasicBlockRef ir_new_block(const Ir *ir, const char *name)
{
    return LLVMAppendBasicBlockInContext(ir->context, current_function(ir), name);
}

void ir_enter(const Ir *ir, LLVMBasicBlockRef block)
{
    LLVMPositionBuilderAtEnd(ir->builder, block);
}

void ir_set_odds(const Ir *ir, IrValue branch, uint32_t if_true, uint32_t if_false)
{
    LLVMMetadataRef parts[] = {
        LLVMMDStringInContext2(ir->context, "branch_weights", strlen("branch_weights")),
        LLVMValueAsMetadata(ir_i32(ir, if_true)), LLVMValueAsMetadata(ir_i32(ir, if_false))};
    LLVMSetMetadata(
        branch, LLVMGetMDKindIDInContext(ir->context, "prof", strlen("prof")),
        LLVMMetadataAsValue(ir->context, LLVMMDNodeInContext2(ir->context, parts, COUNT_OF(parts))));
}

IrValue ir_variable(const Ir *ir, LLVMTypeRef type, const char *name)
{
    LLVMBasicBlockRef entry = LLVMGetEntryBasicBlock(current_function(ir));
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(ir->context);
    LLVMPositionBuilder(builder, entry, LLVMGetFirstInstruction(entry));
    IrValue slot = LLVMBuildAlloca(builder, type, name);
    LLVMDisposeBuilder(builder);
    return slot;
}

IrValue ir_offset(const Ir *ir, IrValue pointer, IrValue offset_bytes)
{
    return LLVMBuildGEP2(ir->builder, ir->i8, pointer, &offset_bytes, 1, "");
}

IrValue ir_load(const Ir *ir, LLVMTypeRef type, IrValue pointer, unsigned alignment)
{
    IrValue load = LLVMBuildLoad2(ir->builder, type, pointer, "");
    LLVMSetAlignment(load, alignment);
    return load;
}

IrValue ir_store(const Ir *ir, IrValue value, IrValue pointer, unsigned alignment)
{
    IrValue store = LLVMBuildStore(ir->builder, value, pointer);
    LLVMSetAlignment(store, alignment);
    return store;
}

void ir_run_passes(const Ir *ir, const char *passes)
{
    LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
    LLVMErrorRef error = LLVMRunPasses(ir->module, passes, NULL, options);
    LLVMDisposePassBuilderOptions(options);
    assert(!error);
}

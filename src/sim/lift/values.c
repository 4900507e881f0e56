/* Slots as values, and small pieces of IR. */
#include "sim/lift/lift.h"

#include "support/bits.h"

#include <string.h>

LLVMTypeRef lift_type(const Lift *lift, uint32_t bits)
{
    return LLVMIntTypeInContext(lift->context, bits);
}

Value lift_number(const Lift *lift, uint32_t bits, uint64_t value)
{
    return LLVMConstInt(lift_type(lift, bits), value & bits_mask(bits), false);
}

Value lift_resize(Lift *lift, Value value, uint32_t bits)
{
    return LLVMBuildIntCast2(lift->builder, value, lift_type(lift, bits), false, "");
}

Value lift_pointer(const Lift *lift, const void *address)
{
    return LLVMConstIntToPtr(lift_number(lift, 64, (uintptr_t)address),
                             LLVMPointerTypeInContext(lift->context, 0));
}

Value lift_offset(Lift *lift, Value pointer, size_t bytes)
{
    return LLVMBuildGEP2(lift->builder, lift_type(lift, 8), pointer, &(Value){lift_number(lift, 64, bytes)},
                         1, "");
}

void lift_increase(Lift *lift, Value counter, Value amount)
{
    amount = lift_resize(lift, amount, 64);
    Value before = LLVMBuildLoad2(lift->builder, lift_type(lift, 64), counter, "");
    LLVMBuildStore(lift->builder, LLVMBuildAdd(lift->builder, before, amount, ""), counter);
}

Value lift_intrinsic(Lift *lift, const char *name, Value *arguments, uint32_t count)
{
    LLVMTypeRef type = LLVMTypeOf(arguments[0]);
    Value callee =
        LLVMGetIntrinsicDeclaration(lift->module, LLVMLookupIntrinsicID(name, strlen(name)), &type, 1);
    return LLVMBuildCall2(lift->builder, LLVMGlobalGetValueType(callee), callee, arguments, count, "");
}

Value lift_call(Lift *lift, void (*function)(void), LLVMTypeRef result, Value *arguments, uint32_t count)
{
    LLVMTypeRef types[3];
    for (uint32_t i = 0; i < count; i++)
        types[i] = LLVMTypeOf(arguments[i]);
    return LLVMBuildCall2(lift->builder, LLVMFunctionType(result, types, count, false),
                          lift_pointer(lift, (const void *)function), arguments, count, "");
}

uint32_t lift_slot_bits(const Lift *lift, Slot slot)
{
    uint32_t bits = lift->region->types[slot].bits;
    return bits <= 1 ? 1 : bits <= 32 ? 32 : 64;
}

static void remember(Lift *lift, Slot slot, Value value)
{
    if (!lift->values[slot])
        ARRAY_PUSH(lift->region->arena, lift->known, slot);
    lift->values[slot] = value;
}

Value lift_read(Lift *lift, Slot slot)
{
    if (lift->region->types[slot].kind == SLOT_CONSTANT)
        return lift_number(lift, lift_slot_bits(lift, slot), lift->region->constants[slot]);
    if (!lift->values[slot]) {
        Value place = lift_offset(lift, lift->slots, slot * sizeof(uint64_t));
        Value whole = LLVMBuildLoad2(lift->builder, lift_type(lift, 64), place, "");
        remember(lift, slot, lift_resize(lift, whole, lift_slot_bits(lift, slot)));
    }
    return lift->values[slot];
}

Value lift_read_as(Lift *lift, Slot slot, uint32_t bits)
{
    return lift_resize(lift, lift_read(lift, slot), bits);
}

void lift_store_slot(Lift *lift, Slot slot, Value value)
{
    LLVMBuildStore(lift->builder, lift_resize(lift, value, 64),
                   lift_offset(lift, lift->slots, slot * sizeof(uint64_t)));
}

void lift_write(Lift *lift, Slot slot, Value value)
{
    remember(lift, slot, value);
    if (lift->region->types[slot].kind == SLOT_STATE && !lift->defers_stores)
        lift_store_slot(lift, slot, value);
}

LLVMBasicBlockRef lift_new_block(Lift *lift)
{
    return LLVMAppendBasicBlockInContext(lift->context, lift->function, "");
}

Join lift_new_join(Lift *lift, const LLVMTypeRef *types, uint32_t count)
{
    LLVMBasicBlockRef here = LLVMGetInsertBlock(lift->builder);
    Join join = {.block = lift_new_block(lift)};
    LLVMPositionBuilderAtEnd(lift->builder, join.block);
    for (uint32_t i = 0; i < count; i++)
        join.phis[i] = LLVMBuildPhi(lift->builder, types[i], "");
    LLVMPositionBuilderAtEnd(lift->builder, here);
    return join;
}

LLVMBasicBlockRef lift_pass(Lift *lift, Join join, const Value *values)
{
    LLVMBasicBlockRef here = LLVMGetInsertBlock(lift->builder);
    for (uint32_t i = 0; i < COUNT_OF(join.phis) && join.phis[i]; i++)
        LLVMAddIncoming(join.phis[i], &(Value){values[i]}, &here, 1);
    return join.block;
}

void lift_branch(Lift *lift, Value condition, LLVMBasicBlockRef if_true, LLVMBasicBlockRef if_false,
                 uint64_t true_weight, uint64_t false_weight)
{
    static const char title[] = "branch_weights", kind[] = "prof";
    uint32_t excess = MAX(bits_length(true_weight | false_weight), 30) - 30;
    LLVMMetadataRef weights[] = {LLVMMDStringInContext2(lift->context, title, strlen(title)),
                                 LLVMValueAsMetadata(lift_number(lift, 32, 1 + (true_weight >> excess))),
                                 LLVMValueAsMetadata(lift_number(lift, 32, 1 + (false_weight >> excess)))};
    LLVMSetMetadata(LLVMBuildCondBr(lift->builder, condition, if_true, if_false),
                    LLVMGetMDKindIDInContext(lift->context, kind, strlen(kind)),
                    LLVMMetadataAsValue(lift->context, LLVMMDNodeInContext2(lift->context, weights, 3)));
}

void lift_leave_if(Lift *lift, Value condition, LLVMBasicBlockRef rare)
{
    LLVMBasicBlockRef next = lift_new_block(lift);
    lift_branch(lift, condition, rare, next, 0, 1 << 20);
    LLVMPositionBuilderAtEnd(lift->builder, next);
}

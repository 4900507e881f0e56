/* Built-in vector operations as LLVM's vectors, which become the host's vector instructions. */
#include "llvm_ir/lanes.h"
#include "sim/lift/lift.h"

static Value input_value(Lift *lift, const Operation *operation, uint32_t input)
{
    uint32_t size_bits = operation->operands[input].width_bits, word_bits = MIN(size_bits, 64);
    const Value *words = lift->arguments + operand_first_word(operation, input);
    if (!operation->operands[input].lanes)
        return words[0];
    Value vector = LLVMGetPoison(LLVMVectorType(lift_type(lift, word_bits), words_for(size_bits)));
    for (uint32_t word = 0; word < words_for(size_bits); word++)
        vector = LLVMBuildInsertElement(lift->builder, vector, lift_resize(lift, words[word], word_bits),
                                        lift_number(lift, 32, word), "");
    return vector;
}

Value lift_vector(Lift *lift, const Operation *operation)
{
    /* Casts between shapes follow the host's byte order. */
    if (__BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__)
        return NULL;
    Ir ir = {.context = lift->context,
             .module = lift->module,
             .builder = lift->builder,
             .i32 = lift_type(lift, 32)};
    Value inputs[OPERATION_OPERAND_LIMIT];
    for (uint32_t input = 0; input < operation->input_count; input++)
        inputs[input] = input_value(lift, operation, input);
    Value result =
        ir_vector_operation((LaneBuilder){&ir, lift->region->host.vector_lanes, true}, operation, inputs);
    if (!result)
        return NULL;
    uint32_t bits =
                 vector_output_lanes(operation) * LLVMGetIntTypeWidth(LLVMGetElementType(LLVMTypeOf(result))),
             count = words_for(bits);
    Value words =
        LLVMBuildBitCast(lift->builder, result, LLVMVectorType(lift_type(lift, MIN(bits, 64)), count), "");
    return LLVMBuildIntCast2(lift->builder, words, LLVMVectorType(lift_type(lift, 64), count), false, "");
}

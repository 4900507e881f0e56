/* With every input known, expanding an operation's meaning folds it to its results. */
#include "machine/evaluate.h"

#include "machine/meaning.h"

#include <assert.h>

bool operation_is_evaluable(OperationId operation)
{
    return operation < BASE_OPERATION_COUNT &&
           !(base_operations[operation].flags & ~(uint32_t)OPERATION_MAY_TRAP);
}

const char *operation_evaluate(OperationId operation, const uint64_t *inputs, const uint32_t *input_bits,
                               uint64_t *outputs)
{
    assert(operation_is_evaluable(operation));
    const Operation *definition = &base_operations[operation];
    uint32_t word_bits = meaning_word_bits(operation);
    Term terms[OPERATION_OPERAND_LIMIT], *results = terms + definition->input_count;
    for (uint32_t i = 0; i < definition->input_count; i++)
        terms[i] = term_known(inputs[i], input_bits ? MAX(MIN(input_bits[i], 64), 1) : word_bits);
    Algebra folding = {0};
    meaning_expand_base(&folding, operation, word_bits, terms, results);
    for (uint32_t i = 0; i < definition->output_count; i++)
        outputs[i] = results[i].value;
    return folding.fault;
}

#include "report/twins.h"

#include "machine/evaluate.h"
#include "report/dataflow.h"
#include "support/bits.h"
#include "support/random.h"

enum { SAMPLE_COUNT = 64, SMALL_VALUE_LIMIT = 3 };
static const uint8_t orders[][FLOW_INPUT_LIMIT] = {{0, 1, 2}, {1, 0, 2}, {0, 2, 1},
                                                   {1, 2, 0}, {2, 0, 1}, {2, 1, 0}};

typedef struct {
    uint64_t inputs[FLOW_INPUT_LIMIT], output;
} Sample;

uint64_t twin_evaluate(const Machine *machine, OperationId operation, const uint64_t *inputs)
{
    uint64_t mask = bits_mask(machine->word_bits), words[FLOW_INPUT_LIMIT], output = 0;
    uint32_t port_bits[FLOW_INPUT_LIMIT];
    for (uint32_t operand = 0; operand < FLOW_INPUT_LIMIT; operand++) {
        words[operand] = inputs[operand] & mask;
        port_bits[operand] = machine->word_bits;
    }
    operation_evaluate(operation, words, port_bits, &output);
    return output & mask;
}

static bool is_candidate(const Machine *machine, OperationId id, uint32_t input_count)
{
    const Operation *operation = &base_operations[id];
    bool suits = operation->input_count == input_count && dataflow_follows(machine, id) &&
                 operation->operands[0].width_bits <= machine->word_bits &&
                 operation->operands[input_count].width_bits <= machine->word_bits;
    ARRAY_EACH (unit, machine->units)
        suits = suits && !unit_find_operation(unit, id);
    return suits;
}

static bool agrees(const Machine *machine, OperationId id, const uint8_t *order, const Sample *samples)
{
    for (const Sample *sample = samples; sample < samples + SAMPLE_COUNT; sample++) {
        uint64_t inputs[FLOW_INPUT_LIMIT];
        for (uint32_t operand = 0; operand < FLOW_INPUT_LIMIT; operand++)
            inputs[operand] = sample->inputs[order[operand]];
        if (twin_evaluate(machine, id, inputs) != sample->output)
            return false;
    }
    return true;
}

OperationId twin_find(const Machine *machine, uint32_t input_count,
                      uint64_t (*function)(const void *context, const uint64_t *inputs), const void *context)
{
    Sample samples[SAMPLE_COUNT] = {0};
    Random random = {1};
    for (uint32_t i = 0; i < SAMPLE_COUNT; i++) {
        /* Only small values are ever equal. */
        for (uint32_t operand = 0; operand < input_count; operand++)
            samples[i].inputs[operand] =
                i % 2 ? random_below(&random, SMALL_VALUE_LIMIT) : random_next(&random);
        samples[i].output = function(context, samples[i].inputs);
    }
    for (OperationId id = 0; id < BASE_OPERATION_COUNT; id++)
        for (size_t order = 0; order < COUNT_OF(orders) && is_candidate(machine, id, input_count); order++)
            if (agrees(machine, id, orders[order], samples))
                return id;
    return NO_ID;
}

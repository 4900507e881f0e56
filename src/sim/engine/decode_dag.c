/* A custom operation whose DAG only computes becomes the steps of that DAG, and so runs as fast as base ones.
 * It must give what `behaviour_execute` does. */
#include "machine/dag.h"
#include "sim/engine/decoder.h"

static Slot value_of(Decoder *decoder, DagValue value, const Slot *inputs, Slot *const *results)
{
    if (value.kind == DAG_RESULT)
        return results[value.index][value.output];
    return value.kind == DAG_INPUT ? inputs[value.index] : builder_constant(decoder->builder, value.constant);
}

static bool decode_dag(Decoder *decoder, const Operation *operation, const uint32_t *port_bits,
                       const Slot *inputs, Slot *outputs)
{
    Arena *scratch = decoder->simulator->scratch;
    const Dag *dag = operation->dags;
    Slot **results = ARENA_NEW(scratch, Slot *, dag->steps.count);
    for (uint32_t position = 0; position < dag->steps.count; position++) {
        const DagStep *step = &dag->steps.items[position];
        const Operation *used = &decoder->machine->operations.items[step->operation];
        Slot arguments[OPERATION_OPERAND_LIMIT];
        uint32_t widths[OPERATION_OPERAND_LIMIT];
        for (uint32_t i = 0; i < used->input_count; i++) {
            DagValue value = step->inputs[i];
            widths[i] = MIN(dag_operand_bits(used, i), value.kind == DAG_INPUT ? port_bits[value.index] : 64);
            arguments[i] =
                builder_cut(decoder->builder, value_of(decoder, value, inputs, results), widths[i]);
        }
        /* A result is cut only where it is used. */
        for (uint32_t i = 0; i < used->output_count; i++)
            widths[used->input_count + i] = 64;
        results[position] = ARENA_NEW(scratch, Slot, used->output_count);
        if (!decode_computation(decoder, step->operation, widths, arguments, results[position]))
            return false;
    }
    for (uint32_t i = 0; i < operation->output_count; i++)
        outputs[i] = value_of(decoder, dag->outputs[i], inputs, results);
    return true;
}

bool decode_computation(Decoder *decoder, OperationId id, const uint32_t *port_bits, const Slot *inputs,
                        Slot *outputs)
{
    const Operation *operation = &decoder->machine->operations.items[id];
    if (id < BASE_OPERATION_COUNT)
        return decode_arithmetic(decoder->builder, id, port_bits, inputs, outputs);
    return !operation->plugin_path && operation->dag_count &&
           decode_dag(decoder, operation, port_bits, inputs, outputs);
}

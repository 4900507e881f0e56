/* Operations that the machine lacks, from those that it has. Every machine adds, subtracts, has and, ior and
 * xor, and shifts right by one at least. Comparisons are left to prepare/lower.c. */
#include "program/emulation.h"
#include "scheduler/select/selector.h"
#include "support/bits.h"

#include <assert.h>

Operand emit_routine(Selector *selector, OperationId generic, const char *stem, Operand first, Operand second)
{
    const Backend *backend = selector->function->backend;
    const char *name =
        arena_format(selector->arena, "__%s%s3", stem, selector->target->word_bits == 64 ? "di" : "si");
    options_remark_emulation(backend->options, backend->diagnostics, selector->place,
                             base_operations[generic].name, name);
    selector->stashed = NO_OPERAND; /* the routine may shift through memory too */
    Step call = step_operation(selector->cfg->arena, NO_ID, cfg_new_value(selector->cfg),
                               OPERANDS(module_routine(backend->module, name), first, second));
    call.opcode = MACHINE_CALL;
    return emit_step(selector, call);
}

static Operand emit_choice(Selector *selector, OperationId comparison, Operand a, Operand b, Operand if_true,
                           Operand if_false)
{
    Operand condition = emit(selector, comparison, OPERANDS(a, b));
    return emit_step(selector, step_select(selector->cfg->arena, cfg_new_value(selector->cfg), condition,
                                           if_true, if_false));
}

static Operand emit_extension(Selector *selector, Operand value, unsigned width_bits)
{
    if (target_has_word(selector->target, OPERATION_SHL) &&
        target_has_word(selector->target, OPERATION_SHR)) {
        Operand count = operand_number(selector->target->word_bits - width_bits);
        return emit(selector, OPERATION_SHR,
                    OPERANDS(emit(selector, OPERATION_SHL, OPERANDS(value, count)), count));
    }
    Operand sign = operand_number(INT64_C(1) << (width_bits - 1));
    value = emit(selector, OPERATION_AND, OPERANDS(value, operand_number((int64_t)bits_mask(width_bits))));
    return emit(selector, OPERATION_SUB,
                OPERANDS(emit(selector, OPERATION_XOR, OPERANDS(value, sign)), sign));
}

static Operand emit_product(Selector *selector, Operand a, Operand b)
{
    if (target_has_word(selector->target, OPERATION_MAC))
        return emit(selector, OPERATION_MAC, OPERANDS(operand_number(0), a, b));
    return emit_routine(selector, OPERATION_MUL, "mul", a, b);
}

static Operand emit_substitute(Selector *selector, OperationId generic, const Operand *inputs,
                               size_t input_count)
{
    Operand a = inputs[0], b = inputs[input_count - 1], zero = operand_number(0);
    switch (generic) {
    case OPERATION_MUL:
        return emit_product(selector, a, b);
    case OPERATION_SHL:
    case OPERATION_SHR:
    case OPERATION_SHRU:
        return emit_shift(selector, generic, a, b, UINT64_MAX);
    case OPERATION_DIV:
    case OPERATION_DIVU:
    case OPERATION_MOD:
    case OPERATION_MODU:
        return emit_routine(selector, generic,
                            generic == OPERATION_DIV    ? "div"
                            : generic == OPERATION_DIVU ? "udiv"
                            : generic == OPERATION_MOD  ? "mod"
                                                        : "umod",
                            a, b);
    case OPERATION_SXQW:
        return emit_extension(selector, a, 8);
    case OPERATION_SXHW:
        return emit_extension(selector, a, 16);
    case OPERATION_SXW64:
        return emit_extension(selector, a, 32);
    case OPERATION_NEG:
        return emit(selector, OPERATION_SUB, OPERANDS(zero, a));
    default:
        assert(generic == OPERATION_ABS);
        Operand negated = emit(selector, OPERATION_NEG, OPERANDS(a));
        return target_has_word(selector->target, OPERATION_MAX)
                   ? emit(selector, OPERATION_MAX, OPERANDS(a, negated))
                   : emit_choice(selector, OPERATION_GT, zero, a, negated, a);
    }
}

static bool is_reducible(const Selector *selector, OperationId generic, const Operand *inputs)
{
    return generic == OPERATION_MUL && inputs[1].kind == OPERAND_NUMBER &&
           prefers_shifts(selector, inputs[1].offset);
}

/* An operation and up to three inputs. */
typedef int64_t Key[7];

Operand emit(Selector *selector, OperationId generic, const Operand *inputs, size_t input_count)
{
    if (is_reducible(selector, generic, inputs))
        return emit_constant_product(selector, inputs[0], inputs[1].offset);
    if (!target_has_word(selector->target, generic) && !is_comparison(selector, generic))
        return emit_substitute(selector, generic, inputs, input_count);
    /* Expansions often start alike, as do two shifts of one value. */
    Key key = {generic};
    for (size_t index = 0; index < input_count; index++) {
        key[1 + 2 * index] = (int64_t)inputs[index].id << 8 | inputs[index].kind;
        key[2 + 2 * index] = inputs[index].offset;
    }
    uint32_t value = selector->known ? map_get(selector->known, key, sizeof key) : NO_ID;
    if (value != NO_ID)
        return operand_value(value);
    Operand output = emit_step(selector, step_operation(selector->cfg->arena,
                                                        target_word_operation(selector->target, generic),
                                                        cfg_new_value(selector->cfg), inputs, input_count));
    if (selector->known)
        map_put(selector->known, key, sizeof key, output.id);
    return output;
}

static bool needs_expansion(const Selector *selector, const Step *step)
{
    if (!step_is_plain(step) || step->memory)
        return false;
    OperationId generic = target_generic_operation(selector->target, step->operation);
    return is_reducible(selector, generic, step->inputs.items) ||
           (!target_has(selector->target, step->operation) && !is_comparison(selector, generic));
}

typedef struct {
    const uint64_t *wanted;
    uint32_t position; /* in the node */
} Expansion;

static bool expand(Selector *selector, const Step *step, void *context)
{
    Expansion *expansion = context;
    if (expansion->position++ % SHARING_REACH_STEPS == 0) {
        *selector->known = (Map){.arena = selector->arena};
        selector->stashed = NO_OPERAND;
    }
    /* An access that was split may have shifted through the same word. */
    if (step->memory && step->memory->alias_class == cfg_function(selector->cfg)->own_class)
        selector->stashed = NO_OPERAND;
    if (!needs_expansion(selector, step))
        return false;
    OperationId generic = target_generic_operation(selector->target, step->operation);
    const Operand *inputs = step->inputs.items, output = step->outputs.items[0];
    const Backend *backend = selector->function->backend;
    if (backend->options->marks_emulation && !target_has(selector->target, step->operation))
        selector->place =
            emulation_mark(backend->diagnostics->arena, selector->place, base_operations[generic].name);
    emit_copy(selector, output,
              generic == OPERATION_SHL || generic == OPERATION_SHR || generic == OPERATION_SHRU
                  ? emit_shift(selector, generic, inputs[0], inputs[1], expansion->wanted[output.id])
                  : emit(selector, generic, inputs, step->inputs.count));
    return true;
}

void expand_operations(Selector *selector)
{
    const uint64_t *wanted = find_wanted_bits(selector);
    Map known;
    selector->known = &known;
    ARRAY_EACH (id, selector->cfg->order)
        replace_steps(selector, *id, expand, &(Expansion){wanted, 0});
    selector->known = NULL;
}

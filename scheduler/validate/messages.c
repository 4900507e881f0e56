/* What a rejection says. */
#include "scheduler/validate/replay.h"

const char *replay_cell_name(const Replay *replay, CellId cell)
{
    const Validator *validator = replay->validator;
    uint32_t registers = validator->target->register_count;
    if (cell < registers)
        return validator->target->register_names[cell];
    if (cell < registers + validator->machine->ports.count)
        return machine_port_name(validator->arena, validator->machine, cell - registers);
    ARRAY_EACH (line, validator->delay_lines)
        if (cell >= line->first && cell < line->first + line->cycles)
            cell = line->source;
    return arena_format(validator->arena, "the delayed guard of %s", replay_cell_name(replay, cell));
}

const char *replay_move_name(const Replay *replay, MoveId move)
{
    const Machine *machine = replay->validator->machine;
    if (move == NO_ID)
        return "no move";
    return arena_format(replay->validator->arena, "instruction %u on %s", move / machine->buses.count,
                        machine->buses.items[move % machine->buses.count].name);
}

const char *replay_term_name(const Replay *replay, TermId term)
{
    return term_format(replay->validator->arena, &replay->terms, term);
}

/* Goes down for as long as the two differ in one operand alone. */
static void narrow(const Terms *terms, TermId *expected, TermId *actual)
{
    const Term *left = term_at(terms, *expected), *right = term_at(terms, *actual);
    if (left->kind != right->kind || left->label != right->label || left->number != right->number ||
        !left->operand_count)
        return;
    TermId unmatched[2] = {NO_ID, NO_ID};
    for (int side = 0; side < 2; side++) {
        const Term *one = side ? right : left, *other = side ? left : right;
        for (uint32_t index = one->operand_count; index--;)
            if (ids_find((IdArray){(TermId[]){other->operands[0], other->operands[1], other->operands[2]},
                                   other->operand_count, 0},
                         one->operands[index]) == NO_ID)
                unmatched[side] = one->operands[index];
    }
    if (unmatched[0] == NO_ID || unmatched[1] == NO_ID)
        return;
    *expected = unmatched[0];
    *actual = unmatched[1];
    narrow(terms, expected, actual);
}

const char *replay_difference(const Replay *replay, TermId expected, TermId actual)
{
    Text text = {.arena = replay->validator->arena};
    TermId whole = expected;
    text_format(&text, "is %s, but should be %s", replay_term_name(replay, actual),
                replay_term_name(replay, expected));
    narrow(&replay->terms, &expected, &actual);
    if (expected != whole)
        text_format(&text, "; within it, %s stands for %s", replay_term_name(replay, actual),
                    replay_term_name(replay, expected));
    return text_string(&text);
}

bool replay_fail(Replay *replay, const Path *path, const char *format, ...)
{
    enum { FORKS_SHOWN = 12 };
    Validator *validator = replay->validator;
    Text text = {.arena = validator->arena};
    text_format(&text, "in the region of n%u",
                validator->function->regions.items[replay->region].nodes.items[0]);
    if (path) {
        text_format(&text, ", before instruction %u (cycle %u)", path->instruction, path->cycle);
        const char *separator = ", after forks at ";
        for (uint32_t index = path->fact_count - MIN(path->fact_count, FORKS_SHOWN); index < path->fact_count;
             index++)
            if (replay->facts.items[index].instruction != NO_ID) {
                text_format(&text, "%s%u", separator, replay->facts.items[index].instruction);
                separator = " ";
            }
    }
    va_list arguments;
    va_start(arguments, format);
    text_format(&text, ": %s", arena_format_list(validator->arena, format, arguments));
    va_end(arguments);
    validator->fault = text_string(&text);
    return false;
}

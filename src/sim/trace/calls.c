#include "sim/trace/calls.h"

enum {
    /* Functions may tail-call each other for ever. Beyond this depth, a jump replaces the innermost call. */
    JUMP_LIMIT_DEPTH = 1 << 16,
    /* A jump within a function is a return only in recursion, so its call is near the top. */
    RECURSION_LIMIT_DEPTH = 8,
};

Calls *calls_create(Arena *arena, const Program *program)
{
    Calls *calls = ARENA_NEW(arena, Calls, 1);
    *calls = (Calls){.arena = arena,
                     .program = program,
                     .map = code_map_create(arena, program),
                     .functions = ARENA_NEW(arena, uint32_t, program->instructions.count),
                     .arc_ids = {.arena = arena}};
    for (uint32_t address = 0; address < program->instructions.count; address++)
        calls->functions[address] = code_ranges_find(calls->map.functions, address);
    return calls;
}

/* The instruction's move that triggers an operation with the flag, or NULL. */
static const Move *find_trigger(const Program *program, uint32_t address, uint32_t flag)
{
    ARRAY_EACH (move, program->instructions.items[address].moves)
        if (move_starts(program->machine, move, flag))
            return move;
    return NULL;
}

static bool is_computed_jump(const Program *program, uint32_t address)
{
    const Move *move = find_trigger(program, address, OPERATION_IS_BRANCH);
    return move && move_started_operation(program->machine, move)->input_count == 1 &&
           (move->source.kind == TERMINAL_PORT ||
            (move->source.kind == TERMINAL_REGISTER &&
             !program->machine->files.items[move->source.file].is_immediate_unit));
}

static void close_calls(Calls *calls, uint32_t depth, uint64_t cycle)
{
    for (; calls->stack.count > depth; calls->stack.count--)
        calls->arcs.items[ARRAY_LAST(calls->stack).arc].cycles +=
            cycle - ARRAY_LAST(calls->stack).first_cycle;
}

static void open_call(Calls *calls, Transfer transfer)
{
    uint64_t key = (uint64_t)transfer.from << 32 | transfer.to;
    uint32_t arc = map_get_number(&calls->arc_ids, key);
    if (arc == NO_ID) {
        map_put_number(&calls->arc_ids, key, arc = calls->arcs.count);
        ARRAY_PUSH(calls->arena, calls->arcs, (CallArc){.site = transfer.from, .target = transfer.to});
    }
    calls->arcs.items[arc].count++;
    ARRAY_PUSH(calls->arena, calls->stack, (OpenCall){arc, transfer.cycle});
}

static void return_to(Calls *calls, Transfer transfer, bool is_recursive)
{
    uint32_t count = calls->stack.count;
    for (uint32_t depth = count; depth-- > 0 && (!is_recursive || count - depth <= RECURSION_LIMIT_DEPTH);) {
        uint32_t site = calls->arcs.items[calls->stack.items[depth].arc].site;
        if (is_recursive ? site + calls->program->machine->delay_slots + 1 == transfer.to
                         : calls->functions[site] == calls->functions[transfer.to]) {
            close_calls(calls, depth, transfer.cycle);
            return;
        }
    }
}

void calls_follow(Calls *calls, Transfer transfer)
{
    if (transfer.to >= calls->program->instructions.count)
        return;
    uint32_t function = calls->functions[transfer.to];
    bool stays = calls->functions[transfer.from] == function;
    if (calls->map.functions.items[function].first != transfer.to) {
        if (!stays || is_computed_jump(calls->program, transfer.from))
            return_to(calls, transfer, stays);
    } else if (find_trigger(calls->program, transfer.from, OPERATION_IS_CALL)) {
        open_call(calls, transfer);
    } else if (!stays) {
        if (calls->stack.count >= JUMP_LIMIT_DEPTH)
            close_calls(calls, calls->stack.count - 1, transfer.cycle);
        open_call(calls, transfer);
    }
}

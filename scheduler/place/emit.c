#include "scheduler/place/emit.h"

#include "program/assembly.h"
#include "scheduler/profile.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

uint32_t emit_instructions(Region *region, uint32_t count)
{
    InstructionArray *instructions = &region->code.instructions;
    for (uint32_t index = 0; index < count; index++)
        ARRAY_PUSH(region->arena, *instructions, (Instruction){0});
    return instructions->count - count;
}

static Immediate emit_immediate(Region *region, const Value *value, Fixup fixup, Operand destination)
{
    if (value->kind != VALUE_LATE)
        return (Immediate){bits_extend((uint64_t)value->number, fixup.field_bits, fixup.sign_extends), NO_ID};
    fixup.late = value->late;
    if (destination.kind != OPERAND_UNDEFINED && value->jump != NO_ID &&
        value->late.target.kind == OPERAND_NODE)
        fixup.late.target = destination;
    ARRAY_PUSH(region->arena, region->code.fixups, fixup);
    return (Immediate){0, NO_ID};
}

static void insert_move(Arena *arena, Instruction *instruction, Move move)
{
    ARRAY_PUSH(arena, instruction->moves, move);
    for (Move *each = &ARRAY_LAST(instruction->moves);
         each > instruction->moves.items && each[-1].bus > move.bus; each--) {
        each[0] = each[-1];
        each[-1] = move;
    }
}

static void describe_trigger(Region *region, const Board *board, const Transport *transport, Move *move)
{
    move->destination.operation = transport->way->operation;
    const Task *task = transport->task == NO_ID ? NULL : graph_task(board->graph, transport->task);
    if (!task || !task->step)
        return;
    move->place = task->step->place;
    if (task->kind == TASK_EXIT && task->item->exit == EXIT_BRANCH && task->step->site &&
        !task->item->trip_count) {
        Annotation annotation = profile_annotation(region->arena, region->function->source, task->step->site,
                                                   task->item->is_inverted);
        ARRAY_PUSH(region->arena, move->annotations, annotation);
    }
}

void emit_transport(Region *region, const Board *board, const Transport *transport, uint32_t index,
                    uint32_t jump, Operand destination)
{
    const Target *target = board->target;
    const Value *value = graph_value(board->graph, transport->value);
    Instruction *instruction = &region->code.instructions.items[index];
    Terminal to = target_location(target, transport->destination)->terminal;
    Fixup fixup = {.instruction = index, .jump = jump, .bus = transport->bus};
    if (transport->form) {
        fixup.index = instruction->long_immediates.count;
        fixup.field_bits = transport->form->field_bits;
        fixup.sign_extends = target->machine->files.items[to.file].sign_extends;
        LongImmediate immediate = {to.file, to.index, emit_immediate(region, value, fixup, destination), {0}};
        ARRAY_PUSH(region->arena, instruction->long_immediates, immediate);
        return;
    }
    Move move = {.bus = transport->bus, .guard = transport->guard, .destination = to};
    if (transport->source) {
        LocationId from = board->stays[transport->source].location;
        move.source = target_location(target, from)->terminal;
        region->code.bypasses +=
            from >= target->register_count && transport->destination >= target->register_count;
    } else {
        fixup.field_bits = target->machine->buses.items[transport->bus].immediate_bits;
        fixup.sign_extends = target->machine->buses.items[transport->bus].immediate_sign_extends;
        move.source = (Terminal){.kind = TERMINAL_IMMEDIATE,
                                 .immediate = emit_immediate(region, value, fixup, destination)};
    }
    if (transport->destination < target->register_count)
        registers_add(&region->code.written, transport->destination);
    if (transport->way)
        describe_trigger(region, board, transport, &move);
    insert_move(region->arena, instruction, move);
}

static bool is_empty(const Instruction *instruction)
{
    return !instruction->moves.count && !instruction->long_immediates.count;
}

void emit_count_delay_slots(Region *region, uint32_t jump)
{
    for (uint32_t slot = 1; slot <= region->function->target->machine->delay_slots; slot++) {
        region->code.delay_slots++;
        region->code.filled_delay_slots += !is_empty(&region->code.instructions.items[jump + slot]);
    }
}

static void note_opening(Region *region, const Board *board, uint32_t start, const TaskId *exit)
{
    const Graph *graph = board->graph;
    const Task *task = graph_task(graph, *exit);
    int32_t end = board->cycles[*exit], jump = end - board->target->delay_slots - 1, first = end;
    int32_t least = MAX(jump + 1, exit > graph->exits.items ? board->cycles[exit[-1]] : 0);
    if (task->item->destination.kind != OPERAND_NODE ||
        (task->item->exit == EXIT_BRANCH ? task->guard == NO_ID : task->item->exit != EXIT_JUMP))
        return;
    while (first > least && is_empty(&region->code.instructions.items[start + (uint32_t)first - 1]) &&
           row_is_free(board, board->flight_row, first - 1, first - 1))
        first--;
    GuardId guard =
        task->item->exit == EXIT_BRANCH ? board->transports[board->main_moves[*exit]].guard : NO_ID;
    if (first < end)
        ARRAY_PUSH(
            region->arena, region->code.openings,
            (Opening){start + (uint32_t)jump, (uint32_t)(end - first), guard, task->item->destination.id});
}

void emit_straight(Region *region, const Board *board)
{
    const Graph *graph = board->graph;
    uint32_t start = emit_instructions(region, (uint32_t)board->cycles[ARRAY_LAST(graph->exits)]);
    uint32_t lead = (uint32_t)board->target->delay_slots + 1;
    for (const Transport *transport = board->transports + 1;
         transport < board->transports + board->transport_count; transport++) {
        TaskId jump = graph_value(graph, transport->value)->jump;
        if (!transport->is_removed)
            emit_transport(region, board, transport, start + (uint32_t)transport->cycle,
                           jump == NO_ID ? NO_ID : start + (uint32_t)board->cycles[jump] - lead, NO_OPERAND);
    }
    ARRAY_EACH (exit, graph->exits) {
        ExitKind kind = graph_task(graph, *exit)->item->exit;
        if (kind != EXIT_FALL)
            emit_count_delay_slots(region, start + (uint32_t)board->cycles[*exit] - lead);
        if (kind == EXIT_BRANCH)
            region->code.last_branch_end = start + (uint32_t)board->cycles[*exit];
        note_opening(region, board, start, exit);
    }
}

static bool substitute_operand(Region *region, const Step *step, unsigned long number, Text *text)
{
    if (number >= step->outputs.count + step->inputs.count)
        return diagnostics_error(&region->diagnostics, step->place,
                                 "the inline assembly has no operand %%%lu; add it to the operand list",
                                 number);
    Operand operand = number < step->outputs.count ? step->outputs.items[number]
                                                   : step->inputs.items[number - step->outputs.count];
    if (operand.kind == OPERAND_REGISTER)
        text_append(text, region->function->target->register_names[operand.id]);
    else if (operand.kind == OPERAND_NUMBER || operand.kind == OPERAND_UNDEFINED)
        text_format(text, "%" PRId64, operand.offset);
    else
        return diagnostics_error(
            &region->diagnostics, step->place,
            "operand %%%lu of the inline assembly is an address of code or of the heap; pass it with \"r\"",
            number);
    return true;
}

static bool substitute(Region *region, const Step *step, Text *text)
{
    for (const char *next = step->assembly->text; *next;) {
        if (next[0] == '%' && isdigit((unsigned char)next[1])) {
            char *end;
            if (!substitute_operand(region, step, strtoul(next + 1, &end, 10), text))
                return false;
            next = end;
        } else if (next[0] == '%' && next[1] == '=') {
            text_format(text, "%u%06u", region->function->id + 1,
                        region->nodes.items[0] * 1000 + region->code.instructions.count % 1000);
            next += 2;
        } else {
            text_append_bytes(text, next, 1);
            next += next[0] == '%' && next[1] == '%' ? 2 : 1;
        }
    }
    return true;
}

static void rebase_label(Region *region, Immediate immediate, Fixup fixup, uint32_t start)
{
    fixup.late.target = operand_number((int64_t)(start + immediate.bits));
    if (immediate.space != NO_ID)
        ARRAY_PUSH(region->arena, region->code.fixups, fixup);
}

void emit_assembly(Region *region, const Step *step)
{
    const Target *target = region->function->target;
    Text text = {.arena = region->arena};
    AssemblyFragment fragment = {0};
    if (!substitute(region, step, &text) ||
        !assembly_parse_fragment(region->arena, target->machine, text_string(&text), step->place, &fragment,
                                 &region->diagnostics))
        return;
    /* A guard that was written just before shows only after its latency. */
    ARRAY_EACH (input, step->inputs)
        if (input->kind == OPERAND_REGISTER)
            emit_instructions(region, (uint32_t)target_location(target, input->id)->guard_cycles);
    uint32_t start = region->code.instructions.count;
    ARRAY_EACH (instruction, fragment.instructions) {
        Fixup fixup = {.instruction = region->code.instructions.count, .field_bits = 64};
        ARRAY_EACH (move, instruction->moves) {
            fixup.bus = move->bus;
            if (move->source.kind == TERMINAL_IMMEDIATE)
                rebase_label(region, move->source.immediate, fixup, start);
        }
        fixup.bus = NO_ID;
        for (; fixup.index < instruction->long_immediates.count; fixup.index++)
            rebase_label(region, instruction->long_immediates.items[fixup.index].value, fixup, start);
        ARRAY_PUSH(region->arena, region->code.instructions, *instruction);
    }
}

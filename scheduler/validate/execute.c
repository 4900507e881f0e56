/* The machine's timing, on terms: every guard and source is read before any destination is written,
 * operations sample their ports after that, and results land when they are due. Whether the moves are legal
 * is for the checker to say. */
#include "scheduler/validate/replay.h"

#include <string.h>

CellId validator_find_cell(const Validator *validator, Terminal terminal)
{
    const Target *target = validator->target;
    if (terminal.kind == TERMINAL_PORT)
        return terminal.port == validator->machine->return_address && target->return_address != NO_ID
                   ? target->return_address
                   : target->register_count + terminal.port;
    IdArray cells = validator->register_cells[terminal.file];
    return terminal.index < cells.count ? cells.items[terminal.index] : NO_ID;
}

static CellId find_guard_cell(Validator *validator, const Guard *guard)
{
    const Machine *machine = validator->machine;
    if (guard->kind != GUARD_REGISTER && guard->kind != GUARD_PORT)
        return NO_ID;
    CellId source = validator_find_cell(validator, guard_terminal(guard));
    uint32_t latency =
        machine->guard_latency_cycles +
        (guard->kind == GUARD_REGISTER ? machine->files.items[guard->file].guard_latency_cycles : 0);
    if (source == NO_ID || target_location(validator->target, source)->guards[guard->inverted] == NO_ID)
        return NO_ID;
    if (latency <= 1)
        return source;
    ARRAY_EACH (line, validator->delay_lines)
        if (line->source == source)
            return line->first + line->cycles - 1;
    ARRAY_PUSH(validator->arena, validator->delay_lines,
               (DelayLine){source, validator->cell_count, latency - 1});
    validator->cell_count += latency - 1;
    return validator->cell_count - 1;
}

void validator_lay_out_cells(Validator *validator)
{
    const Machine *machine = validator->machine;
    const Target *target = validator->target;
    validator->register_cells = ARENA_NEW(validator->arena, IdArray, machine->files.count);
    for (RegisterId id = 0; id < target->register_count; id++) {
        Terminal terminal = target_location(target, id)->terminal;
        if (terminal.kind != TERMINAL_REGISTER)
            continue;
        IdArray *cells = &validator->register_cells[terminal.file];
        while (cells->count <= terminal.index)
            ARRAY_PUSH(validator->arena, *cells, NO_ID);
        cells->items[terminal.index] = id;
    }
    validator->cell_count = target->register_count + machine->ports.count;
    validator->guard_cells = ids_unset(validator->arena, machine->guards.count);
    for (GuardId id = 0; id < machine->guards.count; id++)
        validator->guard_cells[id] = find_guard_cell(validator, &machine->guards.items[id]);
}

TermId replay_fit(Replay *replay, RegisterId id, TermId word)
{
    Terminal terminal = target_location(replay->validator->target, id)->terminal;
    return terminal.kind == TERMINAL_REGISTER
               ? term_cut(&replay->terms, word,
                          replay->validator->machine->files.items[terminal.file].width_bits)
               : word;
}

Path path_create(Replay *replay, uint32_t region, TermId filler)
{
    uint32_t count = replay->validator->cell_count;
    Path path = {.region = region,
                 .cells = ARENA_NEW(replay->paths, TermId, count),
                 .writers = ids_unset(replay->paths, count),
                 .facts = TERM_TRUE};
    for (CellId cell = 0; cell < count; cell++)
        path.cells[cell] = filler;
    return path;
}

Path path_copy(Replay *replay, const Path *path)
{
    Path copy = *path;
    copy.cells = ARENA_COPY(replay->paths, path->cells, replay->validator->cell_count);
    copy.writers = ARENA_COPY(replay->paths, path->writers, replay->validator->cell_count);
    copy.flights.items =
        ARENA_COPY(replay->paths, path->flights.items, copy.flights.capacity = path->flights.count);
    copy.transfers.items =
        ARENA_COPY(replay->paths, path->transfers.items, copy.transfers.capacity = path->transfers.count);
    return copy;
}

/* The address that the linker will put in the move on that bus, or in that long immediate; or NO_ID. Its
 * field is extended to `holder_bits`. */
static TermId read_fixup(Replay *replay, const Path *path, BusId bus, uint32_t index, uint32_t holder_bits)
{
    Terms *terms = &replay->terms;
    const Target *target = replay->validator->target;
    const FixupIndex *chain = &replay->validator->fixups[path->region];
    const Fixup *fixups = path_code(replay, path)->fixups.items;
    uint32_t id = chain->first[path->instruction];
    while (id != NO_ID && (fixups[id].bus != bus || (bus == NO_ID && fixups[id].index != index)))
        id = chain->next[id];
    if (id == NO_ID)
        return NO_ID;
    const Fixup *fixup = &fixups[id];
    LateAddress late = fixup->late;
    /* A region that copies another's instructions names them by that one's head. */
    if (late.target.kind == OPERAND_NUMBER && path->region != replay->region)
        late.target =
            (Operand){OPERAND_NODE, replay->validator->function->regions.items[path->region].nodes.items[0],
                      late.target.offset};
    TermId address = late.target.kind == OPERAND_NUMBER
                         ? instruction_address(replay, path->region, (uint32_t)late.target.offset)
                     : late.target.kind == OPERAND_UNDEFINED
                         ? instruction_address(replay, path->region, fixup->jump)
                         : term_constant(terms, late.target);
    if (late.is_relative) {
        TermId ends[] = {address, instruction_address(replay, path->region, fixup->jump)};
        address = term_operation(terms, target_by_width(target, OPERATION_SUB, OPERATION_SUB64), ends, 0);
    }
    address = late.bits ? term_piece(terms, address, late.shift, late.bits) : address;
    bool fits =
        fixup->field_bits >= target->word_bits ||
        (late.is_relative && fixup->field_bits > replay->validator->function->backend->code_address_bits);
    return fits ? address
                : term_cut(terms, address,
                           fixup->field_bits - (fixup->sign_extends && fixup->field_bits < holder_bits));
}

/* One that the facts leave open stays as it was built, like its other uses and like the IR's. */
static TermId settle_guard(Replay *replay, const Path *path, TermId guard)
{
    TermId settled = term_on_path(&replay->terms, guard, path->facts);
    return settled <= TERM_TRUE ? settled : guard;
}

void path_settle_guards(Replay *replay, Path *path)
{
    ARRAY_EACH (flight, path->flights)
        flight->guard = settle_guard(replay, path, flight->guard);
    for (TermId *cell = path->cells; cell < path->cells + replay->validator->cell_count; cell++)
        while (term_at(&replay->terms, *cell)->kind == KIND_CHOICE) {
            TermId guard = settle_guard(replay, path, term_at(&replay->terms, *cell)->operands[0]);
            if (guard > TERM_TRUE)
                break;
            *cell = term_at(&replay->terms, *cell)->operands[guard ? 1 : 2];
        }
}

static TermId read_guard(Replay *replay, const Path *path, GuardId id)
{
    if (id == NO_ID)
        return TERM_TRUE;
    const Guard *guard = &replay->validator->machine->guards.items[id];
    if (guard->kind == GUARD_ALWAYS_TRUE || guard->kind == GUARD_ALWAYS_FALSE)
        return guard->kind == GUARD_ALWAYS_TRUE;
    CellId cell = replay->validator->guard_cells[id];
    if (cell == NO_ID)
        return NO_ID;
    Terms *terms = &replay->terms;
    TermId shown = settle_guard(replay, path, condition_low_bit(terms, path->cells[cell]));
    return guard->inverted ? condition_not(terms, shown) : shown;
}

static TermId read_source(Replay *replay, const Path *path, const Move *move)
{
    const Machine *machine = replay->validator->machine;
    const Bus *bus = &machine->buses.items[move->bus];
    TermId value;
    if (move->source.kind == TERMINAL_IMMEDIATE) {
        value = read_fixup(replay, path, move->bus, 0, bus->width_bits);
        if (value == NO_ID)
            value = term_number(&replay->terms, bits_extend(move->source.immediate.bits, bus->immediate_bits,
                                                            bus->immediate_sign_extends));
    } else {
        CellId cell = validator_find_cell(replay->validator, move->source);
        if (cell == NO_ID)
            return NO_ID;
        value = path->cells[cell];
    }
    /* A unit's port is as wide as its operations need, so only a bus that is narrower still loses anything.
     */
    return bus->width_bits < terminal_width_bits(machine, move->destination)
               ? term_cut(&replay->terms, value, bus->width_bits)
               : value;
}

static void write_cell(Replay *replay, Path *path, CellId cell, TermId guard, TermId value, MoveId move)
{
    if (cell < replay->validator->target->register_count)
        value = replay_fit(replay, cell, value);
    path->cells[cell] = term_choice(&replay->terms, guard, value, path->cells[cell]);
    path->writers[cell] = move;
}

TermId event_result(Terms *terms, const Event *event, uint32_t output)
{
    uint64_t number = (uint64_t)event->cycle << 32 | (event->unit * OPERATION_OPERAND_LIMIT + output);
    return term_intern(terms, (Term){.kind = KIND_RESULT, .label = event->operation, .number = number});
}

bool operation_has_state(const Operation *operation)
{
    return operation->shares_state_with.count ||
           operation->flags & (OPERATION_READS_MEMORY | OPERATION_WRITES_MEMORY | OPERATION_HAS_SIDE_EFFECTS |
                               OPERATION_IS_CLOCKED);
}

static void trigger_transfer(Replay *replay, Path *path, const Event *event)
{
    Terms *terms = &replay->terms;
    const Target *target = replay->validator->target;
    const Operation *operation = target_operation(target, event->operation);
    Transfer transfer = {
        event->operation, event->guard, {event->inputs[0], event->inputs[operation->input_count - 1]}};
    if (event->operation != OPERATION_HWLOOP) {
        transfer.condition = condition_conjoin(terms, event->guard,
                                               term_branch_condition(terms, event->operation, event->inputs));
        transfer.operands[0] = transfer.operands[1];
    }
    if (operation->flags & (OPERATION_IS_RELATIVE | OPERATION_ADDS_OFFSET)) {
        TermId base = operation->flags & OPERATION_IS_RELATIVE
                          ? instruction_address(replay, path->region, path->instruction)
                          : event->inputs[0];
        Term offset = *term_at(terms, transfer.operands[0]);
        bool cancels = offset.kind == KIND_OPERATION &&
                       offset.label == target_by_width(target, OPERATION_SUB, OPERATION_SUB64) &&
                       offset.operands[1] == base;
        transfer.operands[0] =
            cancels ? offset.operands[0]
                    : term_operation(terms, target_by_width(target, OPERATION_ADD, OPERATION_ADD64),
                                     (TermId[]){base, transfer.operands[0]}, 0);
    }
    ARRAY_PUSH(replay->paths, path->transfers, transfer);
}

static void trigger(Replay *replay, Path *path, Event event)
{
    const Validator *validator = replay->validator;
    Terms *terms = &replay->terms;
    const Operation *operation = &validator->machine->operations.items[event.operation];
    const Binding *bindings =
        unit_find_operation(&validator->machine->units.items[event.unit], event.operation)->operands.items;
    TermId inputs[OPERATION_OPERAND_LIMIT] = {0};
    for (uint32_t index = 0; index < operation->input_count; index++)
        inputs[index] = term_under_guard(
            terms, path->cells[validator->target->register_count + bindings[index].port], event.guard);
    event.inputs = inputs;
    if (operation->flags & (OPERATION_IS_BRANCH | OPERATION_IS_CALL) || event.operation == OPERATION_HWLOOP) {
        trigger_transfer(replay, path, &event);
        return;
    }
    bool has_state = operation_has_state(operation);
    for (uint32_t output = 0; output < operation->output_count; output++) {
        const Binding *binding = &bindings[operation->input_count + output];
        TermId value = has_state ? event_result(terms, &event, output)
                                 : term_operation(terms, event.operation, inputs, output);
        ARRAY_PUSH(replay->paths, path->flights,
                   (Flight){validator->target->register_count + binding->port,
                            path->cycle + binding->latency_cycles, event.guard, value, event.move});
    }
    if (has_state || operation->flags & OPERATION_MAY_TRAP ||
        bitset_has(validator->volatile_operations, event.operation)) {
        event.inputs = ARENA_COPY(replay->paths, inputs, operation->input_count);
        replay->events.count = path->event_count++;
        ARRAY_PUSH(terms->arena, replay->events, event);
    }
}

/* Two moves that start one operation under opposite guards are one trigger, with a choice for an operand. */
static void trigger_all(Replay *replay, Path *path, const Instruction *instruction, TermId *guards)
{
    const Machine *machine = replay->validator->machine;
    for (uint32_t index = 0; index < instruction->moves.count; index++) {
        const Move *move = &instruction->moves.items[index];
        if (guards[index] == TERM_FALSE || move->destination.kind != TERMINAL_PORT ||
            move->destination.operation == NO_ID)
            continue;
        UnitId unit = machine->ports.items[move->destination.port].unit;
        for (uint32_t other = index + 1; other < instruction->moves.count; other++) {
            Terminal twin = instruction->moves.items[other].destination;
            if (terminals_coincide(twin, move->destination) &&
                twin.operation == move->destination.operation && unit != machine->control_unit) {
                guards[index] = condition_if(&replay->terms, guards[index], TERM_TRUE, guards[other]);
                guards[other] = TERM_FALSE;
            }
        }
        trigger(replay, path,
                (Event){.operation = move->destination.operation,
                        .unit = unit,
                        .cycle = path->cycle,
                        .move = path->instruction * machine->buses.count + move->bus,
                        .hint = path_code(replay, path)
                                    ->performed[path->instruction * machine->buses.count + move->bus],
                        .guard = guards[index]});
    }
}

bool path_execute(Replay *replay, Path *path)
{
    const Validator *validator = replay->validator;
    const Instruction *instruction = &path_code(replay, path)->instructions.items[path->instruction];
    MoveId first_move = path->instruction * validator->machine->buses.count;
    TermId guards[MACHINE_BUS_LIMIT], values[MACHINE_BUS_LIMIT];
    for (uint32_t index = 0; index < instruction->moves.count; index++) {
        const Move *move = &instruction->moves.items[index];
        guards[index] = read_guard(replay, path, move->guard);
        values[index] = read_source(replay, path, move);
        if (guards[index] == NO_ID || values[index] == NO_ID ||
            validator_find_cell(validator, move->destination) == NO_ID)
            return replay_fail(replay, path, "%s uses a register that is not the compiler's",
                               replay_move_name(replay, first_move + move->bus));
    }
    ARRAY_EACH (line, validator->delay_lines) {
        memmove(&path->cells[line->first + 1], &path->cells[line->first],
                (line->cycles - 1) * sizeof(TermId));
        path->cells[line->first] = path->cells[line->source];
    }
    for (uint32_t index = 0; index < instruction->moves.count; index++) {
        const Move *move = &instruction->moves.items[index];
        if (guards[index] != TERM_FALSE)
            write_cell(replay, path, validator_find_cell(validator, move->destination), guards[index],
                       values[index], first_move + move->bus);
    }
    trigger_all(replay, path, instruction, guards);
    for (uint32_t index = 0; index < instruction->long_immediates.count; index++) {
        const LongImmediate *immediate = &instruction->long_immediates.items[index];
        CellId cell = validator_find_cell(
            validator,
            (Terminal){.kind = TERMINAL_REGISTER, .file = immediate->file, .index = immediate->index});
        TermId value = read_fixup(replay, path, NO_ID, index,
                                  validator->machine->files.items[immediate->file].width_bits);
        if (cell == NO_ID)
            return replay_fail(replay, path,
                               "a long immediate goes to a register that is not the compiler's");
        write_cell(replay, path, cell, TERM_TRUE,
                   value == NO_ID ? term_number(&replay->terms, immediate->value.bits) : value, NO_ID);
    }
    path->instruction++;
    path_tick(replay, path);
    return true;
}

void path_tick(Replay *replay, Path *path)
{
    uint32_t kept = 0;
    const Validator *validator = replay->validator;
    path->cycle++;
    /* An output with no latch shows a result for one cycle. */
    for (PortId port = 0; port < validator->machine->ports.count; port++)
        if (validator->machine->ports.items[port].no_register &&
            !validator->machine->ports.items[port].input_buses)
            path->cells[validator->target->register_count + port] = TERM_UNDEFINED;
    ARRAY_EACH (flight, path->flights)
        if (flight->cycle <= path->cycle)
            write_cell(replay, path, flight->cell, flight->guard, flight->value, flight->move);
        else
            path->flights.items[kept++] = *flight;
    path->flights.count = kept;
}

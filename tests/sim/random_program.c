#include "random_case.h"

typedef struct {
    Arena *arena;
    const Machine *machine;
    Random *random;
    uint32_t length;
    uint32_t mistake_odds; /* one in so many addresses, targets and jumps is drawn with no care */
    uint32_t next_jump;    /* the first address that is in no delay slot */
    Instruction instruction;
} Drawer;

static bool one_in(Drawer *drawer, uint32_t odds)
{
    return random_below(drawer->random, odds) == 0;
}

uint64_t random_operand(Random *random)
{
    static const uint64_t edges[] = {0,
                                     1,
                                     31,
                                     32,
                                     33,
                                     64,
                                     65,
                                     0x7fffffff,
                                     0x80000000,
                                     0xffffffff,
                                     0x3f800000,
                                     0x7f800000,
                                     0xff800000,
                                     0x7fc00001,
                                     0xffa00002,
                                     0x4f000000,
                                     0xcf000000,
                                     UINT64_MAX,
                                     UINT64_C(1) << 63,
                                     UINT64_C(0x7ff0000000000001)};
    return random_below(random, 2) ? random_next(random) : edges[random_below(random, COUNT_OF(edges))];
}

static Terminal immediate(uint64_t value)
{
    return (Terminal){.kind = TERMINAL_IMMEDIATE, .immediate = {value, NO_ID}};
}

static Terminal port_terminal(PortId port, OperationId operation)
{
    return (Terminal){.kind = TERMINAL_PORT, .port = port, .operation = operation};
}

static Terminal draw_register(Drawer *drawer, FileId file)
{
    return (Terminal){.kind = TERMINAL_REGISTER,
                      .file = file,
                      .index = random_below(drawer->random, drawer->machine->files.items[file].size)};
}

static PortId draw_port(Drawer *drawer, bool is_output)
{
    for (;;) {
        PortId id = random_below(drawer->random, drawer->machine->ports.count);
        const Port *port = &drawer->machine->ports.items[id];
        if (port->unit != NO_ID && !port->triggers &&
            (is_output ? port->output_socket : port->input_socket) != NO_ID &&
            (is_output || !port->is_special || one_in(drawer, drawer->mistake_odds)))
            return id;
    }
}

static Terminal draw_source(Drawer *drawer)
{
    if (one_in(drawer, 2))
        return port_terminal(draw_port(drawer, true), NO_ID);
    if (one_in(drawer, 5))
        return immediate(random_below(drawer->random, 100) - UINT64_C(30));
    return draw_register(drawer, one_in(drawer, 2) ? RANDOM_WORD_FILE : random_below(drawer->random, 3));
}

static GuardId draw_guard(Drawer *drawer)
{
    return one_in(drawer, 3) ? random_below(drawer->random, drawer->machine->guards.count) : NO_ID;
}

static void add_move(Drawer *drawer, GuardId guard, Terminal source, Terminal destination)
{
    BusId bus = drawer->instruction.moves.count;
    if (bus < drawer->machine->buses.count)
        ARRAY_PUSH(drawer->arena, drawer->instruction.moves,
                   (Move){.bus = bus, .guard = guard, .source = source, .destination = destination});
}

static void add_operand(Drawer *drawer, GuardId guard, const UnitOperation *timing, uint32_t operand,
                        Terminal source)
{
    PortId port = timing->operands.items[operand].port;
    add_move(drawer, guard, source,
             port_terminal(port, drawer->machine->ports.items[port].triggers ? timing->operation : NO_ID));
}

static const UnitOperation *draw_operation(Drawer *drawer, UnitId id)
{
    const Unit *unit = &drawer->machine->units.items[id];
    return &unit->operations.items[random_below(drawer->random, unit->operations.count)];
}

static void add_operation(Drawer *drawer, GuardId guard, UnitId unit)
{
    const UnitOperation *timing = draw_operation(drawer, unit);
    const Operation *operation = &base_operations[timing->operation];
    Terminal first = draw_source(drawer);
    if (operation->access_maus && !one_in(drawer, drawer->mistake_odds))
        first = immediate(RANDOM_DATA_FIRST + 8 * random_below(drawer->random, 12));
    else if (operation->access_maus && one_in(drawer, 2))
        first = immediate(RANDOM_DATA_END - 8 + random_below(drawer->random, 10));
    if (operation->flags & OPERATION_ADDS_OFFSET)
        add_operand(drawer, guard, timing, 1, immediate(0));
    for (uint32_t i = operation->input_count; i-- > 0;)
        if (drawer->machine->ports.items[timing->operands.items[i].port].triggers ||
            (!(operation->flags & OPERATION_ADDS_OFFSET) && one_in(drawer, 2)))
            add_operand(drawer, guard, timing, i, i ? draw_source(drawer) : first);
}

static void add_hardware_loop(Drawer *drawer, GuardId guard, const UnitOperation *timing)
{
    uint32_t length = 1 + random_below(drawer->random, 6);
    add_operand(drawer, guard, timing, 0, immediate(random_below(drawer->random, 24)));
    add_operand(drawer, guard, timing, 1,
                one_in(drawer, drawer->mistake_odds) ? draw_register(drawer, RANDOM_FLAG_FILE)
                                                     : immediate(length));
    drawer->next_jump += one_in(drawer, 4) ? 0 : length;
}

static void add_control(Drawer *drawer, GuardId guard, uint32_t address)
{
    const UnitOperation *timing = draw_operation(drawer, drawer->machine->control_unit);
    const Operation *operation = &base_operations[timing->operation];
    if (timing->operation == OPERATION_HWLOOP) {
        add_hardware_loop(drawer, guard, timing);
        return;
    }
    uint64_t base = operation->flags & OPERATION_IS_RELATIVE ? address : 0;
    Terminal target =
        immediate(random_below(drawer->random, one_in(drawer, 2) ? address + 1 : drawer->length) - base);
    if (!base && one_in(drawer, 5))
        target = one_in(drawer, 3) ? draw_register(drawer, RANDOM_FLAG_FILE)
                                   : port_terminal(drawer->machine->return_address, NO_ID);
    if (one_in(drawer, drawer->mistake_odds))
        target = draw_source(drawer);
    if (guard == NO_ID && operation->input_count == 1 && !one_in(drawer, 4))
        guard = random_below(drawer->random, drawer->machine->guards.count);
    add_operand(drawer, guard, timing, operation->input_count - 1, target);
    if (operation->input_count > 1)
        add_operand(drawer, guard, timing, 0, draw_source(drawer));
}

static void add_work(Drawer *drawer)
{
    GuardId guard = draw_guard(drawer);
    if (one_in(drawer, 2)) {
        UnitId unit = random_below(drawer->random, drawer->machine->control_unit);
        add_operation(drawer, guard, unit);
        if (guard != NO_ID && one_in(drawer, 3))
            add_operation(drawer, drawer->machine->guards.items[guard].opposite, unit);
        return;
    }
    Terminal source = draw_source(drawer);
    add_move(drawer, guard, source,
             one_in(drawer, 5)
                 ? port_terminal(draw_port(drawer, false), NO_ID)
                 : draw_register(drawer, one_in(drawer, 3) ? RANDOM_FLAG_FILE : RANDOM_WORD_FILE));
}

static Instruction draw_instruction(Drawer *drawer, uint32_t address)
{
    const Machine *machine = drawer->machine;
    drawer->instruction = (Instruction){0};
    if (one_in(drawer, address < drawer->next_jump ? 4 * drawer->mistake_odds : 5)) {
        drawer->next_jump = address + machine->delay_slots + 1;
        GuardId guard = draw_guard(drawer);
        add_control(drawer, guard, address);
        if (guard != NO_ID && one_in(drawer, 3))
            add_control(drawer, machine->guards.items[guard].opposite, address);
    }
    for (uint32_t count = random_below(drawer->random, machine->buses.count); count > 0; count--)
        add_work(drawer);
    if (one_in(drawer, 3))
        ARRAY_PUSH(drawer->arena, drawer->instruction.long_immediates,
                   (LongImmediate){.file = RANDOM_IMMEDIATE_UNIT,
                                   .index = address % 2,
                                   .value = {random_operand(drawer->random), NO_ID}});
    return drawer->instruction;
}

const Program *random_program(Arena *arena, const Machine *machine, Random *random)
{
    Program *program = ARENA_NEW(arena, Program, 1);
    program->machine = machine;
    Drawer drawer = {
        .arena = arena, .machine = machine, .random = random, .length = 10 + random_below(random, 60)};
    drawer.mistake_odds = one_in(&drawer, 3) ? 10 : 1000;
    /* A return from the first procedure would end the run, so that one is empty. */
    ARRAY_PUSH(arena, program->instructions, (Instruction){0});
    ARRAY_PUSH(arena, program->symbols, (Symbol){.name = "rest", .kind = SYMBOL_PROCEDURE, .address = 1});
    for (uint32_t address = 1; address < drawer.length; address++)
        ARRAY_PUSH(arena, program->instructions, draw_instruction(&drawer, address));

    DataSection data = {.address = RANDOM_DATA_FIRST, .size_maus = RANDOM_DATA_END - RANDOM_DATA_FIRST};
    data.bytes = ARENA_NEW(arena, uint8_t, data.size_maus);
    for (uint32_t i = 0; i < data.size_maus; i++)
        data.bytes[i] = random_next(random);
    ARRAY_PUSH(arena, program->data, data);
    return program;
}

/* More of whatever is busy, and the operations that a machine lacks. The guesses only order the trials. */
#include "explore/changes.h"

#include "machine/vector.h"
#include "support/bits.h"

#include <math.h>
#include <string.h>

enum {
    PREDICATE_LIMIT = 8,
    REGISTER_LIMIT = 256,
    PORT_LIMIT = 8,
    IMMEDIATE_STEP_BITS = 4,
    DIVIDER_INTERVAL_CYCLES = 8,
    FIRST_VECTOR_BITS = 128,
};

typedef struct {
    Arena *arena;
    const Machine *machine;
    const Measurement *measured;
    ChangeArray *changes;
} Proposer;

/* Operations go to each unit that has `host`. With no host, they make a unit of their own. `gain` is the
 * guess for a program that does not emulate them; with none, such a program is not offered them. */
typedef struct {
    const char *title, *operations, *host, *unit;
    double gain;
    const char *unless; /* an operation that the machine must lack, or NULL */
} Addition;
static const Addition additions[] = {
    {"a multiplier", "mul", .unit = "MUL", .gain = 0.05},
    {"a multiplier with mulhi, the high half of a product", "mul,mulhi,mulhiu", .unit = "MUL",
     .unless = "mul"},
    {"a divider", "div,divu,mod,modu", .unit = "DIV"},
    {"a floating-point unit", "addf,subf,mulf,divf,negf,absf,eqf,nef,gtf,gef,ltf,lef,cif,cifu,cfi,cfiu",
     .unit = "FPU"},
    {"a double-precision unit",
     "addd,subd,muld,divd,negd,absd,eqd,ned,gtd,ged,ltd,led,cld,cldu,cdl,cdlu,cfd,cdf", .unit = "DPU"},
    {"shifts by any distance", "shl,shr,shru", .host = "xor", .gain = 0.15},
    {"sign extension", "sxqw,sxhw", .host = "xor", .gain = 0.02},
    {"more comparisons", "ne,ge,geu", .host = "gt", .gain = 0.01},
    {"shift-and-add", "shl1add,shl2add", .host = "add", .gain = 0.04},
    {"minimum, maximum and absolute value", "min,max,minu,maxu,abs", .host = "gt", .gain = 0.02},
    {"rotations", "rotl,rotr", .host = "shl", .gain = 0.02},
    {"a select operation", "select", .host = "xor", .gain = 0.01},
    {"multiply-accumulate", "mac", .host = "mul", .gain = 0.02},
    {"mulhi, the high half of a product", "mulhi,mulhiu", .host = "mul", .gain = 0.02},
    {"a square root", "sqrtf", .host = "addf", .gain = 0.03},
    {"sub-word loads", "ld16,ldu16,ld8,ldu8", .host = "ld32", .gain = 0.1},
    {"sub-word loads", "ldh,ldhu,ldq,ldqu", .host = "ldw", .gain = 0.1},
    {"a hardware loop", "hwloop", .host = "jump", .gain = 0.04},
};
/* Of the cycles of an emulation, the share that the operation itself is taken to save. */
static const double emulation_saving = 0.9;
/* Few programs gain from vectors, but those gain much. */
static const double vector_gain = 0.2;
/* An emulation that takes less of the cycles is no reason for a change. */
static const double least_emulated_share = 0.002;

static void propose(const Proposer *proposer, const char *title, const char *edits, double gain, double area)
{
    ARRAY_PUSH(
        proposer->arena, *proposer->changes,
        change_create(proposer->arena, title, edits, (Effect){-gain, area / proposer->measured->area}));
}

#define FORMAT(...) arena_format(proposer->arena, __VA_ARGS__)

static double share(const Proposer *proposer, uint64_t count)
{
    return usage_share(&proposer->measured->executed, count);
}

static const char *fresh_name(const Proposer *proposer, const char *model)
{
    int length = (int)strlen(model);
    while (length > 1 && strchr("0123456789", model[length - 1]))
        length--;
    const char *name = model;
    for (uint32_t number = 1; machine_find_unit(proposer->machine, name) != NO_ID ||
                              machine_find_file(proposer->machine, name) != NO_ID;
         number++)
        name = FORMAT("%.*s%u", length, model, number);
    return name;
}

/* 0 if no unit has a vector operation. */
static uint32_t widest_vector_bits(const Machine *machine)
{
    uint32_t bits = 0;
    ARRAY_EACH (unit, machine->units)
        ARRAY_EACH (implemented, unit->operations)
            bits = MAX(bits, vector_bits(machine->operations.items[implemented->operation].vector));
    return bits;
}

/* A plain add-bus would be as wide as the vectors, and reach everything. */
static const char *another_bus(const Proposer *proposer)
{
    const Machine *machine = proposer->machine;
    return widest_vector_bits(machine) > machine->word_bits
               ? FORMAT("add-bus like=%s", machine->buses.items[0].name)
               : "add-bus";
}

static bool takes_floats(const Operation *operation)
{
    for (uint32_t i = 0; i < operation->input_count + operation->output_count; i++)
        if (operation->operands[i].type == OPERAND_TYPE_FLOAT)
            return true;
    return false;
}

static bool computes_floats(const Proposer *proposer)
{
    const Machine *machine = proposer->machine;
    ARRAY_EACH (emulation, proposer->measured->emulations) {
        OperationId id = machine_find_operation(machine, emulation->operation);
        if (id != NO_ID && takes_floats(&machine->operations.items[id]))
            return true;
    }
    for (UnitId id = 0; id < machine->units.count; id++) {
        const Unit *unit = &machine->units.items[id];
        for (uint32_t i = 0; i < unit->operations.count; i++)
            if (proposer->measured->executed.unit_operations[id][i] &&
                takes_floats(&machine->operations.items[unit->operations.items[i].operation]))
                return true;
    }
    return false;
}

const char *changes_list_used_vectors(Arena *arena, const Machine *base, const Usage *written)
{
    const Machine *machine = written->machine;
    if (widest_vector_bits(base) || !widest_vector_bits(machine))
        return NULL;
    Text units = {.arena = arena};
    for (UnitId id = 0; id < machine->units.count; id++) {
        const Unit *unit = &machine->units.items[id];
        if (machine_find_unit(base, unit->name) != NO_ID || !written->unit_triggers[id])
            continue;
        text_format(&units, " add-unit %s", unit->name);
        /* Loads and stores stay whole, since spills need them. */
        for (uint32_t i = 0, count = 0; i < unit->operations.count; i++)
            if (written->unit_operations[id][i] || unit->space != NO_ID)
                text_format(&units, "%c%s", count++ ? ',' : ' ',
                            machine->operations.items[unit->operations.items[i].operation].name);
    }
    return units.length
               ? arena_format(arena, "add-vectors %u units=no%s", widest_vector_bits(machine), units.bytes)
               : NULL;
}

/* All operations come at once, since the compiler's choice cannot be foreseen. Trimming takes the idle ones
 * away. */
static void propose_vectors(const Proposer *proposer)
{
    const Machine *machine = proposer->machine;
    const Measurement *measured = proposer->measured;
    uint32_t bits = widest_vector_bits(machine);
    if (!bits)
        propose(proposer, FORMAT("%d-bit vector units", FIRST_VECTOR_BITS),
                FORMAT("add-vectors %d%s", FIRST_VECTOR_BITS,
                       computes_floats(proposer) ? "" : " remove-unit VFPU"),
                vector_gain, measured->area / 2);
    BusId last = machine->buses.count - 1;
    double load = share(proposer, measured->executed.bus_slots[last]);
    if (bits > machine->word_bits && machine->buses.items[last].width_bits >= bits && load > 0.1)
        propose(proposer, "another bus for vectors",
                FORMAT("add-bus like=%s", machine->buses.items[last].name), 0.2 * load,
                measured->cost.bus_areas[last]);
}

static void propose_transport(const Proposer *proposer)
{
    const Machine *machine = proposer->machine;
    const Measurement *measured = proposer->measured;
    uint32_t count = machine->buses.count, narrowest_bits = UINT32_MAX, widest_bits = 0;
    double memory_area = measured->area - measured->cost.core_area,
           full = share(proposer, *measured->executed.full_cycles);
    double bus_area = measured->cost.bus_areas[0] + memory_area / count / 2;
    propose(proposer, FORMAT("%u buses", count + 1), another_bus(proposer), 0.005 + 1.5 * full / (count + 1),
            bus_area);
    if (full > 0.25)
        propose(proposer, FORMAT("%u buses", count + 2),
                FORMAT("%s %s", another_bus(proposer), another_bus(proposer)), 2 * full / (count + 1),
                2 * bus_area);
    ARRAY_EACH (bus, machine->buses) {
        narrowest_bits = MIN(narrowest_bits, bus->width_bits);
        widest_bits = MAX(widest_bits, bus->immediate_bits);
    }
    uint32_t bits = MIN(widest_bits + IMMEDIATE_STEP_BITS, narrowest_bits);
    if (*measured->executed.long_immediates && bits > widest_bits)
        propose(proposer, FORMAT("%u-bit immediates on every bus", bits),
                FORMAT("set-bus all immediate=%u", bits),
                0.15 * share(proposer, *measured->executed.long_immediates), memory_area / 8);
    uint32_t missing = 0;
    ARRAY_EACH (socket, machine->sockets)
        missing += socket->buses ? count - buses_count(socket->buses) : 0;
    if (missing && widest_vector_bits(machine) <= machine->word_bits)
        propose(proposer, "every port on every bus", "add-connection all all",
                0.2 * missing / (count * machine->sockets.count),
                missing * machine->word_bits * measured->cost.model->values[COST_CONNECTION_BIT]);
}

/* Two copies of a unit with state would not be one faster unit. */
static bool can_copy(const Machine *machine, UnitId id)
{
    const Unit *unit = &machine->units.items[id];
    ARRAY_EACH (operation, unit->operations)
        if (machine->operations.items[operation->operation].flags &
            (OPERATION_HAS_SIDE_EFFECTS | OPERATION_IS_CLOCKED))
            return false;
    return id != machine->control_unit;
}

/* The share of the cycles in which the unit and those like it were all busy is at most this. */
static double kind_load(const Proposer *proposer, UnitId id, bool *is_first)
{
    const Unit *units = proposer->machine->units.items;
    double load = 0;
    uint32_t count = 0;
    *is_first = true;
    for (UnitId other = 0; other < proposer->machine->units.count; other++) {
        if (units[other].space != units[id].space ||
            !unit_find_operation(&units[other], units[id].operations.items[0].operation))
            continue;
        load += share(proposer, proposer->measured->executed.unit_busy_cycles[other]);
        count++;
        *is_first &= units[other].operations.count < units[id].operations.count ||
                     (units[other].operations.count == units[id].operations.count && other >= id);
    }
    return load / count / count;
}

static void propose_units(const Proposer *proposer)
{
    const Machine *machine = proposer->machine;
    for (UnitId id = 0; id < machine->units.count; id++) {
        const Unit *unit = &machine->units.items[id];
        if (!can_copy(machine, id) || !proposer->measured->executed.unit_triggers[id])
            continue;
        bool is_first;
        double load = kind_load(proposer, id, &is_first);
        const char *name = fresh_name(proposer, unit->name);
        if (is_first)
            propose(proposer, FORMAT("another unit like %s (%s)", unit->name, name),
                    FORMAT("add-unit %s like=%s", name, unit->name), 0.3 * load,
                    proposer->measured->cost.unit_areas[id] + proposer->measured->cost.bus_areas[0]);
    }
}

static void propose_file(const Proposer *proposer, FileId id)
{
    const Machine *machine = proposer->machine;
    const Measurement *measured = proposer->measured;
    const RegisterFile *file = &machine->files.items[id];
    double area = measured->cost.file_areas[id];
    double read_load = share(proposer, measured->executed.file_full_reads[id]),
           write_load = share(proposer, measured->executed.file_full_writes[id]);
    uint32_t reads = file_port_count(machine, id, SOCKET_OUTPUT),
             writes = file_port_count(machine, id, SOCKET_INPUT);
    bool holds_words = file->width_bits > 1 && !file->is_immediate_unit;
    if (read_load > 0.02 && reads < PORT_LIMIT)
        propose(proposer, FORMAT("%u read ports on %s", reads + 1, file->name),
                FORMAT("set-file %s reads=%u", file->name, reads + 1), 0.2 * read_load, area / 4);
    if (write_load > 0.02 && writes < PORT_LIMIT)
        propose(proposer, FORMAT("%u write ports on %s", writes + 1, file->name),
                FORMAT("set-file %s writes=%u", file->name, writes + 1), 0.2 * write_load, area / 4);
    if (holds_words && read_load > 0.2 && write_load > 0.2 && reads < PORT_LIMIT)
        propose(proposer,
                FORMAT("%u buses, and %u read and %u write ports on %s", machine->buses.count + 1, reads + 1,
                       writes + 1, file->name),
                FORMAT("%s set-file %s reads=%u writes=%u",
                       file->width_bits > machine->word_bits
                           ? FORMAT("add-bus like=%s", ARRAY_LAST(machine->buses).name)
                           : another_bus(proposer),
                       file->name, reads + 1, writes + 1),
                0.15 * (read_load + write_load), area / 2 + 2 * measured->cost.bus_areas[0]);
    bool is_full = measured->executed.file_registers[id] + 1 + file->size / 8 >= file->size &&
                   measured->executed.file_writes[id] + measured->executed.file_reads[id];
    if (is_full && file->size * 2 <= (holds_words ? REGISTER_LIMIT : PREDICATE_LIMIT))
        propose(proposer, FORMAT("%u registers in %s", file->size * 2, file->name),
                FORMAT("set-file %s size=%u", file->name, file->size * 2),
                holds_words ? 1.5 / file->size : 0.04 / file->size, area + measured->area / 50);
    const char *name = fresh_name(proposer, file->name);
    if (holds_words && (is_full || read_load > 0.2))
        propose(proposer, FORMAT("another register file like %s (%s)", file->name, name),
                FORMAT("add-file %s like=%s", name, file->name), 0.15 * (read_load + write_load),
                area + measured->cost.bus_areas[0]);
}

/* On a 64-bit machine, the operation of that width if there is one. */
static OperationId find_for_word(const Proposer *proposer, const char *name)
{
    OperationId wide = proposer->machine->word_bits == 64
                           ? machine_find_operation(proposer->machine, FORMAT("%s64", name))
                           : NO_ID;
    return wide != NO_ID ? wide : machine_find_operation(proposer->machine, name);
}

/* Those of the list that the unit lacks, or with NULL that every unit lacks. */
static const char *lacking(const Proposer *proposer, const Unit *unit, const char *list, IdArray *ids)
{
    const Machine *machine = proposer->machine;
    Text missing = {.arena = proposer->arena};
    for (char *rest = arena_string(proposer->arena, list); rest;) {
        OperationId id = find_for_word(proposer, strsep(&rest, ","));
        bool is_present = false;
        ARRAY_EACH (other, machine->units)
            is_present |= (!unit || other == unit) && unit_find_operation(other, id);
        if (is_present)
            continue;
        text_format(&missing, "%s%s", missing.length ? "," : "", machine->operations.items[id].name);
        ARRAY_PUSH(proposer->arena, *ids, id);
    }
    return text_string(&missing);
}

static bool lists(const Proposer *proposer, const char *list, const char *name)
{
    return strstr(FORMAT(",%s,", list), FORMAT(",%.*s,", (int)strcspn(name, ","), name)) != NULL;
}

/* `own` gets the share of the cycles that emulate the row's operations, but for its `unless`. */
static double guess_gain(const Proposer *proposer, const Addition *addition, double *own)
{
    double emulated = *own = 0;
    ARRAY_EACH (emulation, proposer->measured->emulations) {
        const char *remedy = emulation_remedy(proposer->machine, emulation->operation);
        if (!remedy || !lists(proposer, addition->operations, remedy))
            continue;
        double part = emulation->cycles / (double)proposer->measured->cycles;
        emulated += part;
        *own += addition->unless && strcmp(remedy, addition->unless) == 0 ? 0 : part;
    }
    return *own < least_emulated_share ? addition->gain
                                       : MAX(addition->gain, -log(1 - emulation_saving * MIN(emulated, 1)));
}

static void propose_addition(const Proposer *proposer, const Addition *addition)
{
    Text edits = {.arena = proposer->arena};
    IdArray added = {0};
    double emulated_share, gain = guess_gain(proposer, addition, &emulated_share);
    if (gain == 0 || (addition->unless && !*lacking(proposer, NULL, addition->unless, &(IdArray){0})))
        return;
    uint32_t interval_cycles = strncmp(addition->operations, "div", 3) == 0 ? DIVIDER_INTERVAL_CYCLES : 1;
    const char *missing = addition->host ? "" : lacking(proposer, NULL, addition->operations, &added);
    if (*missing)
        text_format(&edits, "add-unit %s %s%s", fresh_name(proposer, addition->unit), missing,
                    interval_cycles > 1 ? FORMAT(" interval=%u", interval_cycles) : "");
    ARRAY_EACH (unit, proposer->machine->units) {
        if (!addition->host || !unit_find_operation(unit, find_for_word(proposer, addition->host)))
            continue;
        missing = lacking(proposer, unit, addition->operations, &added);
        if (*missing)
            text_format(&edits, "%sadd-operation %s %s", edits.length ? " " : "", unit->name, missing);
    }
    if (added.count == 0)
        return;
    double area = 0;
    ARRAY_EACH (id, added)
        area = MAX(area, cost_of_operation(proposer->measured->cost.model, proposer->machine, *id) /
                             interval_cycles);
    /* What the first unit gained says little about the next, so the search must not take them for one change.
     */
    IdArray absent = {0};
    if (*lacking(proposer, NULL, addition->operations, &absent))
        propose(proposer, addition->title, text_string(&edits), gain, area);
    else
        propose(proposer, FORMAT("%s in more units", addition->title), text_string(&edits), gain / 4, area);
    ARRAY_LAST(*proposer->changes).added_operations = added;
    ARRAY_LAST(*proposer->changes).emulated_share = emulated_share;
}

void changes_propose_growth(Arena *arena, const Measurement *measured, ChangeArray *changes)
{
    Proposer proposer = {arena, measured->cost.machine, measured, changes};
    propose_transport(&proposer);
    propose_vectors(&proposer);
    propose_units(&proposer);
    for (FileId file = 0; file < proposer.machine->files.count; file++)
        propose_file(&proposer, file);
    for (size_t row = 0; row < COUNT_OF(additions); row++)
        propose_addition(&proposer, &additions[row]);
}

/* From an instruction to the signals that steer the sockets, as program/image/decode.c reads it.
 *
 * Where the delay slots allow it, the instruction waits here for a cycle, and what starts the longest paths
 * is decoded before that: which source each bus has. Destinations and guards have time to spare, so they stay
 * encoded, which takes fewer registers. */
#include "rtl/core/parts.h"

#include <string.h>

typedef struct {
    Cases loads, indexes, read_indexes;
} PortCases;

typedef struct {
    Parts *parts;
    Arena *arena;
    const Machine *machine;
    const Encoding *encoding;
    NetModule *module;
    Net *coming, *current; /* the instruction that runs next, if it is decoded ahead; and that which runs */
    Net *is_coming;
    Net **guards; /* by GuardId, once made */
    PortCases *ports;
} Decoder;

/* One port that a field can name. */
typedef struct {
    PortId port;
    Net *matches, *index;
} Match;
typedef ARRAY(Match) Matches;

uint32_t unit_opcode(const Machine *machine, const Unit *unit, OperationId operation)
{
    const Operation *operations = machine->operations.items;
    uint32_t opcode = 0;
    ARRAY_EACH (other, unit->operations)
        opcode += strcmp(operations[other->operation].name, operations[operation].name) < 0;
    return opcode;
}

static Net *ahead(const Decoder *decoder, Net *net, bool resets, const char *name)
{
    return net->kind == NET_CONSTANT ? net
                                     : net_delayed(net, decoder->parts->core->fetch_cycles > 1, resets, name);
}

static Net *bits_equal(Net *instruction, uint32_t offset, uint32_t bits, uint64_t value)
{
    return bits ? net_equals(net_slice(instruction, offset, bits), value) : net_ones(instruction, 1);
}

static Net *field_of(Net *instruction, const Field *field)
{
    return net_slice(instruction, field->offset_bits, field->width_bits);
}

static Net *has_template(const Decoder *decoder, Net *instruction, TemplateId id)
{
    const Field *selector = &decoder->encoding->selector;
    return bits_equal(instruction, selector->offset_bits, selector->width_bits,
                      decoder->encoding->template_codes[id]);
}

static Net *is_chosen(Net *instruction, const ChoiceField *field, const Choice *choice)
{
    return bits_equal(instruction, choice_id_offset(field, choice), choice->id.length_bits, choice->id.value);
}

static Net *low_bits(Net *net, uint32_t choices)
{
    return choices > 1 ? net_resize(net, bits_length(choices - 1)) : NULL;
}

static PortId port_of_file(const Machine *machine, const Socket *socket, FileId file)
{
    ARRAY_EACH (port, socket->ports)
        if (machine->ports.items[*port].file == file)
            return *port;
    return NO_ID;
}

/* The codes of one trigger port count upwards with its opcodes. Those of files come first, as in decode.c. */
static void match_table(const Decoder *decoder, const Socket *socket, const SocketTable *table, Net *chosen,
                        Net *entry, Matches *matches)
{
    const Machine *machine = decoder->machine;
    Net *names_no_file = chosen;
    ARRAY_EACH (code, table->codes) {
        if (code->file == NO_ID)
            continue;
        uint32_t size = machine->files.items[code->file].size,
                 index_bits = entry->bits - code->code.length_bits;
        Net *is_file =
            net_and(chosen, bits_equal(entry, index_bits, code->code.length_bits, code->code.value));
        Net *index = net_resize(net_slice(entry, 0, index_bits) ?: net_zeros(entry, 1), index_bits + 1);
        if (socket->ports.count > 1)
            is_file = net_and(is_file, net_less(index, net_like(index, size)));
        names_no_file = net_and(names_no_file, net_not(is_file));
        ARRAY_PUSH(decoder->arena, *matches,
                   (Match){port_of_file(machine, socket, code->file), is_file, low_bits(entry, size)});
    }
    for (uint32_t first = 0, end = 0; first < table->codes.count; first = end) {
        const PortCode *code = &table->codes.items[first];
        Net *is_port = net_zeros(entry, 1);
        for (; end < table->codes.count && table->codes.items[end].port == code->port; end++)
            is_port = net_or(is_port, net_equals(entry, table->codes.items[end].code.value));
        if (code->port != NO_ID)
            ARRAY_PUSH(
                decoder->arena, *matches,
                (Match){code->port, socket->ports.count > 1 ? net_and(names_no_file, is_port) : chosen,
                        low_bits(net_subtract(entry, net_like(entry, code->code.value)), end - first)});
    }
}

static Matches match_ports(const Decoder *decoder, Net *instruction, const ChoiceField *field)
{
    Matches matches = {0};
    ARRAY_EACH (choice, field->choices) {
        const Socket *socket =
            choice->kind == CHOICE_SOCKET ? &decoder->machine->sockets.items[choice->which] : NULL;
        if (!socket || !socket->ports.count)
            continue;
        Net *chosen = is_chosen(instruction, field, choice);
        Net *entry = net_slice(instruction, choice_payload_offset(field, choice), choice->payload_bits);
        if (entry)
            match_table(decoder, socket, &decoder->encoding->tables.items[choice->table], chosen, entry,
                        &matches);
        else
            ARRAY_PUSH(decoder->arena, matches, (Match){socket->ports.items[0], chosen, NULL});
    }
    return matches;
}

static Net *guard_holds(Decoder *decoder, GuardId id)
{
    const Machine *machine = decoder->machine;
    const Guard *guard = &machine->guards.items[id];
    if (guard->kind == GUARD_ALWAYS_TRUE || guard->kind == GUARD_ALWAYS_FALSE)
        return net_constant(decoder->module, 1, guard->kind == GUARD_ALWAYS_TRUE);
    if (guard->opposite != NO_ID && decoder->guards[guard->opposite])
        return net_not(decoder->guards[guard->opposite]);
    if (decoder->guards[id])
        return decoder->guards[id];
    const RegisterFile *file = guard->kind == GUARD_REGISTER ? &machine->files.items[guard->file] : NULL;
    const char *name = file ? arena_format(decoder->arena, "%s_%u", file->name, guard->index)
                            : machine_port_name(decoder->arena, machine, guard->port);
    uint32_t latency = machine->guard_latency_cycles + (file ? file->guard_latency_cycles : 0);
    Net *term = net_delayed(module_input(decoder->module, decoder->parts->guard_terms[id], "guard_%s", name),
                            MAX(latency, 1) - 1, false, arena_format(decoder->arena, "%s_delayed", name));
    return decoder->guards[id] = guard->inverted ? net_not(term) : term;
}

/* Whether the slot holds a move, and its guard lets it run. */
static Net *move_runs(Decoder *decoder, BusId id)
{
    const Machine *machine = decoder->machine;
    const Bus *bus = &machine->buses.items[id];
    const MoveSlot *slot = &decoder->encoding->slots[id];
    Net *is_move =
        net_and(decoder->is_coming, net_constant(decoder->module, 1, slot->destination.choices.count > 0));
    for (TemplateId layout = 0; layout < machine->templates.count; layout++)
        if (machine->templates.items[layout].buses & buses_only(id))
            is_move = net_and(is_move, net_not(has_template(decoder, decoder->coming, layout)));
    ARRAY_EACH (choice, slot->destination.choices)
        if (choice->kind == CHOICE_NOTHING)
            is_move = net_and(is_move, net_not(is_chosen(decoder->coming, &slot->destination, choice)));

    Cases guards = {0};
    for (uint32_t code = 0; code < bus->guards.count; code++)
        cases_add(&guards,
                  bits_equal(decoder->current, slot->guard_field.offset_bits,
                             bits_length(bus->guards.count - 1), code),
                  guard_holds(decoder, bus->guards.items[code]));
    Net *passes = guards.count ? cases_choose(decoder->module, 1, guards) : net_ones(is_move, 1);
    is_move = ahead(decoder, is_move, true, arena_format(decoder->arena, "%s_has_move", bus->name));
    return net_name(net_and(is_move, passes), "%s_runs", bus->name);
}

static void add_bus_source(Decoder *decoder, BusId id, Net *chosen, const char *name, Net *value)
{
    const Bus *bus = &decoder->machine->buses.items[id];
    cases_add(&decoder->parts->bus_sources[id],
              module_output(decoder->module, chosen, "%s_from_%s", bus->name, name),
              net_resize(value, bus->width_bits));
}

static void decode_source(Decoder *decoder, BusId id, Net *runs)
{
    Arena *arena = decoder->arena;
    const Bus *bus = &decoder->machine->buses.items[id];
    const ChoiceField *field = &decoder->encoding->slots[id].source;
    ARRAY_EACH (choice, field->choices) {
        if (choice->kind != CHOICE_IMMEDIATE)
            continue;
        Net *bits = net_slice(decoder->current, choice_payload_offset(field, choice), choice->payload_bits);
        Net *value = net_extend(module_output(decoder->module, bits, "%s_immediate", bus->name),
                                bus->width_bits, bus->immediate_sign_extends);
        add_bus_source(decoder, id, is_chosen(decoder->current, field, choice), "immediate", value);
    }
    Matches now = match_ports(decoder, decoder->current, field),
            next = match_ports(decoder, decoder->coming, field);
    for (uint32_t i = 0; i < now.count; i++) {
        const Match *match = &now.items[i];
        const char *name = machine_port_name(arena, decoder->machine, match->port);
        Net *chosen = match->index ? ahead(decoder, next.items[i].matches, false,
                                           arena_format(arena, "%s_reads_%s", bus->name, name))
                                   : match->matches;
        add_bus_source(decoder, id, chosen, name, decoder->parts->ports[match->port].value);
        if (match->index)
            cases_add(&decoder->ports[match->port].read_indexes, net_and(chosen, runs), match->index);
    }
}

static void decode_destination(Decoder *decoder, BusId id, Net *runs)
{
    const Bus *bus = &decoder->machine->buses.items[id];
    Matches matches = match_ports(decoder, decoder->current, &decoder->encoding->slots[id].destination);
    ARRAY_EACH (match, matches) {
        PortNets *port = &decoder->parts->ports[match->port];
        Net *writes = net_and(runs, match->matches);
        cases_add(&decoder->ports[match->port].loads, writes, writes);
        if (match->index)
            cases_add(&decoder->ports[match->port].indexes, writes, match->index);
        cases_add(&port->sources,
                  module_output(decoder->module, writes, "%s_to_%s", bus->name,
                                machine_port_name(decoder->arena, decoder->machine, match->port)),
                  net_resize(decoder->parts->core->buses[id], port->value->bits));
    }
}

/* Ports that only one bus reaches get the same index, so that their file can share their logic. */
static Net *output_choice(const Decoder *decoder, Cases cases, const char *owner, const char *what)
{
    Net *chosen = cases_choose(decoder->module, cases.count ? cases.items[0].value->bits : 0, cases);
    for (uint32_t i = 0; i < decoder->module->outputs.count; i++)
        if (decoder->module->outputs.items[i]->operands[0] == chosen)
            return decoder->module->pins.items[i];
    return module_output(decoder->module, chosen, "%s_%s", owner, what);
}

static void decode_long_immediate(Decoder *decoder, FileId id, Net *is_valid)
{
    const RegisterFile *file = &decoder->machine->files.items[id];
    Cases values = {0}, indexes = {0};
    for (TemplateId layout = 0; layout < decoder->machine->templates.count; layout++) {
        Net *bits = NULL, *is_used = has_template(decoder, decoder->current, layout);
        ARRAY_EACH (part, decoder->machine->templates.items[layout].slots)
            if (part->file == id)
                bits = net_join(bits, net_slice(decoder->current,
                                                encoding_template_field(decoder->encoding, part)->offset_bits,
                                                part->width_bits));
        if (bits)
            cases_add(&values, is_used, net_extend(bits, file->width_bits, file->sign_extends));
        ARRAY_EACH (field, decoder->encoding->register_fields)
            if (field->files[layout] == id)
                cases_add(&indexes, is_used, low_bits(field_of(decoder->current, &field->field), file->size));
    }
    if (!values.count)
        return;
    LongImmediateNets *nets = &decoder->parts->long_immediates[id];
    nets->load = module_output(decoder->module, net_and(is_valid, cases_any(decoder->module, values)),
                               "%s_load", file->name);
    nets->index = output_choice(decoder, indexes, file->name, "index");
    nets->data = output_choice(decoder, values, file->name, "constant");
}

void decoder_build(Parts *parts)
{
    const Machine *machine = parts->machine;
    Core *core = parts->core;
    NetModule *module = core->decoder = module_create_child(
        core->top, NULL, "decoder", "From an instruction to the signals that steer the sockets.");
    module->label = NULL;
    Decoder decoder = {parts,
                       parts->arena,
                       machine,
                       core->encoding,
                       module,
                       .coming = module_input(module, parts->instruction, "instruction"),
                       .is_coming = module_input(module, parts->is_fetched, "is_valid"),
                       .guards = ARENA_NEW(parts->arena, Net *, machine->guards.count),
                       .ports = ARENA_NEW(parts->arena, PortCases, machine->ports.count)};
    decoder.current = ahead(&decoder, decoder.coming, false, "current");
    for (BusId id = 0; id < machine->buses.count; id++) {
        const char *name = module->topic = machine->buses.items[id].name;
        Net *runs = move_runs(&decoder, id);
        core->moves[id] = net_probe(module_output(module, runs, "%s_is_used", name), "bus_%s_moves", name);
        decode_source(&decoder, id, runs);
        decode_destination(&decoder, id, runs);
    }
    for (PortId id = 0; id < machine->ports.count; id++) {
        const char *name = machine_port_name(parts->arena, machine, id);
        PortNets *port = &parts->ports[id];
        port->load = module_output(module, cases_any(module, decoder.ports[id].loads), "%s_load", name);
        port->index = output_choice(&decoder, decoder.ports[id].indexes, name,
                                    machine->ports.items[id].triggers ? "opcode" : "index");
        port->read_index = output_choice(&decoder, decoder.ports[id].read_indexes, name, "read_index");
    }
    Net *is_valid = ahead(&decoder, decoder.is_coming, true, "is_running");
    for (FileId id = 0; id < machine->files.count; id++)
        decode_long_immediate(&decoder, id, is_valid);
}

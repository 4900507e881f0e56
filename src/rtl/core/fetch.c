/* The program counter, and an instruction's way from its memory to the decoder. */
#include "rtl/core/parts.h"

typedef struct {
    Net *hits;   /* the address is in the buffer, so the memory is not asked */
    Net *result; /* a cycle later: the instruction, from the buffer or from the memory */
} Buffered;

/* The last instruction fetched at each address modulo the size. A loop that fits is fetched only once. */
static Buffered buffer_loops(Net *address, Net *from_memory, uint32_t size)
{
    NetModule *module = address->module;
    uint32_t index_bits = MIN(bits_length(size - 1), address->bits);
    Net *index = net_slice(address, 0, index_bits), *tag = net_top(address, address->bits - index_bits);
    Net *hits = net_name(net_wire(module, 1), "hits"), *has_hit = net_delayed(hits, 1, false, "has_hit");
    Net *last_index = index ? net_delayed(index, 1, false, "last_index") : NULL;
    Cases matches = {0}, contents = {0};
    for (uint32_t entry = 0; entry < 1U << index_bits; entry++) {
        Net *is_asked = index ? net_equals(index, entry) : net_ones(address, 1);
        Net *was_asked = index ? net_equals(last_index, entry) : is_asked;
        Net *holds = register_reset(net_register(module, 1, "is_filled_%u", entry), 0);
        register_load(holds, is_asked, net_ones(address, 1));
        if (tag)
            holds =
                net_and(holds, net_equal(tag, register_load(net_register(module, tag->bits, "tag_%u", entry),
                                                            is_asked, tag)));
        cases_add(&matches, net_and(is_asked, holds), holds);
        cases_add(&contents, was_asked,
                  register_load(net_register(module, from_memory->bits, "buffered_%u", entry),
                                net_and(was_asked, net_not(has_hit)), from_memory));
    }
    net_drive(hits, cases_any(module, matches));
    return (Buffered){hits,
                      net_select(has_hit, cases_choose(module, from_memory->bits, contents), from_memory)};
}

static Net *look_up(Net *number, const Image *values, NetModule *module)
{
    Net *value = NULL;
    for (uint32_t done = 0; done < values->width_bits; done += 64) {
        uint32_t bits = MIN(values->width_bits - done, 64);
        NetArray rows = {0};
        for (uint32_t row = 0; row < values->row_count; row++)
            ARRAY_PUSH(module->netlist->arena, rows,
                       net_constant(module, bits, row_get(image_row(values, row), done, bits)));
        value = net_join(net_name(net_table(number, rows), "dictionary"), value);
    }
    return value;
}

static Net *decompress(Net *packed, const Dictionary *dictionary)
{
    Net *instruction = NULL;
    uint32_t offset_bits = 0;
    ARRAY_EACH (piece, dictionary->pieces) {
        Net *bits = net_slice(packed, offset_bits, piece->packed_bits);
        offset_bits += piece->packed_bits;
        instruction = net_join(piece->values.row_count ? look_up(bits, &piece->values, packed->module) : bits,
                               instruction);
    }
    return instruction;
}

void fetch_build(Parts *parts)
{
    Core *core = parts->core;
    NetModule *top = core->top;
    SpaceId space = machine_code_space(parts->machine);
    NetModule *module = core->fetch = module_create_child(
        top, NULL, "fetch", "The program counter, and the way from the instruction memory.");
    Net *jumps = module_input(module, parts->jumps, "jumps"),
        *target = module_input(module, parts->target, "target");
    Net *counter = register_reset(net_register(module, core->address_bits, "counter"),
                                  parts->machine->spaces.items[space].min_address);
    Net *address = core->jump_cycles ? counter : net_name(net_select(jumps, target, counter), "jumped");
    Net *next = net_add(address, net_like(address, 1));
    register_load(counter, NULL, core->jump_cycles ? net_select(jumps, target, next) : next);

    const Dictionary *dictionary = core->options.dictionary;
    uint32_t row_bits = dictionary ? dictionary->packed.width_bits : core->encoding->width_bits;
    Channel channel = {CHANNEL_FETCH, parts->machine->control_unit, space,
                       .ready = module_top_input(top, 1, "fetch_ready"),
                       .read_data = module_top_input(top, row_bits, "fetch_read_data")};
    Buffered fetched = {net_zeros(address, 1), module_input(module, channel.read_data, "read_data")};
    if (core->options.loop_buffer_instructions)
        fetched = buffer_loops(address, fetched.result, core->options.loop_buffer_instructions);
    channel.request =
        module_output(top, module_output(module, net_not(fetched.hits), "request"), "fetch_request");
    channel.address = module_output(top, module_output(module, address, "address"), "fetch_address");
    ARRAY_PUSH(parts->arena, core->channels, channel);

    if (dictionary)
        fetched.result = decompress(fetched.result, dictionary);
    uint32_t kept_cycles = core->fetch_cycles > 2;
    parts->instruction =
        module_output(module, net_delayed(fetched.result, kept_cycles, false, "kept"), "instruction");
    parts->is_fetched = module_output(
        module, net_delayed(net_ones(address, 1), 1 + kept_cycles, true, "has_started"), "is_valid");
    parts->program_counter = module_output(module, counter, "next_address");
}

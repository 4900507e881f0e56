#include "rtl/surroundings.h"

#include "rtl/circuit/verilog.h"

void surroundings_write_core(const Core *core, Text *text)
{
    const NetModule *top = core->top;
    Text connections = {.arena = text->arena};
    for (int is_output = 0; is_output < 2; is_output++) {
        NetArray ports = is_output ? top->outputs : top->inputs;
        ARRAY_EACH (port, ports) {
            if (*port != top->clock)
                text_format(text, "    wire %s%s;\n", verilog_range(text->arena, (*port)->bits),
                            (*port)->name);
            text_format(&connections, ",\n        .%s(%s)", (*port)->name, (*port)->name);
        }
    }
    text_format(text, "    wire advances = !reset && !lock;\n\n    tta_core core (%s\n    );\n",
                connections.bytes + 1);
}

static void prepend(Arena *arena, const char **list, const Net *port, uint32_t bits)
{
    const char *name = port ? port->name : arena_format(arena, "%u'd0", bits);
    *list = *list ? arena_format(arena, "{%s, %s", name, *list + 1) : arena_format(arena, "{%s}", name);
}

void bundle_add(Arena *arena, Bundle *bundle, const Channel *channel, MemoryShape shape)
{
    bundle->count++;
    prepend(arena, &bundle->request, channel->request, 1);
    prepend(arena, &bundle->ready, channel->ready, 1);
    prepend(arena, &bundle->address, channel->address, shape.address_bits);
    prepend(arena, &bundle->write_mask, channel->write_mask, shape.row_maus);
    prepend(arena, &bundle->write_data, channel->write_data, bundle->row_bits);
}

Bundle bundle_of_space(const Core *core, SpaceId space, MemoryShape shape, uint32_t mau_bits, Text *text)
{
    Bundle bundle = {.row_bits = shape.row_maus * mau_bits};
    Text reads = {.arena = text->arena};
    ARRAY_EACH (channel, core->channels) {
        if (channel->space != space)
            continue;
        if (channel->read_data)
            text_format(&reads, "    assign %s", channel->read_data->name);
        else
            text_format(&reads, "    wire [%u:0] unused_%u_%u", bundle.row_bits - 1, space, bundle.count);
        text_format(&reads, " = rows_%u[%u +: %u];\n", space, bundle.count * bundle.row_bits,
                    bundle.row_bits);
        bundle_add(text->arena, &bundle, channel, shape);
    }
    text_format(text, "\n    wire [%u:0] rows_%u;\n%s", bundle.count * bundle.row_bits - 1, space,
                reads.bytes);
    return bundle;
}

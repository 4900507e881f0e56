/* A net with no name and one use is written where it is used. That never changes its width, since Verilog
 * widens an operand only to its context, and here every context is exactly as wide as its operands. */
#include "rtl/circuit/verilog.h"

#include <assert.h>
#include <inttypes.h>
#include <string.h>

enum { LINE_COLUMNS = 110 };

typedef struct {
    Arena *arena;
    bool *is_seen;
    NetArray order, registers;
} Search;

static void visit(Search *search, Net *net)
{
    if (!net || search->is_seen[net->id])
        return;
    search->is_seen[net->id] = true;
    if (net->kind == NET_REGISTER) {
        ARRAY_PUSH(search->arena, search->registers, net);
    } else {
        assert(net->kind != NET_WIRE || net->operands[0] || net->module->parameters);
        for (int i = 0; i < 3; i++)
            visit(search, net->operands[i]);
    }
    ARRAY_PUSH(search->arena, search->order, net);
}

NetArray netlist_live_nets(Arena *arena, const Netlist *netlist)
{
    Search search = {.arena = arena, .is_seen = ARENA_NEW(arena, bool, netlist->net_count)};
    ARRAY_EACH (probe, netlist->probes)
        visit(&search, *probe);
    ARRAY_EACH (output, netlist->modules.items[0]->outputs)
        visit(&search, *output);
    ARRAY_EACH (module, netlist->modules) {
        if (!(*module)->parameters && (*module)->parent)
            continue;
        ARRAY_EACH (input, (*module)->inputs)
            visit(&search, *input);
        ARRAY_EACH (pin, (*module)->pins)
            visit(&search, *pin);
    }
    for (uint32_t i = 0; i < search.registers.count; i++) {
        const Net *net = search.registers.items[i];
        visit(&search, net->operands[0]);
        visit(&search, net->operands[1]);
        visit(&search, net->module->clock);
        visit(&search, net->has_reset ? net->module->reset : NULL);
        visit(&search, net->ignores_lock ? NULL : net->module->lock);
    }
    ARRAY_EACH (module, netlist->modules)
        ARRAY_EACH (pin, (*module)->pins)
            visit(&search, search.is_seen[(*pin)->operands[0]->id] ? *pin : NULL);
    return search.order;
}

typedef struct {
    uint32_t uses;
    bool is_live, is_sliced;
    bool *is_read; /* by bit, if the net is declared */
} NetFacts;

typedef struct {
    Arena *arena;
    NetModule *module;
    Text *text;
    NetFacts *facts;
    NetArray nets;
} Writer;

const char *verilog_range(Arena *arena, uint32_t bits)
{
    return bits == 1 ? "" : arena_format(arena, "[%u:0] ", bits - 1);
}

void verilog_comment(Text *text, const char *comment)
{
    text_append(text, "// ");
    for (; *comment; comment++) {
        bool is_control = (unsigned char)*comment < ' ';
        text_append_bytes(text, is_control ? "\n// " : comment, is_control ? 4 : 1);
    }
    text_append(text, "\n");
}

/* A wire with no name is only another handle on its driver. */
static Net *resolve(Net *net)
{
    while (net && net->kind == NET_WIRE && !net->name)
        net = net->operands[0];
    return net;
}

static void count_uses(Writer *writer, NetArray live)
{
    ARRAY_EACH (each, live) {
        Net *net = *each;
        writer->facts[net->id].is_live = true;
        if (resolve(net) != net)
            continue;
        if (net->module == writer->module)
            ARRAY_PUSH(writer->arena, writer->nets, net);
        for (int i = 0; i < 3 && net->operands[i]; i++) {
            NetFacts *facts = &writer->facts[resolve(net->operands[i])->id];
            facts->uses++;
            facts->is_sliced |= net->kind == NET_SLICE;
        }
    }
}

static void choose_names(Writer *writer)
{
    uint32_t nameless = 0;
    ARRAY_EACH (each, writer->nets) {
        Net *net = *each;
        NetFacts *facts = &writer->facts[net->id];
        bool is_short = net->kind == NET_CONSTANT || net->kind == NET_SLICE ||
                        (net->kind == NET_NOT && resolve(net->operands[0])->name);
        if (!net->name && (facts->is_sliced || net->kind == NET_TABLE || (facts->uses > 1 && !is_short)))
            net->name = arena_format(writer->arena, "%s_%u", net->topic, ++nameless);
        if (!net->name)
            continue;
        if (!net->is_port)
            net->name = names_claim(&writer->module->names, net->name);
        facts->is_read = ARENA_NEW(writer->arena, bool, net->bits);
    }
}

static const char *part_of(Arena *arena, const Net *net, uint32_t first, uint32_t bits)
{
    if (bits == net->bits)
        return net->name;
    return bits == 1 ? arena_format(arena, "%s[%u]", net->name, first)
                     : arena_format(arena, "%s[%u:%u]", net->name, first + bits - 1, first);
}

static const char *read_part(Writer *writer, const Net *net, uint32_t first, uint32_t bits)
{
    memset(writer->facts[net->id].is_read + first, true, bits);
    return part_of(writer->arena, net, first, bits);
}

static const char *constant(Arena *arena, uint32_t bits, uint64_t value)
{
    return value < 256 ? arena_format(arena, "%u'%c%" PRIu64, bits, bits == 1 ? 'b' : 'd', value)
                       : arena_format(arena, "%u'h%" PRIx64, bits, value);
}

static const char *definition(Writer *writer, Net *net);

static const char *expression(Writer *writer, Net *net)
{
    net = resolve(net);
    return net->name ? read_part(writer, net, 0, net->bits) : definition(writer, net);
}

static const char *operand(Writer *writer, Net *net)
{
    net = resolve(net);
    const char *text = expression(writer, net);
    return net->name || net->kind <= NET_NOT ? text : arena_format(writer->arena, "(%s)", text);
}

static void list_operands(Writer *writer, Net *net, StringArray *list)
{
    for (int i = 0; i < 2; i++) {
        Net *part = resolve(net->operands[i]);
        if (part->kind == net->kind && !part->name) {
            list_operands(writer, part, list);
            continue;
        }
        const char *text = operand(writer, part);
        ARRAY_PUSH(writer->arena, *list, text);
    }
}

/* On one line if they are short, else on a line each. */
static const char *joined(Arena *arena, StringArray list, const char *separator)
{
    size_t length = 0;
    ARRAY_EACH (item, list)
        length += strlen(*item) + strlen(separator) + 1;
    Text text = {.arena = arena};
    ARRAY_EACH (item, list) {
        if (item > list.items)
            text_format(&text, "%s%s", separator, length > LINE_COLUMNS * 3 / 4 ? "\n        " : " ");
        text_append(&text, *item);
    }
    return text_string(&text);
}

static const char *chain(Writer *writer, Net *net, const char *separator)
{
    StringArray list = {0};
    list_operands(writer, net, &list);
    return joined(writer->arena, list, separator);
}

static const char *definition(Writer *writer, Net *net)
{
    static const char *const signs[NET_KIND_COUNT] = {
        [NET_AND] = " &",     [NET_OR] = " |",    [NET_XOR] = " ^", [NET_ADD] = "+",
        [NET_SUBTRACT] = "-", [NET_EQUAL] = "==", [NET_LESS] = "<"};
    Arena *arena = writer->arena;
    Net *a = net->operands[0], *b = net->operands[1];
    switch (net->kind) {
    case NET_CONSTANT:
        return constant(arena, net->bits, net->value);
    case NET_WIRE:
        return expression(writer, a);
    case NET_SLICE:
        return read_part(writer, resolve(a), (uint32_t)net->value, net->bits);
    case NET_JOIN:
        return arena_format(arena, "{%s}", chain(writer, net, ","));
    case NET_REPEAT:
        return arena_format(arena, "{%u{%s}}", net->bits, expression(writer, a));
    case NET_NOT:
    case NET_ANY: {
        const char *sign = net->kind == NET_NOT ? "~" : "|", *text = operand(writer, a);
        return arena_format(arena, *text == '~' ? "%s(%s)" : "%s%s", sign, text);
    }
    case NET_AND:
    case NET_OR:
    case NET_XOR:
        return chain(writer, net, signs[net->kind]);
    case NET_SELECT:
        return arena_format(arena, "%s ? %s : %s", operand(writer, net->operands[2]), operand(writer, a),
                            operand(writer, b));
    default:
        return arena_format(arena, "%s %s %s", operand(writer, a), signs[net->kind], operand(writer, b));
    }
}

static void write_header(Writer *writer)
{
    const NetModule *module = writer->module;
    const char *separator = "";
    verilog_comment(writer->text, module->comment);
    text_format(writer->text, "module %s (", module->name);
    for (int is_output = 0; is_output < 2; is_output++) {
        NetArray ports = is_output ? module->outputs : module->inputs;
        ARRAY_EACH (port, ports) {
            if (!writer->facts[(*port)->id].is_live)
                continue;
            text_format(writer->text, "%s\n    %s wire %s%s", separator, is_output ? "output" : "input ",
                        verilog_range(writer->arena, (*port)->bits), (*port)->name);
            separator = ",";
            if (is_output)
                read_part(writer, *port, 0, (*port)->bits);
        }
    }
    text_append(writer->text, "\n);\n");
}

static void write_table(Writer *writer, Net *net)
{
    Net *index = net->operands[0];
    text_format(writer->text, "    reg %s%s;\n    always @*\n        case (%s)\n",
                verilog_range(writer->arena, net->bits), net->name, expression(writer, index));
    for (uint32_t row = 0; row < net->rows.count; row++)
        text_format(writer->text, "            %s: %s = %s;\n",
                    row + 1 < net->rows.count ? constant(writer->arena, index->bits, row) : "default",
                    net->name, definition(writer, net->rows.items[row]));
    text_append(writer->text, "        endcase\n");
}

static void write_nets(Writer *writer)
{
    ARRAY_EACH (each, writer->nets) {
        const Net *net = *each;
        if (net->kind == NET_REGISTER || (net->kind == NET_PIN && !net->is_port))
            text_format(writer->text, "    %s %s%s;\n", net->kind == NET_PIN ? "wire" : "reg",
                        verilog_range(writer->arena, net->bits), net->name);
    }
    text_append(writer->text, "\n");
    ARRAY_EACH (each, writer->nets) {
        Net *net = *each;
        if (!net->name || net->kind == NET_INPUT || net->kind == NET_PIN || net->kind == NET_REGISTER)
            continue;
        if (net->kind == NET_TABLE)
            write_table(writer, net);
        else
            text_format(writer->text, "    %s %s%s = %s;\n", net->is_port ? "assign" : "wire",
                        net->is_port ? "" : verilog_range(writer->arena, net->bits), net->name,
                        definition(writer, net));
    }
}

static void write_registers(Writer *writer)
{
    Arena *arena = writer->arena;
    Text locked = {.arena = arena}, unlocked = {.arena = arena}, reset = {.arena = arena};
    ARRAY_EACH (each, writer->nets) {
        Net *net = *each;
        if (net->kind != NET_REGISTER)
            continue;
        Text *text = net->ignores_lock ? &unlocked : &locked;
        text_append(text, net->ignores_lock ? "        " : "            ");
        if (net->operands[1])
            text_format(text, "if (%s) ", expression(writer, net->operands[1]));
        text_format(text, "%s <= %s;\n", net->name, expression(writer, net->operands[0]));
        if (net->has_reset)
            text_format(&reset, "            %s <= %s;\n", net->name, constant(arena, net->bits, net->value));
    }
    if (!locked.length && !unlocked.length)
        return;
    const NetModule *module = writer->module;
    text_format(writer->text, "\n    always @(posedge %s) begin\n%s", expression(writer, module->clock),
                text_string(&unlocked));
    if (locked.length)
        text_format(writer->text, "        if (!%s) begin\n%s        end\n", expression(writer, module->lock),
                    locked.bytes);
    if (reset.length)
        text_format(writer->text, "        if (%s) begin\n%s        end\n", expression(writer, module->reset),
                    reset.bytes);
    text_append(writer->text, "    end\n");
}

static void write_instance(Writer *writer, const NetModule *child)
{
    Text ports = {.arena = writer->arena};
    ARRAY_EACH (input, child->inputs)
        if (writer->facts[(*input)->id].is_live)
            text_format(&ports, ",\n        .%s(%s)", (*input)->name,
                        expression(writer, (*input)->operands[0]));
    ARRAY_EACH (pin, child->pins)
        if (writer->facts[(*pin)->operands[0]->id].is_live)
            text_format(&ports, ",\n        .%s(%s)", (*pin)->operands[0]->name, (*pin)->name);
    if (ports.length)
        text_format(writer->text, "\n    %s %s%s (%s\n    );\n", child->name,
                    child->parameters ? child->parameters : "", child->instance, ports.bytes + 1);
}

/* Linters take a net of this name as the declaration that those bits are meant to be unused. */
static void write_unused(Writer *writer)
{
    StringArray parts = {0};
    ARRAY_EACH (each, writer->nets) {
        const Net *net = *each;
        const bool *is_read = writer->facts[net->id].is_read;
        for (uint32_t first = 0, end = 0; is_read && first < net->bits; first = end) {
            while (end < net->bits && is_read[end] == is_read[first])
                end++;
            if (!is_read[first])
                ARRAY_PUSH(writer->arena, parts, part_of(writer->arena, net, first, end - first));
        }
    }
    if (parts.count)
        text_format(writer->text, "\n    wire %s = &{1'b0, %s};\n",
                    names_claim(&writer->module->names, "unused"), joined(writer->arena, parts, ","));
}

void verilog_write(NetModule *module, NetArray live, Text *text)
{
    Arena *arena = module->netlist->arena;
    Writer writer = {arena, module, text, ARENA_NEW(arena, NetFacts, module->netlist->net_count), {0}};
    count_uses(&writer, live);
    if (!writer.nets.count)
        return;
    choose_names(&writer);
    write_header(&writer);
    write_nets(&writer);
    write_registers(&writer);
    ARRAY_EACH (child, module->netlist->modules)
        if ((*child)->parent == module)
            write_instance(&writer, *child);
    write_unused(&writer);
    text_append(text, "endmodule\n");
}

#include "machine/evaluate.h"
#include "random_case.h"
#include "support/text.h"

#include <stdlib.h>

#define PICK(random, ...)                                                                                    \
    ((const uint32_t[]){__VA_ARGS__})[random_below(random, COUNT_OF(((const uint32_t[]){__VA_ARGS__})))]

enum { INPUT_PORTS = 3, OUTPUT_PORTS = 2, ARITHMETIC_UNITS = 3 };

/* Every port has a socket of its own, on every bus. */
typedef struct {
    Random *random;
    Text sockets, owners;
    uint32_t bus_count, socket_count, word_bits;
} Writer;

static void add_port(Writer *writer, const char *element, const char *name, const char *directions,
                     const char *rest)
{
    text_format(&writer->owners, "<%s name='%s'>", element, name);
    for (; *directions; directions++) {
        const char *direction = *directions == 'i' ? "reads-from" : "writes-to";
        text_format(&writer->sockets, "<socket name='s%u'>", writer->socket_count);
        for (uint32_t bus = 0; bus < writer->bus_count; bus++)
            text_format(&writer->sockets, "<%s><bus>b%u</bus><segment>s</segment></%s>", direction, bus,
                        direction);
        text_append(&writer->sockets, "</socket>");
        text_format(&writer->owners, "<connects-to>s%u</connects-to>", writer->socket_count++);
    }
    text_format(&writer->owners, "%s</%s>", rest, element);
}

static void add_unit_ports(Writer *writer, uint32_t output_count, bool varies_width)
{
    Arena *arena = writer->owners.arena;
    for (uint32_t i = 0; i < INPUT_PORTS + output_count; i++) {
        uint32_t bits = varies_width ? PICK(writer->random, 1, 8, 16, 32, 32, 32, 64, 64) : writer->word_bits;
        add_port(writer, "port", arena_format(arena, "p%u", i), i < INPUT_PORTS ? "i" : "o",
                 arena_format(arena, "<width>%u</width>%s", bits, i ? "" : "<triggers/><sets-opcode/>"));
    }
}

static void add_use(Text *text, const char *element, const char *name, uint32_t start, uint32_t cycles)
{
    text_format(text, "<%s name='%s'><start-cycle>%u</start-cycle><cycles>%u</cycles></%s>", element, name,
                start, cycles, element);
}

/* The trigger takes operand `trigger`, and the other inputs follow it round. */
static void add_operation(Writer *writer, const char *element, OperationId id, uint32_t trigger,
                          uint32_t latency, uint32_t resource_cycles)
{
    Text *text = &writer->owners;
    const Operation *operation = &base_operations[id];
    uint32_t inputs = operation->input_count, count = inputs + operation->output_count;
    text_format(text, "<%s><name>%s</name>", element, operation->name);
    for (uint32_t i = 0; i < count; i++)
        text_format(text, "<bind name='%u'>p%u</bind>", i + 1,
                    i < inputs ? (i + inputs - trigger) % inputs : INPUT_PORTS + i - inputs);
    text_append(text, "<pipeline>");
    if (resource_cycles)
        add_use(text, "resource", "r", 0, resource_cycles);
    for (uint32_t i = 0; i < count; i++)
        add_use(text, i < inputs ? "reads" : "writes", arena_format(text->arena, "%u", i + 1),
                i < inputs ? 0 : latency - 1, 1);
    text_format(text, "</pipeline></%s>", element);
}

static bool fits_ports(OperationId id)
{
    return base_operations[id].input_count <= INPUT_PORTS && base_operations[id].output_count <= OUTPUT_PORTS;
}

static void add_arithmetic_unit(Writer *writer, uint32_t index)
{
    Random *random = writer->random;
    text_format(&writer->owners, "<function-unit name='u%u'>", index);
    add_unit_ports(writer, OUTPUT_PORTS, random_below(random, 4) == 0);
    uint32_t latency = PICK(random, 1, 1, 2, 3, 6), mixes = index && random_below(random, 4) == 0;
    for (OperationId id = 0; id < BASE_OPERATION_COUNT; id++) {
        uint32_t odds = base_operations[id].flags & OPERATION_MAY_TRAP ? 100 : 10;
        if (id != OPERATION_ADD && id != OPERATION_ECC &&
            !(operation_is_evaluable(id) && fits_ports(id) && random_below(random, odds) == 0))
            continue;
        uint32_t trigger = random_below(random, base_operations[id].input_count);
        latency = mixes ? 1 + random_below(random, 4) : latency;
        add_operation(writer, "operation", id, trigger, latency,
                      mixes ? PICK(random, 0, 0, 0, 0, 0, 1, 2) : 0);
    }
    text_append(&writer->owners, "<address-space/></function-unit>");
}

static void add_memory_unit(Writer *writer, uint32_t index)
{
    text_format(&writer->owners, "<function-unit name='m%u'>", index);
    add_unit_ports(writer, OUTPUT_PORTS, false);
    uint32_t latency = PICK(writer->random, 1, 2, 3);
    for (OperationId id = 0; id < BASE_OPERATION_COUNT; id++)
        if (id == OPERATION_STDOUT || (base_operations[id].access_maus && fits_ports(id) &&
                                       !(base_operations[id].flags & OPERATION_HAS_SIDE_EFFECTS)))
            add_operation(writer, "operation", id, 0, latency, 0);
    text_append(&writer->owners, "<address-space>data</address-space></function-unit>");
}

static void add_file_ports(Writer *writer, const char *directions)
{
    for (uint32_t i = 0; i < writer->bus_count; i++)
        for (const char *direction = directions; *direction; direction++)
            add_port(writer, "port", arena_format(writer->owners.arena, "%c%u", *direction, i),
                     *direction == 'i' ? "i" : "o", "");
}

static void add_file(Writer *writer, const char *name, uint32_t size, uint32_t bits, uint32_t guard_latency)
{
    text_format(&writer->owners,
                "<register-file name='%s'><type>normal</type><size>%u</size><width>%u</width>"
                "<max-reads>1</max-reads><max-writes>1</max-writes>",
                name, size, bits);
    if (guard_latency)
        text_format(&writer->owners, "<guard-latency>%u</guard-latency>", guard_latency);
    add_file_ports(writer, "io");
    text_format(&writer->owners, "<zero-register>%d</zero-register></register-file>",
                size > 2 && random_below(writer->random, 4) == 0);
}

static void add_control_unit(Writer *writer, uint32_t guard_latency)
{
    static const OperationId operations[] = {
        OPERATION_JUMP, OPERATION_CALL, OPERATION_JUMPR, OPERATION_CALLR, OPERATION_BNZ,  OPERATION_BNZR,
        OPERATION_BZ1,  OPERATION_BNZ1, OPERATION_BEQ,   OPERATION_BLTR,  OPERATION_BGEU, OPERATION_HWLOOP};
    text_append(&writer->owners, "<global-control-unit name='gcu'>");
    add_unit_ports(writer, 0, false);
    add_port(writer, "special-port", "ra", "io", "<width>32</width>");
    text_append(&writer->owners, "<return-address>ra</return-address>");
    for (uint32_t i = 0; i < COUNT_OF(operations); i++)
        add_operation(writer, "ctrl-operation", operations[i], base_operations[operations[i]].input_count - 1,
                      1, 0);
    text_format(&writer->owners,
                "<address-space>code</address-space><delay-slots>%u</delay-slots>"
                "<guard-latency>%u</guard-latency></global-control-unit>",
                random_below(writer->random, 4), guard_latency);
}

static void add_immediate_unit(Writer *writer)
{
    text_format(&writer->owners,
                "<immediate-unit name='iu'><type>normal</type><size>2</size><width>%u</width>"
                "<max-reads>1</max-reads><max-writes>1</max-writes><extension>sign</extension>",
                writer->word_bits);
    add_file_ports(writer, "o");
    text_format(&writer->owners,
                "<template name='none'/><template name='long'><slot><name>bits</name><width>%u</width></slot>"
                "</template></immediate-unit><immediate-slot name='bits'/>",
                writer->word_bits);
}

static void add_buses(Writer *writer, Text *text)
{
    static const char *const terms[] = {
        "<bool><name>flag</name><index>0</index></bool>", "<bool><name>flag</name><index>1</index></bool>",
        "<bool><name>rf</name><index>1</index></bool>", "<unit><name>u0</name><port>p3</port></unit>"};
    for (uint32_t bus = 0; bus < writer->bus_count; bus++) {
        text_format(text, "<bus name='b%u'><width>%u</width>", bus,
                    bus && random_below(writer->random, 8) == 0 ? 16 : writer->word_bits);
        for (uint32_t i = 0; i < COUNT_OF(terms); i++)
            text_format(text,
                        "<guard><simple-expr>%s</simple-expr></guard><guard><inverted-expr>%s</"
                        "inverted-expr></guard>",
                        terms[i], terms[i]);
        text_append(text,
                    "<segment name='s'><writes-to/></segment><short-immediate><extension>sign</extension>"
                    "<width>12</width></short-immediate></bus>");
    }
}

const Machine *random_machine(Arena *arena, Random *random)
{
    Writer writer = {random, {.arena = arena}, {.arena = arena}, 3 + random_below(random, 4), 0, 0};
    writer.word_bits = PICK(random, 32, 32, 64);
    uint32_t guard_latency = PICK(random, 0, 1, 1, 1, 2, 3);
    for (uint32_t i = 0; i < ARITHMETIC_UNITS; i++)
        add_arithmetic_unit(&writer, i);
    add_memory_unit(&writer, 0);
    add_memory_unit(&writer, 1);
    add_file(&writer, "rf", 6, writer.word_bits, guard_latency ? PICK(random, 0, 0, 1) : 1);
    add_file(&writer, "flag", 2, 1, guard_latency ? PICK(random, 0, 0, 2) : 1);
    text_format(&writer.owners,
                "<address-space name='data'><width>8</width><min-address>%d</min-address><max-address>%d"
                "</max-address></address-space><address-space name='code'><width>8</width>"
                "<min-address>0</min-address><max-address>4095</max-address></address-space>",
                RANDOM_DATA_FIRST, RANDOM_DATA_END - 1);
    add_control_unit(&writer, guard_latency);
    add_immediate_unit(&writer);

    Text text = {.arena = arena};
    text_append(&text, "<adf version='1.20'><little-endian/>");
    add_buses(&writer, &text);
    text_format(&text, "%s%s</adf>", writer.sockets.bytes, writer.owners.bytes);
    Diagnostics diagnostics = {.arena = arena};
    const Machine *machine = machine_parse(arena, "random.adf", text.bytes, text.length, &diagnostics);
    if (!machine) {
        diagnostics_flush(&diagnostics, "test", stderr);
        abort();
    }
    return machine;
}

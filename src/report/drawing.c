#include "report/drawing.h"

#include "support/bits.h"
#include "support/quote.h"

#include <math.h>
#include <string.h>

/* In pixels. */
enum {
    MARGIN = 10,
    LETTER_WIDTH = 8,
    COLUMN_WIDTH = 16,
    BOX_GAP = 10,
    BOX_HEIGHT = 56,
    FIRST_BUS_Y = MARGIN + BOX_HEIGHT + 34,
    BUS_PITCH = 18,
    LEGEND_HEIGHT = 34,
    LEGEND_WIDTH = 430,
};
static const char ink[] = "#1d2430", wire[] = "#9aa3af";

/* A unit or a file. */
typedef struct {
    const char *name, *detail, *about, *fill;
    IdArray ports;
    double share;
    uint32_t x, width;
} Box;

typedef struct {
    Arena *arena;
    const Machine *machine;
    const Usage *usage;
    Text *svg;
} Drawing;

/* From pale yellow to dark red. The root spreads the small shares, which most parts have. */
static const char *heat(Arena *arena, double share)
{
    static const double stops[][3] = {{255, 243, 196}, {253, 190, 105}, {234, 104, 58}, {150, 20, 30}};
    double position = sqrt(MIN(share, 1)) * 3;
    size_t low = MIN((size_t)position, 2);
    double part = position - (double)low;
    Text colour = {.arena = arena};
    for (size_t i = 0; i < 3; i++)
        text_format(&colour, "%s%02x", i ? "" : "#",
                    (unsigned)(stops[low][i] + part * (stops[low + 1][i] - stops[low][i])));
    return text_string(&colour);
}

static double share_of(const Drawing *drawing, const uint64_t *counts, uint32_t index)
{
    return drawing->usage ? usage_share(drawing->usage, counts[index]) : 0;
}

static Box unit_box(const Drawing *drawing, UnitId id)
{
    const Machine *machine = drawing->machine;
    const Unit *unit = &machine->units.items[id];
    Text operations = {.arena = drawing->arena};
    ARRAY_EACH (operation, unit->operations)
        text_format(&operations, "%s%s", operations.length ? " " : "",
                    machine->operations.items[operation->operation].name);
    uint32_t count = unit->operations.count;
    const char *detail =
        count == 1 ? text_string(&operations) : arena_format(drawing->arena, "%u ops", count);
    return (Box){.name = unit->name,
                 .detail = detail,
                 .about = text_string(&operations),
                 .fill = id == machine->control_unit ? "#e2f3e2" : "#e9f1fb",
                 .ports = unit->ports,
                 .share = share_of(drawing, drawing->usage ? drawing->usage->unit_busy_cycles : NULL, id)};
}

static Box file_box(const Drawing *drawing, FileId id)
{
    const RegisterFile *file = &drawing->machine->files.items[id];
    const Usage *usage = drawing->usage;
    return (Box){.name = file->name,
                 .detail = arena_format(drawing->arena, "%u\xc3\x97%u", file->size, file->width_bits),
                 .about = file->is_immediate_unit ? "immediate unit" : "register file",
                 .fill = file->is_immediate_unit ? "#f0ebf8" : "#fff3c4",
                 .ports = file->ports,
                 .share = usage ? usage_share(usage, usage->file_reads[id] + usage->file_writes[id]) /
                                      MAX(file->ports.count, 1)
                                : 0};
}

static uint32_t count_columns(const Machine *machine, IdArray ports)
{
    uint32_t count = 0;
    ARRAY_EACH (port, ports)
        count +=
            (machine->ports.items[*port].input_buses != 0) + (machine->ports.items[*port].output_buses != 0);
    return count;
}

static uint32_t bus_y(BusId bus)
{
    return FIRST_BUS_Y + bus * BUS_PITCH;
}

static void draw_buses(const Drawing *drawing, uint32_t left, uint32_t right)
{
    for (BusId id = 0; id < drawing->machine->buses.count; id++) {
        const Bus *bus = &drawing->machine->buses.items[id];
        double share = share_of(drawing, drawing->usage ? drawing->usage->bus_slots : NULL, id);
        const char *name = quote_markup(drawing->arena, bus->name);
        text_format(
            drawing->svg,
            "<g class=\"bus\"><title>%s: %u bits, %u-bit immediate</title><text x=\"%d\" y=\"%u\">%s</text>",
            name, bus->width_bits, bus->immediate_bits, MARGIN, bus_y(id) + 4, name);
        if (drawing->usage)
            text_format(drawing->svg, "<text x=\"%u\" y=\"%u\" text-anchor=\"end\">%.0f%%</text>", left - 6,
                        bus_y(id) + 4, 100 * share);
        text_format(drawing->svg, "<path d=\"M%u %uH%u\" stroke=\"%s\" stroke-width=\"4\"/></g>\n", left,
                    bus_y(id), right,
                    !drawing->usage ? wire
                    : share > 0     ? heat(drawing->arena, share)
                                    : "#dfe3e8");
    }
}

/* The arrow shows the way of the data, and is solid for a trigger. */
static void draw_column(const Drawing *drawing, PortId id, bool is_input, uint32_t x)
{
    const Port *port = &drawing->machine->ports.items[id];
    BusSet buses = is_input ? port->input_buses : port->output_buses;
    const char *name = quote_markup(drawing->arena, machine_port_name(drawing->arena, drawing->machine, id));
    uint32_t top = MARGIN + BOX_HEIGHT, bottom = 0;
    BUSES_EACH (bus, buses)
        bottom = bus_y(bus);
    text_format(drawing->svg,
                "<g><title>%s</title><path d=\"M%u %uV%u\" stroke=\"%s\"/><path d=\"M%u %ul5 %dh-10z\" "
                "stroke=\"%s\" fill=\"%s\"/></g>\n",
                name, x, top, bottom, wire, x, top + (is_input ? 2 : 12), is_input ? 10 : -10, ink,
                port->triggers && is_input ? ink : "#fff");
    BUSES_EACH (bus, buses) {
        double share = share_of(
            drawing,
            drawing->usage ? drawing->usage->connections[is_input ? port->input_socket : port->output_socket]
                           : NULL,
            bus);
        bool is_idle = drawing->usage && share == 0;
        text_format(drawing->svg,
                    "<circle class=\"connection\" cx=\"%u\" cy=\"%u\" r=\"%d\" fill=\"%s\" "
                    "stroke=\"%s\"><title>%s, %s%s</title></circle>\n",
                    x, bus_y(bus), is_idle ? 3 : 5,
                    !drawing->usage ? "#566070"
                    : is_idle       ? "#fff"
                                    : heat(drawing->arena, share),
                    is_idle ? wire : ink, name,
                    quote_markup(drawing->arena, drawing->machine->buses.items[bus].name),
                    drawing->usage ? arena_format(drawing->arena, ": %.2f%%", 100 * share) : "");
    }
}

static void draw_box(const Drawing *drawing, const Box *box)
{
    Arena *arena = drawing->arena;
    uint32_t middle = box->x + box->width / 2, y = MARGIN + (drawing->usage ? 17 : 24);
    text_format(drawing->svg,
                "<g class=\"part\" text-anchor=\"middle\" fill=\"%s\"><title>%s</title>"
                "<rect x=\"%u\" y=\"%d\" width=\"%u\" height=\"%d\" rx=\"5\" fill=\"%s\" stroke=\"%s\"/>"
                "<text x=\"%u\" y=\"%u\" font-weight=\"bold\">%s</text><text x=\"%u\" y=\"%u\">%s</text>",
                box->share > 0.5 ? "#fff" : ink, quote_markup(arena, box->about), box->x, MARGIN, box->width,
                BOX_HEIGHT,
                !drawing->usage  ? box->fill
                : box->share > 0 ? heat(arena, box->share)
                                 : "#fff",
                ink, middle, y, quote_markup(arena, box->name), middle, y + 15,
                quote_markup(arena, box->detail));
    if (drawing->usage)
        text_format(drawing->svg, "<text x=\"%u\" y=\"%u\">%.0f%%</text>", middle, y + 30,
                    100 * MIN(box->share, 1));
    text_append(drawing->svg, "</g>\n");
    uint32_t x = middle - count_columns(drawing->machine, box->ports) * COLUMN_WIDTH / 2 - COLUMN_WIDTH / 2;
    ARRAY_EACH (port, box->ports) {
        if (drawing->machine->ports.items[*port].input_buses)
            draw_column(drawing, *port, true, x += COLUMN_WIDTH);
        if (drawing->machine->ports.items[*port].output_buses)
            draw_column(drawing, *port, false, x += COLUMN_WIDTH);
    }
}

static void draw_legend(const Drawing *drawing, uint32_t y)
{
    static const double shares[] = {0, 0.01, 0.1, 0.5, 1};
    text_format(drawing->svg, "<text x=\"%d\" y=\"%u\">cycles in use:</text>", MARGIN, y + 4);
    for (uint32_t i = 0, x = 115; i < COUNT_OF(shares); i++, x += 64)
        text_format(drawing->svg,
                    "<circle cx=\"%u\" cy=\"%u\" r=\"%d\" fill=\"%s\" stroke=\"%s\"/><text x=\"%u\" "
                    "y=\"%u\">%s</text>\n",
                    x, y, i ? 5 : 3, i ? heat(drawing->arena, shares[i]) : "#fff", i ? ink : wire, x + 9,
                    y + 4, i ? arena_format(drawing->arena, "%.0f%%", 100 * shares[i]) : "none");
}

void drawing_format(const Machine *machine, const Usage *executed, Text *svg)
{
    Drawing drawing = {arena_create(), machine, executed, svg};
    uint32_t left = 0;
    ARRAY_EACH (bus, machine->buses)
        left = MAX(left, (uint32_t)strlen(bus->name));
    left = 2 * MARGIN + (left + (executed ? 5 : 0)) * LETTER_WIDTH;
    ARRAY(Box) boxes = {0};
    for (UnitId unit = 0; unit < machine->control_unit; unit++)
        ARRAY_PUSH(drawing.arena, boxes, unit_box(&drawing, unit));
    for (FileId file = 0; file < machine->files.count; file++)
        ARRAY_PUSH(drawing.arena, boxes, file_box(&drawing, file));
    ARRAY_PUSH(drawing.arena, boxes, unit_box(&drawing, machine->control_unit));
    uint32_t right = left + BOX_GAP;
    ARRAY_EACH (box, boxes) {
        uint32_t letters = (uint32_t)MAX(strlen(box->name) + 1, strlen(box->detail));
        box->x = right;
        box->width = MAX(letters * LETTER_WIDTH, count_columns(machine, box->ports) * COLUMN_WIDTH) + 10;
        right += box->width + BOX_GAP;
    }
    uint32_t width = MAX(right, executed ? LEGEND_WIDTH : 0) + MARGIN,
             height = bus_y(machine->buses.count) + (executed ? LEGEND_HEIGHT : 0);
    text_format(
        svg,
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%u\" height=\"%u\" viewBox=\"0 0 %u %u\" "
        "font-family=\"sans-serif\" font-size=\"12\" fill=\"%s\" role=\"img\" aria-label=\"the machine\">\n"
        "<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n",
        width, height, width, height, ink);
    draw_buses(&drawing, left, right);
    ARRAY_EACH (box, boxes)
        draw_box(&drawing, box);
    if (executed)
        draw_legend(&drawing, height - LEGEND_HEIGHT / 2);
    text_append(svg, "</svg>\n");
    arena_destroy(drawing.arena);
}

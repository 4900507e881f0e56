/* The page of an exploration: cycles against area, and the designs of the front. */
#include "report/report.h"

#include "report/page.h"
#include "support/bits.h"
#include "support/paths.h"

#include <math.h>

/* In pixels. */
enum {
    PLOT_WIDTH = 900,
    PLOT_HEIGHT = 480,
    PLOT_LEFT = 110,
    PLOT_RIGHT = 870,
    PLOT_TOP = 16,
    PLOT_BOTTOM = 430
};
enum { TICK_COUNT = 6 };

typedef struct {
    double least, most, step;
    double from_pixel, to_pixel;
} Axis;

/* Ticks are 1, 2 or 5 times a power of ten apart. */
static Axis make_axis(double least, double most, double from_pixel, double to_pixel)
{
    double margin = MAX(MAX((most - least) / 20, most / 100), TICK_COUNT),
           rough = (most - least + 2 * margin) / TICK_COUNT, power = pow(10, floor(log10(rough)));
    return (Axis){MAX(least - margin, 0), most + margin,
                  power * (rough > 5 * power   ? 10
                           : rough > 2 * power ? 5
                                               : 2),
                  from_pixel, to_pixel};
}

static double pixel_of(const Axis *axis, double value)
{
    return axis->from_pixel +
           (value - axis->least) / (axis->most - axis->least) * (axis->to_pixel - axis->from_pixel);
}

static const char *objective_of(const Exploration *exploration)
{
    return exploration->ranks_by_time ? "run time in ns" : "cycles";
}

static void draw_axes(const Axis *areas, const Axis *cycles, const char *objective, Text *page)
{
    for (uint64_t tick = (uint64_t)ceil(areas->least / areas->step);
         (double)tick * areas->step <= areas->most; tick++) {
        double x = pixel_of(areas, (double)tick * areas->step);
        text_format(page,
                    "<path d=\"M%.1f %dV%d\" stroke=\"#e8ebef\"/><text x=\"%.1f\" y=\"%d\" "
                    "text-anchor=\"middle\">%s</text>\n",
                    x, PLOT_TOP, PLOT_BOTTOM, x, PLOT_BOTTOM + 18,
                    page_number(page, (double)tick * areas->step));
    }
    for (uint64_t tick = (uint64_t)ceil(cycles->least / cycles->step);
         (double)tick * cycles->step <= cycles->most; tick++) {
        double y = pixel_of(cycles, (double)tick * cycles->step);
        text_format(page,
                    "<path d=\"M%d %.1fH%d\" stroke=\"#e8ebef\"/><text x=\"%d\" y=\"%.1f\" "
                    "text-anchor=\"end\">%s</text>\n",
                    PLOT_LEFT, y, PLOT_RIGHT, PLOT_LEFT - 8, y + 4,
                    page_number(page, (double)tick * cycles->step));
    }
    text_format(page,
                "<path d=\"M%d %dV%dH%d\" stroke=\"#566070\" fill=\"none\"/>\n<text x=\"%d\" y=\"%d\" "
                "text-anchor=\"middle\">estimated area, in gates, with instruction memory</text>\n"
                "<text transform=\"translate(14 %d) rotate(-90)\" text-anchor=\"middle\">%s</text>\n",
                PLOT_LEFT, PLOT_TOP, PLOT_BOTTOM, PLOT_RIGHT, (PLOT_LEFT + PLOT_RIGHT) / 2, PLOT_HEIGHT - 8,
                (PLOT_TOP + PLOT_BOTTOM) / 2, objective);
}

static double within(const Axis *axis, double value)
{
    return MIN(MAX(value, axis->least), axis->most);
}

static bool is_beyond(const Design *design, const Axis *areas, const Axis *cycles)
{
    return within(areas, design->area) != design->area ||
           within(cycles, design->duration) != design->duration;
}

/* One that lies beyond the axes is a hollow dot on their edge. */
static void draw_design(const Exploration *exploration, uint32_t id, const Axis *areas, const Axis *cycles,
                        Text *page)
{
    const Design *design = &exploration->designs.items[id];
    if (!design->is_ok)
        return;
    double x = pixel_of(areas, within(areas, design->area)),
           y = pixel_of(cycles, within(cycles, design->duration));
    const char *colour = id == 0 ? "#1f5fbf" : design->is_on_front ? "#d9622b" : "#b9c0ca";
    text_format(page,
                "<a href=\"%s\"><circle class=\"%s\" cx=\"%.1f\" cy=\"%.1f\" r=\"%d\" stroke=\"%s\" "
                "fill=\"%s\"><title>design %u: %s; %s cycles, %s gates</title></circle></a>\n",
                design->adf_path, design->is_on_front ? "front" : "beaten", x, y,
                id == 0               ? 6
                : design->is_on_front ? 4
                                      : 3,
                colour, is_beyond(design, areas, cycles) ? "#fff" : colour, id, design->summary,
                page_number(page, (double)design->cycles), page_number(page, design->area));
    if (id == 0)
        text_format(page, "<text x=\"%.1f\" y=\"%.1f\" fill=\"#1f5fbf\" font-weight=\"bold\">base</text>\n",
                    x + 8, y - 8);
}

/* It spans the front and the base. */
static void draw_plot(const Exploration *exploration, IdArray front, Text *page)
{
    const Design *designs = exploration->designs.items;
    const Design *fastest = front.count ? &designs[front.items[0]] : designs,
                 *smallest = front.count ? &designs[ARRAY_LAST(front)] : designs;
    Axis areas = make_axis(MIN(smallest->area, designs->area), MAX(fastest->area, designs->area), PLOT_LEFT,
                           PLOT_RIGHT);
    Axis cycles = make_axis(MIN(fastest->duration, designs->duration),
                            MAX(smallest->duration, designs->duration), PLOT_BOTTOM, PLOT_TOP);
    text_format(
        page,
        "<svg class=\"plot\" xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" viewBox=\"0 0 "
        "%d %d\" font-size=\"12\" fill=\"#566070\" role=\"img\" aria-label=\"cycles against area\">\n",
        PLOT_WIDTH, PLOT_HEIGHT, PLOT_WIDTH, PLOT_HEIGHT);
    draw_axes(&areas, &cycles, objective_of(exploration), page);
    for (uint32_t id = 1; id < exploration->designs.count; id++)
        if (!designs[id].is_on_front)
            draw_design(exploration, id, &areas, &cycles, page);
    text_append(page, "<path fill=\"none\" stroke=\"#d9622b\" d=\"");
    ARRAY_EACH (id, front) {
        double x = pixel_of(&areas, designs[*id].area), y = pixel_of(&cycles, designs[*id].duration);
        if (id == front.items)
            text_format(page, "M%.1f %.1f", x, y);
        else
            text_format(page, "V%.1fH%.1f", y, x);
    }
    text_append(page, "\"/>\n");
    ARRAY_EACH (id, front)
        if (*id)
            draw_design(exploration, *id, &areas, &cycles, page);
    draw_design(exploration, 0, &areas, &cycles, page);
    text_append(page, "</svg>\n");
    uint32_t beyond = 0, failed = 0;
    ARRAY_EACH (design, exploration->designs) {
        beyond += design->is_ok && is_beyond(design, &areas, &cycles);
        failed += !design->is_ok;
    }
    if (beyond)
        text_format(page, "<p class=\"note\">Designs beyond the axes, drawn hollow on their edge: %u.</p>\n",
                    beyond);
    if (failed)
        text_format(page, "<p class=\"note\">Designs that failed, listed below and not drawn: %u.</p>\n",
                    failed);
}

static void format_history(const Exploration *exploration, uint32_t id, Text *page)
{
    const Design *design = &exploration->designs.items[id];
    if (design->parent == NO_ID)
        return;
    format_history(exploration, design->parent, page);
    text_format(page, "<li>%s</li>", page_text(page, design->title));
}

static void format_front(const Exploration *exploration, IdArray front, Text *page)
{
    const Design *base = exploration->designs.items;
    text_format(page,
                "<h2>The front</h2>\n<p>No design that was tried beats one of these in both %s and "
                "area. Percentages are against the base.</p>\n"
                "<div class=\"scroll\"><table><tr><th>Design</th><th class=\"number\" "
                "colspan=\"2\">Cycles</th><th class=\"number\" colspan=\"2\">Area</th>"
                "<th class=\"number\">Of it, the core</th><th class=\"number\">Run time, ns</th>"
                "<th class=\"number\">Energy</th><th class=\"number\">Instruction bits</th><th>Parts, "
                "and the way from the base</th></tr>\n",
                objective_of(exploration));
    ARRAY_EACH (id, front) {
        const Design *design = &base[*id];
        text_format(page, "<tr class=\"design\"><td><a href=\"%s\">%s</a></td><td class=\"number\">%s</td>",
                    design->adf_path, path_name(design->adf_path), page_number(page, (double)design->cycles));
        page_change_cell(page, (double)base->cycles, (double)design->cycles);
        text_format(page, "<td class=\"number\">%s</td>", page_number(page, design->area));
        page_change_cell(page, base->area, design->area);
        text_format(page, "<td class=\"number\">%s</td><td class=\"number\">%s</td>",
                    page_number(page, design->core_area),
                    design->period_ns > 0 ? page_number(page, (double)design->cycles * design->period_ns)
                                          : "");
        page_change_cell(page, base->energy, design->energy);
        text_format(page, "<td class=\"number\">%u</td><td><details><summary>%s</summary><ol>",
                    design->instruction_bits, design->summary);
        format_history(exploration, *id, page);
        text_append(page, "</ol></details></td></tr>\n");
    }
    text_format(page, "</table></div>\n%s", front.count ? "" : "<p>No design is within the limits.</p>\n");
}

static void format_failures(const Exploration *exploration, Text *page)
{
    Text rows = {.arena = page->arena};
    ARRAY_EACH (design, exploration->designs)
        if (!design->is_ok)
            text_format(&rows, "<tr><td><a href=\"%s\">%s</a></td><td>%s</td><td>%s</td></tr>\n",
                        design->adf_path, path_name(design->adf_path), design->status,
                        page_text(page, design->message));
    if (rows.length)
        text_format(page, "<h2>Designs that failed</h2>\n<table>\n%s</table>\n", text_string(&rows));
}

void report_format_exploration(const Exploration *exploration, Text *page)
{
    const Study *study = exploration->study;
    IdArray front = exploration_front(page->arena, exploration);
    page_begin(page,
               arena_format(page->arena, "Exploring from %s", path_name(study->base.cost.machine->path)));
    text_append(page, "<p>Programs:");
    ARRAY_EACH (code, study->codes)
        text_format(page, "%s %s", code == study->codes.items ? "" : ",", page_text(page, code->name));
    text_append(
        page, ". Every design is in <a href=\"results.csv\">results.csv</a>.</p>\n<dl class=\"figures\">\n");
    page_figure(page, "Designs tried", exploration->designs.count);
    page_figure(page, "On the front", front.count);
    page_figure(page, "Cycles of the base", (double)exploration->designs.items->cycles);
    page_figure(page, "Area of the base, estimated gates", exploration->designs.items->area);
    page_figure(page, "Its data memory, besides", exploration->designs.items->data_memory_area);
    text_append(page, "</dl>\n");
    draw_plot(exploration, front, page);
    format_front(exploration, front, page);
    format_failures(exploration, page);
    page_end(page);
}

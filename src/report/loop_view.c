#include "report/loop_view.h"

#include "program/assembly.h"
#include "program/binding.h"
#include "report/loads.h"
#include "report/page.h"
#include "suite/paths.h"
#include "support/bits.h"
#include "support/file.h"

#include <string.h>
#include <sys/stat.h>

enum { ROW_LIMIT = 300, CONTEXT_LINES = 2, LISTED_LOADS = 3 };
/* A resource that is this busy limits its loop. */
static const double limiting_share = 0.75;

/* The places of a loop's moves. */
typedef struct {
    StringArray files;
    Map lines; /* by the file's position and the line */
} Lines;

static uint32_t find_file(const Lines *lines, const char *file)
{
    for (uint32_t i = 0; file && i < lines->files.count; i++)
        if (strcmp(lines->files.items[i], file) == 0)
            return i;
    return NO_ID;
}

static bool is_near(const Lines *lines, uint32_t file, uint32_t line, uint32_t distance)
{
    for (uint32_t other = line > distance ? line - distance : 1; other <= line + distance; other++)
        if (map_get_number(&lines->lines, (uint64_t)file << 32 | other) != NO_ID)
            return true;
    return false;
}

static Lines gather_lines(Arena *arena, const Program *program, const CodeLoop *loop)
{
    Lines lines = {.lines = {.arena = arena}};
    for (uint32_t address = loop->first; address < loop->end; address++)
        ARRAY_EACH (move, program->instructions.items[address].moves) {
            if (!move->place.file || !move->place.line)
                continue;
            if (find_file(&lines, move->place.file) == NO_ID)
                ARRAY_PUSH(arena, lines.files, move->place.file);
            map_put_number(&lines.lines,
                           (uint64_t)find_file(&lines, move->place.file) << 32 | move->place.line, 0);
        }
    return lines;
}

static void format_source(const Lines *lines, uint32_t file, Text *page)
{
    const char *path = lines->files.items[file];
    Text source = {.arena = page->arena};
    struct stat status;
    text_format(page, "<tr><th colspan=\"2\">%s</th></tr>\n", page_text(page, path_name(path)));
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) ||
        !file_read(path, &source, &(Diagnostics){.arena = page->arena})) {
        text_format(page, "<tr><td colspan=\"2\">cannot read %s</td></tr>\n", page_text(page, path));
        return;
    }
    char *rest = source.bytes;
    for (uint32_t line = 1, last_shown = 0; rest; line++) {
        char *text = strsep(&rest, "\n");
        text[strcspn(text, "\r")] = '\0';
        if (!is_near(lines, file, line, CONTEXT_LINES))
            continue;
        if (last_shown && last_shown + 1 < line)
            text_append(page, "<tr><td class=\"number\">&#8942;</td><td></td></tr>\n");
        text_format(page, "<tr%s><td class=\"number\">%u</td><td>%s</td></tr>\n",
                    is_near(lines, file, line, 0) ? " class=\"used\"" : "", line, page_text(page, text));
        last_shown = line;
    }
}

static void format_move(const Machine *machine, const Move *move, Text *page)
{
    Text text = {.arena = page->arena};
    assembly_format_move(machine, move, &text);
    const char *kind = move_starts(machine, move, OPERATION_IS_BRANCH | OPERATION_IS_CALL) ? "control"
                       : move_started_operation(machine, move)                             ? "trigger"
                                                                                           : "move";
    /* A grid that is too wide breaks its moves before the arrow, and nowhere else. */
    char *destination = strstr(text.bytes, " -> ");
    *destination++ = '\0';
    text_format(page, "<td class=\"%s\"><span>%s</span> <span>%s", kind, page_text(page, text.bytes),
                page_text(page, destination));
    if (move->place.file && move->place.line)
        text_format(page, "<small title=\"%s\">:%u</small>", page_text(page, move->place.file),
                    move->place.line);
    text_append(page, "</span></td>");
}

static void format_row(const Machine *machine, const Instruction *instruction, BusSet shown, Text *page)
{
    InstructionBinding binding;
    BusSet constants = instruction_bind(machine, instruction, &binding)
                           ? 0
                           : machine->templates.items[binding.template_id].buses;
    uint32_t next = 0;
    BUSES_EACH (bus, shown) {
        if (next < instruction->moves.count && instruction->moves.items[next].bus == bus)
            format_move(machine, &instruction->moves.items[next++], page);
        else if (constants & buses_only(bus))
            text_format(page, "<td class=\"constant\">%s.%u = %lld</td>",
                        page_text(page, machine->files.items[instruction->long_immediates.items->file].name),
                        instruction->long_immediates.items->index,
                        (long long)instruction->long_immediates.items->value.bits);
        else
            text_append(page, "<td></td>");
    }
}

static void format_grid(const Observation *observation, const CodeLoop *loop, const Usage *usage, Text *page)
{
    const Machine *machine = usage->machine;
    BusSet shown = 0;
    text_append(page, "<table class=\"grid\"><thead><tr><th>Address</th><th>Runs</th>");
    for (BusId bus = 0; bus < machine->buses.count; bus++)
        if (usage->bus_slots[bus]) {
            shown |= buses_only(bus);
            text_format(page, "<th>%s</th>", page_text(page, machine->buses.items[bus].name));
        }
    text_append(page, "</tr></thead>\n");
    uint32_t address = loop->first;
    for (uint32_t rows = 0; address < loop->end && rows < ROW_LIMIT; address++) {
        if (!observation->runs[address])
            continue;
        text_format(page, "<tr><td class=\"number\">%u</td><td class=\"number\">%s</td>", address,
                    page_number(page, (double)observation->runs[address]));
        format_row(machine, &observation->program.instructions.items[address], shown, page);
        text_append(page, "</tr>\n");
        rows++;
    }
    text_append(page, "</table>");
    if (address < loop->end)
        text_format(page,
                    "<p class=\"note\">%u more instructions; <code>ttasim --listing</code> shows them.</p>",
                    loop->end - address);
}

static void format_limit(const Usage *usage, Text *page)
{
    LoadArray loads = loads_rank(page->arena, usage);
    bool is_resource = loads.count && loads.items[0].share >= limiting_share;
    text_format(page, "<p class=\"limit\"><b>Limited by %s.</b> In use:",
                is_resource ? page_text(page, loads.items[0].name)
                            : "dependences, latencies and jumps, not by one resource");
    for (uint32_t i = 0; i < loads.count && i < LISTED_LOADS; i++)
        text_format(page, "%s %s %.0f%%", i ? "," : "", page_text(page, loads.items[i].name),
                    100 * MIN(loads.items[i].share, 1));
    text_append(page, loads.count ? ".</p>\n" : " nothing.</p>\n");
}

/* Inlining can leave one remark at several copies of a line. */
static void format_remarks(const Observation *observation, const Lines *lines, Text *page)
{
    Map shown = {.arena = page->arena};
    ARRAY_EACH (remark, observation->remarks.list) {
        uint32_t file = find_file(lines, remark->place.file);
        if (remark->severity != SEVERITY_REMARK || file == NO_ID ||
            !is_near(lines, file, remark->place.line, 0))
            continue;
        const char *text = arena_format(page->arena, "%s:%u: %s", path_name(remark->place.file),
                                        remark->place.line, remark->message);
        if (map_get_name(&shown, text) == NO_ID)
            text_format(page, "<p class=\"note\">%s</p>\n", page_text(page, text));
        map_put_name(&shown, text, 0);
    }
}

void loop_view_format(const Observation *observation, const CodeLoop *loop, Text *page)
{
    const CodeRange *function =
        &observation->map.functions.items[code_ranges_find(observation->map.functions, loop->first)];
    Usage usage = usage_count(page->arena, &observation->program, loop->first, loop->end, observation->runs);
    Lines lines = gather_lines(page->arena, &observation->program, loop);
    uint64_t iterations = observation->runs[loop->first];
    text_format(page,
                "<h3>%s: a loop in %s, %.1f%% of the cycles</h3>\n<p>%s iterations of %.1f cycles%s.</p>\n",
                page_text(page, observation->name), page_text(page, function->name),
                100 * (double)loop->cycles / (double)observation->cycles,
                page_number(page, (double)iterations), (double)loop->cycles / (double)MAX(iterations, 1),
                loop->is_innermost ? "" : ", besides those of the loops inside it");
    format_limit(&usage, page);
    format_remarks(observation, &lines, page);
    text_append(page, "<div class=\"loop\"><div class=\"scroll\">");
    format_grid(observation, loop, &usage, page);
    text_append(page, "</div>\n<div class=\"scroll\"><table class=\"source\">\n");
    for (uint32_t file = 0; file < lines.files.count; file++)
        format_source(&lines, file, page);
    if (lines.files.count == 0)
        text_append(page, "<tr><td>This code has no line numbers.</td></tr>\n");
    text_append(page, "</table></div></div>\n");
}

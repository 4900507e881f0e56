#include "report/loop_view.h"

#include "program/assembly.h"
#include "program/binding.h"
#include "report/loop_limit.h"
#include "report/page.h"
#include "sim/source_map.h"
#include "support/bits.h"
#include "support/file.h"
#include "support/paths.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { ROW_LIMIT = 300, CONTEXT_LINES = 2 };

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
    text_append(page, "</span>");
    if (move->place.file && move->place.line)
        text_format(page, " <small title=\"%s\">%s:%u</small>", page_text(page, move->place.file),
                    page_text(page, path_name(move->place.file)), move->place.line);
    text_append(page, "</td>");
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

static void format_grid(const Observation *observation, const CodeLoop *loop, Text *page)
{
    const Machine *machine = observation->program.machine;
    Usage usage = usage_count(page->arena, &observation->program, loop->first, loop->end, observation->runs);
    BusSet shown = 0;
    text_append(page, "<table class=\"grid\"><thead><tr><th>Address</th><th>Runs</th>");
    for (BusId bus = 0; bus < machine->buses.count; bus++)
        if (usage.bus_slots[bus]) {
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

static bool is_on_lines(const Diagnostic *remark, const Lines *lines)
{
    uint32_t file = find_file(lines, remark->place.file);
    return remark->severity == SEVERITY_REMARK && file != NO_ID &&
           is_near(lines, file, remark->place.line, 0);
}

/* Unrolling and inlining make several loops of one line. This one's remark is that whose interval is its
 * length, but for the work that has moved into the delay slots. Returns NULL if there is none. */
static const Diagnostic *find_bounds(Arena *arena, const Observation *observation, const CodeLoop *loop,
                                     const char *function, const Lines *lines, LoopBounds *bounds)
{
    const Diagnostic *best = NULL;
    const char *subject = arena_format(arena, " in '%s'", function);
    int length = (int)(loop->end - loop->first),
        least_gap = (int)observation->program.machine->delay_slots + 1;
    ARRAY_EACH (remark, observation->remarks.list) {
        LoopBounds found;
        if (loop->is_innermost && is_on_lines(remark, lines) && strstr(remark->message, subject) &&
            loop_bounds_read(arena, remark->message, &found) && abs(found.interval - length) < least_gap) {
            best = remark;
            *bounds = found;
            least_gap = abs(found.interval - length);
        }
    }
    return best;
}

/* Of the remarks on loops, only this loop's. Inlining can leave one remark at several copies of a line. */
static void format_remarks(const Observation *observation, const Lines *lines, const Diagnostic *own,
                           Text *page)
{
    Map shown = {.arena = page->arena};
    ARRAY_EACH (remark, observation->remarks.list) {
        bool is_on_a_loop = strncmp(remark->message, "loop ", strlen("loop ")) == 0;
        if (!is_on_lines(remark, lines) ||
            (remark != own && is_on_a_loop &&
             (own || loop_bounds_read(page->arena, remark->message, &(LoopBounds){0}))))
            continue;
        const char *text = arena_format(page->arena, "%s:%u: %s", path_name(remark->place.file),
                                        remark->place.line, remark->message);
        if (map_get_name(&shown, text) == NO_ID)
            text_format(page, "<p class=\"note\">%s</p>\n", page_text(page, text));
        map_put_name(&shown, text, 0);
    }
}

/* The procedure, with the inlined function that most of the loop's instructions come from, if there is one.
 */
static const char *loop_title(Arena *arena, const Observation *observation, const CodeLoop *loop,
                              const char *procedure)
{
    const Origin *origins = source_map_create(arena, &observation->program, &observation->map);
    Map counts = {.arena = arena};
    uint32_t own = 0;
    for (uint32_t address = loop->first; address < loop->end; address++)
        own += observation->owners[address] == loop->number;
    for (uint32_t address = loop->first; address < loop->end; address++) {
        const char *name = origin_inlined_name(&origins[address]);
        if (!name || observation->owners[address] != loop->number)
            continue;
        uint32_t before = map_get_name(&counts, name), count = before == NO_ID ? 1 : before + 1;
        if (2 * count > own)
            return arena_format(arena, "%s, mostly of the inlined %s", procedure, name);
        map_put_name(&counts, name, count);
    }
    return procedure;
}

void loop_view_format(const Observation *observation, const CodeLoop *loop, Text *page)
{
    const CodeRange *function =
        &observation->map.functions.items[code_ranges_find(observation->map.functions, loop->first)];
    Usage usage = usage_count(page->arena, &observation->program, loop->first, loop->end,
                              observation_loop_runs(page->arena, observation, loop));
    Lines lines = gather_lines(page->arena, &observation->program, loop);
    uint64_t iterations = observation->runs[loop->first];
    text_format(page,
                "<h3>%s: a loop in %s, %.1f%% of the cycles</h3>\n<p>%s iterations of %.1f cycles%s.</p>\n",
                page_text(page, observation->name),
                page_text(page, loop_title(page->arena, observation, loop, function->name)),
                100 * (double)loop->cycles / (double)observation->cycles,
                page_number(page, (double)iterations), (double)loop->cycles / (double)MAX(iterations, 1),
                loop->is_innermost ? "" : ", besides those of the loops inside it");
    if (loop->stall_cycles)
        text_format(page, "<p>Of those, %.1f are stalls for memories and streams.</p>\n",
                    (double)loop->stall_cycles / (double)MAX(iterations, 1));
    LoopBounds bounds;
    const Diagnostic *own = find_bounds(page->arena, observation, loop, function->name, &lines, &bounds);
    loop_limit_format(observation, loop, &usage, own ? &bounds : NULL, page);
    format_remarks(observation, &lines, own, page);
    text_append(page, "<div class=\"loop\"><div class=\"scroll\">");
    format_grid(observation, loop, page);
    text_append(page, "</div>\n<div class=\"scroll\"><table class=\"source\">\n");
    for (uint32_t file = 0; file < lines.files.count; file++)
        format_source(&lines, file, page);
    if (lines.files.count == 0)
        text_append(page, "<tr><td>This code has no line numbers.</td></tr>\n");
    text_append(page, "</table></div></div>\n");
}

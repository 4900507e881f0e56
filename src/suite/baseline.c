#include "suite/baseline.h"

#include "support/file.h"
#include "support/paths.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Version 1 has no last line, by which to tell that it is whole. */
static const char version_prefix[] = "# tta-baseline ", last_line[] = "# end";
static const char *const columns[] = {"machine", "program", "cycles", "code_instructions"};

static const char *key_of(const Baseline *baseline, const char *machine, const char *program)
{
    return arena_format(baseline->positions.arena, "%s\t%s", machine, program);
}

const BaselineRow *baseline_find(const Baseline *baseline, const char *machine, const char *program)
{
    uint32_t position = map_get_name(&baseline->positions, key_of(baseline, machine, program));
    return position == NO_ID ? NULL : &baseline->rows.items[position];
}

static void set_row(Baseline *baseline, BaselineRow row)
{
    const BaselineRow *earlier = baseline_find(baseline, row.machine, row.program);
    if (earlier) {
        baseline->rows.items[earlier - baseline->rows.items] = row;
        return;
    }
    map_put_name(&baseline->positions, key_of(baseline, row.machine, row.program), baseline->rows.count);
    ARRAY_PUSH(baseline->positions.arena, baseline->rows, row);
}

static char *trim(char *field)
{
    field += strspn(field, " \t");
    for (size_t length = strlen(field); length && strchr(" \t", field[length - 1]);)
        field[--length] = '\0';
    return field;
}

/* As strsep, for a line end of any of the three kinds. */
static char *take_line(char **rest)
{
    bool has_both = strncmp(*rest + strcspn(*rest, "\r\n"), "\r\n", 2) == 0;
    char *line = strsep(rest, "\r\n");
    if (has_both)
        ++*rest;
    return line;
}

static bool read_count(const char *field, uint64_t *count)
{
    errno = 0;
    *count = strtoull(field, NULL, 10);
    return *field && !field[strspn(field, "0123456789")] && !errno;
}

static bool read_row(Baseline *baseline, char *line, Place place, bool is_header, Diagnostics *diagnostics)
{
    const char *fields[COUNT_OF(columns)];
    bool valid = true;
    for (size_t i = 0; i < COUNT_OF(columns); i++) {
        fields[i] = line ? trim(strsep(&line, "\t")) : "";
        valid &= !is_header || strcasecmp(fields[i], columns[i]) == 0;
    }
    BaselineRow row = {.machine = fields[0], .program = fields[1]};
    if (!valid || line)
        return diagnostics_error(diagnostics, place,
                                 "the columns must be machine, program, cycles and code_instructions, in "
                                 "that order, with no quotes, separated by tabs");
    if (is_header)
        return true;
    if (!read_count(fields[2], &row.cycles) || !read_count(fields[3], &row.instructions))
        return diagnostics_error(
            diagnostics, place,
            "expected two names and two whole numbers, separated by tabs; mend or delete this line");
    if (baseline_find(baseline, row.machine, row.program))
        return diagnostics_error(diagnostics, place, "%s/%s stands twice; delete one line", row.machine,
                                 row.program);
    set_row(baseline, row);
    return true;
}

bool baseline_load(Arena *arena, const char *path, Baseline *baseline, Diagnostics *diagnostics)
{
    *baseline = (Baseline){.positions = {.arena = arena}};
    Text text = {.arena = arena};
    if (!path_exists(path))
        return true;
    if (!file_read(path, &text, diagnostics))
        return false;
    if (strlen(text_string(&text)) != text.length)
        return diagnostics_error(diagnostics, (Place){path, 0}, "this is not text in UTF-8; save it as that");
    bool has_version = false, has_header = false, lacks_end = false;
    char *rest = text.length ? text.bytes + text_mark_length(text.bytes) : NULL;
    for (Place place = {path, 1}; rest; place.line++) {
        char *line = trim(take_line(&rest));
        if (strncmp(line, version_prefix, strlen(version_prefix)) == 0) {
            const char *version = trim(line + strlen(version_prefix));
            lacks_end = strcmp(version, "2") == 0;
            if (!lacks_end && strcmp(version, "1") != 0)
                return diagnostics_error(
                    diagnostics, place,
                    "this baseline has version %s, and this tta reads 1 and 2; use a newer tta", version);
            has_version = true;
        }
        lacks_end &= strcmp(line, last_line) != 0;
        if (!*line || *line == '#')
            continue;
        if (!has_version)
            return diagnostics_error(diagnostics, place, "a baseline starts with the line '%s2'",
                                     version_prefix);
        if (!read_row(baseline, line, place, !has_header, diagnostics))
            return false;
        has_header = true;
    }
    return (has_header && !lacks_end) ||
           diagnostics_error(diagnostics, (Place){path, 0},
                             "this baseline is cut short, for it lacks %s; restore it, or delete it and run "
                             "--update",
                             has_header ? "the last line, '# end'" : "its header");
}

static int compare_rows(const void *left, const void *right)
{
    const BaselineRow *first = left, *second = right;
    int order = strcmp(first->machine, second->machine);
    return order ? order : strcmp(first->program, second->program);
}

static bool save(const Baseline *baseline, const char *path, Diagnostics *diagnostics)
{
    Text text = {.arena = baseline->positions.arena};
    BaselineRow *rows = ARENA_COPY(text.arena, baseline->rows.items, baseline->rows.count);
    qsort(rows, baseline->rows.count, sizeof *rows, compare_rows);
    text_format(&text, "%s2\n%s\t%s\t%s\t%s\n", version_prefix, columns[0], columns[1], columns[2],
                columns[3]);
    for (const BaselineRow *row = rows; row < rows + baseline->rows.count; row++)
        text_format(&text, "%s\t%s\t%" PRIu64 "\t%" PRIu64 "\n", row->machine, row->program, row->cycles,
                    row->instructions);
    text_format(&text, "%s\n", last_line);
    return file_write(path, text.bytes, text.length, diagnostics);
}

bool baseline_update(Arena *arena, const char *path, BaselineRowArray rows, Diagnostics *diagnostics)
{
    FileLock lock;
    if (!file_lock(path, &lock, diagnostics))
        return false;
    Baseline baseline;
    bool is_loaded = baseline_load(arena, path, &baseline, diagnostics);
    ARRAY_EACH (row, rows)
        set_row(&baseline, *row);
    bool is_saved = is_loaded && save(&baseline, path, diagnostics);
    file_unlock(lock);
    return is_saved;
}

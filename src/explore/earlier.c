#include "explore/earlier.h"

#include "support/file.h"
#include "support/paths.h"

#include <stdlib.h>
#include <string.h>

/* Of results.csv. New ones are added at its end. */
enum { COLUMN_DESIGN = 0, COLUMN_PARENT = 9, COLUMN_CHANGE, COLUMN_EDITS };

const char *design_path(Arena *arena, uint32_t number)
{
    return arena_format(arena, "designs/%04u.adf", number);
}

/* Moves the cursor to the next row. */
static StringArray read_row(Arena *arena, const char **cursor)
{
    StringArray fields = {0};
    const char *at = *cursor;
    for (bool has_more = true; has_more;) {
        Text field = {.arena = arena};
        for (bool is_quoted = false; *at && (is_quoted || (*at != ',' && *at != '\n')); at++)
            if (is_quoted && at[0] == '"' && at[1] == '"')
                text_append_bytes(&field, at++, 1);
            else if (*at == '"')
                is_quoted = !is_quoted;
            else if (*at != '\r')
                text_append_bytes(&field, at, 1);
        ARRAY_PUSH(arena, fields, text_string(&field));
        has_more = *at == ',';
        at += *at != '\0';
    }
    *cursor = at;
    return fields;
}

static void read_origins(Arena *arena, const char *table, EarlierDesigns designs)
{
    while (*table) {
        StringArray row = read_row(arena, &table);
        if (row.count <= COLUMN_EDITS || !*row.items[COLUMN_PARENT])
            continue;
        uint64_t number = strtoull(row.items[COLUMN_DESIGN], NULL, 10),
                 parent = strtoull(row.items[COLUMN_PARENT], NULL, 10);
        if (parent < number && number <= designs.count) {
            EarlierDesign *design = &designs.items[number - 1];
            design->parent = (uint32_t)parent;
            design->title = row.items[COLUMN_CHANGE];
            design->edits = row.items[COLUMN_EDITS];
        }
    }
}

bool earlier_gather(Arena *arena, const char *folder, const char *release, EarlierDesigns *designs,
                    Diagnostics *diagnostics)
{
    const char *table_path = path_join(arena, folder, "results.csv");
    /* A gap would give the later designs other numbers, so it is an error. */
    uint64_t last = 0;
    StringArray paths = path_match(arena, path_join(arena, folder, "designs"), "[0-9][0-9][0-9]*[0-9].adf");
    ARRAY_EACH (path, paths) {
        uint64_t number = strtoull(path_name(*path), NULL, 10);
        last = number > last ? number : last;
    }
    for (uint32_t number = 1; number <= last; number++) {
        EarlierDesign design = {{.arena = arena}, NO_ID, arena_format(arena, "from tta %s", release), ""};
        if (!file_read(path_join(arena, folder, design_path(arena, number)), &design.adf, diagnostics))
            return false;
        ARRAY_PUSH(arena, *designs, design);
    }
    if (!path_exists(table_path))
        return true;
    Text table = {.arena = arena};
    if (!file_read(table_path, &table, diagnostics))
        return false;
    read_origins(arena, text_string(&table), *designs);
    return file_write(path_join(arena, folder, arena_format(arena, "results-%s.csv", release)),
                      text_string(&table), table.length, diagnostics);
}

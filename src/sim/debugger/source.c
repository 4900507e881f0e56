/* Shows the source files. */
#include "sim/debugger/debugger.h"
#include "support/bits.h"
#include "support/file.h"

#include <ctype.h>
#include <string.h>

enum { LISTED_LINES = 10 };

static bool read_lines(Arena *arena, const char *path, StringArray *lines, Diagnostics *diagnostics)
{
    Text contents = {.arena = arena};
    if (!file_read(path, &contents, diagnostics))
        return false;
    const char *next = text_string(&contents);
    for (next += text_mark_length(next); *next;) {
        size_t length = strcspn(next, "\r\n");
        ARRAY_PUSH(arena, *lines, arena_substring(arena, next, length));
        next += length;
        next += *next == '\r';
        next += *next == '\n';
    }
    return true;
}

/* With the whole path of its file. */
static Place full_place(const Origin *origin)
{
    bool is_same = origin->function && place_is_in_file(origin->place, origin->function->file);
    return is_same ? (Place){origin->function->file, origin->place.line} : origin->place;
}

void print_source_line(Call *call, uint32_t address)
{
    const Origin *origin = &call->debugger->origins[address];
    Place place = full_place(origin);
    if (!origin->function || !place.file) {
        print_instruction(call, address);
        return;
    }
    StringArray lines = {0};
    read_lines(call->arena, place.file, &lines, &(Diagnostics){.arena = call->arena});
    const char *line = place.line <= lines.count ? lines.items[place.line - 1] : "";
    printf("%s (%s:%u)%s%s\n", origin->function->name, place.file, place.line, *line ? ": " : "",
           line + strspn(line, " \t"));
}

static bool find_function(Call *call, const char *name, Place *place)
{
    ARRAY_EACH (function, call->session->program->debug.functions)
        if (strcmp(function->name, name) == 0) {
            *place = (Place){function->file, function->first_line};
            return true;
        }
    return CALL_ERROR(call, "no function '%s' was compiled with -g; give one, or a LINE or FILE:LINE", name);
}

/* Changes `place` to what the word says. */
static bool read_source_place(Call *call, const char *word, Place *place)
{
    const char *colon = strrchr(word, ':');
    uint64_t line;
    if (!colon && !isdigit((unsigned char)*word))
        return find_function(call, word, place);
    if (!read_number(call, colon ? colon + 1 : word, &line))
        return false;
    place->line = MIN(line, INT32_MAX);
    if (!colon)
        return true;
    const char *name = place->file = arena_substring(call->arena, word, colon - word);
    ARRAY_EACH (function, call->session->program->debug.functions)
        if (path_ends_in(function->file, name))
            place->file = function->file;
    return true;
}

bool command_list_source(Call *call)
{
    Debugger *debugger = call->debugger;
    if (!debugger_require_source(call))
        return false;
    uint32_t address = simulator_address(call->session->run.simulator);
    Place here = address == NO_ID ? NOWHERE : full_place(&debugger->origins[address]);
    if (!here.file && address != NO_ID && debugger->origins[address].function)
        here = (Place){debugger->origins[address].function->file,
                       debugger->origins[address].function->first_line};
    bool goes_on = debugger->unlisted.file && !call->count;
    Place place = debugger->unlisted.file ? debugger->unlisted : here;
    StringArray lines = {0};
    if ((call->count && !read_source_place(call, call->words[0], &place)))
        return false;
    Place start = place;
    if ((!place.file && !find_function(call, "main", &start)) ||
        !read_lines(call->arena, start.file, &lines, call->session->diagnostics))
        return false;
    uint32_t centre = place.line ? place.line : start.line;
    uint32_t first = goes_on ? centre : MAX(centre, LISTED_LINES / 2 + 1) - LISTED_LINES / 2;
    if (centre > lines.count)
        return CALL_ERROR(call, "'%s' has %u lines", start.file, lines.count);
    for (uint32_t line = first; line < first + LISTED_LINES && line <= lines.count; line++)
        printf("%s%4u  %s\n", line == here.line && !strcmp(here.file, start.file) ? "=>" : "  ", line,
               lines.items[line - 1]);
    debugger->unlisted = (Place){arena_string(call->session->arena, start.file), first + LISTED_LINES};
    return true;
}

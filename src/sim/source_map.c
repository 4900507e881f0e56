#include "sim/source_map.h"

#include "program/canonical.h"
#include "support/map.h"

#include <string.h>

bool path_ends_in(const char *path, const char *tail)
{
    if (strlen(path) < strlen(tail))
        return false;
    const char *end = path + strlen(path) - strlen(tail);
    return strcmp(end, tail) == 0 && (end == path || end[-1] == '/');
}

bool place_is_in_file(Place place, const char *path)
{
    size_t length = strlen(path);
    return place.file && (strcmp(path, place.file) == 0 ||
                          (length > ANNOTATION_LIMIT_BYTES &&
                           strcmp(path + length - ANNOTATION_LIMIT_BYTES, place.file) == 0));
}

static bool holds(const SourceFunction *function, Place place)
{
    return function->first_line <= place.line && place.line <= function->last_line &&
           place_is_in_file(place, function->file);
}

/* A line that functions of several names share is left to the procedure. */
static const SourceFunction *function_at(const DebugInfo *info, Place place, const SourceFunction *procedure)
{
    if (procedure && holds(procedure, place))
        return procedure;
    const SourceFunction *found = NULL;
    ARRAY_EACH (function, info->functions) {
        if (!holds(function, place))
            continue;
        if (found && strcmp(found->name, function->name) != 0)
            return procedure;
        found = found ? found : function;
    }
    return found ? found : procedure;
}

const Origin *source_map_create(Arena *arena, const Program *program, const CodeMap *map)
{
    const DebugInfo *info = &program->debug;
    Origin *origins = ARENA_NEW(arena, Origin, program->instructions.count);
    Map made_from = {.arena = arena};
    ARRAY_EACH (procedure, info->procedures)
        map_put_name(&made_from, procedure->symbol, procedure->function);
    ARRAY_EACH (range, map->functions) {
        uint32_t id = map_get_name(&made_from, range->name);
        Origin origin = {.procedure = id == NO_ID ? NULL : &info->functions.items[id]};
        origin.function = origin.procedure;
        for (uint32_t address = range->first; address < range->end; address++) {
            Place place = instruction_place(&program->instructions.items[address]);
            if (place.line)
                origin = (Origin){place, function_at(info, place, origin.procedure), origin.procedure};
            origins[address] = origin;
        }
    }
    return origins;
}

const char *origin_title(Arena *arena, const Origin *origin, const char *procedure)
{
    const char *inlined = origin_inlined_name(origin);
    return inlined ? arena_format(arena, "%s (inlined in %s)", inlined, procedure) : procedure;
}

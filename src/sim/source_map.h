/* Which function of the source each instruction comes from, by its line. */
#ifndef SIM_SOURCE_MAP_H
#define SIM_SOURCE_MAP_H
#include "sim/code_map.h"

typedef struct {
    Place place;                     /* its own, or else the last one before it in its procedure */
    const SourceFunction *function;  /* that holds the place, or NULL */
    const SourceFunction *procedure; /* that its procedure was made from, or NULL */
} Origin;

/* By address. */
const Origin *source_map_create(Arena *arena, const Program *program, const CodeMap *map);
/* NULL unless the instruction is of a function that was inlined into another. */
static inline const char *origin_inlined_name(const Origin *origin)
{
    return origin->function != origin->procedure ? origin->function->name : NULL;
}
/* Such as "dot (inlined in main)", or else the name of the procedure alone. */
const char *origin_title(Arena *arena, const Origin *origin, const char *procedure);
/* Whether the tail is the whole path, or what follows one of its slashes. */
bool path_ends_in(const char *path, const char *tail);
/* Whether a move's place is in that file. A stored program has only the end of a long path. */
bool place_is_in_file(Place place, const char *path);
#endif

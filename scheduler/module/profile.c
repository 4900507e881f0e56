#include "scheduler/module/profile.h"

#include "support/bits.h"
#include "support/document.h"

#include <string.h>

enum { ANNOTATION_SITE = 0x7A0001 };

static const char SOURCE_SEPARATOR[] = " from ", EDGE_SEPARATOR[] = " else ";

typedef struct {
    double taken, not_taken;
    const char *source; /* of a site; NULL if it has none */
} Counts;

struct Profile {
    Map sites, sources, functions; /* by name: an index into `counts` */
    ARRAY(Counts) counts;
};

static void add_counts(Profile *profile, Map *names, const char *name, Counts counts)
{
    if (map_get_name(names, name) == NO_ID) {
        map_put_name(names, name, profile->counts.count);
        ARRAY_PUSH(names->arena, profile->counts, (Counts){.source = counts.source});
    }
    Counts *sum = &profile->counts.items[map_get_name(names, name)];
    sum->taken += MIN(counts.taken, 1e18);
    sum->not_taken += MIN(counts.not_taken, 1e18);
}

static Counts find_counts(const Profile *profile, const Map *names, const char *name)
{
    uint32_t index = map_get_name(names, name);
    return index == NO_ID ? (Counts){0} : profile->counts.items[index];
}

static void add_source_counts(Arena *arena, Profile *profile, Counts counts)
{
    const char *separator = strstr(counts.source, EDGE_SEPARATOR);
    if (!separator)
        return;
    add_counts(profile, &profile->sources, arena_substring(arena, counts.source, separator - counts.source),
               (Counts){.taken = counts.taken});
    add_counts(profile, &profile->sources, separator + strlen(EDGE_SEPARATOR),
               (Counts){.taken = counts.not_taken});
}

static bool read_sites(Arena *arena, json_t *document, Profile *profile)
{
    json_t *sites = json_object_get(document, "sites"), *pair;
    if (!json_is_object(sites))
        return false;
    const char *payload;
    json_object_foreach(sites, payload, pair)
    {
        Counts counts = {0};
        if (json_unpack(pair, "[F, F]", &counts.taken, &counts.not_taken) || counts.taken < 0 ||
            counts.not_taken < 0)
            return false;
        char *name = arena_string(arena, payload), *separator = strstr(name, SOURCE_SEPARATOR);
        if (separator) {
            *separator = '\0';
            counts.source = separator + strlen(SOURCE_SEPARATOR);
            add_source_counts(arena, profile, counts);
        }
        add_counts(profile, &profile->sites, name, counts);
    }
    return true;
}

static void read_functions(json_t *document, Profile *profile)
{
    json_t *function;
    const char *name;
    json_object_foreach(json_object_get(document, "functions"), name, function)
    {
        add_counts(profile, &profile->functions, name,
                   (Counts){.taken = json_number_value(json_object_get(function, "entries"))});
    }
}

const Profile *profile_load(Arena *arena, const char *path, Diagnostics *diagnostics)
{
    json_t *document = document_load(path, "tta-profile", diagnostics);
    if (!document)
        return NULL;
    Profile *profile = ARENA_NEW(arena, Profile, 1);
    profile->sites.arena = profile->sources.arena = profile->functions.arena = arena;
    read_functions(document, profile);
    bool is_read =
        read_sites(arena, document, profile) ||
        diagnostics_error(
            diagnostics, (Place){path, 0},
            "\"sites\" must hold pairs of counts; make the profile again with ttasim --profile-out");
    json_decref(document);
    return is_read ? profile : NULL;
}

double profile_source_count(const Profile *profile, const char *edge)
{
    return map_get_name(&profile->sources, edge) == NO_ID
               ? -1
               : find_counts(profile, &profile->sources, edge).taken;
}

double profile_entries(const Profile *profile, const char *function)
{
    return find_counts(profile, &profile->functions, function).taken;
}

/* NULL if neither edge has a name in the source. */
static const char *source_of(Arena *arena, const MachineFunction *function, uint32_t site)
{
    if (site / 2 > function->source_edges.count)
        return NULL;
    const SourceEdges *edges = &function->source_edges.items[site / 2 - 1];
    const char *taken = edges->names[site % 2], *other = edges->names[!(site % 2)];
    return taken || other
               ? arena_format(arena, "%s%s%s", taken ? taken : "-", EDGE_SEPARATOR, other ? other : "-")
               : NULL;
}

/* The function's size is part of the name, so that counts are not applied to a function that has changed. */
static char *site_name(Arena *arena, const MachineFunction *function, uint32_t site)
{
    return arena_format(arena, "%s:%u:%u", function->name, function->block_count, site);
}

Annotation profile_annotation(Arena *arena, const MachineFunction *function, uint32_t site,
                              uint32_t successor)
{
    const char *name = site_name(arena, function, site ^ successor),
               *source = source_of(arena, function, site ^ successor);
    if (source)
        name = arena_format(arena, "%s%s%s", name, SOURCE_SEPARATOR, source);
    return (Annotation){ANNOTATION_SITE, (uint32_t)strlen(name), (const uint8_t *)name};
}

uint32_t profile_apply(const Profile *profile, Cfg *cfg)
{
    const float prior = 0.5F; /* keeps an edge that never ran possible */
    uint32_t applied = 0;
    for (uint32_t position = 0; profile && position < cfg->order.count; position++) {
        Node *node = cfg_node(cfg, cfg->order.items[position]);
        const Step *branch = node_control(node);
        float runs[2] = {0};
        for (uint32_t successor = 0; branch && branch->site && successor < 2; successor++) {
            uint32_t site = branch->site ^ successor;
            Counts counts =
                find_counts(profile, &profile->sites, site_name(cfg->arena, cfg_function(cfg), site));
            const char *source = source_of(cfg->arena, cfg_function(cfg), site);
            if (counts.source && (!source || strcmp(counts.source, source) != 0))
                continue;
            runs[successor] += (float)counts.taken;
            runs[!successor] += (float)counts.not_taken;
        }
        if (runs[0] + runs[1] <= 0)
            continue;
        for (uint32_t successor = 0; successor < 2; successor++)
            node->successors.items[successor].probability =
                (runs[successor] + prior) / (runs[0] + runs[1] + 2 * prior);
        applied++;
    }
    if (applied)
        cfg_analyse(cfg);
    return applied;
}

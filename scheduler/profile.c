#include "scheduler/profile.h"

#include "support/bits.h"
#include "support/document.h"

#include <string.h>

enum { ANNOTATION_SITE = 0x7A0001 };

typedef struct {
    float taken, not_taken;
} Counts;

struct Profile {
    Map sites; /* by payload: an index into `counts` */
    ARRAY(Counts) counts;
};

static bool read_sites(Arena *arena, json_t *document, Profile *profile)
{
    json_t *sites = json_object_get(document, "sites"), *pair;
    if (!json_is_object(sites))
        return false;
    const char *payload;
    json_object_foreach(sites, payload, pair)
    {
        double taken, not_taken;
        if (json_unpack(pair, "[F, F]", &taken, &not_taken) || taken < 0 || not_taken < 0)
            return false;
        map_put_name(&profile->sites, payload, profile->counts.count);
        ARRAY_PUSH(arena, profile->counts, (Counts){(float)MIN(taken, 1e18), (float)MIN(not_taken, 1e18)});
    }
    return true;
}

const Profile *profile_load(Arena *arena, const char *path, Diagnostics *diagnostics)
{
    json_t *document = document_load(path, "tta-profile", diagnostics);
    if (!document)
        return NULL;
    Profile *profile = ARENA_NEW(arena, Profile, 1);
    profile->sites.arena = arena;
    bool is_read =
        read_sites(arena, document, profile) ||
        diagnostics_error(
            diagnostics, (Place){path, 0},
            "\"sites\" must hold pairs of counts; make the profile again with ttasim --profile-out");
    json_decref(document);
    return is_read ? profile : NULL;
}

/* The function's size is part of the name, so that counts are not applied to a function that has changed. */
static char *site_name(Arena *arena, const MachineFunction *function, uint32_t site)
{
    return arena_format(arena, "%s:%u:%u", function->name, function->blocks.count, site);
}

Annotation profile_annotation(Arena *arena, const MachineFunction *function, uint32_t site,
                              uint32_t successor)
{
    const char *name = site_name(arena, function, site ^ successor);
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
            uint32_t index =
                map_get_name(&profile->sites, site_name(cfg->arena, cfg->function, branch->site ^ successor));
            runs[successor] += index == NO_ID ? 0 : profile->counts.items[index].taken;
            runs[!successor] += index == NO_ID ? 0 : profile->counts.items[index].not_taken;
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

/* Tells a guest which of its functions a profile saw never run. */
#include "compile/compile.h"

#include "support/document.h"

static bool is_cold(const void *profile, const char *function_name)
{
    return map_get_name(profile, function_name) != NO_ID;
}

bool compile_load_guest_profile(Arena *arena, const char *path, GuestOptions *options,
                                Diagnostics *diagnostics)
{
    json_t *root = document_load(path, "tta-profile", diagnostics);
    if (!root)
        return false;
    json_t *functions = json_object_get(root, "functions"), *function;
    if (!json_is_object(functions)) {
        json_decref(root);
        return diagnostics_error(diagnostics, (Place){path, 0},
                                 "this profile lists no functions; make it again with ttasim --profile-out");
    }
    /* A function that is not listed was inlined, and may have run. */
    Map *cold = ARENA_NEW(arena, Map, 1);
    cold->arena = arena;
    const char *name;
    json_object_foreach(functions, name,
                        function) if (json_integer_value(json_object_get(function, "cycles")) == 0)
        map_put_name(cold, name, 0);
    json_decref(root);
    options->profile = cold;
    options->is_cold = is_cold;
    return true;
}

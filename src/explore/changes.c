#include "explore/changes.h"

Change change_create(Arena *arena, const char *title, const char *edits, Effect guess)
{
    Change change = {.title = title, .guess = guess};
    ARRAY_PUSH(arena, change.steps, edits);
    return change;
}

/* All the steps at once if that works, and else each half in turn. */
static void apply_steps(Arena *arena, const char *const *steps, uint32_t count, Adf *adf, Text *applied)
{
    Arena *attempt = arena_create();
    Text edits = {.arena = attempt};
    for (uint32_t i = 0; i < count; i++)
        text_format(&edits, "%s%s", i ? " " : "", steps[i]);
    Diagnostics ignored = {.arena = attempt};
    Adf result;
    if (adf_edit(attempt, adf, text_string(&edits), adf->machine->path, &result, &ignored) &&
        compile_check_machine(result.machine, &ignored)) {
        arena_adopt(arena, attempt);
        text_format(applied, "%s%s", applied->length ? " " : "", text_string(&edits));
        *adf = result;
        return;
    }
    arena_destroy(attempt);
    if (count > 1) {
        apply_steps(arena, steps, count / 2, adf, applied);
        apply_steps(arena, steps + count / 2, count - count / 2, adf, applied);
    }
}

const char *changes_apply(Arena *arena, const Adf *base, StringArray steps, Adf *result)
{
    Text applied = {.arena = arena};
    *result = *base;
    if (steps.count)
        apply_steps(arena, steps.items, steps.count, result, &applied);
    return text_string(&applied);
}

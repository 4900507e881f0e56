/* The rounds of an exploration, and its folder. */
#include "explore/explore.h"

#include "explore/search.h"
#include "suite/modules.h"
#include "suite/paths.h"
#include "support/file.h"

#include <inttypes.h>
#include <math.h>

typedef struct {
    Arena *arena;
    Study *study;
    const Adf *base;
    const ExploreOptions *options;
    Exploration *exploration;
    Diagnostics *diagnostics;
    Search *search;
    ARRAY(Text) texts; /* by design. Machines are not kept: a text is all that an edit needs */
    Map seen;          /* digests of texts */
} Explorer;

/* All that the measurements and the course of the search depend on. */
static const char *describe_settings(const Explorer *explorer, ModuleFiles modules)
{
    Arena *arena = explorer->arena;
    const ExploreOptions *options = explorer->options;
    Text text = {.arena = arena}, model = {.arena = arena};
    cost_model_format(explorer->study->model, &model);
    text_format(&text, "tta=%s seed=%" PRIu64 " batch=%u max-area=%.17g max-cycles=%.17g base=%s cost=%s",
                TTA_VERSION, options->seed, options->batch_size, options->most_area, options->most_cycles,
                store_digest(arena, &explorer->base->text), store_digest(arena, &model));
    ARRAY_EACH (code, explorer->study->codes)
        text_format(&text, " program=%s/%u", store_digest(arena, &code->bytes), code->level);
    ARRAY_EACH (module, modules)
        text_format(&text, " module=%s", store_digest(arena, &module->bytes));
    return text_string(&text);
}

/* The modules lie beside the designs, where ttacc finds them. */
static bool open_folder(const Explorer *explorer)
{
    Arena *arena = explorer->arena;
    Diagnostics *diagnostics = explorer->diagnostics;
    const char *folder = explorer->options->folder, *designs = path_join(arena, folder, "designs"),
               *store = path_join(arena, folder, "results.sqlite");
    if (!path_exists(store) && (path_exists(path_join(arena, folder, "index.html")) ||
                                path_exists(path_join(arena, folder, "results.csv")) || path_exists(designs)))
        return diagnostics_error(diagnostics, (Place){folder, 0},
                                 "an exploration would replace files of this folder; name another");
    ModuleFiles modules = {0};
    explorer->study->runner.folder = folder;
    return modules_gather(arena, explorer->base->machine, &modules, diagnostics) &&
           folder_make(folder, diagnostics) &&
           (explorer->study->store =
                store_open(arena, store, describe_settings(explorer, modules), diagnostics)) &&
           folder_make(designs, diagnostics) && modules_write(arena, modules, designs, diagnostics);
}

static bool record(Explorer *explorer, const Adf *adf, const Trial *trial, const char *edits,
                   const Measurement *measured)
{
    Arena *arena = explorer->arena;
    const ExploreOptions *options = explorer->options;
    Design design = {.adf_path = arena_format(arena, "designs/%04u.adf", explorer->texts.count),
                     .parent = trial ? trial->parent : NO_ID,
                     .title = trial ? trial->title : "the base",
                     .edits = arena_string(arena, edits),
                     .summary = machine_summary(arena, adf->machine),
                     .status = measured->status,
                     .message = arena_string(arena, measured->message),
                     .is_ok = measured->is_ok,
                     .is_unexpected = measured->is_unexpected,
                     .cycles = measured->cycles,
                     .instructions = measured->instructions,
                     .area = round(measured->area),
                     .energy = measured->energy,
                     .instruction_bits = measured->cost.instruction_bits};
    design.is_within_limits = (options->most_area == 0 || design.area <= options->most_area) &&
                              (options->most_cycles == 0 || (double)design.cycles <= options->most_cycles);
    Text text = {.arena = arena};
    text_append_bytes(&text, adf->text.bytes, adf->text.length);
    ARRAY_PUSH(arena, explorer->texts, text);
    ARRAY_PUSH(arena, explorer->exploration->designs, design);
    search_add(explorer->search, trial, measured);
    return file_write(path_join(arena, options->folder, design.adf_path), text.bytes, text.length,
                      explorer->diagnostics);
}

static bool publish(const Explorer *explorer)
{
    exploration_mark_front(explorer->exploration);
    Text csv = {.arena = arena_create()};
    exploration_format_csv(explorer->exploration, &csv);
    bool written = file_write(path_join(explorer->arena, explorer->options->folder, "results.csv"), csv.bytes,
                              csv.length, explorer->diagnostics);
    arena_destroy(csv.arena);
    return written && explorer->options->on_progress(explorer->options->context, explorer->exploration);
}

static bool is_new(Explorer *explorer, const Adf *adf)
{
    const char *digest = store_digest(explorer->arena, &adf->text);
    bool was_seen = map_get_name(&explorer->seen, digest) != NO_ID;
    map_put_name(&explorer->seen, digest, 0);
    return !was_seen;
}

/* A trial that gives no machine for C, or one that was seen before, costs nothing of the budget. */
static bool run_batch(Explorer *explorer, Arena *scratch, uint32_t size, bool *is_exhausted)
{
    Trial *trials = ARENA_NEW(scratch, Trial, size);
    Adf *adfs = ARENA_NEW(scratch, Adf, size);
    const char **edits = ARENA_NEW(scratch, const char *, size);
    uint32_t count = 0;
    while (count < size && search_next(explorer->search, &trials[count])) {
        Adf parent = {explorer->base->machine, explorer->texts.items[trials[count].parent]};
        edits[count] = changes_apply(scratch, &parent, trials[count].steps, &adfs[count]);
        count += is_new(explorer, &adfs[count]);
    }
    *is_exhausted = count == 0;
    Measurement *measurements = ARENA_NEW(scratch, Measurement, count);
    if (!study_measure(scratch, explorer->study, adfs, count, measurements, explorer->diagnostics))
        return false;
    for (uint32_t i = 0; i < count; i++)
        if (!record(explorer, &adfs[i], &trials[i], edits[i], &measurements[i]))
            return false;
    return *is_exhausted || publish(explorer);
}

bool explore(Arena *arena, Study *study, const Adf *base, const ExploreOptions *options,
             Exploration *exploration, Diagnostics *diagnostics)
{
    *exploration = (Exploration){.folder = options->folder, .study = study};
    Explorer explorer = {.arena = arena,
                         .study = study,
                         .base = base,
                         .options = options,
                         .exploration = exploration,
                         .diagnostics = diagnostics,
                         .search = search_create(arena, options),
                         .seen = {.arena = arena}};
    is_new(&explorer, base);
    bool healthy = study_check_portable(study, diagnostics) && open_folder(&explorer) &&
                   study_begin(arena, study, base, diagnostics) &&
                   record(&explorer, base, NULL, "", &study->base) && publish(&explorer);
    for (bool is_exhausted = false;
         healthy && !is_exhausted && exploration->designs.count < options->budget;) {
        Arena *scratch = arena_create();
        uint32_t left = options->budget - exploration->designs.count;
        healthy = run_batch(&explorer, scratch, left < options->batch_size ? left : options->batch_size,
                            &is_exhausted);
        arena_destroy(scratch);
    }
    store_close(study->store);
    study->store = NULL;
    return healthy;
}

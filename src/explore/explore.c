/* The rounds of an exploration, and its folder. */
#include "explore/explore.h"

#include "explore/search.h"
#include "suite/modules.h"
#include "support/file.h"
#include "support/paths.h"
#include "support/quote.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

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

static bool shows_in_bitcode(const char *flag)
{
    return flag[0] == '-' && flag[1] && strchr("ODI", flag[1]);
}

/* All that the measurements and the course of the search depend on. */
static StoreSettings describe_settings(const Explorer *explorer, FileSet modules)
{
    Arena *arena = explorer->arena;
    const ExploreOptions *options = explorer->options;
    Text text = {.arena = arena}, model = {.arena = arena};
    cost_model_format(explorer->study->model, &model);
    const char *course = arena_format(
        arena, "seed=%" PRIu64 " batch=%u max-area=%.17g max-cycles=%.17g base=%s%s", options->seed,
        options->batch_size, options->most_area, options->most_cycles,
        store_digest(arena, &explorer->base->text), options->ranks_by_time ? " objective=time" : "");
    text_format(&text, "cost=%s", store_digest(arena, &model));
    ARRAY_EACH (code, explorer->study->codes) {
        text_format(&text, " program=%s/%u", store_digest(arena, &code->bytes), code->request.compile.level);
        ARRAY_EACH (flag, code->flags)
            if (!shows_in_bitcode(*flag))
                text_format(&text, " flag=%s", *flag);
        if (code->profile.length)
            text_format(&text, " profile=%s", store_digest(arena, &code->profile));
        ARRAY_EACH (argument, code->input.arguments)
            text_format(&text, " argument=%s", quote_shell(arena, *argument));
        if (code->input.memory_model)
            text_format(&text, " memory=%s", quote_shell(arena, code->input.memory_model));
        if (code->input.standard_input.length)
            text_format(&text, " stdin=%s", store_digest(arena, &code->input.standard_input));
        ARRAY_EACH (file, code->input.files)
            text_format(&text, " input=%s/%s", file->name, store_digest(arena, &file->bytes));
    }
    ARRAY_EACH (module, modules)
        text_format(&text, " module=%s", store_digest(arena, &module->bytes));
    return (StoreSettings){course, text_string(&text), explorer->study->codes};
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
    FileSet modules = {0};
    explorer->study->runner.folder = folder;
    if (!modules_gather(arena, explorer->base->machine, &modules, diagnostics))
        return false;
    StoreSettings settings = describe_settings(explorer, modules);
    return folder_make(folder, diagnostics) &&
           (explorer->study->store = store_open(arena, folder, &settings, diagnostics)) &&
           folder_make(designs, diagnostics) && file_set_write(modules, designs, diagnostics);
}

static bool record(Explorer *explorer, const Adf *adf, const Trial *trial, const char *edits,
                   const Measurement *measured)
{
    Arena *arena = explorer->arena;
    const ExploreOptions *options = explorer->options;
    Design design = {.adf_path = design_path(arena, explorer->texts.count),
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
                     .instruction_bits = measured->cost.instruction_bits,
                     .core_area = round(measured->cost.core_area),
                     .data_memory_area = measured->cost.data_memory_area,
                     .period_ns = measured->cost.period_ns,
                     .duration = search_duration(options, measured)};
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

typedef struct {
    Arena *arena;
    Trial *trials;
    Adf *adfs;
    const char **edits;
    uint32_t count;
} Batch;

static Batch batch_create(uint32_t size)
{
    Arena *arena = arena_create();
    return (Batch){arena, ARENA_NEW(arena, Trial, size), ARENA_NEW(arena, Adf, size),
                   ARENA_NEW(arena, const char *, size), 0};
}

/* Measures it and destroys it. */
static bool finish_batch(Explorer *explorer, Batch batch)
{
    Measurement *measurements = ARENA_NEW(batch.arena, Measurement, batch.count);
    bool healthy = study_measure(batch.arena, explorer->study, batch.adfs, batch.count, measurements,
                                 explorer->diagnostics);
    for (uint32_t i = 0; healthy && i < batch.count; i++)
        healthy = record(explorer, &batch.adfs[i], &batch.trials[i], batch.edits[i], &measurements[i]);
    arena_destroy(batch.arena);
    return healthy && (batch.count == 0 || publish(explorer));
}

/* Those of another release keep their numbers, whatever the budget. */
static bool run_earlier_designs(Explorer *explorer)
{
    EarlierDesigns designs = {0};
    bool healthy = store_list_earlier(explorer->study->store, &designs, explorer->diagnostics);
    for (uint32_t next = 0; healthy && next < designs.count;) {
        Batch batch = batch_create(explorer->options->batch_size);
        for (; batch.count < explorer->options->batch_size && next < designs.count; batch.count++) {
            const EarlierDesign *design = &designs.items[next++];
            if (!adf_parse(batch.arena, explorer->base->machine->path, design->adf, &batch.adfs[batch.count],
                           explorer->diagnostics)) {
                arena_destroy(batch.arena);
                return diagnostics_error(explorer->diagnostics, (Place){explorer->options->folder, 0},
                                         "those errors are in %s", design_path(explorer->arena, next));
            }
            is_new(explorer, &batch.adfs[batch.count]);
            batch.trials[batch.count] =
                (Trial){.parent = design->parent, .title = design->title, .lesson = design->title};
            batch.edits[batch.count] = design->edits;
        }
        healthy = finish_batch(explorer, batch);
    }
    return healthy;
}

/* A trial that gives no machine for C, or one that was seen before, costs nothing of the budget. */
static Batch choose_batch(Explorer *explorer, uint32_t size)
{
    Batch batch = batch_create(size);
    while (batch.count < size && search_next(explorer->search, &batch.trials[batch.count])) {
        const Trial *trial = &batch.trials[batch.count];
        Adf parent = {explorer->base->machine, explorer->texts.items[trial->parent]};
        batch.edits[batch.count] =
            changes_apply(batch.arena, &parent, trial->steps, &batch.adfs[batch.count]);
        batch.count += is_new(explorer, &batch.adfs[batch.count]);
    }
    return batch;
}

bool explore(Arena *arena, Study *study, const Adf *base, const ExploreOptions *options,
             Exploration *exploration, Diagnostics *diagnostics)
{
    *exploration =
        (Exploration){.folder = options->folder, .study = study, .ranks_by_time = options->ranks_by_time};
    Explorer explorer = {.arena = arena,
                         .study = study,
                         .base = base,
                         .options = options,
                         .exploration = exploration,
                         .diagnostics = diagnostics,
                         .search = search_create(arena, options),
                         .seen = {.arena = arena}};
    is_new(&explorer, base);
    bool healthy = (!options->ranks_by_time ||
                    core_build(arena, base->machine, &(CoreOptions){.omits_undefined = true}, diagnostics)) &&
                   study_check_portable(study, diagnostics) && open_folder(&explorer) &&
                   study_begin(arena, study, base, diagnostics) &&
                   record(&explorer, base, NULL, "", &study->base) && publish(&explorer) &&
                   run_earlier_designs(&explorer);
    for (bool is_exhausted = false;
         healthy && !is_exhausted && exploration->designs.count < options->budget;) {
        uint32_t left = options->budget - exploration->designs.count;
        Batch batch = choose_batch(&explorer, left < options->batch_size ? left : options->batch_size);
        is_exhausted = batch.count == 0;
        healthy = finish_batch(&explorer, batch);
    }
    if (healthy && options->confirms_front)
        healthy = exploration_confirm_front(exploration, diagnostics) && publish(&explorer);
    store_close(study->store);
    study->store = NULL;
    return healthy;
}

/* Only the simulator's own thread touches blocks and slots. The other gets one region at a time, and all that
 * passes between them is that region and the flag that says it is done. */
#include "sim/translator/translator.h"

#include "sim/module.h"
#include "support/parallel.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>

enum {
    DEFAULT_THRESHOLD = 20000,
    POLL_LIMIT_CYCLES = 1 << 18,

    /* Translations are merged once the run has left them so many thresholds of times, and again at each such
     * factor more. */
    MERGE_THRESHOLDS = 200,
    MERGE_FACTOR = 16,

    /* A shorter run would be over before LLVM has loaded. */
    START_CYCLES = 1 << 24,
    START_CYCLES_ON_ONE_CORE = 1 << 28,
};

struct Translator {
    Simulator *simulator;
    uint64_t threshold, poll_cycle, poll_interval_cycles;
    uint64_t exit_count, merge_exit_count; /* from translated code */
    uint32_t region_count;
    bool has_failed;

    const Lifter *lifter;
    void *lifter_state;
    Region *region; /* that the thread is translating, or NULL */
    pthread_t thread;
    atomic_bool is_done;
};

static const Lifter *load_lifter(void)
{
    return module_symbol("ttasim-translator", "lifter");
}

bool translator_open(Simulator *simulator, Diagnostics *diagnostics)
{
    const SimulatorOptions *options = &simulator->options;
    if (options->engine == ENGINE_INTERPRET || options->engine == ENGINE_RTL)
        return true;
    Translator *translator = simulator->translator = ARENA_NEW(simulator->arena, Translator, 1);
    translator->simulator = simulator;
    translator->threshold =
        options->translation_threshold ? options->translation_threshold : DEFAULT_THRESHOLD;
    translator->poll_interval_cycles =
        MIN(translator->threshold, POLL_LIMIT_CYCLES / BLOCK_LIMIT_INSTRUCTIONS) * BLOCK_LIMIT_INSTRUCTIONS;
    translator->merge_exit_count = MIN(translator->threshold, UINT32_MAX) * MERGE_THRESHOLDS;
    if (options->engine == ENGINE_TRANSLATE)
        simulator->hand_over_count = translator->threshold;
    if (!options->translation_threshold)
        translator->poll_cycle = parallel_core_count() > 1 ? START_CYCLES : START_CYCLES_ON_ONE_CORE;
    if (options->engine == ENGINE_TRANSLATE && !(translator->lifter = load_lifter()))
        return diagnostics_error(diagnostics, NOWHERE,
                                 "cannot load the translator (%s); use --engine interpret", dlerror());
    return true;
}

void translator_close(Translator *translator)
{
    if (translator && translator->region) {
        pthread_join(translator->thread, NULL);
        arena_destroy(translator->region->arena);
    }
    if (translator && translator->lifter)
        translator->lifter->release(translator->lifter_state);
}

void translator_abandon(Translator *translator)
{
    if (translator && translator->region)
        pthread_detach(translator->thread);
}

bool translator_is_working(const Translator *translator)
{
    return translator && translator->region && !atomic_load(&translator->is_done);
}

static void *translate(void *context)
{
    Translator *translator = context;
    Region *region = translator->region;
    if (translator->lifter || (translator->lifter = load_lifter()))
        translator->lifter->translate(&translator->lifter_state, region);
    else
        region->error = arena_format(region->arena, "%s", dlerror());
    atomic_store(&translator->is_done, true);
    return NULL;
}

static void log_region(const Translator *translator, const Region *region)
{
    FILE *log = translator->simulator->options.translation_log;
    if (!log)
        return;
    fprintf(log, "translation %u, cycle %" PRIu64 ", %u steps: %s; blocks at", region->number,
            translator->simulator->deadline - translator->simulator->frame.budget, region->step_count,
            region->code    ? "done"
            : region->error ? region->error
                            : "skipped");
    ARRAY_EACH (entry, region->blocks)
        fprintf(log, " %u", entry->block->address);
    fputc('\n', log);
}

static void install(Translator *translator)
{
    Region *region = translator->region;
    ARRAY_EACH (entry, region->blocks) {
        entry->block->native = region->code;
        entry->block->native_entry = entry - region->blocks.items;
        entry->block->leave_at = region->code ? 0 : UINT64_MAX;
    }
    log_region(translator, region);
    translator->has_failed |= region->error != NULL;
    translator->region = NULL;
    arena_destroy(region->arena);
}

/* Returns whether there is a region to translate. */
static bool begin_region(Translator *translator, Region *region)
{
    const SimulatorOptions *options = &translator->simulator->options;
    if (!(translator->region = region))
        return false;
    uint32_t number = translator->region->number = ++translator->region_count;
    if (number < options->first_skipped_translation || number > options->last_skipped_translation)
        return true;
    install(translator);
    return false;
}

static Region *merge_if_due(Translator *translator)
{
    if (translator->exit_count < translator->merge_exit_count)
        return NULL;
    translator->merge_exit_count = translator->exit_count * MERGE_FACTOR;
    return region_merge(translator->simulator);
}

static void translate_now(Translator *translator, Region *region)
{
    if (begin_region(translator, region)) {
        translate(translator);
        install(translator);
    }
}

static void start_thread(Translator *translator)
{
    sigset_t all, before;
    sigfillset(&all);
    atomic_store(&translator->is_done, false);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int failure = pthread_create(&translator->thread, NULL, translate, translator);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (failure) {
        translator->region->error = "cannot start a thread";
        install(translator);
    }
}

static void poll_thread(Translator *translator)
{
    if (translator->region && atomic_load(&translator->is_done)) {
        pthread_join(translator->thread, NULL);
        install(translator);
    }
    if (translator->region || translator->has_failed)
        return;
    Region *region = region_select(translator->simulator, NULL, translator->threshold);
    if (begin_region(translator, region ? region : merge_if_due(translator)))
        start_thread(translator);
}

static Block *run_blocks(Translator *translator, Block *block)
{
    Frame *frame = &translator->simulator->frame;
    while (block && block->length && block->length <= frame->budget) {
        if (block->native) {
            block = block->native(frame, block);
            translator->exit_count += !block || block->length <= frame->budget;
            if (!block && !frame->fault_step)
                block = blocks_follow(translator->simulator, frame->unresolved);
        } else if (block->count >= block->leave_at) {
            /* Blocks that are not yet hot come along, since they are likely to be parts of the same loop. */
            translate_now(translator,
                          region_select(translator->simulator, block, (translator->threshold - 1) / 8 + 1));
        } else {
            block = interpret(frame, block);
        }
    }
    return block;
}

Block *translator_run(Translator *translator, Block *block)
{
    Simulator *simulator = translator->simulator;
    uint64_t cycle = simulator->outcome.cycles;
    if (simulator->options.engine == ENGINE_AUTO) {
        if (cycle >= translator->poll_cycle) {
            poll_thread(translator);
            translator->poll_cycle = cycle + translator->poll_interval_cycles;
        }
    } else {
        translate_now(translator, merge_if_due(translator));
    }
    simulator->frame.budget = MIN(simulator->frame.budget, (int64_t)translator->poll_interval_cycles);
    simulator->deadline = cycle + simulator->frame.budget;
    return run_blocks(translator, block);
}

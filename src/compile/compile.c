/* From bitcode to a checked program, and again with less code if that does not fit. */
#include "cfg/print.h"
#include "compile/abi.h"
#include "compile/debug/describe.h"
#include "compile/ir/passes.h"
#include "compile/ir/tuning.h"
#include "compile/ir/vectors/vectors.h"
#include "compile/marks.h"
#include "compile/select/selection.h"
#include "program/checker.h"
#include "support/bits.h"
#include "support/crash.h"

#include <llvm-c/BitReader.h>
#include <malloc.h>
#include <string.h>

const char *compile_optimisation_name(uint32_t index)
{
    static const char *const NAMES[] = {
#define OPTIMISATION(NAME, name) name,
#include "compile/optimisations.def"
#undef OPTIMISATION
    };
    return index < COUNT_OF(NAMES) ? NAMES[index] : NULL;
}

const char *compile_pass_name(uint32_t index)
{
    uint32_t ir_pass_count = 0;
    while (ir_pass_name(ir_pass_count))
        ir_pass_count++;
    return index == ir_pass_count ? "select" : ir_pass_name(index);
}

Text *dump_after(const Compilation *compilation, const char *pass)
{
    const SchedulerOptions *options = &compilation->options->scheduler;
    if (!options_print_after(options, pass))
        return NULL;
    text_format(options->dump, "; after %s\n", pass);
    return options->dump;
}

void remark_emulation(Compilation *compilation, Place place, const char *operation, const char *means)
{
    options_remark_emulation(&compilation->scheduling, compilation->diagnostics, place, operation, means);
}

static void switch_optimisations(Compilation *compilation)
{
    compilation->scheduling = compilation->options->scheduler;
    compilation->scheduling.is_unoptimised = compilation->level == LEVEL_O0;
    compilation->scheduling.optimises_for_size = compilation->level == LEVEL_OS;
    for (Optimisation id = 0; id < OPTIMISATION_COUNT; id++)
        compilation->enables[id] = !switches_disable(
            &compilation->scheduling, id < MACHINE_OPTIMISATION_COUNT
                                          ? scheduler_optimisation_name(id)
                                          : compile_optimisation_name(id - MACHINE_OPTIMISATION_COUNT));
}

static void note_unoptimised(Compilation *compilation)
{
    DEFINITIONS_EACH(function, compilation->ir.module)
    if (has_attribute(function, "optnone") && compilation->level != LEVEL_O0) {
        diagnostics_add(
            compilation->diagnostics, SEVERITY_NOTE, value_place(compilation->arena, function),
            "'%s' is marked optnone, so it will be slow; clang marks all code so unless it is given -O2",
            source_name(function));
        return;
    }
}

static bool build_machine_module(Compilation *compilation, const Bitcode *bitcode, MachineModule *module)
{
    LLVMContextRef context = create_llvm_context(compilation->diagnostics);
    LLVMMemoryBufferRef buffer =
        LLVMCreateMemoryBufferWithMemoryRange(bitcode->bytes, bitcode->length, "program", false);
    LLVMModuleRef source;
    if (!LLVMParseBitcodeInContext2(context, buffer, &source)) {
        compilation->ir = ir_open(source);
        ShimTarget description = describe_target(
            &compilation->target, compilation->level != LEVEL_O0, compilation->level == LEVEL_OS,
            compilation->enables[OPTIMISE_UNROLL] && compilation->growth > 0);
        description.data_layout = abi_data_layout(compilation->abi);
        find_vector_units(compilation);
        description.vectors = describe_vectors(compilation);
        compilation->generator = shim_create_target_machine(&description);
        note_unoptimised(compilation);
        compilation->scratch = arena_create();
        compilation->description =
            describe_source(compilation->arena, &compilation->ir,
                            compilation->options->describes_locals && compilation->level == LEVEL_O0);
        optimise_program(compilation);
        mark_emulating_helpers(compilation);
        if (!compilation->diagnostics->error_count)
            select_program(compilation, module);
        arena_destroy(compilation->scratch);
        ir_close(&compilation->ir);
        LLVMDisposeTargetMachine(compilation->generator);
    }
    LLVMDisposeMemoryBuffer(buffer);
    LLVMContextDispose(context);
    /* The scheduler's threads have heaps of their own, and would not reuse what LLVM has just freed. */
    malloc_trim(0);
    return !compilation->diagnostics->error_count;
}

static ScheduleStatus attempt(Compilation *compilation, const Bitcode *bitcode, Program *program)
{
    switch_optimisations(compilation);
    compilation->target = *target_create(compilation->arena, compilation->machine, NULL);
    MachineModule module;
    if (!build_machine_module(compilation, bitcode, &module))
        return SCHEDULE_FAILED;
    Text *dump = dump_after(compilation, "select");
    if (dump)
        module_print(compilation->machine, &module, NULL, dump);
    return scheduler_run(compilation->arena, compilation->machine, &module, &compilation->scheduling, program,
                         compilation->diagnostics);
}

static void truncate_text(Text *text, size_t length)
{
    if (text && text->bytes)
        text->bytes[text->length = length] = '\0';
}

static bool check_result(const Program *program, Diagnostics *diagnostics)
{
    if (program_check(program, diagnostics))
        return true;
    diagnostics_add(diagnostics, SEVERITY_NOTE, NOWHERE,
                    "unless inline assembly breaks this rule, it is an internal error; %s", crash_remedy);
    return false;
}

/* How much of its speed a program gives up for size. */
typedef struct {
    double growth, cold_share; /* see Compilation */
} Thrift;

/* Each step makes less code, as a rule: cold functions shrink first, and then the coldest inlining and
 * unrolling go. After the last comes -Os. */
static const Thrift RETREATS[] = {
    {.growth = 1},
    {.growth = 1, .cold_share = 0.002},
    {.growth = 1, .cold_share = 0.03},
    {.growth = 0.6, .cold_share = 0.1},
    {.growth = 0.35, .cold_share = 0.15},
    {.growth = 0.2, .cold_share = 0.15},
    {.growth = 0.1, .cold_share = 0.2},
    {.growth = 0, .cold_share = 0.2},
    {.growth = 0, .cold_share = 0.4},
    {.growth = 0, .cold_share = 0.7},
};
enum { LAST_RETREAT = COUNT_OF(RETREATS) };

typedef struct {
    const Machine *machine;
    const Bitcode *bitcode;
    const CompileOptions *options;
    Program *program;
    size_t text_lengths[3]; /* before the first attempt */
    /* Of the latest attempt: */
    uint32_t retreat;
    Arena *arena;
    Diagnostics messages;
    Compilation compilation;
    ScheduleStatus status;
} Attempts;

static double growth_at(OptimisationLevel level)
{
    return level == LEVEL_O3 ? 1 : level == LEVEL_O2 ? O2_GROWTH : 0;
}

/* Drops all that the attempt before has left. Returns false if the program is too large. */
static bool attempt_retreat(Attempts *attempts, uint32_t retreat)
{
    const CompileOptions *options = attempts->options;
    Text *texts[] = {options->scheduler.dump, options->scheduler.graphviz, options->scheduler.map};
    for (size_t index = 0; index < COUNT_OF(texts); index++)
        if (attempts->arena)
            truncate_text(texts[index], attempts->text_lengths[index]);
        else if (texts[index])
            attempts->text_lengths[index] = texts[index]->length;
    arena_destroy(attempts->arena);
    attempts->retreat = retreat;
    attempts->arena = arena_create();
    attempts->messages = (Diagnostics){.arena = attempts->arena};
    Thrift thrift = retreat == LAST_RETREAT ? (Thrift){0} : RETREATS[retreat];
    attempts->compilation = (Compilation){.arena = attempts->arena,
                                          .diagnostics = &attempts->messages,
                                          .machine = attempts->machine,
                                          .options = options,
                                          .abi = attempts->bitcode->abi,
                                          .level = retreat == LAST_RETREAT ? LEVEL_OS : options->level,
                                          .growth = MIN(thrift.growth, growth_at(options->level)),
                                          .cold_share = thrift.cold_share};
    attempts->status = attempt(&attempts->compilation, attempts->bitcode, attempts->program);
    return attempts->status == SCHEDULE_DONE || attempts->status == SCHEDULE_FAILED;
}

/* Ends with the attempt that fits and gives up least, as far as bisection finds it; or else with -Os. */
static void retreat_until_it_fits(Attempts *attempts)
{
    uint32_t too_large = 0, fitting = LAST_RETREAT;
    while (fitting - too_large > 1) {
        uint32_t middle = (too_large + fitting) / 2;
        *(attempt_retreat(attempts, middle) ? &fitting : &too_large) = middle;
    }
    if (attempts->retreat != fitting)
        attempt_retreat(attempts, fitting);
}

bool compile_program(Arena *arena, const Machine *machine, const Bitcode *bitcode,
                     const CompileOptions *options, Program *program, Diagnostics *diagnostics)
{
    Attempts attempts = {.machine = machine, .bitcode = bitcode, .options = options, .program = program};
    bool fits = attempt_retreat(&attempts, 0);
    const char *memory = attempts.status == SCHEDULE_DATA_TOO_LARGE ? "data" : "instruction";
    if (!fits && options->level != LEVEL_OS && options->level != LEVEL_O0)
        retreat_until_it_fits(&attempts);
    resolve_marks(&attempts.compilation, attempts.status == SCHEDULE_DONE ? program : NULL);
    if (attempts.status == SCHEDULE_DONE && options->scheduler.wants_remarks)
        remark_unused_operations(&attempts.compilation, program);
    arena_adopt(arena, attempts.arena);
    diagnostics_merge(diagnostics, &attempts.messages);
    if (attempts.status != SCHEDULE_DONE)
        return false;
    program->debug = attempts.compilation.description->info;
    if (!fits)
        diagnostics_add(diagnostics, SEVERITY_NOTE, NOWHERE,
                        "the program did not fit in the %s memory, so %s", memory,
                        attempts.retreat == LAST_RETREAT ? "it was compiled as with -Os"
                                                         : "its colder parts were compiled for size");
    return check_result(program, diagnostics);
}

/* From bitcode to a checked program, and again with less code if that does not fit. */
#include "cfg/print.h"
#include "compile/abi.h"
#include "compile/ir/passes.h"
#include "compile/select/selection.h"
#include "program/checker.h"
#include "support/crash.h"

#include <llvm-c/BitReader.h>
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
    static const char *const NAMES[] = {"link",    "simplify",           "inline", "unroll",
                                        "emulate", "strength-reduction", "select"};
    return index < COUNT_OF(NAMES) ? NAMES[index] : NULL;
}

Text *dump_after(const Compilation *compilation, const char *pass)
{
    const SchedulerOptions *options = &compilation->options->scheduler;
    if (!options->print_after || !options->dump ||
        (strcmp(options->print_after, pass) != 0 && strcmp(options->print_after, "all") != 0))
        return NULL;
    text_format(options->dump, "; after %s\n", pass);
    return options->dump;
}

void remark_emulation(Compilation *compilation, Place place, const char *operation, const char *means)
{
    if (!compilation->options->scheduler.wants_remarks || !place.line)
        return;
    const char *key = arena_format(compilation->arena, "%s:%u:%s", place.file, place.line, means);
    if (map_get_name(&compilation->remarks, key) == NO_ID)
        diagnostics_add(compilation->diagnostics, SEVERITY_REMARK, place, "%s is emulated by %s", operation,
                        means);
    map_put_name(&compilation->remarks, key, 0);
}

/* Returns those that are the scheduler's. */
static StringArray switch_optimisations(Compilation *compilation)
{
    StringArray others = {0};
    for (Optimisation optimisation = 0; optimisation < OPTIMISATION_COUNT; optimisation++)
        compilation->enables[optimisation] = compilation->level != LEVEL_O0;
    ARRAY_EACH (name, compilation->options->scheduler.disabled) {
        Optimisation optimisation = 0;
        while (optimisation < OPTIMISATION_COUNT &&
               strcmp(compile_optimisation_name(optimisation), *name) != 0)
            optimisation++;
        if (optimisation < OPTIMISATION_COUNT)
            compilation->enables[optimisation] = false;
        else
            ARRAY_PUSH(compilation->arena, others, *name);
    }
    return others;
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
        target_open(&compilation->target, compilation->abi, compilation->level,
                    compilation->enables[OPTIMISE_UNROLL] && compilation->growth > 0);
        note_unoptimised(compilation);
        link_program(compilation);
        if (!compilation->diagnostics->error_count)
            optimise_program(compilation);
        if (!compilation->diagnostics->error_count)
            select_program(compilation, module);
        ir_close(&compilation->ir);
        target_close(&compilation->target);
    }
    LLVMDisposeMemoryBuffer(buffer);
    LLVMContextDispose(context);
    return !compilation->diagnostics->error_count;
}

static ScheduleStatus attempt(Compilation *compilation, const Bitcode *bitcode, Program *program)
{
    SchedulerOptions options = compilation->options->scheduler;
    options.sequential |= compilation->level == LEVEL_O0;
    options.optimises_for_size = compilation->level == LEVEL_OS;
    options.disabled = switch_optimisations(compilation);
    target_survey(compilation->arena, compilation->machine, &compilation->target);
    MachineModule module;
    if (!build_machine_module(compilation, bitcode, &module))
        return SCHEDULE_FAILED;
    Text *dump = dump_after(compilation, "select");
    if (dump)
        machine_module_print(compilation->machine, &module, dump);
    return scheduler_run(compilation->arena, compilation->machine, &module, &options, program,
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

bool compile_program(Arena *arena, const Machine *machine, const Bitcode *bitcode,
                     const CompileOptions *options, Program *program, Diagnostics *diagnostics)
{
    /* Less growth drops the coldest inlining and unrolling first. */
    static const struct {
        OptimisationLevel level;
        double growth;
        const char *note;
    } RETREATS[] = {{LEVEL_O3, 1, NULL},
                    {LEVEL_O2, 0.3, "only its hottest parts were inlined and unrolled"},
                    {LEVEL_O1, 0, "nothing was inlined or unrolled for speed"},
                    {LEVEL_OS, 0, "it was compiled as with -Os"},
                    {LEVEL_O0, 0, NULL}};
    size_t first = 0;
    while (RETREATS[first].level != options->level)
        first++;
    Text *texts[] = {options->scheduler.dump, options->scheduler.graphviz, options->scheduler.map};
    size_t lengths[COUNT_OF(texts)];
    for (size_t index = 0; index < COUNT_OF(texts); index++)
        lengths[index] = texts[index] ? texts[index]->length : 0;

    for (size_t step = first;; step++) {
        Arena *own = arena_create();
        Diagnostics messages = {.arena = own};
        Compilation compilation = {.arena = own,
                                   .diagnostics = &messages,
                                   .machine = machine,
                                   .options = options,
                                   .abi = bitcode->abi,
                                   .level = RETREATS[step].level,
                                   .growth = RETREATS[step].growth,
                                   .remarks = {.arena = own}};
        ScheduleStatus status = attempt(&compilation, bitcode, program);
        if (status != SCHEDULE_CODE_TOO_LARGE || compilation.level == LEVEL_OS ||
            compilation.level == LEVEL_O0) {
            arena_adopt(arena, own);
            diagnostics_merge(diagnostics, &messages);
            if (status == SCHEDULE_DONE && step != first)
                diagnostics_add(diagnostics, SEVERITY_NOTE, NOWHERE,
                                "the program did not fit in the instruction memory, so %s",
                                RETREATS[step].note);
            return status == SCHEDULE_DONE && check_result(program, diagnostics);
        }
        arena_destroy(own);
        for (size_t index = 0; index < COUNT_OF(texts); index++)
            truncate_text(texts[index], lengths[index]);
    }
}

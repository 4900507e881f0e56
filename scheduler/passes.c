/* Every pass on machine IR, in order. */
#include "scheduler/passes.h"

#include "cfg/print.h"
#include "cfg/verify.h"
#include "program/assembly.h"
#include "scheduler/allocate/allocate.h"
#include "scheduler/emit/schedule_region.h"
#include "scheduler/overlap/delay_slots.h"
#include "scheduler/prepare/prepare.h"
#include "scheduler/select/select.h"
#include "scheduler/target/conditions.h"
#include "scheduler/validate/validate.h"
#include "support/crash.h"

#include <string.h>

/* What a pass leaves. */
typedef enum {
    FORM_GENERIC,   /* SSA, with operations that the machine may lack */
    FORM_SELECTED,  /* it lacks only comparisons */
    FORM_LOWERED,   /* it has them all */
    FORM_ALLOCATED, /* registers and slots in place of values */
    FORM_REGIONS,
    FORM_CODE,
} Form;

typedef struct {
    const char *name; /* for --print-after */
    Stage stage;
    uint32_t optimisation; /* that switches it, or ALWAYS */
    Form form;
    /* At most one of these. With none, the row only shows what its stage starts from. */
    SelectionPass *select;
    void (*run)(Function *function);
    void (*place)(Region *region);
    const char *ends; /* the group that it is the last of, which --print-after takes too; or NULL */
} Pass;

enum { ALWAYS = MACHINE_OPTIMISATION_COUNT };

static void simplify(Function *function)
{
    cfg_simplify(function->cfg);
}

/* clang-format off */
static const Pass PASSES[] = {
    {"build",             STAGE_SELECT,  ALWAYS,                     FORM_GENERIC,   .run = NULL},
    {"accesses",          STAGE_SELECT,  ALWAYS,                     FORM_GENERIC,   .select = lower_accesses},
    {"masks",             STAGE_SELECT,  OPTIMISE_MASKS,             FORM_GENERIC,   .select = drop_idle_masks},
    {"extensions",        STAGE_SELECT,  OPTIMISE_MASKS,             FORM_GENERIC,   .select = drop_needless_extensions},
    {"sign-tests",        STAGE_SELECT,  OPTIMISE_MASKS,             FORM_GENERIC,   .select = test_sign_bits},
    {"conditions",        STAGE_SELECT,  OPTIMISE_CONDITIONS,        FORM_GENERIC,   .select = shorten_conditions},
    {"scaled-indices",    STAGE_SELECT,  OPTIMISE_ADDRESSES,         FORM_GENERIC,   .select = share_scaled_indices},
    {"balance",           STAGE_SELECT,  OPTIMISE_BALANCE,           FORM_GENERIC,   .select = balance_chains},
    {"recurrences",       STAGE_SELECT,  OPTIMISE_BALANCE,           FORM_GENERIC,   .select = balance_recurrences},
    {"fuse",              STAGE_SELECT,  OPTIMISE_FUSE,              FORM_GENERIC,   .select = fuse_operations},
    {"expand",            STAGE_SELECT,  ALWAYS,                     FORM_SELECTED,  .select = expand_operations},
    {"late-masks",        STAGE_SELECT,  OPTIMISE_MASKS,             FORM_SELECTED,  .select = drop_idle_masks},
    {"early-loads",       STAGE_SELECT,  OPTIMISE_EARLY_LOADS,       FORM_SELECTED,  .select = mark_safe_loads},
    {"post-increment",    STAGE_SELECT,  OPTIMISE_POST_INCREMENT,    FORM_SELECTED,  .select = use_post_increments},
    {"addresses",         STAGE_SELECT,  OPTIMISE_ADDRESSES,         FORM_SELECTED,  .select = choose_short_constants},
    {"custom-chains",     STAGE_SELECT,  OPTIMISE_CUSTOM_OPERATIONS, FORM_SELECTED,  .select = match_custom_operations},
    {"tidy",              STAGE_SELECT,  ALWAYS,                     FORM_SELECTED,  .run = simplify},
    {"vector-spills",     STAGE_SELECT,  ALWAYS,                     FORM_SELECTED,  .run = spill_vectors},
    {"cfg",               STAGE_PREPARE, ALWAYS,                     FORM_SELECTED,  .run = NULL},
    {"convention",        STAGE_PREPARE, ALWAYS,                     FORM_SELECTED,  .run = apply_convention},
    {"comparisons",       STAGE_PREPARE, ALWAYS,                     FORM_LOWERED,   .select = lower_comparisons, .ends = "lower"},
    {"if-conversion",     STAGE_PREPARE, OPTIMISE_IF_CONVERSION,     FORM_LOWERED,   .run = convert_ifs},
    {"value-numbering",   STAGE_PREPARE, OPTIMISE_VALUE_NUMBERING,   FORM_LOWERED,   .select = number_values},
    {"steering",          STAGE_PREPARE, OPTIMISE_CONDITIONS,        FORM_LOWERED,   .select = steer_comparisons},
    {"late-selects",      STAGE_PREPARE, OPTIMISE_PORT_SELECTS,      FORM_LOWERED,   .select = sink_late_selects},
    {"selects",           STAGE_PREPARE, ALWAYS,                     FORM_LOWERED,   .select = lower_selects, .ends = "if-convert"},
    {"hardware-loops",    STAGE_PREPARE, OPTIMISE_HARDWARE_LOOPS,    FORM_LOWERED,   .run = count_loops},
    {"spare-multiplier",  STAGE_PREPARE, OPTIMISE_SPARE_MULTIPLIER,  FORM_LOWERED,   .select = use_spare_multiplier},
    {"constant-hoisting", STAGE_PREPARE, OPTIMISE_CONSTANT_HOISTING, FORM_LOWERED,   .run = hoist_constants},
    {"registers",         STAGE_PREPARE, ALWAYS,                     FORM_ALLOCATED, .run = allocate_registers},
    {"frame",             STAGE_PREPARE, ALWAYS,                     FORM_ALLOCATED, .run = build_frame, .ends = "allocate"},
    {"regions",           STAGE_PREPARE, ALWAYS,                     FORM_REGIONS,   .run = regions_form},
    {"placement",         STAGE_PLACE,   ALWAYS,                     FORM_CODE,      .place = region_schedule},
    {"delay-slots",       STAGE_FINISH,  OPTIMISE_DELAY_SLOTS,       FORM_CODE,      .run = overlap_regions},
    {"encode",            STAGE_FINISH,  ALWAYS,                     FORM_CODE,      .run = layout_encode},
};
/* clang-format on */

#define PASSES_EACH(pass) for (const Pass *pass = PASSES; pass < PASSES + COUNT_OF(PASSES); pass++)

/* After the table comes "schedule", which is the linked program. */
const char *scheduler_pass_name(uint32_t index)
{
    PASSES_EACH (pass) {
        if (!index--)
            return pass->name;
        if (pass->ends && !index--)
            return pass->ends;
    }
    return index ? NULL : "schedule";
}

static const char *find_missing_operation(const Function *function, Form form)
{
    const Target *target = function->target;
    CFG_EACH_STEP (id, step, function->cfg) {
        if (step->opcode == MACHINE_LOAD || step->opcode == MACHINE_STORE)
            return arena_format(function->arena, "n%u: an access has no operation", *id);
        if (step->opcode == MACHINE_OPERATION && !target_has(target, step->operation) &&
            (form != FORM_SELECTED || relation_of(target, step->operation) == RELATION_NONE))
            return arena_format(function->arena, "n%u: the machine has no '%s'", *id,
                                target_operation(target, step->operation)->name);
    }
    return NULL;
}

static void verify(Function *function, const Pass *pass)
{
    bool is_ssa = pass->form == FORM_GENERIC || pass->form == FORM_SELECTED || pass->form == FORM_LOWERED;
    const char *fault = cfg_verify(function->arena, function->cfg, is_ssa);
    if (!fault && pass->form != FORM_GENERIC)
        fault = find_missing_operation(function, pass->form);
    if (fault)
        diagnostics_error(&function->diagnostics, function->source->place,
                          "internal error in '%s' after the pass '%s': %s; %s", function->source->name,
                          pass->name, fault, crash_remedy);
}

static void print_move(const Target *target, const ScheduledMove *scheduled, Text *text)
{
    Move move = {.guard = scheduled->form ? NO_ID : scheduled->guard,
                 .destination = target_location(target, scheduled->destination)->terminal};
    if (scheduled->source == NO_ID)
        move.source.immediate = (Immediate){(uint64_t)scheduled->constant.number, NO_ID};
    else
        move.source = target_location(target, scheduled->source)->terminal;
    if (scheduled->starts)
        move.destination.operation = scheduled->starts->operation;
    assembly_format_move(target->machine, &move, text);
}

/* Addresses of code are not known yet. */
static void print_code(const Function *function, Text *text)
{
    text_format(text, "function %s\n", function->source->name);
    ARRAY_EACH (region, function->regions) {
        text_format(text, "n%u:\n", region->nodes.items[0]);
        ARRAY_EACH (instruction, region->layout->instructions) {
            text_append(text, instruction->assembly ? "  assembly" : "  ");
            ARRAY_EACH (move, instruction->moves) {
                text_append(text, move == instruction->moves.items ? "" : ", ");
                print_move(function->target, move, text);
            }
            text_append(text, " ;\n");
        }
    }
}

static void print(Function *function, const Pass *pass, const char *name)
{
    text_format(&function->dump, "# after %s\n", name);
    if (pass->form == FORM_CODE)
        print_code(function, &function->dump);
    else if (pass->form == FORM_REGIONS)
        regions_print(function, &function->dump);
    else
        cfg_print(function->cfg, function->target->register_names, &function->dump);
}

static void run(Function *function, const Pass *pass, bool is_on)
{
    const SchedulerOptions *options = function->backend->options;
    if (is_on && pass->select)
        selector_run(function, pass->select);
    else if (is_on && pass->run)
        pass->run(function);
    if (is_on && function->backend->verifies && !function->diagnostics.error_count && pass->form != FORM_CODE)
        verify(function, pass);
    if (pass->ends && options_print_after(options, pass->ends))
        print(function, pass, pass->ends);
    else if (options_print_after(options, pass->name))
        print(function, pass, pass->name);
}

static bool is_switched_on(const Function *function, const Pass *pass)
{
    return pass->optimisation == ALWAYS || function_optimises(function, pass->optimisation);
}

/* The regions' own passes have run before STAGE_FINISH, which only prints what they made. */
void passes_run(Function *function, Stage stage)
{
    Arena *scratch = arena_create();
    const Cfg *ssa = NULL;
    PASSES_EACH (pass) {
        if ((pass->stage != stage && (pass->stage != STAGE_PLACE || stage != STAGE_FINISH)) ||
            function->diagnostics.error_count || function->fault)
            continue;
        if (pass->run == allocate_registers && !function->is_trial)
            ssa = cfg_copy(scratch, function->cfg);
        run(function, pass, is_switched_on(function, pass));
        if (pass->run == build_frame && ssa)
            function->fault = validate_allocation(function, ssa);
    }
    arena_destroy(scratch);
}

void passes_place(Region *region)
{
    PASSES_EACH (pass)
        if (pass->place && is_switched_on(region->function, pass))
            pass->place(region);
}

bool passes_run_named(Function *function, const char *name)
{
    PASSES_EACH (pass)
        if (pass->form != FORM_CODE && !strcmp(pass->name, name)) {
            run(function, pass, true);
            return true;
        }
    return false;
}

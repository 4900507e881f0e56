/* Takes every function through the stages of passes.c. Functions are done level by level up the call graph,
 * so that a caller knows which registers its callees really write. Within a level they go in batches, in
 * which first functions and then regions run in parallel; only a function's results outlive its batch. */
#include "scheduler/scheduler.h"

#include "cfg/print.h"
#include "program/assembly.h"
#include "program/join.h"
#include "scheduler/emit/schedule_region.h"
#include "scheduler/link/link.h"
#include "scheduler/module/call_graph.h"
#include "scheduler/module/data_layout.h"
#include "scheduler/module/profile.h"
#include "scheduler/passes.h"
#include "scheduler/region/region.h"
#include "scheduler/trials.h"
#include "scheduler/tuning.h"
#include "scheduler/validate/validate.h"
#include "support/crash.h"
#include "support/parallel.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static Backend create_backend(const Target *target, MachineModule *module, const SchedulerOptions *options,
                              Diagnostics *diagnostics)
{
    const char *verifies = getenv("TTA_VERIFY_PASSES");
    return (Backend){.target = target,
                     .module = module,
                     .options = options,
                     .diagnostics = diagnostics,
                     .verifies = verifies && !strcmp(verifies, "1")};
}

bool scheduler_select(const Target *target, MachineModule *module, uint32_t id,
                      const SchedulerOptions *options, Diagnostics *diagnostics)
{
    Backend backend = create_backend(target, module, options, diagnostics);
    Function function = function_create(&backend, id);
    MachineFunction source = *function.source; /* which moves when a routine is added */
    function.source = &source;
    function.switches = switches_enabled(options);
    function_begin_attempt(&function);
    passes_run(&function, STAGE_SELECT);
    module->functions.items[id].body = cfg_copy(module->arena, function.cfg);
    diagnostics_merge(diagnostics, &function.diagnostics);
    if (options->dump)
        text_append(options->dump, text_string(&function.dump));
    function_end_attempt(&function);
    return !function.diagnostics.error_count;
}

static void prepare_function(void *context, uint32_t index)
{
    Function *function = ((Function **)context)[index];
    function_begin_attempt(function);
    passes_run(function, STAGE_PREPARE);
}

static void schedule_region(void *context, uint32_t index)
{
    passes_place(((Region **)context)[index]);
}

static void remark_on_function(Function *function)
{
    const Cfg *cfg = function->cfg;
    ARRAY_EACH (loop, cfg->loops) {
        Place place = function->source->place;
        bool calls = false, is_single = false;
        bool ends = false;
        ARRAY_EACH (id, loop->nodes) {
            const Step *control = node_control(cfg_node(cfg, *id));
            ends |= cfg_node(cfg, *id)->successors.count > 1;
            calls |= control && control->opcode == MACHINE_CALL;
            place = control && control->place.line ? control->place : place;
        }
        ARRAY_EACH (region, function->regions)
            is_single |= region->is_loop && region->nodes.items[0] == loop->header;
        if (ends && !is_single)
            diagnostics_add(&function->diagnostics, SEVERITY_REMARK, place,
                            "loop n%u in '%s': not pipelined: %s", loop->header, function->source->name,
                            !loop->is_innermost
                                ? "it holds another loop"
                                : (calls ? "it holds a call" : "it holds a branch or inline assembly"));
    }
    Code total = {0};
    ARRAY_EACH (region, function->regions) {
        total.bypasses += region->code.bypasses;
        total.delay_slots += region->code.delay_slots;
        total.filled_delay_slots += region->code.filled_delay_slots;
    }
    diagnostics_add(&function->diagnostics, SEVERITY_REMARK, function->source->place,
                    "function '%s': %u spill moves, %u bypasses, %u of %u delay slots filled",
                    function->source->name, function->spill_count, total.bypasses, total.filled_delay_slots,
                    total.delay_slots);
}

/* Returns whether the function has to be done again, with more registers kept back. */
static bool finish_function(Function *function)
{
    ARRAY_EACH (region, function->regions) {
        if (region->lacks_registers && function->scratch_count++ < MOST_SCRATCH_REGISTERS)
            return true;
        if (region->lacks_registers) {
            diagnostics_error(
                &function->diagnostics, function->source->place,
                "an operation in '%s' needs more registers on its operands' routes than the machine has; add "
                "registers or connections",
                function->source->name);
            return false;
        }
        diagnostics_merge(&function->diagnostics, &region->diagnostics);
    }
    passes_run(function, STAGE_FINISH);
    if (function->backend->options->wants_remarks && !function->diagnostics.error_count)
        remark_on_function(function);
    return false;
}

static void validate_function(void *context, uint32_t index)
{
    Function *function = ((Function **)context)[index];
    if (!function->fault && !function->diagnostics.error_count)
        function->fault = validate_schedule(function);
}

/* Returns whether the function has to be done again, more simply. */
static bool retreat_from_fault(Function *function)
{
    const Switches boldest = (Switches)1 << OPTIMISE_PIPELINING | (Switches)1 << OPTIMISE_TAIL_DUPLICATION |
                             (Switches)1 << OPTIMISE_DELAY_SLOTS;
    if (!function->fault)
        return false;
    if (!function->switches)
        return diagnostics_error(&function->diagnostics, function->source->place,
                                 "internal error: the code for '%s' fails validation (%s); %s",
                                 function->source->name, function->fault, crash_remedy);
    diagnostics_add(function->backend->diagnostics, SEVERITY_WARNING, function->source->place,
                    "internal error: the code for '%s' fails validation (%s), so it is compiled again more "
                    "simply; %s",
                    function->source->name, function->fault, crash_remedy);
    function->switches = function->switches & boldest ? function->switches & ~boldest : 0;
    return true;
}

static void schedule_batch(Arena *results, const Backend *backend, FunctionArray functions)
{
    while (functions.count) {
        parallel_for(backend->options->thread_count, functions.count, prepare_function, functions.items);
        Arena *scratch = arena_create();
        ARRAY(Region *) regions = {0};
        ARRAY_EACH (function, functions)
            ARRAY_EACH (region, (*function)->regions)
                ARRAY_PUSH(scratch, regions, region);
        regions_sort_slowest_first(regions.items, regions.count);
        parallel_for(backend->options->thread_count, regions.count, schedule_region, regions.items);
        ARRAY_EACH (region, regions) {
            arena_adopt((*region)->function->arena, (*region)->arena);
            arena_adopt((*region)->function->arena, (*region)->layout_arena);
        }
        uint32_t count = 0;
        FunctionArray finished = {0};
        ARRAY_EACH (function, functions)
            if (finish_function(*function))
                function_end_attempt(functions.items[count++] = *function);
            else
                ARRAY_PUSH(scratch, finished, *function);
        parallel_for(backend->options->thread_count, finished.count, validate_function, finished.items);
        ARRAY_EACH (function, finished) {
            if (retreat_from_fault(*function))
                functions.items[count++] = *function;
            else
                link_keep_function(results, *function);
            function_end_attempt(*function);
        }
        arena_destroy(scratch);
        functions.count = count;
    }
}

static void schedule_level(Arena *results, const Backend *backend, FunctionArray functions)
{
    for (uint32_t first = 0, end = 0; first < functions.count; first = end) {
        for (uint32_t size = 0; end < functions.count && size < BATCH_STEPS; end++)
            CFG_EACH_STEP (id, step, functions.items[end]->source->body)
                size++;
        schedule_batch(results, backend, (FunctionArray){functions.items + first, end - first, 0});
    }
}

/* The slots of functions that can run at the same time must differ. Those in a cycle are on the stack. */
static void inherit_from_callees(const Backend *backend, Function *function, uint32_t slots_below)
{
    function->first_slot = 0;
    ARRAY_EACH (id, function->callees) {
        const Function *callee = &backend->functions[*id];
        uint32_t end = callee->first_slot + (callee->has_stack_frame ? 0 : callee->slot_count);
        function->first_slot =
            MAX(function->first_slot, callee->level == function->level ? slots_below : end);
        if (!function->source) {
            RegisterSet clobbers =
                call_clobbers(function, &(Step){.inputs = {&(Operand){OPERAND_FUNCTION, *id, 0}, 1, 1}});
            registers_unite(&function->clobbers, &clobbers);
        }
    }
}

static bool schedule_functions(Arena *scratch, Arena *results, Backend *backend, Diagnostics *diagnostics)
{
    uint32_t slots_below = 0;
    for (uint32_t first = 0, end = 0; first < backend->bottom_up.count; first = end) {
        const uint32_t *ids = backend->bottom_up.items;
        FunctionArray level = {0};
        for (; end < backend->bottom_up.count &&
               backend->functions[ids[end]].level == backend->functions[ids[first]].level;
             end++) {
            inherit_from_callees(backend, &backend->functions[ids[end]], slots_below);
            if (backend->functions[ids[end]].source)
                ARRAY_PUSH(scratch, level, &backend->functions[ids[end]]);
        }
        trials_choose_strategies(scratch, backend, level);
        schedule_level(results, backend, level);
        for (uint32_t index = first; index < end; index++) {
            const Function *function = &backend->functions[ids[index]];
            slots_below = MAX(slots_below,
                              function->first_slot + (function->has_stack_frame ? 0 : function->slot_count));
            if (function->diagnostics.error_count) {
                diagnostics_merge(diagnostics, &function->diagnostics);
                return false;
            }
        }
    }
    return true;
}

/* The widest addresses that cost no more than those of so many instructions. */
static uint32_t address_bits_for(const Target *target, uint64_t instructions)
{
    uint32_t bits = MAX(bits_length(instructions), 1);
    for (bool is_alike = true; is_alike && bits < 24; bits += is_alike) {
        int64_t narrow = (int64_t)bits_mask(bits), wide = (int64_t)bits_mask(bits + 1);
        is_alike = bits < target->immediate_bits &&
                   target_short_buses(target, narrow, target->word_bits) ==
                       target_short_buses(target, wide, target->word_bits) &&
                   target_short_buses(target, -narrow, target->word_bits) ==
                       target_short_buses(target, -wide, target->word_bits);
        ARRAY_EACH (form, target->long_forms)
            is_alike &= target_long_fits(target, form, narrow, target->word_bits) ==
                        target_long_fits(target, form, wide, target->word_bits);
    }
    return bits;
}

/* Sets the measures by which regions share the search's effort. Returns a guess at the number of
 * instructions. */
static uint64_t survey_work(Backend *backend)
{
    float instructions = 0, stakes = 1, steps = 0;
    ARRAY_EACH (id, backend->bottom_up) {
        const Function *function = &backend->functions[*id];
        for (uint32_t position = 0; function->source && position < function->cfg->order.count; position++) {
            const Node *node = cfg_node(function->cfg, function->cfg->order.items[position]);
            float cycles =
                (float)node->steps.count / MIN(backend->target->operations_per_cycle, MOST_GUESSED_RATE) +
                (float)backend->target->delay_slots;
            instructions +=
                cycles * (!function->switches ? GUESSED_SEQUENTIAL_GROWTH
                                              : (function->wants_small_code ? 1 : GUESSED_GROWTH));
            steps += (float)node->steps.count;
            /* A loop that never ends, as after `exit`, is no hotter for it. */
            if (node->successors.count != 1 ||
                node->successors.items[0].to != function->cfg->order.items[position])
                stakes += function_stake(function, node->frequency, node->steps.count);
        }
    }
    backend->stakes = stakes;
    /* A narrow machine leaves little to choose. */
    backend->effort = MIN(MAX(LEAST_PROGRAM_EFFORT, PROGRAM_STEP_EFFORT * steps), MOST_PROGRAM_EFFORT) *
                      MIN((float)backend->target->width_moves / NARROW_MACHINE_MOVES, 1);
    return (uint64_t)instructions;
}

static bool has_absolute_transfers(const Target *target)
{
    return target->word.jump == OPERATION_JUMP || target->word.call == OPERATION_CALL;
}

static ScheduleStatus check_code_size(const Backend *backend, uint32_t size, Diagnostics *diagnostics)
{
    const Machine *machine = backend->target->machine;
    const Unit *control = &machine->units.items[machine->control_unit];
    uint64_t port_range = bits_mask(MIN(machine->ports.items[control->trigger].width_bits, 32)) + 1;
    uint64_t reach = has_absolute_transfers(backend->target) ? port_range : UINT64_MAX;
    uint64_t distance = link_relative_reach(backend, size);
    if (backend->target->return_address != NO_ID)
        reach = MIN(reach, bits_mask(MIN(machine->ports.items[machine->return_address].width_bits, 32)) + 1);
    const AddressSpace *space = control->space == NO_ID ? NULL : &machine->spaces.items[control->space];
    if (space && size - 1 > space->max_address - space->min_address && !backend->options->ignores_memory_size)
        diagnostics_error(
            diagnostics, (Place){machine->path, 0},
            "the program is too large: it has %u instructions, and address space %s has room for %" PRIu64
            "; raise its max-address, or try -Os or --ignore-memory-size",
            size, space->name, space->max_address - space->min_address + 1);
    else if (distance > port_range / 2)
        diagnostics_error(diagnostics, (Place){machine->path, 0},
                          "the program is too large: a relative jump has to reach %" PRIu64
                          " instructions, and the ports of %s reach %" PRIu64 "; widen them, or try -Os",
                          distance, control->name, port_range / 2);
    else if (size > reach)
        diagnostics_error(
            diagnostics, (Place){machine->path, 0},
            "the program is too large: it has %u instructions, and the ports of %s reach %" PRIu64
            "; widen them, or try -Os",
            size, control->name, reach);
    else
        return SCHEDULE_DONE;
    return SCHEDULE_CODE_TOO_LARGE;
}

static void report(const Backend *backend, const Program *program, uint64_t data_end,
                   Diagnostics *diagnostics)
{
    const SchedulerOptions *options = backend->options;
    for (uint32_t id = 0; id < backend->module->functions.count; id++) {
        diagnostics_merge(diagnostics, &backend->functions[id].diagnostics);
        if (options->dump)
            text_append(options->dump, text_string(&backend->functions[id].dump));
    }
    if (options_print_after(options, "schedule")) {
        text_append(options->dump, "# after schedule\n");
        assembly_format(program, true, options->dump);
    }
    if (options->map)
        link_print_map(backend, program, data_end, options->map);
}

static ScheduleStatus compile(Arena *arena, Arena *scratch, Backend *backend, Program *program,
                              Diagnostics *diagnostics)
{
    if (!call_graph_build(scratch, backend, diagnostics) || !data_lay_out(scratch, backend, diagnostics))
        return SCHEDULE_FAILED;
    for (uint32_t id = 0; backend->options->graphviz && id < backend->module->functions.count; id++)
        if (backend->functions[id].is_reached)
            cfg_print_graphviz(backend->functions[id].cfg, backend->options->graphviz);
    uint64_t size = survey_work(backend), data_end;
    Arena *results = arena_create();
    arena_adopt(arena, results);
    ArenaMark empty = arena_mark(results);
    do {
        arena_release(results, empty);
        backend->code_address_bits = address_bits_for(backend->target, size);
        if (!schedule_functions(scratch, results, backend, diagnostics))
            return SCHEDULE_FAILED;
        size = link_place_code(backend);
    } while (size >> backend->code_address_bits);
    if (!data_finish(backend, &data_end, diagnostics) || !link_check_stack(backend, data_end, diagnostics))
        return SCHEDULE_DATA_TOO_LARGE;
    ScheduleStatus status = check_code_size(backend, (uint32_t)size, diagnostics);
    if (status != SCHEDULE_DONE)
        return status;
    link_build_program(arena, backend, data_end, program);
    report(backend, program, data_end, diagnostics);
    program_join_data(arena, program);
    return SCHEDULE_DONE;
}

ScheduleStatus scheduler_run(Arena *arena, const Machine *machine, MachineModule *module,
                             const SchedulerOptions *options, Program *program, Diagnostics *diagnostics)
{
    Arena *scratch = arena_create();
    Backend backend = create_backend(target_create(scratch, machine, module), module, options, diagnostics);
    backend.profile =
        options->profile_path ? profile_load(scratch, options->profile_path, diagnostics) : NULL;
    ScheduleStatus status = options->profile_path && !backend.profile
                                ? SCHEDULE_FAILED
                                : compile(arena, scratch, &backend, program, diagnostics);
    arena_destroy(scratch);
    return status;
}

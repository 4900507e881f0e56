/* The order of the passes. Functions are done level by level up the call graph, so that a caller knows which
 * registers its callees really write; within a level, first functions and then regions run in parallel. */
#include "cfg/print.h"
#include "program/assembly.h"
#include "scheduler/allocate/allocate.h"
#include "scheduler/call_graph.h"
#include "scheduler/link/data.h"
#include "scheduler/link/link.h"
#include "scheduler/prepare/prepare.h"
#include "scheduler/profile.h"
#include "scheduler/region/region.h"
#include "support/parallel.h"

#include <inttypes.h>
#include <math.h>

enum { MOST_SCRATCH_REGISTERS = 3 };

typedef ARRAY(Function *) FunctionArray;

static void print_after(Function *function, Pass pass)
{
    if (!switches_print_after(function->compilation->options, pass))
        return;
    text_format(&function->dump, "# after %s\n", scheduler_pass_name(pass));
    if (pass == PASS_REGIONS)
        regions_print(function, &function->dump);
    else
        cfg_print(function->cfg, function->target->register_names, &function->dump);
}

static void discard(Function *function)
{
    ARRAY_EACH (region, function->regions)
        arena_destroy(region->arena);
    arena_destroy(function->arena);
    function->arena = NULL;
    function->regions = (__typeof__(function->regions)){0};
}

static void prepare_function(void *context, uint32_t index)
{
    Function *function = ((Function **)context)[index];
    const Compilation *compilation = function->compilation;
    discard(function);
    function->arena = arena_create();
    function->diagnostics = (Diagnostics){.arena = function->arena};
    function->dump = (Text){.arena = function->arena};
    function->slot_count = function->spill_count = 0;
    function->dynamic_top = NO_OPERAND;
    function->clobbers = (RegisterSet){0};
    function->cfg = cfg_build(function->arena, function->target->machine, compilation->module, function->id,
                              &function->diagnostics);
    profile_apply(compilation->profile, function->cfg);
    print_after(function, PASS_CFG);
    apply_convention(function);
    lower_comparisons(function);
    print_after(function, PASS_LOWER);
    if (function_optimises(function, OPTIMISE_IF_CONVERSION))
        convert_ifs(function);
    lower_selects(function);
    print_after(function, PASS_IF_CONVERT);
    if (function_optimises(function, OPTIMISE_CONSTANT_HOISTING) && !function->wants_small_code)
        hoist_constants(function);
    if (!allocate_registers(function))
        return;
    build_frame(function);
    print_after(function, PASS_ALLOCATE);
    regions_form(function);
    print_after(function, PASS_REGIONS);
}

static void schedule_region(void *context, uint32_t index)
{
    region_schedule(((Region **)context)[index]);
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
        registers_unite(&function->clobbers, &region->code.written);
    }
    if (function->diagnostics.error_count)
        return false;
    if (function_optimises(function, OPTIMISE_DELAY_SLOTS))
        link_fill_delay_slots(function);
    if (function->compilation->options->wants_remarks)
        remark_on_function(function);
    return false;
}

static void schedule_level(Arena *scratch, const Compilation *compilation, FunctionArray functions)
{
    while (functions.count) {
        parallel_for(compilation->options->thread_count, functions.count, prepare_function, functions.items);
        ARRAY(Region *) regions = {0};
        ARRAY_EACH (function, functions)
            ARRAY_EACH (region, (*function)->regions)
                ARRAY_PUSH(scratch, regions, region);
        parallel_for(compilation->options->thread_count, regions.count, schedule_region, regions.items);
        uint32_t kept = 0;
        ARRAY_EACH (function, functions)
            if (finish_function(*function))
                functions.items[kept++] = *function;
        functions.count = kept;
    }
}

/* The slots of functions that can run at the same time must differ. Those in a cycle are on the stack. */
static void inherit_from_callees(const Compilation *compilation, Function *function, uint32_t slots_below)
{
    function->first_slot = 0;
    ARRAY_EACH (id, function->callees) {
        const Function *callee = &compilation->functions[*id];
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

static bool schedule_functions(Arena *scratch, Compilation *compilation, Diagnostics *diagnostics)
{
    uint32_t slots_below = 0;
    for (uint32_t first = 0, end = 0; first < compilation->bottom_up.count; first = end) {
        const uint32_t *ids = compilation->bottom_up.items;
        FunctionArray level = {0};
        for (; end < compilation->bottom_up.count &&
               compilation->functions[ids[end]].level == compilation->functions[ids[first]].level;
             end++) {
            inherit_from_callees(compilation, &compilation->functions[ids[end]], slots_below);
            if (compilation->functions[ids[end]].source)
                ARRAY_PUSH(scratch, level, &compilation->functions[ids[end]]);
        }
        schedule_level(scratch, compilation, level);
        for (uint32_t index = first; index < end; index++) {
            const Function *function = &compilation->functions[ids[index]];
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
static uint64_t survey_work(Compilation *compilation)
{
    float instructions = 0, roots = 1;
    ARRAY_EACH (id, compilation->bottom_up) {
        const Function *function = &compilation->functions[*id];
        for (uint32_t position = 0; function->source && position < function->cfg->order.count; position++) {
            const Node *node = cfg_node(function->cfg, function->cfg->order.items[position]);
            float work = function->calls * node->frequency * (float)node->steps.count;
            float cycles = (float)node->steps.count / MIN(compilation->target->operations_per_cycle, 1.5F) +
                           (float)compilation->target->delay_slots;
            instructions += cycles * (!function->switches ? 4 : (function->wants_small_code ? 1 : 1.5F));

            roots += sqrtf(work);
        }
    }
    compilation->work_roots = roots;
    return (uint64_t)instructions;
}

static ScheduleStatus check_code_size(const Compilation *compilation, uint32_t size, Diagnostics *diagnostics)
{
    const Machine *machine = compilation->target->machine;
    const Unit *control = &machine->units.items[machine->control_unit];
    uint64_t reach = bits_mask(MIN(machine->ports.items[control->trigger].width_bits, 32)) + 1;
    if (compilation->target->return_address != NO_ID)
        reach = MIN(reach, bits_mask(MIN(machine->ports.items[machine->return_address].width_bits, 32)) + 1);
    const AddressSpace *space = control->space == NO_ID ? NULL : &machine->spaces.items[control->space];
    if (space && size - 1 > space->max_address - space->min_address &&
        !compilation->options->ignores_memory_size)
        diagnostics_error(
            diagnostics, (Place){machine->path, 0},
            "the program is too large: it has %u instructions, and address space %s has room for %" PRIu64
            "; raise its max-address, or try -Os or --ignore-memory-size",
            size, space->name, space->max_address - space->min_address + 1);
    else if (size > reach &&
             target_operation(compilation->target, compilation->target->word.jump)->operands[0].type ==
                 OPERAND_TYPE_ADDRESS)
        diagnostics_error(
            diagnostics, (Place){machine->path, 0},
            "the program is too large: it has %u instructions, and the ports of %s reach %" PRIu64
            "; widen them, or try -Os",
            size, control->name, reach);
    else
        return SCHEDULE_DONE;
    return SCHEDULE_CODE_TOO_LARGE;
}

static void report(const Compilation *compilation, const Program *program, uint64_t data_end,
                   Diagnostics *diagnostics)
{
    const SchedulerOptions *options = compilation->options;
    for (uint32_t id = 0; id < compilation->module->functions.count; id++) {
        diagnostics_merge(diagnostics, &compilation->functions[id].diagnostics);
        if (options->dump)
            text_append(options->dump, text_string(&compilation->functions[id].dump));
    }
    if (switches_print_after(options, PASS_SCHEDULE)) {
        text_append(options->dump, "# after schedule\n");
        assembly_format(program, true, options->dump);
    }
    if (options->map)
        link_print_map(compilation, program, data_end, options->map);
}

static ScheduleStatus compile(Arena *arena, Arena *scratch, Compilation *compilation, Program *program,
                              Diagnostics *diagnostics)
{
    if (!call_graph_build(scratch, compilation, diagnostics) ||
        !data_lay_out(scratch, compilation, diagnostics))
        return SCHEDULE_FAILED;
    for (uint32_t id = 0; compilation->options->graphviz && id < compilation->module->functions.count; id++)
        if (compilation->functions[id].is_reached)
            cfg_print_graphviz(compilation->functions[id].cfg, compilation->options->graphviz);
    uint64_t size = survey_work(compilation), data_end;
    do {
        compilation->code_address_bits = address_bits_for(compilation->target, size);
        if (!schedule_functions(scratch, compilation, diagnostics))
            return SCHEDULE_FAILED;
        size = link_place_code(compilation);
    } while (size >> compilation->code_address_bits);
    if (!data_finish(compilation, &data_end, diagnostics))
        return SCHEDULE_FAILED;
    ScheduleStatus status = check_code_size(compilation, (uint32_t)size, diagnostics);
    if (status != SCHEDULE_DONE)
        return status;
    link_build_program(arena, compilation, data_end, program);
    report(compilation, program, data_end, diagnostics);
    return SCHEDULE_DONE;
}

ScheduleStatus scheduler_run(Arena *arena, const Machine *machine, const MachineModule *module,
                             const SchedulerOptions *options, Program *program, Diagnostics *diagnostics)
{
    Arena *scratch = arena_create();
    Compilation compilation = {
        .target = target_create(scratch, machine, module), .module = module, .options = options};
    compilation.profile =
        options->profile_path ? profile_load(scratch, options->profile_path, diagnostics) : NULL;
    ScheduleStatus status = options->profile_path && !compilation.profile
                                ? SCHEDULE_FAILED
                                : compile(arena, scratch, &compilation, program, diagnostics);
    /* The program's annotations and places still point into the regions' memory. */
    for (uint32_t id = 0; compilation.functions && id < module->functions.count; id++) {
        Function *function = &compilation.functions[id];
        ARRAY_EACH (region, function->regions)
            if (region->arena)
                arena_adopt(arena, region->arena);
        arena_destroy(function->arena);
    }
    arena_destroy(scratch);
    return status;
}

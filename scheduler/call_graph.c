/* Cycles are found by Tarjan's method, which yields callees before their callers. */
#include "scheduler/call_graph.h"

#include "scheduler/profile.h"

typedef struct {
    Arena *arena;
    Compilation *compilation;
    Diagnostics *diagnostics;
    IdArray pending, path, finished;
    uint32_t *numbers, *lowest, visit_count;
    bool needs_stack;
} Walk;

static void reach(Walk *walk, uint32_t id, bool takes_address)
{
    Function *functions = walk->compilation->functions, *function = &functions[id];
    if (takes_address && !function->is_address_taken) {
        function->is_address_taken = true;
        ARRAY_PUSH(walk->arena, functions[walk->compilation->module->functions.count].callees, id);
    }
    if (!function->is_reached)
        ARRAY_PUSH(walk->arena, walk->pending, id);
    function->is_reached = true;
}

static void scan_step(Walk *walk, Function *function, const Step *step)
{
    ARRAY_EACH (input, step->inputs)
        if (input->kind == OPERAND_FUNCTION)
            reach(walk, input->id, step->opcode != MACHINE_CALL || input != step->inputs.items);
    if (step->opcode == MACHINE_CALL) {
        uint32_t callee = compilation_callee(walk->compilation, step->inputs.items[0])->id;
        if (ids_find(function->callees, callee) == NO_ID)
            ARRAY_PUSH(walk->arena, function->callees, callee);
    }
    walk->needs_stack |= step->opcode == MACHINE_READ_STACK || step->opcode == MACHINE_ENTRY_STACK ||
                         step->opcode == MACHINE_LONG_JUMP;
    if (step->opcode == MACHINE_WRITE_STACK) {
        function->has_stack_frame = true;
        walk->compilation->switches_stacks |= step->is_volatile;
    }
}

static bool scan_function(Walk *walk, Function *function)
{
    const Compilation *compilation = walk->compilation;
    if (!function->source->blocks.count)
        return diagnostics_error(
            walk->diagnostics, NOWHERE,
            "the program needs the undefined function '%s'; add the file that defines it",
            function->source->name);
    function->cfg = cfg_build(walk->arena, compilation->target->machine, compilation->module, function->id,
                              walk->diagnostics);
    if (!function->cfg)
        return false;
    profile_apply(compilation->profile, function->cfg);
    ARRAY_EACH (id, function->cfg->order) {
        const Node *node = cfg_node(function->cfg, *id);
        ARRAY_EACH (step, node->steps)
            scan_step(walk, function, step);
        ARRAY_EACH (edge, node->successors)
            ARRAY_EACH (argument, edge->arguments)
                if (argument->kind == OPERAND_FUNCTION)
                    reach(walk, argument->id, true);
    }
    return true;
}

static void finish_group(Walk *walk, uint32_t first)
{
    Function *functions = walk->compilation->functions;
    uint32_t level = 0;
    bool is_cycle = false;
    for (uint32_t index = first; index < walk->path.count; index++)
        ARRAY_EACH (callee, functions[walk->path.items[index]].callees) {
            is_cycle |= walk->lowest[*callee] != NO_ID;
            level = MAX(level, walk->lowest[*callee] == NO_ID ? functions[*callee].level + 1 : 0);
        }
    for (uint32_t index = first; index < walk->path.count; index++) {
        uint32_t id = walk->path.items[index];
        functions[id].level = level;
        functions[id].has_stack_frame |= is_cycle;
        walk->lowest[id] = NO_ID;
        ARRAY_PUSH(walk->arena, walk->finished, id);
    }
    walk->path.count = first;
}

static void visit(Walk *walk, uint32_t id)
{
    uint32_t first = walk->path.count;
    walk->numbers[id] = walk->lowest[id] = ++walk->visit_count;
    ARRAY_PUSH(walk->arena, walk->path, id);
    ARRAY_EACH (callee, walk->compilation->functions[id].callees) {
        if (!walk->numbers[*callee])
            visit(walk, *callee);
        walk->lowest[id] = MIN(walk->lowest[id], walk->lowest[*callee]);
    }
    if (walk->lowest[id] == walk->numbers[id])
        finish_group(walk, first);
}

static void estimate_calls(Compilation *compilation)
{
    const float recursion_factor = 20, most = 1e12F;
    compilation->functions[compilation->module->entry].calls = 1;
    for (uint32_t index = compilation->bottom_up.count; index--;) {
        Function *function = &compilation->functions[compilation->bottom_up.items[index]];
        bool recurs = false;
        ARRAY_EACH (callee, function->callees)
            recurs |= compilation->functions[*callee].level == function->level;
        function->calls = MIN(recurs ? MAX(function->calls, 1) * recursion_factor : function->calls, most);
        if (!function->source) {
            ARRAY_EACH (callee, function->callees)
                compilation->functions[*callee].calls += function->calls / (float)function->callees.count;
            continue;
        }
        ARRAY_EACH (id, function->cfg->order) {
            const Node *node = cfg_node(function->cfg, *id);
            const Step *call = node_control(node);
            uint32_t callee = call && call->opcode == MACHINE_CALL
                                  ? compilation_callee(compilation, call->inputs.items[0])->id
                                  : function->id;
            if (compilation->functions[callee].level < function->level)
                compilation->functions[callee].calls += function->calls * node->frequency;
        }
    }
}

static void set_convention(Walk *walk)
{
    enum { MOST_ARGUMENT_REGISTERS = 8 };
    Compilation *compilation = walk->compilation;
    ARRAY_EACH (id, compilation->bottom_up) {
        Function *function = &compilation->functions[*id];
        function->has_stack_frame |=
            compilation->switches_stacks || !function_optimises(function, OPTIMISE_FIXED_FRAMES);
        walk->needs_stack |= function->source && function->has_stack_frame;
    }
    IdArray registers = compilation->target->word_registers;
    compilation->stack_pointer = walk->needs_stack ? registers.items[0] : NO_ID;
    compilation->pool =
        (IdArray){registers.items + walk->needs_stack, registers.count - walk->needs_stack, 0};
    compilation->argument_registers = MIN(MAX(compilation->pool.count - 2, 2), MOST_ARGUMENT_REGISTERS);
}

bool call_graph_build(Arena *arena, Compilation *compilation, Diagnostics *diagnostics)
{
    const MachineModule *module = compilation->module;
    uint32_t count = module->functions.count + 1;
    compilation->functions = ARENA_NEW(arena, Function, count);
    for (uint32_t id = 0; id < count; id++) {
        const MachineFunction *source = id < module->functions.count ? &module->functions.items[id] : NULL;
        compilation->functions[id] =
            (Function){.compilation = compilation,
                       .target = compilation->target,
                       .id = id,
                       .source = source,
                       .is_reached = !source,
                       .switches = switches_for(compilation->options, source ? source->name : NULL),
                       .wants_small_code = compilation->options->optimises_for_size ||
                                           (source && (source->optimises_for_size || source->is_cold))};
    }
    Walk walk = {.arena = arena,
                 .compilation = compilation,
                 .diagnostics = diagnostics,
                 .numbers = ARENA_NEW(arena, uint32_t, count),
                 .lowest = ARENA_NEW(arena, uint32_t, count)};
    reach(&walk, module->entry, false);
    ARRAY_EACH (global, module->globals)
        ARRAY_EACH (relocation, global->relocations)
            if (relocation->target.kind == OPERAND_FUNCTION)
                reach(&walk, relocation->target.id, true);
    while (walk.pending.count)
        if (!scan_function(&walk, &compilation->functions[walk.pending.items[--walk.pending.count]]))
            return false;
    for (uint32_t id = 0; id < count; id++)
        if (compilation->functions[id].is_reached && !walk.numbers[id])
            visit(&walk, id);
    for (uint32_t level = 0; compilation->bottom_up.count < walk.finished.count; level++)
        ARRAY_EACH (id, walk.finished)
            if (compilation->functions[*id].level == level)
                ARRAY_PUSH(arena, compilation->bottom_up, *id);
    estimate_calls(compilation);
    set_convention(&walk);
    return true;
}

RegisterSet call_clobbers(const Function *caller, const Step *call)
{
    const Compilation *compilation = caller->compilation;
    const Function *callee = compilation_callee(compilation, call->inputs.items[0]);
    if (callee->level < caller->level && function_optimises(caller, OPTIMISE_CLOBBER_SETS) &&
        !compilation->switches_stacks && !(callee->source && callee->source->returns_twice))
        return callee->clobbers;
    RegisterSet all = {0};
    ARRAY_EACH (id, compilation->pool)
        registers_add(&all, *id);
    return all;
}

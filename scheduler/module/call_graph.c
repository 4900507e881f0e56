/* Cycles are found by Tarjan's method, which yields callees before their callers.
 *
 * A frame may have a fixed address only if its function never runs twice at once, every call of it is in the
 * graph, the program leaves the stack where we put it, and the frame is small enough not to be missed by the
 * heap. */
#include "scheduler/module/call_graph.h"

#include "scheduler/module/profile.h"
#include "scheduler/tuning.h"

#include <string.h>

typedef struct {
    Arena *arena;
    Backend *backend;
    Diagnostics *diagnostics;
    IdArray pending, path, finished;
    uint32_t *numbers, *lowest, visit_count;
    bool needs_stack;
    RegisterSet named; /* by inline assembly */
} Walk;

static void reach(Walk *walk, uint32_t id, bool takes_address)
{
    Function *functions = walk->backend->functions, *function = &functions[id];
    if (takes_address && !function->is_address_taken) {
        function->is_address_taken = true;
        ARRAY_PUSH(walk->arena, functions[walk->backend->module->functions.count].callees, id);
    }
    if (!function->is_reached)
        ARRAY_PUSH(walk->arena, walk->pending, id);
    function->is_reached = true;
}

static void add_callee(Walk *walk, Function *function, Operand target)
{
    uint32_t callee = backend_callee(walk->backend, target)->id;
    if (ids_find(function->callees, callee) == NO_ID)
        ARRAY_PUSH(walk->arena, function->callees, callee);
}

static void note_named_register(Walk *walk, NamedRegister named)
{
    RegisterId id = target_find_register(walk->backend->target, named.file, named.index);
    if (id != NO_ID)
        registers_add(&walk->named, id);
}

static void scan_assembly(Walk *walk, Function *function, const InlineAssembly *assembly)
{
    if (assembly->may_call)
        add_callee(walk, function, NO_OPERAND);
    ARRAY_EACH (operand, assembly->operands)
        note_named_register(walk, operand->fixed);
    ARRAY_EACH (clobber, assembly->clobbers)
        note_named_register(walk, *clobber);
}

static void scan_step(Walk *walk, Function *function, const Step *step)
{
    ARRAY_EACH (input, step->inputs)
        if (input->kind == OPERAND_FUNCTION)
            reach(walk, input->id, step->opcode != MACHINE_CALL || input != step->inputs.items);
    if (step->opcode == MACHINE_CALL)
        add_callee(walk, function, step->inputs.items[0]);
    if (step->opcode == MACHINE_ASSEMBLY)
        scan_assembly(walk, function, step->assembly);
    walk->needs_stack |= step->opcode == MACHINE_READ_STACK || step->opcode == MACHINE_ENTRY_STACK ||
                         step->opcode == MACHINE_LONG_JUMP;
    if (step->opcode == MACHINE_WRITE_STACK) {
        function->has_stack_frame = true;
        walk->backend->switches_stacks |= step->is_volatile;
    }
}

static bool scan_function(Walk *walk, Function *function)
{
    const Backend *backend = walk->backend;
    if (!function->source->body)
        return diagnostics_error(
            walk->diagnostics, NOWHERE,
            "the program needs the undefined function '%s'; add the file that defines it",
            function->source->name);
    function->cfg = function->source->body;
    profile_apply(backend->profile, function->cfg);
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
    Function *functions = walk->backend->functions;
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
    ARRAY_EACH (callee, walk->backend->functions[id].callees) {
        if (!walk->numbers[*callee])
            visit(walk, *callee);
        walk->lowest[id] = MIN(walk->lowest[id], walk->lowest[*callee]);
    }
    if (walk->lowest[id] == walk->numbers[id])
        finish_group(walk, first);
}

static void estimate_calls(Backend *backend)
{
    const float most = 1e12F;
    backend->functions[backend->module->entry].calls = 1;
    for (uint32_t index = backend->bottom_up.count; index--;) {
        Function *function = &backend->functions[backend->bottom_up.items[index]];
        bool recurs = false;
        ARRAY_EACH (callee, function->callees)
            recurs |= backend->functions[*callee].level == function->level;
        function->calls = MIN(recurs ? MAX(function->calls, 1) * RECURSION_FACTOR : function->calls, most);
        if (!function->source) {
            ARRAY_EACH (callee, function->callees)
                backend->functions[*callee].calls += function->calls / (float)function->callees.count;
            continue;
        }
        ARRAY_EACH (id, function->cfg->order) {
            const Node *node = cfg_node(function->cfg, *id);
            const Step *call = node_control(node);
            uint32_t callee = call && call->opcode == MACHINE_CALL
                                  ? backend_callee(backend, call->inputs.items[0])->id
                                  : function->id;
            if (backend->functions[callee].level < function->level)
                backend->functions[callee].calls += function->calls * node->frequency;
        }
    }
}

static void mark_callees(const Backend *backend, bool *marks, uint32_t id)
{
    if (marks[id])
        return;
    marks[id] = true;
    ARRAY_EACH (callee, backend->functions[id].callees)
        mark_callees(backend, marks, *callee);
}

/* By function: whether code outside the program may run it, at a time that the graph does not show. */
static const bool *find_outside_calls(const Walk *walk)
{
    const Backend *backend = walk->backend;
    uint32_t count = backend->module->functions.count + 1;
    bool *is_inside = ARENA_NEW(walk->arena, bool, count), *is_outside = ARENA_NEW(walk->arena, bool, count);
    bool *is_named = ARENA_NEW(walk->arena, bool, count);
    mark_callees(backend, is_inside, backend->module->entry);
    for (uint32_t id = 0; id + 1 < count; id++)
        ARRAY_EACH (callee, backend->functions[id].callees)
            is_named[*callee] |= is_inside[id];
    for (uint32_t id = 0; id + 1 < count; id++) {
        const Function *function = &backend->functions[id];
        if (id != backend->module->entry && function->is_address_taken &&
            (!is_inside[id] || (function->source->is_kept && !is_named[id])))
            mark_callees(backend, is_outside, id);
    }
    return is_outside;
}

static bool has_large_frame(const Function *function)
{
    const AddressSpace *space = &function->target->machine->spaces.items[function->target->data_space];
    uint64_t size_bytes = 0;
    ARRAY_EACH (object, function->cfg->frame)
        size_bytes += object->size_bytes;
    /* These two keep their frames for as long as the program runs. */
    if (function->id == function->backend->module->entry || !strcmp(function->source->name, "main"))
        return false;
    return size_bytes >
           MIN(LARGE_FRAME_BYTES, (space->max_address - space->min_address) / LARGE_FRAME_SPACE_SHARE);
}

static void choose_frames(Walk *walk)
{
    const Backend *backend = walk->backend;
    const bool *is_outside = find_outside_calls(walk);
    ARRAY_EACH (id, backend->bottom_up) {
        Function *function = &backend->functions[*id];
        if (!function->source)
            continue;
        function->has_stack_frame |= backend->switches_stacks || backend->options->initial_stack ||
                                     !function_optimises(function, OPTIMISE_FIXED_FRAMES) ||
                                     is_outside[*id] || has_large_frame(function);
        walk->needs_stack |= function->has_stack_frame;
    }
}

/* The stack pointer is the first register that no inline assembly names. */
static void set_convention(Walk *walk)
{
    Backend *backend = walk->backend;
    IdArray registers = backend->target->word_registers;
    backend->stack_pointer = walk->needs_stack ? registers.items[0] : NO_ID;
    for (uint32_t index = registers.count; walk->needs_stack && index--;)
        if (!registers_have(&walk->named, registers.items[index]))
            backend->stack_pointer = registers.items[index];
    ARRAY_EACH (id, registers)
        if (*id != backend->stack_pointer)
            ARRAY_PUSH(walk->arena, backend->pool, *id);
    ARRAY_EACH (id, backend->pool)
        ARRAY_PUSH(walk->arena, backend->all_registers, *id);
    ARRAY_EACH (id, backend->target->vector_registers)
        ARRAY_PUSH(walk->arena, backend->all_registers, *id);
    backend->argument_registers = MIN(MAX(backend->pool.count - 2, 2), MOST_ARGUMENT_REGISTERS);
}

bool call_graph_build(Arena *arena, Backend *backend, Diagnostics *diagnostics)
{
    const MachineModule *module = backend->module;
    uint32_t count = module->functions.count + 1;
    backend->functions = ARENA_NEW(arena, Function, count);
    for (uint32_t id = 0; id < count; id++)
        backend->functions[id] = function_create(backend, id);
    Walk walk = {.arena = arena,
                 .backend = backend,
                 .diagnostics = diagnostics,
                 .numbers = ARENA_NEW(arena, uint32_t, count),
                 .lowest = ARENA_NEW(arena, uint32_t, count)};
    reach(&walk, module->entry, false);
    ARRAY_EACH (global, module->globals)
        ARRAY_EACH (relocation, global->relocations)
            if (relocation->target.kind == OPERAND_FUNCTION)
                reach(&walk, relocation->target.id, true);
    while (walk.pending.count)
        if (!scan_function(&walk, &backend->functions[walk.pending.items[--walk.pending.count]]))
            return false;
    for (uint32_t id = 0; id < count; id++)
        if (backend->functions[id].is_reached && !walk.numbers[id])
            visit(&walk, id);
    for (uint32_t level = 0; backend->bottom_up.count < walk.finished.count; level++)
        ARRAY_EACH (id, walk.finished)
            if (backend->functions[*id].level == level)
                ARRAY_PUSH(arena, backend->bottom_up, *id);
    estimate_calls(backend);
    choose_frames(&walk);
    set_convention(&walk);
    return true;
}

RegisterSet call_clobbers(const Function *caller, const Step *call)
{
    const Backend *backend = caller->backend;
    const Function *callee = backend_callee(backend, call->inputs.items[0]);
    if (callee->level < caller->level && function_optimises(caller, OPTIMISE_CLOBBER_SETS) &&
        !backend->switches_stacks && !call_returns_twice(backend, call))
        return callee->clobbers;
    RegisterSet all = {0};
    ARRAY_EACH (id, backend->pool)
        registers_add(&all, *id);
    return all;
}

/* Which registers are live, across the whole program. An instruction whose results are dead reads nothing,
 * and a function gives only those results that some caller uses. */
#include "guest/ppu/program.h"

typedef struct {
    PpuProgram *program;
    bool changed;
} Solver;

static void add(Solver *solver, PpuSlots *set, PpuSlots slots)
{
    solver->changed |= (slots & ~*set) != 0;
    *set |= slots;
}

static void raise_flag(Solver *solver, bool *flag, bool holds)
{
    solver->changed |= holds && !*flag;
    *flag |= holds;
}

PpuSlots ppu_live_out(const PpuFunction *function, uint32_t block)
{
    PpuSlots live = 0;
    ARRAY_EACH (edge, function->graph.blocks.items[block].successors)
        live |= function->blocks[function->graph.edges.items[*edge].to].live_in;
    return live;
}

PpuSlots ppu_escaping_slots(const PpuFunction *function, const PpuBlock *block)
{
    PpuSlots passed = block->end.kind == END_COMPUTED_JUMP ? PPU_ARGUMENTS : PPU_RESULTS;
    return (function->written & (passed | PPU_KEPT | PPU_KEPT_FIELDS) & ~function->saved) | PPU_SLOT(PPU_SP) |
           PPU_SLOT(PPU_LR);
}

bool ppu_function_captures(const PpuFunction *function)
{
    PpuSlots captured = PPU_SLOT(PPU_LR) | PPU_SLOT(PPU_SP) | PPU_SLOT(14) | PPU_SLOT(31);
    return function->returns && function->ignores & PPU_VOLATILE && (function->inputs & captured) == captured;
}

PpuSlots ppu_computed_inputs(const PpuProgram *program, const PpuFunction *function, const PpuBlock *block)
{
    /* The interpreter may go on in the middle of this very function. */
    bool may_stay = block->end.kind == END_COMPUTED_JUMP && program->has_interpreter;
    return program->computed_inputs | (may_stay ? function->written & PPU_VOLATILE : 0);
}

PpuSlots ppu_computed_results(const PpuProgram *program)
{
    return PPU_RESULTS | (program->passed_flags & PPU_VOLATILE);
}

/* What is live before a call, given what is after it. */
static PpuSlots pass_call(Solver *solver, PpuFunction *function, const PpuBlock *block, PpuSlots after)
{
    PpuProgram *program = solver->program;
    PpuFunction *callee = block->end.callee;
    raise_flag(solver, &function->may_escape, callee ? callee->may_escape : program->computed_may_escape);
    if (callee) {
        if (function->returns)
            add(solver, &function->changes, callee->changes & program->passed_flags & ~function->saved);
        add(solver, &callee->outputs, after & callee->changes & ~callee->spoils);
        /* What the caller has not touched means nothing to it, whether it is restored or not. */
        bool is_captured = block->end.kind == END_CALL && ppu_function_captures(callee);
        PpuSlots idle = is_captured ? (PPU_KEPT | PPU_KEPT_FIELDS) & ~function->written : 0;
        return (after & ~callee->changes) | (callee->inputs & ~idle);
    }
    /* A result may be an argument that the target never touches. */
    PpuSlots results = ppu_computed_results(program);
    add(solver, &program->computed_outputs, after & results);
    return (after & ~(PPU_VOLATILE & ~results)) | ppu_computed_inputs(program, function, block);
}

/* What is live once the condition of the block's branch is known. */
static PpuSlots pass_end(Solver *solver, PpuFunction *function, uint32_t id)
{
    const PpuBlock *block = &function->blocks[id];
    const PpuEnd *end = &block->end;
    PpuSlots after = ppu_live_out(function, id), at_exit = function->outputs;
    if (ppu_block_escapes(block)) {
        raise_flag(solver, &function->may_escape, true);
        at_exit |= ppu_escaping_slots(function, block);
    }
    PpuSlots live = after;
    if (end->kind == END_CALL || end->kind == END_COMPUTED_CALL)
        live = pass_call(solver, function, block, after) | (end->is_conditional ? after : 0);
    else if (end->kind == END_TAIL_CALL || ppu_block_dispatches(block))
        live |= pass_call(solver, function, block, end->callee && !end->callee->returns ? 0 : at_exit);
    else if (end->kind == END_RETURN || ppu_block_escapes(block))
        live |= at_exit;
    if (end->links)
        live &= ~PPU_SLOT(PPU_LR);
    if (end->kind == END_COMPUTED_CALL || end->kind == END_COMPUTED_JUMP)
        live |= PPU_SLOT(end->source);
    return live;
}

static PpuSlots pass_step(Solver *solver, PpuFunction *function, PpuStep *step, PpuSlots live)
{
    const PpuEffects *effects = step->effects;
    bool is_needed = live & effects->writes;
    if (ppu_step_is_elided(function, step)) {
        step->is_dead = !is_needed;
        if (is_needed && step->role.slot != PPU_CR)
            add(solver, &function->inputs, PPU_SLOT(step->role.slot));
        return live & ~effects->writes;
    }
    /* The interpreter runs a dead load too, and so needs its address. */
    step->is_dead = !is_needed && !effects->has_side_effect && !function->is_interpreted &&
                    !(effects->instruction && effects->instruction->family == FAMILY_branch);
    return step->is_dead ? live : (live & ~effects->writes) | effects->reads;
}

static void pass_function(Solver *solver, PpuFunction *function)
{
    PpuProgram *program = solver->program;
    const FlowGraph *graph = &function->graph;
    if (function->is_dispatched)
        add(solver, &function->outputs, program->computed_outputs & function->changes);
    for (bool grew = true; grew;) {
        grew = false;
        for (uint32_t position = graph->by_address.count; position--;) {
            uint32_t id = graph->by_address.items[position];
            PpuBlock *block = &function->blocks[id];
            PpuSlots live = pass_end(solver, function, id);
            for (uint32_t i = block->step_count; i--;)
                live = pass_step(solver, function, &block->steps[i], live);
            grew |= (live & ~block->live_in) != 0;
            block->live_in |= live;
        }
    }
    add(solver, &function->inputs, function->blocks[0].live_in & ~function->ignores);
    if (ppu_function_captures(function))
        add(solver, &function->inputs, function->blocks[0].live_in & PPU_KEPT_FIELDS);
    if (function->is_interpreted)
        add(solver, &function->inputs,
            PPU_SLOTS(PPU_SP, PPU_TOC) | PPU_SLOT(PPU_LR) | (function->is_opaque ? PPU_ARGUMENTS : 0));
    if (function->is_dispatched) {
        add(solver, &program->computed_inputs,
            function->inputs & (PPU_ARGUMENTS | PPU_SLOT(PPU_LR) | (program->passed_flags & PPU_VOLATILE)));
        raise_flag(solver, &program->computed_may_escape, function->may_escape);
    }
}

/* Takes back what the calling convention says of the flags. */
static void pass_flags(PpuFunction *function, PpuSlots flags)
{
    function->ignores &= ~flags | function->saved;
    function->spoils &= ~flags;
    if (function->returns)
        function->changes |= function->written & flags & ~function->saved;
}

void ppu_find_liveness(PpuProgram *program)
{
    ARRAY_EACH (function, program->functions)
        pass_flags(*function, program->passed_flags);
    if (program->has_interpreter) {
        program->computed_inputs = PPU_ARGUMENTS | PPU_SLOT(PPU_LR) | (program->passed_flags & PPU_VOLATILE);
        program->computed_outputs = ppu_computed_results(program);
        program->computed_may_escape = true;
    }
    /* Inputs spread to callers and outputs to callees, so the rounds go each way in turn. */
    Solver solver = {program, true};
    for (bool upwards = true; solver.changed; upwards = !upwards) {
        solver.changed = false;
        uint32_t count = program->functions.count;
        for (uint32_t i = 0; i < count; i++)
            pass_function(&solver, program->functions.items[upwards ? i : count - 1 - i]);
    }
}

/* The facts of a whole function, and what follows from them for its callers. */
#include "guest/ppu/conditions.h"

static void pass_call(PpuFacts *facts, const PpuEnd *end)
{
    ppu_facts_forget(facts, end->callee ? end->callee->changes : PPU_VOLATILE);
    if (end->callee && end->callee->returns_single && !end->is_conditional)
        facts->singles |= 1u << 1;
}

static void pass_block(const PpuImage *image, const PpuFunction *function, uint32_t id, PpuFacts *facts)
{
    const PpuBlock *block = &function->blocks[id];
    uint32_t address = (uint32_t)function->graph.blocks.items[id].start;
    for (uint32_t i = 0; i < block->step_count; i++, address += 4)
        ppu_facts_step(facts, image, block->steps[i].effects, address, function->toc);
    if (block->end.kind == END_CALL || block->end.kind == END_COMPUTED_CALL)
        pass_call(facts, &block->end);
    if (block->end.links)
        facts->values[VALUE_OF_LR] = ppu_value_constant(address);
}

PpuFacts *ppu_find_facts(Arena *arena, const PpuImage *image, const PpuFunction *function,
                         const PpuFacts *at_entry)
{
    const FlowGraph *graph = &function->graph;
    PpuFacts *facts = ARENA_NEW(arena, PpuFacts, graph->blocks.count);
    bool *is_reached = ARENA_NEW(arena, bool, graph->blocks.count),
         *is_stale = ARENA_NEW(arena, bool, graph->blocks.count);
    facts[0] = *at_entry;
    is_reached[0] = is_stale[0] = true;
    for (bool any_stale = true; any_stale;) {
        any_stale = false;
        ARRAY_EACH (id, graph->by_address) {
            if (!is_stale[*id])
                continue;
            is_stale[*id] = false;
            const FlowBlock *block = &graph->blocks.items[*id];
            PpuFacts after = facts[*id];
            pass_block(image, function, *id, &after);
            ARRAY_EACH (number, block->successors) {
                const FlowEdge *edge = &graph->edges.items[*number];
                PpuFacts along = after;
                PpuLimit limit = ppu_facts_narrow(&along, image, function, edge);
                /* Every cycle has an edge that goes back. */
                bool goes_back = graph->blocks.items[edge->to].start <= block->start;
                if (!is_reached[edge->to])
                    facts[edge->to] = along;
                bool has_moved = goes_back && ppu_facts_reach_limit(&facts[edge->to], &along, limit);
                if (ppu_facts_join(&facts[edge->to], &along, goes_back) || has_moved || !is_reached[edge->to])
                    is_reached[edge->to] = is_stale[edge->to] = any_stale = true;
            }
        }
    }
    return facts;
}

uint32_t ppu_instruction_count(const PpuFunction *function)
{
    uint32_t count = 0;
    for (uint32_t id = 0; id < function->graph.blocks.count; id++)
        count += function->blocks[id].step_count;
    return count;
}

bool ppu_block_dispatches(const PpuBlock *block)
{
    return block->end.kind == END_COMPUTED_JUMP && block->is_regular && !block->table.count;
}

bool ppu_block_escapes(const PpuBlock *block)
{
    PpuEndKind kind = block->end.kind;
    return !block->is_regular &&
           (kind == END_RETURN || (kind == END_TAIL_CALL && block->end.callee->returns) ||
            (kind == END_COMPUTED_JUMP && !block->has_cases));
}

static bool leaves(const PpuBlock *block)
{
    PpuEndKind kind = block->end.kind;
    return kind == END_RETURN || (kind == END_TAIL_CALL && block->end.callee->returns) ||
           ppu_block_dispatches(block) || ppu_block_escapes(block);
}

static bool observes_fpscr(const PpuInstruction *instruction, uint32_t word)
{
    switch (instruction->family) {
    case FAMILY_read_fpscr:
    case FAMILY_condition_from_fpscr:
    case FAMILY_write_fpscr:
    case FAMILY_write_fpscr_bit:
        return true;
    case FAMILY_float_arithmetic:
    case FAMILY_float_move:
    case FAMILY_float_select:
        return word & ppu_record_bit(instruction);
    default:
        return false;
    }
}

typedef struct {
    PpuSlots touched, written, saved, restored;
    PpuSlots set;                        /* written by the function itself */
    PpuSlots damaged, damaged_at_return; /* not proven to be restored at some exit, or at a regular one */
    bool returns, returns_double;
} Tally;

static void tally_steps(PpuProgram *program, const PpuBlock *block, uint32_t address, Tally *tally)
{
    for (const PpuStep *step = block->steps; step < block->steps + block->step_count; step++, address += 4) {
        const PpuInstruction *instruction = step->effects->instruction;
        tally->written |= step->effects->writes;
        tally->set |= step->effects->writes;
        tally->touched |= step->effects->reads | step->effects->writes;
        if (step->role.kind != ROLE_NONE)
            *(step->role.kind == ROLE_SAVE ? &tally->saved : &tally->restored) |= PPU_SLOT(step->role.slot);
        program->keeps_fpscr |=
            instruction && observes_fpscr(instruction, ppu_image_word(program->image, address));
        program->reads_vscr |= instruction && instruction->opcode == PPU_mfvscr;
        if (instruction && instruction->opcode == PPU_mfxer)
            program->passed_flags = PPU_FLAGS;
    }
}

/* `facts` hold after the block's last instruction, before any callee has run. */
static void tally_end(PpuProgram *program, const PpuBlock *block, PpuFacts facts, Tally *tally)
{
    bool is_computed = block->end.kind == END_COMPUTED_CALL || ppu_block_dispatches(block);
    program->has_computed_branch |= is_computed;
    if (block->end.callee || is_computed) {
        tally->written |= block->end.callee ? block->end.callee->changes : PPU_VOLATILE;
        pass_call(&facts, &block->end);
    }
    if (!leaves(block))
        return;
    tally->returns = true;
    tally->returns_double |= !(facts.singles >> 1 & 1);
    PPU_EACH_SLOT(slot, PPU_KEPT)
    if (!ppu_facts_is_intact(&facts, slot)) {
        tally->damaged |= PPU_SLOT(slot);
        tally->damaged_at_return |= block->is_regular ? PPU_SLOT(slot) : 0;
    }
    if (!block->is_regular)
        tally->damaged |= PPU_SLOT(PPU_LR) | PPU_SLOT(PPU_CR);
}

/* A function without a descriptor is a helper of the compiler's or the linker's, with conventions of its own.
 */
static void conclude(PpuFunction *function, const Tally *tally, bool has_descriptor)
{
    function->returns = tally->returns;
    function->written = tally->written;
    function->touched = tally->touched;
    function->saved = (tally->saved & PPU_KEPT) | (tally->saved >> PPU_CR & 1 ? PPU_KEPT_FIELDS : 0);
    function->passes = PPU_VOLATILE & ~(tally->touched | PPU_SLOTS(3, 10) | PPU_SLOT(PPU_LR));
    function->elided = tally->saved & ~tally->damaged & (tally->returns ? tally->restored : tally->saved);
    /* A register that the function saves is taken to be restored, even where that is not proven. */
    PpuSlots lost =
        (has_descriptor ? tally->damaged_at_return : tally->damaged | PPU_KEPT_FIELDS) & ~function->saved;
    function->changes = tally->returns ? tally->written & (PPU_VOLATILE | lost) & ~PPU_SLOT(PPU_LR) : 0;
    function->returns_single = !tally->returns_double && function->changes >> (PPU_FPR + 1) & 1;
    if (has_descriptor) {
        function->spoils = function->changes & PPU_VOLATILE & ~PPU_RESULTS;
        function->ignores =
            function->saved | PPU_KEPT_FIELDS | (PPU_VOLATILE & ~PPU_ARGUMENTS & ~PPU_SLOT(PPU_LR));
    }
    if (function->toc)
        function->ignores |= PPU_SLOT(PPU_TOC);
}

/* Compiled code reads flags that it has not set only to save them, in its frame or with all the kept
 * registers. */
static bool takes_flags(const Tally *tally)
{
    return tally->touched & PPU_FLAGS && !(tally->set & PPU_FLAGS) && !(tally->saved >> PPU_CR & 1) &&
           (tally->touched & PPU_SLOTS(14, 31)) != PPU_SLOTS(14, 31);
}

static void note_doubt(PpuProgram *program, PpuFunction *function, const PpuBlock *block)
{
    bool is_obscured = block->end.callee && block->end.callee->obscures_caller;
    program->has_doubt |= block->doubt != DOUBT_NONE;
    program->jumps_across_frames |= block->doubt == DOUBT_FRAME;
    function->is_opaque |= is_obscured || (block->doubt != DOUBT_NONE && block->doubt != DOUBT_CALLEE);
    function->obscures_caller |=
        block->doubt == DOUBT_RETURN || (is_obscured && block->end.kind == END_TAIL_CALL);
}

void ppu_summarise(PpuProgram *program, PpuFunction *function, const PpuFacts *facts)
{
    Tally tally = {0};
    for (uint32_t id = 0; id < function->graph.blocks.count; id++) {
        const PpuBlock *block = &function->blocks[id];
        FlowBlock *extent = &function->graph.blocks.items[id];
        tally_steps(program, block, (uint32_t)extent->start, &tally);
        tally_end(program, block, facts[id], &tally);
        note_doubt(program, function, block);
        if (block->end.kind != END_COMPUTED_JUMP)
            continue;
        extent->exit = ppu_block_dispatches(block) ? FLOW_TAIL_CALLS
                       : block->has_cases          ? FLOW_STAYS
                                                   : FLOW_UNKNOWN;
    }
    bool has_descriptor = ppu_image_descriptor(program->image, function->address) != NULL;
    function->obscures_caller |= function->is_opaque && !has_descriptor;
    if (has_descriptor && takes_flags(&tally))
        program->passed_flags = PPU_FLAGS;
    if (!function->is_opaque || !program->has_interpreter)
        conclude(function, &tally, has_descriptor);
}

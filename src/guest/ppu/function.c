/* One guest function as one IR function, block for block. */
#include "guest/ppu/lift.h"

#include "runtime/include/ttaruntime.h"

#include <string.h>

/* In a large program, only short loops are worth the code of a test at each access. */
enum { SHORT_LOOP_BYTES = 512 };

/* A longer function gains little from being inlined, and a profile could then not tell that it is cold. */
enum { LONGEST_INLINED_INSTRUCTIONS = 300 };

/* A call that saves the return address and the kept registers, as setjmp does. An escape comes back to it if
 * it names the return address and has the stack pointer of the time. */
typedef struct {
    uint32_t block, address;
    IrValue stack_pointer; /* a variable */
} Landing;

typedef struct {
    PpuLifter *lifter;
    const Ir *ir;
    const PpuFunction *function;
    Arena *arena;
    PpuEmitter emitter;
    PpuFacts facts;
    LLVMBasicBlockRef *blocks;
    IrValue variables[PPU_VARIABLE_COUNT];
    IrValue at_entry[PPU_VARIABLE_COUNT]; /* of the elided registers that are inputs */
    Map table_loads;                      /* from a load's address to its place in `table_addresses` */
    ARRAY(IrValue) table_addresses;       /* variables */
    ARRAY(Landing) landings;
    LLVMBasicBlockRef unwind; /* where an escape from a callee goes, with its status in `escape` */
    IrValue escape;
} Body;

static LLVMBasicBlockRef block_at(const Body *body, uint32_t address)
{
    return body->blocks[flow_find(&body->function->graph, address)];
}

static PpuCallers *callers_of(const PpuLifter *lifter, const PpuFunction *function)
{
    return &lifter->callers[map_get_number(&lifter->numbers, function->address)];
}

static void note_arguments(Body *body, const PpuFunction *callee)
{
    PpuCallers *callers = callers_of(body->lifter, callee);
    for (unsigned i = 0; i < PPU_ARGUMENT_COUNT; i++) {
        PpuValue value = ppu_value_number(body->facts.values[PPU_FIRST_ARGUMENT + i]);
        callers->arguments[i] = callers->is_called ? ppu_value_join(callers->arguments[i], value) : value;
    }
    callers->singles =
        body->facts.singles & (callers->is_called ? callers->singles : (uint32_t)(PPU_ARGUMENTS >> PPU_FPR));
    callers->is_called = true;
}

static PpuFacts entry_facts(const PpuLifter *lifter, const PpuFunction *function)
{
    PpuFacts facts = ppu_facts_at_entry(function->toc);
    const PpuCallers *callers = callers_of(lifter, function);
    if (callers->is_called && !function->is_dispatched && !function->is_recursive &&
        function != lifter->program->entry) {
        memcpy(&facts.values[PPU_FIRST_ARGUMENT], callers->arguments, sizeof callers->arguments);
        facts.singles = callers->singles;
    }
    return facts;
}

static IrValue register_word(Body *body, unsigned slot)
{
    return ppu_low_half(body->ir, ppu_read(&body->emitter, ir_i32(body->ir, slot)));
}

/* Goes on only if the callee has not escaped. `expected` is the return address, or 0 in a tail call. */
static void check_status(Body *body, IrValue status, uint32_t expected)
{
    const Ir *ir = body->ir;
    if (LLVMIsNull(status))
        return;
    if (!body->unwind) {
        body->unwind = ir_new_block(ir, "unwind");
        body->escape = ir_variable(ir, ir->i32, "escape");
    }
    LLVMBasicBlockRef other = ir_new_block(ir, ""), next = ir_new_block(ir, "");
    ppu_branch(ir, ir_compare_constant(ir, LLVMIntNE, status, 0), PPU_RARELY, other, next);
    ir_enter(ir, other);
    ir_store(ir, status, body->escape, 4);
    LLVMBuildCondBr(ir->builder, ir_compare_constant(ir, LLVMIntEQ, status, expected), next, body->unwind);
    ir_enter(ir, next);
}

static void build_unwind(Body *body)
{
    const Ir *ir = body->ir;
    ir_enter(ir, body->unwind);
    body->emitter.facts = NULL;
    IrValue status = ir_load(ir, ir->i32, body->escape, 4);
    PpuEmitter record = ppu_record_emitter(body->lifter);
    ARRAY_EACH (landing, body->landings) {
        IrValue now = ppu_fixed_cell(&record, PPU_SP * PPU_SLOT_CELLS + PPU_LOW);
        IrValue is_this_frame =
            ir_compare(ir, LLVMIntEQ, now, ir_load(ir, ir->i32, landing->stack_pointer, 4));
        IrValue is_this_call = ir_compare_constant(ir, LLVMIntEQ, status, landing->address);
        LLVMBasicBlockRef land = ir_new_block(ir, ""), other = ir_new_block(ir, "");
        LLVMBuildCondBr(ir->builder, ir_binary(ir, LLVMAnd, is_this_frame, is_this_call), land, other);
        ir_enter(ir, land);
        ppu_load_slots(&body->emitter, ppu_live_out(body->function, landing->block) &
                                           (PPU_KEPT | PPU_KEPT_FIELDS | PPU_SLOT(PPU_SP) | PPU_SLOT(3)));
        LLVMBuildBr(ir->builder, block_at(body, landing->address));
        ir_enter(ir, other);
    }
    ppu_return_escaping(ir, body->function, status);
}

static void note_landing(Body *body, uint32_t id, uint32_t next)
{
    const Ir *ir = body->ir;
    const PpuFunction *callee = body->function->blocks[id].end.callee;
    if (!callee || !ppu_function_captures(callee) || !body->function->may_escape)
        return;
    Landing landing = {id, next, ppu_new_variable(ir, ir->i32)};
    ir_store(ir, register_word(body, PPU_SP), landing.stack_pointer, 4);
    ARRAY_PUSH(body->arena, body->landings, landing);
}

/* Returns the status. The facts then are those after the call. */
static IrValue lift_call(Body *body, const PpuBlock *block, IrValue target, PpuSlots live_after)
{
    const PpuFunction *callee = block->end.callee;
    PpuSlots results = ppu_computed_results(body->lifter->program);
    IrValue status;
    if (callee) {
        note_arguments(body, callee);
        status = ppu_call_function(body->lifter, &body->emitter, callee);
    } else {
        PpuSlots inputs = ppu_computed_inputs(body->lifter->program, body->function, block);
        status = ppu_call_computed(body->lifter, &body->emitter, target, inputs, live_after & results);
    }
    /* Such a register is live only because a later callee may read more arguments than it is given. */
    PpuSlots spoiled = live_after & (callee ? callee->spoils : PPU_VOLATILE & ~results & ~PPU_SLOT(PPU_LR));
    PPU_EACH_SLOT(slot, spoiled & ppu_local_slots(&body->emitter))
    for (unsigned part = 0; part < PPU_SLOT_CELLS; part++)
        ppu_set_fixed_cell(&body->emitter, slot * PPU_SLOT_CELLS + part, ir_i32(body->ir, 0));
    ppu_facts_forget(&body->facts, callee ? callee->changes : PPU_VOLATILE);
    if (callee && callee->returns_single)
        body->facts.singles |= 1u << 1;
    return status;
}

/* Leaves the function. If that is an escape, `target` says for where. */
static void leave(Body *body, const PpuBlock *block, IrValue target)
{
    bool escapes = ppu_block_escapes(block);
    if (escapes)
        ppu_store_slots(&body->emitter, ppu_escaping_slots(body->function, block));
    /* A jump to address 0 must not look like a return. */
    if (escapes)
        ppu_trap_if(&body->emitter, ir_compare_constant(body->ir, LLVMIntEQ, target, 0), TTA_TRAP_GUEST_JUMP,
                    target);
    ppu_return(&body->emitter, body->function, escapes ? target : ir_i32(body->ir, 0));
}

static void switch_on_table(Body *body, const PpuTable *table)
{
    const Ir *ir = body->ir;
    IrValue address =
        ir_load(ir, ir->i32, body->table_addresses.items[map_get_number(&body->table_loads, table->load)], 4);
    IrValue index =
        ir_binary_constant(ir, LLVMLShr, ir_binary_constant(ir, LLVMSub, address, table->start), 2);
    LLVMBasicBlockRef other = ir_new_block(ir, "");
    IrValue choice = LLVMBuildSwitch(ir->builder, index, other, table->count);
    for (uint32_t i = 0; i < table->count; i++)
        LLVMAddCase(choice, ir_i32(ir, i), block_at(body, ppu_table_target(body->emitter.image, table, i)));
    ir_enter(ir, other);
}

/* The builder is then where no case has matched. */
static void switch_on_address(Body *body, uint32_t id, IrValue target)
{
    const Ir *ir = body->ir;
    const FlowGraph *graph = &body->function->graph;
    LLVMBasicBlockRef other = ir_new_block(ir, "");
    IrValue choice = LLVMBuildSwitch(ir->builder, target, other, 0);
    ARRAY_EACH (number, graph->blocks.items[id].successors) {
        const FlowEdge *edge = &graph->edges.items[*number];
        bool is_in_table = body->function->blocks[id].table.count && !edge->label;
        if (edge->kind == FLOW_CASE && !is_in_table)
            LLVMAddCase(choice, ir_i32(ir, (uint32_t)graph->blocks.items[edge->to].start),
                        body->blocks[edge->to]);
    }
    ir_enter(ir, other);
}

static void lift_tail_call(Body *body, const PpuBlock *block, IrValue target)
{
    IrValue link = block->is_regular ? NULL : register_word(body, PPU_LR);
    check_status(body, lift_call(body, block, target, body->function->outputs), 0);
    if (block->end.callee && !block->end.callee->returns)
        LLVMBuildUnreachable(body->ir->builder);
    else
        leave(body, block, link);
}

static void lift_computed_exit(Body *body, uint32_t id, IrValue target)
{
    const PpuBlock *block = &body->function->blocks[id];
    if (block->table.count)
        switch_on_table(body, &block->table);
    if (block->has_cases)
        switch_on_address(body, id, target);
    if (ppu_block_dispatches(block))
        lift_tail_call(body, block, target);
    else if (block->end.kind == END_RETURN || ppu_block_escapes(block))
        leave(body, block, target);
    else
        ppu_trap(body->ir, TTA_TRAP_GUEST_JUMP, target);
}

static void lift_taken(Body *body, uint32_t id, IrValue target, uint32_t next)
{
    const Ir *ir = body->ir;
    const PpuBlock *block = &body->function->blocks[id];
    switch (block->end.kind) {
    case END_JUMP:
        LLVMBuildBr(ir->builder, block_at(body, block->end.target));
        break;
    case END_CALL:
    case END_COMPUTED_CALL:
        note_landing(body, id, next);
        check_status(body, lift_call(body, block, target, ppu_live_out(body->function, id)), next);
        if (block->end.callee && !block->end.callee->returns)
            LLVMBuildUnreachable(ir->builder);
        else
            LLVMBuildBr(ir->builder, block_at(body, next));
        break;
    case END_TAIL_CALL:
        lift_tail_call(body, block, NULL);
        break;
    default:
        lift_computed_exit(body, id, target);
    }
}

static void lift_branch(Body *body, uint32_t id, uint32_t address)
{
    const Ir *ir = body->ir;
    const PpuBlock *block = &body->function->blocks[id];
    IrValue target = block->end.source
                         ? ir_binary_constant(ir, LLVMAnd, register_word(body, block->end.source), ~3u)
                         : NULL;
    IrValue is_taken = ppu_branch_condition(&body->emitter);
    ppu_facts_step(&body->facts, body->emitter.image, block->steps[block->step_count - 1].effects, address,
                   body->function->toc);
    if (block->end.links)
        ppu_write(&body->emitter, ir_i32(ir, PPU_LR), ir_i64(ir, address + 4));
    if (block->end.is_conditional) {
        LLVMBasicBlockRef taken = ir_new_block(ir, "");
        LLVMBuildCondBr(ir->builder, is_taken, taken, block_at(body, address + 4));
        ir_enter(ir, taken);
    }
    lift_taken(body, id, target, address + 4);
}

static void restore(Body *body, const PpuStep *step)
{
    unsigned target = ppu_next_slot(step->effects->writes, 0);
    for (unsigned part = 0; part < ppu_cell_count(target); part++) {
        IrValue value = step->role.slot == PPU_CR ? ir_i32(body->ir, 0)
                                                  : body->at_entry[step->role.slot * PPU_SLOT_CELLS + part];
        ppu_set_fixed_cell(&body->emitter, target * PPU_SLOT_CELLS + part, value);
    }
}

static void lift_step(Body *body, const PpuStep *step, uint32_t address)
{
    uint32_t table = map_get_number(&body->table_loads, address);
    if (table != NO_ID)
        ir_store(body->ir, ppu_address(&body->emitter), body->table_addresses.items[table], 4);
    if (!step->is_dead && ppu_step_is_elided(body->function, step))
        restore(body, step);
    else if (!step->is_dead)
        ppu_emit(&body->emitter);
    ppu_facts_step(&body->facts, body->emitter.image, step->effects, address, body->function->toc);
}

static void lift_block(Body *body, uint32_t id)
{
    const Ir *ir = body->ir;
    const PpuBlock *block = &body->function->blocks[id];
    const PpuImage *image = body->emitter.image;
    uint32_t address = (uint32_t)body->function->graph.blocks.items[id].start;
    for (uint32_t i = 0; i < block->step_count; i++, address += 4) {
        body->emitter.instruction = block->steps[i].effects->instruction;
        body->emitter.word = ir_i32(ir, ppu_image_word(image, address));
        body->emitter.address = ir_i32(ir, address);
        if (i + 1 < block->step_count || block->end.kind == END_NONE)
            lift_step(body, &block->steps[i], address);
        else if (block->end.kind == END_STOP)
            ppu_trap(ir, ppu_image_is_code(image, address) ? TTA_TRAP_GUEST_INSTRUCTION : TTA_TRAP_GUEST_JUMP,
                     body->emitter.address);
        else
            lift_branch(body, id, address);
    }
    if (block->end.kind == END_NONE)
        LLVMBuildBr(ir->builder, block_at(body, address));
}

static void prepare(Body *body)
{
    const Ir *ir = body->ir;
    const PpuFunction *function = body->function;
    PPU_EACH_SLOT(slot, function->elided & function->inputs)
    for (unsigned cell = slot * PPU_SLOT_CELLS; cell < slot * PPU_SLOT_CELLS + ppu_cell_count(slot); cell++)
        body->at_entry[cell] = ppu_fixed_cell(&body->emitter, cell);
    body->blocks = ARENA_NEW(body->arena, LLVMBasicBlockRef, function->graph.blocks.count);
    ARRAY_EACH (id, function->graph.by_address) {
        body->blocks[*id] = ir_new_block(
            ir, arena_format(body->arena, "at_%x", (uint32_t)function->graph.blocks.items[*id].start));
        const PpuTable *table = &function->blocks[*id].table;
        if (table->count && map_get_number(&body->table_loads, table->load) == NO_ID) {
            map_put_number(&body->table_loads, table->load, body->table_addresses.count);
            ARRAY_PUSH(body->arena, body->table_addresses, ppu_new_variable(ir, ir->i32));
        }
    }
    LLVMBuildBr(ir->builder, body->blocks[0]);
}

/* For each block, whether a branch back from a short way on spans it. */
static bool *find_short_loops(Arena *arena, const FlowGraph *graph)
{
    bool *is_in_loop = ARENA_NEW(arena, bool, graph->blocks.count);
    ARRAY_EACH (edge, graph->edges) {
        const FlowBlock *head = &graph->blocks.items[edge->to], *tail = &graph->blocks.items[edge->from];
        if (edge->kind != FLOW_TAKEN || head->start > tail->start ||
            tail->end - head->start > SHORT_LOOP_BYTES)
            continue;
        for (uint64_t address = head->start; address < tail->end; address += 4)
            if (flow_find(graph, address) != NO_ID)
                is_in_loop[flow_find(graph, address)] = true;
    }
    return is_in_loop;
}

static void hand_to_interpreter(const PpuLifter *lifter, const PpuFunction *function, IrValue declaration)
{
    const Ir *ir = &lifter->ir;
    PpuEmitter emitter = ppu_record_emitter(lifter);
    ir_add_attribute(ir, declaration, "cold");
    ppu_receive(&emitter, function, declaration);
    ppu_return(
        &emitter, function,
        ir_call(ir, ppu_address_function(ir, "ppu.interpret"), IR_VALUES(ir_i32(ir, function->address))));
}

static void lift_body(PpuLifter *lifter, const PpuFunction *function, IrValue declaration,
                      bool has_whole_vectors)
{
    const Ir *ir = &lifter->ir;
    Arena *arena = arena_create();
    Body *body = ARENA_NEW(arena, Body, 1);
    *body = (Body){.lifter = lifter,
                   .ir = ir,
                   .function = function,
                   .arena = arena,
                   .emitter = ppu_record_emitter(lifter),
                   .table_loads.arena = arena};
    body->emitter.variables = body->variables;
    body->emitter.in_record = function->passes;
    body->emitter.has_whole_vectors = has_whole_vectors;
    ppu_receive(&body->emitter, function, declaration);
    prepare(body);
    PpuFacts at_entry = entry_facts(lifter, function);
    const PpuFacts *facts = ppu_find_facts(arena, lifter->program->image, function, &at_entry);
    body->emitter.facts = &body->facts;
    const bool *is_in_loop = find_short_loops(arena, &function->graph);
    ARRAY_EACH (id, function->graph.by_address) {
        body->emitter.is_compact =
            lifter->instruction_count > PPU_LARGE_PROGRAM_INSTRUCTIONS && !is_in_loop[*id];
        body->facts = facts[*id];
        ir_enter(ir, body->blocks[*id]);
        lift_block(body, *id);
    }
    if (body->unwind)
        build_unwind(body);
    arena_destroy(arena);
}

static bool uses_vectors(const PpuFunction *function)
{
    for (const PpuBlock *block = function->blocks; block < function->blocks + function->graph.blocks.count;
         block++)
        for (const PpuStep *step = block->steps; step < block->steps + block->step_count; step++)
            if ((step->effects->reads | step->effects->writes) >> PPU_VR & UINT32_MAX)
                return true;
    return false;
}

/* The compiler answers this as it does the library's TTA_PROGRAM(), once it knows the machine. */
static IrValue has_vector_units(const Ir *ir)
{
    static const char name[] = "__tta_program_has_128_bit_units";
    IrValue fact = LLVMGetNamedGlobal(ir->module, name);
    return ir_compare_constant(
        ir, LLVMIntNE, ir_load(ir, ir->i32, fact ? fact : LLVMAddGlobal(ir->module, ir->i32, name), 4), 0);
}

void ppu_lift_function(PpuLifter *lifter, const PpuFunction *function)
{
    const Ir *ir = &lifter->ir;
    IrValue declaration = ppu_declare(lifter, function);
    ppu_begin_body(ir, declaration);
    if (function->is_interpreted) {
        hand_to_interpreter(lifter, function, declaration);
        return;
    }
    if (ppu_instruction_count(function) > LONGEST_INLINED_INSTRUCTIONS)
        ir_add_attribute(ir, declaration, "noinline");
    if (lifter->may_have_vectors && uses_vectors(function)) {
        LLVMBasicBlockRef whole = ir_new_block(ir, ""), words = ir_new_block(ir, "");
        LLVMBuildCondBr(ir->builder, has_vector_units(ir), whole, words);
        ir_enter(ir, whole);
        lift_body(lifter, function, declaration, true);
        ir_enter(ir, words);
    }
    lift_body(lifter, function, declaration, false);
}

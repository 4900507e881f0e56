/* Work-items become loops. A part is a copy of all that a work-item can run from one wait to the next, inside
 * a loop over a row of work-items; what it needs afterwards goes into the work-item's record. */
#include "guest/gpu/row_test.h"
#include "guest/gpu/state.h"

#include <assert.h>
#include <string.h>

/* Many waits that can each be passed by would make the copies grow with the square of the code. Beyond this
 * factor, one function serves all parts and begins with a switch. */
enum { COPY_FACTOR_LIMIT = 3 };

typedef struct {
    Gpu *gpu;
    const ItemState *state;
    EntryTests tests;
    IrValue function, parameters[PARAMETER_COUNT];
    LLVMBasicBlockRef *blocks, next_item; /* by the work-item's block */
    IrValue *copies;                      /* by the work-item's instruction */
    BitSet written;                       /* the variables that this part may change */
} Copier;

static BitSet reached_from(Arena *arena, const ItemState *state, uint32_t first, uint32_t count)
{
    const FlowGraph *graph = &state->body.graph;
    BitSet reached = bitset_create(arena, graph->blocks.count);
    IdArray pending = {0};
    for (uint32_t i = first; i < first + count; i++)
        ARRAY_PUSH(arena, pending, state->resumptions.items[i].block);
    while (pending.count) {
        uint32_t block = pending.items[--pending.count];
        if (bitset_has(reached, block))
            continue;
        bitset_add(reached, block);
        if (state->resumption_after[block] == NO_ID)
            ARRAY_EACH (edge, graph->blocks.items[block].successors)
                ARRAY_PUSH(arena, pending, graph->edges.items[*edge].to);
    }
    return reached;
}

static IrValue copy_of(const Copier *copier, IrValue value)
{
    const Body *body = &copier->state->body;
    if (LLVMValueIsBasicBlock(value))
        return LLVMBasicBlockAsValue(copier->blocks[body_number(body, LLVMValueAsBasicBlock(value))]);
    if (LLVMIsAInstruction(value))
        return copier->copies[body_number(body, value)];
    for (unsigned i = 0; i < PARAMETER_COUNT; i++)
        if (value == LLVMGetParam(copier->gpu->function, i))
            return copier->parameters[i];
    return value;
}

static void copy_instruction(const Copier *copier, IrValue original)
{
    IrValue copy = LLVMInstructionClone(original);
    for (int i = 0; i < LLVMGetNumOperands(original); i++) {
        IrValue operand = copy_of(copier, LLVMGetOperand(original, i));
        assert(operand);
        LLVMSetOperand(copy, i, operand);
    }
    LLVMInsertIntoBuilder(copier->gpu->ir->builder, copy);
    copier->copies[body_number(&copier->state->body, original)] = copy;
}

static void move_variable(const Copier *copier, uint32_t variable, bool to_record)
{
    const Ir *ir = copier->gpu->ir;
    IrValue local = copier->copies[variable];
    IrValue kept =
        ir_offset(ir, copier->parameters[PARAMETER_ITEM], ir_i32(ir, copier->state->offsets[variable]));
    unsigned alignment = LLVMGetAlignment(local);
    IrValue value = ir_load(ir, LLVMGetAllocatedType(local), to_record ? local : kept, alignment);
    ir_store(ir, value, to_record ? kept : local, alignment);
}

static IrValue current_part(const Copier *copier)
{
    return ir_resize(copier->gpu->ir, gpu_read_value(copier->gpu, copier->function, GPU_PART), 32);
}

/* `next` is a resumption, or NO_ID at the work-item's end. */
static void suspend(const Copier *copier, uint32_t next)
{
    const Ir *ir = copier->gpu->ir;
    const ItemState *state = copier->state;
    IrValue part = ir_i32(ir, GPU_ENDED);
    if (next != NO_ID) {
        const Resumption *resumption = &state->resumptions.items[next];
        IrValue phase = ir_binary_constant(ir, LLVMAnd, current_part(copier), GPU_PHASE);
        part = ir_binary_constant(ir, LLVMXor, phase,
                                  next + (resumption->wait == GPU_WAIT_BARRIER ? GPU_PHASE : 0));
        BITSET_EACH (variable, state->live[resumption->block])
            if (bitset_has(copier->written, variable))
                move_variable(copier, variable, true);
    }
    if (state->item_bytes)
        ir_store(ir, part, copier->parameters[PARAMETER_ITEM], 4);
    LLVMBuildBr(ir->builder, copier->next_item);
}

static void copy_block(const Copier *copier, uint32_t block)
{
    ir_enter(copier->gpu->ir, copier->blocks[block]);
    uint32_t next = copier->state->resumption_after[block];
    EACH_INSTRUCTION (instruction, copier->state->body.blocks.items[block])
        if (LLVMIsAReturnInst(instruction) || (next != NO_ID && LLVMIsATerminatorInst(instruction)))
            suspend(copier, next);
        else if (!body_calls(instruction, WAIT_MARKER))
            copy_instruction(copier, instruction);
}

static LLVMBasicBlockRef resume(const Copier *copier, uint32_t index)
{
    const Ir *ir = copier->gpu->ir;
    uint32_t block = copier->state->resumptions.items[index].block;
    LLVMBasicBlockRef start = ir_new_block(ir, "resume");
    ir_enter(ir, start);
    if (index > 0)
        BITSET_EACH (variable, copier->state->live[block])
            move_variable(copier, variable, false);
    LLVMBuildBr(ir->builder, copier->blocks[block]);
    return start;
}

/* Sends the work-item on from where it waits, or passes over it if it waits for another part. */
static void dispatch(const Copier *copier, uint32_t first, uint32_t count)
{
    const Ir *ir = copier->gpu->ir;
    IrValue current = current_part(copier);
    if (first > 0 || count > 1) {
        IrValue awaited = ir_load(ir, ir->i32, copier->parameters[PARAMETER_ITEM], 4);
        LLVMBasicBlockRef chosen = ir_new_block(ir, "chosen");
        LLVMBuildCondBr(ir->builder, ir_compare(ir, LLVMIntEQ, awaited, current), chosen, copier->next_item);
        ir_enter(ir, chosen);
    }
    IrValue number = ir_binary_constant(ir, LLVMAnd, current, GPU_PHASE - 1);
    LLVMBasicBlockRef head = LLVMGetInsertBlock(ir->builder), start = resume(copier, first);
    ir_enter(ir, head);
    IrValue choice = LLVMBuildSwitch(ir->builder, number, start, count);
    for (uint32_t i = first + 1; i < first + count; i++)
        LLVMAddCase(choice, ir_i32(ir, i), resume(copier, i));
}

static IrValue likely(const Ir *ir, IrValue condition)
{
    return ir_intrinsic(ir, "llvm.expect", IR_VALUES(condition, ir_constant(ir->i1, true)));
}

static void copy_expression(const Copier *copier, IrValue value)
{
    if (!LLVMIsAInstruction(value))
        return;
    for (int i = 0; i < LLVMGetNumOperands(value); i++)
        copy_expression(copier, LLVMGetOperand(value, i));
    copy_instruction(copier, value);
}

/* Returns where the stretch of work-items ends that get the same answers as the one at `first`. */
static IrValue find_stretch(Copier *copier, IrValue first, IrValue length, IrValue *passes)
{
    const Ir *ir = copier->gpu->ir;
    IrValue second = ir_binary_constant(ir, LLVMAdd, first, 1),
            others = ir_binary(ir, LLVMSub, length, second);
    copier->parameters[PARAMETER_X] = first;
    *passes = ir_constant(ir->i1, true);
    ARRAY_EACH (test, copier->tests) {
        copy_expression(copier, test->comparison);
        /* A test that used to follow another may be poison where that one fails. */
        IrValue comparison = copy_of(copier, test->comparison),
                answer = LLVMBuildFreeze(ir->builder, comparison, "");
        *passes = ir_binary(ir, LLVMAnd, *passes, test->wanted ? answer : ir_not(ir, answer));
        if (test->counting_side == NO_ID)
            continue;
        IrValue alike =
            LLVMBuildFreeze(ir->builder, gpu_items_alike(ir, comparison, test->counting_side), "");
        others = ir_intrinsic(ir, "llvm.umin", IR_VALUES(others, alike));
    }
    return ir_binary(ir, LLVMAdd, second, others);
}

/* An atomic is a plain load and a store, between which no other work-item may run. */
static void mark_row_test(const Gpu *gpu, IrValue test)
{
    const Ir *ir = gpu->ir;
    LLVMMetadataRef bound = LLVMValueAsMetadata(ir_i32(ir, gpu_most_row_items(gpu)));
    if (!gpu->has_atomics && !gpu->kernel.is_whole_wave)
        LLVMSetMetadata(test, LLVMGetMDKindIDInContext(ir->context, GPU_ROW_TEST, strlen(GPU_ROW_TEST)),
                        LLVMMetadataAsValue(ir->context, LLVMMDNodeInContext2(ir->context, &bound, 1)));
}

/* Leaves the builder at the start of the loop's body. */
static void open_row_loop(Copier *copier)
{
    const Ir *ir = copier->gpu->ir;
    IrValue counter = ir_variable(ir, ir->i32, "x");
    ir_store(ir, ir_i32(ir, 0), counter, 4);
    IrValue length = ir_resize(ir, gpu_read_value(copier->gpu, copier->function, GPU_ROW_ITEMS), 32),
            end = length;
    LLVMBasicBlockRef head = ir_new_block(ir, "item"), done = ir_new_block(ir, "done"), after = done;
    copier->next_item = ir_new_block(ir, "next_item");
    if (copier->tests.count) {
        LLVMBasicBlockRef stretch = ir_new_block(ir, "stretch");
        after = ir_new_block(ir, "next_stretch");
        LLVMBuildBr(ir->builder, stretch);
        ir_enter(ir, stretch);
        IrValue passes;
        end = find_stretch(copier, ir_load(ir, ir->i32, counter, 4), length, &passes);
        LLVMBuildCondBr(ir->builder, likely(ir, passes), head, after);
        ir_enter(ir, after);
        ir_store(ir, end, counter, 4);
        LLVMBuildCondBr(ir->builder, likely(ir, ir_compare(ir, LLVMIntEQ, end, length)), done, stretch);
    } else {
        LLVMBuildBr(ir->builder, head);
    }
    ir_enter(ir, done);
    LLVMBuildRetVoid(ir->builder);

    ir_enter(ir, copier->next_item);
    IrValue next = LLVMBuildNUWAdd(ir->builder, ir_load(ir, ir->i32, counter, 4), ir_i32(ir, 1), "");
    ir_store(ir, next, counter, 4);
    IrValue has_more = ir_compare(ir, LLVMIntNE, next, end);
    mark_row_test(copier->gpu, has_more);
    LLVMBuildCondBr(ir->builder, has_more, head, after);

    ir_enter(ir, head);
    IrValue x = copier->parameters[PARAMETER_X] = ir_load(ir, ir->i32, counter, 4);
    copier->parameters[PARAMETER_ITEM] =
        ir_offset(ir, copier->parameters[PARAMETER_ITEM],
                  ir_binary_constant(ir, LLVMMul, x, copier->state->item_bytes));
}

static IrValue build_part(Gpu *gpu, const ItemState *state, EntryTests tests, uint32_t first, uint32_t count)
{
    Arena *arena = gpu->arena;
    Copier copier = {.gpu = gpu,
                     .state = state,
                     .tests = tests,
                     .function = gpu_add_function(gpu, arena_format(arena, "part%u", first), PARAMETER_X),
                     .blocks = ARENA_NEW(arena, LLVMBasicBlockRef, state->body.blocks.count),
                     .copies = ARENA_NEW(arena, IrValue, state->body.instructions.count),
                     .written = bitset_create(arena, state->variable_count)};
    ir_add_attribute(gpu->ir, copier.function, "noinline");
    LLVMGetParams(copier.function, copier.parameters);
    for (uint32_t variable = 0; variable < state->variable_count; variable++)
        copy_instruction(&copier, state->body.instructions.items[variable]);
    open_row_loop(&copier);
    BitSet reached = reached_from(arena, state, first, count);
    BITSET_EACH (block, reached) {
        copier.blocks[block] = ir_new_block(gpu->ir, "");
        bitset_union(copier.written, state->written[block]);
    }
    dispatch(&copier, first, count);
    BITSET_EACH (block, reached)
        copy_block(&copier, block);
    body_run_passes(copier.function, "lower-expect,sroa,simplifycfg,early-cse");
    return copier.function;
}

static bool copies_stay_small(Arena *arena, const ItemState *state)
{
    uint64_t copied = 0, limit = (uint64_t)COPY_FACTOR_LIMIT * state->body.blocks.count;
    for (uint32_t i = 0; i < state->resumptions.count && copied <= limit; i++)
        copied += bitset_count(reached_from(arena, state, i, 1));
    return copied <= limit;
}

Parts gpu_split(Gpu *gpu)
{
    EntryTests tests = gpu_take_entry_tests(gpu);
    ItemState state = gpu_find_state(gpu);
    Parts parts = {.item_bytes = state.item_bytes};
    IrValue common = copies_stay_small(gpu->arena, &state)
                         ? NULL
                         : build_part(gpu, &state, tests, 0, state.resumptions.count);
    for (uint32_t i = 0; i < state.resumptions.count; i++) {
        Part part = {common ? common : build_part(gpu, &state, tests, i, 1), state.resumptions.items[i].wait};
        ARRAY_PUSH(gpu->arena, parts.list, part);
    }
    LLVMDeleteFunction(gpu->function);
    gpu->function = NULL;
    return parts;
}

/* Finds the loop over work-items, and orders its blocks: every edge but a loop's leads forward, and the
 * blocks of a loop, or those that one block dominates within its loop, stand together. */
#include "compile/ir/lockstep/row.h"

#include "guest/gpu/row_test.h"
#include "support/bits.h"

#include <string.h>

typedef struct {
    Row *row;
    LoopNest nest;
    uint32_t header, latch;
    uint8_t *visits;         /* by block */
    IdArray postorder;       /* of the body's blocks */
    IdArray *inside, *after; /* by block: its children, and those that follow its loop */
    const char *objection;
} Reader;

enum { UNSEEN, OPEN, CLOSED };

static IrValue row_mark(const Ir *ir, IrValue instruction)
{
    return LLVMGetMetadata(instruction,
                           LLVMGetMDKindIDInContext(ir->context, GPU_ROW_TEST, strlen(GPU_ROW_TEST)));
}

IrValue find_row_test(const Ir *ir, IrValue function)
{
    INSTRUCTIONS_EACH(test, function)
    if (LLVMIsAICmpInst(test) && row_mark(ir, test))
        return test;
    return NULL;
}

/* The loop that holds the block. One that ends in a trap counts as part of the row's. */
static uint32_t loop_of(const Reader *reader, uint32_t block)
{
    uint32_t loop = reader->nest.blocks[block].loop;
    return loop == NO_ID ? reader->header : loop;
}

static bool is_inside(const Reader *reader, uint32_t block, uint32_t header)
{
    return loop_contains(&reader->nest, &(SimpleLoop){.header = header}, block);
}

static bool read_counter(Reader *reader, IrValue test)
{
    Row *row = reader->row;
    IrValue next = LLVMGetOperand(test, 0);
    uint64_t step;
    row->end = LLVMGetOperand(test, 1);
    row->latch = has_one_use(test) ? LLVMIsABranchInst(LLVMGetUser(LLVMGetFirstUse(test))) : NULL;
    if (!row->latch || LLVMGetICmpPredicate(test) > LLVMIntNE || LLVMGetInstructionOpcode(next) != LLVMAdd ||
        !is_number(LLVMGetOperand(next, 1), &step) || step != 1 || !LLVMIsAPHINode(LLVMGetOperand(next, 0)))
        return false;
    row->counter = LLVMGetOperand(next, 0);
    bool repeats_if_true = LLVMGetICmpPredicate(test) == LLVMIntNE;
    LLVMBasicBlockRef header = LLVMGetSuccessor(row->latch, !repeats_if_true);
    row->exit = LLVMGetSuccessor(row->latch, repeats_if_true);
    reader->header = block_number(&reader->nest, header);
    reader->latch = block_number(&reader->nest, LLVMGetInstructionParent(row->latch));
    if (LLVMGetFirstInstruction(header) != row->counter || LLVMCountIncoming(row->counter) != 2 ||
        LLVMIsAPHINode(LLVMGetNextInstruction(row->counter)) ||
        LLVMIsAPHINode(LLVMGetFirstInstruction(row->exit)) ||
        reader->nest.blocks[reader->latch].loop != reader->header)
        return false;
    unsigned back = LLVMGetIncomingBlock(row->counter, 1) == LLVMGetInstructionParent(row->latch);
    row->preheader = LLVMGetIncomingBlock(row->counter, !back);
    return LLVMGetIncomingValue(row->counter, back) == next &&
           !(LLVMIsAInstruction(row->end) &&
             is_inside(reader, block_number(&reader->nest, LLVMGetInstructionParent(row->end)),
                       reader->header));
}

static void visit(Reader *reader, uint32_t block)
{
    IrValue end = block_end(&reader->nest, block);
    reader->visits[block] = OPEN;
    if ((reader->nest.blocks[block].loop != NO_ID && !is_inside(reader, block, reader->header)) ||
        !(LLVMIsABranchInst(end) || LLVMIsASwitchInst(end) || LLVMIsAUnreachableInst(end)))
        reader->objection = "a work-item may never end";
    for (unsigned way = 0; block != reader->latch && !reader->objection && way < LLVMGetNumSuccessors(end);
         way++) {
        uint32_t next = block_number(&reader->nest, LLVMGetSuccessor(end, way));
        if (reader->visits[next] == UNSEEN)
            visit(reader, next);
        else if (reader->visits[next] == OPEN && !is_inside(reader, block, next))
            reader->objection = "a loop can be entered in several places";
    }
    reader->visits[block] = CLOSED;
    ARRAY_PUSH(reader->row->arena, reader->postorder, block);
}

/* A block that is dominated from within a loop that it is not in follows that loop. */
static void find_children(Reader *reader)
{
    const ShimBlockFacts *blocks = reader->nest.blocks;
    for (uint32_t index = reader->postorder.count - 1; index--;) {
        uint32_t block = reader->postorder.items[index], parent = blocks[block].dominator,
                 level = blocks[block].loop == block ? blocks[block].outer_loop : loop_of(reader, block);
        if (loop_of(reader, parent) == level) {
            ARRAY_PUSH(reader->row->arena, reader->inside[parent], block);
            continue;
        }
        for (parent = blocks[parent].loop; blocks[parent].outer_loop != level;)
            parent = blocks[parent].outer_loop;
        ARRAY_PUSH(reader->row->arena, reader->after[parent], block);
    }
}

static uint32_t add_node(Row *row, LLVMBasicBlockRef block, uint32_t header, uint32_t twin)
{
    uint32_t id = row->nodes.count;
    ARRAY_PUSH(row->arena, row->nodes,
               (Node){.block = block, .header = header, .repeat = NO_ID, .end = id + 1, .twin = twin});
    return id;
}

/* `parent` is the node that dominates the block from the same loop. It is the twin until that is disproved.
 */
static void place(Reader *reader, uint32_t block, uint32_t parent)
{
    Row *row = reader->row;
    const ShimBlockFacts *blocks = reader->nest.blocks;
    bool is_inner_header = blocks[block].loop == block && block != reader->header;
    uint32_t id = add_node(row, blocks[block].block, NO_ID, is_inner_header ? NO_ID : parent);
    double items = blocks[reader->header].frequency;
    row->nodes.items[id].frequency = blocks[block].frequency / items;
    row->nodes.items[id].entries =
        blocks[is_inner_header ? blocks[block].dominator : loop_of(reader, block)].frequency / items;
    map_put_number(&row->node_ids, (uintptr_t)blocks[block].block, id);
    ARRAY_EACH (child, reader->inside[block])
        place(reader, *child, id);
    if (is_inner_header) {
        uint32_t repeat = add_node(row, NULL, id, NO_ID);
        row->nodes.items[id].repeat = repeat;
    }
    ARRAY_EACH (child, reader->after[block])
        place(reader, *child, parent);
    row->nodes.items[id].end = row->nodes.count;
}

uint32_t node_target(const Row *row, uint32_t from, LLVMBasicBlockRef to)
{
    if (row->nodes.items[from].block == LLVMGetInstructionParent(row->latch))
        return row->nodes.count - 1;
    uint32_t target = map_get_number(&row->node_ids, (uintptr_t)to);
    return target <= from ? row->nodes.items[target].repeat : target;
}

static void link_nodes(Row *row)
{
    for (uint32_t id = 0; id < row->nodes.count; id++) {
        Node *node = &row->nodes.items[id];
        IrValue end = node->block ? LLVMGetBasicBlockTerminator(node->block) : NULL;
        for (unsigned way = 0; end && way < LLVMGetNumSuccessors(end); way++) {
            uint32_t target = node_target(row, id, LLVMGetSuccessor(end, way));
            if (ids_find(node->targets, target) == NO_ID)
                ARRAY_PUSH(row->arena, node->targets, target);
        }
        /* All of the twin's lanes come here unless an edge leads past. */
        for (uint32_t other = node->twin; other < id; other++)
            ARRAY_EACH (target, row->nodes.items[other].targets)
                node->twin = *target > id ? NO_ID : node->twin;
    }
}

static void add_value(Row *row, IrValue value)
{
    map_put_number(&row->ids, (uintptr_t)value, row->shapes.count);
    ARRAY_PUSH(row->arena, row->shapes, (Shape){SHAPE_UNKNOWN, 0});
}

static const char *number_values(Row *row)
{
    ARRAY_EACH (node, row->nodes)
        if (node->block)
            BLOCK_EACH(instruction, node->block)
            {
                LLVMTypeRef type = LLVMTypeOf(instruction);
                if (LLVMIsAAllocaInst(instruction) ||
                    (LLVMIsAPHINode(instruction) && (LLVMGetTypeKind(type) == LLVMStructTypeKind ||
                                                     LLVMGetTypeKind(type) == LLVMVectorTypeKind)))
                    return "a value has a type that no lane holds";
                add_value(row, instruction);
            }
    BLOCK_EACH(variable, LLVMGetEntryBasicBlock(row->function))
    if (LLVMIsAAllocaInst(variable)) {
        for (LLVMUseRef use = LLVMGetFirstUse(variable); use; use = LLVMGetNextUse(use))
            if (map_get_number(&row->ids, (uintptr_t)LLVMGetUser(use)) == NO_ID)
                return "work-items share a variable";
        ARRAY_PUSH(row->arena, row->variables, variable);
        add_value(row, variable);
    }
    return NULL;
}

/* Compilers join a group's id to a work-item's with OR. The counter's bound shows which of those are sums. */
static void find_disjoint_bits(const Row *row)
{
    ir_before(row->ir, LLVMGetNextInstruction(row->counter));
    IrValue bounded = ir_binary(row->ir, LLVMAnd, LLVMGetPoison(row->ir->i32), row->counter);
    LLVMReplaceAllUsesWith(row->counter, bounded);
    LLVMSetOperand(bounded, 0, row->counter);
    LLVMSetOperand(bounded, 1, ir_i32(row->ir, bits_mask(bits_length(row->most_items - 1))));
    INSTRUCTIONS_EACH(sum, row->function)
    if (LLVMGetInstructionOpcode(sum) == LLVMOr && is_integer_of(LLVMTypeOf(sum), 32) &&
        (uint32_t)(shim_known_bits(LLVMGetOperand(sum, 0), sum).zeros |
                   shim_known_bits(LLVMGetOperand(sum, 1), sum).zeros) == UINT32_MAX)
        LLVMSetIsDisjoint(sum, true);
    replace_instruction(bounded, row->counter);
}

const char *read_row(Compilation *compilation, IrValue function, Row *row)
{
    Arena *arena = compilation->scratch;
    *row = (Row){.compilation = compilation,
                 .arena = arena,
                 .ir = &compilation->ir,
                 .function = function,
                 .node_ids = {.arena = arena},
                 .ids = {.arena = arena}};
    Reader reader = {.row = row, .nest = find_loop_nest(arena, function)};
    IrValue test = find_row_test(row->ir, function), bound;
    if (!test || !read_counter(&reader, test))
        return "one work-item passes a value to the next";
    LLVMGetMDNodeOperands(row_mark(row->ir, test), &bound);
    row->most_items = (uint32_t)LLVMConstIntGetZExtValue(bound);
    reader.visits = ARENA_NEW(arena, uint8_t, reader.nest.block_count);
    reader.inside = ARENA_NEW(arena, IdArray, reader.nest.block_count);
    reader.after = ARENA_NEW(arena, IdArray, reader.nest.block_count);
    visit(&reader, reader.header);
    if (reader.objection)
        return reader.objection;
    find_children(&reader);
    place(&reader, reader.header, NO_ID);
    add_node(row, NULL, NO_ID, NO_ID);
    link_nodes(row);
    if (row->most_items)
        find_disjoint_bits(row);
    return number_values(row);
}

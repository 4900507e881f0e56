/* The function of a region: its entry, the edges between its blocks, and its ways out. */
#include "sim/lift/lift.h"

#include "support/bitset.h"

#include <string.h>

/* With more values than this going round it, a loop would only spill them. */
enum { LOOP_LIMIT_VALUES = 24 };

static Value frame_field(Lift *lift, size_t offset)
{
    return lift_offset(lift, lift->frame, offset);
}

static LLVMBasicBlockRef pass_to_caller(Lift *lift, Value budget, Value next)
{
    return lift_pass(lift, lift->leave, (Value[]){budget, next});
}

/* The caller follows the exit, unless `next` is a block. */
static void leave_after_block(Lift *lift, Value next)
{
    LLVMBuildStore(lift->builder, lift_pointer(lift, lift->block),
                   frame_field(lift, offsetof(Frame, unresolved)));
    LLVMBuildBr(lift->builder, pass_to_caller(lift, lift->budget, next));
}

/* `blocks_follow` reads the exit's slots, which may be temporaries. */
static void store_exit_slots(Lift *lift)
{
    const Block *block = lift->block;
    Slot slots[] = {block->exit.jumps, block->exit.target, block->exit.loops, block->exit.loop_length,
                    block->steps[block->step_count - 1].a};
    for (uint32_t i = 0; i < COUNT_OF(slots); i++)
        if (lift->region->types[slots[i]].kind == SLOT_TEMPORARY && (i == 0 || slots[i] != slots[0]))
            lift_store_slot(lift, slots[i], lift->values[slots[i]]);
}

static LLVMBasicBlockRef pass_along_edge(Lift *lift, const RegionBlock *entry, uint32_t edge)
{
    if (entry->successors[edge] != NO_ID)
        return lift_pass(lift, lift->heads[entry->successors[edge]], &lift->budget);
    LLVMBasicBlockRef here = LLVMGetInsertBlock(lift->builder), way_out = lift_new_block(lift);
    LLVMPositionBuilderAtEnd(lift->builder, way_out);
    store_exit_slots(lift);
    leave_after_block(lift, LLVMBuildLoad2(lift->builder, LLVMTypeOf(lift->frame),
                                           lift_pointer(lift, &entry->block->edges[edge]), ""));
    LLVMPositionBuilderAtEnd(lift->builder, here);
    return way_out;
}

static uint64_t edge_weight(const Lift *lift, const RegionBlock *entry, uint32_t edge)
{
    uint32_t successor = entry->successors[edge];
    uint64_t count = successor == NO_ID ? entry->count / 64 : lift->region->blocks.items[successor].count;
    return count < entry->count ? count : entry->count;
}

/* Only exits that a jump alone decides have `targets`. */
static void lift_dispatch(Lift *lift, const RegionBlock *entry)
{
    LLVMBuilderRef builder = lift->builder;
    const Block *block = entry->block;
    if (entry->targets.count) {
        Value target = lift_read_as(lift, block->exit.target, 32);
        Value address = LLVMBuildSelect(builder, lift_read_as(lift, block->exit.jumps, 1), target,
                                        lift_number(lift, 32, block->address + block->length), "");
        LLVMBasicBlockRef unknown = lift_new_block(lift);
        Value choice = LLVMBuildSwitch(builder, address, unknown, entry->targets.count);
        ARRAY_EACH (position, entry->targets)
            LLVMAddCase(choice, lift_number(lift, 32, lift->region->blocks.items[*position].block->address),
                        lift_pass(lift, lift->heads[*position], &lift->budget));
        LLVMPositionBuilderAtEnd(builder, unknown);
    }
    store_exit_slots(lift);
    leave_after_block(lift, lift_pointer(lift, NULL));
}

static void lift_exit(Lift *lift, const RegionBlock *entry)
{
    const Step *step = &entry->block->steps[entry->block->step_count - 1];
    if (step->code == STEP_DISPATCH) {
        lift_dispatch(lift, entry);
    } else if (step->code == STEP_GO) {
        LLVMBuildBr(lift->builder, pass_along_edge(lift, entry, 0));
    } else {
        Value condition = lift_read_as(lift, step->a, 1);
        LLVMBasicBlockRef taken = pass_along_edge(lift, entry, 1), other = pass_along_edge(lift, entry, 0);
        lift_branch(lift, condition, taken, other, edge_weight(lift, entry, 1), edge_weight(lift, entry, 0));
    }
}

static void lift_body(Lift *lift, const RegionBlock *entry)
{
    lift_increase(lift, lift_pointer(lift, &entry->block->count), lift_number(lift, 64, 1));
    for (uint32_t i = 0; i + 1 < entry->block->step_count; i++)
        lift_step(lift, &entry->block->steps[i]);
}

typedef struct {
    IdArray written, carried; /* state slots; those carried are read before they are written */
} LoopState;

static LoopState find_loop_state(const Lift *lift)
{
    const Region *region = lift->region;
    LoopState state = {0};
    BitSet read = bitset_create(region->arena, region->slot_count);
    for (const Step *step = lift->block->steps; step < lift->block->steps + lift->block->step_count; step++) {
        bitset_add(read, step->a);
        bitset_add(read, step->b);
        bitset_add(read, step->c);
        if (region->types[step->result].kind != SLOT_STATE)
            continue;
        ARRAY_PUSH(region->arena, state.written, step->result);
        if (bitset_has(read, step->result))
            ARRAY_PUSH(region->arena, state.carried, step->result);
    }
    return state;
}

static Value *begin_loop(Lift *lift, IdArray carried, Join top)
{
    Value *phis = ARENA_NEW(lift->region->arena, Value, carried.count);
    LLVMBasicBlockRef before = LLVMGetInsertBlock(lift->builder);
    ARRAY_EACH (slot, carried)
        lift_read(lift, *slot);
    LLVMBuildBr(lift->builder, lift_pass(lift, top, &lift->budget));
    LLVMPositionBuilderAtEnd(lift->builder, top.block);
    lift->budget = top.phis[0];
    for (uint32_t i = 0; i < carried.count; i++) {
        Value *value = &lift->values[carried.items[i]];
        phis[i] = LLVMBuildPhi(lift->builder, LLVMTypeOf(*value), "");
        LLVMAddIncoming(phis[i], value, &before, 1);
        *value = phis[i];
    }
    return phis;
}

/* Turns while the exit leads back and the budget lasts, and only then stores the state. */
static void lift_loop(Lift *lift, const RegionBlock *entry, LoopState state, uint32_t back_edge)
{
    LLVMBuilderRef builder = lift->builder;
    Join top = lift_new_join(lift, &(LLVMTypeRef){lift_type(lift, 64)}, 1);
    Value *phis = begin_loop(lift, state.carried, top);
    lift->defers_stores = true;
    lift_body(lift, entry);
    lift->defers_stores = false;

    Value edge = lift_read_as(lift, entry->block->steps[entry->block->step_count - 1].a, 1);
    LLVMBasicBlockRef after = lift_new_block(lift), again = lift_new_block(lift);
    lift_branch(lift, back_edge ? edge : LLVMBuildNot(builder, edge, ""), again, after, 32, 1);
    LLVMPositionBuilderAtEnd(builder, again);
    for (uint32_t i = 0; i < state.carried.count; i++) {
        Slot slot = state.carried.items[i];
        LLVMAddIncoming(phis[i], &(Value){lift_read_as(lift, slot, lift_slot_bits(lift, slot))}, &again, 1);
    }
    Value left = LLVMBuildSub(builder, lift->budget, lift_number(lift, 64, entry->block->length), "");
    lift_branch(lift, LLVMBuildICmp(builder, LLVMIntSLT, left, lift_number(lift, 64, 0), ""), after,
                lift_pass(lift, top, &left), 0, 1 << 20);

    LLVMPositionBuilderAtEnd(builder, after);
    ARRAY_EACH (slot, state.written)
        lift_store_slot(lift, *slot, lift->values[*slot]);
}

static void lift_fault(Lift *lift)
{
    LLVMBuilderRef builder = lift->builder;
    LLVMPositionBuilderAtEnd(builder, lift->fault.block);
    Value step = LLVMBuildGEP2(builder, LLVMArrayType2(lift_type(lift, 8), sizeof(Step)),
                               lift_pointer(lift, lift->block->steps), &lift->fault.phis[0], 1, "");
    LLVMBuildStore(builder, step, frame_field(lift, offsetof(Frame, fault_step)));
    LLVMBuildStore(builder, lift->fault.phis[1], frame_field(lift, offsetof(Frame, fault_detail)));
    LLVMBuildStore(builder, lift_pointer(lift, lift->block), frame_field(lift, offsetof(Frame, fault_block)));
    LLVMBuildBr(builder, pass_to_caller(lift, lift->budget, lift_pointer(lift, NULL)));
    lift->fault = (Join){0};
}

static void lift_block(Lift *lift, uint32_t position)
{
    LLVMBuilderRef builder = lift->builder;
    const RegionBlock *entry = &lift->region->blocks.items[position];
    lift->block = entry->block;
    LLVMPositionBuilderAtEnd(builder, lift->heads[position].block);
    Value budget = lift->heads[position].phis[0], length = lift_number(lift, 64, entry->block->length);
    lift_leave_if(lift, LLVMBuildICmp(builder, LLVMIntSLT, budget, length, ""),
                  pass_to_caller(lift, budget, lift_pointer(lift, entry->block)));
    lift->budget = LLVMBuildSub(builder, budget, length, "");

    bool loops = entry->successors[0] == position || entry->successors[1] == position;
    LoopState state = loops ? find_loop_state(lift) : (LoopState){0};
    if (loops && state.written.count <= LOOP_LIMIT_VALUES)
        lift_loop(lift, entry, state, entry->successors[1] == position);
    else
        lift_body(lift, entry);
    lift_exit(lift, entry);
    if (lift->fault.block)
        lift_fault(lift);
    ARRAY_EACH (slot, lift->known)
        lift->values[*slot] = NULL;
    lift->known.count = 0;
}

static void find_bases(Lift *lift)
{
    const RegionHost *host = &lift->region->host;
    lift->bases = ARENA_NEW(lift->region->arena, Value, host->space_count);
    for (SpaceId space = 0; space < host->space_count; space++) {
        const Memory *memory = &host->memories[space];
        if (!memory->cells)
            continue;
        /* Loaded, so that it stays in a register rather than being spelt out at each access. */
        Value cells =
            LLVMBuildLoad2(lift->builder, LLVMTypeOf(lift->frame), lift_pointer(lift, &memory->cells), "");
        lift->bases[space] = lift_offset(lift, cells, -memory->first);
    }
}

static void lift_entry(Lift *lift)
{
    LLVMBuilderRef builder = lift->builder;
    LLVMTypeRef pointer = LLVMTypeOf(lift->frame), wide = lift_type(lift, 64);
    uint32_t count = lift->region->blocks.count;
    LLVMPositionBuilderAtEnd(builder, lift_new_block(lift));
    lift->slots = LLVMBuildLoad2(builder, pointer, frame_field(lift, offsetof(Frame, slots)), "");
    find_bases(lift);
    Value budget = LLVMBuildLoad2(builder, wide, frame_field(lift, offsetof(Frame, budget)), "");
    Value position =
        LLVMBuildLoad2(builder, lift_type(lift, 32),
                       lift_offset(lift, LLVMGetParam(lift->function, 1), offsetof(Block, native_entry)), "");
    lift->heads = ARENA_NEW(lift->region->arena, Join, count);
    for (uint32_t i = 0; i < count; i++)
        lift->heads[i] = lift_new_join(lift, &wide, 1);
    Value choice = LLVMBuildSwitch(builder, position, lift_pass(lift, lift->heads[0], &budget), count);
    for (uint32_t i = 1; i < count; i++)
        LLVMAddCase(choice, lift_number(lift, 32, i), lift_pass(lift, lift->heads[i], &budget));

    lift->leave = lift_new_join(lift, (LLVMTypeRef[]){wide, pointer}, 2);
    LLVMPositionBuilderAtEnd(builder, lift->leave.block);
    LLVMBuildStore(builder, lift->leave.phis[0], frame_field(lift, offsetof(Frame, budget)));
    LLVMBuildRet(builder, lift->leave.phis[1]);
}

LLVMModuleRef lift_region(const Region *region, const char *name)
{
    static const char no_unwinding[] = "nounwind";
    Lift lift = {.region = region,
                 .context = LLVMContextCreate(),
                 .values = ARENA_NEW(region->arena, Value, region->slot_count)};
    lift.module = LLVMModuleCreateWithNameInContext(name, lift.context);
    lift.builder = LLVMCreateBuilderInContext(lift.context);
    LLVMTypeRef pointer = LLVMPointerTypeInContext(lift.context, 0);
    lift.function = LLVMAddFunction(lift.module, name,
                                    LLVMFunctionType(pointer, (LLVMTypeRef[]){pointer, pointer}, 2, false));
    LLVMAddAttributeAtIndex(
        lift.function, LLVMAttributeFunctionIndex,
        LLVMCreateEnumAttribute(lift.context,
                                LLVMGetEnumAttributeKindForName(no_unwinding, strlen(no_unwinding)), 0));
    lift.frame = LLVMGetParam(lift.function, 0);

    lift_entry(&lift);
    for (uint32_t position = 0; position < region->blocks.count; position++)
        lift_block(&lift, position);
    LLVMDisposeBuilder(lift.builder);
    return lift.module;
}

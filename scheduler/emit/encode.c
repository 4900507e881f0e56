/* From a layout to the program's instructions, with a fix-up for each address that is not yet known. */
#include "scheduler/emit/layout.h"
#include "scheduler/module/profile.h"

/* The address as the region that holds the move has to name it. */
static LateAddress settle_address(const Region *region, const Constant *constant)
{
    LateAddress address = constant->address;
    if (address.target.kind == OPERAND_NODE)
        ARRAY_EACH (exit, constant->owner->layout->exits)
            if (constant->jump != NO_ID && exit->jump == constant->jump)
                address.target.offset = exit->offset;
    if (address.target.kind == OPERAND_NUMBER && constant->owner != region)
        address.target = (Operand){OPERAND_NODE, constant->owner->nodes.items[0], address.target.offset};
    return address;
}

static Immediate encode_constant(Region *region, const Constant *constant, Fixup fixup)
{
    if (constant->kind == CONSTANT_NUMBER)
        return (Immediate){bits_extend((uint64_t)constant->number, fixup.field_bits, fixup.sign_extends),
                           NO_ID};
    fixup.late = settle_address(region, constant);
    fixup.jump = constant->owner == region ? constant->jump : NO_ID;
    ARRAY_PUSH(region->arena, region->code.fixups, fixup);
    return (Immediate){0, NO_ID};
}

static void insert_move(Arena *arena, Instruction *instruction, Move move)
{
    ARRAY_PUSH(arena, instruction->moves, move);
    for (Move *each = &ARRAY_LAST(instruction->moves);
         each > instruction->moves.items && each[-1].bus > move.bus; each--) {
        each[0] = each[-1];
        each[-1] = move;
    }
}

static void describe_trigger(Region *region, const ScheduledMove *trigger, Move *move)
{
    move->destination.operation = trigger->starts->operation;
    if (!trigger->step)
        return;
    move->place = trigger->step->place;
    const RegionStep *way_out = trigger->way_out;
    if (way_out && way_out->exit == EXIT_BRANCH && trigger->step->site && !way_out->trip_count) {
        Annotation annotation = profile_annotation(region->arena, region->function->source,
                                                   trigger->step->site, way_out->is_inverted);
        ARRAY_PUSH(region->arena, move->annotations, annotation);
    }
}

static void encode_move(Region *region, const ScheduledMove *scheduled, uint32_t index)
{
    const Target *target = region->function->target;
    Instruction *instruction = &region->code.instructions.items[index];
    Terminal to = target_location(target, scheduled->destination)->terminal;
    Fixup fixup = {.instruction = index, .bus = scheduled->bus};
    if (scheduled->form) {
        fixup.index = instruction->long_immediates.count;
        fixup.field_bits = scheduled->form->field_bits;
        fixup.sign_extends = target->machine->files.items[to.file].sign_extends;
        LongImmediate immediate = {
            to.file, to.index, encode_constant(region, &scheduled->constant, fixup), {0}};
        ARRAY_PUSH(region->arena, instruction->long_immediates, immediate);
        return;
    }
    Move move = {.bus = scheduled->bus, .guard = scheduled->guard, .destination = to};
    if (scheduled->source != NO_ID) {
        move.source = target_location(target, scheduled->source)->terminal;
        region->code.bypasses +=
            scheduled->source >= target->register_count && scheduled->destination >= target->register_count;
    } else {
        fixup.field_bits = target->machine->buses.items[scheduled->bus].immediate_bits;
        fixup.sign_extends = target->machine->buses.items[scheduled->bus].immediate_sign_extends;
        move.source = (Terminal){.kind = TERMINAL_IMMEDIATE,
                                 .immediate = encode_constant(region, &scheduled->constant, fixup)};
    }
    if (scheduled->destination < target->register_count)
        registers_add(&region->code.written, scheduled->destination);
    region->code.performed[index * target->machine->buses.count + scheduled->bus] = scheduled->step;
    if (scheduled->starts)
        describe_trigger(region, scheduled, &move);
    insert_move(region->arena, instruction, move);
}

static void rebase_label(Region *region, Immediate immediate, Fixup fixup, uint32_t start)
{
    fixup.late.target = operand_number((int64_t)(start + immediate.bits));
    if (immediate.space != NO_ID)
        ARRAY_PUSH(region->arena, region->code.fixups, fixup);
}

static void encode_assembly(Region *region, const ScheduledInstruction *scheduled, uint32_t index)
{
    const Instruction *instruction = scheduled->assembly;
    Fixup fixup = {.instruction = index, .field_bits = 64};
    ARRAY_EACH (move, instruction->moves) {
        fixup.bus = move->bus;
        if (move->source.kind == TERMINAL_IMMEDIATE)
            rebase_label(region, move->source.immediate, fixup, scheduled->assembly_start);
    }
    fixup.bus = NO_ID;
    for (; fixup.index < instruction->long_immediates.count; fixup.index++)
        rebase_label(region, instruction->long_immediates.items[fixup.index].value, fixup,
                     scheduled->assembly_start);
    region->code.instructions.items[index] = *instruction;
}

static void count_delay_slots(Region *region, uint32_t jump)
{
    for (uint32_t slot = 1; slot <= region->function->target->machine->delay_slots; slot++) {
        region->code.delay_slots++;
        region->code.filled_delay_slots += region->layout->instructions.items[jump + slot].moves.count > 0;
    }
}

static void encode_region(Region *region)
{
    uint32_t count = region->layout->instructions.count;
    region->code.instructions =
        (InstructionArray){ARENA_NEW(region->arena, Instruction, count), count, count};
    region->code.performed = ARENA_NEW(region->arena, const Step *,
                                       (size_t)count * region->function->target->machine->buses.count);
    for (uint32_t index = 0; index < count; index++) {
        const ScheduledInstruction *scheduled = &region->layout->instructions.items[index];
        Instruction *instruction = &region->code.instructions.items[index];
        instruction->moves.items = ARENA_NEW(region->arena, Move, scheduled->moves.count);
        instruction->moves.capacity = scheduled->moves.count;
        if (scheduled->assembly)
            encode_assembly(region, scheduled, index);
        ARRAY_EACH (move, scheduled->moves) {
            encode_move(region, move, index);
            if (move_is_control(region->function->target, move))
                count_delay_slots(region, index);
        }
    }
}

void layout_encode(Function *function)
{
    ARRAY_EACH (region, function->regions) {
        encode_region(region);
        registers_unite(&function->clobbers, &region->code.written);
    }
}

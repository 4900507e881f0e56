/* Frames. A stack frame holds the objects and then the slots, from the stack pointer upwards. The stack
 * pointer stays there while the function runs, even after alloca: the end of the stack is then kept in the
 * frame, and only calls move the stack pointer to it, leaving the way back in the word
 * below it. That link must outlast a return if setjmp made the call, so a variable array never covers it. */
#include "scheduler/allocate/allocate.h"
#include "scheduler/module/data_layout.h"
#include "scheduler/prepare/prepare.h"

typedef struct {
    Function *function;
    Operand stack_pointer;
    uint64_t slots_start, size_bytes;
    uint32_t transient_count;
    StepArray steps;
} Frame;

static uint64_t stack_alignment(const Function *function)
{
    return MAX(function->backend->module->stack_alignment_bytes, function->target->word_bytes);
}

static uint64_t slots_start(const Function *function)
{
    return bits_align_up(data_place_objects(function->cfg, 0, NULL), function->target->word_bytes);
}

uint64_t frame_stack_bytes(const Function *function)
{
    uint64_t end = slots_start(function) + (uint64_t)function->slot_count * function->target->word_bytes;
    return function->has_stack_frame ? bits_align_up(end, stack_alignment(function)) : 0;
}

static void emit(Frame *frame, Step step)
{
    ARRAY_PUSH(frame->function->arena, frame->steps, step);
}

static Operand new_transient(Frame *frame)
{
    return (Operand){OPERAND_TRANSIENT, frame->transient_count++, 0};
}

static Operand emit_sum(Frame *frame, Operand output, Operand base, int64_t offset)
{
    const Target *target = frame->function->target;
    bool subtracts = offset < 0 && target_number_cost(target, -offset) < target_number_cost(target, offset);
    if (offset)
        emit(frame, step_binary(frame->function->arena, subtracts ? target->word.subtract : target->word.add,
                                output, base, operand_number(subtracts ? -offset : offset)));
    else
        emit(frame, step_copy(frame->function->arena, output, base));
    return output;
}

static void emit_slot_access(Frame *frame, bool stores, Operand slot, Operand value)
{
    Function *function = frame->function;
    uint64_t offset = frame->slots_start + (uint64_t)slot.id * function->target->word_bytes;
    Operand address = function->has_stack_frame
                          ? emit_sum(frame, new_transient(frame), frame->stack_pointer, (int64_t)offset)
                          : operand_number(bits_sign_extend(
                                data_slot_address(function->backend, function->first_slot + slot.id),
                                function->target->word_bits));
    emit(frame, word_access(function, stores, address, value, private_memory(function, slot)));
    function->spill_count++;
}

static void lower_copy(Frame *frame, const Step *step)
{
    Operand to = step->outputs.items[0], from = step->inputs.items[0];
    if (from.kind == OPERAND_SLOT) {
        Operand loaded = to.kind == OPERAND_SLOT ? new_transient(frame) : to;
        emit_slot_access(frame, false, from, loaded);
        from = loaded;
    }
    if (to.kind == OPERAND_SLOT)
        emit_slot_access(frame, true, to, from);
    else if (!operands_equal(to, from))
        emit(frame, *step);
}

static const MemoryAccess *any_memory(const Function *function)
{
    MemoryAccess access = {.space = function->target->data_space,
                           .size_bytes = function->target->word_bytes,
                           .is_volatile = true};
    return ARENA_COPY(function->arena, &access, 1);
}

static Operand top_address(Frame *frame)
{
    const Function *function = frame->function;
    return emit_sum(frame, new_transient(frame), frame->stack_pointer,
                    (int64_t)function->object_offsets[function->dynamic_top.id]);
}

static void leave_link(Frame *frame)
{
    Function *function = frame->function;
    Operand top = new_transient(frame);
    emit(frame, word_access(function, false, top_address(frame), top, any_memory(function)));
    Operand link = emit_sum(frame, new_transient(frame), top, -(int64_t)stack_alignment(function));
    emit(frame, word_access(function, true, link, frame->stack_pointer, any_memory(function)));
    emit(frame, step_copy(function->arena, frame->stack_pointer, link));
}

/* A long jump also takes back the variable arrays that were made since setjmp. */
static void follow_link(Frame *frame, bool restores_top)
{
    Function *function = frame->function;
    Operand top = restores_top ? emit_sum(frame, new_transient(frame), frame->stack_pointer,
                                          (int64_t)stack_alignment(function))
                               : NO_OPERAND;
    emit(frame,
         word_access(function, false, frame->stack_pointer, frame->stack_pointer, any_memory(function)));
    if (restores_top)
        emit(frame, word_access(function, true, top_address(frame), top, any_memory(function)));
}

/* The call that the node follows, or NULL. */
static const Step *call_before(const Cfg *cfg, const Node *node)
{
    if (!node->predecessors.count || cfg_edge(cfg, node->predecessors.items[0])->kind != EDGE_CALL_PASS)
        return NULL;
    return node_control(cfg_node(cfg, node->predecessors.items[0].from));
}

static void lower_step(Frame *frame, Step step)
{
    Function *function = frame->function;
    switch (step.opcode) {
    case MACHINE_COPY:
        lower_copy(frame, &step);
        return;
    case MACHINE_ASSEMBLY:
        if (!step.assembly->may_call || function->dynamic_top.kind == OPERAND_UNDEFINED)
            break;
        leave_link(frame);
        emit(frame, step);
        follow_link(frame, false);
        return;
    case MACHINE_ARGUMENTS:
        return;
    case MACHINE_ENTRY_STACK:
        emit_sum(frame, step.outputs.items[0], frame->stack_pointer, (int64_t)frame->size_bytes);
        return;
    case MACHINE_LONG_JUMP:
        emit(frame, step_copy(function->arena, frame->stack_pointer, step.inputs.items[--step.inputs.count]));
        step.opcode = MACHINE_RETURN;
        break;
    case MACHINE_CALL:
    case MACHINE_RETURN:
        if (step.opcode == MACHINE_CALL && function->dynamic_top.kind != OPERAND_UNDEFINED)
            leave_link(frame);
        if ((step.opcode == MACHINE_RETURN || step.is_tail_call) && frame->size_bytes)
            emit_sum(frame, frame->stack_pointer, frame->stack_pointer, (int64_t)frame->size_bytes);
        break;
    default:
        break;
    }
    emit(frame, step);
}

void build_frame(Function *function)
{
    const Backend *backend = function->backend;
    Cfg *cfg = function->cfg;
    Frame frame = {.function = function,
                   .stack_pointer = operand_register(backend->stack_pointer),
                   .slots_start = slots_start(function),
                   .size_bytes = frame_stack_bytes(function)};
    ARRAY_EACH (id, cfg->order) {
        Node *node = cfg_node(cfg, *id);
        frame.steps = (StepArray){0};
        if (*id == CFG_ENTRY && function->id == backend->module->entry && backend->stack_pointer != NO_ID)
            emit(&frame, step_copy(function->arena, frame.stack_pointer,
                                   operand_number(bits_sign_extend(backend->data.stack_top - frame.size_bytes,
                                                                   function->target->word_bits))));
        else if (*id == CFG_ENTRY && frame.size_bytes)
            emit_sum(&frame, frame.stack_pointer, frame.stack_pointer, -(int64_t)frame.size_bytes);
        else if (function->dynamic_top.kind != OPERAND_UNDEFINED && call_before(cfg, node))
            follow_link(&frame, call_returns_twice(backend, call_before(cfg, node)));
        ARRAY_EACH (step, node->steps)
            lower_step(&frame, *step);
        node->steps = frame.steps;
    }
}

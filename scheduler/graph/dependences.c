/* What must come before what: through values, memory, state and exits, within an iteration and
 * across them. */
#include "scheduler/graph/builder.h"

enum { DISTANCE_LIMIT = 64 };

/* Adds `factor` times `other`. Returns false if that takes too many terms. */
static bool sum_add(Sum *sum, const Sum *other, int64_t factor)
{
    Sum result = {.constant =
                      (int64_t)((uint64_t)sum->constant + (uint64_t)other->constant * (uint64_t)factor)};
    for (uint32_t left = 0, right = 0; left < sum->count || right < other->count;) {
        ValueId term = MIN(left < sum->count ? sum->terms[left] : NO_ID,
                           right < other->count ? other->terms[right] : NO_ID);
        uint64_t total = left < sum->count && sum->terms[left] == term ? (uint64_t)sum->factors[left++] : 0;
        total += right < other->count && other->terms[right] == term
                     ? (uint64_t)other->factors[right++] * (uint64_t)factor
                     : 0;
        if (total && result.count == SUM_TERM_LIMIT)
            return false;
        if (total) {
            result.terms[result.count] = term;
            result.factors[result.count++] = (int64_t)total;
        }
    }
    *sum = result;
    return true;
}

void graph_find_sum(Graph *graph, const Task *task)
{
    const Target *target = graph->target;
    if (task->inputs.count != 2 || task->outputs.count != 1 || task->guard != NO_ID)
        return;
    const Sum *first = &graph_value(graph, task->inputs.items[0])->sum,
              *second = &graph_value(graph, task->inputs.items[1])->sum;
    int64_t left = 1, right = 1;
    if (task->operation == target->word.subtract)
        right = -1;
    else if (task->operation == target_by_width(target, OPERATION_SHL1ADD, OPERATION_SHL1ADD64))
        left = 2;
    else if (task->operation == target_by_width(target, OPERATION_SHL2ADD, OPERATION_SHL2ADD64))
        left = 4;
    else if (task->operation == target->word.multiply && !second->count)
        left = second->constant, right = 0;
    else if (task->operation == target->word.shift_left && !second->count && (uint64_t)second->constant < 31)
        left = INT64_C(1) << second->constant, right = 0;
    else if (task->operation != target->word.add)
        return;
    Sum sum = {0};
    if (sum_add(&sum, first, left) && sum_add(&sum, second, right))
        graph_value(graph, task->outputs.items[0])->sum = sum;
}

static uint32_t flags_of(const Graph *graph, const Task *task)
{
    return task->kind == TASK_OPERATION ? target_operation(graph->target, task->operation)->flags : 0;
}

static bool touches_memory(const Graph *graph, const Task *task)
{
    return flags_of(graph, task) & (OPERATION_READS_MEMORY | OPERATION_WRITES_MEMORY);
}

/* Whether it keeps its order with all others of its kind. */
static bool is_ordered(const Graph *graph, const Task *task)
{
    return task->kind == TASK_OPERATION && task->step &&
           (task->step->is_volatile || (task->step->memory && task->step->memory->is_volatile) ||
            flags_of(graph, task) & (OPERATION_HAS_SIDE_EFFECTS | OPERATION_IS_CLOCKED) ||
            target_operation(graph->target, task->operation)->shares_state_with.count);
}

static bool find_address(const Graph *graph, const Task *task, Sum *address)
{
    uint32_t flags = flags_of(graph, task);
    if (task->operation >= BASE_OPERATION_COUNT || flags & OPERATION_HAS_SIDE_EFFECTS)
        return false;
    const Value *value = graph_value(graph, task->inputs.items[0]);
    const Task *mask = value->kind == VALUE_RESULT ? graph_task(graph, value->producer) : NULL;
    if (task->step->memory && task->step->memory->is_masked && mask && mask->kind == TASK_OPERATION &&
        mask->operation == graph->target->word.and)
        value = graph_value(graph, mask->inputs.items[0]);
    *address = value->sum;
    return !(flags & OPERATION_ADDS_OFFSET) ||
           sum_add(address, &graph_value(graph, task->inputs.items[1])->sum, 1);
}

/* How much the sum grows in each iteration. Returns false if that is no constant. */
static bool find_stride(const Graph *graph, const Sum *sum, int64_t *stride)
{
    *stride = 0;
    for (uint32_t index = 0; index < sum->count; index++) {
        const Value *term = graph_value(graph, sum->terms[index]);
        if (term->kind != VALUE_ENTRY)
            return false;
        if (term->commit == NO_ID)
            continue;
        const Task *commit = graph_task(graph, term->commit);
        Sum growth = graph_value(graph, commit->inputs.items[0])->sum;
        if (commit->guard != NO_ID || !sum_add(&growth, &term->sum, -1) || growth.count)
            return false;
        *stride = (int64_t)((uint64_t)*stride + (uint64_t)growth.constant * (uint64_t)sum->factors[index]);
    }
    return true;
}

static bool is_private(const MemoryAccess *access)
{
    return access->object.kind == OPERAND_SLOT || access->object.kind == OPERAND_NUMBER;
}

static bool objects_may_overlap(const Graph *graph, const MemoryAccess *first, const MemoryAccess *second,
                                bool crosses_barrier)
{
    if (is_private(first) || is_private(second))
        return operands_equal(first->object, second->object);
    if (crosses_barrier)
        return true;
    if (first->space != second->space || first->is_invariant || second->is_invariant)
        return false;
    if (first->object.kind != OPERAND_UNDEFINED && second->object.kind != OPERAND_UNDEFINED &&
        (first->object.kind != second->object.kind || first->object.id != second->object.id))
        return false;
    const MachineFunction *source = graph->function->source;
    return !first->alias_class || !second->alias_class || first->alias_class >= source->may_alias.count ||
           bitset_has(source->may_alias.items[first->alias_class], second->alias_class);
}

/* Types may say that such accesses never both happen, but the checker cannot know that. */
static bool have_one_address(const Graph *graph, const Task *earlier, const Task *later)
{
    Sum from, gap;
    return earlier->step->memory->space == later->step->memory->space &&
           find_address(graph, earlier, &from) && find_address(graph, later, &gap) &&
           sum_add(&gap, &from, -1) && !gap.count && !gap.constant;
}

/* The fewest iterations, from `least` on, after which `later` may touch what `earlier` touched; or NO_ID. */
static uint32_t memory_distance(const Graph *graph, const Task *earlier, const Task *later, uint32_t least)
{
    const MemoryAccess *first = earlier->step->memory, *second = later->step->memory;
    bool crosses_barrier = earlier->epoch != later->epoch || (least && ARRAY_LAST(graph->tasks).epoch);
    if (!first || !second)
        return least;
    if (!objects_may_overlap(graph, first, second, crosses_barrier))
        return !least && have_one_address(graph, earlier, later) ? 0 : NO_ID;
    if (least && !crosses_barrier && first->keeps_to_trip && second->keeps_to_trip)
        return NO_ID;
    Sum from, gap;
    int64_t stride = 0;
    if (crosses_barrier || !find_address(graph, earlier, &from) || !find_address(graph, later, &gap) ||
        !sum_add(&gap, &from, -1) || gap.count || (least && !find_stride(graph, &from, &stride)))
        return least;
    for (uint32_t distance = least; distance < DISTANCE_LIMIT; distance++) {
        int64_t offset =
            bits_sign_extend((uint64_t)gap.constant + (uint64_t)stride * distance, graph->target->word_bits);
        if (offset < (int64_t)target_operation(graph->target, earlier->operation)->access_maus &&
            offset > -(int64_t)target_operation(graph->target, later->operation)->access_maus)
            return distance;
        if (!stride)
            return NO_ID;
    }
    return DISTANCE_LIMIT;
}

static void depend(Graph *graph, TaskId later, Dependence dependence)
{
    ARRAY_PUSH(graph->arena, graph_task(graph, later)->after, dependence);
}

static void order_pair(Graph *graph, TaskId first, TaskId second, uint32_t least)
{
    const Task *earlier = graph_task(graph, first), *later = graph_task(graph, second);
    uint32_t distance = NO_ID;
    int32_t latency = 1;
    bool both_access = touches_memory(graph, earlier) && touches_memory(graph, later);
    bool has_order = is_ordered(graph, earlier) && is_ordered(graph, later);
    if (has_order || (!both_access && earlier->epoch != later->epoch)) {
        distance = least;
    } else if (both_access &&
               ((flags_of(graph, earlier) | flags_of(graph, later)) & OPERATION_WRITES_MEMORY)) {
        distance = memory_distance(graph, earlier, later, least);
        latency = flags_of(graph, earlier) & OPERATION_WRITES_MEMORY ? 1 : 0;
    }
    if (distance != NO_ID)
        depend(graph, second, (Dependence){first, latency, distance, false});
}

static void add_memory_dependences(Graph *graph)
{
    IdArray accesses = {0};
    for (TaskId id = 0; id < graph->tasks.count; id++) {
        const Task *task = graph_task(graph, id);
        if (task->is_dead || (!touches_memory(graph, task) && !is_ordered(graph, task)))
            continue;
        ARRAY_EACH (earlier, accesses) {
            order_pair(graph, *earlier, id, 0);
            if (graph->is_loop)
                order_pair(graph, id, *earlier, 1);
        }
        ARRAY_PUSH(graph->arena, accesses, id);
    }
}

static void add_flow(Graph *graph, TaskId id, ValueId used, int32_t delay)
{
    const Value *value = graph_value(graph, used);
    if (value->kind == VALUE_RESULT) {
        const Task *producer = graph_task(graph, value->producer);
        depend(graph, id,
               (Dependence){value->producer,
                            task_latency(producer, ids_find(producer->outputs, used)) + delay, 0, true});
    } else if (graph->is_loop && value->kind == VALUE_ENTRY && value->commit != NO_ID) {
        const Task *commit = graph_task(graph, value->commit);
        const Value *next = graph_value(graph, commit->inputs.items[0]);
        bool can_bypass = commit->guard == NO_ID && next->kind == VALUE_RESULT &&
                          graph_task(graph, next->producer)->kind == TASK_OPERATION;
        depend(graph, id, (Dependence){value->commit, !can_bypass + delay, 1, true});
    }
}

/* `reader` is the task itself, or its choice. */
static void add_flows(Graph *graph, TaskId id, const Task *reader, int32_t guarding)
{
    int32_t lead = reader->kind == TASK_EXIT ? graph->target->delay_slots + 1 : 0;
    ARRAY_EACH (input, reader->inputs) {
        if (task_chooses(graph, reader, *input))
            add_flows(graph, id, graph_task(graph, reader->choice), guarding);
        else
            add_flow(graph, id, *input, lead);
    }
    if (reader->guard != NO_ID)
        add_flow(graph, id, reader->guard, lead + guarding);
}

static int32_t guard_delay(const Target *target)
{
    int32_t least = target->guard_registers.count
                        ? 1 + target_location(target, target->guard_registers.items[0])->guard_cycles
                        : INT32_MAX;
    ARRAY_EACH (port, target->guard_ports)
        least = MIN(least, target_location(target, *port)->guard_cycles);
    return least == INT32_MAX ? 0 : least;
}

static bool is_speculable(const Graph *graph, const Task *task)
{
    if (!function_optimises(graph->function, OPTIMISE_SPECULATION))
        return task->kind == TASK_COMMIT;
    return task->kind != TASK_OPERATION || !task->step ||
           (step_is_speculable(graph->target->machine, task->step) && !is_ordered(graph, task));
}

/* `exits` counts those before the task. */
static void add_control(Graph *graph, TaskId id, uint32_t exits)
{
    Task *task = graph_task(graph, id);
    bool jumps = task->kind == TASK_EXIT && task->item->exit != EXIT_FALL;
    int32_t lead = jumps ? graph->target->delay_slots + 1 : 0;
    if (task->kind == TASK_COMMIT && task->previous_exit != NO_ID)
        depend(graph, id, (Dependence){task->previous_exit, 0, 0, false});
    if (!exits || (task->kind != TASK_EXIT && is_speculable(graph, task)))
        return;
    const Task *branch = graph_task(graph, graph->exits.items[exits - 1]);
    bool can_hide = task->kind == TASK_OPERATION || (jumps && task->item->exit == EXIT_JUMP);
    if (can_hide && task->guard == NO_ID && branch->guard != NO_ID &&
        graph->target->can_guard[!branch->is_inverted] &&
        function_optimises(graph->function, OPTIMISE_DELAY_SLOTS)) {
        task->shadow = graph->exits.items[exits - 1];
        depend(graph, id, (Dependence){task->shadow, jumps ? 1 : -graph->target->delay_slots - 3, 0, false});
        if (exits > 1)
            depend(graph, id, (Dependence){graph->exits.items[exits - 2], lead, 0, false});
    } else {
        depend(graph, id, (Dependence){graph->exits.items[exits - 1], lead, 0, false});
    }
}

/* An iteration may begin before it is known to be real, but not do anything that would show. */
static void add_loop_control(Graph *graph, TaskId id)
{
    Task *task = graph_task(graph, id);
    const Task *exit = &ARRAY_LAST(graph->tasks);
    bool shows = task->kind == TASK_COMMIT
                     ? registers_have(&exit->item->live_after, task->destination) ||
                           task->destination == graph->function->compilation->stack_pointer
                     : task != exit && !is_speculable(graph, task);
    if (!shows || exit->operation == OPERATION_HWLOOP)
        return;
    if (task->guard == NO_ID && exit->guard != NO_ID &&
        function_optimises(graph->function, OPTIMISE_DELAY_SLOTS))
        task->shadow = graph->tasks.count - 1;
    depend(graph, id,
           (Dependence){graph->tasks.count - 1, task->shadow == NO_ID ? 0 : -graph->target->delay_slots - 1,
                        1, false});
}

static void find_heights(Graph *graph)
{
    for (TaskId id = graph->tasks.count; id--;) {
        Task *task = graph_task(graph, id);
        task->needed_by = task->kind == TASK_EXIT ? id : MIN(task->needed_by, graph->tasks.count - 1);
        ARRAY_EACH (dependence, task->after) {
            Task *earlier = graph_task(graph, dependence->task);
            if (dependence->distance)
                continue;
            earlier->height = MAX(earlier->height, task->height + dependence->latency);
            earlier->needed_by = MIN(earlier->needed_by, task->needed_by);
        }
    }
}

void graph_add_dependences(Graph *graph)
{
    int32_t guarding = guard_delay(graph->target);
    uint32_t exits = 0;
    for (TaskId id = 0; id < graph->tasks.count; id++) {
        const Task *task = graph_task(graph, id);
        if (task->is_dead || task->is_preset)
            continue;
        add_flows(graph, id, task, guarding);
        if (graph->is_loop) {
            add_loop_control(graph, id);
            continue;
        }
        add_control(graph, id, exits);
        if (task->kind == TASK_EXIT)
            exits++;
        else if (task->kind == TASK_COMMIT ||
                 (task->step && step_has_effects(graph->target->machine, task->step)))
            depend(graph, graph->exits.items[exits], (Dependence){id, 1, 0, false});
    }
    add_memory_dependences(graph);
    find_heights(graph);
}

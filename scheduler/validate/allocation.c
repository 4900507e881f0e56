/* Validates register allocation and the frame, in the manner of regalloc2's checker.
 *
 * The graph in SSA form and the allocated one have the same steps in the same order, but for copies, spills
 * and the frame's own steps. They are walked side by side, with the set of pairs (name, place) that says
 * where each SSA value is sure to be: in registers, in slots, or equal to a constant. A copy of the allocated
 * graph gives a place more names; a copy or an edge of the SSA graph gives a name more places; any other
 * write, and a call, takes names away. Where paths meet, the sets are intersected, until nothing changes.
 * Every operand must be in a place that has its name. A slot is known by its address, so two that share one
 * are found out. */
#include "cfg/liveness.h"
#include "scheduler/validate/validate.h"

#include <stdlib.h>
#include <string.h>

/* An operand by number: the registers, then this, then the values, then all others. */
typedef uint32_t OperandId;
enum { ANYWHERE = REGISTER_LIMIT, FIRST_VALUE }; /* the place of an undefined value */

typedef struct {
    OperandId name, place;
} Pair;
typedef ARRAY(Pair) PairArray;

/* The next step of the SSA graph that is no copy; NULL if none is ever reached. */
typedef struct {
    NodeId node;
    const Step *step;
} Cursor;

typedef struct {
    Cursor cursor;
    PairArray pairs;
    bool is_reached, is_pending;
} State;

typedef struct {
    const Function *function;
    const Cfg *ssa;
    Liveness liveness; /* in SSA form */
    Arena *arena;
    Map ids;
    Operand stack_pointer;
    int64_t frame_bytes, objects_end;
    State *on_entry; /* by node */

    NodeId node;
    Cursor cursor;
    PairArray pairs, arriving, spare;
    int64_t stack_offset; /* since the frame was made */
    const char *fault;
} Walk;

static bool fail(Walk *walk, const char *format, ...) __attribute__((format(printf, 2, 3)));
static bool fail(Walk *walk, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *what = arena_format_list(walk->arena, format, arguments);
    va_end(arguments);
    walk->fault = arena_format(walk->function->arena, "after allocation, in n%u: %s", walk->node, what);
    return false;
}

static OperandId id_of(Walk *walk, Operand operand)
{
    if (operand.kind == OPERAND_UNDEFINED)
        return ANYWHERE;
    if (operand.kind == OPERAND_REGISTER || operand.kind == OPERAND_VALUE)
        return operand.id + (operand.kind == OPERAND_VALUE ? FIRST_VALUE : 0);
    uint64_t key[] = {(uint64_t)operand.kind << 32 | operand.id, (uint64_t)operand.offset};
    uint32_t index = map_get(&walk->ids, key, sizeof key);
    if (index == NO_ID)
        map_put(&walk->ids, key, sizeof key, index = walk->ids.count);
    return FIRST_VALUE + walk->ssa->value_count + index;
}

/* Whether the operand is a name and its own place at once. */
static bool is_fixed(const Walk *walk, Operand operand)
{
    return operand_is_constant(operand) || operands_equal(operand, walk->stack_pointer);
}

static void forget_place(Walk *walk, OperandId place)
{
    uint32_t kept = 0;
    ARRAY_EACH (pair, walk->pairs)
        if (pair->place != place)
            walk->pairs.items[kept++] = *pair;
    walk->pairs.count = kept;
}

static void forget_name(Walk *walk, OperandId name)
{
    uint32_t kept = 0;
    ARRAY_EACH (pair, walk->pairs)
        if (pair->name != name)
            walk->pairs.items[kept++] = *pair;
    walk->pairs.count = kept;
}

static void admit_arrivals(Walk *walk)
{
    ARRAY_EACH (pair, walk->arriving)
        ARRAY_PUSH(walk->arena, walk->pairs, *pair);
    walk->arriving.count = 0;
}

static void copy_place(Walk *walk, Operand to, Operand from)
{
    OperandId place = id_of(walk, to), source = id_of(walk, from);
    ARRAY_EACH (pair, walk->pairs)
        if (pair->place == source && source != ANYWHERE)
            ARRAY_PUSH(walk->arena, walk->arriving, (Pair){pair->name, place});
    if (is_fixed(walk, from))
        ARRAY_PUSH(walk->arena, walk->arriving, (Pair){source, place});
    forget_place(walk, place);
    admit_arrivals(walk);
}

/* All at once. */
static void copy_names(Walk *walk, OperandArray to, OperandArray from)
{
    for (uint32_t index = 0; index < to.count; index++) {
        OperandId name = id_of(walk, to.items[index]), source = id_of(walk, from.items[index]);
        ARRAY_EACH (pair, walk->pairs)
            if (pair->name == source)
                ARRAY_PUSH(walk->arena, walk->arriving, (Pair){name, pair->place});
        if (source == ANYWHERE || is_fixed(walk, from.items[index]))
            ARRAY_PUSH(walk->arena, walk->arriving, (Pair){name, source});
    }
    ARRAY_EACH (name, to)
        forget_name(walk, id_of(walk, *name));
    admit_arrivals(walk);
}

static void define(Walk *walk, Operand name, Operand place)
{
    forget_name(walk, id_of(walk, name));
    forget_place(walk, id_of(walk, place));
    ARRAY_PUSH(walk->arena, walk->pairs, (Pair){id_of(walk, name), id_of(walk, place)});
}

static bool holds(Walk *walk, Operand place, Operand name)
{
    Pair wanted = {id_of(walk, name), id_of(walk, place)};
    if (name.kind == OPERAND_UNDEFINED || (is_fixed(walk, name) && wanted.name == wanted.place))
        return true;
    ARRAY_EACH (pair, walk->pairs)
        if (pair->name == wanted.name && (pair->place == wanted.place || pair->place == ANYWHERE))
            return true;
    return false;
}

static void take_ssa_edge(Walk *walk, const Edge *edge)
{
    copy_names(walk, walk->ssa->nodes.items[edge->to].parameters, edge->arguments);
    uint32_t kept = 0;
    ARRAY_EACH (pair, walk->pairs) {
        uint32_t value = pair->name - FIRST_VALUE;
        if (value >= walk->ssa->value_count || live_find(walk->liveness.on_entry[edge->to], value))
            walk->pairs.items[kept++] = *pair;
    }
    walk->pairs.count = kept;
    walk->cursor.node = edge->to;
}

/* Returns false if the step has one of its own in the allocated graph. */
static bool pass_ssa_step(Walk *walk, const Step *step)
{
    if (step->opcode == MACHINE_COPY) {
        copy_names(walk, step->outputs, step->inputs);
    } else if (step->opcode == MACHINE_ENTRY_STACK && !walk->frame_bytes) {
        copy_names(walk, step->outputs, (OperandArray){&walk->stack_pointer, 1, 1});
    } else if (step->opcode == MACHINE_ARGUMENTS) {
        for (uint32_t index = 0; index < step->outputs.count; index++)
            define(walk, step->outputs.items[index],
                   operand_register(walk->function->backend->pool.items[index]));
    } else {
        return false;
    }
    return true;
}

/* Moves the cursor to the first step, from that one of its node on, that the allocated graph has too. */
static void advance(Walk *walk, uint32_t index)
{
    for (uint32_t hops = 0; hops <= walk->ssa->nodes.count; hops++, index = 0) {
        const Node *node = &walk->ssa->nodes.items[walk->cursor.node];
        for (; index < node->steps.count; index++)
            if (!pass_ssa_step(walk, walk->cursor.step = &node->steps.items[index]))
                return;
        if (!node->successors.count)
            break;
        take_ssa_edge(walk, node->successors.items);
    }
    walk->cursor = (Cursor){CFG_EXIT, NULL};
}

static const char *describe(const Walk *walk, Operand operand)
{
    if (operand.kind == OPERAND_REGISTER)
        return walk->function->target->register_names[operand.id];
    return operand.kind == OPERAND_VALUE ? arena_format(walk->arena, "v%u", operand.id) : "a constant";
}

static bool check_operand(Walk *walk, Operand place, Operand name)
{
    const Cursor *cursor = &walk->cursor;
    return holds(walk, place, name) ||
           fail(walk, "%s does not hold %s, which step %u of n%u needs in SSA form", describe(walk, place),
                describe(walk, name),
                (uint32_t)(cursor->step - walk->ssa->nodes.items[cursor->node].steps.items), cursor->node);
}

/* Sets `bytes` if the step adds a constant to the stack pointer, wherever the sum goes. */
static bool offsets_stack_pointer(const Walk *walk, const Step *step, int64_t *bytes)
{
    const WordOperations *word = &walk->function->target->word;
    *bytes = 0;
    if (!step->inputs.count || !step->outputs.count ||
        !operands_equal(step->inputs.items[0], walk->stack_pointer))
        return false;
    if (step->opcode != MACHINE_OPERATION ||
        (step->operation != word->add && step->operation != word->subtract))
        return step->opcode == MACHINE_COPY;
    *bytes = step->operation == word->add ? step->inputs.items[1].offset : -step->inputs.items[1].offset;
    return step->inputs.items[1].kind == OPERAND_NUMBER;
}

static bool access_slot(Walk *walk, const Step *step, const Step *first)
{
    const Function *function = walk->function;
    Operand address = step->inputs.items[0], slot = {OPERAND_SLOT, NO_ID, address.offset};
    bool is_sound = address.kind == OPERAND_NUMBER && !function->has_stack_frame;
    if (function->has_stack_frame)
        is_sound = step > first && offsets_stack_pointer(walk, step - 1, &slot.offset) &&
                   operands_equal(step[-1].outputs.items[0], address) && !walk->stack_offset &&
                   slot.offset >= walk->objects_end &&
                   slot.offset + function->target->word_bytes <= walk->frame_bytes;
    if (!is_sound || slot.offset % function->target->word_bytes)
        return fail(walk, "slot %u is not a word of the frame", step->memory->object.id);
    if (step->outputs.count)
        copy_place(walk, step->outputs.items[0], slot);
    else
        copy_place(walk, slot, ARRAY_LAST(step->inputs));
    return true;
}

/* Whether the step only serves the frame. No step in SSA form has a transient, writes the stack pointer, or
 * accesses memory straight through it. */
static bool serves_frame(const Walk *walk, const Step *step)
{
    bool serves = step->memory && operands_equal(step->inputs.items[0], walk->stack_pointer);
    ARRAY_EACH (input, step->inputs)
        serves |= input->kind == OPERAND_TRANSIENT;
    ARRAY_EACH (output, step->outputs)
        serves |= output->kind == OPERAND_TRANSIENT || operands_equal(*output, walk->stack_pointer);
    return serves;
}

static bool follow_frame_step(Walk *walk, const Step *step)
{
    const Step *next = walk->cursor.step;
    int64_t bytes;
    if (!step->outputs.count)
        return true;
    if (!operands_equal(step->outputs.items[0], walk->stack_pointer))
        forget_place(walk, id_of(walk, step->outputs.items[0]));
    else if (offsets_stack_pointer(walk, step, &bytes))
        walk->stack_offset += bytes;
    else if (next && next->opcode == MACHINE_LONG_JUMP && step->opcode == MACHINE_COPY &&
             step->inputs.items[0].kind != OPERAND_NUMBER)
        return check_operand(walk, step->inputs.items[0], ARRAY_LAST(next->inputs));
    return true;
}

/* Only the registers of the pool can outlast a call. */
static RegisterSet find_lost_registers(const Walk *walk, const Step *step)
{
    const Function *function = walk->function;
    const Backend *backend = function->backend;
    const Function *callee =
        step->opcode == MACHINE_CALL ? backend_callee(backend, step->inputs.items[0]) : NULL;
    RegisterSet lost = {0}, kept = {0};
    if (callee && callee->level < function->level && !backend->switches_stacks &&
        !call_returns_twice(backend, step))
        ARRAY_EACH (id, backend->pool)
            if (!registers_have(&callee->clobbers, *id))
                registers_add(&kept, *id);
    for (RegisterId id = 0; id < function->target->register_count && (callee || step->assembly->may_call);
         id++)
        if (!registers_have(&kept, id) && id != backend->stack_pointer)
            registers_add(&lost, id);
    for (uint32_t index = 0; !callee && index < step->assembly->clobbers.count; index++) {
        NamedRegister named = step->assembly->clobbers.items[index];
        RegisterId id = target_find_register(function->target, named.file, named.index);
        if (id != NO_ID)
            registers_add(&lost, id);
    }
    return lost;
}

static bool lose_registers(Walk *walk, const Step *step, const Step *original)
{
    const Function *function = walk->function;
    RegisterSet lost = find_lost_registers(
        walk,
        step->opcode == MACHINE_CALL && original->inputs.items[0].kind == OPERAND_FUNCTION ? original : step);
    ARRAY_EACH (id, function->backend->pool)
        if (registers_have(&lost, *id) && !registers_have(&function->clobbers, *id))
            return fail(walk, "a call or inline assembly overwrites %s, which callers take to be preserved",
                        function->target->register_names[*id]);
    uint32_t kept = 0;
    ARRAY_EACH (pair, walk->pairs)
        if (!registers_have(&lost, pair->place))
            walk->pairs.items[kept++] = *pair;
    walk->pairs.count = kept;
    return true;
}

/* Arguments and results stand in the first registers of the pool. */
static bool follows_convention(const Walk *walk, OperandArray operands, uint32_t first)
{
    for (uint32_t index = first; index < operands.count; index++)
        if (operands.items[index].kind != OPERAND_UNDEFINED &&
            !operands_equal(operands.items[index],
                            operand_register(walk->function->backend->pool.items[index - first])))
            return false;
    return true;
}

static bool follows_constraints(const Walk *walk, const Step *step)
{
    for (uint32_t index = 0; index < step->assembly->operands.count; index++) {
        const AssemblyOperand *wish = &step->assembly->operands.items[index];
        bool is_output = index < step->outputs.count;
        Operand operand =
            is_output ? step->outputs.items[index] : step->inputs.items[index - step->outputs.count];
        if (wish->fixed.file != NO_ID
                ? !operands_equal(operand, operand_register(target_find_register(
                                               walk->function->target, wish->fixed.file, wish->fixed.index)))
                : !is_output && wish->tied_output != NO_ID &&
                      !operands_equal(operand, step->outputs.items[wish->tied_output]))
            return false;
    }
    return true;
}

static bool check_leaving(Walk *walk, const Step *step, const Step *original)
{
    Operand link = operand_register(walk->function->target->return_address);
    bool leaves = step->opcode == MACHINE_RETURN || step->is_tail_call;
    if (!follows_convention(walk, step->inputs, 1) || !follows_convention(walk, step->outputs, 0))
        return fail(walk, "an argument or a result is in the wrong register");
    if (original->opcode != MACHINE_LONG_JUMP && walk->stack_offset != (leaves ? walk->frame_bytes : 0))
        return fail(walk, "the stack pointer is not where a call or a return needs it");
    return !step->is_tail_call || link.id == NO_ID || check_operand(walk, link, link);
}

static bool accesses_are_alike(const MemoryAccess *first, const MemoryAccess *second)
{
    return first && second ? first->space == second->space && first->alias_class == second->alias_class &&
                                 first->is_volatile == second->is_volatile
                           : first == second;
}

static bool are_alike(const Step *step, const Step *original)
{
    bool jumps_far = original->opcode == MACHINE_LONG_JUMP;
    return step->opcode == (jumps_far ? MACHINE_RETURN : original->opcode) &&
           step->operation == original->operation && step->unit == original->unit &&
           accesses_are_alike(step->memory, original->memory) && step->assembly == original->assembly &&
           step->is_inverted == original->is_inverted && step->is_volatile == original->is_volatile &&
           step->is_tail_call == original->is_tail_call &&
           step->inputs.count + jumps_far == original->inputs.count &&
           step->outputs.count == original->outputs.count &&
           (step->guard.kind == OPERAND_UNDEFINED) == (original->guard.kind == OPERAND_UNDEFINED);
}

static bool match_step(Walk *walk, const Step *step)
{
    const Step *original = walk->cursor.step;
    int64_t bytes;
    if (original && original->opcode == MACHINE_ENTRY_STACK && offsets_stack_pointer(walk, step, &bytes) &&
        bytes == walk->frame_bytes) {
        define(walk, original->outputs.items[0], step->outputs.items[0]);
        return true;
    }
    if (!original || !are_alike(step, original))
        return fail(walk, "a step is not the one that comes next in SSA form, in n%u", walk->cursor.node);
    for (uint32_t index = 0; index < step->inputs.count; index++)
        if (!check_operand(walk, step->inputs.items[index], original->inputs.items[index]))
            return false;
    if (!check_operand(walk, step->guard, original->guard))
        return false;
    if (step->opcode == MACHINE_ASSEMBLY && !follows_constraints(walk, step))
        return fail(walk, "an operand of inline assembly is not in the register that it asks for");
    if ((step->opcode == MACHINE_CALL || step->opcode == MACHINE_RETURN) &&
        !check_leaving(walk, step, original))
        return false;
    if ((step->opcode == MACHINE_CALL || step->opcode == MACHINE_ASSEMBLY) &&
        !lose_registers(walk, step, original))
        return false;
    for (uint32_t index = 0; index < step->outputs.count; index++)
        define(walk, original->outputs.items[index], step->outputs.items[index]);
    return true;
}

static bool walk_step(Walk *walk, const Node *node, const Step *step)
{
    if (step->memory && step->memory->object.kind == OPERAND_SLOT)
        return access_slot(walk, step, node->steps.items);
    if (serves_frame(walk, step))
        return follow_frame_step(walk, step);
    if (step->opcode == MACHINE_COPY) {
        copy_place(walk, step->outputs.items[0], step->inputs.items[0]);
        return true;
    }
    if (!match_step(walk, step))
        return false;
    if (step != node_control(node))
        advance(walk,
                (uint32_t)(walk->cursor.step - walk->ssa->nodes.items[walk->cursor.node].steps.items) + 1);
    return true;
}

static int compare_pairs(const void *first, const void *second)
{
    const Pair *left = first, *right = second;
    if (left->name != right->name)
        return left->name < right->name ? -1 : 1;
    return (left->place > right->place) - (left->place < right->place);
}

static void sort_pairs(PairArray *pairs)
{
    uint32_t kept = 0;
    if (pairs->count)
        qsort(pairs->items, pairs->count, sizeof(Pair), compare_pairs);
    ARRAY_EACH (pair, *pairs)
        if (!kept || compare_pairs(pair, &pairs->items[kept - 1]))
            pairs->items[kept++] = *pair;
    pairs->count = kept;
}

static bool has_pair(PairArray sorted, Pair pair)
{
    return sorted.count && bsearch(&pair, sorted.items, sorted.count, sizeof pair, compare_pairs);
}

/* Leaves in the walk's pairs what holds both there and in the sorted `others`. */
static void intersect(Walk *walk, PairArray others)
{
    sort_pairs(&walk->pairs);
    ARRAY_EACH (pair, others)
        if (has_pair(walk->pairs, *pair) || has_pair(walk->pairs, (Pair){pair->name, ANYWHERE}))
            ARRAY_PUSH(walk->arena, walk->arriving, *pair);
    ARRAY_EACH (pair, walk->pairs)
        if (has_pair(others, (Pair){pair->name, ANYWHERE}))
            ARRAY_PUSH(walk->arena, walk->arriving, *pair);
    walk->pairs.count = 0;
    admit_arrivals(walk);
}

static bool flow_into(Walk *walk, NodeId id)
{
    State *state = &walk->on_entry[id];
    if (state->is_reached && state->cursor.step != walk->cursor.step)
        return fail(walk, "paths meet in n%u that are at different steps in SSA form", id);
    if (state->is_reached && cfg_node(walk->function->cfg, id)->predecessors.count > 1)
        intersect(walk, state->pairs);
    sort_pairs(&walk->pairs);
    size_t bytes = walk->pairs.count * sizeof(Pair);
    if (state->is_reached && state->pairs.count == walk->pairs.count &&
        (!bytes || memcmp(state->pairs.items, walk->pairs.items, bytes) == 0))
        return true;
    state->pairs.count = 0;
    ARRAY_RESERVE(walk->arena, state->pairs, walk->pairs.count);
    ARRAY_EACH (pair, walk->pairs)
        state->pairs.items[state->pairs.count++] = *pair;
    state->cursor = walk->cursor;
    state->is_reached = state->is_pending = true;
    return true;
}

static void assign_pairs(Arena *arena, PairArray *to, PairArray from)
{
    to->count = 0;
    ARRAY_EACH (pair, from)
        ARRAY_PUSH(arena, *to, *pair);
}

static bool walk_node(Walk *walk, NodeId id)
{
    const Node *node = cfg_node(walk->function->cfg, id);
    bool sets_stack = walk->function->id == walk->function->backend->module->entry;
    walk->node = id;
    walk->cursor = walk->on_entry[id].cursor;
    walk->stack_offset = id == CFG_ENTRY && !sets_stack ? walk->frame_bytes : 0;
    assign_pairs(walk->arena, &walk->pairs, walk->on_entry[id].pairs);
    ARRAY_EACH (step, node->steps)
        if (!walk_step(walk, node, step))
            return false;
    Cursor last = walk->cursor;
    if (!node_control(node))
        return node->successors.count && !walk->stack_offset
                   ? flow_into(walk, node->successors.items[0].to)
                   : !last.step || fail(walk, "the node ends too soon, or leaves the stack pointer moved");
    const Node *original = &walk->ssa->nodes.items[last.node];
    if (original->successors.count != node->successors.count)
        return fail(walk, "the edges are not those of n%u in SSA form", last.node);
    assign_pairs(walk->arena, &walk->spare, walk->pairs);
    for (uint32_t index = 0; index < node->successors.count; index++) {
        assign_pairs(walk->arena, &walk->pairs, walk->spare);
        take_ssa_edge(walk, &original->successors.items[index]);
        advance(walk, 0);
        if (!flow_into(walk, node->successors.items[index].to))
            return false;
    }
    return true;
}

/* What the function's first step takes from the stack. */
static int64_t find_frame_bytes(const Walk *walk)
{
    const Backend *backend = walk->function->backend;
    const Node *entry = cfg_node(walk->function->cfg, CFG_ENTRY);
    const Step *first = entry->steps.items;
    int64_t bytes;
    if (!entry->steps.count || !first->outputs.count ||
        !operands_equal(first->outputs.items[0], walk->stack_pointer))
        return 0;
    if (offsets_stack_pointer(walk, first, &bytes))
        return -bytes;
    if (first->inputs.items[0].kind != OPERAND_NUMBER)
        return 0;
    return bits_sign_extend(backend->data.stack_top - (uint64_t)first->inputs.items[0].offset,
                            backend->target->word_bits);
}

static bool walk_to_fixed_point(Walk *walk)
{
    for (bool walked = true; walked;) {
        walked = false;
        ARRAY_EACH (id, walk->function->cfg->order) {
            if (!walk->on_entry[*id].is_pending)
                continue;
            walk->on_entry[*id].is_pending = false;
            walked = true;
            if (!walk_node(walk, *id))
                return false;
        }
    }
    return true;
}

const char *validate_allocation(const Function *function, const Cfg *ssa)
{
    const Cfg *cfg = function->cfg;
    Arena *arena = arena_create();
    Walk walk = {.function = function,
                 .ssa = ssa,
                 .liveness = liveness_find(arena, ssa),
                 .arena = arena,
                 .ids = {.arena = arena},
                 .stack_pointer = operand_register(function->backend->stack_pointer),
                 .on_entry = ARENA_NEW(arena, State, cfg->nodes.count),
                 .cursor = {CFG_ENTRY, NULL}};
    walk.frame_bytes = find_frame_bytes(&walk);
    for (uint32_t id = 0; id < cfg->frame.count; id++)
        walk.objects_end =
            MAX(walk.objects_end, (int64_t)(function->object_offsets[id] + cfg->frame.items[id].size_bytes));
    Operand link = operand_register(function->target->return_address);
    if (link.id != NO_ID)
        define(&walk, link, link);
    advance(&walk, 0);
    flow_into(&walk, CFG_ENTRY);
    walk_to_fixed_point(&walk);
    arena_destroy(arena);
    return walk.fault;
}

/* Follows every path that the wave can take from the skipped block, with this lane idle, until it comes to
 * the lane's target or to a copy of it. The skip is right if on each of them
 *
 *  - the lane stays idle at every vector instruction, so its memory and vector registers stay as they are;
 *  - the wave passes no barrier, and does not end or return before the lane would;
 *  - nothing that the wave writes is read afterwards, except this lane's bits of masks and MODE, as far as
 * they are known.
 *
 * The first two are decided here. The last is left to the optimiser, by markers that must die. */
#include "guest/gcn/skips.h"

#include <string.h>

/* Compilers copy only short blocks. The limit also ends a comparison that runs in a circle. */
enum { COMPARED_INSTRUCTIONS_LIMIT = 256 };

enum { MAY_BE_CLEAR = 1, MAY_BE_SET = 2, MAY_BE_ORIGINAL = 4, MAY_BE_ANYTHING = 8 };

/* What this lane's bit of a pair may be. */
typedef struct {
    uint8_t choices;
    uint8_t original; /* MAY_BE_ORIGINAL: it is the bit that this pair had at the branch */
} Bit;

typedef struct {
    Bit pairs[GCN_PAIR_COUNT];
    uint32_t mode_cleared, mode_set; /* the bits of MODE that may have been */
} Bits;

typedef struct {
    uint32_t routine, block;
} BlockName;

typedef struct {
    BlockName name;
    uint64_t address;
} Position;

typedef struct {
    const Lifter *lifter;
    Arena *arena;
    Position target;
    bool is_refused;
    Map visit_ids;
    ARRAY(Bits) visits; /* on entry to a block */
    ARRAY(BlockName) pending, return_sites;
    Bits at_return, at_target; /* without choices until reached */
    bool is_written[GCN_IMMEDIATE], writes_scc;
} Walk;

static Bit bit_join(Bit first, Bit second)
{
    Bit both = {first.choices | second.choices,
                first.choices & MAY_BE_ORIGINAL ? first.original : second.original};
    bool has_two_originals =
        (first.choices & second.choices & MAY_BE_ORIGINAL) && first.original != second.original;
    return has_two_originals || (both.choices & MAY_BE_ANYTHING) ? (Bit){MAY_BE_ANYTHING, 0} : both;
}

/* Returns whether `into` grew. */
static bool bits_join(Bits *into, const Bits *other)
{
    Bits before = *into;
    for (unsigned pair = 0; pair < GCN_PAIR_COUNT; pair++)
        into->pairs[pair] = bit_join(into->pairs[pair], other->pairs[pair]);
    into->mode_cleared |= other->mode_cleared;
    into->mode_set |= other->mode_set;
    return memcmp(&before, into, sizeof before) != 0;
}

static Bits bits_of_idle_lane(void)
{
    Bits bits = {0};
    for (unsigned pair = 0; pair < GCN_PAIR_COUNT; pair++)
        bits.pairs[pair] = (Bit){MAY_BE_ORIGINAL, pair};
    bits.pairs[GCN_EXEC / 2] = (Bit){MAY_BE_CLEAR, 0};
    return bits;
}

static Bit operand_bit(const Bits *bits, GcnOperand operand)
{
    if (!operand.type || operand.code == GCN_ZERO || operand.code == GCN_MINUS_ONE)
        return (Bit){operand.code == GCN_MINUS_ONE ? MAY_BE_SET : MAY_BE_CLEAR, 0};
    return operand.code < GCN_SCALAR_COUNT ? bits->pairs[operand.code / 2] : (Bit){MAY_BE_ANYTHING, 0};
}

typedef struct {
    IrValue old, scc;
} FormulaState;

static IrValue look_up(void *context, const char *name)
{
    const FormulaState *state = context;
    return strcmp(name, "old") == 0 ? state->old : state->scc;
}

/* The builder folds the formula of constants. A conditional move has its old value as `second`. */
static bool apply(const Lifter *lifter, const char *formula, bool first, bool second, bool scc)
{
    LLVMTypeRef type = lifter->ir->i1;
    FormulaState state = {ir_constant(type, second), ir_constant(type, scc)};
    FormulaInputs inputs = {lifter->gpu, lifter->ir, {ir_constant(type, first), state.old}, look_up, &state};
    return !LLVMIsNull(formula_build(&inputs, formula).value);
}

/* Each operand has one choice. The result's truth table, over the operands that are not constant, tells
 * whether it is a constant or one of them. */
static Bit apply_to_choice(const Lifter *lifter, const char *formula, Bit first, Bit second, bool scc)
{
    enum { TABLE_OF_FIRST = 0xa, TABLE_OF_SECOND = 0xc, TABLE_OF_SET = 0xf, ROW_COUNT = 4 };
    const uint8_t constant = MAY_BE_CLEAR | MAY_BE_SET;
    unsigned table = 0;
    for (unsigned row = 0; row < ROW_COUNT; row++) {
        bool a = first.choices & constant ? first.choices == MAY_BE_SET : TABLE_OF_FIRST >> row & 1;
        bool b = second.choices & constant ? second.choices == MAY_BE_SET : TABLE_OF_SECOND >> row & 1;
        table |= apply(lifter, formula, a, b, scc) << row;
    }
    if (table == 0 || table == TABLE_OF_SET)
        return (Bit){table ? MAY_BE_SET : MAY_BE_CLEAR, 0};
    return table == TABLE_OF_FIRST ? first : table == TABLE_OF_SECOND ? second : (Bit){MAY_BE_ANYTHING, 0};
}

static Bit only(Bit bit, uint8_t choice)
{
    return (Bit){choice, choice == MAY_BE_ORIGINAL ? bit.original : 0};
}

static Bit bitwise_result(const Lifter *lifter, const GcnInstruction *instruction, const Bits *bits)
{
    Bit first = operand_bit(bits, instruction->sources[0]);
    Bit second = instruction->opcode->kind == GCN_SAVE_EXEC ? bits->pairs[GCN_EXEC / 2]
                 : instruction->sources[1].type             ? operand_bit(bits, instruction->sources[1])
                                                            : operand_bit(bits, instruction->destination);
    Bit result = {0};
    for (unsigned a = MAY_BE_CLEAR; a <= MAY_BE_ANYTHING; a *= 2)
        for (unsigned b = MAY_BE_CLEAR; b <= MAY_BE_ANYTHING; b *= 2)
            for (unsigned scc = 0; scc < 2 && (first.choices & a) && (second.choices & b); scc++)
                result = bit_join(result, apply_to_choice(lifter, instruction->opcode->formula,
                                                          only(first, a), only(second, b), scc));
    return result;
}

bool gcn_clears_idle_lanes(const Lifter *lifter)
{
    Bits bits = bits_of_idle_lane();
    return bitwise_result(lifter, lifter->instruction, &bits).choices == MAY_BE_CLEAR;
}

static const FlowBlock *block_named(const Walk *walk, BlockName name)
{
    return &walk->lifter->routines->graphs.items[name.routine].blocks.items[name.block];
}

static Position block_start(const Walk *walk, BlockName name)
{
    return (Position){name, block_named(walk, name)->start};
}

static BlockName successor(const Walk *walk, BlockName name, unsigned index)
{
    const FlowGraph *graph = &walk->lifter->routines->graphs.items[name.routine];
    return (BlockName){name.routine, graph->edges.items[block_named(walk, name)->successors.items[index]].to};
}

/* Moves past the instruction, which has no more than one way to go. Returns false if it has none. */
static bool advance(const Walk *walk, Position *position, const GcnInstruction *instruction)
{
    const FlowBlock *block = block_named(walk, position->name);
    position->address = gcn_next_address(instruction);
    if (position->address < block->end)
        return true;
    if (block->successors.count)
        *position = block_start(walk, successor(walk, position->name, 0));
    return block->successors.count;
}

/* Moves to the first instruction that does something, or until the budget is spent. */
static GcnInstruction fetch_effective(const Walk *walk, Position *position, int *budget)
{
    for (;;) {
        GcnInstruction instruction = gcn_fetch(walk->lifter->routines->program, position->address);
        const GcnOpcode *opcode = instruction.opcode;
        bool does_nothing = opcode->kind == GCN_NOTHING || (opcode->kind == GCN_BRANCH && !opcode->formula);
        if (--*budget < 0 || !does_nothing || !advance(walk, position, &instruction))
            return instruction;
    }
}

/* Whether nothing but scalar arithmetic comes before the program's end. */
static bool ends_quietly(const Walk *walk, Position position)
{
    for (int budget = COMPARED_INSTRUCTIONS_LIMIT; budget > 0;) {
        GcnInstruction instruction = fetch_effective(walk, &position, &budget);
        GcnKind kind = instruction.opcode->kind;
        bool is_quiet = instruction.encoding < GCN_SMRD &&
                        (kind == GCN_COMPUTE || kind == GCN_BITWISE || kind == GCN_SAVE_EXEC);
        if (!is_quiet || !advance(walk, &position, &instruction))
            return kind == GCN_END;
    }
    return false;
}

static Position way_of(const Walk *walk, Position position, const GcnInstruction *branch, bool if_set)
{
    return block_start(walk, successor(walk, position.name, gcn_branches_if_set(branch) != if_set));
}

/* Whether the same instructions follow both positions, as they do after tail duplication. */
static bool have_same_future(const Walk *walk, Position first, Position second, int *budget)
{
    for (;;) {
        GcnInstruction one = fetch_effective(walk, &first, budget);
        GcnInstruction other = fetch_effective(walk, &second, budget);
        GcnKind kind = one.opcode->kind;
        if (first.address == second.address)
            return true;
        if (*budget < 0 || kind != other.opcode->kind || kind == GCN_GET_PC || kind == GCN_CALL)
            return false;
        for (unsigned if_set = 0; kind == GCN_BRANCH && if_set < 2; if_set++)
            if (one.opcode->formula[0] != other.opcode->formula[0] ||
                !have_same_future(walk, way_of(walk, first, &one, if_set),
                                  way_of(walk, second, &other, if_set), budget))
                return false;
        if (kind == GCN_BRANCH)
            return true;
        if (one.words[0] != other.words[0] || (one.size_bytes > 4 && one.words[1] != other.words[1]))
            return false;
        bool goes_on = advance(walk, &first, &one);
        if (goes_on != advance(walk, &second, &other))
            return false;
        if (!goes_on)
            return true;
    }
}

static bool has_arrived(const Walk *walk, Position position)
{
    int budget = COMPARED_INSTRUCTIONS_LIMIT;
    return position.name.routine == walk->target.name.routine &&
           (have_same_future(walk, position, walk->target, &budget) ||
            (ends_quietly(walk, walk->target) && ends_quietly(walk, position)));
}

static void write_scalars(Walk *walk, Bits *bits, GcnOperand operand, Bit bit)
{
    for (unsigned code = operand.code; code < GCN_SCALAR_COUNT && gcn_covers(operand, code); code++) {
        walk->is_written[code] = true;
        bits->pairs[code / 2] = bit;
    }
}

static void set_mode(Bits *bits, const GcnInstruction *instruction)
{
    GcnModeField field = gcn_mode_field(instruction);
    uint32_t unknown = instruction->sources[1].code == GCN_LITERAL ? 0 : UINT32_MAX;
    uint32_t value = instruction->literal << field.low_bit;
    bits->mode_cleared = (bits->mode_cleared & ~field.mask) | ((~value | unknown) & field.mask);
    bits->mode_set = (bits->mode_set & ~field.mask) | ((value | unknown) & field.mask);
}

static void step(Walk *walk, Bits *bits, const GcnInstruction *instruction)
{
    const GcnOperand exec = {.code = GCN_EXEC, .type = 'l'};
    const Bit clear = {MAY_BE_CLEAR, 0}, anything = {MAY_BE_ANYTHING, 0};
    GcnKind kind = instruction->opcode->kind;
    Bit old_exec = bits->pairs[GCN_EXEC / 2];
    if (kind == GCN_NOTHING)
        return;
    walk->writes_scc |= instruction->encoding < GCN_SMRD;
    if (kind == GCN_BITWISE) {
        write_scalars(walk, bits, instruction->destination, bitwise_result(walk->lifter, instruction, bits));
    } else if (kind == GCN_SAVE_EXEC) {
        Bit result = bitwise_result(walk->lifter, instruction, bits);
        write_scalars(walk, bits, instruction->destination, old_exec);
        write_scalars(walk, bits, exec, result);
    } else if (kind == GCN_SET_MODE) {
        set_mode(bits, instruction);
    } else if (kind == GCN_WRITE_LANE) {
        walk->is_written[instruction->destination.code] = true;
    } else if (instruction->encoding <= GCN_SMRD || kind == GCN_READ_LANE || kind == GCN_READ_FIRST_LANE) {
        walk->is_refused |= (instruction->opcode->flags & GCN_RELATIVE_DESTINATION) ||
                            (kind == GCN_BARRIER && !ends_quietly(walk, walk->target));
        write_scalars(walk, bits, instruction->destination, anything);
    } else {
        walk->is_refused |= old_exec.choices != MAY_BE_CLEAR;
        write_scalars(walk, bits, instruction->destination, clear);
        write_scalars(walk, bits, instruction->carry, clear);
    }
}

static void reach(Walk *walk, BlockName name, const Bits *bits)
{
    uint32_t id = map_get(&walk->visit_ids, &name, sizeof name);
    if (id == NO_ID) {
        map_put(&walk->visit_ids, &name, sizeof name, id = walk->visits.count);
        ARRAY_PUSH(walk->arena, walk->visits, (Bits){0});
    }
    if (bits_join(&walk->visits.items[id], bits))
        ARRAY_PUSH(walk->arena, walk->pending, name);
}

/* Any return may lead to any call that the walk has passed. */
static void follow_call(Walk *walk, BlockName caller, const GcnInstruction *call, const Bits *bits)
{
    const GcnRoutines *routines = walk->lifter->routines;
    uint32_t known = gcn_known_callee(routines, block_named(walk, caller)->start, call);
    for (uint32_t routine = 1; routine < routines->graphs.count; routine++)
        if (known == NO_ID || known == routine) {
            walk->is_refused |= routine == walk->target.name.routine;
            reach(walk, (BlockName){routine, 0}, bits);
        }
    ARRAY_PUSH(walk->arena, walk->return_sites, successor(walk, caller, 0));
    reach(walk, ARRAY_LAST(walk->return_sites), &walk->at_return);
}

static void follow_block(Walk *walk, BlockName name)
{
    const FlowBlock *block = block_named(walk, name);
    Bits bits = walk->visits.items[map_get(&walk->visit_ids, &name, sizeof name)];
    GcnInstruction last;
    uint64_t address = block->start;
    do {
        if (has_arrived(walk, (Position){name, address})) {
            bits_join(&walk->at_target, &bits);
            return;
        }
        last = gcn_fetch(walk->lifter->routines->program, address);
        step(walk, &bits, &last);
    } while ((address = gcn_next_address(&last)) < block->end);

    if (last.opcode->kind == GCN_CALL) {
        follow_call(walk, name, &last, &bits);
    } else if (last.opcode->kind == GCN_END) {
        walk->is_refused |= !ends_quietly(walk, walk->target);
    } else if (block->exit == FLOW_RETURNS) {
        walk->is_refused |= name.routine == walk->target.name.routine;
        bits_join(&walk->at_return, &bits);
        ARRAY_EACH (site, walk->return_sites)
            reach(walk, *site, &walk->at_return);
    } else { /* where it traps, so does a live lane */
        for (unsigned i = 0; i < block->successors.count; i++)
            reach(walk, successor(walk, name, i), &bits);
    }
}

/* The lane's bit as it is, or any of the others that it may be, as other lanes decide. */
static IrValue build_bit(Lifter *lifter, unsigned pair, Bit bit)
{
    const Ir *ir = lifter->ir;
    IrValue value = gcn_read_variable(lifter, &lifter->bits[pair], ir->i1);
    for (unsigned choice = MAY_BE_CLEAR; choice <= MAY_BE_ANYTHING; choice *= 2) {
        if (!(bit.choices & choice))
            continue;
        IrValue other = choice == MAY_BE_ORIGINAL
                            ? gcn_read_variable(lifter, &lifter->bits[bit.original], ir->i1)
                        : choice == MAY_BE_ANYTHING ? ir_not(ir, value)
                                                    : ir_constant(ir->i1, choice == MAY_BE_SET);
        value = ir_select(ir, single_lane_foreign_bit(&lifter->single), other, value);
    }
    return value;
}

static void build_mode(Lifter *lifter, const Bits *bits)
{
    const Ir *ir = lifter->ir;
    IrValue mode = gcn_read_variable(lifter, &lifter->mode, ir->i32);
    IrValue changed = gcn_evaluate(lifter, "a & b | ~a & c", mode, ir_i32(ir, bits->mode_cleared),
                                   ir_i32(ir, bits->mode_set))
                          .value;
    gcn_write_variable(
        lifter, &lifter->mode,
        gcn_evaluate(lifter, "a ^ b & c", mode, changed, single_lane_foreign(&lifter->single)).value);
}

static void build_changes(Lifter *lifter, const Walk *walk)
{
    IrValue bits[GCN_PAIR_COUNT] = {0};
    for (unsigned code = 0; code < GCN_IMMEDIATE; code++) {
        if (!walk->is_written[code])
            continue;
        gcn_write_word(lifter, code, single_lane_foreign(&lifter->single));
        if (code < GCN_SCALAR_COUNT && !bits[code / 2])
            bits[code / 2] = build_bit(lifter, code / 2, walk->at_target.pairs[code / 2]);
    }
    for (unsigned pair = 0; pair < GCN_PAIR_COUNT; pair++)
        if (bits[pair])
            gcn_write_variable(lifter, &lifter->bits[pair], bits[pair]);
    build_mode(lifter, &walk->at_target);
    if (walk->writes_scc)
        gcn_write_variable(lifter, &lifter->scc, single_lane_foreign_bit(&lifter->single));
}

void gcn_lift_skip(Lifter *lifter, uint32_t routine, uint32_t skipped, uint32_t target)
{
    if (lifter->single.is_alone || lifter->single.is_refused)
        return;
    Arena *arena = arena_create();
    Walk walk = {.lifter = lifter, .arena = arena, .visit_ids = {.arena = arena}};
    walk.target = block_start(&walk, (BlockName){routine, target});
    Bits bits = bits_of_idle_lane();
    reach(&walk, (BlockName){routine, skipped}, &bits);
    while (walk.pending.count && !walk.is_refused)
        follow_block(&walk, walk.pending.items[--walk.pending.count]);
    if (walk.is_refused)
        single_lane_refuse(&lifter->single);
    else
        build_changes(lifter, &walk);
    arena_destroy(arena);
}

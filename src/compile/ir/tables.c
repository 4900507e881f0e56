/* A hot computation on one value becomes a load from a table, if only eight neighbouring bits of the value
 * matter. So does one that is linear over bits, as a checksum is, and only shifts the other bits.
 *
 * An instruction's source is the nearest value through which all its inputs come: its dominator in the flow
 * of data. It is a function of its source, of the source of that, and so on.
 *
 * What must hold: every step only computes, on integers; each bit of the source outside the index is known,
 * or else every step is linear; the index is masked, so the load stays in its table whatever the source is;
 * and the table takes only memory that is shown to be free. */
#include "compile/ir/evaluate.h"
#include "compile/ir/heat.h"
#include "compile/ir/passes.h"
#include "support/bits.h"

#include <stdlib.h>

enum { INDEX_BITS = 8, STEP_LIMIT = 128, SOURCE_LIMIT = 48, TERM_LIMIT = 16 };

typedef struct {
    IrValue value;
    Formula formula;                      /* of no inputs if the value is only a source */
    uint32_t inputs[FORMULA_INPUT_LIMIT]; /* NO_ID for a constant */
    uint32_t source, depth, first_source;
    uint32_t work;              /* an upper bound, from its first source on */
    uint32_t visit, inner_uses; /* for the current Function */
    uint64_t result;
    bool is_dead;
} Node;

typedef struct {
    Compilation *compilation;
    const Heat *heat;
    double runs; /* of the block */
    ARRAY(Node) nodes;
    Map ids;
    uint32_t visit;
    uint64_t *spare_bytes;
} Block;

/* From a source to a result. */
typedef struct {
    uint32_t source, steps[STEP_LIMIT], step_count;
} Function;

/* table[source >> low_bit & mask] ^ source << shift, where a negative shift goes right. */
typedef struct {
    unsigned low_bit, index_bits;
    uint64_t fixed_bits; /* of the source, outside the index */
    bool has_shift;
    int shift;
} Lookup;

static uint32_t node_of(Block *block, IrValue value)
{
    if (map_get_number(&block->ids, (uintptr_t)value) == NO_ID) {
        map_put_number(&block->ids, (uintptr_t)value, block->nodes.count);
        uint32_t id = block->nodes.count;
        ARRAY_PUSH(block->compilation->scratch, block->nodes,
                   (Node){.value = value, .source = NO_ID, .first_source = id});
    }
    return map_get_number(&block->ids, (uintptr_t)value);
}

static uint32_t common_source(const Node *nodes, uint32_t a, uint32_t b)
{
    if (a == NO_ID || nodes[a].first_source != nodes[b].first_source)
        return NO_ID;
    for (int steps = 0; a != b; steps++) {
        if (steps == STEP_LIMIT)
            return NO_ID;
        if (nodes[a].depth > nodes[b].depth)
            a = nodes[a].source;
        else
            b = nodes[b].source;
    }
    return a;
}

/* A narrow value must be extended before its high bits can move down. */
static uint32_t work_of(const Block *block, const Node *node)
{
    const Formula *formula = &node->formula;
    bool looks_up = formula->opcode == LLVMICmp || formula->opcode == LLVMLShr || formula->opcode == LLVMAShr;
    return target_instruction_work(&block->compilation->target, node->value) +
           (looks_up && formula->input_bits < 32);
}

static void add_node(Block *block, IrValue instruction)
{
    Node node = {.value = instruction, .source = NO_ID};
    if (!read_formula(instruction, &node.formula))
        return;
    bool is_first = true;
    for (unsigned index = 0; index < node.formula.input_count; index++) {
        IrValue input = LLVMGetOperand(instruction, index);
        uint32_t id = node.inputs[index] = LLVMIsConstant(input) ? NO_ID : node_of(block, input);
        if (id == NO_ID)
            continue;
        node.source = is_first ? id : common_source(block->nodes.items, node.source, id);
        node.work += block->nodes.items[id].work;
        is_first = false;
    }
    if (node.source == NO_ID)
        return;
    node.work = MIN(node.work + work_of(block, &node), UINT16_MAX);
    node.depth = block->nodes.items[node.source].depth + 1;
    node.first_source = block->nodes.items[node.source].first_source;
    uint32_t id = node_of(block, instruction);
    block->nodes.items[id] = node;
}

static bool is_inner_xor(IrValue value, IrValue root)
{
    return LLVMIsAInstruction(value) && LLVMGetInstructionOpcode(value) == LLVMXor && has_one_use(value) &&
           LLVMGetInstructionParent(value) == LLVMGetInstructionParent(root);
}

static IrValue build_xor(Block *block, IrValue a, IrValue b)
{
    IrValue value = a ? ir_binary(&block->compilation->ir, LLVMXor, a, b) : b;
    if (a && LLVMIsAInstruction(value))
        add_node(block, value);
    return value;
}

/* LLVM orders the terms of an exclusive or as it likes. This brings together those that have one source. */
static bool group_terms(Block *block, IrValue root)
{
    if (LLVMGetInstructionOpcode(root) != LLVMXor || !is_integer(LLVMTypeOf(root)) ||
        (has_one_use(root) && LLVMGetInstructionOpcode(LLVMGetUser(LLVMGetFirstUse(root))) == LLVMXor))
        return false;
    IrValue terms[TERM_LIMIT] = {root}, inner[TERM_LIMIT];
    uint32_t count = 1, inner_count = 0, sources[TERM_LIMIT], groups = 0;
    for (uint32_t index = 0; index < count && count < TERM_LIMIT;) {
        uint32_t id = map_get_number(&block->ids, (uintptr_t)terms[index]);
        if (terms[index] != root && (id != NO_ID || !is_inner_xor(terms[index], root))) {
            index++;
            continue;
        }
        inner[inner_count++] = terms[index];
        terms[count++] = LLVMGetOperand(terms[index], 1);
        terms[index] = LLVMGetOperand(terms[index], 0);
    }
    for (uint32_t index = 0; index < count; index++) {
        uint32_t id = node_of(block, terms[index]);
        sources[index] = block->nodes.items[id].first_source;
        groups += ids_find((IdArray){sources, index, index}, sources[index]) == NO_ID;
    }
    if (groups == count || groups == 1)
        return false;
    ir_before(&block->compilation->ir, root);
    IrValue whole = NULL;
    for (uint32_t first = 0; first < count; first++) {
        if (ids_find((IdArray){sources, first, first}, sources[first]) != NO_ID)
            continue;
        IrValue group = NULL;
        for (uint32_t index = first; index < count; index++)
            group = sources[index] == sources[first] ? build_xor(block, group, terms[index]) : group;
        whole = build_xor(block, whole, group);
    }
    /* The old ones stay, unused, since nodes are known by their addresses. */
    LLVMReplaceAllUsesWith(root, whole);
    for (uint32_t index = 0; index < inner_count; index++)
        for (unsigned side = 0; side < 2; side++)
            LLVMSetOperand(inner[index], side, LLVMGetPoison(LLVMTypeOf(root)));
    return true;
}

/* Lists the steps in an order in which they can run. Returns false if they are too many. */
static bool list_steps(Block *block, Function *function, uint32_t id, uint32_t depth)
{
    Node *node = &block->nodes.items[id];
    if (id == function->source || node->visit == block->visit)
        return true;
    node->visit = block->visit;
    node->inner_uses = 0;
    for (unsigned index = 0; index < node->formula.input_count; index++)
        if (node->inputs[index] != NO_ID &&
            (depth == STEP_LIMIT || !list_steps(block, function, node->inputs[index], depth + 1)))
            return false;
    if (function->step_count == STEP_LIMIT)
        return false;
    function->steps[function->step_count++] = id;
    return true;
}

/* Of the steps that nothing else needs. With `kills`, they are marked so. */
static uint32_t private_work(Block *block, const Function *function, bool kills)
{
    uint32_t work = 0;
    for (uint32_t position = 0; position < function->step_count; position++)
        block->nodes.items[function->steps[position]].inner_uses = 0;
    for (uint32_t position = function->step_count; position--;) {
        Node *node = &block->nodes.items[function->steps[position]];
        uint32_t uses = 0;
        for (LLVMUseRef use = LLVMGetFirstUse(node->value); use && uses <= node->inner_uses;
             use = LLVMGetNextUse(use))
            uses++;
        if (position + 1 < function->step_count && uses > node->inner_uses)
            continue;
        work += work_of(block, node);
        node->is_dead |= kills;
        for (unsigned index = 0; index < node->formula.input_count; index++)
            if (node->inputs[index] != NO_ID)
                block->nodes.items[node->inputs[index]].inner_uses++;
    }
    return work;
}

static uint64_t apply(Block *block, const Function *function, uint64_t argument)
{
    Node *nodes = block->nodes.items, *node = &nodes[function->source];
    node->result = argument;
    for (uint32_t position = 0; position < function->step_count; position++) {
        uint64_t inputs[FORMULA_INPUT_LIMIT];
        node = &nodes[function->steps[position]];
        for (unsigned index = 0; index < node->formula.input_count; index++)
            inputs[index] = node->inputs[index] == NO_ID
                                ? LLVMConstIntGetZExtValue(LLVMGetOperand(node->value, index))
                                : nodes[node->inputs[index]].result;
        node->result = evaluate_formula(&node->formula, inputs);
    }
    return node->result;
}

static bool has_constant(IrValue value, LLVMOpcode opcode, uint64_t *number)
{
    return LLVMIsAInstruction(value) && LLVMGetInstructionOpcode(value) == opcode &&
           is_number(LLVMGetOperand(value, 1), number);
}

/* Whether that input is a step that leaves one bit. */
static bool is_one_bit(const Block *block, const Function *function, const Node *node, unsigned input)
{
    uint64_t mask;
    uint32_t id = node->inputs[input];
    return id != NO_ID && id != function->source &&
           has_constant(block->nodes.items[id].value, LLVMAnd, &mask) && !(mask & (mask - 1));
}

static bool is_xor_of(const Function *function, const Node *node, unsigned changed, unsigned plain)
{
    uint64_t number;
    IrValue value = LLVMGetOperand(node->value, changed);
    return node->inputs[changed] != function->source && has_constant(value, LLVMXor, &number) &&
           LLVMGetOperand(value, 0) == LLVMGetOperand(node->value, plain);
}

/* Whether each bit of the result is the exclusive or of some bits of the inputs, and of a constant. */
static bool is_linear(const Block *block, const Function *function, const Node *node)
{
    uint64_t number;
    const Formula *formula = &node->formula;
    bool is_constant = formula->input_count > 1 && is_number(LLVMGetOperand(node->value, 1), &number);
    switch (formula->opcode) {
    case LLVMXor:
    case LLVMTrunc:
    case LLVMZExt:
    case LLVMSExt:
        return true;
    case LLVMAnd:
    case LLVMOr:
    case LLVMShl:
    case LLVMLShr:
    case LLVMAShr:
        return is_constant;
    case LLVMSub:
        return node->inputs[0] == NO_ID && is_one_bit(block, function, node, 1);
    case LLVMMul:
        return is_constant && is_one_bit(block, function, node, 0);
    case LLVMICmp:
        return is_constant &&
               (is_one_bit(block, function, node, 0) || (formula->predicate == LLVMIntSLT && !number) ||
                (formula->predicate == LLVMIntSGT && number == bits_mask(formula->input_bits)));
    case LLVMSelect:
        return (is_constant && node->inputs[2] == NO_ID) || is_xor_of(function, node, 1, 2) ||
               is_xor_of(function, node, 2, 1);
    default:
        return false;
    }
}

static bool fits_index(uint64_t bits, Lookup *lookup)
{
    lookup->low_bit = bits ? __builtin_ctzll(bits) : 0;
    lookup->index_bits = bits_length(bits) - lookup->low_bit;
    if (bits_length(bits) <= INDEX_BITS)
        lookup->low_bit = 0, lookup->index_bits = bits_length(bits);
    return bits && lookup->index_bits <= INDEX_BITS;
}

static uint64_t shifted(const Lookup *lookup, uint64_t value)
{
    return !lookup->has_shift ? 0 : lookup->shift < 0 ? value >> -lookup->shift : value << lookup->shift;
}

static bool plan_lookup(Block *block, const Function *function, const Node *result, Lookup *lookup)
{
    IrValue source = block->nodes.items[function->source].value;
    int width_bits = ir_width(source), result_bits = result->formula.output_bits;
    ShimKnownBits known = shim_known_bits(source, result->value);
    *lookup = (Lookup){.fixed_bits = known.ones};
    if (fits_index(~(known.zeros | known.ones) & bits_mask(width_bits), lookup))
        return true;
    for (uint32_t position = 0; position < function->step_count; position++)
        if (!is_linear(block, function, &block->nodes.items[function->steps[position]]))
            return false;
    uint64_t constant = apply(block, function, 0), columns[64];
    for (int bit = 0; bit < width_bits; bit++)
        columns[bit] = apply(block, function, UINT64_C(1) << bit) ^ constant;
    for (int shift = -width_bits; shift < result_bits; shift++) {
        *lookup = (Lookup){.has_shift = shift > -width_bits, .shift = shift};
        uint64_t others = 0;
        for (int bit = 0; bit < width_bits; bit++)
            if (columns[bit] != (shifted(lookup, UINT64_C(1) << bit) & bits_mask(result_bits)))
                others |= UINT64_C(1) << bit;
        if (fits_index(others & ~known.zeros, lookup))
            return true;
    }
    return false;
}

static unsigned entry_bytes(const Node *result)
{
    unsigned bytes = 1;
    while (8 * bytes < result->formula.output_bits)
        bytes *= 2;
    return bytes;
}

/* The mask, the address and the load, which has a longer latency than most of what it replaces. */
static int lookup_work(const Target *target, const Lookup *lookup, const Node *result)
{
    int shift = target_has_word(target, OPERATION_SHRU) ? 1 : TABLE_SLOW_SHIFT_WORK;
    return (target->width_moves > VERY_WIDE_MOVES ? TABLE_WIDE_LOOKUP_WORK : TABLE_LOOKUP_WORK) +
           (lookup->low_bit ? shift : 0) + (entry_bytes(result) > 1) + (lookup->has_shift ? shift + 1 : 0);
}

/* Equal tables are one, since equal constants are. Returns NULL if a new one would not pay. */
static IrValue find_table(Block *block, IrValue contents, double saved_work)
{
    const Ir *ir = &block->compilation->ir;
    uint64_t size_bytes = type_size_bytes(ir, LLVMTypeOf(contents));
    VARIABLES_EACH(variable, ir->module)
    if (LLVMIsGlobalConstant(variable) && LLVMGetInitializer(variable) == contents &&
        has_local_linkage(variable) && !LLVMGetPointerAddressSpace(LLVMTypeOf(variable)) &&
        has_prefix(value_name(variable), "__tta_table"))
        return variable;
    if (size_bytes > *block->spare_bytes || !heat_pays(block->compilation, block->heat, saved_work,
                                                       (double)size_bytes / TABLE_BYTES_FOR_AN_OPERATION))
        return NULL;
    *block->spare_bytes -= size_bytes;
    IrValue table = LLVMAddGlobal(ir->module, LLVMTypeOf(contents), "__tta_table");
    LLVMSetInitializer(table, contents);
    LLVMSetGlobalConstant(table, true);
    LLVMSetLinkage(table, LLVMInternalLinkage);
    return table;
}

static void build_lookup(Block *block, const Function *function, const Node *result, const Lookup *lookup,
                         double saved_work)
{
    const Ir *ir = &block->compilation->ir;
    LLVMTypeRef type = ir_integer_type(ir, 8 * entry_bytes(result));
    IrValue entries[1 << INDEX_BITS], source = block->nodes.items[function->source].value;
    uint64_t mask = bits_mask(lookup->index_bits);
    for (uint64_t index = 0; index <= mask; index++) {
        uint64_t argument = index << lookup->low_bit | lookup->fixed_bits;
        entries[index] = ir_constant(type, apply(block, function, argument) ^ shifted(lookup, argument));
    }
    IrValue table = find_table(block, LLVMConstArray2(type, entries, mask + 1), saved_work);
    if (!table)
        return;
    private_work(block, function, true);
    ir_before(ir, result->value);
    /* The steps may have hidden a source that is poison, but a load would not. */
    source = LLVMBuildFreeze(ir->builder, source, "");
    IrValue index = ir_resize(ir, ir_binary_constant(ir, LLVMLShr, source, lookup->low_bit),
                              block->compilation->abi.word_bits);
    index = ir_binary_constant(ir, LLVMAnd, index, mask);
    IrValue value = ir_load(ir, type, LLVMBuildInBoundsGEP2(ir->builder, type, table, &index, 1, ""),
                            entry_bytes(result));
    value = ir_resize(ir, value, result->formula.output_bits);
    if (lookup->has_shift) {
        IrValue rest = ir_resize(ir, source, MAX(ir_width(source), ir_width(value)));
        rest = ir_binary_constant(ir, lookup->shift < 0 ? LLVMLShr : LLVMShl, rest, abs(lookup->shift));
        value = ir_binary(ir, LLVMXor, value, ir_resize(ir, rest, ir_width(value)));
    }
    LLVMReplaceAllUsesWith(result->value, value);
}

static bool list_function(Block *block, uint32_t source, uint32_t result, Function *function)
{
    function->source = source;
    function->step_count = 0;
    block->visit++;
    return list_steps(block, function, result, 0);
}

static bool tabulate_node(Block *block, uint32_t id)
{
    const Target *target = &block->compilation->target;
    const Node *nodes = block->nodes.items, *result = &nodes[id];
    int least = lookup_work(target, &(Lookup){0}, result), best_gain = 0;
    if (result->is_dead || (int)result->work <= least || !LLVMGetFirstUse(result->value) ||
        (entry_bytes(result) > 1 && 8 * entry_bytes(result) > target->machine->word_bits) ||
        target_find_access(target, target->data_space, ACCESS_LOAD_SIGNED, entry_bytes(result), false) ==
            NO_ID)
        return false;
    Function function;
    Lookup best = {0}, lookup;
    uint32_t best_source = NO_ID;
    for (uint32_t source = result->source;
         source != NO_ID && result->depth - nodes[source].depth <= SOURCE_LIMIT &&
         list_function(block, source, id, &function);
         source = nodes[source].source) {
        int work = (int)private_work(block, &function, false);
        if (work - least > best_gain && plan_lookup(block, &function, result, &lookup) &&
            work - lookup_work(target, &lookup, result) > best_gain) {
            best_gain = work - lookup_work(target, &lookup, result);
            best = lookup;
            best_source = source;
        }
    }
    if (best_source != NO_ID && list_function(block, best_source, id, &function))
        build_lookup(block, &function, result, &best, best_gain * block->runs);
    return result->is_dead;
}

ValueArray tabulate_hot_functions(Compilation *compilation)
{
    ValueArray changed = {0};
    uint64_t spare_bytes = spare_data_bytes(compilation);
    if (!spare_bytes)
        return changed;
    Heat heat = estimate_heat(compilation);
    ARRAY_EACH (function, heat.functions) {
        bool has_changed = false;
        if (!is_for_speed(function->function))
            continue;
        for (const ShimBlockFacts *facts = function->blocks; facts < function->blocks + function->block_count;
             facts++) {
            Block block = {compilation, &heat, function->calls * facts->frequency,
                           .ids = {.arena = compilation->scratch}, .spare_bytes = &spare_bytes};
            if (!heat_pays(compilation, &heat, block.runs, 1))
                continue;
            BLOCK_EACH(instruction, facts->block)
            {
                if (group_terms(&block, instruction))
                    has_changed = true;
                else
                    add_node(&block, instruction);
            }
            for (uint32_t id = block.nodes.count; id--;)
                has_changed |= tabulate_node(&block, id);
        }
        if (has_changed)
            ARRAY_PUSH(compilation->scratch, changed, function->function);
    }
    return changed;
}

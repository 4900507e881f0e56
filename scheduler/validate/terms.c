#include "scheduler/validate/terms.h"

#include "machine/evaluate.h"

#include <inttypes.h>
#include <string.h>

enum { FIRST_CAPACITY = 256, WEIGHT_CEILING = 1 << 20 };
/* With their share of the tables, these make a unit of work stand for at most about eight bytes. */
enum { WORK_FOR_A_MEMO = 16, WORK_FOR_A_TERM = 32 };

static uint64_t mix(uint64_t hash, uint64_t value)
{
    hash = (hash ^ value) * 0x9e3779b97f4a7c15;
    return hash ^ hash >> 32;
}

struct Memo {
    MemoKey key;
    TermId result_plus_one;
};

static struct Memo *find_memo(const Terms *terms, MemoKey key)
{
    uint64_t hash = mix(mix(key.tag, (uint64_t)key.arguments[0] << 32 | key.arguments[1]), key.arguments[2]);
    for (;; hash++) {
        struct Memo *memo = &terms->memos[hash & (terms->memo_capacity - 1)];
        if (!memo->result_plus_one || memcmp(&memo->key, &key, sizeof key) == 0)
            return memo;
    }
}

TermId memo_get(Terms *terms, MemoKey key)
{
    terms_spend(terms, 1);
    return find_memo(terms, key)->result_plus_one - 1;
}

TermId memo_put(Terms *terms, MemoKey key, TermId result)
{
    terms_spend(terms, WORK_FOR_A_MEMO);
    if (2 * ++terms->memo_count > terms->memo_capacity) {
        const struct Memo *old = terms->memos, *end = old + terms->memo_capacity;
        terms->memos = ARENA_NEW(terms->arena, struct Memo, terms->memo_capacity *= 2);
        for (; old < end; old++)
            if (old->result_plus_one)
                *find_memo(terms, old->key) = *old;
    }
    *find_memo(terms, key) = (struct Memo){key, result + 1};
    return result;
}

static uint32_t *find_bucket(const Terms *terms, const Term *term)
{
    uint64_t hash = mix(mix((uint64_t)term->label << 32 | term->kind, term->operands[2]), term->number);
    for (hash = mix(hash, (uint64_t)term->operands[0] << 32 | term->operands[1]);; hash++) {
        uint32_t *bucket = &terms->buckets.items[hash & (terms->buckets.count - 1)];
        const Term *other = *bucket == NO_ID ? NULL : term_at(terms, *bucket);
        if (!other ||
            (other->kind == term->kind && other->label == term->label && other->number == term->number &&
             memcmp(other->operands, term->operands, sizeof term->operands) == 0))
            return bucket;
    }
}

static uint32_t word_bits(const Terms *terms)
{
    return terms->function->target->word_bits;
}

#define WORD_OPERATION(terms, NAME) (word_bits(terms) == 64 ? OPERATION_##NAME##64 : OPERATION_##NAME)

static bool is_logic(const Terms *terms, OperationId operation)
{
    return operation == WORD_OPERATION(terms, AND) || operation == WORD_OPERATION(terms, IOR) ||
           operation == WORD_OPERATION(terms, XOR);
}

static void derive_properties(const Terms *terms, Term *term)
{
    bool adds_weight = term->kind == KIND_TEST || term->kind == KIND_CHOICE ||
                       (term->kind == KIND_OPERATION && is_logic(terms, term->label));
    uint64_t values[TERM_OPERAND_LIMIT] = {0}, outputs[OPERATION_OPERAND_LIMIT];
    term->weight = 1;
    term->on_trunk = NO_ID;
    term->has_undefined = term->kind == KIND_UNDEFINED;
    term->is_known =
        term->kind == KIND_NUMBER || (term->kind == KIND_OPERATION && operation_is_evaluable(term->label));
    term->newest_atom = term->kind == KIND_TEST ? term->operands[0] : 0;
    term->oldest_atom = term->kind == KIND_TEST ? term->operands[0] : NO_ID;
    for (uint32_t index = 0; index < term->operand_count; index++) {
        const Term *operand = term_at(terms, term->operands[index]);
        term->weight = adds_weight ? MIN(term->weight + operand->weight, WEIGHT_CEILING) : 1;
        term->has_undefined |= operand->has_undefined;
        term->is_known &= operand->is_known;
        term->newest_atom = MAX(term->newest_atom, operand->newest_atom);
        if (term->kind == KIND_TEST) {
            term->oldest_atom = MIN(term->oldest_atom, operand->oldest_atom);
            term->has_nested_atoms |= index ? operand->has_nested_atoms : operand->newest_atom != 0;
        }
        values[index] = operand->value;
    }
    term->value = term->number;
    if (term->is_known && term->kind == KIND_OPERATION) {
        term->is_known = !operation_evaluate(term->label, values, NULL, outputs);
        term->value = term->is_known ? outputs[term->number] & bits_mask(word_bits(terms)) : 0;
    }
}

TermId term_intern(Terms *terms, Term term)
{
    terms_spend(terms, 1);
    uint32_t *bucket = find_bucket(terms, &term);
    if (*bucket != NO_ID)
        return *bucket;
    terms_spend(terms, WORK_FOR_A_TERM);
    derive_properties(terms, &term);
    *bucket = terms->list.count;
    ARRAY_PUSH(terms->arena, terms->list, term);
    if (2 * terms->list.count > terms->buckets.count) {
        terms->buckets.items = ids_unset(terms->arena, terms->buckets.count *= 4);
        for (TermId id = 0; id < terms->list.count; id++)
            *find_bucket(terms, term_at(terms, id)) = id;
    }
    return terms->list.count - 1;
}

Terms terms_create(Arena *arena, const Function *function, const Map *composed_numbers, uint64_t work,
                   jmp_buf *on_exhaustion)
{
    Terms terms = {.arena = arena,
                   .function = function,
                   .trunk = TERM_TRUE,
                   .composed_numbers = composed_numbers,
                   .buckets = {ids_unset(arena, FIRST_CAPACITY), FIRST_CAPACITY, 0},
                   .memos = ARENA_NEW(arena, struct Memo, FIRST_CAPACITY),
                   .memo_capacity = FIRST_CAPACITY,
                   .work_left = work,
                   .on_exhaustion = on_exhaustion};
    term_number(&terms, 0);
    term_number(&terms, 1);
    term_intern(&terms, (Term){.kind = KIND_UNDEFINED});
    return terms;
}

TermId term_number(Terms *terms, uint64_t number)
{
    return term_intern(terms, (Term){.kind = KIND_NUMBER, .number = number & bits_mask(word_bits(terms))});
}

TermId term_constant(Terms *terms, Operand operand)
{
    if (operand.kind == OPERAND_UNDEFINED)
        return TERM_UNDEFINED;
    if (operand.kind == OPERAND_NUMBER)
        return term_number(terms, (uint64_t)operand.offset);
    return term_intern(terms, (Term){.kind = KIND_ADDRESS,
                                     .label = operand.kind,
                                     .number = (uint64_t)operand.id << 32 | (uint32_t)operand.offset});
}

Operand term_address(const Terms *terms, TermId address)
{
    const Term *term = term_at(terms, address);
    if (term->kind != KIND_ADDRESS)
        return NO_OPERAND;
    return (Operand){(OperandClass)term->label, (uint32_t)(term->number >> 32), (int32_t)term->number};
}

/* The bits that the address needs. */
static uint32_t address_bits(const Terms *terms, TermId id)
{
    const Backend *backend = terms->function->backend;
    Operand address = term_address(terms, id);
    if (address.kind == OPERAND_UNDEFINED)
        return word_bits(terms);
    if (address.kind != OPERAND_GLOBAL)
        return backend->code_address_bits;
    SpaceId space = backend->module->globals.items[address.id].space;
    return MIN(bits_length(backend->target->machine->spaces.items[space].max_address), word_bits(terms));
}

/* `bits` bits from `shift` on, which stand from `position` on. */
typedef struct {
    uint16_t shift, bits, position, unused;
} Piece;

static Piece piece_of(const Term *term)
{
    Piece piece;
    memcpy(&piece, &term->number, sizeof piece);
    return piece;
}

static TermId make_piece(Terms *terms, TermId address, Piece piece)
{
    if (!piece.shift && !piece.position && piece.bits >= address_bits(terms, address))
        return address;
    Term term = {.kind = KIND_PIECE, .operands = {address}, .operand_count = 1};
    memcpy(&term.number, &piece, sizeof piece);
    return term_intern(terms, term);
}

TermId term_piece(Terms *terms, TermId address, uint32_t shift, uint32_t bits)
{
    return make_piece(terms, address, (Piece){(uint16_t)shift, (uint16_t)bits, 0, 0});
}

/* NO_ID unless the operation shifts a piece or joins two. */
static TermId combine_pieces(Terms *terms, OperationId operation, TermId first, TermId second)
{
    const Term *left = term_at(terms, first), *right = term_at(terms, second);
    if (left->kind != KIND_PIECE)
        return NO_ID;
    Piece high = piece_of(left), low = piece_of(right);
    if (operation == WORD_OPERATION(terms, ADD) && first == second)
        high.position++;
    else if (operation == WORD_OPERATION(terms, SHL) && right->is_known && right->value < word_bits(terms))
        high.position += (uint16_t)right->value;
    else if (operation == WORD_OPERATION(terms, IOR) && right->kind == KIND_PIECE &&
             left->operands[0] == right->operands[0] && high.shift == low.shift + low.bits &&
             high.position == low.position + low.bits)
        high = (Piece){low.shift, (uint16_t)(low.bits + high.bits), low.position, 0};
    else
        return NO_ID;
    return make_piece(terms, left->operands[0], high);
}

TermId term_cut(Terms *terms, TermId word, uint32_t bits)
{
    if (bits >= word_bits(terms) || word == TERM_UNDEFINED)
        return word;
    if (bits == 1)
        return condition_low_bit(terms, word);
    Term term = *term_at(terms, word);
    if (term.kind == KIND_NUMBER)
        return term_number(terms, term.number & bits_mask(bits));
    if (term.kind == KIND_TEST || address_bits(terms, word) <= bits ||
        (term.kind == KIND_CUT && term.number <= bits) ||
        (term.kind == KIND_PIECE && piece_of(&term).position + piece_of(&term).bits <= bits))
        return word;
    return term_intern(terms,
                       (Term){.kind = KIND_CUT, .number = bits, .operands = {word}, .operand_count = 1});
}

static TermId compare(Terms *terms, TermKind kind, TermId first, TermId second)
{
    if (first == TERM_UNDEFINED || second == TERM_UNDEFINED)
        return TERM_UNDEFINED;
    if (term_is_condition(terms, first) && term_is_condition(terms, second)) {
        TermId opposite = condition_not(terms, second);
        return kind == KIND_EQUAL ? condition_if(terms, first, second, opposite)
                                  : condition_conjoin(terms, first, opposite);
    }
    if (kind == KIND_ABOVE && second == TERM_FALSE)
        return condition_not(terms, term_equal(terms, first, second));
    bool swaps = kind == KIND_EQUAL && first < second;
    Term atom = {
        .kind = kind, .operands = {swaps ? second : first, swaps ? first : second}, .operand_count = 2};
    const Term *left = term_at(terms, atom.operands[0]);
    /* A machine without guards negates a word that holds a condition, and compares that. */
    if (kind == KIND_EQUAL && atom.operands[1] <= TERM_TRUE && left->kind == KIND_OPERATION &&
        left->label == WORD_OPERATION(terms, XOR) && left->operands[0] == TERM_TRUE)
        return term_equal(terms, left->operands[1], !atom.operands[1]);
    return condition_of_atom(terms, term_intern(terms, atom));
}

TermId term_equal(Terms *terms, TermId first, TermId second)
{
    return compare(terms, KIND_EQUAL, first, second);
}

typedef struct {
    OperationId narrow, wide, branch, relative_branch;
    TermKind atom;
    bool swaps, negates;
} Comparison;

static const Comparison comparisons[] = {
#define COMPARISON(NAME, ...)                                                                                \
    {OPERATION_##NAME, OPERATION_##NAME##64, OPERATION_B##NAME, OPERATION_B##NAME##R, __VA_ARGS__}
    COMPARISON(EQ, KIND_EQUAL, false, false),   COMPARISON(NE, KIND_EQUAL, false, true),
    COMPARISON(GT, KIND_GREATER, false, false), COMPARISON(LE, KIND_GREATER, false, true),
    COMPARISON(LT, KIND_GREATER, true, false),  COMPARISON(GE, KIND_GREATER, true, true),
    COMPARISON(GTU, KIND_ABOVE, false, false),  COMPARISON(LEU, KIND_ABOVE, false, true),
    COMPARISON(LTU, KIND_ABOVE, true, false),   COMPARISON(GEU, KIND_ABOVE, true, true),
#undef COMPARISON
};

static TermId apply_comparison(Terms *terms, const Comparison *comparison, TermId first, TermId second)
{
    TermId holds = compare(terms, comparison->atom, comparison->swaps ? second : first,
                           comparison->swaps ? first : second);
    return comparison->negates ? condition_not(terms, holds) : holds;
}

TermId term_branch_condition(Terms *terms, OperationId operation, const TermId *inputs)
{
    for (const Comparison *each = comparisons; each < comparisons + COUNT_OF(comparisons); each++)
        if (operation == each->branch || operation == each->relative_branch) {
            /* These compare 32 bits, which for conditions is as good as the word. */
            bool are_words = word_bits(terms) == 32 || inputs[0] <= TERM_TRUE || inputs[1] <= TERM_TRUE;
            return apply_comparison(terms, each, are_words ? inputs[0] : term_cut(terms, inputs[0], 32),
                                    inputs[1]);
        }
    switch (operation) {
    case OPERATION_BZ:
    case OPERATION_BZR:
        return term_equal(terms, inputs[0], TERM_FALSE);
    case OPERATION_BNZ:
    case OPERATION_BNZR:
        return condition_not(terms, term_equal(terms, inputs[0], TERM_FALSE));
    case OPERATION_BZ1:
        return condition_not(terms, condition_low_bit(terms, inputs[0]));
    case OPERATION_BNZ1:
        return condition_low_bit(terms, inputs[0]);
    default:
        return TERM_TRUE;
    }
}

/* NO_ID unless the operation on these two has a form of its own. */
static TermId normalise_binary(Terms *terms, OperationId operation, TermId first, TermId second)
{
    for (const Comparison *each = comparisons; each < comparisons + COUNT_OF(comparisons); each++)
        if (operation == (word_bits(terms) == 64 ? each->wide : each->narrow))
            return apply_comparison(terms, each, first, second);
    if (operation == WORD_OPERATION(terms, IOR) && first == second)
        return first;
    int conditions = term_is_condition(terms, first) + term_is_condition(terms, second);
    if (operation == WORD_OPERATION(terms, AND) && conditions)
        return condition_conjoin(terms, condition_low_bit(terms, first), condition_low_bit(terms, second));
    if (operation == WORD_OPERATION(terms, IOR) && conditions == 2)
        return condition_not(
            terms, condition_conjoin(terms, condition_not(terms, first), condition_not(terms, second)));
    if (operation == WORD_OPERATION(terms, XOR) && conditions == 2)
        return condition_differs(terms, first, second);
    TermId joined = combine_pieces(terms, operation, first, second);
    return joined == NO_ID && operation == WORD_OPERATION(terms, IOR)
               ? combine_pieces(terms, operation, second, first)
               : joined;
}

TermId term_as_input(Terms *terms, OperationId operation, uint32_t index, TermId word)
{
    uint32_t bits = target_operation(terms->function->target, operation)->operands[index].width_bits;
    return term_at(terms, word)->kind == KIND_NUMBER ? term_cut(terms, word, bits) : word;
}

static TermId make_operation(Terms *terms, OperationId operation, const TermId *words, uint32_t count,
                             uint32_t output)
{
    const Operation *definition = target_operation(terms->function->target, operation);
    TermId inputs[TERM_OPERAND_LIMIT] = {0};
    for (uint32_t index = 0; index < count; index++)
        inputs[index] = term_as_input(terms, operation, index, words[index]);
    TermId normal = count == 2 ? normalise_binary(terms, operation, inputs[0], inputs[1]) : NO_ID;
    if (normal != NO_ID)
        return normal;
    if (operation == WORD_OPERATION(terms, SELECT))
        return term_choice(terms, condition_low_bit(terms, inputs[2]), inputs[0], inputs[1]);
    Term term = {.kind = KIND_OPERATION, .label = operation, .number = output, .operand_count = count};
    for (uint32_t index = 0; index < count; index++)
        if ((term.operands[index] = inputs[index]) == TERM_UNDEFINED)
            return TERM_UNDEFINED;
    const uint8_t *swapped = definition->swapped;
    if (definition->can_swap && count == definition->input_count && inputs[swapped[0]] > inputs[swapped[1]]) {
        term.operands[swapped[0]] = inputs[swapped[1]];
        term.operands[swapped[1]] = inputs[swapped[0]];
    }
    TermId id = term_intern(terms, term);
    const Term *made = term_at(terms, id);
    return made->is_known && map_get_number(terms->composed_numbers, made->value) != NO_ID
               ? term_number(terms, made->value)
               : id;
}

static TermId make_rest(Terms *terms, TermId first, TermId second)
{
    if (first == TERM_UNDEFINED || second == TERM_UNDEFINED)
        return TERM_UNDEFINED;
    return term_intern(terms, (Term){.kind = KIND_REST, .operands = {first, second}, .operand_count = 2});
}

TermId term_operation(Terms *terms, OperationId operation, const TermId *inputs, uint32_t output)
{
    const Operation *definition = target_operation(terms->function->target, operation);
    uint32_t count = definition->input_count;
    TermId packed[OPERATION_OPERAND_LIMIT];
    memcpy(packed, inputs, count * sizeof *inputs);
    if (count > TERM_OPERAND_LIMIT && definition->can_swap) {
        packed[definition->swapped[0]] = MIN(inputs[definition->swapped[0]], inputs[definition->swapped[1]]);
        packed[definition->swapped[1]] = MAX(inputs[definition->swapped[0]], inputs[definition->swapped[1]]);
    }
    for (; count > TERM_OPERAND_LIMIT; count--)
        packed[count - 2] = make_rest(terms, packed[count - 2], packed[count - 1]);
    TermId result = make_operation(terms, operation, packed, count, output);
    bool is_one_bit = operation < BASE_OPERATION_COUNT &&
                      definition->operands[definition->input_count + output].width_bits == 1;
    return is_one_bit ? condition_low_bit(terms, result) : result;
}

TermId term_rebuild(Terms *terms, TermId id, const TermId *operands)
{
    Term term = *term_at(terms, id);
    if (term.kind < KIND_TEST && memcmp(operands, term.operands, term.operand_count * sizeof *operands) == 0)
        return id;
    switch (term.kind) {
    case KIND_OPERATION:
        return make_operation(terms, term.label, operands, term.operand_count, (uint32_t)term.number);
    case KIND_REST:
        return make_rest(terms, operands[0], operands[1]);
    case KIND_CUT:
        return term_cut(terms, operands[0], (uint32_t)term.number);
    case KIND_CHOICE:
        return term_choice(terms, operands[0], operands[1], operands[2]);
    case KIND_TEST: {
        /* An atom matters only where its two cases differ, which may settle a choice within its operands. */
        TermId matters = condition_differs(terms, operands[1], operands[2]);
        return condition_if(terms, term_under_guard(terms, operands[0], matters), operands[1], operands[2]);
    }
    case KIND_LOW_BIT:
        return condition_low_bit(terms, operands[0]);
    default:
        return compare(terms, term.kind, operands[0], operands[1]);
    }
}

/* A constant plus multiples of terms. */
enum { SUM_LIMIT = 32 };
typedef struct {
    uint64_t constant, factors[SUM_LIMIT];
    TermId terms[SUM_LIMIT];
    uint32_t count;
} Sum;

/* Returns false if there is no room. */
static bool add_to_sum(const Terms *terms, Sum *sum, TermId id, uint64_t factor)
{
    if (term_at(terms, id)->is_known) {
        sum->constant += factor * term_at(terms, id)->value;
        return true;
    }
    uint32_t index = 0;
    while (index < sum->count && sum->terms[index] != id)
        index++;
    if (index == SUM_LIMIT)
        return false;
    sum->factors[index] = factor + (index < sum->count ? sum->factors[index] : 0);
    sum->terms[index] = id;
    sum->count += index == sum->count;
    return true;
}

/* Of two operands, one of which must be known. */
static bool find_product_factors(const Terms *terms, const TermId *operands, uint64_t *factors)
{
    const Term *first = term_at(terms, operands[0]), *second = term_at(terms, operands[1]);
    factors[first->is_known] = first->is_known ? first->value : second->value;
    factors[!first->is_known] = 0;
    return first->is_known || second->is_known;
}

/* Sets the factors of the term's operands, three at most, if it is a weighted sum of them. */
static bool find_factors(const Terms *terms, const Term *term, uint64_t *factors)
{
    if (term->kind != KIND_OPERATION || term->operand_count < 2)
        return false;
    const Term *second = term_at(terms, term->operands[1]);
    factors[0] = factors[1] = 1;
    if (term->label == WORD_OPERATION(terms, SUB)) {
        factors[1] = UINT64_MAX;
    } else if (term->label == WORD_OPERATION(terms, SHL1ADD)) {
        factors[0] = 2;
    } else if (term->label == WORD_OPERATION(terms, SHL2ADD)) {
        factors[0] = 4;
    } else if (term->label == WORD_OPERATION(terms, MUL)) {
        return find_product_factors(terms, term->operands, factors);
    } else if (term->label == WORD_OPERATION(terms, MAC)) {
        return find_product_factors(terms, term->operands + 1, factors + 1);
    } else if (term->label == WORD_OPERATION(terms, SHL) && second->is_known &&
               second->value < word_bits(terms)) {
        factors[0] = UINT64_C(1) << second->value;
        factors[1] = 0;
    } else {
        return term->label == WORD_OPERATION(terms, ADD);
    }
    return true;
}

/* The newest term is opened first, so what the two have in common cancels unopened. */
bool term_find_gap(const Terms *terms, TermId first, int64_t factor, TermId second, int64_t *gap)
{
    Sum sum = {0};
    if (first == TERM_UNDEFINED || second == TERM_UNDEFINED)
        return false;
    add_to_sum(terms, &sum, first, 1);
    add_to_sum(terms, &sum, second, (uint64_t)factor);
    while (sum.count) {
        uint32_t newest = 0;
        for (uint32_t index = 1; index < sum.count; index++)
            newest = sum.terms[index] > sum.terms[newest] ? index : newest;
        const Term *term = term_at(terms, sum.terms[newest]);
        uint64_t multiple = sum.factors[newest] & bits_mask(word_bits(terms)), factors[3];
        sum.terms[newest] = sum.terms[--sum.count];
        sum.factors[newest] = sum.factors[sum.count];
        if (multiple && !find_factors(terms, term, factors))
            return false;
        for (uint32_t index = 0; multiple && index < term->operand_count; index++)
            if (!add_to_sum(terms, &sum, term->operands[index], multiple * factors[index]))
                return false;
    }
    *gap = bits_sign_extend(sum.constant, word_bits(terms));
    return true;
}

static void format(Text *text, const Terms *terms, TermId id, int depth)
{
    static const char *const kinds[] = {
        [KIND_UNDEFINED] = "undefined", [KIND_PIECE] = "piece", [KIND_REST] = "",        [KIND_CUT] = "cut",
        [KIND_CHOICE] = "if",           [KIND_TEST] = "if",     [KIND_LOW_BIT] = "bit0", [KIND_EQUAL] = "eq",
        [KIND_GREATER] = "gt",          [KIND_ABOVE] = "gtu"};
    static const char *const classes[] = {[OPERAND_GLOBAL] = "global ",
                                          [OPERAND_FUNCTION] = "function ",
                                          [OPERAND_BLOCK] = "block of function ",
                                          [OPERAND_NODE] = "n",
                                          [OPERAND_SLOT] = "region "};
    const Term *term = term_at(terms, id);
    const Target *target = terms->function->target;
    Operand address = term_address(terms, id);
    if (term->kind == KIND_TEST && term->operands[1] <= TERM_TRUE && term->operands[2] <= TERM_TRUE) {
        text_append(text, term->operands[1] ? "" : "!");
        format(text, terms, term->operands[0], depth);
        return;
    }
    if (term->kind == KIND_NUMBER)
        text_format(text, "%" PRId64, bits_sign_extend(term->number, word_bits(terms)));
    else if (term->kind == KIND_ENTRY)
        text_append(text,
                    term->label == NO_ID ? "junk" : terms->function->target->register_names[term->label]);
    else if (term->kind == KIND_RESULT && term->label == NO_ID)
        text_append(text, "<a load that the code lacks>");
    else if (term->kind == KIND_RESULT)
        text_format(text, "<%s of cycle %u>", target_operation(target, term->label)->name,
                    (uint32_t)(term->number >> 32));
    else if (term->kind == KIND_ADDRESS)
        text_format(text, "%s%u%+" PRId64, classes[address.kind], address.id, address.offset);
    else if (!depth && term->operand_count)
        text_format(text, "t%u", id);
    else
        text_append(text, term->kind == KIND_OPERATION ? target_operation(target, term->label)->name
                                                       : kinds[term->kind]);
    for (uint32_t index = 0; depth && index < term->operand_count; index++) {
        text_append(text, index ? ", " : "(");
        format(text, terms, term->operands[index], depth - 1);
        text_append(text, index + 1 == term->operand_count ? ")" : "");
    }
}

const char *term_format(Arena *arena, const Terms *terms, TermId id)
{
    enum { DEPTH = 4 };
    Text text = {.arena = arena};
    format(&text, terms, id, DEPTH);
    return text_string(&text);
}

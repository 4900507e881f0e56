/* Reasoning about conditions. Atoms are taken to be independent, which can only hide a truth. A diagram's
 * leaves are false, true and undefined, and its newest atom is on top, so that a new fact is cheap to add. */
#include "scheduler/validate/terms.h"

#include <string.h>

enum {
    LOGIC_WEIGHT_LIMIT = 160, /* heavier logic stays uninterpreted: its diagram could be exponential */
    SPLIT_LIMIT = 3,  /* nested choices whose conditions join the facts: each doubles the work below it */
    CASE_LIMIT = 600, /* for one comparison of terms that are not built alike */
};

bool term_is_condition(const Terms *terms, TermId id)
{
    const Term *term = term_at(terms, id);
    return id <= TERM_UNDEFINED || (term->kind == KIND_TEST && term->weight <= LOGIC_WEIGHT_LIMIT);
}

static TermId make_test(Terms *terms, TermId atom, TermId if_true, TermId if_false)
{
    if (if_true == if_false)
        return if_true;
    return term_intern(terms,
                       (Term){.kind = KIND_TEST, .operands = {atom, if_true, if_false}, .operand_count = 3});
}

TermId condition_of_atom(Terms *terms, TermId atom)
{
    return make_test(terms, atom, TERM_TRUE, TERM_FALSE);
}

static TermId top_atom(const Terms *terms, TermId condition)
{
    return condition <= TERM_UNDEFINED ? 0 : term_at(terms, condition)->operands[0];
}

static TermId cofactor(const Terms *terms, TermId condition, TermId atom, bool holds)
{
    return top_atom(terms, condition) == atom ? term_at(terms, condition)->operands[holds ? 1 : 2]
                                              : condition;
}

TermId condition_if(Terms *terms, TermId condition, TermId if_true, TermId if_false)
{
    if (condition <= TERM_TRUE || if_true == if_false)
        return condition ? if_true : if_false;
    if (if_true == TERM_TRUE && if_false == TERM_FALSE)
        return condition;
    TermId atom = MAX(top_atom(terms, if_true), top_atom(terms, if_false)), cases[2];
    atom = MAX(atom, top_atom(terms, condition));
    if (!atom)
        return TERM_UNDEFINED;
    MemoKey key = {MEMO_IF, {condition, if_true, if_false}};
    TermId known = memo_get(terms, key);
    if (known != NO_ID)
        return known;
    for (int holds = 0; holds < 2; holds++)
        cases[holds] =
            condition_if(terms, cofactor(terms, condition, atom, holds),
                         cofactor(terms, if_true, atom, holds), cofactor(terms, if_false, atom, holds));
    return memo_put(terms, key, make_test(terms, atom, cases[1], cases[0]));
}

TermId condition_not(Terms *terms, TermId condition)
{
    return condition_if(terms, condition, TERM_FALSE, TERM_TRUE);
}

TermId condition_and(Terms *terms, TermId first, TermId second)
{
    return condition_if(terms, first, second, TERM_FALSE);
}

TermId condition_differs(Terms *terms, TermId first, TermId second)
{
    return condition_if(terms, first, condition_not(terms, second), second);
}

TermId condition_conjoin(Terms *terms, TermId first, TermId second)
{
    if (terms->tries_all_cases && !term_at(terms, first)->has_undefined &&
        !term_at(terms, second)->has_undefined)
        return condition_and(terms, first, second);
    TermId older = MIN(first, second), newer = term_under_guard(terms, MAX(first, second), older);
    return condition_and(terms, term_under_guard(terms, older, newer), newer);
}

bool conditions_can_meet(Terms *terms, TermId first, TermId second)
{
    if (first <= TERM_UNDEFINED || second <= TERM_UNDEFINED)
        return first != TERM_FALSE && second != TERM_FALSE;
    if (top_atom(terms, first) < term_at(terms, second)->oldest_atom ||
        top_atom(terms, second) < term_at(terms, first)->oldest_atom)
        return true;
    MemoKey key = {MEMO_MEET, {first, second}};
    TermId known = memo_get(terms, key), atom = MAX(top_atom(terms, first), top_atom(terms, second));
    if (known != NO_ID)
        return known;
    return memo_put(
        terms, key,
        conditions_can_meet(terms, cofactor(terms, first, atom, true), cofactor(terms, second, atom, true)) ||
            conditions_can_meet(terms, cofactor(terms, first, atom, false),
                                cofactor(terms, second, atom, false)));
}

bool condition_implies(Terms *terms, TermId first, TermId second)
{
    return first == second || !conditions_can_meet(terms, first, condition_not(terms, second));
}

TermId condition_low_bit(Terms *terms, TermId word)
{
    Term term = *term_at(terms, word);
    if (word <= TERM_UNDEFINED || term.kind == KIND_TEST)
        return word;
    if (term.kind == KIND_NUMBER)
        return term.number & 1;
    if (term.kind == KIND_CUT)
        return condition_low_bit(terms, term.operands[0]);
    if (term.weight == 1 || term.weight > LOGIC_WEIGHT_LIMIT)
        return condition_of_atom(
            terms, term_intern(terms, (Term){.kind = KIND_LOW_BIT, .operands = {word}, .operand_count = 1}));
    /* A choice, or a bitwise operation. */
    MemoKey key = {MEMO_LOW_BIT, {word}};
    TermId known = memo_get(terms, key), bits[TERM_OPERAND_LIMIT];
    if (known != NO_ID)
        return known;
    for (uint32_t index = 0; index < term.operand_count; index++)
        bits[index] = condition_low_bit(terms, term.operands[index]);
    if (term.kind == KIND_CHOICE)
        return memo_put(terms, key, condition_if(terms, bits[0], bits[1], bits[2]));
    TermId bit = term_rebuild(terms, word, bits);
    return memo_put(terms, key, condition_low_bit(terms, bit));
}

static bool holds_if_all_atoms_do(const Terms *terms, TermId condition)
{
    while (condition > TERM_UNDEFINED)
        condition = term_at(terms, condition)->operands[1];
    return condition != TERM_FALSE;
}

TermId term_choice(Terms *terms, TermId condition, TermId if_true, TermId if_false)
{
    if (condition <= TERM_TRUE || if_true == if_false)
        return condition ? if_true : if_false;
    if (condition == TERM_UNDEFINED)
        return TERM_UNDEFINED;
    TermId opposite = condition_not(terms, condition);
    if (!holds_if_all_atoms_do(terms, condition))
        return term_choice(terms, opposite, if_false, if_true);
    if_true = term_under_guard(terms, if_true, condition);
    if_false = term_under_guard(terms, if_false, opposite);
    if (if_true == if_false)
        return if_true;
    if (term_is_condition(terms, condition) && term_is_condition(terms, if_true) &&
        term_is_condition(terms, if_false))
        return condition_if(terms, condition, if_true, if_false);
    return term_intern(
        terms, (Term){.kind = KIND_CHOICE, .operands = {condition, if_true, if_false}, .operand_count = 3});
}

static TermId decide(Terms *terms, TermId condition, TermId facts)
{
    if (condition <= TERM_UNDEFINED)
        return condition;
    if (!conditions_can_meet(terms, facts, condition))
        return TERM_FALSE;
    return conditions_can_meet(terms, facts, condition_not(terms, condition)) ? condition : TERM_TRUE;
}

static bool share_atoms(Terms *terms, TermId first, TermId second)
{
    if (top_atom(terms, first) < top_atom(terms, second))
        return share_atoms(terms, second, first);
    if (second <= TERM_UNDEFINED || top_atom(terms, second) < term_at(terms, first)->oldest_atom)
        return false;
    MemoKey key = {MEMO_SHARE, {first, second}};
    TermId known = memo_get(terms, key);
    Term test = *term_at(terms, first);
    if (known != NO_ID)
        return known;
    return memo_put(terms, key,
                    test.operands[0] == top_atom(terms, second) ||
                        share_atoms(terms, test.operands[1], second) ||
                        share_atoms(terms, test.operands[2], second));
}

static TermId simplify(Terms *terms, TermId id, TermId facts, uint32_t splits);

/* `splits` counts the conditions of enclosing choices that `facts` has taken in. */
static TermId rebuild_given(Terms *terms, TermId id, TermId facts, uint32_t splits)
{
    Term term = *term_at(terms, id);
    if (term.kind != KIND_CHOICE && term.kind != KIND_TEST) {
        for (uint32_t index = 0; index < term.operand_count; index++)
            term.operands[index] = simplify(terms, term.operands[index], facts, splits);
        return term_rebuild(terms, id, term.operands);
    }
    TermId condition = term.operands[0] = simplify(terms, term.operands[0], facts, splits);
    if (condition <= TERM_TRUE)
        return simplify(terms, term.operands[condition ? 1 : 2], facts, splits);
    /* A fact such as "a or b" says more in the case where a is false. But in a chain of choices, each of
     * which shares an atom with the next, every way through the chain would have facts of its own. */
    bool may_split = splits < SPLIT_LIMIT && !terms->spares_history,
         adds_to_facts = may_split && share_atoms(terms, condition, facts);
    for (uint32_t index = 1; index <= 2; index++) {
        TermId known = facts;
        if (adds_to_facts)
            known = condition_and(terms, index == 1 ? condition : condition_not(terms, condition), facts);
        term.operands[index] = simplify(terms, term.operands[index], known, splits + adds_to_facts);
    }
    if (term.kind == KIND_TEST && may_split) {
        TermId matters = condition_differs(terms, term.operands[1], term.operands[2]);
        if (share_atoms(terms, matters, facts))
            term.operands[0] = simplify(terms, condition, condition_and(terms, matters, facts), splits + 1);
    }
    return term_rebuild(terms, id, term.operands);
}

static TermId simplify(Terms *terms, TermId id, TermId facts, uint32_t splits)
{
    TermKind kind = term_at(terms, id)->kind;
    TermId result = kind > KIND_TEST ? condition_of_atom(terms, id) : id;
    if (term_at(terms, result)->newest_atom < term_at(terms, facts)->oldest_atom)
        return result;
    if (facts == terms->trunk && term_at(terms, id)->on_trunk != NO_ID)
        return term_at(terms, id)->on_trunk;
    MemoKey key = {MEMO_GIVEN, {id, facts, splits}};
    TermId known = memo_get(terms, key);
    if (known != NO_ID)
        return known;
    if (kind < KIND_TEST)
        result = rebuild_given(terms, id, facts, splits);
    else if ((result = decide(terms, result, facts)) > TERM_TRUE)
        result = decide(terms, rebuild_given(terms, id, facts, splits), facts);
    if (facts == terms->trunk && !term_at(terms, result)->newest_atom)
        return terms->list.items[id].on_trunk = result;
    return memo_put(terms, key, result);
}

TermId term_given(Terms *terms, TermId id, TermId facts)
{
    return simplify(terms, id, facts, 0);
}

static TermId simplify_recent(Terms *terms, TermId id, TermId guard)
{
    Term term = *term_at(terms, id);
    TermId whole = term.kind > KIND_TEST ? condition_of_atom(terms, id) : id;
    if (term_at(terms, whole)->newest_atom < term_at(terms, guard)->oldest_atom)
        return whole;
    if (term.kind >= KIND_TEST && (whole = decide(terms, whole, guard)) <= TERM_TRUE)
        return whole;
    TermId condition = term.kind == KIND_CHOICE ? decide(terms, term.operands[0], guard) : NO_ID;
    if (condition <= TERM_TRUE)
        return simplify_recent(terms, term.operands[condition ? 1 : 2], guard);
    if (id <= top_atom(terms, guard) && !term.has_undefined)
        return whole;
    MemoKey key = {MEMO_RECENT, {id, guard}};
    TermId known = memo_get(terms, key);
    if (known != NO_ID)
        return known;
    for (uint32_t index = 0; index < term.operand_count; index++)
        term.operands[index] = simplify_recent(terms, term.operands[index], guard);
    return memo_put(terms, key, term_rebuild(terms, id, term.operands));
}

TermId term_under_guard(Terms *terms, TermId id, TermId guard)
{
    return terms->spares_history ? simplify_recent(terms, id, guard) : term_given(terms, id, guard);
}

TermId term_on_path(Terms *terms, TermId id, TermId facts)
{
    return term_given(terms, term_given(terms, id, terms->trunk), facts);
}

TermId condition_restate(Terms *terms, TermId condition, TermId facts)
{
    if (!term_at(terms, condition)->has_nested_atoms)
        return condition;
    MemoKey key = {MEMO_RESTATE, {condition, facts}};
    TermId known = memo_get(terms, key);
    if (known != NO_ID)
        return known;
    Term test = *term_at(terms, condition);
    TermId atom = rebuild_given(terms, test.operands[0], facts, 0),
           if_true = condition_restate(terms, test.operands[1], facts);
    return memo_put(terms, key,
                    condition_if(terms, atom, if_true, condition_restate(terms, test.operands[2], facts)));
}

/* A condition inside the term, if possible one that leads to an undefined case; or NO_ID. */
static TermId find_case(Terms *terms, TermId id)
{
    const Term *term = term_at(terms, id);
    for (uint32_t index = 0; index < term->operand_count; index++)
        if (term->operands[index] != TERM_UNDEFINED && term_at(terms, term->operands[index])->has_undefined)
            return find_case(terms, term->operands[index]);
    if (term->kind == KIND_CHOICE || term->kind == KIND_TEST)
        return term->kind == KIND_CHOICE ? term->operands[0] : condition_of_atom(terms, term->operands[0]);
    for (uint32_t index = 0; index < term->operand_count; index++)
        if (term_at(terms, term->operands[index])->newest_atom)
            return find_case(terms, term->operands[index]);
    return NO_ID;
}

static bool covers(Terms *terms, TermId expected, TermId actual, TermId facts, int *cases_left);

static bool have_same_operator(const Term *first, const Term *second)
{
    return first->kind == second->kind && first->label == second->label && first->number == second->number &&
           first->kind != KIND_CHOICE && first->kind != KIND_TEST;
}

static bool operands_cover(Terms *terms, Term expected, Term actual, TermId facts, int *cases_left)
{
    if (!have_same_operator(&expected, &actual))
        return false;
    const Operation *operation =
        expected.kind == KIND_OPERATION ? target_operation(terms->function->target, expected.label) : NULL;
    uint8_t swapped[2] = {0, 1};
    bool can_swap = operation ? operation->can_swap && operation->input_count == expected.operand_count
                              : expected.kind == KIND_EQUAL;
    if (operation)
        memcpy(swapped, operation->swapped, sizeof swapped);
    /* The order that pairs two equal operands is the one to try. */
    bool swaps = can_swap && (expected.operands[swapped[0]] == actual.operands[swapped[1]] ||
                              expected.operands[swapped[1]] == actual.operands[swapped[0]]);
    for (int attempt = 0; attempt <= can_swap; attempt++, swaps = !swaps) {
        bool agree = true;
        for (uint32_t index = 0; agree && index < expected.operand_count; index++) {
            bool moves = swaps && (index == swapped[0] || index == swapped[1]);
            agree =
                covers(terms, expected.operands[index],
                       actual.operands[moves ? swapped[0] + swapped[1] - index : index], facts, cases_left);
        }
        if (agree)
            return true;
    }
    return false;
}

/* Whether they apply one operation to the same operands but for one, and no case can change those. Then that
 * operand decides: to split into cases around it as well would repeat its work at every level of nesting. */
static bool differ_in_one_operand(const Terms *terms, const Term *expected, const Term *actual)
{
    if (!have_same_operator(expected, actual))
        return false;
    uint32_t shared = 0;
    for (uint32_t index = 0; index < expected->operand_count; index++) {
        TermId operand = expected->operands[index];
        shared += !term_at(terms, operand)->newest_atom &&
                  (operand == actual->operands[index] ||
                   (expected->operand_count == 2 && operand == actual->operands[!index]));
    }
    return shared + 1 >= expected->operand_count;
}

static bool covers(Terms *terms, TermId expected, TermId actual, TermId facts, int *cases_left)
{
    if (expected == actual || expected == TERM_UNDEFINED || facts == TERM_FALSE)
        return true;
    expected = term_given(terms, expected, facts);
    actual = term_given(terms, actual, facts);
    Term wanted = *term_at(terms, expected), found = *term_at(terms, actual);
    if (expected == actual || expected == TERM_UNDEFINED)
        return true;
    if (--*cases_left < 0)
        return false;
    if (wanted.kind == KIND_TEST && found.kind == KIND_TEST && wanted.operands[1] == found.operands[1] &&
        wanted.operands[2] == found.operands[2] &&
        operands_cover(terms, *term_at(terms, wanted.operands[0]), *term_at(terms, found.operands[0]), facts,
                       cases_left))
        return true;
    if (operands_cover(terms, wanted, found, facts, cases_left))
        return true;
    if (differ_in_one_operand(terms, &wanted, &found))
        return false;
    bool splits_actual = !wanted.newest_atom ||
                         (found.kind == KIND_CHOICE && wanted.kind != KIND_CHOICE && !wanted.has_undefined);
    TermId condition = find_case(terms, splits_actual ? actual : expected);
    if (condition == NO_ID) {
        /* The case may be impossible: one fact may settle a choice within the operands of another. */
        TermId restated = condition_and(terms, condition_restate(terms, facts, facts), facts);
        return restated != facts && covers(terms, expected, actual, restated, cases_left);
    }
    return covers(terms, expected, actual, condition_and(terms, condition, facts), cases_left) &&
           covers(terms, expected, actual, condition_and(terms, condition_not(terms, condition), facts),
                  cases_left);
}

/* A condition within the term's operands, or within those of its atoms, that has no other within it; or
 * NO_ID. */
static TermId find_inner_condition(Terms *terms, TermId id)
{
    Term term = *term_at(terms, id);
    for (uint32_t index = 0; index < term.operand_count; index++) {
        const Term *operand = term_at(terms, term.operands[index]);
        bool is_flat = operand->kind == KIND_TEST && !operand->has_nested_atoms;
        if (is_flat && term.kind != KIND_TEST)
            return operand->has_undefined ? condition_of_atom(terms, operand->operands[0])
                                          : term.operands[index];
        if (!is_flat && operand->newest_atom)
            return find_inner_condition(terms, term.operands[index]);
    }
    return NO_ID;
}

/* Two atoms may be one comparison whose operands were simplified differently, and covers() takes them to be
 * independent. They become alike once the choices within them are settled, so this splits on those first. */
static bool covers_from_within(Terms *terms, TermId expected, TermId actual, TermId facts)
{
    facts = condition_restate(terms, facts, facts);
    if (facts == TERM_FALSE)
        return true;
    expected = term_given(terms, expected, facts);
    actual = term_given(terms, actual, facts);
    if (expected == actual || expected == TERM_UNDEFINED)
        return true;
    TermId condition = MIN(find_inner_condition(terms, expected), find_inner_condition(terms, actual));
    condition = MIN(condition, find_inner_condition(terms, facts));
    int cases_left = CASE_LIMIT;
    if (condition == NO_ID || decide(terms, condition, facts) <= TERM_TRUE)
        return covers(terms, expected, actual, facts, &cases_left);
    return covers_from_within(terms, expected, actual, condition_and(terms, condition, facts)) &&
           covers_from_within(terms, expected, actual,
                              condition_and(terms, condition_not(terms, condition), facts));
}

bool term_covers(Terms *terms, TermId expected, TermId actual, TermId facts)
{
    int cases_left = CASE_LIMIT;
    return covers(terms, expected, actual, facts, &cases_left) ||
           (terms->tries_all_cases && covers_from_within(terms, expected, actual, facts));
}

TermId condition_try_all_cases(Terms *terms, TermId condition, TermId facts)
{
    if (!terms->tries_all_cases || condition <= TERM_UNDEFINED)
        return condition;
    if (covers_from_within(terms, TERM_FALSE, condition, facts))
        return TERM_FALSE;
    return covers_from_within(terms, TERM_TRUE, condition, facts) ? TERM_TRUE : condition;
}

/* Symbolic values. Terms are hash-consed, so two that are built alike have one id.
 *
 * Operations are uninterpreted and numbers are not folded, so that one pass of a loop stands for every other.
 * Only what the scheduler may vary is normalised: the order of operands that can swap, the form of a
 * comparison, numbers and addresses made from pieces, and conditions. A condition is a word that is 0 or 1,
 * kept as an ordered binary decision diagram (Bryant, 1986) over comparisons and low bits. */
#ifndef SCHEDULER_VALIDATE_TERMS_H
#define SCHEDULER_VALIDATE_TERMS_H
#include "scheduler/module/function.h"

#include <setjmp.h>

typedef uint32_t TermId;
/* Whatever is computed from the undefined term is undefined too. */
enum { TERM_FALSE, TERM_TRUE, TERM_UNDEFINED, TERM_OPERAND_LIMIT = 3 };

typedef enum {
    KIND_NUMBER,    /* `number` */
    KIND_UNDEFINED, /* any value will do */
    KIND_ENTRY,     /* what register `label` held at the start; NO_ID for the junk in all other cells */
    KIND_RESULT,    /* output `number` % OPERATION_OPERAND_LIMIT of an event of operation `label` */
    KIND_ADDRESS,   /* of the OperandClass `label`, with id and offset in the halves of `number` */
    KIND_PIECE,     /* some bits of an address, moved */
    KIND_OPERATION, /* output `number` of operation `label` */
    KIND_REST,      /* the inputs of an operation that has many */
    KIND_CUT,       /* the low `number` bits */
    KIND_CHOICE,    /* a condition, then the words for true and false, each simplified by it */
    KIND_TEST,      /* an atom, then the conditions for true and false, whose atoms are older */
    /* The atoms, which stand only in tests. */
    KIND_LOW_BIT,
    KIND_EQUAL,
    KIND_GREATER,
    KIND_ABOVE, /* unsigned */
} TermKind;

typedef struct {
    TermKind kind;
    uint32_t label;
    uint64_t number;
    TermId operands[TERM_OPERAND_LIMIT];
    uint32_t operand_count;

    /* These follow from the above. */
    TermId newest_atom; /* anywhere inside, or 0 */
    TermId oldest_atom; /* of a test's own diagram */
    uint32_t weight;    /* of the logic at its top, as a tree */
    bool has_undefined, is_known;
    bool has_nested_atoms; /* of a test: within the operands of its own */
    uint64_t value;        /* if it is known, being made of numbers alone */
    TermId on_trunk;       /* what it is for good, given the trunk; or NO_ID */
} Term;

typedef struct {
    Arena *arena;
    const Function *function;
    const Map *composed_numbers; /* those that the code must make from pieces */
    ARRAY(Term) list;
    /* Facts that every path still to come has, and that only grow. They spare a long region from simplifying
     * its start again for each exit. */
    TermId trunk;
    IdArray buckets;
    struct Memo *memos;
    uint32_t memo_count, memo_capacity;
    bool spares_history;  /* simplifies less, for less work: no splits, and see term_under_guard */
    bool tries_all_cases; /* in term_covers, which may then take all the work that is left */
    uint64_t work_left;
    jmp_buf *on_exhaustion;
} Terms;

/* Looking up a term or a memo is a unit of work, and keeping one is several, so `work` bounds both time and
 * memory. When it is spent, control jumps to `on_exhaustion`: nothing is ever concluded from half an answer.
 */
Terms terms_create(Arena *arena, const Function *function, const Map *composed_numbers, uint64_t work,
                   jmp_buf *on_exhaustion);
static inline void terms_spend(Terms *terms, uint64_t work)
{
    if (terms->work_left < work)
        longjmp(*terms->on_exhaustion, 1);
    terms->work_left -= work;
}
/* Growth moves the terms: copy one before making others. */
static inline const Term *term_at(const Terms *terms, TermId id)
{
    return &terms->list.items[id];
}

/* terms.c */
/* The term as it stands, not normalised. */
TermId term_intern(Terms *terms, Term term);
TermId term_number(Terms *terms, uint64_t number);
/* A number, a node, a function and so on; OPERAND_SLOT stands for the instruction `offset` of region `id`. */
TermId term_constant(Terms *terms, Operand operand);
Operand term_address(const Terms *terms, TermId address);
TermId term_piece(Terms *terms, TermId address, uint32_t shift, uint32_t bits);
TermId term_cut(Terms *terms, TermId word, uint32_t bits);
/* A number loses the bits that do not matter to that input, since a narrow port may be given any there. */
TermId term_as_input(Terms *terms, OperationId operation, uint32_t index, TermId word);
TermId term_operation(Terms *terms, OperationId operation, const TermId *inputs, uint32_t output);
/* Whether a branch operation is taken, given its inputs. */
TermId term_branch_condition(Terms *terms, OperationId operation, const TermId *inputs);
TermId term_equal(Terms *terms, TermId first, TermId second);
/* The same term with other operands, normalised. An atom gives a condition. */
TermId term_rebuild(Terms *terms, TermId id, const TermId *operands);
/* Sets `gap` to first + factor * second, in the word's arithmetic, if that is a constant. */
bool term_find_gap(const Terms *terms, TermId first, int64_t factor, TermId second, int64_t *gap);
const char *term_format(Arena *arena, const Terms *terms, TermId id);

/* Results that are worth keeping, by a function's own tag and its arguments. NO_ID if there is none. */
typedef enum {
    MEMO_IF,
    MEMO_MEET,
    MEMO_SHARE,
    MEMO_LOW_BIT,
    MEMO_GIVEN,
    MEMO_RECENT,
    MEMO_RESTATE,
    MEMO_RENAME
} MemoTag;
typedef struct {
    MemoTag tag;
    uint32_t arguments[3];
} MemoKey;
TermId memo_get(Terms *terms, MemoKey key);
TermId memo_put(Terms *terms, MemoKey key, TermId result);

/* conditions.c */
/* Whether it is a condition, and small enough to be combined with others as one. */
bool term_is_condition(const Terms *terms, TermId id);
TermId condition_of_atom(Terms *terms, TermId atom);
TermId condition_if(Terms *terms, TermId condition, TermId if_true, TermId if_false);
TermId condition_not(Terms *terms, TermId condition);
TermId condition_and(Terms *terms, TermId first, TermId second);
TermId condition_differs(Terms *terms, TermId first, TermId second);
/* Their conjunction, but each is simplified by the other, so that a value under a guard loses its undefined
 * case. That makes new atoms, so `tries_all_cases` does it only where there is such a case. */
TermId condition_conjoin(Terms *terms, TermId first, TermId second);
bool conditions_can_meet(Terms *terms, TermId first, TermId second);
bool condition_implies(Terms *terms, TermId first, TermId second);
TermId condition_low_bit(Terms *terms, TermId word);
TermId term_choice(Terms *terms, TermId condition, TermId if_true, TermId if_false);
/* A simpler term that is equal wherever `facts` holds. */
TermId term_given(Terms *terms, TermId id, TermId facts);
/* The same, for a value that is kept and built upon. Where guards depend on earlier choices, each makes its
 * own copy of those, and the copies multiply. With `spares_history`, what is older than the guard stays as it
 * is. */
TermId term_under_guard(Terms *terms, TermId id, TermId guard);
/* The same, for facts that include the trunk. */
TermId term_on_path(Terms *terms, TermId id, TermId facts);
/* The same for the operands of a condition's atoms alone: a fact stays a fact. */
TermId condition_restate(Terms *terms, TermId condition, TermId facts);
/* Whether `actual` is sure to equal `expected` wherever that is defined and `facts` holds. */
bool term_covers(Terms *terms, TermId expected, TermId actual, TermId facts);
/* With `tries_all_cases`, true or false if the facts make it so in every case; else the condition itself. */
TermId condition_try_all_cases(Terms *terms, TermId condition, TermId facts);
#endif

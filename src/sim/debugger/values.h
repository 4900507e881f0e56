/* Values of the source's types, in a run. A function that returns false has left an error. */
#ifndef SIM_DEBUGGER_VALUES_H
#define SIM_DEBUGGER_VALUES_H
#include "sim/debugger/debugger.h"

enum { INT_BYTES = 4 };

typedef enum {
    HOME_NONE, /* it was calculated */
    HOME_MEMORY,
    HOME_PIECES, /* what the optimiser has left of a variable, which may be nothing */
} Home;

typedef struct {
    SourceType type;
    uint32_t type_id; /* NO_ID if the program has no such type */
    Home home;
    uint64_t bits;                  /* HOME_NONE */
    SpaceId space;                  /* HOME_MEMORY */
    uint64_t address;               /* or, with HOME_PIECES, the offset in the variable */
    const SourceVariable *variable; /* HOME_PIECES */
    bool is_read_only;
    uint32_t first_bit, width_bits; /* of a bit-field; else 0 */
    SpaceId target_space;           /* of the pointers that it is or holds; NO_ID if that is not known */
} Value;

static inline bool value_is_scalar(const Value *value)
{
    return value->type.kind >= SOURCE_SIGNED && value->type.kind <= SOURCE_POINTER;
}

/* values.c */
Value value_of_type(const Call *call, uint32_t type_id);
Value value_of_bits(SourceTypeKind kind, uint64_t size_bytes, uint64_t bits);
/* What lies at an offset in a value that has a home. */
Value value_part(const Call *call, const Value *whole, uint32_t type_id, uint64_t offset_bytes);
Value value_member(const Call *call, const Value *whole, const SourceMember *member);
/* Where a pointer that was loaded from any place leads, or NO_ID. */
SpaceId common_target_space(const Call *call);
/* The bits of a scalar, extended as its type says. It leaves no error: it returns why it cannot, or NULL. */
const char *value_peek(const Call *call, const Value *value, uint64_t *bits);
bool value_load(Call *call, const Value *value, uint64_t *bits);
bool value_store(Call *call, const Value *value, uint64_t bits);
/* Whether nothing at all is left of its variable. */
bool value_is_lost(const Call *call, const Value *value);
bool value_require_address(Call *call, const Value *value);

/* scope.c. The variable that the name means where the run stands, or NULL. */
const SourceVariable *scope_find(const Call *call, const char *name);
/* Whether its bare name could as well mean another static variable. */
bool scope_is_ambiguous(const Call *call, const SourceVariable *variable);
bool scope_locate(Call *call, const SourceVariable *variable, Value *value);

/* arithmetic.c. As in C, on scalars. `symbol` is that of a binary operator other than && and ||. */
bool arithmetic_apply(Call *call, const char *symbol, Value left, Value right, Value *result);
bool arithmetic_convert(Call *call, const Value *value, SourceType type, uint64_t *bits);
double real_of_bits(uint64_t bits, uint64_t size_bytes);
uint64_t bits_of_real(double real, uint64_t size_bytes);

/* expression.c */
bool expression_evaluate(Call *call, const char *text, Value *value);

/* display.c. Appends it to the call's result. */
void display_value(Call *call, const Value *value, bool is_hex);
#endif

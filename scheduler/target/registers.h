/* Sets of the registers that the scheduler uses. */
#ifndef SCHEDULER_TARGET_REGISTERS_H
#define SCHEDULER_TARGET_REGISTERS_H
#include "support/array.h"

typedef uint32_t RegisterId;
enum { REGISTER_LIMIT = 256, REGISTER_WORDS = REGISTER_LIMIT / 64 };

typedef struct {
    uint64_t words[REGISTER_WORDS];
} RegisterSet;

static inline bool registers_have(const RegisterSet *set, RegisterId id)
{
    return id < REGISTER_LIMIT && set->words[id / 64] >> id % 64 & 1;
}

static inline void registers_add(RegisterSet *set, RegisterId id)
{
    set->words[id / 64] |= UINT64_C(1) << id % 64;
}

static inline void registers_remove(RegisterSet *set, RegisterId id)
{
    set->words[id / 64] &= ~(UINT64_C(1) << id % 64);
}

/* Returns whether `set` grew. */
static inline bool registers_unite(RegisterSet *set, const RegisterSet *other)
{
    uint64_t added = 0;
    for (int word = 0; word < REGISTER_WORDS; word++) {
        added |= other->words[word] & ~set->words[word];
        set->words[word] |= other->words[word];
    }
    return added;
}

static inline uint32_t registers_count(const RegisterSet *set)
{
    uint32_t count = 0;
    for (int word = 0; word < REGISTER_WORDS; word++)
        count += (uint32_t)__builtin_popcountll(set->words[word]);
    return count;
}

/* The least member that is at least `from`, or NO_ID. */
static inline RegisterId registers_next(const RegisterSet *set, RegisterId from)
{
    for (; from < REGISTER_LIMIT; from = (from | 63) + 1)
        if (set->words[from / 64] >> from % 64)
            return from + (RegisterId)__builtin_ctzll(set->words[from / 64] >> from % 64);
    return NO_ID;
}

#define REGISTERS_EACH(id, set)                                                                              \
    for (RegisterId id = registers_next(set, 0); id != NO_ID; id = registers_next(set, id + 1))
#endif

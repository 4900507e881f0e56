/* Sets of small numbers, of a size fixed at creation. Sets that meet in one call have the same size. */
#ifndef SUPPORT_BITSET_H
#define SUPPORT_BITSET_H
#include "support/array.h"

typedef struct {
    uint64_t *words;
    uint32_t word_count;
} BitSet;

BitSet bitset_create(Arena *arena, size_t size);
void bitset_assign(BitSet set, BitSet other);
/* Returns whether `set` grew. */
bool bitset_union(BitSet set, BitSet other);
void bitset_subtract(BitSet set, BitSet other);
uint32_t bitset_count(BitSet set);
/* The least member that is at least `from`, or NO_ID. */
uint32_t bitset_next(BitSet set, uint32_t from);
#define BITSET_EACH(member, set)                                                                             \
    for (uint32_t member = bitset_next(set, 0); member != NO_ID; member = bitset_next(set, member + 1))

/* A number beyond the set's size is no member. */
static inline bool bitset_has(BitSet set, uint32_t member)
{
    return member / 64 < set.word_count && (set.words[member / 64] >> member % 64 & 1);
}

static inline void bitset_add(BitSet set, uint32_t member)
{
    set.words[member / 64] |= UINT64_C(1) << member % 64;
}

static inline void bitset_remove(BitSet set, uint32_t member)
{
    set.words[member / 64] &= ~(UINT64_C(1) << member % 64);
}
#endif

#include "support/bitset.h"

#include <string.h>

BitSet bitset_create(Arena *arena, size_t size)
{
    uint32_t word_count = (uint32_t)((size + 63) / 64);
    return (BitSet){ARENA_NEW(arena, uint64_t, word_count), word_count};
}

void bitset_assign(BitSet set, BitSet other)
{
    memmove(set.words, other.words, set.word_count * sizeof *set.words);
}

bool bitset_union(BitSet set, BitSet other)
{
    uint64_t added = 0;
    for (uint32_t i = 0; i < set.word_count; i++) {
        added |= other.words[i] & ~set.words[i];
        set.words[i] |= other.words[i];
    }
    return added != 0;
}

void bitset_subtract(BitSet set, BitSet other)
{
    for (uint32_t i = 0; i < set.word_count; i++)
        set.words[i] &= ~other.words[i];
}

uint32_t bitset_count(BitSet set)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < set.word_count; i++)
        count += (uint32_t)__builtin_popcountll(set.words[i]);
    return count;
}

uint32_t bitset_next(BitSet set, uint32_t from)
{
    uint64_t wanted = UINT64_MAX << from % 64;
    for (uint32_t i = from / 64; i < set.word_count; i++, wanted = UINT64_MAX)
        if (set.words[i] & wanted)
            return i * 64 + (uint32_t)__builtin_ctzll(set.words[i] & wanted);
    return NO_ID;
}

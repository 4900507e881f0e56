/* Whole machines from a few numbers, or from a seed, as edits that adf_edit() applies to an empty one. */
#ifndef MACHINE_EDIT_RECIPE_H
#define MACHINE_EDIT_RECIPE_H
#include "support/random.h"
#include "support/text.h"

#include <stdbool.h>

typedef struct {
    uint64_t word_bits;
    bool little_endian;
    uint64_t memory_bytes;
    uint64_t buses, immediate_bits;
    uint64_t alus, multipliers, dividers, load_store_units, fpus;
    uint64_t files, registers, read_ports, write_ports; /* the last three are of each file */
    uint64_t predicates;                                /* 0: branch operations in place of guards */
    uint64_t delay_slots;
    uint64_t vector_bits; /* 0: no vector units */
} Recipe;

Recipe recipe_default(void);
/* A fully connected machine. */
void recipe_edits(const Recipe *recipe, Text *edits);

/* Draws the word width, the byte order and the memory. A caller may then fix any of them. */
Recipe recipe_draw(Random *random);
/* Draws all the rest. Whatever is drawn, the machine has what C needs. */
void recipe_random_edits(const Recipe *recipe, Random *random, Text *edits);
#endif

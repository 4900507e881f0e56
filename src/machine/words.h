/* Values of any width, as words of 64 bits, the lowest first. The operands of an operation lie end to end in
 * one array, each in as many words as its declared width needs: one, for every scalar. */
#ifndef MACHINE_WORDS_H
#define MACHINE_WORDS_H
#include "machine/dag.h"
#include "machine/machine.h"
#include "support/bits.h"

enum {
    OPERATION_WORD_LIMIT = 256, /* of all its operands together */
    MACHINE_WORD_LIMIT = MACHINE_WIDTH_LIMIT / 64,
    WORDS_HEX_BYTES = MACHINE_WIDTH_LIMIT / 4 + 1,
};

static inline uint32_t words_for(uint32_t bits)
{
    return (MAX(bits, 1) + 63) / 64;
}

/* How many of a value's `bits` lie in that word; 0 beyond its last. */
static inline uint32_t bits_in_word(uint32_t bits, uint32_t word)
{
    return bits > 64 * word ? MIN(bits - 64 * word, 64) : 0;
}

/* A word of a number that is extended from 64 bits. */
static inline uint64_t number_word(uint64_t number, bool is_signed, uint32_t word)
{
    return word == 0 ? number : is_signed && number >> 63 ? UINT64_MAX : 0;
}

static inline uint32_t operand_words(const Operation *operation, uint32_t operand)
{
    return words_for(operation->operands[operand].width_bits);
}

static inline uint32_t operand_first_word(const Operation *operation, uint32_t operand)
{
    uint32_t words = 0;
    while (operand-- > 0)
        words += operand_words(operation, operand);
    return words;
}

static inline uint32_t operation_input_words(const Operation *operation)
{
    return operand_first_word(operation, operation->input_count);
}

static inline uint32_t operation_output_words(const Operation *operation)
{
    return operand_first_word(operation, operation->input_count + operation->output_count) -
           operation_input_words(operation);
}

/* Whether an operand has more than one word. */
static inline bool operation_is_wide(const Operation *operation)
{
    uint32_t count = operation->input_count + operation->output_count;
    return operand_first_word(operation, count) > count;
}

/* A DAG's constant fills a wide operand with its sign. */
static inline uint64_t dag_constant_word(DagValue value, uint32_t word)
{
    return number_word(value.constant, true, word);
}

/* Where a word of a value of the operation's first DAG is: among the operation's inputs, or the outputs of
 * the value's step. NO_ID beyond its last word. */
uint32_t dag_word_position(const Machine *machine, const Operation *operation, DagValue value, uint32_t word);
/* With no leading zeros. */
void words_to_hex(char text[WORDS_HEX_BYTES], const uint64_t *words, uint32_t bits);
#endif

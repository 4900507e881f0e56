#include "machine/words.h"

#include <inttypes.h>
#include <stdio.h>

uint32_t dag_word_position(const Machine *machine, const Operation *operation, DagValue value, uint32_t word)
{
    if (value.kind == DAG_INPUT)
        return word < operand_words(operation, value.index)
                   ? operand_first_word(operation, value.index) + word
                   : NO_ID;
    const Operation *maker = &machine->operations.items[operation->dags->steps.items[value.index].operation];
    uint32_t operand = maker->input_count + value.output;
    if (word >= operand_words(maker, operand))
        return NO_ID;
    return operand_first_word(maker, operand) - operation_input_words(maker) + word;
}

void words_to_hex(char text[WORDS_HEX_BYTES], const uint64_t *words, uint32_t bits)
{
    uint32_t word = words_for(bits) - 1;
    while (word && !words[word])
        word--;
    int length = snprintf(text, WORDS_HEX_BYTES, "%" PRIx64, words[word]);
    while (word-- > 0)
        length += snprintf(text + length, (size_t)(WORDS_HEX_BYTES - length), "%016" PRIx64, words[word]);
}

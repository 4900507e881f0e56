/* stb_ds: hash maps and growing arrays, with insertions and deletions at random. stb_sprintf makes the keys. */
#define STB_DS_IMPLEMENTATION
#define STB_SPRINTF_IMPLEMENTATION
#define STB_SPRINTF_NOUNALIGNED
#include "report.h"
#include <stb/stb_ds.h>
#include <stb/stb_sprintf.h>

int main(void)
{
    struct { uint32_t key, value; } *numbers = NULL;
    struct { char *key; uint32_t value; } *words = NULL;
    uint8_t *history = NULL;
    uint32_t seed = 3;
    sh_new_arena(words);
    for (int step = 0; step < 400; step++) {
        uint32_t key = next_random(&seed) % 150, sum = hmget(numbers, key) + step;
        char word[64];
        stbsp_snprintf(word, sizeof word, "%-4x|%+.3f|%'lld", (unsigned)key, key / 7.0, (long long)key << 33);
        if (step % 3) {
            hmput(numbers, key, sum);
            shput(words, word, sum);
            arrins(history, 0, (uint8_t)sum);
        } else {
            int was_there = hmdel(numbers, key);
            arrput(history, was_there + 2 * shdel(words, word));
        }
    }
    report("history", history, arrlen(history));
    for (int index = 0; index < shlen(words); index += 9)
        printf("%s %u\n", words[index].key, (unsigned)words[index].value);
}

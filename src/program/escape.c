#include "program/escape.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

void escape_word(Text *text, const char *plain)
{
    for (const unsigned char *letter = (const unsigned char *)plain; *letter; letter++)
        text_format(text, isgraph(*letter) && *letter != '%' ? "%c" : "%%%02x", *letter);
}

const char *unescape_word(Arena *arena, const char *word)
{
    char *plain = arena_substring(arena, word, strcspn(word, " \t\r\n")), *end = plain;
    for (const char *next = plain; *next; end++) {
        bool is_escape =
            next[0] == '%' && isxdigit((unsigned char)next[1]) && isxdigit((unsigned char)next[2]);
        *end = is_escape ? (char)strtol((char[]){next[1], next[2], 0}, NULL, 16) : *next;
        next += is_escape ? 3 : 1;
    }
    *end = 0;
    return plain;
}

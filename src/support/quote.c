#include "support/quote.h"

#include "support/text.h"

#include <libxml/chvalid.h>
#include <libxml/xmlstring.h>
#include <string.h>

static int shortest_length(int character)
{
    return character < 0x80 ? 1 : character < 0x800 ? 2 : character < 0x10000 ? 3 : 4;
}

const char *quote_unicode(Arena *arena, const char *string)
{
    Text text = {.arena = arena};
    while (*string) {
        int length = (int)strnlen(string, 4);
        int character = xmlGetUTF8Char((const unsigned char *)string, &length);
        if (character > 0 && character != '\r' && xmlIsCharQ(character) &&
            length == shortest_length(character)) {
            text_append_bytes(&text, string, (size_t)length);
            string += length;
        } else {
            text_append(&text, "\xef\xbf\xbd");
            string++;
        }
    }
    return text_string(&text);
}

const char *quote_markup(Arena *arena, const char *string)
{
    static const char special[] = "&<>\"'";
    static const char *const entities[] = {"&amp;", "&lt;", "&gt;", "&quot;", "&#39;"};
    Text text = {.arena = arena};
    for (const char *letter = quote_unicode(arena, string); *letter; letter++) {
        const char *found = strchr(special, *letter);
        if (found)
            text_append(&text, entities[found - special]);
        else
            text_append_bytes(&text, letter, 1);
    }
    return text_string(&text);
}

static const char *enclose(Arena *arena, const char *string, char mark, const char *escaped_mark)
{
    Text text = {.arena = arena};
    text_append_bytes(&text, &mark, 1);
    for (; *string; string++) {
        if (*string == mark)
            text_append(&text, escaped_mark);
        else
            text_append_bytes(&text, string, 1);
    }
    text_append_bytes(&text, &mark, 1);
    return text_string(&text);
}

const char *quote_shell(Arena *arena, const char *string)
{
    static const char plain[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-+=.,:/@%";
    return *string && !string[strspn(string, plain)] ? string : enclose(arena, string, '\'', "'\\''");
}

const char *quote_csv(Arena *arena, const char *string)
{
    string = quote_unicode(arena, string);
    if (*string && strchr("=+-@\t", *string))
        string = arena_format(arena, "'%s", string);
    return strpbrk(string, ",;\"\n") ? enclose(arena, string, '"', "\"\"") : string;
}

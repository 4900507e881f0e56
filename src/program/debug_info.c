#include "program/debug_info.h"

#include "program/escape.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Writes a row if it has `text`; else it reads one from `next`, which becomes NULL at a mistake. */
typedef struct {
    Arena *arena;
    Text *text;
    const char *next;
} Codec;

/* The word after the next blank, or NULL. */
static const char *take_word(Codec *codec)
{
    const char *word = codec->next && *codec->next == ' ' ? codec->next + 1 : NULL;
    codec->next = word ? word + strcspn(word, " \t\r\n") : NULL;
    return word;
}

static void code_long(Codec *codec, uint64_t *number)
{
    if (codec->text) {
        text_format(codec->text, " %" PRIu64, *number);
        return;
    }
    const char *word = take_word(codec);
    char *end = NULL;
    if (word && isdigit((unsigned char)*word))
        *number = strtoull(word, &end, 10);
    codec->next = end == codec->next ? end : NULL;
}

static void code_number(Codec *codec, uint32_t *number)
{
    uint64_t wide = *number;
    code_long(codec, &wide);
    *number = (uint32_t)wide;
}

/* The sign lets an empty name be a word. */
static void code_name(Codec *codec, const char **name)
{
    if (codec->text) {
        text_append(codec->text, " =");
        escape_word(codec->text, *name);
        return;
    }
    const char *word = take_word(codec);
    if (word && *word == '=')
        *name = unescape_word(codec->arena, word + 1);
    else
        codec->next = NULL;
}

static void code_type(Codec *codec, SourceType *type)
{
    code_number(codec, &type->kind);
    code_number(codec, &type->is_character);
    code_long(codec, &type->size_bytes);
    code_number(codec, &type->target);
}

static void code_member(Codec *codec, SourceMember *member)
{
    code_number(codec, &member->owner);
    code_number(codec, &member->type);
    code_name(codec, &member->name);
    code_long(codec, &member->number);
    code_number(codec, &member->width_bits);
}

static void code_function(Codec *codec, SourceFunction *function)
{
    code_name(codec, &function->name);
    code_name(codec, &function->file);
    code_number(codec, &function->first_line);
    code_number(codec, &function->last_line);
}

static void code_procedure(Codec *codec, SourceProcedure *procedure)
{
    code_name(codec, &procedure->symbol);
    code_number(codec, &procedure->function);
}

static void code_variable(Codec *codec, SourceVariable *variable)
{
    code_name(codec, &variable->name);
    code_name(codec, &variable->file);
    code_number(codec, &variable->type);
    code_number(codec, &variable->function);
    code_number(codec, &variable->first_line);
    code_number(codec, &variable->last_line);
    code_number(codec, &variable->slot);
    code_number(codec, &variable->pointer_space);
}

static void code_piece(Codec *codec, SourcePiece *piece)
{
    code_number(codec, &piece->variable);
    code_number(codec, &piece->kind);
    code_long(codec, &piece->offset_bytes);
    code_long(codec, &piece->size_bytes);
    code_name(codec, &piece->symbol);
    code_long(codec, &piece->value);
    code_long(codec, &piece->value_if_set);
}

#define TABLES(TABLE)                                                                                        \
    TABLE("type", types, code_type)                                                                          \
    TABLE("member", members, code_member)                                                                    \
    TABLE("function", functions, code_function)                                                              \
    TABLE("procedure", procedures, code_procedure)                                                           \
    TABLE("variable", variables, code_variable)                                                              \
    TABLE("piece", pieces, code_piece)                                                                       \
    TABLE("space", pointer_spaces, code_number)

StringArray debug_info_format(Arena *arena, const DebugInfo *info)
{
    StringArray lines = {0};
#define WRITE(name, table, code)                                                                             \
    ARRAY_EACH (row, info->table) {                                                                          \
        Text text = {.arena = arena};                                                                        \
        text_append(&text, name);                                                                            \
        code(&(Codec){.text = &text}, row);                                                                  \
        ARRAY_PUSH(arena, lines, text.bytes);                                                                \
    }
    TABLES(WRITE)
#undef WRITE
    return lines;
}

bool debug_info_parse_row(Arena *arena, DebugInfo *info, const char *line)
{
    Codec codec = {.arena = arena};
#define READ(name, table, code)                                                                              \
    if (strncmp(line, name, strlen(name)) == 0) {                                                            \
        typeof(*info->table.items) row = {0};                                                                \
        codec.next = line + strlen(name);                                                                    \
        code(&codec, &row);                                                                                  \
        ARRAY_PUSH(arena, info->table, row);                                                                 \
    }
    TABLES(READ)
#undef READ
    return codec.next && strchr("\r\n", codec.next[strspn(codec.next, " \t")]);
}

static bool is_sound_type(const DebugInfo *info, const SourceType *type)
{
    bool has_target = type->kind == SOURCE_POINTER || type->kind == SOURCE_ARRAY;
    bool is_scalar = type->kind >= SOURCE_SIGNED && type->kind <= SOURCE_POINTER;
    return type->kind <= SOURCE_STRUCTURE && (!has_target || type->target < info->types.count) &&
           (!is_scalar || (type->size_bytes && type->size_bytes <= sizeof(uint64_t)));
}

bool debug_info_is_whole(const DebugInfo *info)
{
    bool is_whole = true;
    ARRAY_EACH (type, info->types)
        is_whole &= is_sound_type(info, type);
    ARRAY_EACH (member, info->members)
        is_whole &= member->owner < info->types.count && member->width_bits <= 64 &&
                    (member->type == NO_ID || member->type < info->types.count);
    ARRAY_EACH (procedure, info->procedures)
        is_whole &= procedure->function < info->functions.count;
    ARRAY_EACH (variable, info->variables)
        is_whole &= variable->type < info->types.count && (variable->function < info->functions.count ||
                                                           (variable->function == NO_ID && !variable->slot));
    ARRAY_EACH (piece, info->pieces)
        is_whole &= piece->variable < info->variables.count && piece->kind <= PIECE_CONSTANT &&
                    (piece->kind < PIECE_FLAG || piece->size_bytes <= sizeof piece->value);
    return is_whole;
}

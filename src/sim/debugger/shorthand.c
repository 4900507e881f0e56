/* Lets the outermost commands of a script be written as in gdb, where Tcl would have no use for them:
 *
 *     print a[i]       puts [print a\[i\]]
 *     set var a = 1    print a = 1
 *     list main        list_source main
 */
#include "sim/debugger/debugger.h"

#include <ctype.h>
#include <string.h>

/* With a `text` of NULL, any word that is written bare. */
static bool is_word(const Tcl_Parse *command, int index, const char *text)
{
    if (index >= command->numWords)
        return false;
    const Tcl_Token *token = command->tokenPtr;
    while (index--)
        token += token->numComponents + 1;
    return token->type == TCL_TOKEN_SIMPLE_WORD &&
           (text ? (size_t)token->size == strlen(text) && !strncmp(token->start, text, token->size)
                 : !strchr("{\"", *token->start));
}

/* A bracket that follows an operand is C's, and any other is Tcl's. */
static void quote_indices(Text *text, const char *start, const char *end)
{
    uint64_t is_index = 0; /* a stack of bits, by bracket */
    uint32_t braces = 0;
    for (const char *next = start; next < end; next++) {
        braces += (*next == '{') - (*next == '}');
        if (*next == '\\' && next + 1 < end) {
            text_append_bytes(text, next++, 1);
        } else if (!braces && (*next == '[' || *next == ']')) {
            if (*next == '[')
                is_index = is_index << 1 | (isalnum((unsigned char)next[-1]) || strchr("_])", next[-1]));
            text_append(text, is_index & 1 ? "\\" : "");
            is_index >>= *next == ']';
        }
        text_append_bytes(text, next, 1);
    }
}

static void expand_command(Text *text, const Tcl_Parse *command, bool has_print)
{
    static const char hex[] = "print/x";
    const char *start = command->commandStart, *end = start + command->commandSize;
    const char *arguments = command->numWords ? start + command->tokenPtr->size : start;
    if (is_word(command, 0, "list") &&
        (command->numWords == 1 || (command->numWords == 2 && is_word(command, 1, NULL)))) {
        text_format(text, "list_source%.*s", (int)(end - arguments), arguments);
        return;
    }
    bool sets = is_word(command, 0, "set") && is_word(command, 1, "var") && is_word(command, 3, "=");
    if (!has_print || !(sets || is_word(command, 0, "print") || is_word(command, 0, hex))) {
        text_append_bytes(text, start, end - start);
        return;
    }
    text_append(text, sets ? "print" : is_word(command, 0, hex) ? "puts [print /x" : "puts [print");
    quote_indices(text, sets ? strstr(arguments, "var") + strlen("var") : arguments,
                  command->term < end ? command->term : end);
    text_append(text, sets ? "; list\n" : "]\n");
}

bool debugger_evaluate_typed(Debugger *debugger, const char *script)
{
    Text text = {.arena = arena_create()};
    bool has_print = command_is_ours(debugger, "print");
    Tcl_Parse command;
    while (*script && Tcl_ParseCommand(NULL, script, -1, 0, &command) == TCL_OK) {
        has_print &= !(is_word(&command, 0, "proc") && is_word(&command, 1, "print"));
        expand_command(&text, &command, has_print);
        script = command.commandStart + command.commandSize;
        Tcl_FreeParse(&command);
    }
    text_append(&text, script);
    bool is_fine = debugger_evaluate(debugger, text_string(&text));
    arena_destroy(text.arena);
    return is_fine;
}

#include "compile/command/scanner.h"

#include <string.h>

/* `joined` is the value within the option's own word, or NULL. */
static void take_option(Scanner *scanner, const OptionForm *form, const char *joined, Token *token)
{
    if (!form || (joined && !form->takes_value))
        return;
    token->form = form;
    token->value = joined;
    bool needs_word = !joined && form->takes_value && !form->may_lack_value;
    if (needs_word && scanner->next < scanner->words.count)
        token->value = scanner->words.items[scanner->next++];
    token->kind = needs_word && !token->value ? TOKEN_NO_VALUE : TOKEN_OPTION;
}

static const OptionForm *find_name(const Scanner *scanner, const char *name, size_t length)
{
    const OptionForm *found = NULL;
    bool is_ambiguous = false;
    ARRAY_EACH (form, scanner->forms) {
        if (!form->name || strncmp(form->name, name, length) != 0)
            continue;
        if (!form->name[length])
            return form;
        is_ambiguous |= found && (found->code != form->code || found->takes_value != form->takes_value);
        found = form;
    }
    return is_ambiguous ? NULL : found;
}

static bool take_one_dash_name(Scanner *scanner, const char *text, Token *token)
{
    ARRAY_EACH (form, scanner->forms)
        if (form->may_have_one_dash && strncmp(text, form->name, strlen(form->name)) == 0) {
            const char *rest = text + strlen(form->name);
            take_option(scanner, form, *rest ? rest + (*rest == '=') : NULL, token);
            return true;
        }
    return false;
}

static void take_letter(Scanner *scanner, const char *letters, Token *token)
{
    const char *rest = letters[1] ? letters + 1 : NULL;
    scanner->letters = NULL;
    ARRAY_EACH (form, scanner->forms)
        if (form->letter == *letters) {
            scanner->letters = form->takes_value ? NULL : rest;
            take_option(scanner, form, form->takes_value ? rest : NULL, token);
            return;
        }
}

bool scanner_next(Scanner *scanner, Token *token)
{
    if (scanner->letters) {
        *token = (Token){.kind = TOKEN_UNKNOWN, .word = scanner->words.items[scanner->next - 1]};
        take_letter(scanner, scanner->letters, token);
        return true;
    }
    if (scanner->next == scanner->words.count)
        return false;
    const char *word = scanner->words.items[scanner->next++];
    *token = (Token){.kind = TOKEN_UNKNOWN, .word = word};
    if (scanner->has_only_operands || word[0] != '-' || !word[1]) {
        token->kind = TOKEN_OPERAND;
    } else if (strcmp(word, "--") == 0) {
        scanner->has_only_operands = true;
        return scanner_next(scanner, token);
    } else if (word[1] == '-') {
        const char *name = word + 2, *end = strchrnul(name, '=');
        take_option(scanner, find_name(scanner, name, (size_t)(end - name)), *end ? end + 1 : NULL, token);
    } else if (!take_one_dash_name(scanner, word + 1, token)) {
        take_letter(scanner, word + 1, token);
    }
    return true;
}

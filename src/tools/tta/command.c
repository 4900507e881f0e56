#include "tools/tta/command.h"

#include "machine/origin.h"
#include "support/file.h"

#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static const CommandOption adf_option = {"adf", 'a', "FILE", "the machine"};
static const CommandOption help_option = {"help", 'h', NULL, "print this help"};

typedef ARRAY(const CommandOption *) OptionList;

/* What getopt_long returns for an option that has no letter is this plus its position. */
enum { FIRST_LONG_CODE = 256 };

const char *option_value(const Invocation *invocation, const char *name, const char *fallback)
{
    ARRAY_EACH (given, invocation->options)
        if (strcmp(given->option->name, name) == 0)
            fallback = given->value;
    return fallback;
}

bool option_is_given(const Invocation *invocation, const char *name)
{
    return option_value(invocation, name, NULL) != NULL;
}

bool option_number(Invocation *invocation, const char *name, uint64_t least, uint64_t most, uint64_t *number)
{
    const char *text = option_value(invocation, name, NULL);
    if (!text)
        return true;
    char *end;
    errno = 0;
    *number = strtoull(text, &end, strncasecmp(text, "0x", 2) == 0 ? 16 : 10);
    if (end == text || *end || strchr(text, '-') || errno || *number < least || *number > most)
        return diagnostics_error(invocation->diagnostics, NOWHERE,
                                 "--%s takes a number from %" PRIu64 " to %" PRIu64 ", not '%s'", name, least,
                                 most, text);
    return true;
}

bool command_write_file(Invocation *invocation, const char *path, const Text *text)
{
    return file_check_output(path, invocation->inputs, invocation->diagnostics) &&
           file_write(path, text_string(text), text->length, invocation->diagnostics);
}

int command_write_output(Invocation *invocation, const Text *text)
{
    const char *path = option_value(invocation, "output", "-");
    return command_write_file(invocation, path, text) ? STATUS_SUCCESS : STATUS_FAILURE;
}

bool command_open_inputs(const Command *command, Invocation *invocation)
{
    Arena *arena = invocation->arena;
    const char *machine_path = command->adf == ADF_NONE ? NULL : option_value(invocation, "adf", NULL);
    if (machine_path) {
        if (!adf_load(arena, machine_path, &invocation->adf, invocation->diagnostics))
            return false;
        invocation->machine = invocation->adf.machine;
        machine_list_files(arena, invocation->machine, &invocation->inputs);
    }
    ARRAY_EACH (operand, invocation->operands)
        ARRAY_PUSH(arena, invocation->inputs, *operand);
    StringArray outputs = {0};
    ARRAY_EACH (given, invocation->options) {
        const CommandOption *option = given->option;
        bool is_output = strcmp(option->name, "output") == 0 ||
                         (command->other_output && strcmp(option->name, command->other_output) == 0);
        if (!is_output && option->value && strcmp(option->value, "FILE") == 0)
            ARRAY_PUSH(arena, invocation->inputs, given->value);
        bool is_last = given->value == option_value(invocation, option->name, NULL);
        if (is_output && is_last &&
            !(command->may_replace_machine && machine_path && file_is_same(given->value, machine_path)))
            ARRAY_PUSH(arena, outputs, given->value);
    }
    return file_check_outputs(outputs, invocation->inputs, invocation->diagnostics);
}

static void print_help(Arena *arena, const char *name, const Command *command, OptionList options)
{
    printf("Usage: tta %s %s\n\n%s\nOptions:\n", name, command->usage, command->description);
    ARRAY_EACH (entry, options) {
        const CommandOption *option = *entry;
        const char *letter = option->letter ? arena_format(arena, "-%c,", option->letter) : "";
        const char *word = arena_format(arena, "--%s %s", option->name, option->value ? option->value : "");
        printf("  %-3s %-24s %s\n", letter, word, option->help);
    }
    if (command->describe_more) {
        Text more = {.arena = arena};
        command->describe_more(&more);
        printf("\n%s", text_string(&more));
    }
    printf("\nExample:\n%s", command->example);
}

static OptionList list_options(Arena *arena, const Command *command)
{
    OptionList options = {0};
    if (command->adf != ADF_NONE)
        ARRAY_PUSH(arena, options, &adf_option);
    for (const CommandOption *option = command->options; option && option->name; option++)
        ARRAY_PUSH(arena, options, option);
    ARRAY_PUSH(arena, options, &help_option);
    return options;
}

static bool read_options(const char *name, OptionList options, int count, char **arguments,
                         Invocation *invocation)
{
    Arena *arena = invocation->arena;
    struct option *table = ARENA_NEW(arena, struct option, options.count + 1);
    Text letters = {.arena = arena};
    text_append(&letters, ":");
    for (uint32_t i = 0; i < options.count; i++) {
        const CommandOption *option = options.items[i];
        table[i] = (struct option){option->name, option->value ? required_argument : no_argument, NULL,
                                   option->letter ? option->letter : FIRST_LONG_CODE + (int)i};
        if (option->letter)
            text_format(&letters, "%c%s", option->letter, option->value ? ":" : "");
    }
    for (int code; (code = getopt_long(count, arguments, letters.bytes, table, NULL)) != -1;) {
        if (code == ':')
            return diagnostics_error(invocation->diagnostics, NOWHERE, "'%s' needs a value",
                                     arguments[optind - 1]);
        uint32_t i = 0;
        while (i < options.count && table[i].val != code)
            i++;
        if (i == options.count) {
            bool is_letter = optopt > 0 && optopt < FIRST_LONG_CODE;
            return diagnostics_error(
                invocation->diagnostics, NOWHERE, "unknown option '%s'; see 'tta %s --help'",
                is_letter ? arena_format(arena, "-%c", optopt) : arguments[optind - 1], name);
        }
        ARRAY_PUSH(arena, invocation->options, (GivenOption){options.items[i], optarg ? optarg : ""});
    }
    while (optind < count)
        ARRAY_PUSH(arena, invocation->operands, arguments[optind++]);
    return true;
}

bool command_parse(const char *name, const Command *command, int count, char **arguments,
                   Invocation *invocation)
{
    OptionList options = list_options(invocation->arena, command);
    if (!read_options(name, options, count, arguments, invocation))
        return false;
    if (option_is_given(invocation, "help")) {
        print_help(invocation->arena, name, command, options);
        return false;
    }
    const char *problem = NULL;
    if (command->adf == ADF_REQUIRED && !option_is_given(invocation, "adf"))
        problem = "name the machine with -a";
    else if (invocation->operands.count < command->least_operands)
        problem = "an argument is missing";
    else if (invocation->operands.count > command->most_operands)
        problem = arena_format(invocation->arena, "'%s' is an argument too many",
                               invocation->operands.items[command->most_operands]);
    return !problem || diagnostics_error(invocation->diagnostics, NOWHERE, "%s; usage: tta %s %s", problem,
                                         name, command->usage);
}

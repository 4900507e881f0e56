#include "compile/command/options.h"

#include "compile/command/scanner.h"
#include "support/bits.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef enum {
#define OPTION(CODE, ...) OPTION_##CODE,
#include "compile/command/options.def"
#undef OPTION
    OPTION_IGNORED
} Option;

static const struct {
    const char *name;
    char letter;
    const char *value, *help;
} OPTIONS[] = {
#define OPTION(CODE, ...) {__VA_ARGS__},
#include "compile/command/options.def"
#undef OPTION
};

/* Flags of oacc that tune or watch what ttacc does not have. A final '=' marks one that takes a value. */
static const char IGNORED_LETTERS[] = "vVdB:";
static const char IGNORED_NAMES[] =
    "swfp bottom-up-scheduler td-scheduler bubblefish2-scheduler noalias-functions= "
    "conservative-pre-ra-scheduler "
    "frontend-optlevel= disable-dsf disable-llvm-hwloop no-rename-registers no-kill-dead-results "
    "bypass-distance= "
    "bypass-distance-nodre= no-stack-aa no-offset-aa disable-as-aa disable-llvmaa enable-llvmaa "
    "autovectorize "
    "assume-adf-stackalignment no-emulationlib verbose debug temp-dir= dump-ddgs dump-ddgs-dot dump-ddgs-xml "
    "dump-ifconversion-cfgs print-resource-constraints print-inline-asm-warnings "
    "analyze-instruction-patterns "
    "debug-with-valgrind plugin-cache-dir= no-plugin-cache use-old-backend-src llvm-args= extra-llvm-opts= "
    "no-link "
    "force-link force-opt tce-build-mode blocks-startfiles arg-reg-count= no-schedule "
    "scheduling-window-size= "
    "lowmem-mode-threshold= operand-share-distance= vector-backend vectorize vectorize-mem-only "
    "vector-width= "
    "cl-kernel-arg-info leave-dirty verbose-spam opencl-max-parallel-wi-count= warning=";

typedef struct {
    Arena *arena;
    Request *request;
    Diagnostics *diagnostics;
    ARRAY(uint64_t) guest_entries;
} Parser;

typedef const char *NameList(uint32_t index);

static const char *join_names(Arena *arena, NameList *first, NameList *second)
{
    Text text = {.arena = arena};
    for (NameList **list = (NameList *[]){first, second, NULL}; *list; list++)
        for (uint32_t index = 0; (*list)(index); index++)
            text_format(&text, "%s%s", text.length ? ", " : "", (*list)(index));
    return text_string(&text);
}

static bool is_listed(const char *name, NameList *first, NameList *second)
{
    for (NameList **list = (NameList *[]){first, second, NULL}; *list; list++)
        for (uint32_t index = 0; (*list)(index); index++)
            if (!strcmp(name, (*list)(index)))
                return true;
    return false;
}

static void print_help(Arena *arena)
{
    puts("Usage: ttacc -a MACHINE.adf [OPTION]... FILE...\n\n"
         "Compiles C, C++, LLVM IR (.ll, .bc, .o, .a) and guest binaries into one program for a "
         "TTA.\n\nOptions:");
    for (Option option = 0; option < OPTION_IGNORED && OPTIONS[option].help; option++) {
        const char *name = OPTIONS[option].name, *value = OPTIONS[option].value ? OPTIONS[option].value : "";
        const char *letter = OPTIONS[option].letter
                                 ? arena_format(arena, "-%c%s ", OPTIONS[option].letter, name ? "," : "")
                                 : "    ";
        const char *word = value[0] == '[' ? arena_format(arena, "--%s[=%s", name, value + 1)
                           : name          ? arena_format(arena, "--%s %s", name, value)
                                           : value;
        printf("  %-32s %s\n", arena_format(arena, "%s%s", letter, word), OPTIONS[option].help);
    }
    printf("\n-f..., -W..., -std=..., -isystem and -include go to clang. The other flags of OpenASIP's oacc "
           "are accepted.\n"
           "\nOptimisations: %s\n\nPasses: %s\n\nExample:\n  ttacc -a machine-defs/dsp6.adf -o primes.tpef "
           "examples/primes.c\n",
           join_names(arena, compile_optimisation_name, scheduler_optimisation_name),
           join_names(arena, compile_pass_name, scheduler_pass_name));
}

static bool read_number(Diagnostics *diagnostics, const char *option, const char *text, uint64_t most,
                        uint64_t *number)
{
    char *end;
    errno = 0;
    *number = strtoull(text, &end, strncasecmp(text, "0x", 2) == 0 ? 16 : 10);
    if (end == text || *end || strchr(text, '-') || errno || *number > most)
        return diagnostics_error(diagnostics, NOWHERE, "--%s takes a number of at most %llu, not '%s'",
                                 option, (unsigned long long)most, text);
    return true;
}

static void split_list(Arena *arena, const char *text, StringArray *list)
{
    char *rest = arena_string(arena, text);
    for (const char *item; (item = strsep(&rest, ", "));)
        if (*item)
            ARRAY_PUSH(arena, *list, item);
}

static bool set_level(Parser *parser, const char *text)
{
    static const OptimisationLevel LEVELS[] = {LEVEL_O0, LEVEL_O1, LEVEL_O2, LEVEL_O3, LEVEL_OS, LEVEL_OS};
    const char *names = "0123sz", *found = strlen(text) == 1 ? strchr(names, text[0]) : NULL;
    if (!found)
        return diagnostics_error(parser->diagnostics, NOWHERE, "-O takes 0, 1, 2, 3 or s, not '%s'", text);
    parser->request->sources.level = parser->request->compile.level = LEVELS[found - names];
    return true;
}

static bool disable(Parser *parser, const char *names)
{
    StringArray *disabled = &parser->request->compile.scheduler.disabled;
    split_list(parser->arena, names, disabled);
    ARRAY_EACH (name, *disabled)
        if (!is_listed(*name, compile_optimisation_name, scheduler_optimisation_name))
            return diagnostics_error(
                parser->diagnostics, NOWHERE, "there is no optimisation '%s'; there are: %s", *name,
                join_names(parser->arena, compile_optimisation_name, scheduler_optimisation_name));
    return true;
}

static void pass_to_clang(Parser *parser, const char *flag, const char *value)
{
    const char *word = arena_format(parser->arena, "%s%s", flag, value);
    if (strcmp(word, "-fshort-enums") != 0 && strncmp(word, "-Wl,", 4) != 0)
        ARRAY_PUSH(parser->arena, parser->request->sources.clang_arguments, word);
}

static bool apply_number(Parser *parser, Option option, const char *text)
{
    Request *request = parser->request;
    uint64_t number, most = option == OPTION_THREADS       ? 1024
                            : option == OPTION_GUEST_STACK ? UINT32_MAX
                                                           : UINT64_MAX;
    if (!read_number(parser->diagnostics, OPTIONS[option].name, text, most, &number))
        return false;
    if (option == OPTION_STACK)
        request->compile.scheduler.initial_stack = number;
    else if (option == OPTION_THREADS)
        request->compile.scheduler.thread_count = number;
    else if (option == OPTION_GUEST_STACK)
        request->sources.guest.stack_bytes = number;
    else if (option == OPTION_GUEST_ENTRY)
        ARRAY_PUSH(parser->arena, parser->guest_entries, number);
    else if (number == 0)
        return disable(parser, option == OPTION_INLINE_THRESHOLD ? "inline" : "unroll");
    return true;
}

static bool apply(Parser *parser, Option option, const char *value)
{
    Request *request = parser->request;
    SourceOptions *sources = &request->sources;
    SchedulerOptions *scheduler = &request->compile.scheduler;
    switch (option) {
    case OPTION_ADF:
    case OPTION_ADF_FILE:
        request->machine_path = value;
        break;
    case OPTION_OUTPUT:
    case OPTION_OUTPUT_NAME:
        request->output_path = value;
        break;
    case OPTION_LEVEL:
        return set_level(parser, value);
    case OPTION_ASSEMBLY:
    case OPTION_BITCODE:
    case OPTION_OBJECTS:
        request->product = MAX(request->product, option == OPTION_ASSEMBLY  ? MAKE_ASSEMBLY
                                                 : option == OPTION_BITCODE ? MAKE_BITCODE
                                                                            : MAKE_OBJECTS);
        break;
    case OPTION_LINES:
        request->keeps_lines = request->compile.describes_locals = true;
        sources->has_line_numbers = sources->has_variables = true;
        break;
    case OPTION_DEFINE:
    case OPTION_UNDEFINE:
    case OPTION_INCLUDE:
    case OPTION_FEATURE:
    case OPTION_WARNING:
    case OPTION_QUIET:
        request->is_quiet |= option == OPTION_QUIET;
        pass_to_clang(parser, (char[]){'-', OPTIONS[option].letter, 0}, value ? value : "");
        break;
    case OPTION_SYSTEM_FOLDER:
    case OPTION_HEADER:
        pass_to_clang(parser, "-", OPTIONS[option].name);
        ARRAY_PUSH(parser->arena, sources->clang_arguments, value);
        break;
    case OPTION_PEDANTIC:
        pass_to_clang(parser, "-pedantic", "");
        break;
    case OPTION_STANDARD:
    case OPTION_SYSTEM_INCLUDE:
        pass_to_clang(parser, option == OPTION_STANDARD ? "-std=" : "-isystem", value);
        break;
    case OPTION_FOLDER:
        ARRAY_PUSH(parser->arena, sources->library_folders, value);
        break;
    case OPTION_LIBRARY:
        ARRAY_PUSH(parser->arena, sources->libraries, value);
        break;
    case OPTION_LANGUAGE:
        sources->language = value;
        break;
    case OPTION_SHORT_DOUBLE:
        sources->abi.short_double = true;
        break;
    case OPTION_LITTLE:
    case OPTION_LITTLE64:
        request->names_abi = sources->abi.little_endian = true;
        sources->abi.word_bits = option == OPTION_LITTLE64 ? 64 : sources->abi.word_bits;
        break;
    case OPTION_KEEP:
        split_list(parser->arena, value, &request->compile.kept_symbols);
        break;
    case OPTION_KEEP_ALL:
        request->compile.keeps_all_symbols = true;
        break;
    case OPTION_NO_HOST:
        request->compile.has_no_host = true;
        break;
    case OPTION_NO_START:
        request->compile.has_no_start_files = true;
        break;
    case OPTION_DATA:
        request->data_start = value;
        break;
    case OPTION_IGNORE_SIZE:
        scheduler->ignores_memory_size = true;
        break;
    case OPTION_PRIMARY:
        split_list(parser->arena, value, &scheduler->primary_functions);
        break;
    case OPTION_PROFILE:
        scheduler->profile_path = value;
        break;
    case OPTION_DISABLE:
        return disable(parser, value);
    case OPTION_VERIFY:
    case OPTION_VERIFY_ARGUMENT:
    case OPTION_VERIFY_INPUT:
    case OPTION_VERIFY_STDIN:
        request->verifies = true;
        if (option == OPTION_VERIFY_ARGUMENT)
            ARRAY_PUSH(parser->arena, request->verify_arguments, value);
        else if (option == OPTION_VERIFY_INPUT)
            ARRAY_PUSH(parser->arena, request->verify_inputs, value);
        else if (option == OPTION_VERIFY_STDIN)
            request->verify_stdin = value;
        break;
    case OPTION_NO_INLINING:
        return disable(parser, "inline");
    case OPTION_SEQUENTIAL:
        scheduler->sequential = true;
        break;
    case OPTION_REMARKS:
        scheduler->wants_remarks = sources->has_line_numbers = true;
        break;
    case OPTION_MAP:
        request->map_path = value ? value : "";
        break;
    case OPTION_GRAPH:
        request->graph_path = value ? value : "";
        break;
    case OPTION_PRINT:
        scheduler->print_after = value;
        return !strcmp(value, "all") || is_listed(value, compile_pass_name, scheduler_pass_name) ||
               diagnostics_error(parser->diagnostics, NOWHERE, "there is no pass '%s'; there are: all, %s",
                                 value, join_names(parser->arena, compile_pass_name, scheduler_pass_name));
    case OPTION_GUEST:
        sources->guest.guest_name = value;
        break;
    case OPTION_GUEST_INTERPRETER:
        sources->guest.interpreter = true;
        break;
    case OPTION_STACK:
    case OPTION_THREADS:
    case OPTION_GUEST_STACK:
    case OPTION_GUEST_ENTRY:
    case OPTION_INLINE_THRESHOLD:
    case OPTION_UNROLL_THRESHOLD:
        return apply_number(parser, option, value);
    case OPTION_HELP:
    case OPTION_VERSION:
    case OPTION_LANGUAGES:
    case OPTION_CLEAR_CACHE:
        if (option == OPTION_HELP)
            print_help(parser->arena);
        else if (option != OPTION_CLEAR_CACHE)
            puts(option == OPTION_VERSION ? "ttacc " TTA_VERSION : "C\nC++");
        request->product = MAKE_NOTHING;
        break;
    case OPTION_IGNORED:
        break;
    }
    return true;
}

static Scanner open_scanner(Arena *arena, StringArray words)
{
    Scanner scanner = {.words = words};
    for (Option option = 0; option < OPTION_IGNORED; option++) {
        const char *value = OPTIONS[option].value;
        OptionForm form = {.code = option == OPTION_ADF_FILE      ? OPTION_ADF
                                   : option == OPTION_OUTPUT_NAME ? OPTION_OUTPUT
                                                                  : option,
                           .name = OPTIONS[option].name,
                           .letter = OPTIONS[option].letter,
                           .takes_value = value != NULL,
                           .may_lack_value = value && value[0] == '[',
                           .may_have_one_dash = option == OPTION_STANDARD || option == OPTION_SYSTEM_FOLDER ||
                                                option == OPTION_HEADER || option == OPTION_PEDANTIC};
        ARRAY_PUSH(arena, scanner.forms, form);
    }
    StringArray ignored = {0};
    split_list(arena, IGNORED_NAMES, &ignored);
    ARRAY_EACH (name, ignored)
        ARRAY_PUSH(arena, scanner.forms,
                   (OptionForm){.code = OPTION_IGNORED,
                                .name = arena_substring(arena, *name, strcspn(*name, "=")),
                                .takes_value = strchr(*name, '=') != NULL});
    for (const char *letter = IGNORED_LETTERS; *letter; letter += 1 + (letter[1] == ':'))
        ARRAY_PUSH(arena, scanner.forms,
                   (OptionForm){.code = OPTION_IGNORED, .letter = *letter, .takes_value = letter[1] == ':'});
    return scanner;
}

static bool is_for_command_only(Option option)
{
    static const Option FOR_COMMAND[] = {OPTION_ADF,
                                         OPTION_OUTPUT,
                                         OPTION_ASSEMBLY,
                                         OPTION_OBJECTS,
                                         OPTION_BITCODE,
                                         OPTION_VERIFY,
                                         OPTION_VERIFY_ARGUMENT,
                                         OPTION_VERIFY_INPUT,
                                         OPTION_VERIFY_STDIN,
                                         OPTION_REMARKS,
                                         OPTION_MAP,
                                         OPTION_GRAPH,
                                         OPTION_PRINT,
                                         OPTION_VERSION,
                                         OPTION_LANGUAGES,
                                         OPTION_CLEAR_CACHE,
                                         OPTION_HELP};
    for (size_t index = 0; index < COUNT_OF(FOR_COMMAND); index++)
        if (FOR_COMMAND[index] == option)
            return true;
    return false;
}

static bool read_words(Arena *arena, StringArray words, bool is_command, Request *request,
                       Diagnostics *diagnostics)
{
    *request = (Request){.sources = {.abi = {.word_bits = 32}, .shows_clang_messages = is_command}};
    Parser parser = {.arena = arena, .request = request, .diagnostics = diagnostics};
    Scanner scanner = open_scanner(arena, words);
    for (Token token; request->product != MAKE_NOTHING && scanner_next(&scanner, &token);) {
        if (!is_command &&
            (token.kind == TOKEN_OPERAND || (token.form && is_for_command_only(token.form->code))))
            return diagnostics_error(diagnostics, NOWHERE,
                                     "cannot use the flag '%s' here; give flags that say how to compile, a "
                                     "word each, and no sources or outputs",
                                     token.word);
        if (token.kind == TOKEN_UNKNOWN)
            return diagnostics_error(diagnostics, NOWHERE, "unknown option '%s'; see 'ttacc --help'",
                                     token.word);
        if (token.kind == TOKEN_NO_VALUE)
            return diagnostics_error(diagnostics, NOWHERE, "'%s' needs a value", token.word);
        if (token.kind == TOKEN_OPERAND)
            ARRAY_PUSH(arena, request->sources.inputs, token.word);
        else if (!apply(&parser, token.form->code, token.value))
            return false;
    }
    request->sources.guest.entries = parser.guest_entries.items;
    request->sources.guest.entry_count = parser.guest_entries.count;
    return true;
}

bool parse_flags(Arena *arena, StringArray flags, Request *request, Diagnostics *diagnostics)
{
    return read_words(arena, flags, false, request, diagnostics);
}

void flags_start_from(Arena *arena, const char *folder, StringArray flags)
{
    Scanner scanner = open_scanner(arena, flags);
    for (Token token; scanner_next(&scanner, &token);) {
        Option option = token.kind == TOKEN_OPTION ? token.form->code : OPTION_IGNORED;
        if ((option != OPTION_INCLUDE && option != OPTION_FOLDER && option != OPTION_SYSTEM_FOLDER &&
             option != OPTION_HEADER && option != OPTION_PROFILE) ||
            *token.value == '/')
            continue;
        const char **word = &flags.items[scanner.next - 1];
        const char *path = arena_format(arena, "%s/%s", folder, token.value);
        /* A header that is not there is one to search for. */
        if (option != OPTION_HEADER || access(path, F_OK) == 0)
            *word = arena_format(arena, "%.*s%s", (int)(token.value - *word), *word, path);
    }
}

static bool parse_data_start(Arena *arena, const Machine *machine, Request *request, Diagnostics *diagnostics)
{
    StringArray words = {0};
    if (!request->data_start)
        return true;
    split_list(arena, request->data_start, &words);
    if (words.count != 1 && (words.count % 2 || !words.count))
        return diagnostics_error(diagnostics, NOWHERE,
                                 "--data-start takes ADDRESS, or SPACE,ADDRESS for each space, not '%s'",
                                 request->data_start);
    for (uint32_t index = words.count > 1; index < words.count; index += 2) {
        DataStart start = {.space = index ? machine_find_space(machine, words.items[index - 1]) : NO_ID};
        if (index && start.space == NO_ID)
            return diagnostics_error(diagnostics, (Place){machine->path, 0},
                                     "--data-start names '%s', which is no address space here",
                                     words.items[index - 1]);
        if (!read_number(diagnostics, "data-start", words.items[index], UINT64_MAX, &start.address))
            return false;
        ARRAY_PUSH(arena, request->compile.scheduler.data_starts, start);
    }
    return true;
}

bool request_take_machine(Arena *arena, const Machine *machine, Request *request, Diagnostics *diagnostics)
{
    Abi *abi = &request->sources.abi;
    request->sources.machine = machine;
    if (request->names_abi && (!machine->little_endian || abi->word_bits > machine->word_bits))
        return diagnostics_error(diagnostics, (Place){machine->path, 0},
                                 "this machine is not as --little-endian%s says; leave the flag out",
                                 abi->word_bits == 64 ? "64" : "");
    abi->little_endian = machine->little_endian;
    abi->word_bits = machine->word_bits;
    request->compile.scheduler.data_starts = (SchedulerOptions){0}.data_starts;
    return parse_data_start(arena, machine, request, diagnostics) && request_check_abi(request, diagnostics);
}

bool request_check_abi(const Request *request, Diagnostics *diagnostics)
{
    return !request->sources.abi.short_double || request->sources.abi.word_bits == 32 ||
           diagnostics_error(diagnostics, NOWHERE, "--short-double is for 32-bit machines; leave it out");
}

bool parse_command_line(Arena *arena, int count, char **arguments, Request *request, Diagnostics *diagnostics)
{
    StringArray words = {0};
    for (int index = 1; index < count; index++)
        ARRAY_PUSH(arena, words, arguments[index]);
    if (!read_words(arena, words, true, request, diagnostics))
        return false;
    if (request->product == MAKE_NOTHING)
        return true;
    if (!request->sources.inputs.count)
        return diagnostics_error(diagnostics, NOWHERE, "no input files; see 'ttacc --help'");
    if (request->product == MAKE_OBJECTS && request->output_path && request->sources.inputs.count > 1)
        return diagnostics_error(
            diagnostics, NOWHERE,
            "-c writes a file for each source, so -o takes only one; link several with --emit-llvm");
    if (request->verifies && request->product >= MAKE_BITCODE)
        return diagnostics_error(diagnostics, NOWHERE,
                                 "--verify runs a whole program; leave out -c and --emit-llvm");
    return request->machine_path || request->product >= MAKE_BITCODE ||
           diagnostics_error(
               diagnostics, NOWHERE,
               "no machine; name one with -a MACHINE.adf, or ask for bitcode with -c or --emit-llvm");
}

#include "tools/ttasim/options.h"

#include "sim/memory_model.h"

#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

static const char help[] =
    "Usage: ttasim -a MACHINE.adf -p PROGRAM.tpef [OPTION...] [-- ARGUMENT...]\n\n"
    "Runs a program on a transport triggered machine, cycle for cycle. Standard output is the program's.\n\n"
    "  -a, --adf FILE            the machine\n"
    "  -p, --program FILE        the program: TPEF, or assembly if the name ends in .tceasm or .s\n"
    "      --max-cycles N        stop after N cycles\n"
    "      --memory MODEL        wait states, banks, caches and slow streams, as in @data:wait=2; may be "
    "repeated\n"
    "      --strict              fault on what hardware would get wrong in silence\n"
    "      --junk SEED           start with junk in registers, and in memory that the image does not cover\n"
    "\nWhat the program's C library gets, besides the arguments after '--':\n"
    "      --stdin FILE          its standard input; '-' is ttasim's own (default: empty)\n"
    "      --folder FOLDER       it may read and write the files in this folder; may be repeated\n"
    "      --read-only-folder FOLDER  it may read them\n"
    "      --no-host             nothing, as on hardware\n"
    "\nScripts and debugging, in Tcl ('help' lists the commands):\n"
    "  -e, --execute-script TEXT run these commands instead of the program\n"
    "  -d, --debugmode           read commands from standard input\n"
    "      --no-debugmode        do not (the default)\n"
    "      --openasip            as OpenASIP's: run, then read commands; errors go to standard output, with "
    "status 0\n"
    "\nReports and traces (the FILE '-' is standard output):\n"
    "      --stats-json FILE     cycles, and the use of each bus, socket, unit, operation and port\n"
    "      --profile[=FILE]      cycles by function, block and source line (default: standard error)\n"
    "      --listing FILE        each instruction with the times that it ran\n"
    "      --profile-out FILE    branch counts for 'ttacc --profile-use'\n"
    "      --callgrind FILE      cycles and calls, for KCachegrind\n"
    "      --bus-trace FILE      a line for each cycle, with the value on each bus\n"
    "      --vcd FILE            buses, ports and registers, for GTKWave\n"
    "\nEngines, which all give the same results:\n"
    "      --engine NAME         interpret, translate, or auto (the default): translate in the background;\n"
    "                            or rtl: also run the machine's Verilog, and fault where it differs\n"
    "  -q, --quick               the same as --engine auto\n"
    "      --translate-threshold N    translate a block once it has run N times (default 20000)\n"
    "      --skip-translations A-B    interpret the translations numbered A to B, to bisect a fault\n"
    "      --log-translations    list each translation on standard error\n"
    "\n  -h, --help                print this text\n"
    "      --version             print the version\n\n"
    "The exit status is the program's, or: 1 bad input, 2 bad usage, 124 cycle limit, 125 fault,\n"
    "130 interrupted, 134 trap.\n\n"
    "Example:\n  ttasim -a machine.adf -p a.out --profile --stats-json stats.json\n";

enum {
    OPTION_MAX_CYCLES = 256,
    OPTION_MEMORY,
    OPTION_STRICT,
    OPTION_JUNK,
    OPTION_STDIN,
    OPTION_FOLDER,
    OPTION_READ_ONLY_FOLDER,
    OPTION_NO_HOST,
    OPTION_NO_DEBUG_MODE,
    OPTION_OPENASIP,
    OPTION_ENGINE,
    OPTION_THRESHOLD,
    OPTION_SKIP,
    OPTION_LOG,
    OPTION_VERSION,
    OPTION_OUTPUT, /* plus an OutputKind */
};

static const struct option long_options[] = {
    {"adf", required_argument, NULL, 'a'},
    {"program", required_argument, NULL, 'p'},
    {"max-cycles", required_argument, NULL, OPTION_MAX_CYCLES},
    {"stats-json", required_argument, NULL, OPTION_OUTPUT + OUTPUT_STATISTICS},
    {"profile", optional_argument, NULL, OPTION_OUTPUT + OUTPUT_PROFILE},
    {"listing", required_argument, NULL, OPTION_OUTPUT + OUTPUT_LISTING},
    {"profile-out", required_argument, NULL, OPTION_OUTPUT + OUTPUT_BRANCHES},
    {"callgrind", required_argument, NULL, OPTION_OUTPUT + OUTPUT_CALLGRIND},
    {"bus-trace", required_argument, NULL, OPTION_OUTPUT + OUTPUT_BUS_TRACE},
    {"vcd", required_argument, NULL, OPTION_OUTPUT + OUTPUT_VCD},
    {"memory", required_argument, NULL, OPTION_MEMORY},
    {"strict", no_argument, NULL, OPTION_STRICT},
    {"junk", required_argument, NULL, OPTION_JUNK},
    {"stdin", required_argument, NULL, OPTION_STDIN},
    {"folder", required_argument, NULL, OPTION_FOLDER},
    {"read-only-folder", required_argument, NULL, OPTION_READ_ONLY_FOLDER},
    {"no-host", no_argument, NULL, OPTION_NO_HOST},
    {"execute-script", required_argument, NULL, 'e'},
    {"debugmode", no_argument, NULL, 'd'},
    {"no-debugmode", no_argument, NULL, OPTION_NO_DEBUG_MODE},
    {"openasip", no_argument, NULL, OPTION_OPENASIP},
    {"engine", required_argument, NULL, OPTION_ENGINE},
    {"quick", no_argument, NULL, 'q'},
    {"translate-threshold", required_argument, NULL, OPTION_THRESHOLD},
    {"skip-translations", required_argument, NULL, OPTION_SKIP},
    {"log-translations", no_argument, NULL, OPTION_LOG},
    {"help", no_argument, NULL, 'h'},
    {"version", no_argument, NULL, OPTION_VERSION},
    {0},
};

/* Reads the digits at the start of the text. Returns what follows them, or NULL. */
static const char *read_number(const char *text, uint64_t *number)
{
    char *end;
    errno = 0;
    *number = strtoull(text, &end, 10);
    return isdigit((unsigned char)*text) && !errno ? end : NULL;
}

static bool parse_number(const char *name, const char *text, uint64_t *number, Diagnostics *diagnostics)
{
    const char *end = read_number(text, number);
    return (end && !*end) ||
           diagnostics_error(diagnostics, NOWHERE, "--%s takes a whole decimal number, not '%s'", name, text);
}

static bool parse_engine(const char *text, Engine *engine, Diagnostics *diagnostics)
{
    static const char *const names[] = {[ENGINE_INTERPRET] = "interpret",
                                        [ENGINE_AUTO] = "auto",
                                        [ENGINE_TRANSLATE] = "translate",
                                        [ENGINE_RTL] = "rtl"};
    for (*engine = 0; *engine < COUNT_OF(names); ++*engine)
        if (strcmp(text, names[*engine]) == 0)
            return true;
    return diagnostics_error(diagnostics, NOWHERE,
                             "--engine takes interpret, translate, auto or rtl, not '%s'", text);
}

static bool parse_skipped(const char *text, SimulatorOptions *options, Diagnostics *diagnostics)
{
    uint64_t first, last;
    const char *end = read_number(text, &first);
    last = first;
    if (end && *end == '-')
        end = read_number(end + 1, &last);
    if (!end || *end || first > last || last > UINT32_MAX)
        return diagnostics_error(diagnostics, NOWHERE,
                                 "--skip-translations takes a number or a range such as 3-7, not '%s'", text);
    options->first_skipped_translation = first;
    options->last_skipped_translation = last;
    return true;
}

static bool take_option(int option, const char *value, Options *options, Diagnostics *diagnostics)
{
    SessionOptions *session = &options->session;
    switch (option) {
    case 'a':
        options->adf = value;
        return true;
    case 'p':
        options->program = value;
        return true;
    case 'e':
        options->script.script =
            options->script.script ? arena_format(diagnostics->arena, "%s\n%s", options->script.script, value)
                                   : value;
        return true;
    case 'd':
    case OPTION_NO_DEBUG_MODE:
        options->script.reads_commands = options->script.always_steps = option == 'd';
        options->refuses_commands = option != 'd';
        return true;
    case OPTION_OPENASIP:
        return options->script.follows_openasip = true;
    case OPTION_MEMORY:
        session->simulator.memory_model =
            memory_model_join(diagnostics->arena, session->simulator.memory_model, value);
        return true;
    case OPTION_STRICT:
        return session->is_strict = true;
    case OPTION_JUNK:
        session->simulator.has_junk = true;
        return parse_number("junk", value, &session->simulator.junk_seed, diagnostics);
    case OPTION_STDIN:
        session->simulator.host.input_path = value;
        return true;
    case OPTION_FOLDER:
        ARRAY_PUSH(diagnostics->arena, session->simulator.host.folders, value);
        return true;
    case OPTION_READ_ONLY_FOLDER:
        ARRAY_PUSH(diagnostics->arena, session->simulator.host.read_only_folders, value);
        return true;
    case OPTION_NO_HOST:
        return session->simulator.host.is_absent = true;
    case OPTION_MAX_CYCLES:
        return parse_number("max-cycles", value, &session->max_cycles, diagnostics);
    case 'q':
    case OPTION_ENGINE:
        return parse_engine(option == 'q' ? "auto" : value, &session->simulator.engine, diagnostics);
    case OPTION_THRESHOLD:
        return parse_number("translate-threshold", value, &session->simulator.translation_threshold,
                            diagnostics);
    case OPTION_SKIP:
        return parse_skipped(value, &session->simulator, diagnostics);
    case OPTION_LOG:
        session->simulator.translation_log = stderr;
        return true;
    case 'h':
    case OPTION_VERSION:
        fputs(option == 'h' ? help : "ttasim " TTA_VERSION "\n", stdout);
        return options->has_answered = true;
    default:
        if (value && !*value)
            return diagnostics_error(diagnostics, NOWHERE, "the name of an output file is empty");
        session->paths[option - OPTION_OUTPUT] = value ? value : "";
        return true;
    }
}

/* An empty or idle pipe is not a script. */
static bool has_piped_input(void)
{
    enum { PIPE_WAIT_MILLISECONDS = 2000 };
    int waiting_bytes = 0;
    return !isatty(STDIN_FILENO) &&
           poll(&(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1, PIPE_WAIT_MILLISECONDS) == 1 &&
           ioctl(STDIN_FILENO, FIONREAD, &waiting_bytes) == 0 && waiting_bytes > 0;
}

bool options_parse(int count, char **arguments, Options *options, Diagnostics *diagnostics)
{
    *options = (Options){.session = {.max_cycles = UINT64_MAX, .simulator = {.engine = ENGINE_AUTO}}};
    for (int option; (option = getopt_long(count, arguments, "+:a:p:e:dqh", long_options, NULL)) != -1;) {
        if (option == '?' || option == ':')
            return diagnostics_error(diagnostics, NOWHERE,
                                     option == ':' ? "option '%s' needs a value; see 'ttasim --help'"
                                                   : "unknown or ambiguous option '%s'; see 'ttasim --help'",
                                     arguments[optind - 1]);
        if (!take_option(option, optarg, options, diagnostics))
            return false;
        if (options->has_answered)
            return true;
    }
    if (optind < count && strcmp(arguments[optind - 1], "--") != 0)
        return diagnostics_error(
            diagnostics, NOWHERE,
            "unexpected argument '%s': give the machine with -a and the program with -p, "
            "and the program's own arguments after --",
            arguments[optind]);
    options->session.simulator.host.program_name = options->program;
    for (; optind < count; optind++)
        ARRAY_PUSH(diagnostics->arena, options->session.simulator.host.arguments, arguments[optind]);
    if (options->script.follows_openasip) {
        options->script.reads_commands = !options->refuses_commands;
        options->script.script = options->script.script ? options->script.script
                                 : options->program     ? "run"
                                                        : "";
    }
    if (!options->program && !options->script.script && has_piped_input())
        options->script.reads_commands = true;
    bool has_commands = options->script.script || options->script.reads_commands;
    if (options->program ? !options->adf : !has_commands)
        return diagnostics_error(diagnostics, NOWHERE,
                                 "give the machine with -a and the program with -p; see 'ttasim --help'");
    return true;
}

/* The commands that describe the machine and its use, and that read and set its registers. */
#include "sim/debugger/debugger.h"
#include "sim/debugger/utilisation.h"
#include "support/bits.h"

#include <inttypes.h>
#include <string.h>

static bool require_registers(Call *call)
{
    const Run *run = &call->session->run;
    return simulator_has_registers(run->simulator) ||
           CALL_ERROR(
               call,
               "a run at full speed keeps no registers at a fault; get there with 'kill; stepi %" PRIu64 "'",
               run->outcome.cycles);
}

static void print_mapping(const Machine *machine)
{
    ARRAY_EACH (space, machine->spaces)
        printf("%-14s 0x%08" PRIx64 " - 0x%08" PRIx64 " (MAUs of %u bits)\n", space->name, space->min_address,
               space->max_address, space->mau_bits);
}

bool command_info_proc(Call *call)
{
    Session *session = call->session;
    const char *word = call->words[0];
    if (strcasecmp(word, "mapping") == 0) {
        print_mapping(call->machine);
        return true;
    }
    if (strcasecmp(word, "cycles") != 0 && strcasecmp(word, "stats") != 0)
        return CALL_ERROR(call, "'info proc' takes cycles, stats or mapping, not '%s'", word);
    if (!session->program)
        return CALL_ERROR(call, "'info proc %s' needs a program: load one with -p or 'prog FILE'", word);
    if (!session->run.simulator && !session_start(session))
        return false;
    if (strcasecmp(word, "cycles") == 0) {
        text_format(&call->result, "%" PRIu64, session->run.outcome.cycles);
    } else {
        Statistics statistics = simulator_statistics(call->arena, session->run.simulator);
        utilisation_format(call->machine, &statistics, &call->result);
    }
    return true;
}

bool command_info_stats(Call *call)
{
    static const char *const names[] = {"executed_operations", "register_reads", "register_writes"};
    Statistics statistics = simulator_statistics(call->arena, call->session->run.simulator);
    uint64_t totals[] = {statistics.operations, statistics.register_reads, statistics.register_writes};
    for (uint32_t i = 0; i < COUNT_OF(names); i++)
        if (strcasecmp(call->words[0], names[i]) == 0)
            text_format(&call->result, "%" PRIu64, totals[i]);
    return call->result.length || CALL_ERROR(call, "'info stats' takes %s, %s or %s, not '%s'", names[0],
                                             names[1], names[2], call->words[0]);
}

static void show_words(Call *call, const uint64_t *words, uint32_t bits)
{
    text_append(&call->result, "0x");
    for (uint32_t word = words_for(bits); word-- > 0;)
        text_format(&call->result, "%0*" PRIx64, (int)(bits_in_word(bits, word) + 3) / 4, words[word]);
}

/* One value is bare. In a list, each has a line and a name. One of more than 64 bits has no decimal form. */
static void show_value(Call *call, const char *name, Terminal terminal, bool has_decimal)
{
    uint32_t bits = terminal_width_bits(call->machine, terminal);
    uint64_t words[MACHINE_WORD_LIMIT];
    simulator_read_words(call->session->run.simulator, terminal, words);
    has_decimal &= bits <= 64;
    bool is_listed = call->count == 1;
    if (is_listed)
        text_format(&call->result, "%s%s ", call->result.length ? "\n" : "", name);
    if (is_listed || !has_decimal)
        show_words(call, words, bits);
    if (has_decimal)
        text_format(&call->result, "%s%" PRId64, is_listed ? " " : "",
                    (int64_t)bits_extend(words[0], bits, true));
}

/* Of the first two words. With no second, it is the file's first register. */
static bool read_register(Call *call, bool is_immediate_unit, Terminal *terminal)
{
    FileId id = 0;
    const RegisterFile *files = call->machine->files.items;
    while (id < call->machine->files.count &&
           (files[id].is_immediate_unit != is_immediate_unit || strcmp(files[id].name, call->words[0]) != 0))
        id++;
    if (id == call->machine->files.count)
        return CALL_ERROR(call, "there is no '%s' among those of 'info %s'", call->words[0],
                          is_immediate_unit ? "iunits" : "regfiles");
    uint64_t index = 0;
    if (!require_registers(call) || (call->count > 1 && !read_number(call, call->words[1], &index)))
        return false;
    *terminal = (Terminal){.kind = TERMINAL_REGISTER, .file = id, .index = (uint32_t)index};
    return index < files[id].size ||
           CALL_ERROR(call, "'%s' has the registers 0 to %u", files[id].name, files[id].size - 1);
}

static bool show_file(Call *call, bool is_immediate_unit)
{
    Terminal terminal = {0};
    if (!read_register(call, is_immediate_unit, &terminal))
        return false;
    const RegisterFile *file = &call->machine->files.items[terminal.file];
    for (uint32_t end = call->count == 2 ? terminal.index + 1 : file->size; terminal.index < end;
         terminal.index++)
        show_value(call, arena_format(call->arena, "%s.%u", file->name, terminal.index), terminal,
                   is_immediate_unit);
    return true;
}

bool command_set_register(Call *call)
{
    Terminal terminal = {0};
    uint64_t value;
    if (!read_register(call, false, &terminal) ||
        !read_bits(call, call->words[2], MIN(terminal_width_bits(call->machine, terminal), 64), &value))
        return false;
    simulator_write(call->session->run.simulator, terminal, value);
    return true;
}

bool command_info_registers(Call *call)
{
    return show_file(call, false);
}

bool command_info_immediates(Call *call)
{
    return show_file(call, true);
}

bool command_info_ports(Call *call)
{
    UnitId id = machine_find_unit(call->machine, call->words[0]);
    if (id == NO_ID)
        return CALL_ERROR(call, "there is no '%s' among those of 'info funits'", call->words[0]);
    if (!require_registers(call))
        return false;
    ARRAY_EACH (port, call->machine->units.items[id].ports) {
        const char *name = call->machine->ports.items[*port].name;
        if (call->count == 1 || strcmp(name, call->words[1]) == 0)
            show_value(call, name, (Terminal){.kind = TERMINAL_PORT, .port = *port}, true);
    }
    return call->result.length || call->count == 1 ||
           CALL_ERROR(call, "there is no '%s' among those of 'info ports %s'", call->words[1],
                      call->words[0]);
}

bool command_info_segments(Call *call)
{
    const Run *run = &call->session->run;
    BusId bus = machine_find_bus(call->machine, call->words[0]);
    if (bus == NO_ID)
        return CALL_ERROR(call, "there is no '%s' among those of 'info busses'", call->words[0]);
    if (run->outcome.cycles &&
        (!run->last_cycle.instruction || run->last_cycle.number + 1 != run->outcome.cycles))
        return CALL_ERROR(call,
                          "a run at full speed keeps no buses; get there with 'kill; stepi %" PRIu64 "'",
                          run->outcome.cycles);
    const uint64_t *value = (const uint64_t[MACHINE_WORD_LIMIT]){0};
    for (uint32_t i = 0; run->outcome.cycles && i < run->last_cycle.instruction->moves.count; i++)
        if (run->last_cycle.instruction->moves.items[i].bus == bus && run->last_cycle.runs[i])
            value = run->last_cycle.values[i];
    uint32_t bits = call->machine->buses.items[bus].width_bits;
    if (bits > 64)
        show_words(call, value, bits);
    else
        text_format(&call->result, "%" PRId64, bits_sign_extend(*value, bits));
    return true;
}

static void list_name(Call *call, const char *name)
{
    text_format(&call->result, "%s%s", call->result.length ? " " : "", name);
}

static bool list_files(Call *call, bool is_immediate_unit)
{
    ARRAY_EACH (file, call->machine->files)
        if (file->is_immediate_unit == is_immediate_unit)
            list_name(call, file->name);
    return true;
}

bool command_info_regfiles(Call *call)
{
    return list_files(call, false);
}

bool command_info_iunits(Call *call)
{
    return list_files(call, true);
}

bool command_info_funits(Call *call)
{
    for (UnitId id = 0; id < call->machine->control_unit; id++)
        list_name(call, call->machine->units.items[id].name);
    return true;
}

bool command_info_busses(Call *call)
{
    ARRAY_EACH (bus, call->machine->buses)
        list_name(call, bus->name);
    return true;
}

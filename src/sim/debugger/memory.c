/* The commands that read and write data. In a file, a MAU is as many bytes as it needs, the high one first.
 */
#include "sim/debugger/values.h"
#include "sim/session/outputs.h"
#include "support/file.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

static const Symbol *find_data_symbol(Call *call, const char *name)
{
    const Symbol *symbol = code_find_symbol(call->session->program, SYMBOL_DATA, name);
    return symbol ? symbol
                  : code_find_symbol(call->session->program, SYMBOL_DATA,
                                     arena_format(call->arena, "_%s", name));
}

static bool report_unknown_label(Call *call, const char *name)
{
    return CALL_ERROR(call, "the program has no data label '%s'; keep it with 'ttacc -k %s'", name, name);
}

bool command_symbol_address(Call *call)
{
    const Symbol *symbol = find_data_symbol(call, call->words[0]);
    if (!symbol && !(symbol = code_find_symbol(call->session->program, SYMBOL_PROCEDURE, call->words[0])))
        return report_unknown_label(call, call->words[0]);
    text_format(&call->result, "%" PRIu64, symbol->address);
    return true;
}

static bool read_space(Call *call, const char *name, SpaceId *space)
{
    *space = machine_find_space(call->machine, name);
    return (*space != NO_ID && *space != machine_code_space(call->machine)) ||
           CALL_ERROR(call, "the machine has no data address space '%s'; see 'info proc mapping'", name);
}

static bool choose_only_space(Call *call, SpaceId *space)
{
    uint32_t count = 0;
    for (SpaceId id = 0; id < call->machine->spaces.count; id++)
        if (id != machine_code_space(call->machine) && count++ == 0)
            *space = id;
    return count == 1 || CALL_ERROR(call, "the machine has %u data address spaces: name one with /a", count);
}

/* An expression of C that is a pointer; or else one that has an address. */
static bool read_source_address(Call *call, const char *word, SpaceId *space, uint64_t *address)
{
    Value value;
    if (!expression_evaluate(call, word, &value))
        return false;
    bool is_pointer = value.type.kind == SOURCE_POINTER && value.home == HOME_NONE;
    if (!is_pointer && !value_require_address(call, &value))
        return false;
    *address = is_pointer ? value.bits : value.address;
    *space = *space != NO_ID ? *space : is_pointer ? value.target_space : value.space;
    return *space != NO_ID || choose_only_space(call, space);
}

/* `space` is NO_ID unless the user has named one. */
static bool read_base_address(Call *call, const char *word, SpaceId *space, uint64_t *address)
{
    if (isdigit((unsigned char)*word))
        return read_number(call, word, address) && (*space != NO_ID || choose_only_space(call, space));
    const Symbol *symbol = find_data_symbol(call, word);
    const SourceVariable *variable = scope_find(call, word);
    if (variable ? !symbol || variable->slot : !symbol && strpbrk(word, "&*([.>"))
        return read_source_address(call, word, space, address);
    if (!symbol || symbol->space == NO_ID)
        return report_unknown_label(call, word);
    *space = *space == NO_ID ? symbol->space : *space;
    *address = symbol->address;
    return true;
}

/* Offsets are in MAUs, whatever the type. */
static bool read_data_address(Call *call, const char *word, SpaceId *space, uint64_t *address)
{
    uint64_t total = 0, offset = 0;
    for (const char *base;
         !find_data_symbol(call, word) && (base = split_offset(call, word, &offset)) != word; word = base)
        total += offset;
    bool is_fine = read_base_address(call, word, space, address);
    *address += total;
    return is_fine;
}

static bool check_range(Call *call, SpaceId id, uint64_t address, uint64_t count, uint32_t unit_maus)
{
    const AddressSpace *space = &call->machine->spaces.items[id];
    if (address < space->min_address || address > space->max_address ||
        count > (space->max_address - address + 1) / unit_maus)
        return CALL_ERROR(call,
                          "the range from 0x%" PRIx64 " does not fit: '%s' holds 0x%" PRIx64 " to 0x%" PRIx64,
                          address, space->name, space->min_address, space->max_address);
    return count <= FILE_LIMIT_BYTES / unit_maus ||
           CALL_ERROR(call, "that is more than %d MAUs: take it in parts", FILE_LIMIT_BYTES);
}

static bool read_unit(Call *call, const char *word, uint32_t *size_maus)
{
    static const char *const units[] = {"b", "h", "w", "g"};
    for (uint32_t i = 0; i < COUNT_OF(units); i++)
        if (strcasecmp(word, units[i]) == 0)
            return (*size_maus = 1 << i);
    return CALL_ERROR(call, "/u takes b, h, w or g, for 1, 2, 4 or 8 MAUs, not '%s'", word);
}

static bool read_x_option(Call *call, const char **words, SpaceId *space, const char **path)
{
    if (strcasecmp(words[0], "/a") == 0)
        return read_space(call, words[1], space);
    if (strcasecmp(words[0], "/n") == 0)
        return read_number(call, words[1], &call->debugger->shown_count);
    if (strcasecmp(words[0], "/u") == 0)
        return read_unit(call, words[1], &call->debugger->shown_unit_maus);
    *path = words[1];
    return strcasecmp(words[0], "/f") == 0 ||
           CALL_ERROR(call, "x takes /a, /n, /u and /f before one address, not '%s'", words[0]);
}

static bool save_memory(Call *call, SpaceId space, uint64_t address, uint64_t size_maus, const char *path)
{
    uint32_t mau_bytes = space_mau_bytes(&call->machine->spaces.items[space]);
    uint8_t *bytes = ARENA_NEW(call->arena, uint8_t, size_maus *mau_bytes);
    for (uint64_t i = 0, mau = 0; i < size_maus; i++) {
        simulator_load(call->session->run.simulator, space, address + i, 1, &mau);
        for (uint32_t byte = mau_bytes; byte-- > 0; mau >>= 8)
            bytes[i * mau_bytes + byte] = (uint8_t)mau;
    }
    return file_check_output(path, session_inputs(call->session), call->session->diagnostics) &&
           file_write(path, bytes, size_maus * mau_bytes, call->session->diagnostics);
}

static bool show_memory(Call *call, SpaceId space, uint64_t address, uint64_t count, uint32_t unit_maus)
{
    uint32_t bits = unit_maus * call->machine->spaces.items[space].mau_bits;
    if (bits > 64)
        return CALL_ERROR(call, "that unit has %u bits, and at most 64 can be shown: choose a smaller /u",
                          bits);
    for (uint64_t i = 0, value = 0; i < count; i++) {
        simulator_load(call->session->run.simulator, space, address + i * unit_maus, unit_maus, &value);
        text_format(&call->result, "%s0x%0*" PRIx64, i ? " " : "", (int)(bits + 3) / 4, value);
    }
    return true;
}

bool command_x(Call *call)
{
    Debugger *debugger = call->debugger;
    const char **words = call->words, *path = NULL;
    SpaceId space = NO_ID;
    bool names_unit = false;
    for (; words[0] && words[1]; words += 2) {
        if (!read_x_option(call, words, &space, &path))
            return false;
        names_unit |= strcasecmp(words[0], "/u") == 0;
    }
    /* OpenASIP counts the MAUs of a file, whatever /u says. */
    if (path && debugger->options.follows_openasip)
        debugger->shown_unit_maus = 1;
    uint64_t address = debugger->shown_address, count = debugger->shown_count;
    uint32_t unit_maus = path && !names_unit ? 1 : debugger->shown_unit_maus;
    if (!*words && space == NO_ID && (space = debugger->shown_space) == NO_ID)
        return CALL_ERROR(call, "give an address or a data label");
    if ((*words && !read_data_address(call, *words, &space, &address)) ||
        !check_range(call, space, address, count, unit_maus))
        return false;
    debugger->shown_space = space;
    debugger->shown_address = address + count * unit_maus;
    return path ? save_memory(call, space, address, count * unit_maus, path)
                : show_memory(call, space, address, count, unit_maus);
}

bool command_load_data(Call *call)
{
    const char **words = call->words;
    SpaceId space = NO_ID;
    bool names_space = strcasecmp(words[0], "/a") == 0;
    if (names_space ? call->count < 4 : call->count > 3)
        return CALL_ERROR(call, "usage: load_data [/a SPACE] ADDRESS FILE [SIZE]");
    if (names_space && !read_space(call, words[1], &space))
        return false;
    words += names_space ? 2 : 0;
    Text contents = {.arena = call->arena};
    uint64_t address = 0;
    if (!read_data_address(call, words[0], &space, &address) ||
        !file_read(words[1], &contents, call->session->diagnostics))
        return false;
    uint32_t mau_bytes = space_mau_bytes(&call->machine->spaces.items[space]);
    uint64_t size_maus = contents.length / mau_bytes;
    if (words[2] && !read_number(call, words[2], &size_maus))
        return false;
    if (size_maus > contents.length / mau_bytes || (!words[2] && contents.length % mau_bytes))
        return CALL_ERROR(call, "'%s' has %zu bytes, and so ends too soon for MAUs of %u", words[1],
                          contents.length, mau_bytes);
    if (!check_range(call, space, address, size_maus, 1))
        return false;
    for (uint64_t i = 0; i < size_maus; i++) {
        uint64_t mau = 0;
        for (uint32_t byte = 0; byte < mau_bytes; byte++)
            mau = mau << 8 | (uint8_t)contents.bytes[i * mau_bytes + byte];
        simulator_store(call->session->run.simulator, space, address + i, 1, mau);
    }
    return true;
}

bool command_set_memory(Call *call)
{
    const char **words = call->words;
    SpaceId space = NO_ID;
    uint32_t unit_maus = 1;
    for (; words[0] && words[1] && (!strcasecmp(words[0], "/a") || !strcasecmp(words[0], "/u")); words += 2)
        if (!(strcasecmp(words[0], "/a") ? read_unit(call, words[1], &unit_maus)
                                         : read_space(call, words[1], &space)))
            return false;
    if (!words[0] || !words[1])
        return CALL_ERROR(call, "give an address, and then the values");
    uint64_t address = 0, count = call->count - (uint64_t)(words - call->words) - 1;
    if (!read_data_address(call, *words++, &space, &address) ||
        !check_range(call, space, address, count, unit_maus))
        return false;
    uint32_t width_bits = unit_maus * call->machine->spaces.items[space].mau_bits;
    if (width_bits > 64)
        return CALL_ERROR(call, "that unit has %u bits, and at most 64 can be set: choose a smaller /u",
                          width_bits);
    uint64_t *values = ARENA_NEW(call->arena, uint64_t, count);
    for (uint64_t i = 0; i < count; i++)
        if (!read_bits(call, words[i], width_bits, &values[i]))
            return false;
    for (uint64_t i = 0; i < count; i++)
        simulator_store(call->session->run.simulator, space, address + i * unit_maus, unit_maus, values[i]);
    return true;
}

/* Numbers, and places in the code: reading them, and showing them. */
#include "program/assembly.h"
#include "sim/debugger/debugger.h"
#include "support/bits.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static bool is_number(const char *word, uint64_t *number)
{
    char *end;
    errno = 0;
    *number = strtoull(word, &end, strncasecmp(word, "0x", 2) == 0 ? 16 : 10);
    return isdigit((unsigned char)*word) && !*end && !errno;
}

bool read_number(Call *call, const char *word, uint64_t *number)
{
    return is_number(word, number) ||
           CALL_ERROR(call, "'%s' is not a whole number, in decimal or after 0x", word);
}

bool read_bits(Call *call, const char *word, uint32_t width_bits, uint64_t *bits)
{
    bool is_negative = *word == '-';
    if (!read_number(call, word + is_negative, bits))
        return false;
    bool fits = *bits <= (is_negative ? bits_mask(width_bits - 1) + 1 : bits_mask(width_bits));
    *bits = (is_negative ? -*bits : *bits) & bits_mask(width_bits);
    return fits || CALL_ERROR(call, "%s does not fit in %u bits", word, width_bits);
}

const char *split_offset(Call *call, const char *word, uint64_t *offset)
{
    const char *sign = word + strlen(word);
    while (sign > word && *sign != '+' && *sign != '-')
        sign--;
    if (sign == word || !is_number(sign + 1, offset)) {
        *offset = 0;
        return word;
    }
    *offset = *sign == '-' ? -*offset : *offset;
    return arena_substring(call->arena, word, sign - word);
}

/* The user may leave out the folders. */
static bool is_on_line(const Instruction *instruction, const char *file, uint64_t line)
{
    ARRAY_EACH (move, instruction->moves)
        if (move->place.line == line && move->place.file && path_ends_in(move->place.file, file))
            return true;
    return false;
}

static void find_line_addresses(Call *call, const char *file, uint64_t line, IdArray *addresses)
{
    ARRAY_EACH (block, call->session->run.calls->map.blocks) {
        uint32_t address = block->first;
        while (address < block->end &&
               !is_on_line(&call->session->program->instructions.items[address], file, line))
            address++;
        if (address < block->end)
            ARRAY_PUSH(call->arena, *addresses, address);
    }
}

/* The first line from that one on that has code, within its function; else the line itself. */
static uint64_t line_with_code(const Call *call, const char *file, uint64_t line)
{
    uint64_t found = UINT64_MAX;
    for (uint32_t address = 0; address < call->session->program->instructions.count; address++) {
        const Origin *origin = &call->debugger->origins[address];
        if (origin->function && origin->function->first_line <= line && origin->place.line >= line &&
            origin->place.file && path_ends_in(origin->place.file, file))
            found = MIN(found, origin->place.line);
    }
    return found == UINT64_MAX ? line : found;
}

static bool read_line_addresses(Call *call, const char *word, const char *colon, IdArray *addresses)
{
    const char *file = arena_substring(call->arena, word, colon - word);
    uint64_t line;
    if (!read_number(call, colon + 1, &line))
        return false;
    find_line_addresses(call, file, line, addresses);
    if (!addresses->count)
        find_line_addresses(call, file, line_with_code(call, file, line), addresses);
    return addresses->count ||
           CALL_ERROR(call, "no instruction comes from %s; compile with -g, or try a line nearby", word);
}

static const Symbol *find_code_symbol(const Program *program, const char *name)
{
    const Symbol *symbol = code_find_symbol(program, SYMBOL_PROCEDURE, name);
    return symbol ? symbol : code_find_symbol(program, SYMBOL_CODE, name);
}

bool read_code_addresses(Call *call, const char *word, IdArray *addresses)
{
    const Program *program = call->session->program;
    uint64_t offset = 0;
    if (!find_code_symbol(program, word))
        word = split_offset(call, word, &offset);
    const Symbol *symbol = find_code_symbol(program, word);
    if (!symbol)
        symbol = find_code_symbol(program, arena_format(call->arena, "_%s", word));
    *addresses = (IdArray){0};
    if (!symbol && !offset && strchr(word, ':'))
        return read_line_addresses(call, word, strrchr(word, ':'), addresses);
    if (!symbol && !isdigit((unsigned char)*word))
        return CALL_ERROR(call, "the program has no function or code label '%s'; it may have been inlined",
                          word);
    uint64_t address = symbol ? symbol->address : 0;
    if (!symbol && !read_number(call, word, &address))
        return false;
    address += offset;
    if (address >= program->instructions.count)
        return CALL_ERROR(call, "there is no instruction %" PRIu64 ": the program has %u", address,
                          program->instructions.count);
    ARRAY_PUSH(call->arena, *addresses, address);
    return true;
}

static bool has_frame_record(const DebugInfo *info, const SourceFunction *function)
{
    ARRAY_EACH (variable, info->variables)
        if (variable->slot && variable->slot != NO_ID &&
            &info->functions.items[variable->function] == function)
            return true;
    return false;
}

bool read_stop_addresses(Call *call, const char *word, IdArray *addresses)
{
    const Program *program = call->session->program;
    const Origin *origins = call->debugger->origins;
    if (!read_code_addresses(call, word, addresses))
        return false;
    uint32_t *address = addresses->items;
    if (code_find_symbol(program, SYMBOL_PROCEDURE, word) &&
        has_frame_record(&program->debug, origins[*address].procedure))
        while (!origins[*address].place.line && *address + 1 < program->instructions.count)
            ++*address;
    return true;
}

const char *describe_code_address(Call *call, uint32_t address)
{
    const Program *program = call->session->program;
    const Calls *calls = call->session->run.calls;
    CodeRange function = calls->map.functions.items[calls->functions[address]];
    Place place = instruction_place(&program->instructions.items[address]);
    Text text = {.arena = call->arena};
    text_format(&text, "%u <%s+%u>", address, function.name, address - function.first);
    if (place.file && place.line)
        text_format(&text, " (%s:%u)", place.file, place.line);
    return text.bytes;
}

void print_instruction(Call *call, uint32_t address)
{
    Text text = {.arena = call->arena};
    assembly_format_instruction(call->machine, &call->session->program->instructions.items[address], &text);
    printf("%s: %s\n", describe_code_address(call, address), text_string(&text));
}

bool command_disassemble(Call *call)
{
    const Run *run = &call->session->run;
    uint32_t here = simulator_address(run->simulator);
    IdArray first = {&here, 1, 1}, last = {0};
    if (call->count == 0 && here == NO_ID)
        return CALL_ERROR(call, "the run has ended: say what to disassemble");
    if ((call->count > 0 && !read_code_addresses(call, call->words[0], &first)) ||
        (call->count > 1 && !read_code_addresses(call, call->words[1], &last)))
        return false;
    CodeRange range = run->calls->map.functions.items[run->calls->functions[first.items[0]]];
    if (last.count)
        range = (CodeRange){.first = first.items[0], .end = ARRAY_LAST(last) + 1};
    if (range.first >= range.end)
        return CALL_ERROR(call, "the range ends before it begins");
    for (uint32_t address = range.first; address < range.end; address++)
        print_instruction(call, address);
    return true;
}

bool require_calls(Call *call)
{
    return !call->session->run.has_missed_calls ||
           CALL_ERROR(call,
                      "calls were not followed: give -d, or 'setting call_history_length 100' before 'run'");
}

bool command_bt(Call *call)
{
    const Run *run = &call->session->run;
    uint32_t here = simulator_address(run->simulator), number = 0;
    if (!require_calls(call))
        return false;
    if (here != NO_ID)
        printf("#%u %s\n", number++, describe_code_address(call, here));
    uint64_t limit = call->debugger->settings[SETTING_CALL_HISTORY];
    for (uint32_t depth = run->calls->stack.count; depth-- > 0 && (!limit || number <= limit);)
        printf("#%u %s\n", number++,
               describe_code_address(call, run->calls->arcs.items[run->calls->stack.items[depth].arc].site));
    return true;
}

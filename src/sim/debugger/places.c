/* Numbers, and places in the code: reading them, and showing them. */
#include "program/assembly.h"
#include "sim/debugger/debugger.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

bool read_number(Call *call, const char *word, uint64_t *number)
{
    char *end;
    errno = 0;
    *number = strtoull(word, &end, strncasecmp(word, "0x", 2) == 0 ? 16 : 10);
    return (isdigit((unsigned char)*word) && !*end && !errno) ||
           CALL_ERROR(call, "'%s' is not a whole number, in decimal or after 0x", word);
}

/* The user may leave out the folders. */
static bool is_on_line(const Instruction *instruction, const char *file, uint64_t line)
{
    ARRAY_EACH (move, instruction->moves) {
        const char *path = move->place.file;
        if (move->place.line != line || !path || strlen(path) < strlen(file))
            continue;
        const char *tail = path + strlen(path) - strlen(file);
        if (strcmp(tail, file) == 0 && (tail == path || tail[-1] == '/'))
            return true;
    }
    return false;
}

static bool read_line_addresses(Call *call, const char *word, const char *colon, IdArray *addresses)
{
    const char *file = arena_substring(call->arena, word, colon - word);
    uint64_t line;
    if (!read_number(call, colon + 1, &line))
        return false;
    ARRAY_EACH (block, call->session->run.calls->map.blocks) {
        uint32_t address = block->first;
        while (address < block->end &&
               !is_on_line(&call->session->program->instructions.items[address], file, line))
            address++;
        if (address < block->end)
            ARRAY_PUSH(call->arena, *addresses, address);
    }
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
    const Symbol *symbol = find_code_symbol(program, word);
    if (!symbol)
        symbol = find_code_symbol(program, arena_format(call->arena, "_%s", word));
    *addresses = (IdArray){0};
    if (!symbol && strchr(word, ':'))
        return read_line_addresses(call, word, strrchr(word, ':'), addresses);
    if (!symbol && !isdigit((unsigned char)*word))
        return CALL_ERROR(call, "the program has no function or code label '%s'; it may have been inlined",
                          word);
    uint64_t address = symbol ? symbol->address : 0;
    if (!symbol && !read_number(call, word, &address))
        return false;
    if (address >= program->instructions.count)
        return CALL_ERROR(call, "there is no instruction %" PRIu64 ": the program has %u", address,
                          program->instructions.count);
    ARRAY_PUSH(call->arena, *addresses, address);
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

bool command_bt(Call *call)
{
    const Run *run = &call->session->run;
    uint32_t here = simulator_address(run->simulator), number = 0;
    if (run->has_missed_calls)
        return CALL_ERROR(
            call, "calls were not followed: give -d, or 'setting call_history_length 100' before 'run'");
    if (here != NO_ID)
        printf("#%u %s\n", number++, describe_code_address(call, here));
    uint64_t limit = call->debugger->settings[SETTING_CALL_HISTORY];
    for (uint32_t depth = run->calls->stack.count; depth-- > 0 && (!limit || number <= limit);)
        printf("#%u %s\n", number++,
               describe_code_address(call, run->calls->arcs.items[run->calls->stack.items[depth].arc].site));
    return true;
}

#include "sim/code_map.h"

#include <stdlib.h>
#include <string.h>

/* At one address, a procedure comes before its labels. */
static int compare_symbols(const void *first, const void *second)
{
    const Symbol *a = *(const Symbol *const *)first, *b = *(const Symbol *const *)second;
    if (a->address != b->address)
        return a->address < b->address ? -1 : 1;
    if (a->kind != b->kind)
        return a->kind == SYMBOL_PROCEDURE ? -1 : 1;
    return (a > b) - (a < b);
}

static void begin_range(Arena *arena, CodeRangeArray *ranges, const char *name, uint32_t address,
                        uint32_t end)
{
    if (ranges->count == 0 && address > 0)
        ARRAY_PUSH(arena, *ranges, (CodeRange){"(start)", 0, end});
    if (ranges->count && ARRAY_LAST(*ranges).first == address)
        return;
    if (ranges->count)
        ARRAY_LAST(*ranges).end = address;
    if (address < end)
        ARRAY_PUSH(arena, *ranges, (CodeRange){name, address, end});
}

CodeMap code_map_create(Arena *arena, const Program *program)
{
    uint32_t end = program->instructions.count;
    ARRAY(const Symbol *) symbols = {0};
    ARRAY_EACH (symbol, program->symbols)
        if (symbol->kind != SYMBOL_DATA && symbol->address < end)
            ARRAY_PUSH(arena, symbols, symbol);
    if (symbols.count)
        qsort(symbols.items, symbols.count, sizeof *symbols.items, compare_symbols);

    CodeMap map = {0};
    ARRAY_EACH (symbol, symbols) {
        if ((*symbol)->kind == SYMBOL_PROCEDURE)
            begin_range(arena, &map.functions, (*symbol)->name, (*symbol)->address, end);
        begin_range(arena, &map.blocks, (*symbol)->name, (*symbol)->address, end);
    }
    begin_range(arena, &map.functions, NULL, end, end);
    begin_range(arena, &map.blocks, NULL, end, end);
    return map;
}

uint32_t code_ranges_find(CodeRangeArray ranges, uint64_t address)
{
    uint32_t low = 0, high = ranges.count;
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        if (ranges.items[middle].end <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low < ranges.count ? low : NO_ID;
}

Place instruction_place(const Instruction *instruction)
{
    Place place = NOWHERE;
    ARRAY_EACH (move, instruction->moves) {
        if (move->place.line && move->destination.kind == TERMINAL_PORT &&
            move->destination.operation != NO_ID)
            return move->place;
        if (move->place.line && !place.line)
            place = move->place;
    }
    return place;
}

const Symbol *code_find_symbol(const Program *program, SymbolKind kind, const char *name)
{
    ARRAY_EACH (symbol, program->symbols)
        if (symbol->kind == kind && !strcmp(symbol->name, name))
            return symbol;
    return NULL;
}

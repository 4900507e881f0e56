/* Which function, block and source line each instruction belongs to. */
#ifndef SIM_CODE_MAP_H
#define SIM_CODE_MAP_H
#include "program/program.h"

typedef struct {
    const char *name;
    uint32_t first, end; /* addresses; `end` is one past the last */
} CodeRange;
typedef ARRAY(CodeRange) CodeRangeArray;

/* Each list covers all the code, by rising address. Code before the first procedure is named "(start)".
 * A block begins at each code label and procedure. */
typedef struct {
    CodeRangeArray functions, blocks;
} CodeMap;

CodeMap code_map_create(Arena *arena, const Program *program);
/* The position of the range that holds the address, or NO_ID. */
uint32_t code_ranges_find(CodeRangeArray ranges, uint64_t address);
/* Of the instruction's first move that has one, a trigger if possible; or NOWHERE. */
Place instruction_place(const Instruction *instruction);
/* The operation that the move triggers, or NULL. */
static inline const Operation *move_started_operation(const Machine *machine, const Move *move)
{
    return move->destination.kind == TERMINAL_PORT && move->destination.operation != NO_ID
               ? &machine->operations.items[move->destination.operation]
               : NULL;
}
/* Whether it triggers an operation that has one of the flags. */
static inline bool move_starts(const Machine *machine, const Move *move, uint32_t flags)
{
    const Operation *operation = move_started_operation(machine, move);
    return operation && operation->flags & flags;
}
/* The first symbol of that kind and name, or NULL. */
const Symbol *code_find_symbol(const Program *program, SymbolKind kind, const char *name);
#endif

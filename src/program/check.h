/* What the parts of the checker share. */
#ifndef PROGRAM_CHECK_H
#define PROGRAM_CHECK_H
#include "program/binding.h"
#include "program/checker.h"

typedef struct {
    Arena *arena;
    const Program *program;
    const Machine *machine;
    Diagnostics *diagnostics;
    uint32_t error_count;
    Map reported; /* the addresses that have had their error */
} Checker;

/* `move` may be NULL. Reports one error an instruction, and only the first few. */
void checker_report(Checker *checker, uint32_t address, const Move *move, const char *format, ...)
    __attribute__((format(printf, 4, 5)));
const char *checker_move_text(const Checker *checker, const Move *move);
/* The operation that the move starts, or NULL. */
const UnitOperation *move_started_operation(const Machine *machine, const Move *move);
/* Whether the move has a guard that can be false. */
bool move_is_conditional(const Machine *machine, const Move *move);

/* check_loadable.c */
const char *check_and_bind(Arena *arena, const Machine *machine, const Instruction *instruction,
                           InstructionBinding *binding);
/* check_instruction.c: the rules within one cycle. */
/* Whether some move surely writes the port when `guard` holds. */
bool instruction_feeds_port(const Machine *machine, const Instruction *instruction, PortId port,
                            GuardId guard);
void check_instruction(Checker *checker, uint32_t address, const InstructionBinding *binding);
#endif

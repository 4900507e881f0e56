/* What the parts of the checker share. */
#ifndef PROGRAM_CHECK_CHECK_H
#define PROGRAM_CHECK_CHECK_H
#include "program/binding.h"
#include "program/check/flow.h"
#include "program/checker.h"

typedef struct {
    Arena *arena;
    const Program *program;
    const Machine *machine;
    Diagnostics *diagnostics;
    uint32_t error_count, warning_count;
    Map reported; /* the addresses that have had their error */
} Checker;

/* `move` may be NULL. Reports one error an instruction, and only the first few. */
void checker_report(Checker *checker, uint32_t address, const Move *move, const char *format, ...)
    __attribute__((format(printf, 4, 5)));
void checker_warn(Checker *checker, uint32_t address, const Move *move, const char *message);
/* Whether further errors would go unreported. */
bool checker_is_full(const Checker *checker);
const char *checker_move_text(const Checker *checker, const Move *move);

/* moves.c */
/* The operation that the move starts, or NULL. */
const UnitOperation *move_started_operation(const Machine *machine, const Move *move);
/* Whether the move has a guard that can be false. */
bool move_is_conditional(const Machine *machine, const Move *move);
/* Whether it starts a jump, a call or a branch; one that tests no operand; and one that has no guard either.
 */
bool move_transfers_control(const Machine *machine, const Move *move);
bool move_jumps_if_executed(const Machine *machine, const Move *move);
bool move_surely_jumps(const Machine *machine, const Move *move);
/* When the operation that it starts delivers to the port; 0 if there is no such result. */
uint32_t move_result_latency(const Machine *machine, const Move *move, PortId port);

/* How much later a guard sees a port than a move does. */
static inline uint32_t port_guard_delay_cycles(const Machine *machine)
{
    return machine->guard_latency_cycles ? machine->guard_latency_cycles - 1 : 0;
}

/* The groups of rules, a file each. The first returns NULL or the problem, and the others take it as met. */
const char *check_and_bind(Arena *arena, const Machine *machine, const Instruction *instruction,
                           InstructionBinding *binding);
void check_instruction(Checker *checker, uint32_t address, const InstructionBinding *binding);
void check_control(Checker *checker, const Flow *flow);
void check_pipelines(Checker *checker, const Flow *flow);
void check_results(Checker *checker, const Flow *flow);
void check_stores(Checker *checker, const Flow *flow);
#endif

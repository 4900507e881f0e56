/* A plain simulator that does each cycle's steps one after the other. It shares nothing with src/sim, so it
 * can judge it. It knows the operations of random_case.h, on one space of bytes. */
#ifndef TESTS_SIM_REFERENCE_H
#define TESTS_SIM_REFERENCE_H
#include "program/program.h"
#include "support/text.h"

enum { REFERENCE_HORIZON_CYCLES = 8 };

typedef struct {
    uint64_t cycle, value;
    PortId port;
} ReferenceResult;

typedef struct {
    uint64_t cycle;
    UnitId unit;
    const UnitOperation *timing;
} ReferenceTrigger;

typedef struct {
    Arena *arena;
    const Program *program;
    uint64_t cycles, address;
    bool has_ended, has_faulted;
    Text output;
    uint64_t **registers, *ports;
    uint8_t *memory;        /* from address 0 */
    uint64_t **move_counts; /* by address and position */
    uint64_t *taken_counts;

    bool *checks_unit;
    bool *guard_history[REFERENCE_HORIZON_CYCLES]; /* the terms as a cycle begins, modulo the horizon */
    ARRAY(ReferenceResult) results;
    ARRAY(ReferenceTrigger) triggers;
    uint64_t jump_target, jump_cycle; /* the last delay slot */
    bool is_jumping;
    uint64_t loop_turns, loop_length, loop_cycle;
} Reference;

Reference reference_create(Arena *arena, const Program *program);
void reference_run(Reference *reference, uint64_t cycle_limit);
#endif

/* Runs the operations of OSAL modules by plug-in or by first DAG, and the built-in vector ones: all ids from
 * BASE_OPERATION_COUNT on. Operands come and go as words (machine/words.h). */
#ifndef MACHINE_BEHAVIOUR_H
#define MACHINE_BEHAVIOUR_H
#include "machine/machine.h"

/* What a behaviour needs of the simulator: the base operations that `operation_evaluate` does not take, and
 * the loads and stores of vectors, run as if the same unit had triggered them now. A plug-in's memory
 * accesses, output and cycle count come as the base loads and stores, `stdout` and `ecc`. Returns NULL or a
 * fault. */
typedef struct {
    void *context;
    const char *(*execute)(void *context, OperationId operation, const uint64_t *inputs, uint64_t *outputs);
    const Unit *unit;
} BehaviourHost;

/* The plug-ins and operation state of one unit in one run. */
typedef struct UnitBehaviour UnitBehaviour;

UnitBehaviour *behaviour_create(const Machine *machine, BehaviourHost host);
/* Accepts NULL. */
void behaviour_destroy(UnitBehaviour *behaviour);
/* Call it before the run, for each operation that the program triggers in the unit. Builds and loads plug-ins
 * as needed. Fails if the operation, or one in its DAG, has no behaviour. */
bool behaviour_prepare(UnitBehaviour *behaviour, OperationId operation, Diagnostics *diagnostics);
/* As `operation_evaluate`, but `port_bits` has the outputs' widths too, after the inputs'. A fault's text
 * lasts until the next call. */
const char *behaviour_execute(UnitBehaviour *behaviour, OperationId operation, const uint64_t *inputs,
                              const uint32_t *port_bits, uint64_t *outputs);
/* Lets clocked state catch up with `cycles` cycle ends. Calling it only just before `behaviour_execute` is
 * enough. */
void behaviour_advance(UnitBehaviour *behaviour, uint64_t cycles);
#endif

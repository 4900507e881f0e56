/* The base operation that computes what a chain does. They are compared on samples, which is enough for a
 * proposal: the compiler selects each by its own rules. */
#ifndef REPORT_TWINS_H
#define REPORT_TWINS_H
#include "machine/machine.h"

/* On words of the machine. */
uint64_t twin_evaluate(const Machine *machine, OperationId operation, const uint64_t *inputs);
/* One that no unit has, and that takes the function's inputs in any order; or NO_ID. */
OperationId twin_find(const Machine *machine, uint32_t input_count,
                      uint64_t (*function)(const void *context, const uint64_t *inputs), const void *context);
#endif

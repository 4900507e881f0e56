/* The floating-point half of `operation_evaluate`. */
#ifndef MACHINE_EVALUATE_FLOAT_H
#define MACHINE_EVALUATE_FLOAT_H
#include "machine/operation.h"

/* `port_bits` is the width of the first input's port. */
uint64_t evaluate_float(OperationId operation, const uint64_t inputs[3], uint32_t port_bits);
#endif

/* The results of the base operations that only compute, bit for bit as OpenASIP's simulator has them. */
#ifndef MACHINE_EVALUATE_H
#define MACHINE_EVALUATE_H
#include "machine/operation.h"

/* Whether `operation_evaluate` takes it: a base operation with no memory access, control flow or state. */
bool operation_is_evaluable(OperationId operation);

/* `inputs` are the ports' contents, zero above their widths. `input_bits` are the ports' widths, which some
 * results depend on (`min`, `shr`, `cif`; `addf` works on doubles in 64-bit ports); NULL stands for ports of
 * 32 bits, or 64 for an operand of 64. `outputs` are as a 64-bit port would hold them: cut them to the real
 * one. Returns NULL, or a constant string that names the fault, such as "division by zero". */
const char *operation_evaluate(OperationId operation, const uint64_t *inputs, const uint32_t *input_bits,
                               uint64_t *outputs);
#endif

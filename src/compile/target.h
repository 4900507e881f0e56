/* What a machine can compute and what that costs, as the optimiser and the selector see it.
 *
 * An operation on words goes by the name of its 32-bit form, here called its generic name, whatever the word.
 */
#ifndef COMPILE_TARGET_H
#define COMPILE_TARGET_H
#include "compile/compile.h"
#include "shim/codegen.h"

typedef struct {
    const Machine *machine;
    SpaceId default_space;
    const bool **usable; /* by space, then by operation */
    bool optimises_for_size;
    uint32_t register_count;
    uint32_t width_moves; /* that can usefully run in one cycle */
    ShimTarget description;
    LLVMTargetMachineRef generator;
} Target;

/* Sets all but `description` and `generator`. The machine has a default data space. */
void target_survey(Arena *arena, const Machine *machine, Target *target);
/* Sets the rest. The target must not move afterwards. */
void target_open(Target *target, Abi abi, OptimisationLevel level, bool unrolls);
void target_close(Target *target);

/* The operation of the word's width for a generic name, or NO_ID; and the reverse. */
OperationId target_word_operation(const Target *target, OperationId generic);
OperationId target_generic_operation(const Target *target, OperationId operation);
/* False for NO_ID. A load or store must be on the default space. */
bool target_can_use(const Target *target, OperationId operation);
bool target_has(const Target *target, OperationId generic);
bool target_can_multiply(const Target *target);
/* Of the fastest unit that has it. */
uint32_t target_latency_cycles(const Target *target, OperationId operation);
uint32_t target_unit_count(const Target *target, OperationId operation);
bool target_is_short_immediate(const Target *target, int64_t value);

typedef enum { ACCESS_STORE, ACCESS_LOAD_SIGNED, ACCESS_LOAD_UNSIGNED } AccessKind;
/* The load or store of one value in the machine's byte order, with or without an offset; or NO_ID. */
OperationId target_find_access(const Target *target, SpaceId space, AccessKind kind, uint32_t size_bytes,
                               bool adds_offset);

/* The simple operations that the machine could do in that many cycles. */
double target_work_in(const Target *target, double cycles);
/* About how many simple operations the IR instruction becomes: how many run, and how many stand in the code.
 */
uint32_t target_instruction_work(const Target *target, LLVMValueRef instruction);
uint32_t target_instruction_size(const Target *target, LLVMValueRef instruction);
/* About how long its result takes. */
uint32_t target_instruction_cycles(const Target *target, LLVMValueRef instruction);
#endif

/* Lifts a region to one LLVM function. Within a block, and round a loop of one block, slots are SSA values;
 * between blocks they are in the slot array, where the interpreter expects them. */
#ifndef SIM_LIFT_LIFT_H
#define SIM_LIFT_LIFT_H
#include "sim/translator/region.h"

#include <llvm-c/Core.h>

typedef LLVMValueRef Value;

/* A block whose phis gather what its predecessors pass. */
typedef struct {
    LLVMBasicBlockRef block;
    Value phis[3];
} Join;

typedef struct {
    const Region *region;
    LLVMContextRef context;
    LLVMModuleRef module;
    LLVMBuilderRef builder;
    Value function, frame, slots;
    Value *bases; /* by SpaceId: where address 0 would be */
    Join *heads;  /* by position; each takes the budget */
    Join leave;   /* takes the budget and the block to return */

    /* Of the block that is being lifted. */
    const Block *block;
    Value budget;  /* with the block paid for */
    Value *values; /* by slot; NULL if it has not been loaded. An integer of 1, 32 or 64 bits */
    IdArray known;
    Value arguments[OPERATION_WORD_LIMIT]; /* of the coming STEP_HOST or STEP_VECTOR */
    Value results; /* of the last, as a vector of words; NULL if they are in the host's array */
    bool defers_stores;
    Join fault; /* takes the step's position and the detail; made on first use */
} Lift;

LLVMModuleRef lift_region(const Region *region, const char *name);
/* Any step but the last of a block. */
void lift_step(Lift *lift, const Step *step);
Value lift_pure(Lift *lift, const Step *step);
/* The results of a built-in vector operation on `arguments`; NULL if only the evaluator can compute it. */
Value lift_vector(Lift *lift, const Operation *operation);

Value lift_read(Lift *lift, Slot slot);
/* The value must fit, unless it is meant to be cut. */
Value lift_read_as(Lift *lift, Slot slot, uint32_t bits);
void lift_write(Lift *lift, Slot slot, Value value);
void lift_store_slot(Lift *lift, Slot slot, Value value);
/* Of an integer of 1, 32 or 64 bits, the one that holds the slot. */
uint32_t lift_slot_bits(const Lift *lift, Slot slot);

LLVMTypeRef lift_type(const Lift *lift, uint32_t bits);
Value lift_number(const Lift *lift, uint32_t bits, uint64_t value);
/* Cuts or zero-extends. */
Value lift_resize(Lift *lift, Value value, uint32_t bits);
Value lift_pointer(const Lift *lift, const void *address);
Value lift_offset(Lift *lift, Value pointer, size_t bytes);
void lift_increase(Lift *lift, Value counter, Value amount);
Value lift_intrinsic(Lift *lift, const char *name, Value *arguments, uint32_t count);
Value lift_call(Lift *lift, void (*function)(void), LLVMTypeRef result, Value *arguments, uint32_t count);

LLVMBasicBlockRef lift_new_block(Lift *lift);
Join lift_new_join(Lift *lift, const LLVMTypeRef *types, uint32_t count);
/* Passes the values from the current block, and returns the block to branch to. */
LLVMBasicBlockRef lift_pass(Lift *lift, Join join, const Value *values);
void lift_branch(Lift *lift, Value condition, LLVMBasicBlockRef if_true, LLVMBasicBlockRef if_false,
                 uint64_t true_weight, uint64_t false_weight);
/* Goes on in a new block, unless the condition holds. */
void lift_leave_if(Lift *lift, Value condition, LLVMBasicBlockRef rare);
#endif

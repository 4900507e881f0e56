/* What the files of the lifter share. It builds the code of one work-item; src/guest/gpu does the rest. */
#ifndef GUEST_MAXWELL_LIFTER_H
#define GUEST_MAXWELL_LIFTER_H
#include "guest/gpu/gpu.h"
#include "guest/maxwell/graph.h"
#include "support/bits.h"

/* A generic address in one of these 16 MiB is shared or local memory. They lie where no machine has its data,
 * its heap or its stack: at neither end of an address space. */
#define MAXWELL_SHARED_WINDOW 0xa6000000U
#define MAXWELL_LOCAL_WINDOW 0xa7000000U
#define MAXWELL_WINDOW_MASK 0xff000000U

enum { MAXWELL_LANES = 32 };
/* LDC.IL: the upper half of the address is added to the number of the bank. */
enum { MAXWELL_LINEAR_INDEX = 1 };
enum { COMPARE_LESS = 1, COMPARE_EQUAL = 2, COMPARE_GREATER = 4, COMPARE_UNORDERED = 8 };
typedef enum { ROUND_NEAREST, ROUND_DOWN, ROUND_UP, ROUND_ZERO } MaxwellRounding;

/* A work-item's state. Registers come first, by their numbers. Those from STATE_PREDICATE on are i1, the rest
 * i32. */
typedef enum {
    STATE_CARRY = MAXWELL_RZ, /* IADD3 can carry more than 1 */
    STATE_TABLE_OFFSET,       /* of the last LDC that read a jump table */
    STATE_BARRIER_RESULT,
    STATE_CALL_DEPTH,
    STATE_PREDICATE,
    STATE_ZERO = STATE_PREDICATE + MAXWELL_PT,
    STATE_SIGN,
    STATE_OVERFLOW,
    STATE_IN_WINDOW, /* the low word of the address that LEA is building */
    STATE_BARRIER_PREDICATE,
    STATE_COUNT
} MaxwellState;

typedef struct {
    const MaxwellCode *code;
    const Ir *ir;
    Gpu *gpu;
    IrValue *globals; /* by section of data; made on first use */
    IrValue state[STATE_COUNT];
    IrValue setup; /* the branch that ends the entry block */
    uint32_t private_bytes, reserved_shared_bytes;
    bool has_shared_window, has_local_window, checks_stack;
    MaxwellInstruction instruction; /* the one being lifted */
} MaxwellLifter;

/* Why the instruction cannot be lifted, or NULL. */
const char *maxwell_refusal(const MaxwellCode *code, const MaxwellInstruction *instruction);
/* The code must have given no error and no refusal. */
void maxwell_lift_kernel(const MaxwellCode *code, const Ir *ir, IrValue *globals);
/* Follows the flow from the builder's place to every end. */
void maxwell_lift_flow(MaxwellLifter *lifter);
/* One instruction that does not change the flow, whatever its guard. */
void maxwell_lift_instruction(MaxwellLifter *lifter);

/* Shorthand wherever a `lifter` is in scope. A name that ends in _WITH takes a constant on the right. */
#define MODIFIER(name) (lifter->instruction.modifiers[MODIFIER_##name])
#define OPERAND(role) (&lifter->instruction.operands[ROLE_##role])
#define SOURCE(role) maxwell_source(lifter, ROLE_##role)
#define WORD(value) ir_i32(lifter->ir, value)
#define TRUTH(value) ir_constant(lifter->ir->i1, (value) != 0)
#define BINARY(opcode, left, right) ir_binary(lifter->ir, LLVM##opcode, left, right)
#define BINARY_WITH(opcode, left, right) ir_binary_constant(lifter->ir, LLVM##opcode, left, right)
#define COMPARE(predicate, left, right) ir_compare(lifter->ir, LLVMInt##predicate, left, right)
#define COMPARE_WITH(predicate, left, right) ir_compare_constant(lifter->ir, LLVMInt##predicate, left, right)
#define SELECT(condition, if_true, if_false) ir_select(lifter->ir, condition, if_true, if_false)
#define NOT(value) ir_not(lifter->ir, value)
#define RESIZE(value, width_bits) ir_resize(lifter->ir, value, width_bits)
#define EXTEND(value, width_bits, is_signed)                                                                 \
    ((is_signed) ? ir_resize_signed : ir_resize)(lifter->ir, value, width_bits)
#define FIELD(value, low_bit, width_bits) ir_field(lifter->ir, value, low_bit, width_bits)
#define INTRINSIC(name, ...) ir_intrinsic(lifter->ir, name, IR_VALUES(__VA_ARGS__))

/* Operands and flags: operands.c */

IrValue maxwell_get(MaxwellLifter *lifter, MaxwellState state);
void maxwell_set(MaxwellLifter *lifter, MaxwellState state, IrValue value);
/* A number from MAXWELL_RZ on reads as zero, and writing to it does nothing. */
IrValue maxwell_register(MaxwellLifter *lifter, unsigned number);
void maxwell_set_register(MaxwellLifter *lifter, unsigned number, IrValue value);
IrValue maxwell_predicate(MaxwellLifter *lifter, const MaxwellOperand *operand);
/* An i32, or a predicate's i1; inverted if the operand says so, but not negated. An absent operand is 0. */
IrValue maxwell_source(MaxwellLifter *lifter, MaxwellRole role);
/* An i64, from a pair of registers or constants. */
IrValue maxwell_wide_source(MaxwellLifter *lifter, MaxwellRole role);
/* Writes an i32 or i64 to the result's registers, and with .CC sets the flags by its zero and sign. */
void maxwell_result(MaxwellLifter *lifter, IrValue value);
void maxwell_set_predicate(MaxwellLifter *lifter, MaxwellRole role, IrValue value);
/* Joins a comparison with the source predicate. */
IrValue maxwell_combine(MaxwellLifter *lifter, IrValue truth);
/* Combines a comparison, and writes it to the result or to both predicates. */
void maxwell_truth_result(MaxwellLifter *lifter, IrValue truth);
/* One of MAXWELL_CONDITIONS. */
IrValue maxwell_test_flags(MaxwellLifter *lifter, unsigned condition);
IrValue maxwell_compare(MaxwellLifter *lifter, unsigned comparison, bool is_signed, IrValue left,
                        IrValue right);
/* A signed integer, kept within the range of a narrower type. */
IrValue maxwell_clamp(MaxwellLifter *lifter, IrValue value, unsigned width_bits, bool is_signed);
/* Goes on in a new block, which is reached only if the condition holds. Returns the block for the other case.
 */
LLVMBasicBlockRef maxwell_branch_if(MaxwellLifter *lifter, IrValue condition);
/* Branches to the block, and goes on there. */
void maxwell_rejoin(MaxwellLifter *lifter, LLVMBasicBlockRef block);
void maxwell_trap_unless(MaxwellLifter *lifter, IrValue condition, uint32_t kind);
/* A call that the optimiser may merge, move and drop. */
IrValue maxwell_call_pure(MaxwellLifter *lifter, const char *name, LLVMTypeRef result, IrValue *arguments,
                          size_t count);

/* Constant banks: constants.c */

/* Where LDC.IL reads. It traps if no bank is there. */
IrValue maxwell_linear_constant(MaxwellLifter *lifter, const MaxwellOperand *operand);
const char *maxwell_constant_refusal(const MaxwellCode *code, const MaxwellOperand *operand,
                                     unsigned size_bytes);
/* Of at most 32 bits, `extra_bytes` past the operand. */
IrValue maxwell_constant(MaxwellLifter *lifter, const MaxwellOperand *operand, unsigned extra_bytes,
                         unsigned width_bits);
/* Defines the container's variables for C, unless that is done. */
void maxwell_share_variables(MaxwellLifter *lifter);
/* How many bytes of arguments code without a cubin must be given for the operand. */
uint32_t maxwell_arguments_needed(const MaxwellCode *code, const MaxwellOperand *operand,
                                  unsigned size_bytes);
enum { MAXWELL_SHARED_WINDOW_OFFSET = 0, MAXWELL_LOCAL_WINDOW_OFFSET = 4 }; /* in bank 0 */

/* Floats, as integers of 16, 32 or 64 bits: floats.c */

/* With the operand's absolute value and negation, and flushed if the instruction says so. */
IrValue maxwell_float_source(MaxwellLifter *lifter, MaxwellRole role, unsigned width_bits);
IrValue maxwell_float_signs(MaxwellLifter *lifter, const MaxwellOperand *operand, IrValue bits);
IrValue maxwell_flush(MaxwellLifter *lifter, IrValue bits);
/* As a float or double; a half is widened. */
IrValue maxwell_real(MaxwellLifter *lifter, IrValue bits);
IrValue maxwell_real_bits(MaxwellLifter *lifter, IrValue real);
IrValue maxwell_float_convert(MaxwellLifter *lifter, IrValue bits, unsigned width_bits,
                              MaxwellRounding rounding);
IrValue maxwell_float_from_integer(MaxwellLifter *lifter, IrValue integer, bool is_signed,
                                   unsigned width_bits, MaxwellRounding rounding);
/* a * b + c with one rounding, the instruction's; `b` or `c` may be NULL. */
IrValue maxwell_fused(MaxwellLifter *lifter, IrValue a, IrValue b, IrValue c);
/* Flushes and saturates as the instruction says. */
IrValue maxwell_float_finish(MaxwellLifter *lifter, IrValue bits);
/* Finishes a float, writes it and sets the flags. */
void maxwell_float_result(MaxwellLifter *lifter, IrValue bits);
IrValue maxwell_float_compare(MaxwellLifter *lifter, IrValue left, IrValue right);

/* Products: products.c */

/* XMAD's sum, and IADD3.RS's, as calls that maxwell_join_products replaces. */
IrValue maxwell_half_product(MaxwellLifter *lifter);
IrValue maxwell_shifted_sum(MaxwellLifter *lifter, IrValue a, IrValue b, IrValue c);
/* XMAD's two terms. */
void maxwell_half_product_terms(MaxwellLifter *lifter, IrValue terms[2]);
/* `function` must be in SSA form. */
void maxwell_join_products(MaxwellLifter *lifter, IrValue function);

/* The families of instructions, each in its lift_ file */

void maxwell_lift_integer(MaxwellLifter *lifter);
void maxwell_lift_bits(MaxwellLifter *lifter);
void maxwell_lift_video(MaxwellLifter *lifter);
void maxwell_lift_float(MaxwellLifter *lifter);
void maxwell_lift_halves(MaxwellLifter *lifter);
void maxwell_lift_conversion(MaxwellLifter *lifter);
void maxwell_lift_memory(MaxwellLifter *lifter);
void maxwell_lift_group(MaxwellLifter *lifter);
const char *maxwell_group_refusal(const MaxwellCode *code, const MaxwellInstruction *instruction);
/* Whether the low word of a generic address is that of shared or local memory. */
IrValue maxwell_in_window(MaxwellLifter *lifter, IrValue low_word);
/* Shared bytes that the instruction needs for itself. */
uint32_t maxwell_shared_scratch(const MaxwellInstruction *instruction);
#endif

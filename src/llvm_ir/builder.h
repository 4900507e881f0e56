/* Short ways to build IR through llvm-c. The builder folds constants, so a helper may return one. */
#ifndef LLVM_IR_BUILDER_H
#define LLVM_IR_BUILDER_H
#include "support/array.h"

#include <llvm-c/Core.h>

typedef LLVMValueRef IrValue;

typedef struct {
    LLVMContextRef context;
    LLVMModuleRef module;
    LLVMBuilderRef builder;
    LLVMTypeRef void_type, i1, i8, i16, i32, i64, f32, f64, pointer;
    LLVMTypeRef address; /* the integer as wide as a pointer */
    bool big_endian;     /* the machine's order */
} Ir;

/* The module must have its data layout. */
Ir ir_open(LLVMModuleRef module);
void ir_close(Ir *ir);

/* Expands to an array and its length, for the calls that take both. Evaluates each item once. */
#define IR_VALUES(...) (IrValue[]){__VA_ARGS__}, sizeof((IrValue[]){__VA_ARGS__}) / sizeof(IrValue)

LLVMTypeRef ir_integer_type(const Ir *ir, unsigned width_bits);
/* Of an integer. */
unsigned ir_width(IrValue value);
/* Cut to the type's width. */
IrValue ir_constant(LLVMTypeRef type, uint64_t value);
IrValue ir_i32(const Ir *ir, uint32_t value);
IrValue ir_i64(const Ir *ir, uint64_t value);

IrValue ir_binary(const Ir *ir, LLVMOpcode opcode, IrValue left, IrValue right);
/* With a constant of the left operand's type. */
IrValue ir_binary_constant(const Ir *ir, LLVMOpcode opcode, IrValue left, uint64_t right);
IrValue ir_compare(const Ir *ir, LLVMIntPredicate predicate, IrValue left, IrValue right);
IrValue ir_compare_constant(const Ir *ir, LLVMIntPredicate predicate, IrValue left, uint64_t right);
IrValue ir_select(const Ir *ir, IrValue condition, IrValue if_true, IrValue if_false);
IrValue ir_not(const Ir *ir, IrValue value);
/* To an integer of any width: cuts, or extends with zeros or with the sign. */
IrValue ir_resize(const Ir *ir, IrValue value, unsigned width_bits);
IrValue ir_resize_signed(const Ir *ir, IrValue value, unsigned width_bits);
/* `width_bits` bits from bit `low_bit` up, as an integer of that width. */
IrValue ir_field(const Ir *ir, IrValue value, unsigned low_bit, unsigned width_bits);
/* An integer as wide as both together. */
IrValue ir_join(const Ir *ir, IrValue high, IrValue low);
IrValue ir_bitcast(const Ir *ir, IrValue value, LLVMTypeRef type);

/* An intrinsic that is overloaded on its first argument's type, or on none: "llvm.ctpop", "llvm.fma",
 * "llvm.trap". */
IrValue ir_intrinsic(const Ir *ir, const char *name, IrValue *arguments, size_t count);
/* Calls a function by name, and declares it from the arguments' types if it is new. At most 16 arguments. */
IrValue ir_call_named(const Ir *ir, const char *name, LLVMTypeRef result, IrValue *arguments, size_t count);
IrValue ir_call(const Ir *ir, IrValue function, IrValue *arguments, size_t count);
/* An attribute without a value, such as "noinline". */
void ir_add_attribute(const Ir *ir, IrValue function, const char *name);
void ir_add_call_attribute(const Ir *ir, IrValue call, const char *name);

/* Appends a block to the function that the builder is in. */
LLVMBasicBlockRef ir_new_block(const Ir *ir, const char *name);
void ir_enter(const Ir *ir, LLVMBasicBlockRef block);
void ir_set_odds(const Ir *ir, IrValue branch, uint32_t if_true, uint32_t if_false);
/* A stack slot in that function's entry block, which the optimiser turns into SSA values. */
IrValue ir_variable(const Ir *ir, LLVMTypeRef type, const char *name);
/* `offset_bytes` is an integer of any width, taken as signed. */
IrValue ir_offset(const Ir *ir, IrValue pointer, IrValue offset_bytes);
IrValue ir_load(const Ir *ir, LLVMTypeRef type, IrValue pointer, unsigned alignment);
IrValue ir_store(const Ir *ir, IrValue value, IrValue pointer, unsigned alignment);

/* Runs a pipeline such as "function(sroa,early-cse)" on the module. */
void ir_run_passes(const Ir *ir, const char *passes);
#endif

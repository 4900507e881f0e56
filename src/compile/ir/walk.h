/* Short ways to look at IR through llvm-c. */
#ifndef COMPILE_IR_WALK_H
#define COMPILE_IR_WALK_H
#include "llvm_ir/builder.h"
#include "support/diagnostics.h"
#include "support/map.h"

typedef ARRAY(IrValue) ValueArray;

/* The body of each loop may delete the current item, and no other. It does not see what it puts after it. */
#define LIST_EACH(item, first, next)                                                                         \
    for (__typeof__(first) item = (first), item##_next = NULL; item && (item##_next = next(item), true);     \
         item = item##_next)
#define FUNCTIONS_EACH(function, module)                                                                     \
    LIST_EACH(function, LLVMGetFirstFunction(module), LLVMGetNextFunction)
#define DEFINITIONS_EACH(function, module) LIST_EACH(function, first_definition(module), next_definition)
#define VARIABLES_EACH(variable, module) LIST_EACH(variable, LLVMGetFirstGlobal(module), LLVMGetNextGlobal)
#define BLOCK_EACH(instruction, block)                                                                       \
    LIST_EACH(instruction, LLVMGetFirstInstruction(block), LLVMGetNextInstruction)
#define INSTRUCTIONS_EACH(instruction, function)                                                             \
    LIST_EACH(instruction, first_instruction(function), next_instruction)

IrValue first_definition(LLVMModuleRef module);
IrValue next_definition(IrValue function);
IrValue first_instruction(IrValue function);
IrValue next_instruction(IrValue instruction);
IrValue enclosing_function(IrValue instruction);
/* The calls whose callee is `function`. */
ValueArray calls_of(Arena *arena, IrValue function);

/* Definitions get this prefix (see names.c), so that no pass takes one for a library function that it knows,
 * and a routine that is linked later cannot meet one that was specialised. */
#define OWN_PREFIX '$'
const char *value_name(IrValue value);
/* Without that prefix. */
const char *source_name(IrValue value);
void set_value_name(IrValue value, const char *name);
bool has_prefix(const char *text, const char *prefix);
/* Of an instruction or a function. */
Place value_place(Arena *arena, IrValue value);

bool is_integer(LLVMTypeRef type);
bool is_integer_of(LLVMTypeRef type, unsigned width_bits);
/* Whether it is an integer constant of at most 64 bits. `number` gets it, zero-extended. */
bool is_number(IrValue value, uint64_t *number);
bool is_division(IrValue instruction);
bool has_one_use(IrValue value);
/* Whether an alloca runs once, with a constant size. */
bool has_fixed_place(IrValue allocation);
/* The pointer without its offsets. */
IrValue base_of(IrValue pointer);
/* NULL unless the value is a call that names a function. */
IrValue direct_callee(IrValue value);
/* Of the function that a call reaches. One without a prototype does not know that its callee is variadic. */
LLVMTypeRef callee_type(IrValue call);
/* The function itself and those that it reaches by direct calls, by their addresses. */
Map functions_reached(Arena *arena, IrValue function);
/* Drops what a call claims about the memory that its callee touches. */
void forget_memory_effects(IrValue call);
/* Whether the value is a call of an intrinsic of that name, whatever its overloads. */
bool is_intrinsic_call(IrValue value, const char *name);
/* An intrinsic that makes no code. */
bool is_annotation(IrValue function);
/* See ir/instructions.h. */
#define INSTRUCTION_ATTRIBUTE "tta-instruction"
bool is_instruction_function(IrValue function);
bool has_local_linkage(IrValue global);

unsigned attribute_kind(const char *name);
bool has_attribute(IrValue function, const char *name);
bool is_for_speed(IrValue function);
void remove_attribute(IrValue function, const char *name);

/* Puts the builder before an instruction, at its source line. */
void ir_before(const Ir *ir, IrValue instruction);
/* Deletes the instruction. `value` takes over its uses, unless it is NULL. */
void replace_instruction(IrValue instruction, IrValue value);
/* The bits of a scalar as another scalar type: cut, or extended with zeros or with the sign. */
IrValue ir_reinterpret(const Ir *ir, IrValue value, LLVMTypeRef type, bool sign_extends);
uint64_t type_size_bytes(const Ir *ir, LLVMTypeRef type);
uint64_t type_width_bits(const Ir *ir, LLVMTypeRef type);
#endif

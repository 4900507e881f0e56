/* Calls of <math.h>. Clang takes them to have no effects, and makes intrinsics of many, which end as calls of
 * the library's functions. That is right unless the program defines such a function itself, or reads errno.
 * Then the calls are made plain ones again, which must happen before any pass has moved or dropped one. */
#include "compile/ir/passes.h"

#include <string.h>

#define CHECKED_PREFIX "__tta_checked_"

const char *math_stem(Arena *arena, IrValue instruction)
{
    static const char *const FUNCTIONS[] = {
        "acos",  "asin",  "atan", "atan2",  "ceil",   "cos",       "cosh",  "exp",     "exp10",
        "exp2",  "floor", "fma",  "frexp",  "ldexp",  "llrint",    "log",   "llround", "log2",
        "log10", "lrint", "modf", "lround", "sincos", "pow",       "rint",  "round",   "nearbyint",
        "sin",   "sinh",  "sqrt", "tan",    "tanh",   "roundeven", "trunc", "minnum",  "maxnum"};
    if (LLVMGetInstructionOpcode(instruction) == LLVMFRem)
        return "fmod";
    IrValue callee = direct_callee(instruction);
    if (!callee || !LLVMGetIntrinsicID(callee))
        return NULL;
    const char *name = value_name(callee) + strlen("llvm.");
    size_t length = strcspn(name, ".");
    for (size_t index = 0; index < COUNT_OF(FUNCTIONS); index++)
        if (strlen(FUNCTIONS[index]) == length && has_prefix(name, FUNCTIONS[index]))
            return strstr(FUNCTIONS[index], "num") ? arena_format(arena, "f%.3s", name) : FUNCTIONS[index];
    return NULL;
}

enum { OPERAND_LIMIT = 3, NAME_LIMIT = 3 };

/* An instruction as the call that the source had. */
typedef struct {
    const char *names[NAME_LIMIT + 1]; /* that it may have gone by, the likeliest first; then NULL */
    IrValue operands[OPERAND_LIMIT];
    unsigned count;
    LLVMTypeRef type;
} MathCall;

static bool read_math_call(Compilation *compilation, IrValue instruction, MathCall *call)
{
    Arena *arena = compilation->arena;
    const char *stem = math_stem(arena, instruction);
    if (!stem)
        return false;
    *call = (MathCall){.count = LLVMGetNumOperands(instruction) - (LLVMIsACallInst(instruction) != NULL)};
    LLVMTypeRef types[OPERAND_LIMIT], real = LLVMTypeOf(LLVMGetOperand(instruction, 0));
    for (unsigned index = 0; index < call->count; index++)
        types[index] = LLVMTypeOf(call->operands[index] = LLVMGetOperand(instruction, index));
    call->type = LLVMFunctionType(LLVMTypeOf(instruction), types, call->count, false);
    const char **name = call->names;
    if (real == compilation->ir.f32)
        *name++ = arena_format(arena, "%sf", stem);
    if (real == c_double_type(compilation)) {
        *name++ = stem;
        *name++ = arena_format(arena, "%sl", stem);
    }
    return name != call->names;
}

static void call_instead(const Ir *ir, IrValue instruction, IrValue function, MathCall *call)
{
    ir_before(ir, instruction);
    replace_instruction(instruction, ir_call(ir, function, call->operands, call->count));
}

/* The function itself may be written with the builtin of its name. */
static IrValue find_own_function(Compilation *compilation, IrValue caller, const MathCall *call)
{
    for (const char *const *name = call->names; *name; name++) {
        IrValue own = LLVMGetNamedFunction(compilation->ir.module, *name);
        if (!own || LLVMIsDeclaration(own) || has_local_linkage(own) ||
            LLVMGlobalGetValueType(own) != call->type)
            continue;
        Map reached = functions_reached(compilation->arena, own);
        return map_get_number(&reached, (uintptr_t)caller) == NO_ID ? own : NULL;
    }
    return NULL;
}

void call_own_mathematics(Compilation *compilation)
{
    DEFINITIONS_EACH(function, compilation->ir.module)
    INSTRUCTIONS_EACH(instruction, function)
    {
        MathCall call;
        IrValue own = read_math_call(compilation, instruction, &call)
                          ? find_own_function(compilation, function, &call)
                          : NULL;
        if (own)
            call_instead(&compilation->ir, instruction, own, &call);
    }
}

/* The library's form of the function that sets errno, declared as it defines it; or NULL. */
static IrValue declare_checked(Compilation *compilation, LLVMModuleRef library, const char *name,
                               LLVMTypeRef type)
{
    name = arena_format(compilation->arena, CHECKED_PREFIX "%s", name);
    IrValue model = LLVMGetNamedFunction(library, name),
            known = LLVMGetNamedFunction(compilation->ir.module, name);
    if (!model || LLVMGlobalGetValueType(model) != type)
        return NULL;
    return known ? known : LLVMAddFunction(compilation->ir.module, name, type);
}

void report_math_errors(Compilation *compilation)
{
    LLVMModuleRef library = is_fact(compilation, "reads_errno") ? open_library(compilation, "libc.bc") : NULL;
    if (!library)
        return;
    FUNCTIONS_EACH(function, compilation->ir.module)
    {
        IrValue checked = LLVMIsDeclaration(function)
                              ? declare_checked(compilation, library, value_name(function),
                                                LLVMGlobalGetValueType(function))
                              : NULL;
        if (!checked)
            continue;
        ValueArray calls = calls_of(compilation->arena, function);
        ARRAY_EACH (call, calls)
            forget_memory_effects(*call);
        LLVMReplaceAllUsesWith(function, checked);
        LLVMDeleteFunction(function);
    }
    DEFINITIONS_EACH(function, compilation->ir.module)
    INSTRUCTIONS_EACH(instruction, function)
    {
        MathCall call;
        IrValue checked = read_math_call(compilation, instruction, &call)
                              ? declare_checked(compilation, library, call.names[0], call.type)
                              : NULL;
        if (checked)
            call_instead(&compilation->ir, instruction, checked, &call);
    }
    LLVMDisposeModule(library);
}

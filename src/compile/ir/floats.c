/* Each float operation becomes one of the machine's or a call, on its own, since float units are often
 * partial. What stays, such as a sine, becomes a call during selection.
 *
 * Each replacement must give the bits of the operation that it stands for, for zeros, infinities and NaNs
 * too. So a difference is a sum only with a negation that spares NaNs, and a comparison is built from others
 * as a set of outcomes, `unordered` among them. */
#include "compile/ir/instructions.h"
#include "compile/ir/passes.h"
#include "shim/ir.h"

#include <math.h>

typedef struct {
    Compilation *compilation;
    const Ir *ir;
    IrValue origin;
    bool is_double;
    const char *suffix; /* of routines */
} Lowering;

static bool is_float(LLVMTypeRef type)
{
    return LLVMGetTypeKind(type) == LLVMFloatTypeKind || LLVMGetTypeKind(type) == LLVMDoubleTypeKind;
}

/* A double needs a word of its own width. */
static bool can_use(const Lowering *lowering, OperationId operation)
{
    return target_has(&lowering->compilation->target, operation) &&
           (!lowering->is_double || lowering->compilation->abi.word_bits == 64);
}

static OperationId pick(const Lowering *lowering, OperationId single, OperationId twice)
{
    return lowering->is_double ? twice : single;
}

/* The routine is named `before`, the suffix and `after`; or with no `after`, just `before`. */
static IrValue compute(const Lowering *lowering, OperationId operation, const char *before, const char *after,
                       LLVMTypeRef result, IrValue *inputs, size_t count)
{
    Compilation *compilation = lowering->compilation;
    if (can_use(lowering, operation))
        return call_operation(compilation, operation, result, inputs, count);
    const char *routine =
        after ? arena_format(compilation->arena, "%s%s%s", before, lowering->suffix, after) : before;
    /* The runtime of an ABI with no 64-bit double takes one as its bits. */
    const Ir *ir = lowering->ir;
    bool passes_bits = compilation->abi.short_double;
    for (size_t index = 0; index < count; index++)
        if (passes_bits && LLVMTypeOf(inputs[index]) == ir->f64)
            inputs[index] = ir_bitcast(ir, inputs[index], ir->i64);
    IrValue call = call_routine(compilation, lowering->origin,
                                operation == NO_ID ? "a conversion" : base_operations[operation].name,
                                routine, passes_bits && result == ir->f64 ? ir->i64 : result, inputs, count);
    return ir_bitcast(ir, call, result);
}

static bool is_power_of_two(IrValue value)
{
    LLVMBool is_rounded;
    int exponent;
    return LLVMIsAConstantFP(value) &&
           fabs(frexp(LLVMConstRealGetDouble(value, &is_rounded), &exponent)) == 0.5;
}

/* A NaN stays as it is. */
static IrValue negate_number(const Lowering *lowering, IrValue value)
{
    const Ir *ir = lowering->ir;
    LLVMTypeRef type = LLVMTypeOf(value), integer = lowering->is_double ? ir->i64 : ir->i32;
    uint64_t sign = UINT64_C(1) << (LLVMGetIntTypeWidth(integer) - 1);
    IrValue bits = ir_bitcast(ir, value, integer);
    IrValue is_nan = ir_compare(ir, LLVMIntUGT, ir_binary_constant(ir, LLVMAnd, bits, sign - 1),
                                ir_bitcast(ir, LLVMConstReal(type, INFINITY), integer));
    return ir_bitcast(ir, ir_select(ir, is_nan, bits, ir_binary_constant(ir, LLVMXor, bits, sign)), type);
}

static IrValue arithmetic(const Lowering *lowering, LLVMOpcode opcode, IrValue a, IrValue b)
{
    LLVMTypeRef type = LLVMTypeOf(a);
    OperationId add = pick(lowering, OPERATION_ADDF, OPERATION_ADDD),
                subtract = pick(lowering, OPERATION_SUBF, OPERATION_SUBD);
    if (opcode == LLVMFMul)
        return compute(lowering, pick(lowering, OPERATION_MULF, OPERATION_MULD),
                       is_power_of_two(b) && lowering->compilation->growth > 0 ? "__tta_scale" : "__mul", "3",
                       type, IR_VALUES(a, b));
    if (opcode == LLVMFDiv)
        return compute(lowering, pick(lowering, OPERATION_DIVF, OPERATION_DIVD), "__div", "3", type,
                       IR_VALUES(a, b));
    bool adds = opcode == LLVMFAdd;
    if (can_use(lowering, adds ? add : subtract))
        return compute(lowering, adds ? add : subtract, NULL, NULL, type, IR_VALUES(a, b));
    if (can_use(lowering, adds ? subtract : add))
        return compute(lowering, adds ? subtract : add, NULL, NULL, type,
                       IR_VALUES(a, negate_number(lowering, b)));
    /* One routine for both keeps a program small. */
    return compute(lowering, adds ? add : subtract, "__tta_add", "3", type,
                   IR_VALUES(a, b, ir_i32(lowering->ir, adds ? 0 : UINT32_C(1) << 31)));
}

/* Comparisons. A predicate is a set of outcomes, in LLVM's own encoding. */

enum { EQUAL = 1, GREATER = 2, LESS = 4, UNORDERED = 8, ALWAYS = 15 };

typedef struct {
    unsigned outcomes;
    OperationId single, twice;
    const char *routine;
} Comparison;

static const Comparison COMPARISONS[] = {
    {EQUAL, OPERATION_EQF, OPERATION_EQD, "__tta_eq"},
    {GREATER, OPERATION_GTF, OPERATION_GTD, NULL},
    {LESS, OPERATION_LTF, OPERATION_LTD, "__tta_lt"},
    {GREATER | EQUAL, OPERATION_GEF, OPERATION_GED, NULL},
    {LESS | EQUAL, OPERATION_LEF, OPERATION_LED, "__tta_le"},
    {GREATER | LESS, OPERATION_NEF, OPERATION_NED, NULL},
    {ALWAYS ^ UNORDERED, OPERATION_ORDF, OPERATION_ORDD, NULL},
    {UNORDERED, OPERATION_UORDF, OPERATION_UORDD, "__tta_unord"},
    {UNORDERED | EQUAL, OPERATION_EQUF, OPERATION_EQUD, NULL},
    {UNORDERED | GREATER, OPERATION_GTUF, OPERATION_GTUD, NULL},
    {UNORDERED | LESS, OPERATION_LTUF, OPERATION_LTUD, NULL},
    {ALWAYS ^ LESS, OPERATION_GEUF, OPERATION_GEUD, NULL},
    {ALWAYS ^ GREATER, OPERATION_LEUF, OPERATION_LEUD, NULL},
    {ALWAYS ^ EQUAL, OPERATION_NEUF, OPERATION_NEUD, NULL},
};

/* The cheapest known way to a set of outcomes. */
typedef struct {
    unsigned cost;
    const Comparison *comparison; /* or else the union of the two sets, or with no `second` the complement */
    bool swaps;
    unsigned first, second;
} Recipe;

static void offer(Recipe *recipes, unsigned outcomes, Recipe recipe)
{
    if (!recipes[outcomes].cost || recipe.cost < recipes[outcomes].cost)
        recipes[outcomes] = recipe;
}

static void plan_comparisons(const Lowering *lowering, Recipe *recipes)
{
    enum { OPERATION_COST = 3, ROUTINE_COST = 30 };
    for (const Comparison *known = COMPARISONS; known < COMPARISONS + COUNT_OF(COMPARISONS); known++) {
        bool is_there = can_use(lowering, pick(lowering, known->single, known->twice));
        if (!is_there && !known->routine)
            continue;
        unsigned outcomes = known->outcomes, cost = is_there ? OPERATION_COST : ROUTINE_COST;
        unsigned swapped =
            (outcomes & (EQUAL | UNORDERED)) | (outcomes & GREATER) << 1 | (outcomes & LESS) >> 1;
        offer(recipes, outcomes, (Recipe){.cost = cost, .comparison = known});
        offer(recipes, swapped, (Recipe){.cost = cost, .comparison = known, .swaps = true});
    }
    for (int round = 0; round < 3; round++)
        for (unsigned first = 1; first < ALWAYS; first++) {
            if (!recipes[first].cost)
                continue;
            offer(recipes, ALWAYS ^ first, (Recipe){.cost = recipes[first].cost + 1, .first = first});
            for (unsigned second = 1; second < first; second++)
                if (recipes[second].cost)
                    offer(recipes, first | second,
                          (Recipe){.cost = recipes[first].cost + recipes[second].cost + 2,
                                   .first = first,
                                   .second = second});
        }
}

static IrValue build_comparison(const Lowering *lowering, const Recipe *recipes, unsigned outcomes, IrValue a,
                                IrValue b)
{
    const Ir *ir = lowering->ir;
    const Recipe *recipe = &recipes[outcomes];
    if (outcomes == 0 || outcomes == ALWAYS)
        return ir_constant(ir->i1, outcomes == ALWAYS);
    if (recipe->comparison) {
        OperationId operation = pick(lowering, recipe->comparison->single, recipe->comparison->twice);
        IrValue result = compute(lowering, operation, recipe->comparison->routine, "",
                                 can_use(lowering, operation) ? ir->i1 : ir->i32,
                                 IR_VALUES(recipe->swaps ? b : a, recipe->swaps ? a : b));
        return ir_compare_constant(ir, LLVMIntNE, result, 0);
    }
    IrValue first = build_comparison(lowering, recipes, recipe->first, a, b);
    return recipe->second
               ? ir_binary(ir, LLVMOr, first, build_comparison(lowering, recipes, recipe->second, a, b))
               : ir_not(ir, first);
}

static IrValue compare(const Lowering *lowering, unsigned outcomes, IrValue a, IrValue b)
{
    Recipe recipes[ALWAYS + 1] = {0};
    plan_comparisons(lowering, recipes);
    return build_comparison(lowering, recipes, outcomes, a, b);
}

/* Conversions */

static const char *integer_suffix(unsigned width_bits)
{
    return width_bits <= 32 ? "si" : width_bits <= 64 ? "di" : "ti";
}

/* Of the integer that a conversion works with; 0 if there is none. */
static unsigned conversion_width(const Lowering *lowering, unsigned width_bits)
{
    if (width_bits <= 32 && !can_use(lowering, pick(lowering, NO_ID, OPERATION_CLD)))
        return 32;
    return width_bits <= 64 ? 64 : width_bits <= 2 * lowering->compilation->abi.word_bits ? 128 : 0;
}

static OperationId conversion(const Lowering *lowering, unsigned width_bits, OperationId single,
                              OperationId twice)
{
    return width_bits == (lowering->is_double ? 64 : 32) ? pick(lowering, single, twice) : NO_ID;
}

static IrValue from_integer(const Lowering *lowering, IrValue value, bool is_signed)
{
    const Ir *ir = lowering->ir;
    unsigned width_bits = conversion_width(lowering, ir_width(value));
    if (!width_bits)
        return NULL;
    value = ir_reinterpret(ir, value, ir_integer_type(ir, width_bits), is_signed);
    OperationId with_sign = conversion(lowering, width_bits, OPERATION_CIF, OPERATION_CLD);
    OperationId without = conversion(lowering, width_bits, OPERATION_CIFU, OPERATION_CLDU);
    if (width_bits <= 64 && shim_known_bits(value, lowering->origin).zeros >> (width_bits - 1))
        is_signed = can_use(lowering, with_sign);
    const char *stem = arena_format(lowering->compilation->arena, "__float%s%s", is_signed ? "" : "un",
                                    integer_suffix(width_bits));
    return compute(lowering, is_signed ? with_sign : without, stem, "", LLVMTypeOf(lowering->origin),
                   IR_VALUES(value));
}

static IrValue to_integer(const Lowering *lowering, IrValue value, bool is_signed)
{
    unsigned width_bits = conversion_width(lowering, ir_width(lowering->origin));
    if (!width_bits)
        return NULL;
    is_signed |= ir_width(lowering->origin) < width_bits;
    OperationId operation = is_signed ? conversion(lowering, width_bits, OPERATION_CFI, OPERATION_CDL)
                                      : conversion(lowering, width_bits, OPERATION_CFIU, OPERATION_CDLU);
    IrValue result =
        compute(lowering, operation, is_signed ? "__fix" : "__fixuns", integer_suffix(width_bits),
                ir_integer_type(lowering->ir, width_bits), IR_VALUES(value));
    return ir_resize(lowering->ir, result, ir_width(lowering->origin));
}

static IrValue lower_intrinsic(const Lowering *lowering, IrValue call)
{
    IrValue a = LLVMGetOperand(call, 0);
    if (is_intrinsic_call(call, "llvm.sqrt")) {
        const char *twice = lowering->compilation->abi.short_double ? "__tta_sqrtdf" : "sqrt";
        return compute(lowering, pick(lowering, OPERATION_SQRTF, OPERATION_SQRTD),
                       lowering->is_double ? twice : "sqrtf", NULL, LLVMTypeOf(a), IR_VALUES(a));
    }
    if (is_intrinsic_call(call, "llvm.fma") && lowering->is_double && lowering->compilation->abi.short_double)
        return compute(lowering, NO_ID, "__tta_fmadf", NULL, LLVMTypeOf(a),
                       IR_VALUES(a, LLVMGetOperand(call, 1), LLVMGetOperand(call, 2)));
    if (is_intrinsic_call(call, "llvm.fmuladd"))
        return arithmetic(lowering, LLVMFAdd, arithmetic(lowering, LLVMFMul, a, LLVMGetOperand(call, 1)),
                          LLVMGetOperand(call, 2));
    return NULL;
}

/* Selection would call the function of that name, which takes C's own type. */
static void check_math_call(Compilation *compilation, IrValue instruction, LLVMTypeRef type)
{
    const Ir *ir = &compilation->ir;
    bool is_wider = !is_integer(type) && LLVMTypeIsSized(type) &&
                    LLVMGetTypeKind(type) != LLVMVectorTypeKind &&
                    type_width_bits(ir, type) > type_width_bits(ir, c_double_type(compilation));
    const char *stem = is_wider ? math_stem(compilation->arena, instruction) : NULL;
    if (stem)
        diagnostics_error(compilation->diagnostics, value_place(compilation->arena, instruction),
                          "'%s' needs '%s' for a wider type than the library's double; %s",
                          source_name(enclosing_function(instruction)), stem,
                          type == ir->f64 ? double_remedy(compilation) : "compile it from source");
}

static IrValue lower_by_opcode(Compilation *compilation, IrValue instruction)
{
    const Ir *ir = &compilation->ir;
    LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
    if (!LLVMGetNumOperands(instruction))
        return NULL;
    IrValue a = LLVMGetOperand(instruction, 0);
    LLVMTypeRef result = LLVMTypeOf(instruction);
    LLVMTypeRef type =
        opcode == LLVMSIToFP || opcode == LLVMUIToFP || opcode == LLVMFPExt ? result : LLVMTypeOf(a);
    if (!is_float(type))
        return NULL;
    const Lowering lowering = {compilation, ir, instruction, type == ir->f64, type == ir->f64 ? "df" : "sf"};
    switch (opcode) {
    case LLVMFAdd:
    case LLVMFSub:
    case LLVMFMul:
    case LLVMFDiv:
        return arithmetic(&lowering, opcode, a, LLVMGetOperand(instruction, 1));
    case LLVMFCmp:
        return compare(&lowering, LLVMGetFCmpPredicate(instruction), a, LLVMGetOperand(instruction, 1));
    case LLVMSIToFP:
    case LLVMUIToFP:
        return from_integer(&lowering, a, opcode == LLVMSIToFP);
    case LLVMFPToSI:
    case LLVMFPToUI:
        return to_integer(&lowering, a, opcode == LLVMFPToSI);
    case LLVMFPExt:
        return LLVMTypeOf(a) == ir->f32
                   ? compute(&lowering, OPERATION_CFD, "__extendsfdf2", NULL, result, IR_VALUES(a))
                   : NULL;
    case LLVMFPTrunc:
        return result == ir->f32
                   ? compute(&lowering, OPERATION_CDF, "__truncdfsf2", NULL, result, IR_VALUES(a))
                   : NULL;
    case LLVMCall:
        return lower_intrinsic(&lowering, instruction);
    default:
        return NULL;
    }
}

IrValue lower_float(Compilation *compilation, IrValue instruction)
{
    IrValue replacement = lower_half(compilation, instruction);
    replacement = replacement ? replacement : lower_by_opcode(compilation, instruction);
    if (!replacement && LLVMGetNumOperands(instruction) && !compilation->diagnostics->error_count)
        check_math_call(compilation, instruction, LLVMTypeOf(LLVMGetOperand(instruction, 0)));
    return replacement;
}

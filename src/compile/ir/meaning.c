/* The IR must give the simulator's result for every input, also where C would leave it open: for a shift by
 * the width or more, and for a value that passes from a step of 32 bits to one of 64. */
#include "compile/ir/meaning.h"

#include "compile/ir/instructions.h"
#include "compile/ir/walk.h"
#include "llvm_ir/lanes.h"
#include "machine/dag.h"
#include "machine/evaluate.h"
#include "support/bits.h"

#include <stdlib.h>
#include <string.h>

typedef enum { FORM_BINARY, FORM_COMPARE, FORM_FLOAT_COMPARE, FORM_INTRINSIC } Form;

/* Base operations by the stem of their names: "add" stands for add, add64, and as a float for addf, addd,
 * addh. */
typedef struct {
    const char *stem;
    Form form;
    unsigned code;
    const char *intrinsic;
} Stem;

static const Stem INTEGER_STEMS[] = {
    {"add", FORM_BINARY, LLVMAdd, NULL},      {"sub", FORM_BINARY, LLVMSub, NULL},
    {"mul", FORM_BINARY, LLVMMul, NULL},      {"div", FORM_BINARY, LLVMSDiv, NULL},
    {"divu", FORM_BINARY, LLVMUDiv, NULL},    {"mod", FORM_BINARY, LLVMSRem, NULL},
    {"modu", FORM_BINARY, LLVMURem, NULL},    {"and", FORM_BINARY, LLVMAnd, NULL},
    {"ior", FORM_BINARY, LLVMOr, NULL},       {"xor", FORM_BINARY, LLVMXor, NULL},
    {"shl", FORM_BINARY, LLVMShl, NULL},      {"shr", FORM_BINARY, LLVMAShr, NULL},
    {"shru", FORM_BINARY, LLVMLShr, NULL},    {"eq", FORM_COMPARE, LLVMIntEQ, NULL},
    {"ne", FORM_COMPARE, LLVMIntNE, NULL},    {"gt", FORM_COMPARE, LLVMIntSGT, NULL},
    {"ge", FORM_COMPARE, LLVMIntSGE, NULL},   {"lt", FORM_COMPARE, LLVMIntSLT, NULL},
    {"le", FORM_COMPARE, LLVMIntSLE, NULL},   {"gtu", FORM_COMPARE, LLVMIntUGT, NULL},
    {"geu", FORM_COMPARE, LLVMIntUGE, NULL},  {"ltu", FORM_COMPARE, LLVMIntULT, NULL},
    {"leu", FORM_COMPARE, LLVMIntULE, NULL},  {"min", FORM_INTRINSIC, 0, "llvm.smin"},
    {"max", FORM_INTRINSIC, 0, "llvm.smax"},  {"minu", FORM_INTRINSIC, 0, "llvm.umin"},
    {"maxu", FORM_INTRINSIC, 0, "llvm.umax"}, {NULL, 0, 0, NULL},
};

static const Stem FLOAT_STEMS[] = {
    {"add", FORM_BINARY, LLVMFAdd, NULL},
    {"sub", FORM_BINARY, LLVMFSub, NULL},
    {"mul", FORM_BINARY, LLVMFMul, NULL},
    {"div", FORM_BINARY, LLVMFDiv, NULL},
    {"sqrt", FORM_INTRINSIC, 0, "llvm.sqrt"},
    {"eq", FORM_FLOAT_COMPARE, LLVMRealOEQ, NULL},
    {"ne", FORM_FLOAT_COMPARE, LLVMRealONE, NULL},
    {"gt", FORM_FLOAT_COMPARE, LLVMRealOGT, NULL},
    {"ge", FORM_FLOAT_COMPARE, LLVMRealOGE, NULL},
    {"lt", FORM_FLOAT_COMPARE, LLVMRealOLT, NULL},
    {"le", FORM_FLOAT_COMPARE, LLVMRealOLE, NULL},
    {"equ", FORM_FLOAT_COMPARE, LLVMRealUEQ, NULL},
    {"neu", FORM_FLOAT_COMPARE, LLVMRealUNE, NULL},
    {"gtu", FORM_FLOAT_COMPARE, LLVMRealUGT, NULL},
    {"geu", FORM_FLOAT_COMPARE, LLVMRealUGE, NULL},
    {"ltu", FORM_FLOAT_COMPARE, LLVMRealULT, NULL},
    {"leu", FORM_FLOAT_COMPARE, LLVMRealULE, NULL},
    {"ord", FORM_FLOAT_COMPARE, LLVMRealORD, NULL},
    {"uord", FORM_FLOAT_COMPARE, LLVMRealUNO, NULL},
    {NULL, 0, 0, NULL},
};

#define SHIFT_PREFIX "tta.pattern.shift."

LLVMOpcode meaning_shift_opcode(IrValue instruction)
{
    IrValue callee = direct_callee(instruction);
    return callee && has_prefix(value_name(callee), SHIFT_PREFIX)
               ? (LLVMOpcode)strtoul(value_name(callee) + strlen(SHIFT_PREFIX), NULL, 10)
               : 0;
}

/* A right shift by more than the width gives 0. Other counts wrap. */
static IrValue build_shift(const Meaning *meaning, LLVMOpcode opcode, IrValue value, IrValue count)
{
    const Ir *ir = &meaning->compilation->ir;
    unsigned width_bits = ir_width(value);
    if (meaning->is_pattern && !LLVMIsConstant(count))
        return ir_call_named(
            ir, arena_format(meaning->compilation->arena, SHIFT_PREFIX "%u.i%u", opcode, width_bits),
            LLVMTypeOf(value), IR_VALUES(value, count));
    IrValue shifted = ir_binary(ir, opcode, value, ir_binary_constant(ir, LLVMAnd, count, width_bits - 1));
    if (opcode == LLVMShl)
        return shifted;
    return ir_select(ir,
                     ir_compare_constant(ir, opcode == LLVMAShr ? LLVMIntSGT : LLVMIntUGT, count, width_bits),
                     LLVMConstNull(LLVMTypeOf(value)), shifted);
}

static IrValue build_stem(const Meaning *meaning, const Stem *stems, const char *name, IrValue *inputs,
                          uint32_t count)
{
    const Ir *ir = &meaning->compilation->ir;
    for (const Stem *stem = stems; stem->stem; stem++) {
        if (strcmp(stem->stem, name) != 0)
            continue;
        if (stem->form == FORM_INTRINSIC)
            return ir_intrinsic(ir, stem->intrinsic, inputs, count);
        if (stem->form == FORM_FLOAT_COMPARE)
            return LLVMBuildFCmp(ir->builder, stem->code, inputs[0], inputs[1], "");
        if (stem->form == FORM_COMPARE)
            return ir_compare(ir, stem->code, inputs[0], inputs[1]);
        bool shifts = stem->code == LLVMShl || stem->code == LLVMAShr || stem->code == LLVMLShr;
        return shifts ? build_shift(meaning, stem->code, inputs[0], inputs[1])
                      : ir_binary(ir, stem->code, inputs[0], inputs[1]);
    }
    return NULL;
}

static IrValue high_half(const Ir *ir, const IrValue *inputs, bool first_signed, bool second_signed)
{
    IrValue product = ir_binary(ir, LLVMMul, ir_reinterpret(ir, inputs[0], ir->i64, first_signed),
                                ir_reinterpret(ir, inputs[1], ir->i64, second_signed));
    return ir_field(ir, product, 32, 32);
}

static IrValue extend(const Ir *ir, IrValue value, unsigned from_bits, bool with_sign)
{
    return ir_reinterpret(ir, ir_resize(ir, value, from_bits), LLVMTypeOf(value), with_sign);
}

static IrValue build_integer(const Meaning *meaning, const char *stem, IrValue *in, uint32_t count)
{
    const Ir *ir = &meaning->compilation->ir;
#define IS(name) (!strcmp(stem, name))
    if (IS("neg"))
        return LLVMBuildNeg(ir->builder, in[0], "");
    if (IS("not"))
        return ir_not(ir, in[0]);
    if (IS("abs"))
        return ir_intrinsic(ir, "llvm.abs", IR_VALUES(in[0], ir_constant(ir->i1, 0)));
    if (IS("andn"))
        return ir_binary(ir, LLVMAnd, in[0], ir_not(ir, in[1]));
    if (IS("mac"))
        return ir_binary(ir, LLVMAdd, in[0], ir_binary(ir, LLVMMul, in[1], in[2]));
    if (IS("mulhi") || IS("mulhiu") || IS("mulhisu"))
        return high_half(ir, in, !IS("mulhiu"), IS("mulhi"));
    if (IS("rotl") || IS("rotr"))
        return ir_intrinsic(ir, IS("rotl") ? "llvm.fshl" : "llvm.fshr", IR_VALUES(in[0], in[0], in[1]));
    if (IS("select"))
        return ir_select(ir, ir_resize(ir, in[2], 1), in[0], in[1]);
    if (IS("truncwh") || IS("zxw"))
        return extend(ir, in[0], IS("zxw") ? 32 : 16, false);
    if (has_prefix(stem, "sx"))
        return extend(ir, in[0], stem[2] == 'b' ? 1 : stem[2] == 'q' ? 8 : stem[2] == 'h' ? 16 : 32, true);
    size_t letters = strcspn(stem, "123456789");
    if (has_prefix(stem, "sh") && stem[letters]) { /* shl1add, shru16 */
        IrValue shift = ir_constant(LLVMTypeOf(in[0]), strtoul(stem + letters, NULL, 10));
        IrValue shifted =
            build_stem(meaning, INTEGER_STEMS, arena_substring(meaning->compilation->arena, stem, letters),
                       IR_VALUES(in[0], shift));
        return count == 2 ? ir_binary(ir, LLVMAdd, shifted, in[1]) : shifted;
    }
    return build_stem(meaning, INTEGER_STEMS, stem, in, count);
}

static IrValue build_float(const Meaning *meaning, const char *stem, IrValue *in, uint32_t count)
{
    const Ir *ir = &meaning->compilation->ir;
    if (IS("neg"))
        return LLVMBuildFNeg(ir->builder, in[0], "");
    if (IS("abs"))
        return ir_select(ir,
                         LLVMBuildFCmp(ir->builder, LLVMRealOLT, in[0], LLVMConstNull(LLVMTypeOf(in[0])), ""),
                         LLVMBuildFNeg(ir->builder, in[0], ""), in[0]);
    if (IS("min") || IS("max"))
        return ir_select(ir,
                         LLVMBuildFCmp(ir->builder, IS("min") ? LLVMRealOLT : LLVMRealOGT, in[0], in[1], ""),
                         in[0], in[1]);
    if (IS("mac") || IS("msu"))
        return ir_binary(ir, IS("mac") ? LLVMFAdd : LLVMFSub, in[0], ir_binary(ir, LLVMFMul, in[1], in[2]));
    if (IS("square"))
        return ir_binary(ir, LLVMFMul, in[0], in[0]);
    return build_stem(meaning, FLOAT_STEMS, stem, in, count);
#undef IS
}

static LLVMTypeRef kind_type(const Ir *ir, OperandKind kind)
{
    if (kind.type != OPERAND_TYPE_FLOAT)
        return ir_integer_type(ir, kind.width_bits);
    return kind.width_bits == 16   ? LLVMHalfTypeInContext(ir->context)
           : kind.width_bits == 32 ? ir->f32
                                   : ir->f64;
}

/* `chs` and `chsu`, whose results fill 32 bits. */
static IrValue saturate_half(const Ir *ir, IrValue half, double least, double most)
{
    IrValue value = LLVMBuildFPExt(ir->builder, half, ir->f32, "");
    IrValue low = LLVMConstReal(ir->f32, least), high = LLVMConstReal(ir->f32, most);
    value = ir_select(ir, LLVMBuildFCmp(ir->builder, LLVMRealOLT, value, low, ""), low, value);
    value = ir_select(ir, LLVMBuildFCmp(ir->builder, LLVMRealOGT, value, high, ""), high, value);
    return ir_select(ir, LLVMBuildFCmp(ir->builder, LLVMRealUNO, value, value, ""), ir_i32(ir, 0),
                     LLVMBuildFPToSI(ir->builder, value, ir->i32, ""));
}

static IrValue build_conversion(const Ir *ir, OperandKind from, OperandKind to, IrValue value)
{
    value = ir_reinterpret(ir, value, kind_type(ir, from), false);
    if (to.type != OPERAND_TYPE_FLOAT && to.width_bits == 16)
        return to.type == OPERAND_TYPE_SIGNED ? saturate_half(ir, value, INT16_MIN, INT16_MAX)
                                              : saturate_half(ir, value, 0, UINT16_MAX);
    LLVMOpcode opcode = from.width_bits < to.width_bits ? LLVMFPExt : LLVMFPTrunc;
    if (from.type != OPERAND_TYPE_FLOAT)
        opcode = from.type == OPERAND_TYPE_SIGNED ? LLVMSIToFP : LLVMUIToFP;
    else if (to.type != OPERAND_TYPE_FLOAT)
        opcode = to.type == OPERAND_TYPE_SIGNED ? LLVMFPToSI : LLVMFPToUI;
    return LLVMBuildCast(ir->builder, opcode, value, kind_type(ir, to), "");
}

static IrValue as_pointer(const Meaning *meaning, IrValue address)
{
    const Ir *ir = &meaning->compilation->ir;
    return ir_reinterpret(ir, address, LLVMPointerTypeInContext(ir->context, meaning->address_space), false);
}

static void build_access(const Meaning *meaning, const Operation *operation, const IrValue *inputs,
                         IrValue *outputs)
{
    const Ir *ir = &meaning->compilation->ir;
    uint32_t size_bytes = operation->access_maus / operation->element_count;
    bool adds_offset = operation->flags & OPERATION_ADDS_OFFSET;
    bool swaps = size_bytes > 1 && !(operation->flags & OPERATION_IS_BIG_ENDIAN) == ir->big_endian;
    LLVMTypeRef type = ir_integer_type(ir, 8 * size_bytes);
    IrValue base = as_pointer(meaning, inputs[0]);
    if (adds_offset)
        base = ir_offset(ir, base, ir_resize(ir, inputs[1], 32));
    for (uint32_t index = 0; index < operation->element_count; index++) {
        IrValue pointer = ir_offset(ir, base, ir_i32(ir, index * size_bytes));
        if (operation->flags & OPERATION_WRITES_MEMORY) {
            IrValue value = ir_resize(ir, inputs[1 + adds_offset + index], 8 * size_bytes);
            value = swaps ? ir_intrinsic(ir, "llvm.bswap", &value, 1) : value;
            LLVMSetVolatile(ir_store(ir, value, pointer, MIN(size_bytes, 4)), meaning->is_volatile);
            continue;
        }
        IrValue value = ir_load(ir, type, pointer, MIN(size_bytes, 4));
        LLVMSetVolatile(value, meaning->is_volatile);
        value = swaps ? ir_intrinsic(ir, "llvm.bswap", &value, 1) : value;
        outputs[index] = ir_reinterpret(ir, value, size_bytes == 8 ? ir->i64 : ir->address,
                                        operation->flags & OPERATION_SIGN_EXTENDS);
    }
}

static bool build_base(const Meaning *meaning, OperationId id, const IrValue *inputs, IrValue *outputs)
{
    const Ir *ir = &meaning->compilation->ir;
    Arena *arena = meaning->compilation->arena;
    const Operation *operation = &base_operations[id];
    if (operation->flags & (OPERATION_HAS_SIDE_EFFECTS | OPERATION_IS_BRANCH | OPERATION_IS_CALL))
        return false;
    if (operation->access_maus) {
        build_access(meaning, operation, inputs, outputs);
        return true;
    }
    const char *name = operation->name;
    OperandKind first = operation->operands[0];
    bool is_float = first.type == OPERAND_TYPE_FLOAT, is_wide = strstr(name, "64") != NULL;
    IrValue in[3] = {0};
    for (uint32_t index = 0; index < operation->input_count; index++)
        in[index] = ir_reinterpret(ir, inputs[index],
                                   is_float  ? kind_type(ir, first)
                                   : is_wide ? ir->i64
                                             : ir->i32,
                                   false);
    if (id == OPERATION_ADDSUB || has_prefix(name, "bcast")) {
        for (uint32_t index = 0; index < operation->output_count; index++)
            outputs[index] =
                id == OPERATION_ADDSUB ? ir_binary(ir, index ? LLVMSub : LLVMAdd, in[0], in[1]) : in[0];
        return true;
    }
    IrValue result;
    if (name[0] == 'c')
        result = build_conversion(ir, first, operation->operands[1], inputs[0]);
    else if (is_float)
        result =
            build_float(meaning, arena_substring(arena, name, strlen(name) - 1), in, operation->input_count);
    else
        result = build_integer(
            meaning,
            arena_substring(arena, name,
                            strchr(name, '_') ? strcspn(name, "_") : strlen(name) - (is_wide ? 2 : 0)),
            in, operation->input_count);
    if (result)
        outputs[0] = ir_bitcast(ir, result, ir_integer_type(ir, type_width_bits(ir, LLVMTypeOf(result))));
    return result != NULL;
}

static IrValue as_vector(const Ir *ir, IrValue value, OperandKind kind)
{
    value = ir_resize(ir, value, kind.width_bits);
    /* So that no wide integer is left, even at -O0. */
    return ir_bitcast(ir, LLVMIsABitCastInst(value) ? LLVMGetOperand(value, 0) : value,
                      LLVMVectorType(ir_integer_type(ir, kind.width_bits / kind.lanes), kind.lanes));
}

void build_vector_meaning(const Meaning *meaning, const Operation *operation, const IrValue *inputs,
                          IrValue *outputs)
{
    const Ir *ir = &meaning->compilation->ir;
    IrValue in[3] = {0}, result;
    for (uint32_t index = 0; index < operation->input_count; index++)
        in[index] = operation->operands[index].lanes
                        ? as_vector(ir, inputs[index], operation->operands[index])
                        : inputs[index];
    VectorFamily family = operation->vector.family;
    if (operation->access_maus) {
        uint32_t alignment_bytes = vector_is_unaligned(operation->vector) ? 1 : operation->access_maus;
        IrValue pointer = as_pointer(meaning, in[0]);
        result = in[1]
                     ? ir_store(ir, in[1], pointer, alignment_bytes)
                     : ir_load(ir, LLVMVectorType(ir->i8, operation->access_maus), pointer, alignment_bytes);
        LLVMSetVolatile(result, meaning->is_volatile);
    } else if (family == VECTOR_ADDSAT || family == VECTOR_SUBSAT) { /* LLVM would not find these again */
        result = ir_intrinsic(ir, family == VECTOR_ADDSAT ? "llvm.sadd.sat" : "llvm.ssub.sat", in, 2);
    } else {
        /* LLVM counts lanes from the lowest address, in either byte order. */
        Operation by_lanes = *operation;
        by_lanes.flags &= ~(uint32_t)OPERATION_IS_BIG_ENDIAN;
        result = ir_vector_operation((LaneBuilder){ir, vector_lanes, false}, &by_lanes, in);
    }
    if (operation->output_count)
        outputs[0] = operation->operands[operation->input_count].lanes
                         ? ir_bitcast(ir, result, ir_integer_type(ir, vector_bits(operation->vector)))
                         : LLVMBuildExtractElement(ir->builder, result, ir_i32(ir, 0), "");
}

static IrValue dag_value(const Ir *ir, DagValue value, OperandKind kind, const IrValue *inputs,
                         IrValue *const *results)
{
    if (value.kind == DAG_CONSTANT)
        return ir_resize_signed(ir, ir_i64(ir, value.constant), MAX(kind.width_bits, 64));
    return value.kind == DAG_INPUT ? inputs[value.index] : results[value.index][value.output];
}

bool meaning_extends_port(OperationId operation, uint32_t input, uint32_t port_bits)
{
    if (!operation_is_evaluable(operation))
        return true;
    const Operation *described = &base_operations[operation];
    uint64_t inputs[OPERATION_OPERAND_LIMIT], usual[OPERATION_OPERAND_LIMIT], narrow[OPERATION_OPERAND_LIMIT];
    uint32_t widths[OPERATION_OPERAND_LIMIT];
    for (uint32_t index = 0; index < described->input_count; index++) {
        inputs[index] = index == input ? UINT64_C(1) << (port_bits - 1) : 3;
        widths[index] = index == input ? port_bits : dag_operand_bits(described, index);
    }
    return operation_evaluate(operation, inputs, NULL, usual) ||
           operation_evaluate(operation, inputs, widths, narrow) || usual[0] != narrow[0];
}

/* Whether a step of 64 bits sees the sign of a value of 32 in its upper half. */
static bool passes_sign(const Dag *dag, const DagStep *step, uint32_t input)
{
    DagValue value = step->inputs[input];
    if (value.kind == DAG_INPUT)
        return step->operation < BASE_OPERATION_COUNT && meaning_extends_port(step->operation, input, 32);
    OperationId source = dag->steps.items[value.index].operation;
    return source == OPERATION_SXBW || source == OPERATION_SXQW || source == OPERATION_SXHW ||
           (source < BASE_OPERATION_COUNT && base_operations[source].flags & OPERATION_SIGN_EXTENDS);
}

bool build_dag_meaning(Meaning *meaning, const Operation *operation, const Dag *dag, const IrValue *inputs,
                       IrValue *outputs)
{
    Compilation *compilation = meaning->compilation;
    IrValue **results = ARENA_NEW(compilation->arena, IrValue *, dag->steps.count);
    /* Loads do not see the DAG's own stores, so the steps that only store come last. */
    for (int pass = 0; pass < 2; pass++)
        for (uint32_t index = 0; index < dag->steps.count; index++) {
            const DagStep *step = &dag->steps.items[index];
            const Operation *part = &compilation->machine->operations.items[step->operation];
            if ((part->output_count == 0) != pass)
                continue;
            IrValue operands[OPERATION_OPERAND_LIMIT];
            for (uint32_t input = 0; input < part->input_count; input++) {
                operands[input] =
                    dag_value(&compilation->ir, step->inputs[input], part->operands[input], inputs, results);
                if (dag_operand_bits(part, input) == 64 && ir_width(operands[input]) == 32 &&
                    passes_sign(dag, step, input))
                    operands[input] = ir_resize_signed(&compilation->ir, operands[input], 64);
            }
            results[index] = ARENA_NEW(compilation->arena, IrValue, part->output_count);
            if (!build_meaning(meaning, step->operation, operands, results[index]))
                return false;
        }
    for (uint32_t index = 0; index < operation->output_count; index++)
        outputs[index] = dag_value(&compilation->ir, dag->outputs[index],
                                   operation->operands[operation->input_count + index], inputs, results);
    return true;
}

bool has_wide_operand(const Machine *machine, const Operation *operation)
{
    for (uint32_t index = 0; index < operation->input_count + operation->output_count; index++)
        if (operand_is_wide(machine, operation, index))
            return true;
    return false;
}

static void build_call(const Meaning *meaning, OperationId id, const IrValue *inputs, IrValue *outputs)
{
    Compilation *compilation = meaning->compilation;
    const Operation *operation = &compilation->machine->operations.items[id];
    IrValue words[OPERATION_OPERAND_LIMIT];
    for (uint32_t index = 0; index < operation->input_count; index++)
        words[index] = ir_resize(&compilation->ir, inputs[index], compilation->abi.word_bits);
    Step model = {.opcode = MACHINE_OPERATION, .operation = id, .unit = NO_ID, .is_volatile = true};
    IrValue call = call_instruction(
        compilation, arena_format(compilation->arena, "%s.step", operation->name), &model, EFFECTS_HIDDEN,
        outputs_type(compilation, operation->output_count), words, operation->input_count);
    for (uint32_t index = 0; index < operation->output_count; index++)
        outputs[index] = output_of(compilation, call, index);
}

bool build_meaning(Meaning *meaning, OperationId id, const IrValue *inputs, IrValue *outputs)
{
    const Operation *operation = &meaning->compilation->machine->operations.items[id];
    if (id < BASE_OPERATION_COUNT && build_base(meaning, id, inputs, outputs))
        return true;
    if (id >= BASE_OPERATION_COUNT && operation->dag_count)
        return build_dag_meaning(meaning, operation, &operation->dags[0], inputs, outputs);
    if (operation_is_vector(operation)) {
        build_vector_meaning(meaning, operation, inputs, outputs);
        return true;
    }
    if (meaning->uses_machine && target_has(&meaning->compilation->target, id) &&
        !has_wide_operand(meaning->compilation->machine, operation) &&
        !(operation->flags &
          (OPERATION_READS_MEMORY | OPERATION_WRITES_MEMORY | OPERATION_IS_BRANCH | OPERATION_IS_CALL))) {
        build_call(meaning, id, inputs, outputs);
        return true;
    }
    meaning->missing = id;
    return false;
}

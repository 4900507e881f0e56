/* Vector arithmetic, moves between lanes and scalars, and a pixel shader's inputs and exports. */
#include "guest/gcn/lifter.h"

static IrValue apply_output_modifiers(Lifter *lifter, IrValue value)
{
    static const double factors[] = {1, 2, 4, 0.5};
    const Ir *ir = lifter->ir;
    const GcnInstruction *instruction = lifter->instruction;
    LLVMTypeRef type = LLVMTypeOf(value);
    if (type != ir->f32 && type != ir->f64)
        return value;
    if (instruction->output_modifier)
        value = ir_binary(ir, LLVMFMul, value, LLVMConstReal(type, factors[instruction->output_modifier]));
    if (instruction->destination.type != 'r')
        value = gcn_flush_unless(lifter, value, GCN_MODE_DENORMALS_OUT);
    return instruction->clamps ? gpu_saturate(lifter->gpu, value) : value;
}

/* The ten steps that end in v_div_fmas and v_div_fixup give the correctly rounded quotient. So does one
 * division, which leaves the steps dead. */
static const char *choose_formula(const Lifter *lifter)
{
    const GcnInstruction *instruction = lifter->instruction;
    GcnOperand quotient = instruction->sources[0];
    bool ends_division = instruction->opcode->kind == GCN_DIVIDE_FIXUP && gcn_is_vector_register(quotient) &&
                         lifter->holds_quotient[quotient.code - GCN_V0];
    return ends_division ? "c / b" : instruction->opcode->formula;
}

static void lift_formula(Lifter *lifter)
{
    const GcnInstruction *instruction = lifter->instruction;
    IrValue sources[3];
    for (unsigned i = 0; i < 3; i++)
        sources[i] = gcn_read(lifter, instruction->sources[i]);
    FormulaResult result = gcn_evaluate(lifter, choose_formula(lifter), sources[0], sources[1], sources[2]);
    gcn_write(lifter, instruction->destination, apply_output_modifiers(lifter, result.value));
    if (result.carry)
        gcn_write(lifter, instruction->carry, result.carry);
    if (instruction->opcode->flags & GCN_WRITES_EXEC)
        gcn_write(lifter, (GcnOperand){.code = GCN_EXEC, .type = 'm'}, result.value);
    if (instruction->opcode->kind == GCN_DIVIDE_STEP)
        lifter->holds_quotient[instruction->destination.code - GCN_V0] = true;
}

/* A register that is out of range stands for the spare one. */
static IrValue relative_place(Lifter *lifter, GcnOperand operand)
{
    const Ir *ir = lifter->ir;
    IrValue number = gcn_evaluate(lifter, "llvm.umin(a + b, c)", gcn_read_register(lifter, GCN_M0),
                                  ir_i32(ir, operand.code - GCN_V0), ir_i32(ir, lifter->vector_count))
                         .value;
    return gcn_vector_place(lifter, number, lifter->lane);
}

static void lift_relative(Lifter *lifter)
{
    const Ir *ir = lifter->ir;
    const GcnInstruction *instruction = lifter->instruction;
    uint32_t flags = instruction->opcode->flags;
    if (!lifter->is_whole_wave) {
        single_lane_refuse(&lifter->single);
        return;
    }
    GcnOperand source = instruction->sources[0];
    IrValue value = (flags & GCN_RELATIVE_SOURCE) && gcn_is_vector_register(source)
                        ? ir_load(ir, ir->i32, relative_place(lifter, source), 4)
                        : gcn_read(lifter, source);
    if (flags & GCN_RELATIVE_DESTINATION)
        ir_store(ir, value, relative_place(lifter, instruction->destination), 4);
    else
        gcn_write(lifter, instruction->destination, value);
}

static void move_in_wave(Lifter *lifter)
{
    const GcnInstruction *instruction = lifter->instruction;
    if (instruction->opcode->kind == GCN_READ_FIRST_LANE) {
        IrValue exec = gcn_read(lifter, (GcnOperand){.code = GCN_EXEC, .type = 'l'});
        lifter->lane = gcn_evaluate(lifter, "a == 0 ? 0 : resize(llvm.cttz(a), 32)", exec, NULL, NULL).value;
    } else {
        lifter->lane = ir_binary_constant(lifter->ir, LLVMAnd, gcn_read(lifter, instruction->sources[1]),
                                          GPU_WAVE_LANES - 1);
    }
    gcn_write(lifter, instruction->destination, gcn_read(lifter, instruction->sources[0]));
    lifter->lane = NULL;
}

static void move_in_single_lane(Lifter *lifter)
{
    const GcnInstruction *instruction = lifter->instruction;
    SingleLane *single = &lifter->single;
    GcnOperand source = instruction->sources[0], destination = instruction->destination;
    IrValue value = gcn_read(lifter, source), lane = gcn_read(lifter, instruction->sources[1]);
    if (instruction->opcode->kind == GCN_READ_FIRST_LANE) {
        IrValue exec = gcn_read_bit(lifter, (GcnOperand){.code = GCN_EXEC, .type = 'l'});
        gcn_write(lifter, destination, single_lane_uniform(single, value, exec));
    } else if (instruction->opcode->kind == GCN_READ_LANE) {
        gcn_write_word(lifter, destination.code, single_lane_reload(single, value, lane, false));
        gcn_write_variable(lifter, &lifter->bits[destination.code / 2],
                           single_lane_reload(single, value, lane, true));
    } else {
        GcnOperand pair = {.code = source.code < GCN_SCALAR_COUNT ? source.code & ~1U : source.code,
                           .type = 'l'};
        IrValue bit = source.code < GCN_V0 ? gcn_read_bit(lifter, pair) : ir_constant(lifter->ir->i1, false);
        gcn_write(lifter, destination,
                  single_lane_spill(single, gcn_read(lifter, destination), lane, value, bit));
    }
}

static void lift_interpolation(Lifter *lifter)
{
    const GcnInstruction *instruction = lifter->instruction;
    IrValue first = gpu_input_term(lifter->gpu, instruction->attribute, instruction->component, 0);
    IrValue term =
        gpu_input_term(lifter->gpu, instruction->attribute, instruction->component, instruction->term);
    IrValue weight = gcn_read(lifter, instruction->sources[0]);
    gcn_write(lifter, instruction->destination,
              gcn_evaluate(lifter, instruction->opcode->formula, weight, first, term).value);
}

/* The image has no depth, so only the first colour target matters. */
static void lift_export(Lifter *lifter)
{
    const GcnInstruction *instruction = lifter->instruction;
    for (unsigned channel = 0; channel < 4 && instruction->target == 0; channel++) {
        const char *formula = !instruction->is_compressed ? "real(a)"
                              : channel % 2               ? "from_half(a >> 16)"
                                                          : "from_half(a)";
        IrValue word = gcn_read(lifter, instruction->sources[channel]);
        if (word)
            gpu_export(lifter->gpu, channel, gcn_evaluate(lifter, formula, word, NULL, NULL).value);
    }
}

void gcn_lift_vector(Lifter *lifter)
{
    const GcnOpcode *opcode = lifter->instruction->opcode;
    if (opcode->kind == GCN_READ_LANE || opcode->kind == GCN_READ_FIRST_LANE ||
        opcode->kind == GCN_WRITE_LANE) {
        gcn_close_run(lifter);
        (lifter->is_whole_wave ? move_in_wave : move_in_single_lane)(lifter);
        return;
    }
    gcn_join_run(lifter);
    if (opcode->kind == GCN_INTERPOLATE)
        lift_interpolation(lifter);
    else if (opcode->kind == GCN_EXPORT)
        lift_export(lifter);
    else if (opcode->flags & (GCN_RELATIVE_SOURCE | GCN_RELATIVE_DESTINATION))
        lift_relative(lifter);
    else
        lift_formula(lifter);
}

/* Scalar instructions, which run whatever EXEC holds. */
#include "guest/gcn/skips.h"
#include "runtime/include/ttaruntime.h"

#include <assert.h>
#include <string.h>

/* A bitwise instruction is done for each half of its operands, and for the lane's bit. */
enum { VIEW_LOW, VIEW_HIGH, VIEW_BIT, VIEW_COUNT };

typedef struct {
    Lifter *lifter;
    unsigned view;
} Viewer;

static IrValue read_view(const Viewer *viewer, GcnOperand operand)
{
    if (!operand.type)
        return NULL;
    return viewer->view == VIEW_BIT ? gcn_read_bit(viewer->lifter, operand)
                                    : gcn_read_word(viewer->lifter, operand, viewer->view);
}

static void write_view(const Viewer *viewer, unsigned code, IrValue value)
{
    if (viewer->view == VIEW_BIT)
        gcn_write_variable(viewer->lifter, &viewer->lifter->bits[code / 2], value);
    else
        gcn_write_word(viewer->lifter, code + viewer->view, value);
}

static IrValue look_up_view(void *context, const char *name)
{
    const Viewer *viewer = context;
    Lifter *lifter = viewer->lifter;
    if (strcmp(name, "old") == 0)
        return read_view(viewer, lifter->instruction->destination);
    assert(strcmp(name, "scc") == 0);
    return gcn_read_variable(lifter, &lifter->scc, lifter->ir->i1);
}

static void lift_bitwise(Lifter *lifter, const char *formula)
{
    const GcnInstruction *instruction = lifter->instruction;
    bool saves_exec = instruction->opcode->kind == GCN_SAVE_EXEC;
    GcnOperand second = saves_exec ? (GcnOperand){.code = GCN_EXEC, .type = 'l'} : instruction->sources[1];
    unsigned target = saves_exec ? GCN_EXEC : instruction->destination.code;
    unsigned view_count = lifter->is_whole_wave ? VIEW_BIT : VIEW_COUNT;
    IrValue seconds[VIEW_COUNT], results[VIEW_COUNT];
    for (Viewer viewer = {lifter, 0}; viewer.view < view_count; viewer.view++) {
        seconds[viewer.view] = read_view(&viewer, second);
        FormulaInputs inputs = {lifter->gpu,
                                lifter->ir,
                                {read_view(&viewer, instruction->sources[0]), seconds[viewer.view]},
                                look_up_view,
                                &viewer};
        results[viewer.view] = formula_build(&inputs, formula).value;
    }
    for (Viewer viewer = {lifter, 0}; viewer.view < view_count; viewer.view++) {
        if (saves_exec)
            write_view(&viewer, instruction->destination.code, seconds[viewer.view]);
        write_view(&viewer, target, results[viewer.view]);
    }
    bool is_masked = !lifter->is_whole_wave && !lifter->single.is_alone && gcn_clears_idle_lanes(lifter);
    if (is_masked && target == GCN_VCC)
        gcn_write_variable(lifter, &lifter->vcc_is_masked, ir_constant(lifter->ir->i1, true));
    if (instruction->opcode->flags & GCN_SETS_SCC)
        gcn_write_variable(lifter, &lifter->scc, gcn_any_bit(lifter, target, is_masked));
}

static void lift_formula(Lifter *lifter)
{
    const Ir *ir = lifter->ir;
    const GcnInstruction *instruction = lifter->instruction;
    FormulaResult result =
        gcn_evaluate(lifter, instruction->opcode->formula, gcn_read(lifter, instruction->sources[0]),
                     gcn_read(lifter, instruction->sources[1]), NULL);
    if (instruction->opcode->flags & GCN_SETS_SCC)
        result.scc = ir_compare_constant(ir, LLVMIntNE, result.value, 0);
    if (result.value)
        gcn_write(lifter, instruction->destination, result.value);
    if (result.scc)
        gcn_write_variable(lifter, &lifter->scc, result.scc);
}

/* Registers are variables, so each that M0 could name is tried in turn. Out of range, nothing moves. */
static void lift_relative(Lifter *lifter)
{
    const Ir *ir = lifter->ir;
    const GcnInstruction *instruction = lifter->instruction;
    bool moves_source = instruction->opcode->flags & GCN_RELATIVE_SOURCE;
    GcnOperand source = instruction->sources[0], destination = instruction->destination;
    GcnOperand *moved = moves_source ? &source : &destination;
    IrValue index = gcn_read_register(lifter, GCN_M0);
    IrValue fixed = gcn_read(lifter, source);
    unsigned words = gcn_type_words(moved->type);
    for (unsigned distance = 0; moved->code + words <= GCN_FLAT_SCRATCH;
         distance += words, moved->code += words) {
        IrValue is_named = ir_compare_constant(ir, LLVMIntEQ, index, distance);
        if (moves_source)
            fixed = ir_select(ir, is_named, gcn_read(lifter, source), fixed);
        else
            gcn_write(lifter, destination, ir_select(ir, is_named, fixed, gcn_read(lifter, destination)));
    }
    if (moves_source)
        gcn_write(lifter, destination, fixed);
}

static void lift_mode(Lifter *lifter)
{
    const Ir *ir = lifter->ir;
    const GcnInstruction *instruction = lifter->instruction;
    unsigned low_bit = gcn_mode_field(instruction).low_bit;
    IrValue field = ir_i32(ir, gcn_mode_field(instruction).mask);
    IrValue mode = gcn_read_variable(lifter, &lifter->mode, ir->i32);
    if (instruction->opcode->kind == GCN_GET_MODE) {
        gcn_write(lifter, instruction->destination,
                  gcn_evaluate(lifter, "(a & b) >> c", mode, field, ir_i32(ir, low_bit)).value);
        return;
    }
    IrValue given = ir_binary_constant(ir, LLVMShl, gcn_read(lifter, instruction->sources[1]), low_bit);
    mode = gcn_evaluate(lifter, "a & ~b | c & b", mode, field, given).value;
    gcn_write_variable(lifter, &lifter->mode, mode);
    IrValue rounding = ir_binary_constant(ir, LLVMAnd, mode, GCN_MODE_ROUNDING);
    gcn_trap_if(lifter, ir_compare_constant(ir, LLVMIntNE, rounding, 0), TTA_TRAP_GUEST_INSTRUCTION);
}

static void lift_get_pc(Lifter *lifter)
{
    const GcnInstruction *instruction = lifter->instruction;
    uint64_t named = gcn_computed_address(lifter->routines->program, instruction);
    bool is_routine = named && map_get_number(&lifter->routines->by_entry, named) != NO_ID;
    gcn_write(lifter, instruction->destination,
              gcn_image_address(lifter, gcn_next_address(instruction), is_routine));
}

void gcn_lift_scalar(Lifter *lifter)
{
    const GcnOpcode *opcode = lifter->instruction->opcode;
    if (opcode->kind == GCN_BITWISE || opcode->kind == GCN_SAVE_EXEC)
        lift_bitwise(lifter, opcode->formula);
    else if (opcode->kind == GCN_WHOLE_QUADS && lifter->kernel->gpu.is_pixel_shader)
        lift_bitwise(lifter, "a"); /* a pixel has no neighbours to help it */
    else if (opcode->kind == GCN_GET_MODE || opcode->kind == GCN_SET_MODE)
        lift_mode(lifter);
    else if (opcode->kind == GCN_GET_PC)
        lift_get_pc(lifter);
    else if (opcode->kind == GCN_BARRIER)
        gpu_barrier(lifter->gpu);
    else if (opcode->flags & (GCN_RELATIVE_SOURCE | GCN_RELATIVE_DESTINATION))
        lift_relative(lifter);
    else
        lift_formula(lifter);
}

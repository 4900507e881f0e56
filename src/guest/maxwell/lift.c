/* A kernel as a whole: what is refused, what its launch must provide, and which file lifts each instruction.
 */
#include "guest/maxwell/lifter.h"

enum {
    FIRST_GRAPHICS_CONDITION = 24,
    LAST_GRAPHICS_CONDITION = 29,
    SHIFT_HIGH_WORD = 1,
    BREAKPOINT_TRAP = 3
};

static bool is_graphics_condition(unsigned condition)
{
    return condition >= FIRST_GRAPHICS_CONDITION && condition <= LAST_GRAPHICS_CONDITION;
}

/* How many bytes the instruction reads from a constant bank, if it does. */
static unsigned constant_bytes(const MaxwellInstruction *instruction)
{
    bool converts = instruction->opcode >= MAXWELL_I2I && instruction->opcode <= MAXWELL_F2F_ROUND;
    if (instruction->opcode == MAXWELL_LDC)
        return maxwell_access_bytes(instruction);
    return instruction->flavour == MAXWELL_DOUBLE ||
                   (converts && instruction->modifiers[MODIFIER_SOURCE] % 4 == 3)
               ? 8
               : 4;
}

static bool has_unsupported_modifier(const MaxwellCode *code, const MaxwellInstruction *instruction)
{
    const uint8_t *modifiers = instruction->modifiers;
    switch (instruction->opcode) {
    case MAXWELL_MOV:
        return instruction->operands[ROLE_EXTRA].value != 15; /* only some lanes of each four */
    case MAXWELL_SHL:
    case MAXWELL_SHR:
        return modifiers[MODIFIER_EXTENDED];
    case MAXWELL_SHF_L:
    case MAXWELL_SHF_R:
        return modifiers[MODIFIER_HIGH] > (instruction->opcode == MAXWELL_SHF_R ? SHIFT_HIGH_WORD : 0);
    case MAXWELL_CSET:
        return is_graphics_condition(modifiers[MODIFIER_COMPARE]);
    case MAXWELL_LDC:
        return modifiers[MODIFIER_MODE] > (code->container->kind == MAXWELL_CUBIN ? MAXWELL_LINEAR_INDEX : 0);
    case MAXWELL_BPT:
        return modifiers[MODIFIER_MODE] != BREAKPOINT_TRAP;
    default:
        return is_graphics_condition(instruction->operands[ROLE_CONDITION].value);
    }
}

const char *maxwell_refusal(const MaxwellCode *code, const MaxwellInstruction *instruction)
{
    if (instruction->opcode == MAXWELL_UNKNOWN)
        return "this is no Maxwell instruction; is the code for another GPU?";
    if (instruction->opcode == MAXWELL_TEXTURE)
        return "texture sampling and surfaces are not supported; read the data from a buffer";
    if (instruction->opcode == MAXWELL_GEOMETRY)
        return "this belongs to a vertex, tessellation or geometry shader, which cannot be run";
    if (instruction->opcode == MAXWELL_UNSUPPORTED || has_unsupported_modifier(code, instruction))
        return "this form of the instruction is not supported";
    for (const MaxwellOperand *operand = instruction->operands; operand < instruction->operands + ROLE_COUNT;
         operand++) {
        const char *problem = operand->kind == OPERAND_CONSTANT
                                  ? maxwell_constant_refusal(code, operand, constant_bytes(instruction))
                                  : NULL;
        if (problem)
            return problem;
    }
    return maxwell_group_refusal(code, instruction);
}

void maxwell_lift_instruction(MaxwellLifter *lifter)
{
    static const struct {
        MaxwellOpcode last;
        void (*lift)(MaxwellLifter *lifter);
    } families[] = {{MAXWELL_ISET, maxwell_lift_integer},    {MAXWELL_R2P, maxwell_lift_bits},
                    {MAXWELL_VABSDIFF4, maxwell_lift_video}, {MAXWELL_MUFU, maxwell_lift_float},
                    {MAXWELL_HSET2, maxwell_lift_halves},    {MAXWELL_F2F_ROUND, maxwell_lift_conversion},
                    {MAXWELL_ATOM_CAS, maxwell_lift_memory}, {MAXWELL_OPCODE_COUNT, maxwell_lift_group}};
    size_t family = 0;
    while (lifter->instruction.opcode > families[family].last)
        family++;
    families[family].lift(lifter);
}

static void survey_instruction(MaxwellLifter *lifter, const MaxwellInstruction *instruction,
                               GpuKernel *kernel)
{
    lifter->reserved_shared_bytes = MAX(lifter->reserved_shared_bytes, maxwell_shared_scratch(instruction));
    for (const MaxwellOperand *operand = instruction->operands; operand < instruction->operands + ROLE_COUNT;
         operand++) {
        lifter->has_shared_window |=
            operand->kind == OPERAND_SPECIAL && operand->value == MAXWELL_SPECIAL_SHARED_WINDOW;
        lifter->has_local_window |=
            operand->kind == OPERAND_SPECIAL && operand->value == MAXWELL_SPECIAL_LOCAL_WINDOW;
        if (operand->kind != OPERAND_CONSTANT)
            continue;
        unsigned size_bytes = constant_bytes(instruction);
        if (operand->bank == 0 && operand->number == MAXWELL_RZ && !kernel->is_pixel_shader) {
            lifter->has_shared_window |= operand->value < MAXWELL_LOCAL_WINDOW_OFFSET;
            lifter->has_local_window |= operand->value < MAXWELL_LOCAL_WINDOW_OFFSET + 4 &&
                                        operand->value + size_bytes > MAXWELL_LOCAL_WINDOW_OFFSET;
        }
        if (lifter->code->container->kind == MAXWELL_CUBIN)
            continue;
        kernel->least_argument_bytes =
            MAX(kernel->least_argument_bytes, maxwell_arguments_needed(lifter->code, operand, size_bytes));
        if (operand->bank == 0 && operand->number != MAXWELL_RZ && !kernel->is_pixel_shader)
            kernel->block_bytes = GPU_MAX_ARGUMENT_BYTES;
    }
}

static GpuKernel survey(MaxwellLifter *lifter)
{
    const MaxwellCode *code = lifter->code;
    const MaxwellKernel *source = code->kernel;
    GpuKernel kernel = {
        .name = source->name,
        .is_pixel_shader = code->container->kind == MAXWELL_PIXEL_SHADER,
        .wave_lanes = MAXWELL_LANES,
        .required_size = {source->required_size[0], source->required_size[1], source->required_size[2]},
        .least_argument_bytes = source->argument_bytes};
    ARRAY_EACH (function, code->functions) {
        lifter->checks_stack |= (*function)->is_recursive;
        ARRAY_EACH (block, (*function)->graph.blocks)
            MAXWELL_EACH(address, block)
            {
                MaxwellInstruction instruction = maxwell_fetch(code, address);
                survey_instruction(lifter, &instruction, &kernel);
            }
    }
    kernel.block_bytes = bits_align_up(MAX(kernel.block_bytes, kernel.least_argument_bytes), 4);
    kernel.shared_bytes = source->shared_bytes + lifter->reserved_shared_bytes;
    kernel.private_bytes =
        bits_align_up(source->private_bytes + (lifter->checks_stack ? MAXWELL_SPARE_STACK_BYTES : 0), 16);
    lifter->private_bytes = kernel.private_bytes;
    lifter->checks_stack |= code->container->kind == MAXWELL_RAW_CODE;
    return kernel;
}

/* What ptxas makes of singles, and of doubles. */
static const char *const quotients[] = {
    "z=Frmq m=Nbqa q=Far0 r=Fses e=Nbs1 s=E",
    "z=Frmq m=Nbqa q=Mar r=Ftft f=Nbt1 t=Fsgs g=Feee e=Nbs1 s=E",
    NULL,
};
static const char *const roots[] = {
    "z=Fmhg m=Ngga g=Mas h=Ms. s=E",
    "z=Fm.g m=Ngga g=May y=Fuvs u=Fe.. v=Mse e=Nat1 t=Mss s=E",
    NULL,
};

void maxwell_lift_kernel(const MaxwellCode *code, const Ir *ir, IrValue *globals)
{
    MaxwellLifter lifter = {.code = code, .ir = ir, .globals = globals};
    GpuKernel kernel = survey(&lifter);
    lifter.gpu = gpu_begin(code->arena, ir, &kernel);
    LLVMBasicBlockRef start = ir_new_block(ir, "start");
    lifter.setup = LLVMBuildBr(ir->builder, start);
    ir_enter(ir, start);
    maxwell_share_variables(&lifter);
    maxwell_lift_flow(&lifter);
    IrValue function = gpu_simplify(lifter.gpu);
    maxwell_join_products(&lifter, function);
    gpu_replace_refinements(lifter.gpu, quotients, roots);
    gpu_finish(lifter.gpu);
}

/* A work-item and its neighbours: special registers, barriers, shuffles, votes, and a pixel's inputs. */
#include "guest/maxwell/lifter.h"

enum {
    SPECIAL_LANE = 0x00,
    SPECIAL_CONFIGURATION = 0x02,
    SPECIAL_PLACE = 0x03,
    SPECIAL_Y_DIRECTION = 0x12,
    SPECIAL_IS_HELPER = 0x13,
    SPECIAL_LOCAL_IDS = 0x20,
    SPECIAL_LOCAL_X = 0x21,
    SPECIAL_GROUP_X = 0x25,
    SPECIAL_GROUP_ITEMS = 0x28,
    SPECIAL_SHARED_BYTES = 0x32,
    SPECIAL_STACK_LIMIT = 0x37,
    SPECIAL_LANES_EQUAL = 0x38,
    SPECIAL_LANES_BELOW,
    SPECIAL_LANES_UP_TO,
    SPECIAL_LANES_ABOVE,
    SPECIAL_LANES_FROM,
    SPECIAL_CLOCK = 0x50,
    SPECIAL_CLOCK_LAST = 0x53,
};
enum { BARRIER_SYNC, BARRIER_ARRIVE, BARRIER_COUNT, BARRIER_SCAN, BARRIER_ALL = 10, BARRIER_ANY = 18 };
enum {
    ATTRIBUTE_POSITION = 0x70,
    ATTRIBUTE_INPUTS = 0x80,
    ATTRIBUTE_INPUTS_END = 0x280,
    ATTRIBUTE_FACES_FRONT = 0x3fc
};
enum { INTERPOLATE_AND_MULTIPLY = 1, INTERPOLATE_FLAT, INTERPOLATE_AT_OFFSET = 2 };

static bool is_provided(unsigned special)
{
    static const uint8_t ranges[][2] = {{SPECIAL_LANE, SPECIAL_LANE},
                                        {SPECIAL_CONFIGURATION, SPECIAL_PLACE},
                                        {SPECIAL_Y_DIRECTION, SPECIAL_IS_HELPER},
                                        {SPECIAL_LOCAL_IDS, SPECIAL_LOCAL_X + 2},
                                        {SPECIAL_GROUP_X, SPECIAL_GROUP_ITEMS},
                                        {MAXWELL_SPECIAL_SHARED_WINDOW, MAXWELL_SPECIAL_SHARED_WINDOW},
                                        {SPECIAL_SHARED_BYTES, SPECIAL_SHARED_BYTES},
                                        {MAXWELL_SPECIAL_LOCAL_WINDOW, MAXWELL_SPECIAL_LOCAL_WINDOW},
                                        {SPECIAL_STACK_LIMIT, SPECIAL_LANES_FROM},
                                        {SPECIAL_CLOCK, SPECIAL_CLOCK_LAST}};
    for (size_t i = 0; i < COUNT_OF(ranges); i++)
        if (special >= ranges[i][0] && special <= ranges[i][1])
            return true;
    return false;
}

static const char *barrier_refusal(const MaxwellCode *code, const MaxwellInstruction *instruction)
{
    const MaxwellOperand *count = &instruction->operands[ROLE_B];
    const uint32_t *size = code->kernel->required_size;
    bool is_for_all = count->kind == OPERAND_REGISTER
                          ? count->number == MAXWELL_RZ
                          : !count->value || count->value == size[0] * size[1] * size[2];
    unsigned mode = instruction->modifiers[MODIFIER_MODE];
    return is_for_all && mode != BARRIER_ARRIVE && mode != BARRIER_SCAN
               ? NULL
               : "barriers for part of a group are not supported; use __syncthreads";
}

const char *maxwell_group_refusal(const MaxwellCode *code, const MaxwellInstruction *instruction)
{
    MaxwellOpcode opcode = instruction->opcode;
    int64_t source = instruction->operands[ROLE_A].value;
    bool is_pixel_shader = code->container->kind == MAXWELL_PIXEL_SHADER;
    bool is_shared = instruction->flavour == MAXWELL_SHARED;
    if (is_pixel_shader &&
        (opcode == MAXWELL_BAR || opcode == MAXWELL_SHFL || opcode == MAXWELL_VOTE || is_shared))
        return "pixels are shaded one by one, so derivatives and other exchanges between them are not "
               "supported";
    if (opcode == MAXWELL_BAR)
        return barrier_refusal(code, instruction);
    if (opcode == MAXWELL_S2R && !is_provided(source))
        return "this special register is not provided";
    if (opcode != MAXWELL_IPA)
        return NULL;
    if (!is_pixel_shader)
        return "only a pixel shader has inputs; keep its 80-byte header in the file";
    if (instruction->modifiers[MODIFIER_SUBMODE] == INTERPOLATE_AT_OFFSET)
        return "inputs are interpolated only at the pixel's centre";
    bool is_known =
        (source >= ATTRIBUTE_POSITION && source < ATTRIBUTE_INPUTS_END) || source == ATTRIBUTE_FACES_FRONT;
    return is_known && source % 4 == 0 ? NULL : "only the position and the generic inputs are provided";
}

static IrValue own_lane(MaxwellLifter *lifter)
{
    return BINARY_WITH(And, gpu_value(lifter->gpu, GPU_LOCAL_INDEX), MAXWELL_LANES - 1);
}

/* It counts its own readings, so code that waits for it to advance ends. */
static IrValue read_clock(MaxwellLifter *lifter, bool is_high)
{
    static const char name[] = "tta.maxwell.clock";
    const Ir *ir = lifter->ir;
    IrValue clock = LLVMGetNamedGlobal(ir->module, name);
    if (!clock) {
        clock = LLVMAddGlobal(ir->module, ir->i64, name);
        LLVMSetInitializer(clock, ir_i64(ir, 0));
        LLVMSetLinkage(clock, LLVMInternalLinkage);
    }
    IrValue now = BINARY_WITH(Add, ir_load(ir, ir->i64, clock, 4), 1);
    ir_store(ir, now, clock, 4);
    return FIELD(now, 32 * is_high, 32);
}

static IrValue special_register(MaxwellLifter *lifter, unsigned special)
{
    Gpu *gpu = lifter->gpu;
    if (special >= SPECIAL_CLOCK)
        return read_clock(lifter, special & 1);
    if (special >= SPECIAL_LANES_EQUAL) {
        IrValue own = BINARY(Shl, WORD(1), own_lane(lifter)), below = BINARY_WITH(Sub, own, 1),
                up_to = BINARY(Or, own, below);
        return (IrValue[]){own, below, up_to, NOT(up_to), NOT(below)}[special - SPECIAL_LANES_EQUAL];
    }
    switch (special) {
    case SPECIAL_LANE:
        return own_lane(lifter);
    case SPECIAL_CONFIGURATION: /* one multiprocessor of 64 warps */
        return WORD(1 << 20 | 64 << 8 | MAXWELL_LANES);
    case SPECIAL_PLACE:
        return BINARY(Or,
                      BINARY_WITH(Shl, BINARY_WITH(UDiv, gpu_value(gpu, GPU_LOCAL_INDEX), MAXWELL_LANES), 8),
                      own_lane(lifter));
    case SPECIAL_Y_DIRECTION:
        return maxwell_real_bits(lifter, LLVMConstReal(lifter->ir->f32, 1));
    case SPECIAL_STACK_LIMIT:
    case SPECIAL_IS_HELPER:
        return WORD(0);
    case SPECIAL_LOCAL_IDS:
        return BINARY(
            Or, BINARY(Or, gpu_value(gpu, GPU_LOCAL_X), BINARY_WITH(Shl, gpu_value(gpu, GPU_LOCAL_Y), 16)),
            BINARY_WITH(Shl, gpu_value(gpu, GPU_LOCAL_Z), 26));
    case SPECIAL_GROUP_ITEMS:
        return gpu_value(gpu, GPU_GROUP_ITEMS);
    case SPECIAL_SHARED_BYTES:
        return BINARY_WITH(Add, gpu_value(gpu, GPU_ADDED_BYTES), lifter->code->kernel->shared_bytes);
    case MAXWELL_SPECIAL_SHARED_WINDOW:
        return WORD(MAXWELL_SHARED_WINDOW);
    case MAXWELL_SPECIAL_LOCAL_WINDOW:
        return WORD(MAXWELL_LOCAL_WINDOW);
    default:
        return gpu_value(gpu, special >= SPECIAL_GROUP_X ? GPU_GROUP_X + special - SPECIAL_GROUP_X
                                                         : GPU_LOCAL_X + special - SPECIAL_LOCAL_X);
    }
}

uint32_t maxwell_shared_scratch(const MaxwellInstruction *instruction)
{
    return instruction->opcode == MAXWELL_BAR && instruction->modifiers[MODIFIER_MODE] != BARRIER_SYNC ? 16
                                                                                                       : 0;
}

/* A reduction counts in the first word of shared memory, which is kept for it. */
static void barrier(MaxwellLifter *lifter)
{
    Gpu *gpu = lifter->gpu;
    gpu_barrier(gpu);
    if (MODIFIER(MODE) == BARRIER_SYNC)
        return;
    bool counts_false = MODIFIER(MODE) == BARRIER_ALL;
    IrValue counter = gpu_pointer(gpu, GPU_SHARED, WORD(0));
    gpu_store(gpu, counter, WORD(0));
    gpu_barrier(gpu);
    gpu_atomic(gpu, GPU_ATOMIC_ADD, counter, RESIZE(BINARY(Xor, SOURCE(PREDICATE), TRUTH(counts_false)), 32),
               NULL);
    gpu_barrier(gpu);
    IrValue count = gpu_load(gpu, counter, 32),
            holds = BINARY(Xor, COMPARE_WITH(NE, count, 0), TRUTH(counts_false));
    maxwell_set(lifter, STATE_BARRIER_PREDICATE, holds);
    maxwell_set(lifter, STATE_BARRIER_RESULT,
                MODIFIER(MODE) == BARRIER_COUNT ? count : EXTEND(holds, 32, true));
}

/* The third source holds a bound, and in its second byte the bits of a lane's number that choose its segment.
 */
static void shuffle(MaxwellLifter *lifter)
{
    enum { BY_INDEX, UP, DOWN };
    IrValue lane = own_lane(lifter), b = BINARY_WITH(And, SOURCE(B), MAXWELL_LANES - 1);
    IrValue segment_bits = RESIZE(FIELD(SOURCE(C), 8, 5), 32), first = BINARY(And, lane, segment_bits);
    IrValue bound =
        BINARY(Or, first, BINARY(And, BINARY_WITH(And, SOURCE(C), MAXWELL_LANES - 1), NOT(segment_bits)));
    unsigned mode = MODIFIER(MODE);
    IrValue source = mode == BY_INDEX ? BINARY(Or, first, BINARY(And, b, NOT(segment_bits)))
                                      : ir_binary(lifter->ir,
                                                  mode == UP     ? LLVMSub
                                                  : mode == DOWN ? LLVMAdd
                                                                 : LLVMXor,
                                                  lane, b);
    IrValue is_inside = mode == UP ? COMPARE(SGE, source, bound) : COMPARE(SLE, source, bound);
    maxwell_set_predicate(lifter, ROLE_P, is_inside);
    maxwell_result(lifter, gpu_shuffle(lifter->gpu, SOURCE(A), SELECT(is_inside, source, lane)));
}

static void vote(MaxwellLifter *lifter)
{
    enum { ALL, ANY };
    IrValue truth = SOURCE(PREDICATE);
    bool needs_ayes = MODIFIER(MODE) != ALL || OPERAND(D)->number != MAXWELL_RZ;
    IrValue ayes = needs_ayes ? gpu_ballot(lifter->gpu, truth) : WORD(0), holds = COMPARE_WITH(NE, ayes, 0);
    if (MODIFIER(MODE) != ANY && OPERAND(P)->number != MAXWELL_PT) {
        IrValue all = COMPARE_WITH(EQ, gpu_ballot(lifter->gpu, NOT(truth)), 0);
        holds = MODIFIER(MODE) == ALL ? all : BINARY(Or, all, NOT(holds));
    }
    maxwell_result(lifter, ayes);
    maxwell_set_predicate(lifter, ROLE_P, holds);
}

/* The rectangle faces the viewer, at z = 0 and w = 1. */
static void interpolate(MaxwellLifter *lifter)
{
    unsigned offset = OPERAND(A)->value, input = (offset - ATTRIBUTE_INPUTS) / 16, component = offset / 4 % 4;
    if (offset == ATTRIBUTE_FACES_FRONT) {
        maxwell_result(lifter, WORD(UINT32_MAX));
        return;
    }
    IrValue real;
    if (offset < ATTRIBUTE_INPUTS)
        real = component < 2 ? gpu_position(lifter->gpu, component)
                             : LLVMConstReal(lifter->ir->f32, component - 2);
    else if (MODIFIER(MODE) == INTERPOLATE_FLAT)
        real = gpu_input_term(lifter->gpu, input, component, 0);
    else
        real = gpu_interpolate(lifter->gpu, input, component);
    if (MODIFIER(MODE) == INTERPOLATE_AND_MULTIPLY)
        real = BINARY(FMul, real, maxwell_real(lifter, SOURCE(B)));
    maxwell_float_result(lifter, maxwell_real_bits(lifter, real));
}

void maxwell_lift_group(MaxwellLifter *lifter)
{
    switch (lifter->instruction.opcode) {
    case MAXWELL_S2R:
        maxwell_result(lifter, special_register(lifter, OPERAND(A)->value));
        break;
    case MAXWELL_BAR:
        barrier(lifter);
        break;
    case MAXWELL_B2R:
        maxwell_result(lifter, maxwell_get(lifter, STATE_BARRIER_RESULT));
        maxwell_set_predicate(lifter, ROLE_P, maxwell_get(lifter, STATE_BARRIER_PREDICATE));
        break;
    case MAXWELL_SHFL:
        shuffle(lifter);
        break;
    case MAXWELL_VOTE:
        vote(lifter);
        break;
    case MAXWELL_IPA:
        interpolate(lifter);
        break;
    default:
        maxwell_result(lifter, WORD(lifter->instruction.address));
    }
}

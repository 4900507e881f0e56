#include "guest/gcn/single_lane.h"

#include "guest/gpu/divergence.h"

#include <string.h>

/* Every marker but the varying ones takes its instruction's address last. */
#define PREFIX "tta.gcn."
#define FOREIGN PREFIX "foreign"
#define VARYING PREFIX "varying"
#define UNIFORM PREFIX "uniform"
#define ANY PREFIX "any"
#define SPILL PREFIX "spill"
#define RELOAD PREFIX "reload"
#define RELOAD_BIT PREFIX "reload_bit"

/* A reload can give a frame pointer, which makes more of private memory registers, and so on. */
enum { ROUND_LIMIT = 4, SEARCH_DEPTH = 6 };

static IrValue mark(const SingleLane *single, const char *name, LLVMTypeRef type, IrValue *arguments,
                    size_t count)
{
    return body_call_pure(single->ir, name, type, arguments, count);
}

static IrValue here(const SingleLane *single)
{
    return ir_i32(single->ir, single->address);
}

IrValue single_lane_foreign(SingleLane *single)
{
    return mark(single, FOREIGN, single->ir->i32,
                IR_VALUES(ir_i32(single->ir, single->serial++), here(single)));
}

IrValue single_lane_foreign_bit(SingleLane *single)
{
    return ir_resize(single->ir, single_lane_foreign(single), 1);
}

/* The value where the i1 holds. Elsewhere it depends on other lanes, if there are any. */
static IrValue known_if(SingleLane *single, IrValue condition, IrValue value)
{
    if (single->is_alone)
        return value;
    return ir_select(single->ir, condition, value,
                     ir_resize(single->ir, single_lane_foreign(single), ir_width(value)));
}

IrValue single_lane_varying(SingleLane *single, IrValue value)
{
    const Ir *ir = single->ir;
    LLVMTypeRef type = LLVMTypeOf(value);
    if (LLVMIsConstant(value))
        return value;
    return mark(single,
                type == ir->i32   ? VARYING ".i32"
                : type == ir->i64 ? VARYING ".i64"
                                  : VARYING ".f32",
                type, &value, 1);
}

IrValue single_lane_uniform(SingleLane *single, IrValue value, IrValue exec)
{
    return known_if(single, exec,
                    mark(single, UNIFORM, single->ir->i32, IR_VALUES(value, exec, here(single))));
}

IrValue single_lane_any(SingleLane *single, IrValue either, IrValue bit, IrValue exec, IrValue is_masked)
{
    IrValue answer = known_if(single, exec, known_if(single, is_masked, bit));
    return mark(single, ANY, single->ir->i1, IR_VALUES(answer, exec, either, here(single)));
}

IrValue single_lane_spill(SingleLane *single, IrValue contents, IrValue lane, IrValue word, IrValue bit)
{
    return mark(single, SPILL, single->ir->i32, IR_VALUES(contents, lane, word, bit, here(single)));
}

IrValue single_lane_reload(SingleLane *single, IrValue contents, IrValue lane, bool wants_bit)
{
    const Ir *ir = single->ir;
    return mark(single, wants_bit ? RELOAD_BIT : RELOAD, wants_bit ? ir->i1 : ir->i32,
                IR_VALUES(contents, lane, here(single)));
}

void single_lane_refuse(SingleLane *single)
{
    single->refused_at = single->is_refused ? single->refused_at : single->address;
    single->is_refused = true;
}

static bool calls_kind(IrValue value, const char *start)
{
    return strncmp(body_callee(value), start, strlen(start)) == 0;
}

static bool is_reload(IrValue value)
{
    return calls_kind(value, RELOAD);
}

static void replace(IrValue call, IrValue value)
{
    LLVMReplaceAllUsesWith(call, value);
    LLVMInstructionEraseFromParent(call);
}

/* Moves a reload one step towards its spill: past a spill to another lane, or into the operands of a phi or a
 * select. `merges` remembers the phis and selects made, so that a loop ends. */
typedef struct {
    SingleLane *single;
    Map merges;
    ValueArray made, pending;
} Reloader;

static IrValue reload_before(Reloader *reloader, IrValue place, IrValue contents, IrValue model)
{
    const Ir *ir = reloader->single->ir;
    LLVMPositionBuilderBefore(ir->builder, place);
    IrValue call = ir_call(ir, LLVMGetCalledValue(model),
                           IR_VALUES(contents, LLVMGetOperand(model, 1), LLVMGetOperand(model, 2)));
    ARRAY_PUSH(reloader->single->arena, reloader->pending, call);
    return call;
}

static IrValue merge_reloads(Reloader *reloader, IrValue merge, IrValue reload)
{
    const Ir *ir = reloader->single->ir;
    const IrValue key[] = {merge, LLVMGetOperand(reload, 1), LLVMGetCalledValue(reload)};
    uint32_t id = map_get(&reloader->merges, key, sizeof key);
    if (id != NO_ID)
        return reloader->made.items[id];
    LLVMPositionBuilderBefore(ir->builder, merge);
    IrValue made;
    if (LLVMIsAPHINode(merge)) {
        made = LLVMBuildPhi(ir->builder, LLVMTypeOf(reload), "");
        for (unsigned i = 0; i < LLVMCountIncoming(merge); i++) {
            LLVMBasicBlockRef from = LLVMGetIncomingBlock(merge, i);
            unsigned first = 0;
            while (LLVMGetIncomingBlock(merge, first) != from)
                first++;
            IrValue value = first < i ? LLVMGetIncomingValue(made, first)
                                      : reload_before(reloader, LLVMGetBasicBlockTerminator(from),
                                                      LLVMGetIncomingValue(merge, i), reload);
            LLVMAddIncoming(made, &value, &from, 1);
        }
    } else {
        IrValue if_true = reload_before(reloader, merge, LLVMGetOperand(merge, 1), reload);
        made = ir_select(ir, LLVMGetOperand(merge, 0), if_true,
                         reload_before(reloader, merge, LLVMGetOperand(merge, 2), reload));
    }
    map_put(&reloader->merges, key, sizeof key, reloader->made.count);
    ARRAY_PUSH(reloader->single->arena, reloader->made, made);
    return made;
}

/* Returns NULL if the spill is not in sight. A register that nothing wrote holds zero. */
static IrValue find_spill(Reloader *reloader, IrValue reload)
{
    IrValue contents = LLVMGetOperand(reload, 0), lane = LLVMGetOperand(reload, 1);
    if (!LLVMIsAConstantInt(lane))
        return NULL;
    for (; body_calls(contents, SPILL) && LLVMIsAConstantInt(LLVMGetOperand(contents, 1));
         contents = LLVMGetOperand(contents, 0))
        if (LLVMGetOperand(contents, 1) == lane)
            return LLVMGetOperand(contents, body_calls(reload, RELOAD_BIT) ? 3 : 2);
    if (LLVMIsAPHINode(contents) || LLVMIsASelectInst(contents))
        return merge_reloads(reloader, contents, reload);
    return LLVMIsNull(contents) || LLVMIsUndef(contents) ? LLVMConstNull(LLVMTypeOf(reload)) : NULL;
}

/* Returns whether any reload was replaced. */
static bool resolve_reloads(SingleLane *single, IrValue function)
{
    Reloader reloader = {.single = single, .merges = {.arena = single->arena}};
    Body body = body_read(single->arena, function);
    ARRAY_EACH (instruction, body.instructions)
        if (is_reload(*instruction))
            ARRAY_PUSH(single->arena, reloader.pending, *instruction);
    bool changed = false;
    while (reloader.pending.count) {
        IrValue reload = reloader.pending.items[--reloader.pending.count],
                value = find_spill(&reloader, reload);
        if (value)
            replace(reload, value == reload ? LLVMConstNull(LLVMTypeOf(reload)) : value);
        changed |= value != NULL;
    }
    return changed;
}

/* By instruction: whether it is computed from other lanes' data. */
static bool *find_foreign(Arena *arena, const Body *body)
{
    bool *is_foreign = ARENA_NEW(arena, bool, body->instructions.count);
    ValueArray pending = {0};
    ARRAY_EACH (instruction, body->instructions)
        if (body_calls(*instruction, FOREIGN) || is_reload(*instruction))
            ARRAY_PUSH(arena, pending, *instruction);
    while (pending.count) {
        IrValue value = pending.items[--pending.count];
        uint32_t number = body_number(body, value);
        if (is_foreign[number] || body_calls(value, ANY))
            continue;
        is_foreign[number] = true;
        for (LLVMUseRef use = LLVMGetFirstUse(value); use; use = LLVMGetNextUse(use))
            ARRAY_PUSH(arena, pending, LLVMGetUser(use));
    }
    return is_foreign;
}

static bool is_source_of_divergence(IrValue instruction)
{
    return calls_kind(instruction, VARYING) || is_reload(instruction) || body_calls(instruction, SPILL);
}

/* A checked marker's result is the same for the whole wave. */
static bool is_checked(IrValue instruction)
{
    return body_calls(instruction, UNIFORM) || body_calls(instruction, ANY);
}

/* Whether the value is the same in all lanes in which `exec` holds. */
static bool is_uniform_under(const Divergence *divergence, IrValue value, IrValue exec, IrValue user,
                             unsigned depth)
{
    if (value == exec || !divergence_at(divergence, value, user))
        return true;
    bool is_pure = LLVMIsABinaryOperator(value) || LLVMIsACmpInst(value) || LLVMIsACastInst(value) ||
                   LLVMIsASelectInst(value);
    if (!is_pure || depth == 0)
        return false;
    if (LLVMIsASelectInst(value) && LLVMGetOperand(value, 0) == exec)
        return is_uniform_under(divergence, LLVMGetOperand(value, 1), exec, user, depth - 1);
    for (int i = 0; i < LLVMGetNumOperands(value); i++)
        if (!is_uniform_under(divergence, LLVMGetOperand(value, i), exec, user, depth - 1))
            return false;
    return true;
}

static void resolve_votes(SingleLane *single, IrValue function)
{
    Arena *arena = single->arena;
    Body body = body_read(arena, function);
    const bool *is_foreign = find_foreign(arena, &body);
    const Divergence *divergence = divergence_find(arena, &body, is_source_of_divergence, is_checked);
    ValueArray of_lane = {0}, of_data = {0};
    ARRAY_EACH (call, body.instructions) {
        bool is_any = body_calls(*call, ANY);
        IrValue data = is_any ? LLVMGetOperand(*call, 2) : NULL;
        if (is_any && !(LLVMIsAInstruction(data) && is_foreign[body_number(&body, data)]))
            ARRAY_PUSH(arena, of_data, *call);
        else if (calls_kind(*call, VARYING) || (is_any && single->is_alone) ||
                 (is_checked(*call) && is_uniform_under(divergence, LLVMGetOperand(*call, 0),
                                                        LLVMGetOperand(*call, 1), *call, SEARCH_DEPTH)))
            ARRAY_PUSH(arena, of_lane, *call);
    }
    ARRAY_EACH (call, of_lane)
        replace(*call, LLVMGetOperand(*call, 0));
    ARRAY_EACH (call, of_data) {
        LLVMPositionBuilderBefore(single->ir->builder, *call);
        replace(*call, ir_compare_constant(single->ir, LLVMIntNE, LLVMGetOperand(*call, 2), 0));
    }
}

/* A failed question says more about the cause than a mask that it keeps alive. */
static void refuse_leftovers(SingleLane *single, IrValue function)
{
    IrValue cause = NULL;
    EACH_BLOCK (block, function)
        EACH_INSTRUCTION (call, block)
            if (calls_kind(call, PREFIX) && !(cause && (is_checked(cause) || is_reload(cause))))
                cause = call;
    if (!cause)
        return;
    IrValue address = LLVMGetOperand(cause, LLVMGetNumArgOperands(cause) - 1);
    single->address = LLVMIsAConstantInt(address) ? LLVMConstIntGetZExtValue(address) : single->address;
    single_lane_refuse(single);
}

bool single_lane_settle(SingleLane *single, Gpu *gpu)
{
    if (single->is_refused)
        return false;
    IrValue function = gpu_simplify(gpu);
    for (unsigned round = 0; round < ROUND_LIMIT && resolve_reloads(single, function); round++)
        gpu_simplify(gpu);
    resolve_votes(single, function);
    refuse_leftovers(single, gpu_simplify(gpu));
    return !single->is_refused;
}

void single_lane_clean_up(const Ir *ir)
{
    for (IrValue next = LLVMGetFirstFunction(ir->module); next;) {
        IrValue function = next;
        next = LLVMGetNextFunction(next);
        size_t length;
        if (strncmp(LLVMGetValueName2(function, &length), PREFIX, strlen(PREFIX)) == 0)
            LLVMDeleteFunction(function);
    }
}

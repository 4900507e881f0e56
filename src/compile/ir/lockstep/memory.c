/* Loads and stores for all lanes: whole where their addresses are neighbours, and else one by one.
 *
 * What must hold:
 * - A lane that does not run touches no memory of the program. So a whole access is made only if all run, and
 *   among single ones such a lane gets the address of a spare variable.
 * - A store writes only its lanes' bytes. Where lanes meet, the last one wins, as in the scalar loop.
 * - A load may read the gaps between its lanes, but nothing before the first or after the last. */
#include "compile/ir/lockstep/widener.h"
#include "compile/ir/passes.h"
#include "compile/ir/tuning.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    Widener *widener;
    IrValue original, pointer;
    IrValue stored;   /* NULL for a load */
    LLVMTypeRef type; /* of one lane */
    int64_t size_bytes;
} Access;

/* Loads the type if `value` is NULL. */
static IrValue build_access(const Access *access, IrValue pointer, LLVMTypeRef type, IrValue value)
{
    const Ir *ir = access->widener->ir;
    unsigned alignment = MIN(LLVMGetAlignment(access->original), access->size_bytes & -access->size_bytes),
             kind = LLVMGetMDKindIDInContext(ir->context, "alias.scope", strlen("alias.scope"));
    IrValue made = value ? ir_store(ir, value, pointer, alignment) : ir_load(ir, type, pointer, alignment);
    LLVMSetMetadata(made, kind, LLVMGetMetadata(access->original, kind));
    return made;
}

/* Lane i of the result is lane `start + i * step` of the two vectors, end to end. */
static IrValue pick_lanes(const Ir *ir, IrValue first, IrValue second, uint32_t count, int64_t start,
                          int64_t step)
{
    IrValue indices[LANE_LIMIT];
    for (uint32_t lane = 0; lane < count; lane++)
        indices[lane] = ir_i32(ir, (uint32_t)(start + lane * step));
    return LLVMBuildShuffleVector(ir->builder, first, second, LLVMConstVector(indices, count), "");
}

/* `lowest` is the address of the lowest lane, and the others follow `step` elements apart. The last piece
 * ends with the last lane, and so overlaps the one before. */
static IrValue load_spaced(const Access *access, IrValue lowest, uint32_t step)
{
    const Ir *ir = access->widener->ir;
    uint32_t lanes = access->widener->lanes, span = (lanes - 1) * step + 1;
    LLVMTypeRef type = wide_type(access->widener, access->type);
    IrValue result = LLVMGetPoison(type), indices[LANE_LIMIT];
    for (uint32_t done = 0; done < lanes;) {
        uint32_t start = MIN(done * step, span - lanes), first = done;
        while (done < lanes && done * step < start + lanes)
            done++;
        for (uint32_t lane = 0; lane < lanes; lane++)
            indices[lane] = lane >= done ? LLVMGetPoison(ir->i32)
                                         : ir_i32(ir, lane < first ? lane : lanes + lane * step - start);
        IrValue piece =
            build_access(access, ir_offset(ir, lowest, ir_i32(ir, start * access->size_bytes)), type, NULL);
        result = LLVMBuildShuffleVector(ir->builder, result, piece, LLVMConstVector(indices, lanes), "");
    }
    return result;
}

/* `step` is in elements. */
static IrValue access_whole(const Access *access, int64_t step)
{
    const Widener *widener = access->widener;
    const Ir *ir = widener->ir;
    IrValue lowest = lane_of(widener, access->pointer, step < 0 ? widener->lanes - 1 : 0),
            value = access->stored ? vector_of(widener, access->stored)
                                   : load_spaced(access, lowest, (uint32_t)llabs(step));
    if (step < 0)
        value = pick_lanes(ir, value, value, widener->lanes, widener->lanes - 1, -1);
    return access->stored ? build_access(access, lowest, NULL, value) : value;
}

static void find_addresses(const Access *access, IrValue *addresses)
{
    Widener *widener = access->widener;
    const Ir *ir = widener->ir;
    if (!widener->mask) {
        for (uint32_t lane = 0; lane < widener->lanes; lane++)
            addresses[lane] = lane_of(widener, access->pointer, lane);
        return;
    }
    if (!widener->spare ||
        type_size_bytes(ir, LLVMGetAllocatedType(widener->spare)) < (uint64_t)access->size_bytes) {
        widener->spare = ir_variable(ir, LLVMArrayType2(ir->i8, access->size_bytes), "spare");
        LLVMSetAlignment(widener->spare,
                         MIN(access->size_bytes & -access->size_bytes, (int64_t)sizeof(uint64_t)));
    }
    IrValue spare = LLVMBuildPtrToInt(ir->builder, widener->spare, ir->address, ""),
            chosen = ir_select(ir, widener->mask, vector_of(widener, access->pointer),
                               splat(ir, spare, widener->lanes));
    for (uint32_t lane = 0; lane < widener->lanes; lane++)
        addresses[lane] = LLVMBuildIntToPtr(
            ir->builder, LLVMBuildExtractElement(ir->builder, chosen, ir_i32(ir, lane), ""), ir->pointer, "");
}

static Wide access_each_lane(const Access *access)
{
    const Widener *widener = access->widener;
    IrValue *lanes = ARENA_NEW(widener->row->arena, IrValue, widener->lanes);
    find_addresses(access, lanes);
    for (uint32_t lane = 0; lane < widener->lanes; lane++)
        lanes[lane] = build_access(access, lanes[lane], access->type,
                                   access->stored ? lane_of(widener, access->stored, lane) : NULL);
    return (Wide){.lanes = lanes};
}

static IrValue access_whole_if_all_run(const Access *access, int64_t step)
{
    Widener *widener = access->widener;
    const Ir *ir = widener->ir;
    LLVMBasicBlockRef ways[] = {ir_new_block(ir, "all_lanes"), ir_new_block(ir, "some_lanes")},
                      after = ir_new_block(ir, "");
    set_odds(ir, LLVMBuildCondBr(ir->builder, test_mask(ir, widener->mask, true), ways[0], ways[1]),
             LOCKSTEP_FULL_ODDS, 1);
    ir_enter(ir, ways[0]);
    IrValue results[2] = {access_whole(access, step)};
    LLVMBuildBr(ir->builder, after);
    ir_enter(ir, ways[1]);
    *wide_slot(widener, access->original) = access_each_lane(access);
    results[1] = access->stored ? NULL : vector_of(widener, access->original);
    LLVMBuildBr(ir->builder, after);
    ir_enter(ir, after);
    if (access->stored)
        return NULL;
    IrValue result = LLVMBuildPhi(ir->builder, LLVMTypeOf(results[0]), "");
    LLVMAddIncoming(result, results, ways, COUNT_OF(ways));
    return result;
}

Wide widen_access(Widener *widener, IrValue original)
{
    bool stores = LLVMIsAStoreInst(original);
    Access access = {.widener = widener,
                     .original = original,
                     .pointer = LLVMGetOperand(original, stores),
                     .stored = stores ? LLVMGetOperand(original, 0) : NULL};
    access.type = LLVMTypeOf(stores ? access.stored : original);
    access.size_bytes = (int64_t)type_size_bytes(widener->ir, access.type);
    int64_t stride = shape_of(widener->row, access.pointer).stride, step = stride / access.size_bytes,
            in_register = widener->row->compilation->vectors->bits / 8 / access.size_bytes,
            widest = stores ? 1 : MAX(MIN(widener->lanes, in_register) / 2, 1);
    if (!stride || stride % access.size_bytes || step < -widest || step > widest ||
        !wide_type(widener, access.type) ||
        type_width_bits(widener->ir, access.type) != 8 * (uint64_t)access.size_bytes)
        return access_each_lane(&access);
    return (Wide){.vector =
                      widener->mask ? access_whole_if_all_run(&access, step) : access_whole(&access, step)};
}

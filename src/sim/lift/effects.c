/* The steps that touch memory, call the host or fault. A guard seldom predicts well, so an access that it
 * squashes does not branch: it goes to a harmless place. */
#include "sim/lift/lift.h"

#include "support/bits.h"

static void fault_if(Lift *lift, const Step *step, Value condition, Value detail)
{
    if (LLVMIsNull(condition))
        return;
    if (!lift->fault.block)
        lift->fault = lift_new_join(lift, (LLVMTypeRef[]){lift_type(lift, 32), lift_type(lift, 64)}, 2);
    Value passed[] = {lift_number(lift, 32, step - lift->block->steps), detail};
    lift_leave_if(lift, condition, lift_pass(lift, lift->fault, passed));
}

static Value is_illegal(Lift *lift, const Memory *memory, Value address, uint32_t size_order)
{
    LLVMBuilderRef builder = lift->builder;
    uint64_t mask = bits_mask(size_order), first = (memory->first + mask) & ~mask;
    uint64_t skipped = first - memory->first, end = memory->ends[size_order];
    uint64_t places = end > skipped ? (end - skipped + mask) >> size_order : 0;
    if (!first && places && !(places & (places - 1)))
        return LLVMBuildIsNotNull(
            builder, LLVMBuildAnd(builder, address, lift_number(lift, 64, ~((places - 1) << size_order)), ""),
            "");
    /* Rotation turns a misaligned offset into a huge one. */
    Value offset = first ? LLVMBuildSub(builder, address, lift_number(lift, 64, first), "") : address;
    if (size_order)
        offset = lift_intrinsic(lift, "llvm.fshr",
                                (Value[]){offset, offset, lift_number(lift, 64, size_order)}, 3);
    return LLVMBuildICmp(builder, LLVMIntUGE, offset, lift_number(lift, 64, places), "");
}

/* Returns the host's address for the access. */
static Value check_access(Lift *lift, const Step *step, uint32_t size_order)
{
    LLVMBuilderRef builder = lift->builder;
    const Memory *memory = &lift->region->host.memories[step->index];
    Value address = lift_read_as(lift, step->a, 64), runs = lift_read_as(lift, step->c, 1);
    bool is_known = lift->region->types[step->a].kind == SLOT_CONSTANT;
    uint64_t known = lift->region->constants[step->a];
    Value faults = is_known ? lift_number(lift, 1,
                                          known - memory->first >= memory->ends[size_order] ||
                                              known & bits_mask(size_order))
                            : is_illegal(lift, memory, address, size_order);
    if (step->c != SLOT_ONE && !LLVMIsNull(faults))
        faults = LLVMBuildAnd(builder, faults, runs, "");
    fault_if(lift, step, faults, address);
    Value place = LLVMBuildGEP2(builder, lift_type(lift, 8), lift->bases[step->index], &address, 1, "");
    if (step->c == SLOT_ONE)
        return place;
    return LLVMBuildSelect(builder, runs, place,
                           lift_offset(lift, lift->frame, offsetof(Frame, fault_detail)), "");
}

static Value as_little_endian(Lift *lift, Value value, uint32_t size_order)
{
    return __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ || !size_order
               ? value
               : lift_intrinsic(lift, "llvm.bswap", &value, 1);
}

static void lift_load(Lift *lift, const Step *step, uint32_t size_order)
{
    Value place = check_access(lift, step, size_order);
    Value value = LLVMBuildLoad2(lift->builder, lift_type(lift, 8 << size_order), place, "");
    LLVMSetAlignment(value, 1);
    lift_write(lift, step->result,
               lift_resize(lift, as_little_endian(lift, value, size_order), MAX(8 << size_order, 32)));
}

static void lift_store(Lift *lift, const Step *step, uint32_t size_order)
{
    Value place = check_access(lift, step, size_order);
    Value value = as_little_endian(lift, lift_read_as(lift, step->b, 8 << size_order), size_order);
    LLVMSetAlignment(LLVMBuildStore(lift->builder, value, place), 1);
}

static Value load_simulator(Lift *lift)
{
    return LLVMBuildLoad2(lift->builder, LLVMTypeOf(lift->frame),
                          lift_offset(lift, lift->frame, offsetof(Frame, simulator)), "");
}

static void lift_host_call(Lift *lift, const Step *step)
{
    LLVMBuilderRef builder = lift->builder;
    LLVMBasicBlockRef call = lift_new_block(lift), after = lift_new_block(lift);
    LLVMBuildCondBr(builder, lift_read_as(lift, step->c, 1), call, after);
    LLVMPositionBuilderAtEnd(builder, call);
    Value arguments[] = {
        load_simulator(lift), lift_number(lift, 32, step->site),
        LLVMBuildAdd(builder, lift->budget, lift_number(lift, 64, lift->block->length - step->offset), "")};
    Value is_fine =
        lift_call(lift, (void (*)(void))lift->region->host.execute, lift_type(lift, 1), arguments, 3);
    fault_if(lift, step, LLVMBuildNot(builder, is_fine, ""), lift_number(lift, 64, 0));
    LLVMBuildBr(builder, after);
    LLVMPositionBuilderAtEnd(builder, after);
}

void lift_step(Lift *lift, const Step *step)
{
    const RegionHost *host = &lift->region->host;
    switch (step->code) {
    case STEP_LOAD8 ... STEP_LOAD64:
        lift_load(lift, step, step->code - STEP_LOAD8);
        break;
    case STEP_STORE8 ... STEP_STORE64:
        lift_store(lift, step, step->code - STEP_STORE8);
        break;
    case STEP_PROBE:
        check_access(lift, step, bits_length(lift->region->constants[step->b]) - 1);
        break;
    case STEP_ARGUMENT:
        LLVMBuildStore(lift->builder, lift_read_as(lift, step->a, 64),
                       lift_pointer(lift, &host->arguments[step->index]));
        break;
    case STEP_HOST:
        lift_host_call(lift, step);
        break;
    case STEP_RESULT:
        lift_write(lift, step->result,
                   LLVMBuildLoad2(lift->builder, lift_type(lift, 64),
                                  lift_pointer(lift, &host->results[step->index]), ""));
        break;
    case STEP_COMMIT:
        lift_call(lift, (void (*)(void))host->commit, LLVMVoidTypeInContext(lift->context),
                  (Value[]){load_simulator(lift), lift_number(lift, 32, step->site)}, 2);
        break;
    case STEP_FAULT: {
        Value detail = lift_read_as(lift, step->a, 64);
        fault_if(lift, step, lift_read_as(lift, step->c, 1), detail);
        break;
    }
    case STEP_COUNT:
        lift_increase(lift, lift_offset(lift, lift->slots, step->result * sizeof(uint64_t)),
                      lift_read(lift, step->a));
        break;
    default:
        lift_write(lift, step->result, lift_pure(lift, step));
    }
}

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

/* The host's address for an access that is legal, if it runs. */
static Value find_place(Lift *lift, const Step *step)
{
    Value address = lift_read_as(lift, step->a, 64);
    Value place = LLVMBuildGEP2(lift->builder, lift_type(lift, 8), lift->bases[step->index], &address, 1, "");
    if (step->c == SLOT_ONE)
        return place;
    return LLVMBuildSelect(lift->builder, lift_read_as(lift, step->c, 1), place,
                           lift_offset(lift, lift->frame, offsetof(Frame, fault_detail)), "");
}

static void check_vector_access(Lift *lift, const Step *step)
{
    LLVMBuilderRef builder = lift->builder;
    const Memory *memory = &lift->region->host.memories[step->index];
    uint64_t size = lift->region->constants[step->b], places = MAX(memory->ends[0] + 1, size) - size;
    Value address = lift_read_as(lift, step->a, 64);
    Value offset = LLVMBuildSub(builder, address, lift_number(lift, 64, memory->first), "");
    Value faults = LLVMBuildICmp(builder, LLVMIntUGE, offset, lift_number(lift, 64, places), "");
    if (step->code == STEP_PROBE_ALIGNED) {
        Value rest = LLVMBuildAnd(builder, address, lift_number(lift, 64, size - 1), "");
        faults = LLVMBuildOr(builder, faults, LLVMBuildIsNotNull(builder, rest, ""), "");
    }
    fault_if(lift, step, LLVMBuildAnd(builder, faults, lift_read_as(lift, step->c, 1), ""), address);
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
    return find_place(lift, step);
}

static Value as_little_endian(Lift *lift, Value value, uint32_t size_order)
{
    return __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ || !size_order
               ? value
               : lift_intrinsic(lift, "llvm.bswap", &value, 1);
}

static void lift_load(Lift *lift, const Step *step, Value place, uint32_t size_order)
{
    Value value = LLVMBuildLoad2(lift->builder, lift_type(lift, 8 << size_order), place, "");
    LLVMSetAlignment(value, 1);
    lift_write(lift, step->result,
               lift_resize(lift, as_little_endian(lift, value, size_order), MAX(8 << size_order, 32)));
}

static void lift_store(Lift *lift, const Step *step, Value place, uint32_t size_order)
{
    Value value = as_little_endian(lift, lift_read_as(lift, step->b, 8 << size_order), size_order);
    LLVMSetAlignment(LLVMBuildStore(lift->builder, value, place), 1);
}

static Value load_simulator(Lift *lift)
{
    return LLVMBuildLoad2(lift->builder, LLVMTypeOf(lift->frame),
                          lift_offset(lift, lift->frame, offsetof(Frame, simulator)), "");
}

static void hand_over_arguments(Lift *lift, const Operation *operation)
{
    for (uint32_t word = 0; word < operation_input_words(operation); word++)
        LLVMBuildStore(lift->builder, lift->arguments[word],
                       lift_pointer(lift, &lift->region->host.arguments[word]));
    lift->results = NULL;
}

/* It cannot fault, so it runs whatever its condition. */
static void lift_vector_step(Lift *lift, const Step *step)
{
    const RegionHost *host = &lift->region->host;
    const Operation *operation = host->sites[step->site].operation;
    if ((lift->results = lift_vector(lift, operation)))
        return;
    hand_over_arguments(lift, operation);
    lift_call(lift, (void (*)(void))host->vector_evaluate, LLVMVoidTypeInContext(lift->context),
              (Value[]){lift_pointer(lift, operation), lift_pointer(lift, host->arguments),
                        lift_pointer(lift, host->results)},
              3);
}

static Value lift_result(Lift *lift, uint32_t word)
{
    if (lift->results)
        return LLVMBuildExtractElement(lift->builder, lift->results, lift_number(lift, 32, word), "");
    return LLVMBuildLoad2(lift->builder, lift_type(lift, 64),
                          lift_pointer(lift, &lift->region->host.results[word]), "");
}

static void lift_host_call(Lift *lift, const Step *step)
{
    LLVMBuilderRef builder = lift->builder;
    hand_over_arguments(lift, lift->region->host.sites[step->site].operation);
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
        lift_load(lift, step, check_access(lift, step, step->code - STEP_LOAD8), step->code - STEP_LOAD8);
        break;
    case STEP_STORE8 ... STEP_STORE64:
        lift_store(lift, step, check_access(lift, step, step->code - STEP_STORE8), step->code - STEP_STORE8);
        break;
    case STEP_PROBE:
        check_access(lift, step, bits_length(lift->region->constants[step->b]) - 1);
        break;
    case STEP_PROBE_ALIGNED:
    case STEP_PROBE_UNALIGNED:
        check_vector_access(lift, step);
        break;
    case STEP_PEEK:
    case STEP_POKE:
        (step->code == STEP_PEEK ? lift_load : lift_store)(lift, step, find_place(lift, step),
                                                           STEP_LOAD64 - STEP_LOAD8);
        break;
    case STEP_ARGUMENT:
        lift->arguments[step->index] = lift_read_as(lift, step->a, 64);
        break;
    case STEP_VECTOR:
        lift_vector_step(lift, step);
        break;
    case STEP_RESULT:
        lift_write(lift, step->result, lift_result(lift, step->index));
        break;
    case STEP_HOST:
        lift_host_call(lift, step);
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

/* Speed may cost no data memory that the program could need: what fits at -Os must fit at -O3.
 *
 * So tables get only a share of what is shown to be free. Nothing is, where a heap, recursion or a
 * variable-sized array can take all that there is. And no function with a large frame is inlined, which would
 * keep that frame while the caller makes its other calls. */
#include "compile/ir/instructions.h"
#include "compile/ir/passes.h"
#include "compile/ir/tuning.h"
#include "shim/ir.h"
#include "support/bits.h"

typedef struct {
    const Ir *ir;
    Map depths; /* in bytes, by function, and by NULL for a call through a pointer */
} Stack;

enum { UNBOUNDED_BYTES = INT32_MAX };

uint32_t frame_bytes(const Ir *ir, IrValue function)
{
    uint64_t bytes = 0, count;
    INSTRUCTIONS_EACH(object, function)
    {
        if (!LLVMIsAAllocaInst(object))
            continue;
        if (!has_fixed_place(object) || !is_number(LLVMGetOperand(object, 0), &count))
            return UNBOUNDED_BYTES;
        bytes += count * type_size_bytes(ir, LLVMGetAllocatedType(object)) + LLVMGetAlignment(object) - 1;
    }
    return MIN(bytes, UNBOUNDED_BYTES);
}

static uint32_t deepest_bytes(Stack *stack, IrValue function)
{
    uint32_t known = map_get_number(&stack->depths, (uintptr_t)function), deepest = 0;
    if (known != NO_ID)
        return known;
    map_put_number(&stack->depths, (uintptr_t)function, UNBOUNDED_BYTES); /* if it is met again on the way */
    if (function) {
        INSTRUCTIONS_EACH(call, function)
        if (LLVMIsACallInst(call)) {
            uint32_t below = deepest_bytes(stack, direct_callee(call));
            deepest = MAX(deepest, below);
        }
        deepest = MIN(deepest + frame_bytes(stack->ir, function), UNBOUNDED_BYTES);
    } else {
        DEFINITIONS_EACH(callee, stack->ir->module)
        if (shim_is_address_taken(callee)) {
            uint32_t below = deepest_bytes(stack, callee);
            deepest = MAX(deepest, below);
        }
    }
    map_put_number(&stack->depths, (uintptr_t)function, deepest);
    return deepest;
}

/* From the start of the data to the start of the stack. */
static uint64_t room_bytes(const Compilation *compilation)
{
    const SchedulerOptions *options = &compilation->options->scheduler;
    SpaceId id = compilation->target.data_space;
    const AddressSpace *space = &compilation->machine->spaces.items[id];
    uint64_t bottom = space->min_address, top = space->max_address;
    ARRAY_EACH (start, options->data_starts)
        if (start->space == id || start->space == NO_ID)
            bottom = MAX(bottom, start->address);
    if (options->initial_stack > bottom)
        top = MIN(top, options->initial_stack);
    return top - MIN(top, bottom);
}

uint64_t spare_data_bytes(const Compilation *compilation)
{
    const Ir *ir = &compilation->ir;
    IrValue heap = LLVMGetNamedGlobal(ir->module, "_end");
    if (compilation->growth == 0 || (heap && LLVMGetFirstUse(heap)))
        return 0;
    Stack stack = {.ir = ir, .depths = {.arena = compilation->scratch}};
    uint64_t needed = 0;
    DEFINITIONS_EACH(function, ir->module)
    {
        uint32_t deepest = deepest_bytes(&stack, function);
        needed = MAX(needed, deepest);
    }
    if (needed == UNBOUNDED_BYTES)
        return 0;
    VARIABLES_EACH(variable, ir->module)
    if (!LLVMIsDeclaration(variable))
        needed += type_size_bytes(ir, LLVMGlobalGetValueType(variable));
    uint64_t room = room_bytes(compilation);
    return MIN((room - MIN(room, needed)) / TABLE_MEMORY_DIVISOR, TABLE_BYTES_LIMIT);
}

static bool switches_stacks(const Compilation *compilation)
{
    for (IrValue function = LLVMGetFirstFunction(compilation->ir.module); function;
         function = LLVMGetNextFunction(function)) {
        const Step *model = instruction_of(compilation, function);
        if (model && model->opcode == MACHINE_WRITE_STACK && model->is_volatile && LLVMGetFirstUse(function))
            return true;
    }
    return false;
}

void keep_locals_apart(Compilation *compilation)
{
    /* Free memory says nothing of the room on a stack that the program has made itself. */
    if (switches_stacks(compilation) || !spare_data_bytes(compilation))
        return;
    ValueArray locals = {0};
    DEFINITIONS_EACH(function, compilation->ir.module)
    INSTRUCTIONS_EACH(object, function)
    if (LLVMIsAAllocaInst(object))
        ARRAY_PUSH(compilation->scratch, locals, object);
    ARRAY_EACH (local, locals)
        drop_lifetime_markers(compilation, *local);
}

void limit_inlined_frames(Compilation *compilation, IrValue function)
{
    LLVMAddTargetDependentFunctionAttr(function, "inline-max-stacksize",
                                       arena_format(compilation->scratch, "%d", INLINE_FRAME_BYTES));
}

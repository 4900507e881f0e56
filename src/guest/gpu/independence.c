/* Between two waits, work-items do not read what the others write. So a load that follows no store of its own
 * work-item need not wait for any store at all, and the scheduler can overlap one work-item with the next.
 * Such a load gets the scope that shim/alias.cpp knows by name. */
#include "guest/gpu/internal.h"

#include <string.h>

enum { IN_GLOBAL = 1, IN_SHARED = 2, IN_EITHER = IN_GLOBAL | IN_SHARED };

/* Where the pointer may lead; none if that is the work-item's own memory, or constant. */
static unsigned spaces_of(const Gpu *gpu, IrValue pointer)
{
    while (LLVMIsAGetElementPtrInst(pointer))
        pointer = LLVMGetOperand(pointer, 0);
    if (LLVMIsAArgument(pointer) || LLVMIsAAllocaInst(pointer))
        return pointer == LLVMGetParam(gpu->function, PARAMETER_SHARED) ? IN_SHARED : 0;
    return LLVMIsAIntToPtrInst(pointer) ? IN_GLOBAL : IN_EITHER;
}

static unsigned written_after(const Gpu *gpu, IrValue instruction, unsigned written)
{
    if (body_calls(instruction, WAIT_MARKER))
        return 0;
    if (LLVMIsAStoreInst(instruction))
        return written | spaces_of(gpu, LLVMGetOperand(instruction, 1));
    return body_may_write(instruction) ? IN_EITHER : written;
}

/* By block: the spaces that the work-item may have written since it last waited. */
static const uint8_t *find_written(const Gpu *gpu, const Body *body)
{
    uint8_t *on_entry = ARENA_NEW(gpu->arena, uint8_t, body->blocks.count);
    for (bool changed = true; changed;) {
        changed = false;
        for (uint32_t block = 0; block < body->blocks.count; block++) {
            unsigned written = on_entry[block];
            EACH_INSTRUCTION (instruction, body->blocks.items[block])
                written = written_after(gpu, instruction, written);
            ARRAY_EACH (edge, body->graph.blocks.items[block].successors) {
                uint8_t *next = &on_entry[body->graph.edges.items[*edge].to];
                changed |= (written & ~*next) != 0;
                *next |= written;
            }
        }
    }
    return on_entry;
}

static IrValue scope_list(const Ir *ir)
{
    static const char name[] = "tta.reads_no_store";
    LLVMMetadataRef scope[2] = {LLVMMDStringInContext2(ir->context, name, strlen(name))};
    scope[1] = LLVMMDNodeInContext2(ir->context, scope, 1); /* its domain */
    LLVMMetadataRef node = LLVMMDNodeInContext2(ir->context, scope, 2);
    return LLVMMetadataAsValue(ir->context, LLVMMDNodeInContext2(ir->context, &node, 1));
}

void gpu_mark_independent_loads(Gpu *gpu)
{
    /* An atomic does read the others' stores, and the optimiser may merge its load with any other. */
    if (gpu->has_atomics)
        return;
    Body body = body_read(gpu->arena, gpu->function);
    const uint8_t *on_entry = find_written(gpu, &body);
    unsigned kind = LLVMGetMDKindIDInContext(gpu->ir->context, "alias.scope", strlen("alias.scope"));
    for (uint32_t block = 0; block < body.blocks.count; block++) {
        unsigned written = on_entry[block];
        EACH_INSTRUCTION (instruction, body.blocks.items[block]) {
            unsigned spaces =
                LLVMIsALoadInst(instruction) ? spaces_of(gpu, LLVMGetOperand(instruction, 0)) : 0;
            if (spaces && spaces != IN_EITHER && !(spaces & written))
                LLVMSetMetadata(instruction, kind, scope_list(gpu->ir));
            written = written_after(gpu, instruction, written);
        }
    }
}

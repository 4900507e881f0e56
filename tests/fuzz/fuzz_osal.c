#include "fuzz.h"
#include "machine/behaviour.h"
#include "machine/osal.h"
#include "machine/words.h"

static const char *refuse_host_operation(void *context, OperationId operation, const uint64_t *inputs,
                                         uint64_t *outputs)
{
    (void)context, (void)operation, (void)inputs, (void)outputs;
    return "there is no simulator";
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    Arena *arena = arena_create();
    Diagnostics diagnostics = {.arena = arena};
    Machine machine = {0};
    osal_add_operations(arena, &machine, &(OsalModule){"input", (const char *)bytes, length, NULL, false}, 1,
                        &diagnostics);
    Unit unit = {.name = "unit", .space = NO_ID};
    UnitBehaviour *behaviour =
        behaviour_create(&machine, (BehaviourHost){NULL, refuse_host_operation, &unit});
    uint64_t inputs[OPERATION_WORD_LIMIT] = {0}, outputs[OPERATION_WORD_LIMIT];
    uint32_t port_bits[OPERATION_OPERAND_LIMIT];
    for (uint32_t operand = 0; operand < OPERATION_OPERAND_LIMIT; operand++) {
        inputs[operand] = (uint32_t)(0x80000000 - length * operand);
        port_bits[operand] = 32;
    }
    for (OperationId id = BASE_OPERATION_COUNT; id < machine.operations.count; id++)
        if (behaviour_prepare(behaviour, id, &diagnostics))
            behaviour_execute(behaviour, id, inputs, port_bits, outputs);
    behaviour_destroy(behaviour);
    arena_destroy(arena);
    return 0;
}

#include "guest/gpu/body.h"

#include <assert.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <string.h>

Body body_read(Arena *arena, IrValue function)
{
    Body body = {.graph = {.arena = arena}, .numbers = {.arena = arena}};
    EACH_BLOCK (block, function) {
        map_put_number(&body.numbers, (uintptr_t)block, body.blocks.count);
        ARRAY_PUSH(arena, body.blocks, block);
        ARRAY_PUSH(arena, body.graph.blocks, (FlowBlock){0});
        EACH_INSTRUCTION (instruction, block) {
            map_put_number(&body.numbers, (uintptr_t)instruction, body.instructions.count);
            ARRAY_PUSH(arena, body.instructions, instruction);
        }
    }
    for (uint32_t from = 0; from < body.blocks.count; from++) {
        IrValue terminator = LLVMGetBasicBlockTerminator(body.blocks.items[from]);
        for (unsigned i = 0; i < LLVMGetNumSuccessors(terminator); i++)
            flow_add_edge(&body.graph, (FlowEdge){.from = from,
                                                  .to = body_number(&body, LLVMGetSuccessor(terminator, i))});
    }
    return body;
}

uint32_t body_number(const Body *body, const void *block_or_instruction)
{
    return map_get_number(&body->numbers, (uintptr_t)block_or_instruction);
}

const char *body_callee(IrValue value)
{
    size_t length;
    return LLVMIsACallInst(value) ? LLVMGetValueName2(LLVMGetCalledValue(value), &length) : "";
}

bool body_calls(IrValue value, const char *name)
{
    return strcmp(body_callee(value), name) == 0;
}

bool body_may_write(IrValue instruction)
{
    if (!LLVMIsACallInst(instruction))
        return LLVMIsAStoreInst(instruction);
    LLVMAttributeRef effects =
        LLVMGetEnumAttributeAtIndex(LLVMGetCalledValue(instruction), LLVMAttributeFunctionIndex,
                                    LLVMGetEnumAttributeKindForName("memory", strlen("memory")));
    return !effects || LLVMGetEnumAttributeValue(effects) != 0;
}

IrValue body_call_pure(const Ir *ir, const char *name, LLVMTypeRef result, IrValue *arguments, size_t count)
{
    bool is_new = !LLVMGetNamedFunction(ir->module, name);
    IrValue call = ir_call_named(ir, name, result, arguments, count);
    if (is_new) {
        ir_add_attribute(ir, LLVMGetCalledValue(call), "memory"); /* with the value 0: none */
        ir_add_attribute(ir, LLVMGetCalledValue(call), "willreturn");
        ir_add_attribute(ir, LLVMGetCalledValue(call), "speculatable");
    }
    return call;
}

void body_run_passes(IrValue function, const char *passes)
{
    LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
    LLVMErrorRef error = LLVMRunPassesOnFunction(function, passes, NULL, options);
    LLVMDisposePassBuilderOptions(options);
    assert(!error);
}

/* The effects of an instruction come from its meaning, so that the two cannot disagree. */
#include "guest/ppu/emit.h"

struct PpuProbe {
    Arena *arena;
    const PpuImage *image;
    Ir ir;
    Map numbers; /* from a word to its place in `known` */
    ARRAY(const PpuEffects *) known;
};

PpuProbe *ppu_probe_open(Arena *arena, const PpuImage *image)
{
    LLVMModuleRef module = LLVMModuleCreateWithNameInContext("probe", LLVMContextCreate());
    PpuProbe *probe = ARENA_NEW(arena, PpuProbe, 1);
    *probe = (PpuProbe){.arena = arena, .image = image, .ir = ir_open(module), .numbers.arena = arena};
    return probe;
}

static void find_effects(PpuProbe *probe, uint32_t word, PpuEffects *effects)
{
    const Ir *ir = &probe->ir;
    IrValue function = LLVMAddFunction(ir->module, "", LLVMFunctionType(ir->void_type, NULL, 0, false));
    ir_enter(ir, LLVMAppendBasicBlockInContext(ir->context, function, ""));
    ppu_emit(&(PpuEmitter){.ir = ir,
                           .image = probe->image,
                           .instruction = effects->instruction,
                           .word = ir_i32(ir, word),
                           .address = ir_i32(ir, 0),
                           .effects = effects});
    LLVMClearInsertionPosition(ir->builder);
    LLVMDeleteFunction(function);
}

const PpuEffects *ppu_probe(PpuProbe *probe, uint32_t word)
{
    uint32_t number = map_get_number(&probe->numbers, word);
    if (number != NO_ID)
        return probe->known.items[number];
    PpuEffects *effects = ARENA_NEW(probe->arena, PpuEffects, 1);
    effects->instruction = ppu_decode(word);
    if (effects->instruction)
        find_effects(probe, word, effects);
    map_put_number(&probe->numbers, word, probe->known.count);
    ARRAY_PUSH(probe->arena, probe->known, effects);
    return effects;
}

void ppu_probe_close(PpuProbe *probe)
{
    ir_close(&probe->ir);
    LLVMDisposeModule(probe->ir.module);
    LLVMContextDispose(probe->ir.context);
}

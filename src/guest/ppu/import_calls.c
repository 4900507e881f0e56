/* Calls of a PS3 program's imports: to a function of the user's sources that has the import's name, or else
 * to the runtime. */
#include "guest/ppu/lift.h"

#include <string.h>

static bool is_real(LLVMTypeRef type)
{
    return LLVMGetTypeKind(type) == LLVMFloatTypeKind || LLVMGetTypeKind(type) == LLVMDoubleTypeKind;
}

static bool fits_register(LLVMTypeRef type)
{
    return is_real(type) || (LLVMGetTypeKind(type) == LLVMIntegerTypeKind && LLVMGetIntTypeWidth(type) <= 64);
}

static bool can_be_called(IrValue function)
{
    LLVMTypeRef type = LLVMGlobalGetValueType(function), result = LLVMGetReturnType(type);
    bool can = !LLVMIsFunctionVarArg(type) && LLVMCountParams(function) <= PPU_ARGUMENT_COUNT &&
               (fits_register(result) || LLVMGetTypeKind(result) == LLVMVoidTypeKind);
    for (IrValue parameter = LLVMGetFirstParam(function); parameter; parameter = LLVMGetNextParam(parameter))
        can &= fits_register(LLVMTypeOf(parameter));
    return can;
}

/* Every parameter takes up a general register, even one that is passed in a floating-point one. */
static unsigned slot_of_parameter(IrValue function, unsigned position)
{
    if (!is_real(LLVMTypeOf(LLVMGetParam(function, position))))
        return PPU_FIRST_ARGUMENT + position;
    unsigned slot = PPU_FPR + 1;
    for (unsigned i = 0; i < position; i++)
        slot += is_real(LLVMTypeOf(LLVMGetParam(function, i)));
    return slot;
}

/* NULL unless the result is an unsigned type that is narrower than int. */
static LLVMAttributeRef zero_extension(IrValue function)
{
    unsigned kind = LLVMGetEnumAttributeKindForName("zeroext", strlen("zeroext"));
    return LLVMGetEnumAttributeAtIndex(function, LLVMAttributeReturnIndex, kind);
}

static IrValue find_definition(Arena *arena, LLVMModuleRef sources, uint32_t hash)
{
    IrValue by_hash = LLVMGetNamedFunction(sources, arena_format(arena, "ppu_import_%08x", hash));
    for (IrValue function = LLVMGetFirstFunction(sources); function;
         function = LLVMGetNextFunction(function)) {
        size_t length;
        if (!LLVMIsDeclaration(function) && LLVMGetLinkage(function) != LLVMInternalLinkage &&
            (function == by_hash || ppu_import_hash(LLVMGetValueName2(function, &length)) == hash))
            return function;
    }
    return NULL;
}

bool ppu_bind_imports(PpuLifter *lifter, LLVMModuleRef sources, PpuSlots *inputs, Place place,
                      Diagnostics *diagnostics)
{
    const PpuImage *image = lifter->program->image;
    lifter->imports = ARENA_NEW(lifter->arena, IrValue, image->imports.count);
    for (uint32_t i = 0; i < image->imports.count; i++) {
        IrValue definition =
            sources ? find_definition(lifter->arena, sources, image->imports.items[i].hash) : NULL;
        if (!definition) {
            *inputs |= PPU_SLOTS(PPU_FIRST_ARGUMENT, PPU_FIRST_ARGUMENT + 3);
            continue;
        }
        size_t length;
        const char *name = LLVMGetValueName2(definition, &length);
        if (!can_be_called(definition))
            return diagnostics_error(
                diagnostics, place,
                "the import '%s' must take at most %d numbers and return a number or nothing; "
                "take a guest pointer as a uint32_t, and read it through <ttappu.h>",
                name, PPU_ARGUMENT_COUNT);
        IrValue declaration = LLVMGetNamedFunction(lifter->ir.module, name);
        lifter->imports[i] =
            declaration ? declaration
                        : LLVMAddFunction(lifter->ir.module, name, LLVMGlobalGetValueType(definition));
        for (unsigned position = 0; position < LLVMCountParams(definition); position++)
            *inputs |= PPU_SLOT(slot_of_parameter(definition, position));
        LLVMAttributeRef extension = zero_extension(definition);
        if (extension)
            LLVMAddAttributeAtIndex(lifter->imports[i], LLVMAttributeReturnIndex, extension);
    }
    return true;
}

static IrValue from_register(const Ir *ir, IrValue bits, LLVMTypeRef type)
{
    if (!is_real(type))
        return ir_resize(ir, bits, LLVMGetIntTypeWidth(type));
    return ir_bitcast(ir, type == ir->f32 ? ppu_narrow(ir, bits) : bits, type);
}

void ppu_call_import(const PpuLifter *lifter, uint32_t number)
{
    const Ir *ir = &lifter->ir;
    IrValue function = lifter->imports[number], arguments[PPU_ARGUMENT_COUNT];
    if (!function) {
        ir_call_named(ir, "__ppu_import", ir->void_type,
                      IR_VALUES(ir_i32(ir, lifter->program->image->imports.items[number].hash)));
        return;
    }
    PpuEmitter emitter = ppu_record_emitter(lifter);
    for (unsigned i = 0; i < LLVMCountParams(function); i++)
        arguments[i] = from_register(ir, ppu_read(&emitter, ir_i32(ir, slot_of_parameter(function, i))),
                                     LLVMTypeOf(LLVMGetParam(function, i)));
    IrValue result = ir_call(ir, function, arguments, LLVMCountParams(function));
    LLVMTypeRef type = LLVMTypeOf(result);
    if (is_real(type))
        ppu_write(&emitter, ir_i32(ir, PPU_FPR + 1),
                  type == ir->f32 ? ppu_widen(ir, ir_bitcast(ir, result, ir->i32))
                                  : ir_bitcast(ir, result, ir->i64));
    else if (type != ir->void_type)
        ppu_write(&emitter, ir_i32(ir, PPU_FIRST_ARGUMENT),
                  zero_extension(function) ? ir_resize(ir, result, 64) : ir_resize_signed(ir, result, 64));
}

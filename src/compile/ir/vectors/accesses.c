/* Loads and stores of vectors: by whole registers where the machine has that for the address, and else in
 * pieces that scalar accesses can take.
 *
 * A store never writes a byte that the program does not. A load reads more only in a variable that is given
 * room for that, and never if it is volatile. */
#include "compile/ir/vectors/lowering.h"
#include "shim/ir.h"
#include "shim/vectoriser.h"
#include "support/bits.h"

#include <string.h>

#define PADDED_TYPE "tta.padded"

/* Some bytes of an access. */
typedef struct {
    IrValue access, pointer;
    uint32_t alignment_bytes; /* of `pointer` */
} Access;

static Access read_access(IrValue access)
{
    IrValue pointer = LLVMGetOperand(access, LLVMIsAStoreInst(access) != NULL);
    return (Access){access, pointer, MAX(LLVMGetAlignment(access), shim_pointer_alignment(pointer, access))};
}

static uint32_t alignment_at(const Access *access, uint32_t offset_bytes)
{
    uint32_t both = access->alignment_bytes | offset_bytes;
    return both & -both;
}

void copy_alias_tags(const Ir *ir, const IrValue *from, uint32_t count, IrValue to)
{
    static const char *const KEPT[] = {"tbaa", "alias.scope", "noalias", "invariant.load"};
    for (size_t index = 0; index < COUNT_OF(KEPT); index++) {
        unsigned kind = LLVMGetMDKindIDInContext(ir->context, KEPT[index], strlen(KEPT[index]));
        IrValue tag = LLVMGetMetadata(from[0], kind);
        for (uint32_t other = 1; other < count; other++)
            tag = LLVMGetMetadata(from[other], kind) == tag ? tag : NULL;
        LLVMSetMetadata(to, kind, tag);
    }
}

/* Loads the type if `value` is NULL. */
static IrValue build_piece(const Lowering *lowering, const Access *access, uint32_t offset_bytes,
                           LLVMTypeRef type, IrValue value)
{
    const Ir *ir = lowering->ir;
    IrValue address =
        offset_bytes ? ir_offset(ir, access->pointer, ir_i32(ir, offset_bytes)) : access->pointer;
    if (offset_bytes && LLVMIsAGetElementPtrInst(address))
        LLVMSetIsInBounds(address, true);
    IrValue piece = value ? ir_store(ir, value, address, alignment_at(access, offset_bytes))
                          : ir_load(ir, type, address, alignment_at(access, offset_bytes));
    LLVMSetVolatile(piece, LLVMGetVolatile(access->access));
    copy_alias_tags(ir, &access->access, 1, piece);
    return piece;
}

static bool has_whole_access(const Lowering *lowering, const Access *access, uint32_t offset_bytes)
{
    const Compilation *compilation = lowering->builder.compilation;
    SpaceId space =
        machine_data_space(compilation->machine, LLVMGetPointerAddressSpace(LLVMTypeOf(access->pointer)));
    return vector_access(compilation, LLVMIsAStoreInst(access->access), space,
                         alignment_at(access, offset_bytes)) != NO_ID;
}

static uint32_t piece_bytes(const Lowering *lowering, const Access *access, uint32_t offset_bytes,
                            uint32_t size_bytes)
{
    return alignment_at(access, offset_bytes | size_bytes | lowering->builder.compilation->target.word_bytes);
}

static bool is_padded(IrValue variable)
{
    LLVMTypeRef type = LLVMGlobalGetValueType(variable);
    return LLVMGetTypeKind(type) == LLVMStructTypeKind && LLVMGetStructName(type) &&
           has_prefix(LLVMGetStructName(type), PADDED_TYPE);
}

bool can_read_beyond(const Compilation *compilation, IrValue pointer)
{
    IrValue variable = LLVMIsAGlobalVariable(base_of(pointer));
    return variable && (is_padded(variable) ||
                        (has_local_linkage(variable) && !LLVMGetSection(variable) &&
                         !LLVMIsDeclaration(variable) && !LLVMGetPointerAddressSpace(LLVMTypeOf(variable)) &&
                         compilation->vectors->spare_bytes >= compilation->vectors->bits / 8));
}

static void pad_variable(const Lowering *lowering, IrValue variable)
{
    const Ir *ir = lowering->ir;
    VectorUnits *units = lowering->builder.units;
    if (is_padded(variable))
        return;
    LLVMTypeRef fields[] = {LLVMGlobalGetValueType(variable), LLVMArrayType2(ir->i8, units->bits / 8)},
                type = LLVMStructCreateNamed(ir->context, PADDED_TYPE);
    LLVMStructSetBody(type, fields, COUNT_OF(fields), false);
    shim_replace_initial_value(variable, LLVMConstNamedStruct(type, IR_VALUES(LLVMGetInitializer(variable),
                                                                              LLVMConstNull(fields[1]))));
    units->spare_bytes -= units->bits / 8;
}

static uint32_t bytes_in_part(const Lowering *lowering, IrValue value, uint32_t offset_bytes)
{
    return MIN(lowering->builder.units->bits / 8,
               lane_count(value) * element_bits(lowering, value) / 8 - offset_bytes);
}

IrValue *load_registers(Lowering *lowering, IrValue load, uint32_t bits)
{
    VectorBuilder *builder = &lowering->builder;
    Access access = read_access(load);
    uint32_t parts = registers_for(builder, lane_count(load), bits), whole_bytes = builder->units->bits / 8;
    IrValue *registers = new_list(lowering, parts);
    for (uint32_t part = 0; part < parts; part++) {
        uint32_t offset_bytes = part * whole_bytes, size_bytes = bytes_in_part(lowering, load, offset_bytes);
        if (has_whole_access(lowering, &access, offset_bytes) &&
            (size_bytes == whole_bytes ||
             (!LLVMGetVolatile(load) &&
              size_bytes > piece_bytes(lowering, &access, offset_bytes, size_bytes) &&
              can_read_beyond(builder->compilation, access.pointer)))) {
            if (size_bytes < whole_bytes)
                pad_variable(lowering, base_of(access.pointer));
            registers[part] = build_piece(lowering, &access, offset_bytes, builder->units->type, NULL);
            continue;
        }
        uint32_t unit_bytes = piece_bytes(lowering, &access, offset_bytes, size_bytes);
        IrValue pieces[LANE_LIMIT] = {0};
        for (uint32_t index = 0; index < size_bytes / unit_bytes; index++)
            pieces[index] = build_piece(lowering, &access, offset_bytes + index * unit_bytes,
                                        ir_integer_type(lowering->ir, 8 * unit_bytes), NULL);
        registers[part] = vector_assemble(builder, 8 * unit_bytes, NULL, pieces);
    }
    return registers;
}

IrValue *load_lanes(Lowering *lowering, IrValue load)
{
    Access access = read_access(load);
    IrValue *lanes = new_list(lowering, lane_count(load));
    for (uint32_t lane = 0; lane < lane_count(load); lane++)
        lanes[lane] =
            build_piece(lowering, &access, lane * element_bits(lowering, load) / 8, element_type(load), NULL);
    return lanes;
}

void lower_store(Lowering *lowering, IrValue store)
{
    VectorBuilder *builder = &lowering->builder;
    Access access = read_access(store);
    IrValue value = LLVMGetOperand(store, 0);
    uint32_t bits = element_bits(lowering, value), whole_bytes = builder->units->bits / 8;
    IrValue *registers = home_bits(lowering, value) ? try_registers(lowering, value, bits) : NULL;
    if (!registers) {
        IrValue *lanes = lanes_of(lowering, value);
        for (uint32_t lane = 0; lane < lane_count(value); lane++)
            build_piece(lowering, &access, lane * bits / 8, NULL, lanes[lane]);
        return;
    }
    for (uint32_t part = 0; part < registers_for(builder, lane_count(value), bits); part++) {
        uint32_t offset_bytes = part * whole_bytes, size_bytes = bytes_in_part(lowering, value, offset_bytes);
        if (size_bytes == whole_bytes && has_whole_access(lowering, &access, offset_bytes)) {
            build_piece(lowering, &access, offset_bytes, NULL, registers[part]);
            continue;
        }
        uint32_t unit_bytes = piece_bytes(lowering, &access, offset_bytes, size_bytes);
        IrValue pieces[LANE_LIMIT];
        vector_take_apart(builder, 8 * unit_bytes, registers[part], pieces, size_bytes / unit_bytes);
        for (uint32_t index = 0; index < size_bytes / unit_bytes; index++)
            build_piece(lowering, &access, offset_bytes + index * unit_bytes, NULL, pieces[index]);
    }
}

/* Scalar loads and stores. A TTA faults on a misaligned access and the PPU does not, so an access that the
 * facts do not show to be aligned tests its address, and has the runtime move the bytes if need be. */
#include "guest/ppu/emit.h"

#include "runtime/include/ttaruntime.h"
#include "support/bits.h"

enum { STRING_BYTES_LIMIT = 128 };

IrValue ppu_memory_base(const Ir *ir, const PpuImage *image)
{
    IrValue memory = LLVMGetNamedGlobal(ir->module, "__ppu_memory");
    if (!memory)
        memory = LLVMAddGlobal(ir->module, ir->i32, "__ppu_memory");
    return ir_offset(ir, memory, ir_i32(ir, -image->layout.base));
}

IrValue ppu_memory_pointer(const Ir *ir, const PpuImage *image, IrValue address)
{
    const PpuLayout *layout = &image->layout;
    if (layout->gap_bytes) {
        IrValue is_above = ir_compare_constant(ir, LLVMIntUGE, address, layout->split);
        address = ir_binary(ir, LLVMSub, address,
                            ir_select(ir, is_above, ir_i32(ir, layout->gap_bytes), ir_i32(ir, 0)));
    }
    return ir_offset(ir, ppu_memory_base(ir, image), address);
}

/* The address at which the machine has a part of a guest's word. `known` tells of the address's low bits. */
static IrValue swizzle(const Ir *ir, IrValue address, PpuValue known, unsigned size_bytes)
{
    unsigned flipped = ir->big_endian ? 0 : 4 - size_bytes;
    if (known.known_bits >= 2)
        return ppu_fold(ir, LLVMAdd, address, ir_i32(ir, (known.low_bits ^ flipped) - known.low_bits));
    return ppu_fold(ir, LLVMXor, address, ir_i32(ir, flipped));
}

static IrValue load_part(const Ir *ir, const PpuImage *image, IrValue address, PpuValue known,
                         unsigned size_bytes)
{
    IrValue pointer = ppu_memory_pointer(ir, image, swizzle(ir, address, known, size_bytes));
    return ir_load(ir, ir_integer_type(ir, 8 * size_bytes), pointer, size_bytes);
}

static void store_part(PpuEmitter *emitter, IrValue address, PpuValue known, IrValue value)
{
    const Ir *ir = emitter->ir;
    unsigned size_bytes = ir_width(value) / 8;
    if (emitter->effects)
        emitter->effects->has_side_effect = true;
    ir_store(ir, value, ppu_memory_pointer(ir, emitter->image, swizzle(ir, address, known, size_bytes)),
             size_bytes);
}

IrValue ppu_load_aligned(const Ir *ir, const PpuImage *image, IrValue address, unsigned size_bytes)
{
    return load_part(ir, image, address, ppu_value_unknown(), size_bytes);
}

void ppu_store_aligned(PpuEmitter *emitter, IrValue address, IrValue value)
{
    store_part(emitter, address, ppu_value_unknown(), value);
}

IrValue ppu_address(PpuEmitter *emitter)
{
    const Ir *ir = emitter->ir;
    PpuForm form = emitter->instruction->form;
    IrValue base = ppu_low_half(ir, ppu_base(emitter));
    if (form != FORM_D && form != FORM_DS)
        return ppu_fold(ir, LLVMAdd, base, ppu_gpr_word(emitter, FIELD_B));
    IrValue offset = ppu_low_half(ir, ppu_immediate(emitter));
    return ppu_fold(ir, LLVMAdd, base,
                    form == FORM_DS ? ir_binary_constant(ir, LLVMAnd, offset, ~3u) : offset);
}

static uint32_t constant_word(const PpuEmitter *emitter)
{
    return (uint32_t)LLVMConstIntGetZExtValue(emitter->word);
}

static PpuValue known_address(const PpuEmitter *emitter)
{
    if (!emitter->facts)
        return ppu_value_unknown();
    return ppu_value_number(ppu_facts_address(emitter->facts, emitter->instruction, constant_word(emitter)));
}

/* Whether the runtime makes the access. */
static IrValue goes_by_runtime(const PpuEmitter *emitter, IrValue address, unsigned size_bytes)
{
    const Ir *ir = emitter->ir;
    PpuValue known = known_address(emitter);
    unsigned low_mask = MIN(size_bytes, 4) - 1;
    if (bits_mask(known.known_bits) >= low_mask)
        return ir_constant(ir->i1, (known.low_bits & low_mask) != 0);
    if (emitter->is_compact)
        return ir_constant(ir->i1, 1);
    return ir_compare_constant(ir, LLVMIntNE, ir_binary_constant(ir, LLVMAnd, address, low_mask), 0);
}

/* The two ways to make an access. A block is NULL if its way is never taken. */
typedef struct {
    LLVMBasicBlockRef slow, fast, after;
} Ways;

static Ways begin_ways(const PpuEmitter *emitter, IrValue address, unsigned size_bytes)
{
    const Ir *ir = emitter->ir;
    IrValue is_slow = goes_by_runtime(emitter, address, size_bytes);
    LLVMBasicBlockRef current = LLVMGetInsertBlock(ir->builder);
    if (LLVMIsAConstantInt(is_slow))
        return LLVMIsNull(is_slow) ? (Ways){.fast = current} : (Ways){.slow = current};
    Ways ways;
    ways.slow = ir_new_block(ir, "");
    ways.fast = ir_new_block(ir, "");
    ways.after = ir_new_block(ir, "");
    ppu_branch(ir, is_slow, PPU_RARELY, ways.slow, ways.fast);
    return ways;
}

static void end_ways(const Ir *ir, const Ways *ways)
{
    if (!ways->after)
        return;
    ir_enter(ir, ways->slow);
    LLVMBuildBr(ir->builder, ways->after);
    ir_enter(ir, ways->fast);
    LLVMBuildBr(ir->builder, ways->after);
    ir_enter(ir, ways->after);
}

static IrValue word_address(const Ir *ir, IrValue address, unsigned index)
{
    return ppu_fold(ir, LLVMAdd, address, ir_i32(ir, 4 * index));
}

/* An integer of that size. */
static IrValue load(PpuEmitter *emitter, IrValue address, unsigned size_bytes)
{
    const Ir *ir = emitter->ir;
    uint64_t constant;
    if (emitter->facts && ppu_facts_constant_load(emitter->facts, emitter->image, emitter->instruction,
                                                  constant_word(emitter), &constant))
        return ir_constant(ir_integer_type(ir, 8 * size_bytes), constant);
    unsigned count = size_bytes == DOUBLE ? 2 : 1, part_bytes = size_bytes / count;
    Ways ways = begin_ways(emitter, address, size_bytes);
    IrValue parts[2][2] = {{0}};
    if (ways.slow) {
        ir_enter(ir, ways.slow);
        IrValue bits =
            count == 2 ? ir_call_named(ir, "__ppu_load_double", ir->i64, IR_VALUES(address))
                       : ir_call_named(ir, "__ppu_load", ir->i32, IR_VALUES(address, ir_i32(ir, size_bytes)));
        for (unsigned i = 0; i < count; i++)
            parts[i][0] = ir_field(ir, bits, 32 * (count - 1 - i), 8 * part_bytes);
    }
    for (unsigned i = 0; i < count && ways.fast; i++) {
        ir_enter(ir, ways.fast);
        parts[i][1] =
            load_part(ir, emitter->image, word_address(ir, address, i), known_address(emitter), part_bytes);
    }
    end_ways(ir, &ways);
    IrValue words[2];
    for (unsigned i = 0; i < count; i++) {
        words[i] =
            ways.after ? LLVMBuildPhi(ir->builder, LLVMTypeOf(parts[i][0]), "") : parts[i][ways.fast != NULL];
        if (ways.after)
            LLVMAddIncoming(words[i], parts[i], (LLVMBasicBlockRef[]){ways.slow, ways.fast}, 2);
    }
    return count == 2 ? ir_join(ir, words[0], words[1]) : words[0];
}

static void store(PpuEmitter *emitter, IrValue address, IrValue value)
{
    const Ir *ir = emitter->ir;
    unsigned size_bytes = ir_width(value) / 8, count = size_bytes == DOUBLE ? 2 : 1;
    IrValue parts[2] = {value};
    if (count == 2) {
        parts[0] = ppu_high_half(ir, value);
        parts[1] = ppu_low_half(ir, value);
    }
    Ways ways = begin_ways(emitter, address, size_bytes);
    if (ways.slow) {
        ir_enter(ir, ways.slow);
        IrValue first = ir_resize(ir, parts[0], 32);
        if (count == 2)
            ppu_call(emitter, "__ppu_store_double", ir->void_type, IR_VALUES(address, first, parts[1]));
        else
            ppu_call(emitter, "__ppu_store", ir->void_type,
                     IR_VALUES(address, ir_i32(ir, size_bytes), first));
    }
    for (unsigned i = 0; i < count && ways.fast; i++) {
        ir_enter(ir, ways.fast);
        store_part(emitter, word_address(ir, address, i), known_address(emitter), parts[i]);
    }
    end_ways(ir, &ways);
}

static IrValue reverse_if(const Ir *ir, unsigned variant, IrValue value)
{
    return variant & REVERSES ? ir_intrinsic(ir, "llvm.bswap", IR_VALUES(value)) : value;
}

static void update_base(PpuEmitter *emitter, unsigned variant, IrValue address)
{
    if (variant & UPDATES)
        ppu_set_gpr(emitter, FIELD_A, ir_resize(emitter->ir, address, 64));
}

void ppu_emit_load(PpuEmitter *emitter, unsigned variant)
{
    const Ir *ir = emitter->ir;
    IrValue address = ppu_address(emitter);
    IrValue value = reverse_if(ir, variant, load(emitter, address, variant & SIZE_MASK));
    if (variant & RESERVES)
        ppu_set_fixed_cell(emitter, PPU_RESERVATION, address);
    if (!(variant & FLOATING))
        ppu_set_gpr(emitter, FIELD_T,
                    variant & SIGNED ? ir_resize_signed(ir, value, 64) : ir_resize(ir, value, 64));
    else if (variant & WORD)
        ppu_set_single(emitter, value);
    else
        ppu_write(emitter, ppu_slot(emitter, PPU_FPR, FIELD_T), value);
    update_base(emitter, variant, address);
}

static IrValue stored_value(PpuEmitter *emitter, unsigned variant)
{
    const Ir *ir = emitter->ir;
    bool converts = (variant & (SIZE_MASK | FLOATING | AS_INTEGER)) == (WORD | FLOATING);
    IrValue single = converts ? ppu_known_single(emitter, FIELD_T) : NULL;
    if (single)
        return single;
    IrValue whole = ppu_read(emitter, ppu_slot(emitter, variant & FLOATING ? PPU_FPR : PPU_GPR, FIELD_T));
    if (converts)
        return ppu_narrow(ir, whole);
    return variant & DOUBLE ? whole : ir_resize(ir, ppu_low_half(ir, whole), 8 * (variant & SIZE_MASK));
}

void ppu_emit_store(PpuEmitter *emitter, unsigned variant)
{
    const Ir *ir = emitter->ir;
    IrValue address = ppu_address(emitter);
    /* A frame is made by a store that updates the stack pointer. */
    if ((variant & (DOUBLE | UPDATES)) == (DOUBLE | UPDATES)) {
        IrValue makes_frame = ir_compare_constant(ir, LLVMIntEQ, ppu_bits(emitter, FIELD_A, 5), PPU_SP);
        IrValue is_below = ir_compare_constant(ir, LLVMIntULT, address,
                                               emitter->image->stack_bottom + PPU_STACK_MARGIN_BYTES);
        if (!LLVMIsNull(makes_frame))
            ppu_trap_if(emitter, ppu_fold(ir, LLVMAnd, is_below, makes_frame), TTA_TRAP_GUEST_STACK,
                        emitter->address);
    }
    store(emitter, address, reverse_if(ir, variant, stored_value(emitter, variant)));
    update_base(emitter, variant, address);
}

void ppu_emit_store_conditional(PpuEmitter *emitter, unsigned variant)
{
    const Ir *ir = emitter->ir;
    IrValue address = ppu_address(emitter), no = ir_i32(ir, 0);
    IrValue is_reserved = ir_compare(ir, LLVMIntEQ, ppu_fixed_cell(emitter, PPU_RESERVATION), address);
    PpuIf scope;
    if (ppu_if(ir, is_reserved, PPU_EVEN, &scope)) {
        store(emitter, address, stored_value(emitter, variant));
        ppu_end_if(ir, &scope);
    }
    ppu_set_fixed_cell(emitter, PPU_RESERVATION, no);
    ppu_set_condition(emitter, no,
                      (IrValue[]){no, no, is_reserved, ppu_fixed_cell(emitter, PPU_SUMMARY_OVERFLOW)});
}

void ppu_emit_clear_line(PpuEmitter *emitter, unsigned variant)
{
    (void)variant;
    ppu_call(emitter, "__ppu_clear_line", emitter->ir->void_type, IR_VALUES(ppu_address(emitter)));
}

static IrValue string_bytes(PpuEmitter *emitter, unsigned variant)
{
    const Ir *ir = emitter->ir;
    if (emitter->instruction->form == FORM_D)
        return ir_binary_constant(ir, LLVMShl,
                                  ir_binary(ir, LLVMSub, ir_i32(ir, 32), ppu_bits(emitter, FIELD_T, 5)), 2);
    if (!(variant & IMMEDIATE))
        return ppu_fixed_cell(emitter, PPU_STRING_BYTES);
    return ir_select(ir, ppu_has(emitter, 31 << FIELD_B), ppu_bits(emitter, FIELD_B, 5), ir_i32(ir, 32));
}

/* Copies the registers that a string can reach to or from a record of their own. A load of unknown length is
 * taken to spare the registers that the calling convention reserves. */
static void copy_string_registers(PpuEmitter *emitter, IrValue record, IrValue size_bytes, bool to_record)
{
    const Ir *ir = emitter->ir;
    bool is_known = LLVMIsAConstantInt(size_bytes);
    uint64_t count = ((is_known ? LLVMConstIntGetZExtValue(size_bytes) : STRING_BYTES_LIMIT) + 3) / 4;
    for (unsigned i = 0; i < count; i++) {
        unsigned slot = (ppu_field(constant_word(emitter), FIELD_T) + i) % 32;
        if (!to_record && !is_known && (slot == PPU_SP || slot == PPU_TOC || slot == PPU_THREAD))
            continue;
        for (unsigned cell = slot * PPU_SLOT_CELLS; cell <= slot * PPU_SLOT_CELLS + PPU_LOW; cell++) {
            IrValue pointer = ir_offset(ir, record, ir_i32(ir, 4 * cell));
            if (to_record)
                ir_store(ir, ppu_fixed_cell(emitter, cell), pointer, 4);
            else
                ppu_set_fixed_cell(emitter, cell, ir_load(ir, ir->i32, pointer, 4));
        }
    }
}

void ppu_emit_string(PpuEmitter *emitter, unsigned variant)
{
    const Ir *ir = emitter->ir;
    bool is_lifted = LLVMIsAConstantInt(emitter->word);
    IrValue address = variant & IMMEDIATE ? ppu_low_half(ir, ppu_base(emitter)) : ppu_address(emitter);
    IrValue size_bytes = string_bytes(emitter, variant);
    IrValue record = is_lifted ? ir_variable(ir, LLVMArrayType2(ir->i32, 32 * PPU_SLOT_CELLS), "")
                               : ppu_state_pointer(ir, ir_i32(ir, 0));
    if (is_lifted)
        copy_string_registers(emitter, record, size_bytes, true);
    ppu_call(emitter, variant & STORES ? "__ppu_store_string" : "__ppu_load_string", ir->void_type,
             IR_VALUES(record, ppu_bits(emitter, FIELD_T, 5), address, size_bytes));
    if (is_lifted && !(variant & STORES))
        copy_string_registers(emitter, record, size_bytes, false);
}

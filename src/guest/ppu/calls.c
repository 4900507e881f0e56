/* How registers pass between lifted functions. */
#include "guest/ppu/lift.h"

enum { CELL_LIMIT = 40 };

typedef struct {
    unsigned cells[CELL_LIMIT], count;
} CellList;

static PpuSlots parameters_of(const PpuFunction *function)
{
    return function->inputs & (PPU_SLOTS(PPU_SP, 10) | PPU_SLOTS(PPU_FPR + 1, PPU_FPR + 4)) &
           ~function->passes;
}

static PpuSlots results_of(const PpuFunction *function)
{
    return function->outputs & (PPU_SLOT(3) | PPU_SLOT(PPU_FPR + 1)) & ~function->passes;
}

static bool is_floating(unsigned slot)
{
    return slot >= PPU_FPR && slot < PPU_VR;
}

unsigned ppu_cell_count(unsigned slot)
{
    return slot == PPU_CARRY ? 1 : slot >= PPU_VR && slot < PPU_LR ? PPU_SLOT_CELLS : 2;
}

/* A floating-point register goes as a float too. The optimiser removes the form that is not used. */
static CellList cells_of(PpuSlots slots)
{
    CellList list = {.count = 0};
    PPU_EACH_SLOT(slot, slots)
    for (unsigned part = 0; part < ppu_cell_count(slot) + is_floating(slot); part++)
        list.cells[list.count++] = slot * PPU_SLOT_CELLS + part;
    return list;
}

/* A cell's value, in the simplest form that the facts allow. */
static IrValue cell_value(PpuEmitter *emitter, unsigned cell)
{
    const Ir *ir = emitter->ir;
    unsigned slot = cell / PPU_SLOT_CELLS, part = cell % PPU_SLOT_CELLS;
    if (ppu_cell_count(slot) != 2)
        return ppu_fixed_cell(emitter, cell);
    if (part == PPU_AS_SINGLE && emitter->facts && emitter->facts->singles >> (slot - PPU_FPR) & 1 &&
        ppu_local_slots(emitter) >> slot & 1)
        return ppu_fixed_cell(emitter, cell);
    IrValue whole = ppu_read(emitter, ir_i32(ir, slot));
    return part == PPU_HIGH  ? ppu_high_half(ir, whole)
           : part == PPU_LOW ? ppu_low_half(ir, whole)
                             : ppu_narrow(ir, whole);
}

static IrValue in_record(const Ir *ir, unsigned cell)
{
    return ppu_state_pointer(ir, ir_i32(ir, cell));
}

static void copy_whole(const Ir *ir, IrValue to, IrValue from)
{
    ir_store(ir, ir_load(ir, ppu_whole_type(ir), from, 4), to, 4);
}

void ppu_store_slots(PpuEmitter *emitter, PpuSlots slots)
{
    const Ir *ir = emitter->ir;
    PPU_EACH_SLOT(slot, slots & ppu_local_slots(emitter))
    {
        unsigned first = slot * PPU_SLOT_CELLS;
        if (ppu_is_whole(emitter, slot))
            copy_whole(ir, in_record(ir, first), ppu_cell_pointer(emitter, ir_i32(ir, first)));
        else
            for (unsigned cell = first; cell < first + ppu_cell_count(slot); cell++)
                ir_store(ir, cell_value(emitter, cell), in_record(ir, cell), 4);
    }
}

void ppu_load_slots(PpuEmitter *emitter, PpuSlots slots)
{
    const Ir *ir = emitter->ir;
    PpuEmitter without_facts = *emitter;
    without_facts.facts = NULL;
    PPU_EACH_SLOT(slot, slots & ppu_local_slots(emitter))
    {
        unsigned first = slot * PPU_SLOT_CELLS;
        if (ppu_is_whole(emitter, slot))
            copy_whole(ir, ppu_cell_pointer(emitter, ir_i32(ir, first)), in_record(ir, first));
        else
            for (unsigned cell = first; cell < first + ppu_cell_count(slot); cell++)
                ppu_set_fixed_cell(emitter, cell, ir_load(ir, ir->i32, in_record(ir, cell), 4));
        if (is_floating(slot))
            ppu_set_fixed_cell(emitter, first + PPU_AS_SINGLE,
                               cell_value(&without_facts, first + PPU_AS_SINGLE));
    }
}

static LLVMTypeRef result_type(const Ir *ir, const PpuFunction *function)
{
    unsigned count = cells_of(results_of(function)).count + function->may_escape;
    LLVMTypeRef words[CELL_LIMIT];
    for (unsigned i = 0; i < count; i++)
        words[i] = ir->i32;
    return count ? LLVMStructTypeInContext(ir->context, words, count, false) : ir->void_type;
}

IrValue ppu_declare(const PpuLifter *lifter, const PpuFunction *function)
{
    const Ir *ir = &lifter->ir;
    IrValue declaration = LLVMGetNamedFunction(ir->module, function->name);
    if (declaration)
        return declaration;
    unsigned count = cells_of(parameters_of(function)).count;
    LLVMTypeRef words[CELL_LIMIT];
    for (unsigned i = 0; i < count; i++)
        words[i] = ir->i32;
    declaration = LLVMAddFunction(ir->module, function->name,
                                  LLVMFunctionType(result_type(ir, function), words, count, false));
    LLVMSetLinkage(declaration, LLVMInternalLinkage);
    ir_add_attribute(ir, declaration, "nounwind");
    return declaration;
}

void ppu_receive(PpuEmitter *emitter, const PpuFunction *function, IrValue declaration)
{
    CellList parameters = cells_of(parameters_of(function));
    for (unsigned i = 0; i < parameters.count; i++)
        ppu_set_fixed_cell(emitter, parameters.cells[i], LLVMGetParam(declaration, i));
    ppu_load_slots(emitter, function->inputs & ~parameters_of(function));
    if (function->toc)
        ppu_write(emitter, ir_i32(emitter->ir, PPU_TOC), ir_i64(emitter->ir, function->toc));
}

static void return_values(const Ir *ir, const PpuFunction *function, IrValue *values, unsigned count,
                          IrValue status)
{
    if (function->may_escape)
        values[count++] = status;
    if (count)
        LLVMBuildAggregateRet(ir->builder, values, count);
    else
        LLVMBuildRetVoid(ir->builder);
}

void ppu_return(PpuEmitter *emitter, const PpuFunction *function, IrValue status)
{
    ppu_store_slots(emitter, function->outputs & ~results_of(function));
    CellList results = cells_of(results_of(function));
    IrValue values[CELL_LIMIT];
    for (unsigned i = 0; i < results.count; i++)
        values[i] = cell_value(emitter, results.cells[i]);
    return_values(emitter->ir, function, values, results.count, status);
}

/* The results are what the record has, since the wrapper that the dispatcher calls stores them there. */
void ppu_return_escaping(const Ir *ir, const PpuFunction *function, IrValue status)
{
    CellList results = cells_of(results_of(function));
    IrValue values[CELL_LIMIT];
    for (unsigned i = 0; i < results.count; i++)
        values[i] = ir_load(ir, ir->i32, in_record(ir, results.cells[i]), 4);
    return_values(ir, function, values, results.count, status);
}

/* The interpreter has its kept registers in the record, so lifted code that borrows their cells gives them
 * back. */
static PpuSlots borrowed_slots(const PpuLifter *lifter, const PpuEmitter *emitter, const PpuFunction *callee)
{
    bool matters = emitter->variables && lifter->program->has_interpreter;
    return matters ? (callee->inputs | callee->outputs) & (PPU_KEPT | PPU_KEPT_FIELDS) : 0;
}

IrValue ppu_call_function(const PpuLifter *lifter, PpuEmitter *emitter, const PpuFunction *callee)
{
    const Ir *ir = emitter->ir;
    PpuSlots borrowed = borrowed_slots(lifter, emitter, callee);
    IrValue lent[PPU_VARIABLE_COUNT], arguments[CELL_LIMIT];
    PPU_EACH_SLOT(slot, borrowed)
    for (unsigned cell = slot * PPU_SLOT_CELLS; cell < (slot + 1) * PPU_SLOT_CELLS; cell++)
        lent[cell] = ir_load(ir, ir->i32, in_record(ir, cell), 4);
    ppu_store_slots(emitter, callee->inputs & ~parameters_of(callee));
    CellList parameters = cells_of(parameters_of(callee)), results = cells_of(results_of(callee));
    for (unsigned i = 0; i < parameters.count; i++)
        arguments[i] = cell_value(emitter, parameters.cells[i]);
    IrValue call = ir_call(ir, ppu_declare(lifter, callee), arguments, parameters.count);
    if (!emitter->variables && callee->is_dispatched && !lifter->has_few_targets)
        ir_add_call_attribute(ir, call, "noinline");
    for (unsigned i = 0; i < results.count; i++)
        if (ppu_local_slots(emitter) >> results.cells[i] / PPU_SLOT_CELLS & 1 ||
            results.cells[i] % PPU_SLOT_CELLS != PPU_AS_SINGLE)
            ppu_set_fixed_cell(emitter, results.cells[i], LLVMBuildExtractValue(ir->builder, call, i, ""));
    ppu_load_slots(emitter, callee->outputs & ~results_of(callee));
    IrValue status =
        callee->may_escape ? LLVMBuildExtractValue(ir->builder, call, results.count, "") : ir_i32(ir, 0);
    PpuIf scope;
    if (borrowed && ppu_if(ir, ir_compare_constant(ir, LLVMIntEQ, status, 0), PPU_EVEN, &scope)) {
        PPU_EACH_SLOT(slot, borrowed)
        for (unsigned cell = slot * PPU_SLOT_CELLS; cell < slot * PPU_SLOT_CELLS + ppu_cell_count(slot);
             cell++)
            ir_store(ir, lent[cell], in_record(ir, cell), 4);
        ppu_end_if(ir, &scope);
    }
    return status;
}

IrValue ppu_call_computed(const PpuLifter *lifter, PpuEmitter *emitter, IrValue target, PpuSlots inputs,
                          PpuSlots outputs)
{
    const Ir *ir = emitter->ir;
    ppu_store_slots(emitter, inputs | outputs);
    IrValue status = ir_call(ir, ppu_address_function(ir, "ppu.dispatch"), IR_VALUES(target));
    ppu_load_slots(emitter, outputs);
    return lifter->program->computed_may_escape ? status : ir_i32(ir, 0);
}

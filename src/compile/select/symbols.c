/* The module's functions, globals and labels, by the IR values that stand for them. */
#include "cfg/cfg.h"
#include "compile/debug/describe.h"
#include "compile/ir/walk.h"
#include "compile/select/selection.h"
#include "shim/ir.h"
#include "support/bits.h"

#include <llvm-c/Target.h>
#include <string.h>

static void report_undefined(Selection *selection, IrValue global)
{
    Compilation *compilation = selection->compilation;
    const char *name = source_name(global);
    if (!strcmp(name, "main")) {
        diagnostics_error(compilation->diagnostics, NOWHERE,
                          "no input defines 'main'; add the file that does");
        return;
    }
    IrValue survivor =
        LLVMGetFirstUse(global) ? LLVMIsAInstruction(LLVMGetUser(LLVMGetFirstUse(global))) : NULL;
    uint32_t line = survivor ? value_place(compilation->arena, survivor).line : 0;
    UndefinedUse found = {.user = "the runtime"};
    ARRAY_EACH (use, compilation->undefined_uses)
        if (!strcmp(use->symbol, name) && (!found.symbol || use->place.line == line))
            found = *use;
    diagnostics_error(compilation->diagnostics, found.place,
                      "undefined %s '%s', used by '%s'; add the file that defines it",
                      LLVMIsAFunction(global) ? "function" : "variable", name, found.user);
}

static Operand add_variable(Selection *selection, IrValue variable)
{
    Compilation *compilation = selection->compilation;
    unsigned number = LLVMGetPointerAddressSpace(LLVMTypeOf(variable));
    Global global = {.name = source_name(variable),
                     .space = machine_data_space(compilation->machine, number)};
    if (global.space == NO_ID) {
        diagnostics_error(
            compilation->diagnostics, NOWHERE,
            "'%s' is in address_space(%u), but no address space of %s has that numerical id; add it to one",
            global.name, number, compilation->machine->path);
        global.space = compilation->target.data_space;
    }
    if (LLVMIsDeclaration(variable)) {
        global.is_heap_start = true;
        global.alignment_bytes = 16;
    } else {
        LLVMTypeRef type = LLVMGlobalGetValueType(variable);
        global.size_bytes = type_size_bytes(&compilation->ir, type);
        /* The optimiser counts on the type's alignment too. */
        global.alignment_bytes =
            MAX(LLVMGetAlignment(variable),
                LLVMPreferredAlignmentOfGlobal(LLVMGetModuleDataLayout(compilation->ir.module), variable));
        global.is_constant = LLVMIsGlobalConstant(variable);
    }
    return module_add_global(selection->module, global);
}

Operand select_symbol(Selection *selection, IrValue global)
{
    bool is_local = has_local_linkage(global);
    uint32_t id = is_local ? map_get_number(&selection->locals, (uintptr_t)global) : NO_ID;
    if (id != NO_ID)
        return (Operand){LLVMIsAFunction(global) ? OPERAND_FUNCTION : OPERAND_GLOBAL, id, 0};
    Operand symbol = is_local ? NO_OPERAND : module_find_shared(selection->module, value_name(global));
    if (symbol.kind != OPERAND_UNDEFINED)
        return symbol;
    if (LLVMIsDeclaration(global) && (LLVMIsAFunction(global) || strcmp(value_name(global), "_end") != 0))
        report_undefined(selection, global);
    symbol = LLVMIsAFunction(global) ? module_add_function(selection->module, source_name(global))
                                     : add_variable(selection, global);
    describe_symbol(selection->compilation->description, global,
                    LLVMIsAFunction(global) ? selection->module->functions.items[symbol.id].name
                                            : selection->module->globals.items[symbol.id].name);
    if (is_local)
        map_put_number(&selection->locals, (uintptr_t)global, symbol.id);
    else
        module_share(selection->module, value_name(global), symbol);
    return symbol;
}

uint32_t select_label(Selection *selection, LLVMBasicBlockRef block)
{
    if (map_get_number(&selection->label_ids, (uintptr_t)block) == NO_ID) {
        map_put_number(&selection->label_ids, (uintptr_t)block, selection->labels.count);
        /* A block that turns out unreachable keeps this address. */
        ARRAY_PUSH(selection->compilation->arena, selection->labels, operand_number(1));
    }
    return map_get_number(&selection->label_ids, (uintptr_t)block);
}

Operand pending_label(uint32_t label)
{
    return (Operand){OPERAND_BLOCK, NO_ID, label};
}

static void resolve(Selection *selection, Operand *operand)
{
    if (operand->kind == OPERAND_BLOCK && operand->id == NO_ID)
        *operand = selection->labels.items[operand->offset];
}

static void resolve_in_body(Selection *selection, const Cfg *body)
{
    CFG_EACH_STEP (id, step, body)
        ARRAY_EACH (input, step->inputs)
            resolve(selection, input);
    ARRAY_EACH (node, body->nodes)
        ARRAY_EACH (edge, node->successors)
            ARRAY_EACH (argument, edge->arguments)
                resolve(selection, argument);
}

void resolve_labels(Selection *selection)
{
    ARRAY_EACH (function, selection->module->functions)
        if (function->body)
            resolve_in_body(selection, function->body);
    ARRAY_EACH (global, selection->module->globals) {
        uint32_t kept = 0;
        ARRAY_EACH (relocation, global->relocations) {
            resolve(selection, &relocation->target);
            if (relocation->target.kind != OPERAND_NUMBER)
                global->relocations.items[kept++] = *relocation;
        }
        global->relocations.count = kept;
    }
}

typedef struct {
    Selection *selection;
    uint32_t global;
} Initialiser;

static void add_relocation(void *context, uint64_t offset_bytes, uint32_t size_bytes, IrValue target,
                           int64_t addend)
{
    const Initialiser *initialiser = context;
    Selection *selection = initialiser->selection;
    if (LLVMIsAConstantExpr(target))
        return; /* start.c has it stored at run time */
    GlobalRelocation relocation = {.offset_bytes = offset_bytes, .size_bytes = size_bytes};
    if (LLVMIsABlockAddress(target)) {
        relocation.target = pending_label(select_label(selection, LLVMGetBlockAddressBasicBlock(target)));
    } else {
        relocation.target = select_symbol(selection, target);
        relocation.target.offset = addend;
    }
    ARRAY_PUSH(selection->compilation->arena,
               selection->module->globals.items[initialiser->global].relocations, relocation);
}

void select_variables(Selection *selection)
{
    Compilation *compilation = selection->compilation;
    uint64_t room_bytes = PROGRAM_DATA_LIMIT_BYTES;
    VARIABLES_EACH(variable, compilation->ir.module)
    {
        if (LLVMIsDeclaration(variable) || has_prefix(value_name(variable), "llvm."))
            continue;
        Initialiser initialiser = {selection, select_symbol(selection, variable).id};
        if (LLVMIsNull(LLVMGetInitializer(variable)) || LLVMIsUndef(LLVMGetInitializer(variable)))
            continue;
        uint64_t size_bytes = type_size_bytes(&compilation->ir, LLVMGlobalGetValueType(variable));
        if (size_bytes > room_bytes) {
            diagnostics_error(compilation->diagnostics, NOWHERE,
                              "with '%s', the initialised data is over the limit of %d MiB; leave large "
                              "arrays zero and fill them at run time",
                              source_name(variable), PROGRAM_DATA_LIMIT_BYTES >> 20);
            return;
        }
        room_bytes -= size_bytes;
        uint8_t *bytes = ARENA_NEW(compilation->arena, uint8_t, size_bytes);
        shim_flatten_variable(variable, bytes, add_relocation, &initialiser);
        selection->module->globals.items[initialiser.global].bytes = bytes;
    }
}

/* The module's functions, globals and labels, by the IR values that stand for them. */
#include "compile/ir/walk.h"
#include "compile/select/selection.h"
#include "shim/ir.h"
#include "support/bits.h"

#include <ctype.h>
#include <llvm-c/Target.h>
#include <string.h>

/* A name that assembly can hold, and that no other symbol has. */
static const char *take_name(Selection *selection, const char *wanted)
{
    Arena *arena = selection->compilation->arena;
    char *stem = arena_format(arena, "%s%s", *wanted && !isdigit((unsigned char)*wanted) ? "" : "_", wanted),
         *name = stem;
    for (char *letter = stem; *letter; letter++)
        if (!isalnum((unsigned char)*letter))
            *letter = '_';
    uint32_t uses = map_get_name(&selection->names, stem);
    for (; map_get_name(&selection->names, name) != NO_ID; uses++)
        name = arena_format(arena, "%s_%u", stem, uses);
    map_put_name(&selection->names, stem, uses == NO_ID ? 1 : uses);
    if (name != stem)
        map_put_name(&selection->names, name, 1);
    return name;
}

Operand add_global(Selection *selection, Global global)
{
    global.name = take_name(selection, global.name);
    ARRAY_PUSH(selection->compilation->arena, selection->module->globals, global);
    return (Operand){OPERAND_GLOBAL, selection->module->globals.count - 1, 0};
}

static uint32_t add_function(Selection *selection, const char *name)
{
    ARRAY_PUSH(selection->compilation->arena, selection->module->functions,
               (MachineFunction){.name = take_name(selection, name)});
    return 2 * (selection->module->functions.count - 1);
}

static Operand decode(uint32_t code)
{
    return (Operand){code % 2 ? OPERAND_GLOBAL : OPERAND_FUNCTION, code / 2, 0};
}

Operand select_routine(Selection *selection, const char *name)
{
    if (map_get_name(&selection->shared, name) == NO_ID) {
        map_put_name(&selection->shared, name, add_function(selection, name));
        ARRAY_PUSH(selection->compilation->arena, selection->routines,
                   arena_string(selection->compilation->arena, name));
    }
    return decode(map_get_name(&selection->shared, name));
}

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

static uint32_t add_variable(Selection *selection, IrValue variable)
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
        global.space = selection->target->default_space;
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
    return 2 * add_global(selection, global).id + 1;
}

Operand select_symbol(Selection *selection, IrValue global)
{
    bool is_local = has_local_linkage(global);
    uint32_t code = is_local ? map_get_number(&selection->locals, (uintptr_t)global)
                             : map_get_name(&selection->shared, value_name(global));
    if (code != NO_ID)
        return decode(code);
    if (LLVMIsDeclaration(global) && (LLVMIsAFunction(global) || strcmp(value_name(global), "_end") != 0))
        report_undefined(selection, global);
    code = LLVMIsAFunction(global) ? add_function(selection, source_name(global))
                                   : add_variable(selection, global);
    if (is_local)
        map_put_number(&selection->locals, (uintptr_t)global, code);
    else
        map_put_name(&selection->shared, value_name(global), code);
    return decode(code);
}

uint32_t select_label(Selection *selection, LLVMBasicBlockRef block)
{
    if (map_get_number(&selection->label_ids, (uintptr_t)block) == NO_ID) {
        map_put_number(&selection->label_ids, (uintptr_t)block, selection->labels.count);
        /* A block that turns out unreachable keeps this address. */
        ARRAY_PUSH(selection->compilation->arena, selection->labels, number_operand(1));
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
    if (operand->kind == OPERAND_BLOCK)
        selection->module->functions.items[operand->id].blocks.items[operand->offset].is_address_taken = true;
}

void resolve_labels(Selection *selection)
{
    ARRAY_EACH (function, selection->module->functions)
        ARRAY_EACH (block, function->blocks)
            ARRAY_EACH (instruction, block->instructions)
                ARRAY_EACH (input, instruction->inputs)
                    resolve(selection, input);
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
                              value_name(variable), PROGRAM_DATA_LIMIT_BYTES >> 20);
            return;
        }
        room_bytes -= size_bytes;
        uint8_t *bytes = ARENA_NEW(compilation->arena, uint8_t, size_bytes);
        shim_flatten_variable(variable, bytes, add_relocation, &initialiser);
        selection->module->globals.items[initialiser.global].bytes = bytes;
    }
}

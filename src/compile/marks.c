/* A routine has no source places of its own. An inlined copy takes the marked place of the call, and the
 * routine itself is known by its name.
 *
 * The outermost operation counts. The products within a routine for `mulf` are part of `mulf`. */
#include "compile/marks.h"

#include "compile/ir/walk.h"
#include "program/emulation.h"

#include <llvm-c/DebugInfo.h>
#include <string.h>

struct Marks {
    Map routines; /* positions in `operations` */
    StringArray operations;
    Map files; /* marked ones: positions in `scopes` */
    ARRAY(LLVMMetadataRef) scopes;
};

static struct Marks *marks_of(Compilation *compilation)
{
    Arena *arena = compilation->arena;
    if (!compilation->marks) {
        compilation->marks = ARENA_NEW(arena, struct Marks, 1);
        *compilation->marks = (struct Marks){.routines = {.arena = arena}, .files = {.arena = arena}};
    }
    return compilation->marks;
}

/* NULL unless the function is a routine. */
static const char *routine_operation(Compilation *compilation, const char *function)
{
    const struct Marks *marks = marks_of(compilation);
    uint32_t position = map_get_name(&marks->routines, function);
    return position == NO_ID ? NULL : marks->operations.items[position];
}

static void mark_routine(Compilation *compilation, const char *operation, const char *routine)
{
    if (routine_operation(compilation, routine))
        return;
    struct Marks *marks = marks_of(compilation);
    map_put_name(&marks->routines, routine, marks->operations.count);
    ARRAY_PUSH(compilation->arena, marks->operations, operation);
}

/* To LLVM, the marked code is that of an inlined function in the marked file. */
static LLVMMetadataRef scope_of(Compilation *compilation, const char *path, const char *routine)
{
    struct Marks *marks = marks_of(compilation);
    uint32_t position = map_get_name(&marks->files, path);
    if (position != NO_ID)
        return marks->scopes.items[position];
    LLVMDIBuilderRef builder = LLVMCreateDIBuilder(compilation->ir.module);
    LLVMMetadataRef file = LLVMDIBuilderCreateFile(builder, path, strlen(path), "", 0);
    LLVMDIBuilderCreateCompileUnit(builder, LLVMDWARFSourceLanguageC, file, "", 0, true, "", 0, 0, "", 0,
                                   LLVMDWARFEmissionLineTablesOnly, 0, false, false, "", 0, "", 0);
    LLVMMetadataRef type = LLVMDIBuilderCreateSubroutineType(builder, file, NULL, 0, LLVMDIFlagZero);
    LLVMMetadataRef scope = LLVMDIBuilderCreateFunction(builder, file, routine, strlen(routine), "", 0, file,
                                                        0, type, true, true, 0, LLVMDIFlagArtificial, true);
    LLVMDIBuilderFinalize(builder);
    LLVMDisposeDIBuilder(builder);
    map_put_name(&marks->files, path, marks->scopes.count);
    ARRAY_PUSH(compilation->arena, marks->scopes, scope);
    return scope;
}

/* The operation that the instruction helps to emulate, or NULL. */
static const char *operation_of(Compilation *compilation, IrValue instruction)
{
    IrValue function = LLVMGetBasicBlockParent(LLVMGetInstructionParent(instruction));
    Place place = value_place(compilation->arena, instruction);
    const char *whole = routine_operation(compilation, value_name(function));
    return whole ? whole : emulation_unmark(compilation->arena, &place);
}

/* NULL if anything else uses the function. */
static const char *operation_of_callers(Compilation *compilation, IrValue function)
{
    const char *operation = NULL;
    for (LLVMUseRef use = LLVMGetFirstUse(function); use; use = LLVMGetNextUse(use))
        if (!LLVMIsACallInst(LLVMGetUser(use)) || !(operation = operation_of(compilation, LLVMGetUser(use))))
            return NULL;
    return operation;
}

void mark_emulating_helpers(Compilation *compilation)
{
    for (uint32_t known = 0; compilation->marks && known != compilation->marks->operations.count;) {
        known = compilation->marks->operations.count;
        for (IrValue function = LLVMGetFirstFunction(compilation->ir.module); function;
             function = LLVMGetNextFunction(function)) {
            const char *operation =
                LLVMIsDeclaration(function) ? NULL : operation_of_callers(compilation, function);
            if (operation)
                mark_routine(compilation, operation, value_name(function));
        }
    }
}

void mark_emulating_call(Compilation *compilation, IrValue call, const char *operation, const char *routine)
{
    if (!compilation->scheduling.marks_emulation)
        return;
    IrValue function = LLVMGetBasicBlockParent(LLVMGetInstructionParent(call));
    const char *outer = operation_of(compilation, call);
    mark_routine(compilation, outer ? outer : operation, routine);
    if (outer)
        return;
    LLVMContextRef context = compilation->ir.context;
    LLVMMetadataRef site = LLVMInstructionGetDebugLoc(call), subprogram = LLVMGetSubprogram(function);
    if (!site && subprogram)
        site = LLVMDIBuilderCreateDebugLocation(context, 0, 0, subprogram, NULL);
    Place place = emulation_mark(compilation->arena, value_place(compilation->arena, call), operation);
    LLVMMetadataRef scope = scope_of(compilation, place.file, routine);
    LLVMInstructionSetDebugLoc(call, LLVMDIBuilderCreateDebugLocation(context, place.line, 0, scope, site));
}

/* Those that scheduler/select/ calls on a word. */
static void mark_late_routines(Compilation *compilation)
{
    static const char *const stems[][2] = {{"mul", "mul"},  {"div", "div"},   {"udiv", "divu"},
                                           {"mod", "mod"},  {"umod", "modu"}, {"ashl", "shl"},
                                           {"ashr", "shr"}, {"lshr", "shru"}};
    for (size_t i = 0; i < COUNT_OF(stems); i++)
        mark_routine(compilation, stems[i][1],
                     arena_format(compilation->arena, "__%s%s3", stems[i][0],
                                  compilation->abi.word_bits == 64 ? "di" : "si"));
}

/* Moves may share their annotations. */
static void annotate(Arena *arena, Move *move, const char *operation)
{
    move->annotations.capacity = move->annotations.count;
    ARRAY_PUSH(
        arena, move->annotations,
        (Annotation){ANNOTATION_EMULATION, (uint32_t)strlen(operation) + 1, (const uint8_t *)operation});
}

void resolve_marks(Compilation *compilation, Program *program)
{
    Arena *arena = compilation->arena;
    if (!compilation->scheduling.marks_emulation)
        return;
    ARRAY_EACH (message, compilation->diagnostics->list)
        emulation_unmark(arena, &message->place);
    if (!program)
        return;
    mark_late_routines(compilation);
    const char **starting = ARENA_NEW(arena, const char *, program->instructions.count + 1);
    ARRAY_EACH (symbol, program->symbols)
        if (symbol->kind == SYMBOL_PROCEDURE)
            starting[symbol->address] = symbol->name;
    const char *whole = NULL;
    for (uint32_t address = 0; address < program->instructions.count; address++) {
        whole = starting[address] ? routine_operation(compilation, starting[address]) : whole;
        ARRAY_EACH (move, program->instructions.items[address].moves) {
            const char *own = emulation_unmark(arena, &move->place);
            if (whole || own)
                annotate(arena, move, whole ? whole : own);
        }
    }
}

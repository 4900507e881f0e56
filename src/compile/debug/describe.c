/* Functions and scopes are ranges of lines, so a move's place says which it is in, wherever it was inlined.
 * Static variables are followed by what LLVM's passes say of the globals that they make. */
#include "compile/debug/describe.h"

#include "compile/debug/frame_record.h"
#include "compile/debug/types.h"
#include "compile/ir/walk.h"
#include "shim/debug.h"
#include "shim/ir.h"
#include "support/bits.h"

#include <llvm-c/DebugInfo.h>
#include <string.h>

/* A variable that is never written may be folded into the code. Up to this size, its value is recorded. */
enum { CONSTANT_LIMIT_BYTES = 1024 };

/* The id of the function that the scope is or lies in; NO_ID for NULL. */
static uint32_t describe_function(Description *description, LLVMMetadataRef scope)
{
    if (!scope)
        return NO_ID;
    ShimEntity entity = shim_entity(scope);
    if (!entity.is_function)
        return describe_function(description, entity.scope);
    if (map_get_number(&description->functions, (uintptr_t)scope) == NO_ID) {
        map_put_number(&description->functions, (uintptr_t)scope, description->info.functions.count);
        ARRAY_PUSH(description->arena, description->info.functions,
                   (SourceFunction){arena_string(description->arena, entity.name),
                                    arena_string(description->arena, entity.file), entity.line, entity.line});
    }
    return map_get_number(&description->functions, (uintptr_t)scope);
}

static void extend_scopes(Description *description, ShimEntity location)
{
    uint32_t id = describe_function(description, location.scope);
    SourceFunction *function = &description->info.functions.items[id];
    if (strcmp(function->file, location.file) != 0)
        return;
    function->last_line = MAX(function->last_line, location.line);
    for (LLVMMetadataRef scope = location.scope; scope; scope = shim_entity(scope).scope) {
        uint32_t known = map_get_number(&description->last_lines, (uintptr_t)scope);
        if (known != NO_ID && known >= location.line)
            break;
        map_put_number(&description->last_lines, (uintptr_t)scope, location.line);
    }
}

/* NO_ID unless it is a pointer, or an array of them. */
static uint32_t pointer_space(LLVMTypeRef type)
{
    while (LLVMGetTypeKind(type) == LLVMArrayTypeKind)
        type = LLVMGetElementType(type);
    return LLVMGetTypeKind(type) == LLVMPointerTypeKind ? LLVMGetPointerAddressSpace(type) : NO_ID;
}

static void survey_instruction(Description *description, IrValue instruction)
{
    if (LLVMInstructionGetDebugLoc(instruction))
        extend_scopes(description, shim_entity(LLVMInstructionGetDebugLoc(instruction)));
    IrValue stored =
        LLVMIsAStoreInst(instruction) ? LLVMGetOperand(instruction, 0) : LLVMIsALoadInst(instruction);
    uint32_t space = stored ? pointer_space(LLVMTypeOf(stored)) : NO_ID;
    if (space && space != NO_ID && ids_find(description->info.pointer_spaces, space) == NO_ID)
        ARRAY_PUSH(description->arena, description->info.pointer_spaces, space);
}

static SourceVariable *describe_variable(Description *description, LLVMMetadataRef node)
{
    ShimEntity entity = shim_entity(node);
    SourceVariable variable = {.name = arena_string(description->arena, entity.name),
                               .file = arena_string(description->arena, entity.file),
                               .type = describe_type(description, entity.type),
                               .function = describe_function(description, entity.scope),
                               .first_line = entity.line,
                               .last_line = map_get_number(&description->last_lines, (uintptr_t)entity.scope),
                               .pointer_space = NO_ID};
    map_put_number(&description->variables, (uintptr_t)node, description->info.variables.count);
    ARRAY_PUSH(description->arena, description->info.variables, variable);
    return &ARRAY_LAST(description->info.variables);
}

/* The function or global whose variables are being visited. */
typedef struct {
    Description *description;
    const Ir *ir;
    IrValue global;
    const char *symbol;
    bool records_frame;
    ARRAY(LocalVariable) locals;
} Visit;

/* Reserved names are those of clang's own variables and of macros' temporaries. */
static void visit_local(void *context, IrValue instruction, LLVMMetadataRef node, IrValue address,
                        bool is_indirect)
{
    Visit *visit = context;
    const char *name = shim_entity(node).name;
    if (!*name || has_prefix(name, "__"))
        return;
    if (visit->records_frame)
        ARRAY_PUSH(visit->description->arena, visit->locals,
                   (LocalVariable){instruction, address, is_indirect});
    SourceVariable *variable = describe_variable(visit->description, node);
    variable->slot = visit->records_frame ? visit->locals.count : NO_ID;
    if (LLVMIsAAllocaInst(address) && !is_indirect)
        variable->pointer_space = pointer_space(LLVMGetAllocatedType(address));
}

static void describe_body(Description *description, const Ir *ir, IrValue function, bool records_frames)
{
    uint32_t id = describe_function(description, LLVMGetSubprogram(function));
    INSTRUCTIONS_EACH(instruction, function)
    if (id != NO_ID)
        survey_instruction(description, instruction);
    Visit visit = {.description = description,
                   .records_frame = records_frames && !has_attribute(function, "alwaysinline") &&
                                    !has_attribute(function, "naked")};
    shim_take_declarations(function, visit_local, &visit);
    if (visit.locals.count)
        add_frame_record(ir, function, id, visit.locals.items, visit.locals.count);
}

static void add_piece(Description *description, const ShimPiece *piece, PieceKind kind, const char *symbol)
{
    DebugInfo *info = &description->info;
    uint32_t variable = map_get_number(&description->variables, (uintptr_t)piece->variable);
    if (variable == NO_ID)
        return;
    uint64_t size_bytes = piece->size_bytes
                              ? piece->size_bytes
                              : info->types.items[info->variables.items[variable].type].size_bytes;
    if (kind < PIECE_FLAG || size_bytes <= sizeof piece->value)
        ARRAY_PUSH(description->arena, info->pieces,
                   (SourcePiece){variable, kind, piece->offset_bytes, size_bytes,
                                 arena_string(description->arena, symbol), piece->value,
                                 piece->value_if_set});
}

/* String literals have no name. */
static void visit_static(void *context, const ShimPiece *piece)
{
    Description *description = context;
    if (*shim_entity(piece->variable).name &&
        map_get_number(&description->variables, (uintptr_t)piece->variable) == NO_ID)
        describe_variable(description, piece->variable);
    if (piece->is_constant)
        add_piece(description, piece, PIECE_CONSTANT, "");
}

static bool is_only_read(IrValue address)
{
    for (LLVMUseRef use = LLVMGetFirstUse(address); use; use = LLVMGetNextUse(use)) {
        IrValue user = LLVMGetUser(use);
        bool is_offset = LLVMIsAGetElementPtrInst(user) ||
                         (LLVMIsAConstantExpr(user) && LLVMGetConstOpcode(user) == LLVMGetElementPtr);
        if (is_offset ? !is_only_read(user) : !LLVMIsALoadInst(user) || LLVMGetVolatile(user))
            return false;
    }
    return true;
}

static void note_address(void *context, uint64_t offset_bytes, uint32_t size_bytes, IrValue target,
                         int64_t addend)
{
    (void)offset_bytes, (void)size_bytes, (void)target, (void)addend;
    *(bool *)context = true;
}

static void describe_initial_value(const Visit *visit, LLVMMetadataRef variable)
{
    uint64_t size_bytes = type_size_bytes(visit->ir, LLVMGlobalGetValueType(visit->global));
    if (size_bytes > CONSTANT_LIMIT_BYTES ||
        !(LLVMIsGlobalConstant(visit->global) || is_only_read(visit->global)))
        return;
    uint8_t bytes[CONSTANT_LIMIT_BYTES] = {0};
    bool has_addresses = false;
    shim_flatten_variable(visit->global, bytes, note_address, &has_addresses);
    for (uint64_t offset = 0; offset < size_bytes && !has_addresses; offset += sizeof(uint64_t)) {
        ShimPiece piece = {.variable = variable,
                           .offset_bytes = offset,
                           .size_bytes = MIN(size_bytes - offset, sizeof(uint64_t))};
        for (uint64_t byte = 0; byte < piece.size_bytes; byte++)
            piece.value = piece.value << 8 |
                          bytes[offset + (visit->ir->big_endian ? byte : piece.size_bytes - 1 - byte)];
        add_piece(visit->description, &piece, PIECE_CONSTANT, "");
    }
}

static void visit_original(void *context, const ShimPiece *piece)
{
    const Visit *visit = context;
    uint32_t id = map_get_number(&visit->description->variables, (uintptr_t)piece->variable);
    if (id == NO_ID || piece->size_bytes || piece->is_flag)
        return;
    visit->description->info.variables.items[id].pointer_space =
        pointer_space(LLVMGlobalGetValueType(visit->global));
    describe_initial_value(visit, piece->variable);
}

Description *describe_source(Arena *arena, const Ir *ir, bool records_frames)
{
    Description *description = ARENA_NEW(arena, Description, 1);
    Map empty = {.arena = arena};
    *description = (Description){
        .arena = arena, .types = empty, .functions = empty, .variables = empty, .last_lines = empty};
    DEFINITIONS_EACH(function, ir->module)
    describe_body(description, ir, function, records_frames);
    shim_visit_variables(ir->module, visit_static, description);
    VARIABLES_EACH(variable, ir->module)
    if (!LLVMIsDeclaration(variable))
        shim_visit_pieces(variable, visit_original,
                          &(Visit){.description = description, .ir = ir, .global = variable});
    return description;
}

static void visit_remains(void *context, const ShimPiece *piece)
{
    const Visit *visit = context;
    if (!piece->is_constant)
        add_piece(visit->description, piece,
                  piece->is_flag                        ? PIECE_FLAG
                  : LLVMIsGlobalConstant(visit->global) ? PIECE_READ_ONLY
                                                        : PIECE_MEMORY,
                  visit->symbol);
}

/* A specialised copy of a function has a node of its own, so it is known by its place. */
static void describe_procedure(Description *description, ShimEntity origin, const char *symbol)
{
    DebugInfo *info = &description->info;
    ARRAY_EACH (function, info->functions)
        if (function->first_line == origin.line && !strcmp(function->name, origin.name) &&
            !strcmp(function->file, origin.file)) {
            ARRAY_PUSH(description->arena, info->procedures,
                       (SourceProcedure){arena_string(description->arena, symbol),
                                         (uint32_t)(function - info->functions.items)});
            return;
        }
}

void describe_symbol(Description *description, IrValue global, const char *symbol)
{
    if (!LLVMIsAFunction(global))
        shim_visit_pieces(global, visit_remains,
                          &(Visit){.description = description, .global = global, .symbol = symbol});
    else if (LLVMGetSubprogram(global))
        describe_procedure(description, shim_entity(LLVMGetSubprogram(global)), symbol);
}

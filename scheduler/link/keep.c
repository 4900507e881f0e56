#include "scheduler/allocate/allocate.h"
#include "scheduler/link/link.h"
#include "scheduler/region/region.h"

#include <string.h>

static AnnotationArray keep_annotations(Arena *arena, AnnotationArray annotations)
{
    annotations.items = annotations.count ? ARENA_COPY(arena, annotations.items, annotations.count) : NULL;
    annotations.capacity = annotations.count;
    ARRAY_EACH (annotation, annotations)
        annotation->bytes = ARENA_COPY(arena, annotation->bytes, annotation->length);
    return annotations;
}

/* `file` is the name that was kept last. */
static Instruction keep_instruction(Arena *arena, const Instruction *original, const char **file)
{
    Instruction instruction = instruction_copy(arena, original);
    ARRAY_EACH (move, instruction.moves) {
        move->annotations = keep_annotations(arena, move->annotations);
        if (move->place.file && strcmp(move->place.file, *file) != 0)
            *file = arena_string(arena, move->place.file);
        move->place.file = move->place.file ? *file : NULL;
    }
    ARRAY_EACH (immediate, instruction.long_immediates)
        immediate->annotations = keep_annotations(arena, immediate->annotations);
    return instruction;
}

static Region keep_region(Arena *arena, const Region *region, const char **file)
{
    Region kept = {.function = region->function, .nodes = {ARENA_COPY(arena, region->nodes.items, 1), 1, 1}};
    const Code *code = &region->code;
    kept.code.skipped = code->skipped;
    kept.code.instructions = (InstructionArray){ARENA_NEW(arena, Instruction, code->instructions.count), 0,
                                                code->instructions.count};
    ARRAY_EACH (instruction, code->instructions)
        ARRAY_PUSH(arena, kept.code.instructions, keep_instruction(arena, instruction, file));
    kept.code.fixups.items = ARENA_COPY(arena, code->fixups.items, code->fixups.count);
    kept.code.fixups.count = kept.code.fixups.capacity = code->fixups.count;
    return kept;
}

void link_keep_function(Arena *arena, Function *function)
{
    Diagnostics diagnostics = function->diagnostics;
    function->diagnostics = (Diagnostics){.arena = arena};
    diagnostics_merge(&function->diagnostics, &diagnostics);
    const char *dump = text_string(&function->dump), *file = "";
    function->dump = (Text){.arena = arena};
    text_append(&function->dump, dump);
    function->stack_bytes = frame_stack_bytes(function);
    function->node_addresses = ids_unset(arena, function->cfg->nodes.count);
    function->regions.items = ARENA_COPY(arena, function->regions.items, function->regions.count);
    function->regions.capacity = function->regions.count;
    ARRAY_EACH (region, function->regions)
        *region = keep_region(arena, region, &file);
}

#include "compile/debug/types.h"

#include "shim/debug.h"

#include <string.h>

static uint32_t add_type(Description *description, SourceType type)
{
    ARRAY_PUSH(description->arena, description->info.types, type);
    return description->info.types.count - 1;
}

static SourceTypeKind kind_of(const ShimType *type)
{
    static const SourceTypeKind KINDS[] = {
        [SHIM_TYPE_OTHER] = SOURCE_OPAQUE,       [SHIM_TYPE_SIGNED] = SOURCE_SIGNED,
        [SHIM_TYPE_UNSIGNED] = SOURCE_UNSIGNED,  [SHIM_TYPE_FLOAT] = SOURCE_FLOAT,
        [SHIM_TYPE_POINTER] = SOURCE_POINTER,    [SHIM_TYPE_ARRAY] = SOURCE_ARRAY,
        [SHIM_TYPE_STRUCTURE] = SOURCE_STRUCTURE};
    bool is_scalar = type->kind != SHIM_TYPE_ARRAY && type->kind != SHIM_TYPE_STRUCTURE;
    if (type->kind == SHIM_TYPE_FLOAT && type->size_bits != 32 && type->size_bits != 64)
        return SOURCE_OPAQUE;
    return is_scalar && (type->size_bits < 8 || type->size_bits > 64) ? SOURCE_OPAQUE : KINDS[type->kind];
}

/* An array of several dimensions is one of arrays. */
static uint32_t describe_element(Description *description, const ShimType *array)
{
    uint32_t element = describe_type(description, array->target);
    for (uint32_t dimension = array->part_count; dimension-- > 1;) {
        uint64_t size_bytes =
            shim_type_part(array->node, dimension).number * description->info.types.items[element].size_bytes;
        element = add_type(description,
                           (SourceType){.kind = SOURCE_ARRAY, .size_bytes = size_bytes, .target = element});
    }
    return element;
}

static void describe_members(Description *description, const ShimType *type, uint32_t owner)
{
    for (uint32_t index = 0; index < type->part_count; index++) {
        ShimTypePart part = shim_type_part(type->node, index);
        if ((!part.type && type->kind == SHIM_TYPE_STRUCTURE) || part.width_bits > 64)
            continue;
        SourceMember member = {owner, part.type ? describe_type(description, part.type) : NO_ID,
                               arena_string(description->arena, part.name), part.number, part.width_bits};
        ARRAY_PUSH(description->arena, description->info.members, member);
    }
}

uint32_t describe_type(Description *description, LLVMMetadataRef node)
{
    ShimType type = shim_type(node);
    uint32_t id = map_get_number(&description->types, (uintptr_t)type.node);
    if (id != NO_ID)
        return id;
    SourceTypeKind kind = kind_of(&type);
    id = add_type(description, (SourceType){kind, strcmp(type.name, "char") == 0, type.size_bits / 8, NO_ID});
    map_put_number(&description->types, (uintptr_t)type.node, id);
    if (kind == SOURCE_POINTER || kind == SOURCE_ARRAY) {
        uint32_t target = kind == SOURCE_ARRAY ? describe_element(description, &type)
                                               : describe_type(description, type.target);
        description->info.types.items[id].target = target;
    } else if (kind != SOURCE_OPAQUE) {
        describe_members(description, &type, id);
    }
    return id;
}

/* The MessagePack note of a code object. It says which arguments the caller must give, which ones the
 * launcher fills in, and what size of group the kernel was compiled for. */
#include "guest/gcn/container.h"
#include "support/bits.h"

#include <elf.h>
#include <msgpack.h>
#include <string.h>

enum { METADATA_NOTE = 32, NOTE_HEADER_BYTES = 12 };

static bool starts_with(msgpack_object object, const char *text)
{
    return object.type == MSGPACK_OBJECT_STR && object.via.str.size >= strlen(text) &&
           memcmp(object.via.str.ptr, text, strlen(text)) == 0;
}

static bool equals(msgpack_object object, const char *text)
{
    return starts_with(object, text) && object.via.str.size == strlen(text);
}

static msgpack_object member(msgpack_object map, const char *key)
{
    for (uint32_t i = 0; map.type == MSGPACK_OBJECT_MAP && i < map.via.map.size; i++)
        if (equals(map.via.map.ptr[i].key, key))
            return map.via.map.ptr[i].val;
    return (msgpack_object){.type = MSGPACK_OBJECT_NIL};
}

static msgpack_object_array list(msgpack_object map, const char *key)
{
    msgpack_object object = member(map, key);
    return object.type == MSGPACK_OBJECT_ARRAY ? object.via.array : (msgpack_object_array){0};
}

static uint32_t number(msgpack_object object)
{
    return object.type == MSGPACK_OBJECT_POSITIVE_INTEGER ? MIN(object.via.u64, (uint64_t)INT32_MAX) : 0;
}

/* The other hidden arguments are zero. */
static void add_hidden(Arena *arena, GcnKernel *kernel, msgpack_object kind, GpuField field)
{
    static const struct {
        const char *kind;
        uint32_t value;
    } known[] = {
        {"hidden_block_count_x", GPU_GROUPS_X},
        {"hidden_block_count_y", GPU_GROUPS_Y},
        {"hidden_block_count_z", GPU_GROUPS_Z},
        {"hidden_group_size_x", GPU_SIZE_X},
        {"hidden_group_size_y", GPU_SIZE_Y},
        {"hidden_group_size_z", GPU_SIZE_Z},
        {"hidden_grid_dims", GPU_DIMENSIONS},
        {"hidden_dynamic_lds_size", GPU_ADDED_BYTES},
        {"hidden_shared_base", GPU_FIXED_VALUE + GCN_SHARED_APERTURE},
        {"hidden_private_base", GPU_FIXED_VALUE + GCN_PRIVATE_APERTURE},
    };
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (equals(kind, known[i].kind)) {
            field.value = known[i].value;
            kernel->has_apertures |= field.value >= GPU_FIXED_VALUE;
            ARRAY_PUSH(arena, kernel->fields, field);
        }
}

static bool read_kernel(Arena *arena, GcnKernel *kernel, msgpack_object record)
{
    GpuKernel *gpu = &kernel->gpu;
    msgpack_object_array size = list(record, ".reqd_workgroup_size"), arguments = list(record, ".args");
    for (uint32_t axis = 0; size.size == 3 && axis < 3; axis++)
        gpu->required_size[axis] = number(size.ptr[axis]);
    gpu->most_items = number(member(record, ".max_flat_workgroup_size"));
    for (uint32_t i = 0; i < arguments.size; i++) {
        msgpack_object kind = member(arguments.ptr[i], ".value_kind");
        uint32_t offset = number(member(arguments.ptr[i], ".offset")),
                 size_bytes = number(member(arguments.ptr[i], ".size"));
        if (offset + size_bytes > gpu->block_bytes - gpu->arguments_offset)
            return false;
        if (starts_with(kind, "hidden_"))
            add_hidden(arena, kernel, kind, (GpuField){gpu->arguments_offset + offset, size_bytes, 0});
        else
            gpu->least_argument_bytes = MAX(gpu->least_argument_bytes, offset + size_bytes);
    }
    return true;
}

static bool read_note(Arena *arena, GcnProgram *program, const uint8_t *bytes, size_t size_bytes)
{
    msgpack_unpacked unpacked;
    msgpack_unpacked_init(&unpacked);
    size_t offset = 0;
    bool sound =
        msgpack_unpack_next(&unpacked, (const char *)bytes, size_bytes, &offset) == MSGPACK_UNPACK_SUCCESS;
    msgpack_object_array records = list(unpacked.data, "amdhsa.kernels");
    for (uint32_t i = 0; sound && i < records.size; i++)
        ARRAY_EACH (kernel, program->kernels)
            if (equals(member(records.ptr[i], ".symbol"), arena_format(arena, "%s.kd", kernel->gpu.name)))
                sound &= read_kernel(arena, kernel, records.ptr[i]);
    msgpack_unpacked_destroy(&unpacked);
    return sound;
}

static bool read_notes(Arena *arena, GcnProgram *program, const ElfSegment *segment)
{
    for (uint64_t offset = 0; offset + NOTE_HEADER_BYTES <= segment->file_bytes;) {
        const uint8_t *header = segment->bytes + offset;
        uint64_t start = offset + NOTE_HEADER_BYTES + bits_align_up(bytes_read(header, 4, false), 4);
        uint64_t size_bytes = bytes_read(header + 4, 4, false);
        if (start + size_bytes > segment->file_bytes)
            return false;
        if (bytes_read(header + 8, 4, false) == METADATA_NOTE &&
            !read_note(arena, program, segment->bytes + start, size_bytes))
            return false;
        offset = start + bits_align_up(size_bytes, 4);
    }
    return true;
}

bool gcn_read_metadata(Arena *arena, GcnProgram *program, Diagnostics *diagnostics)
{
    ARRAY_EACH (segment, program->elf->segments)
        if (segment->type == PT_NOTE && !read_notes(arena, program, segment))
            return diagnostics_error(
                diagnostics, (Place){program->path, 0},
                "the note that describes the kernels' arguments is damaged; build the file again");
    return true;
}

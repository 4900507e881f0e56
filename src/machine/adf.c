/* Reads an ADF. OpenASIP's schema fails in libxml2 on valid files, so the reader validates by itself. It is
 * as strict as OpenASIP about meaning, and more lenient about spelling: the order of children, white space
 * round names and the case of operation names do not matter. */
#include "machine/adf_reader.h"
#include "machine/osal.h"
#include "support/file.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

enum { NAME_LIMIT = 255 };

static bool is_name(const char *name)
{
    if (!isalpha((unsigned char)*name) || strlen(name) > NAME_LIMIT)
        return false;
    while (isalnum((unsigned char)*name) || *name == '_' || *name == ':')
        name++;
    return !*name;
}

typedef struct {
    char text[NAME_LIMIT + 64];
} NameKey;

static NameKey name_key(const char *kind, uint32_t owner, const char *name)
{
    NameKey key;
    snprintf(key.text, sizeof key.text, "%s %u %s", kind, owner, name);
    return key;
}

uint32_t adf_find(AdfReader *reader, const char *kind, uint32_t owner, const char *name)
{
    NameKey key = name_key(kind, owner, name);
    return map_get_name(&reader->names, key.text);
}

const char *adf_declare(AdfReader *reader, const XmlElement *element, const char *kind, uint32_t owner,
                        uint32_t id)
{
    const char *name = xml_attribute(element, "name");
    if (!is_name(name))
        XML_REFUSE(element,
                   "'%.40s' cannot name a %s; use a letter, then at most %d letters, digits, '_' or ':'",
                   name, kind, NAME_LIMIT - 1);
    if (adf_find(reader, kind, owner, name) != NO_ID)
        XML_REFUSE(element, "a second %s is named '%s'; rename one", kind, name);
    NameKey key = name_key(kind, owner, name);
    map_put_name(&reader->names, key.text, id);
    return arena_string(reader->arena, name);
}

uint32_t adf_resolve(AdfReader *reader, const XmlElement *element, const char *kind, uint32_t owner)
{
    uint32_t id = adf_find(reader, kind, owner, element->text);
    if (id == NO_ID)
        XML_REFUSE(element, "<%s> names '%.80s', but there is no such %s", element->name, element->text,
                   kind);
    return id;
}

void adf_limit(const XmlElement *element, uint32_t count, uint32_t limit)
{
    if (count >= limit)
        XML_REFUSE(element, "one <%s> too many: the limit is %u", element->name, limit);
}

static void read_space(AdfReader *reader, const XmlElement *element, Map *numerical_ids)
{
    Machine *machine = reader->machine;
    xml_allow(element, "width min-address max-address shared-memory numerical-id");
    adf_limit(element, machine->spaces.count, MACHINE_SPACE_LIMIT);
    AddressSpace space = {.name =
                              adf_declare(reader, element, "address space", NO_ID, machine->spaces.count)};
    space.mau_bits = xml_child_number(element, "width", 1, MACHINE_WIDTH_LIMIT);
    const XmlElement *least = xml_child(element, "min-address"), *most = xml_child(element, "max-address");
    space.min_address = xml_number(least, least->text, 0, UINT64_MAX);
    space.max_address = xml_number(most, most->text, 0, UINT64_MAX);
    if (space.min_address >= space.max_address)
        XML_REFUSE(most, "the max-address of '%s' must be above its min-address, %" PRIu64, space.name,
                   space.min_address);
    const XmlElement *shared = xml_optional(element, "shared-memory");
    if (shared)
        xml_boolean(shared, shared->text);
    XML_EACH (id, element, "numerical-id") {
        uint32_t number = (uint32_t)xml_number(id, id->text, 0, NO_ID - 1);
        if (map_get_number(numerical_ids, number) != NO_ID)
            XML_REFUSE(id, "the numerical-id %u is taken already; give each to one address space", number);
        map_put_number(numerical_ids, number, 0);
        ARRAY_PUSH(reader->arena, space.numerical_ids, number);
    }
    ARRAY_PUSH(reader->arena, machine->spaces, space);
}

static void read_flags(Machine *machine, const XmlElement *root)
{
    machine->little_endian = xml_flag(root, "little-endian");
    machine->word_bits = xml_flag(root, "bitness64") ? 64 : 32;
    machine->trigger_invalidates_old_results = xml_flag(root, "trigger-invalidates-old-results");
    machine->always_write_back_results = xml_flag(root, "always-write-back-results");
    machine->is_operation_triggered = xml_next(root->first_child, "ota-format") != NULL;
}

typedef struct {
    AdfReader reader;
    Refusal refusal;
    const char *bytes;
    size_t length;
} AdfSource;

static void read_machine(void *context)
{
    AdfSource *source = context;
    AdfReader *reader = &source->reader;
    Machine *machine = reader->machine;
    const XmlElement *root =
        xml_parse(reader->scratch, machine->path, source->bytes, source->length, "adf", &source->refusal);
    xml_allow(root,
              "trigger-invalidates-old-results always-write-back-results fu-ordered little-endian bitness64 "
              "bus socket bridge function-unit register-file address-space global-control-unit "
              "immediate-unit template immediate-slot ota-format");
    read_flags(machine, root);
    osal_load_operations(reader->arena, machine, source->refusal.diagnostics);

    Map numerical_ids = {.arena = reader->scratch};
    XML_EACH (space, root, "address-space")
        read_space(reader, space, &numerical_ids);
    adf_read_interconnect(reader, root);
    XML_EACH (unit, root, "function-unit")
        adf_read_function_unit(reader, unit);
    XML_EACH (file, root, "register-file")
        adf_read_file(reader, file, false);
    adf_read_control_unit(reader, xml_child(root, "global-control-unit"));
    XML_EACH (file, root, "immediate-unit")
        adf_read_file(reader, file, true);
    adf_read_guards(reader, root);
    adf_read_templates(reader, root);
}

const Machine *machine_parse(Arena *arena, const char *path, const char *bytes, size_t length,
                             Diagnostics *diagnostics)
{
    Machine *machine = ARENA_NEW(arena, Machine, 1);
    machine->path = arena_string(arena, path);
    Arena *scratch = arena_create();
    AdfSource source = {.reader = {arena, scratch, machine, {.arena = scratch}},
                        .refusal.diagnostics = diagnostics,
                        .bytes = bytes,
                        .length = length};
    bool is_valid = refusal_try(&source.refusal, read_machine, &source);
    arena_destroy(scratch);
    return is_valid ? machine : NULL;
}

const Machine *machine_load(Arena *arena, const char *path, Diagnostics *diagnostics)
{
    Text text = {.arena = arena_create()};
    const Machine *machine = NULL;
    if (file_read(path, &text, diagnostics))
        machine = machine_parse(arena, path, text_string(&text), text.length, diagnostics);
    arena_destroy(text.arena);
    return machine;
}

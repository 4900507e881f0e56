/* The language of edits: the tables of verbs and settings, and the way from bytes to bytes. */
#include "machine/edit/edit.h"

#include "machine/edit/verbs.h"
#include "machine/osal.h"
#include "support/file.h"

#include <ctype.h>
#include <libxml/parser.h>
#include <stdlib.h>
#include <string.h>

enum { WORD_LIMIT = 100000 };

typedef struct {
    const char *verb;
    const char *names; /* as --help shows them; optional ones are in brackets */
    const char *keys;
    EditVerb *apply;
    const char *summary;
} VerbEntry;

static const VerbEntry verbs[] = {
    {"add-bus", "[NAME]", "like width immediate extension", edit_add_bus,
     "a bus that reaches every socket, or those that bus `like` reaches"},
    {"set-bus", "BUSES", "width immediate extension", edit_set_bus,
     "change the width or the short immediate"},
    {"remove-bus", "BUSES", "", edit_remove_bus, "their long immediate slots move to other buses"},
    {"add-unit", "NAME [OPERATIONS]", "like latency interval trigger width space buses", edit_add_unit,
     "a function unit, or a copy of unit `like`"},
    {"remove-unit", "UNITS", "", edit_remove_unit, "with their sockets and guards"},
    {"add-operation", "UNIT OPERATIONS", "latency interval trigger width space buses", edit_add_operation,
     "adds the ports that they need; one may start every `interval` cycles"},
    {"set-operation", "UNIT OPERATIONS", "latency interval", edit_set_operation, "change their timing"},
    {"remove-operation", "UNIT OPERATIONS", "", edit_remove_operation, "with the ports that only they used"},
    {"set-port", "PORTS", "width register", edit_set_port, "register=no takes a port's latch away"},
    {"add-file", "NAME", "like size width reads writes guard-latency zero-register buses", edit_add_file,
     "a register file, or a copy of file `like`"},
    {"set-file", "FILES", "size width reads writes guard-latency zero-register buses", edit_set_file,
     "change the registers or ports of register files and immediate units"},
    {"remove-file", "FILES", "", edit_remove_file, "with their sockets and guards"},
    {"add-vectors", "BITS", "size reads bus-count units", edit_add_vectors,
     "buses and a file for vectors, and unless units=no, a vector unit of each kind"},
    {"add-immediate-unit", "NAME SLOTS", "size width reads extension buses", edit_add_immediate_unit,
     "a unit for long immediates, carried in SLOTS such as B0:16,B1:16"},
    {"add-template", "FILE SLOTS", "", edit_add_template, "one more way to write an immediate unit"},
    {"add-connection", "PORTS BUSES", "", edit_add_connection, "connect ports to buses"},
    {"remove-connection", "PORTS BUSES", "", edit_remove_connection, "disconnect ports from buses"},
    {"set-connections", "PORTS BUSES", "", edit_set_connections, "connect ports to these buses only"},
    {"add-guard", "TERMS", "buses", edit_add_guard,
     "both polarities of FILE.INDEX, of UNIT.PORT, or of every register of FILE"},
    {"remove-guard", "TERMS", "buses", edit_remove_guard, "both polarities"},
    {"add-space", "NAME", "bytes id", edit_add_space, "an address space; `id` is C's address_space(N)"},
    {"set-space", "NAME", "bytes id", edit_set_space, "change the size, or add an id"},
    {"add-control", "NAME OPERATIONS", "space delay-slots guard-latency buses", edit_add_control,
     "the control unit of a machine that has none"},
    {"set-control", "", "delay-slots guard-latency", edit_set_control, "change the timing of control"},
    {"set-machine", "", "always-write-back-results trigger-invalidates-old-results fu-ordered",
     edit_set_machine, "switch the ADF's flags of these names on or off, with yes or no"},
};

/* Settings that are not listed here hold names. */
static const struct {
    const char *key;
    uint64_t least, most;
    const char *choices; /* NULL for a number */
} values[] = {
    {"width", 1, 4096, NULL},
    {"immediate", 0, 64, NULL},
    {"latency", 1, 256, NULL},
    {"interval", 1, 256, NULL},
    {"trigger", 1, 64, NULL},
    {"size", 1, 65536, NULL},
    {"reads", 1, 64, NULL},
    {"writes", 1, 64, NULL},
    {"guard-latency", 0, 16, NULL},
    {"delay-slots", 0, 32, NULL},
    {"id", 0, 65535, NULL},
    {"bytes", 2, UINT64_C(1) << 32, NULL},
    {"extension", 0, 0, "sign zero"},
    {"bus-count", 1, 16, NULL},
    {"units", 0, 0, "yes no"},
    {"register", 0, 0, "yes no"},
    {"zero-register", 0, 0, "yes no"},
    {"always-write-back-results", 0, 0, "yes no"},
    {"trigger-invalidates-old-results", 0, 0, "yes no"},
    {"fu-ordered", 0, 0, "yes no"},
};

static bool lists(Arena *arena, const char *list, const char *word)
{
    return strstr(arena_format(arena, " %s ", list), arena_format(arena, " %s ", word));
}

static bool check_value(const Edit *edit, const char *key, const char *value)
{
    for (size_t index = 0; index < COUNT_OF(values); index++) {
        if (strcmp(values[index].key, key) != 0)
            continue;
        if (values[index].choices)
            return lists(edit->arena, values[index].choices, value) ||
                   edit_error(edit, "%s must be one of: %s", key, values[index].choices);
        char *end;
        uint64_t number = strtoull(value, &end, 10);
        if (*end || end == value || number < values[index].least || number > values[index].most)
            return edit_error(edit, "%s must be a number from %llu to %llu", key,
                              (unsigned long long)values[index].least,
                              (unsigned long long)values[index].most);
    }
    return true;
}

static bool take_word(Edit *edit, const VerbEntry *entry, const char *word)
{
    const char *equals = strchr(word, '=');
    const char *value = equals ? equals + 1 : word;
    if (equals) {
        const char *key = arena_substring(edit->arena, word, (size_t)(equals - word));
        if (!*key || !lists(edit->arena, entry->keys, key))
            return edit_error(edit, "%s has no setting '%s'; it has: %s", entry->verb, key,
                              *entry->keys ? entry->keys : "none");
        if (!check_value(edit, key, value))
            return false;
        ARRAY_PUSH(edit->arena, edit->settings, word);
    } else {
        ARRAY_PUSH(edit->arena, edit->names, word);
    }
    for (const char *letter = value; *letter; letter++)
        if (!isalnum((unsigned char)*letter) && !strchr("_:.,", *letter))
            return edit_error(edit, "'%s' is neither an edit nor a name; see 'tta edit --help'", value);
    return true;
}

static bool apply(Edit *edit, const VerbEntry *entry)
{
    for (uint32_t index = 1; index < edit->words.count; index++)
        if (!take_word(edit, entry, edit->words.items[index]))
            return false;
    uint32_t most = edit_split(edit->arena, entry->names, " ").count;
    uint32_t least = most - (strchr(entry->names, '[') != NULL);
    if (edit->names.count < least || edit->names.count > most)
        return edit_error(edit, "write it as: %s %s", entry->verb, entry->names);
    NodeArray buses;
    return edit_find_list(edit, "bus", edit_setting(edit, "buses", "all"), &buses) && entry->apply(edit);
}

static const VerbEntry *find_verb(const char *word)
{
    for (size_t index = 0; index < COUNT_OF(verbs); index++)
        if (strcmp(verbs[index].verb, word) == 0)
            return &verbs[index];
    return NULL;
}

static bool apply_all(const Edit *blank, const char *edits)
{
    StringArray words = edit_split(blank->arena, edits, " \t\r\n");
    if (words.count > WORD_LIMIT)
        return diagnostics_error(blank->diagnostics, NOWHERE, "the edits have more than %d words",
                                 WORD_LIMIT);
    for (uint32_t next = 0; next < words.count;) {
        const VerbEntry *entry = find_verb(words.items[next]);
        if (!entry)
            return diagnostics_error(blank->diagnostics, NOWHERE, "'%s' is no edit; see 'tta edit --help'",
                                     words.items[next]);
        ArenaMark start = arena_mark(blank->arena);
        Edit edit = *blank;
        edit.words.items = words.items + next;
        do
            edit.words.count++;
        while (++next < words.count && !find_verb(words.items[next]));
        if (!apply(&edit, entry))
            return false;
        arena_release(blank->arena, start);
    }
    return true;
}

/* libxml2 writes "<empty/>". A file that always has "<empty />" keeps that, or each would show in a diff. */
static bool spaces_empty_tags(const Adf *adf)
{
    bool any = false;
    for (size_t at = 2; at < adf->text.length; at++) {
        if (adf->text.bytes[at] != '>' || adf->text.bytes[at - 1] != '/')
            continue;
        if (adf->text.bytes[at - 2] != ' ')
            return false;
        any = true;
    }
    return any;
}

static Text serialise(Arena *arena, xmlDoc *document, bool spaced)
{
    xmlChar *bytes;
    int length;
    xmlDocDumpMemory(document, &bytes, &length);
    Text text = {.arena = arena};
    const char *rest = (const char *)bytes, *end = rest + length;
    for (const char *tag; spaced && (tag = memmem(rest, (size_t)(end - rest), "/>", 2)); rest = tag + 2) {
        text_append_bytes(&text, rest, (size_t)(tag - rest));
        text_append(&text, tag[-1] == ' ' ? "/>" : " />");
    }
    text_append_bytes(&text, rest, (size_t)(end - rest));
    xmlFree(bytes);
    return text;
}

bool adf_parse(Arena *arena, const char *path, Text text, Adf *adf, Diagnostics *diagnostics)
{
    *adf = (Adf){machine_parse(arena, path, text_string(&text), text.length, diagnostics), text};
    return adf->machine != NULL;
}

bool adf_load(Arena *arena, const char *path, Adf *adf, Diagnostics *diagnostics)
{
    Text text = {.arena = arena};
    return file_read(path, &text, diagnostics) && adf_parse(arena, path, text, adf, diagnostics);
}

/* The reader's lines are those of a file that is never written, so they are left out. */
static bool validate(Arena *arena, const char *path, Text text, Adf *adf, Diagnostics *diagnostics)
{
    Diagnostics found = {.arena = arena};
    if (adf_parse(arena, path, text, adf, &found))
        return true;
    ARRAY_EACH (item, found.list)
        if (item->severity == SEVERITY_ERROR)
            diagnostics_error(diagnostics, NOWHERE, "the edited machine would be invalid: %s", item->message);
    return false;
}

bool adf_edit(Arena *arena, const Adf *base, const char *edits, const char *path, Adf *result,
              Diagnostics *diagnostics)
{
    /* The machine reader has accepted these very bytes. */
    xmlDoc *document = xmlReadMemory(base->text.bytes, (int)base->text.length, NULL, NULL,
                                     XML_PARSE_NONET | XML_PARSE_NOERROR | XML_PARSE_NOWARNING);
    if (!document)
        return diagnostics_error(diagnostics, (Place){base->machine->path, 0},
                                 "cannot read this file as XML");
    Edit blank = {.arena = arena_create(),
                  .diagnostics = diagnostics,
                  .base = base->machine,
                  .root = xmlDocGetRootElement(document)};
    bool is_spaced = spaces_empty_tags(base), has_added = false;
    bool done =
        apply_all(&blank, edits) &&
        validate(arena, path, serialise(arena, document, is_spaced), result, diagnostics) &&
        vectors_complete(&blank, result->machine, &has_added) &&
        (!has_added || validate(arena, path, serialise(arena, document, is_spaced), result, diagnostics));
    arena_destroy(blank.arena);
    xmlFreeDoc(document);
    return done;
}

bool adf_create(Arena *arena, bool little_endian, uint32_t word_bits, const char *comment, const char *edits,
                Adf *adf, Diagnostics *diagnostics)
{
    if (comment && strstr(comment, "--"))
        return diagnostics_error(diagnostics, NOWHERE, "an XML comment cannot hold '--'; reword the comment");
    Text text = {.arena = arena};
    text_append(&text, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n");
    if (comment)
        text_format(&text, "<!-- %s -->\n", comment);
    text_format(&text, "<adf version=\"1.20\">\n%s%s</adf>\n", little_endian ? "  <little-endian/>\n" : "",
                word_bits == 64 ? "  <bitness64/>\n" : "");
    Machine empty = {.path = "the new machine",
                     .little_endian = little_endian,
                     .word_bits = word_bits,
                     .operation_ids = {.arena = arena}};
    osal_load_operations(arena, &empty, diagnostics);
    return adf_edit(arena, &(Adf){&empty, text}, edits, empty.path, adf, diagnostics);
}

void adf_describe_edits(Text *help)
{
    text_append(help, "Edits:\n");
    for (size_t index = 0; index < COUNT_OF(verbs); index++) {
        const VerbEntry *entry = &verbs[index];
        text_format(help, "  %s%s%s", entry->verb, *entry->names ? " " : "", entry->names);
        StringArray keys = edit_split(help->arena, entry->keys, " ");
        ARRAY_EACH (key, keys)
            text_format(help, " [%s=]", *key);
        text_format(help, "\n      %s\n", entry->summary);
    }
}

/* Where a borrowed target keeps an __fp16 in a 16-bit integer, clang mistakes one for the other in two
 * places, and its bitcode no longer shows that. So they are found in its syntax tree:
 * - A `short` becomes a half by a copy of its bits. An `int` is converted properly, so each such operand gets
 * a unary plus, which promotes it and changes no value.
 * - Vectors of halves are computed on as vectors of integers. That is refused. */
#include "compile/front/front.h"
#include "support/bits.h"

#include <jansson.h>
#include <string.h>

enum { QUOTED_BYTES = 60 };

typedef struct {
    size_t start, end;
} Extent;

typedef struct {
    size_t length;
    uint32_t *starting, *ending; /* by offset in the source: so many operands that need a plus */
    Extent refused;              /* or empty */
} Findings;

static const char *text_at(const json_t *node, const char *key)
{
    const char *text = json_string_value(json_object_get(node, key));
    return text ? text : "";
}

static const char *type_of(const json_t *node)
{
    const json_t *type = json_object_get(node, "type");
    return text_at(type, json_object_get(type, "desugaredQualType") ? "desugaredQualType" : "qualType");
}

/* Empty for a node that no text stands for. */
static Extent extent_of(json_t *node, const Findings *findings)
{
    json_int_t start, last, last_length;
    if (json_unpack(node, "{s:{s:{s:I}, s:{s:I, s:I}}}", "range", "begin", "offset", &start, "end", "offset",
                    &last, "tokLen", &last_length) ||
        start > last || (size_t)(last + last_length) > findings->length)
        return (Extent){0, 0};
    return (Extent){start, last + last_length};
}

static bool is_vector_of_halves(const json_t *node)
{
    const char *type = type_of(node);
    return strstr(type, "__fp16") && strstr(type, "vector_") && !strchr(strrchr(type, ')'), '*');
}

static bool computes(const json_t *node)
{
    const char *kind = text_at(node, "kind"), *opcode = text_at(node, "opcode");
    if (!strcmp(kind, "UnaryOperator"))
        return strchr("-!", opcode[0]) || !strcmp(opcode, "++");
    return !strcmp(kind, "ConvertVectorExpr") ||
           (opcode[0] && strcmp(opcode, "=") != 0 && strcmp(opcode, ",") != 0);
}

static void search_tree(json_t *node, Findings *findings)
{
    json_t *operand = json_array_get(json_object_get(node, "inner"), 0);
    if (!strcmp(text_at(node, "castKind"), "IntegralToFloating") && strstr(type_of(node), "__fp16")) {
        Extent extent = extent_of(operand, findings);
        findings->starting[extent.start] += extent.end > 0;
        findings->ending[extent.end]++;
    }
    if (!findings->refused.end && computes(node) &&
        (is_vector_of_halves(node) || is_vector_of_halves(operand)))
        findings->refused = extent_of(node, findings);
    /* The second holds the elements of an initialiser list that leaves some out. */
    static const char *const LISTS[] = {"inner", "array_filler"};
    for (size_t list = 0; list < COUNT_OF(LISTS); list++) {
        const json_t *children = json_object_get(node, LISTS[list]);
        for (size_t index = 0; index < json_array_size(children); index++)
            search_tree(json_array_get(children, index), findings);
    }
}

bool rewrite_halves(const char *path, const char *source, const char *tree, Text *result,
                    Diagnostics *diagnostics)
{
    json_t *root = json_loads(tree, 0, NULL);
    if (!root)
        return diagnostics_error(
            diagnostics, (Place){path, 0},
            "a file with halves cannot nest its expressions so deeply; split the longest");
    size_t length = strlen(source);
    Findings findings = {.length = length,
                         .starting = ARENA_NEW(result->arena, uint32_t, length + 1),
                         .ending = ARENA_NEW(result->arena, uint32_t, length + 1)};
    search_tree(root, &findings);
    json_decref(root);
    if (findings.refused.end)
        return diagnostics_error(
            diagnostics, (Place){path, 0},
            "'%.*s' computes on a vector of halves, which is not supported; write it lane by lane",
            (int)MIN(findings.refused.end - findings.refused.start, QUOTED_BYTES),
            source + findings.refused.start);
    for (size_t offset = 0; offset < length; offset++) {
        while (findings.starting[offset]--)
            text_append(result, " +(");
        text_append_bytes(result, source + offset, 1);
        while (findings.ending[offset + 1]--)
            text_append(result, ")");
    }
    return true;
}

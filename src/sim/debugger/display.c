/* Shows values as gdb does, but a scalar as a bare number, which Tcl can calculate with. */
#include "sim/debugger/values.h"
#include "support/bits.h"

#include <ctype.h>
#include <float.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { ELEMENT_LIMIT = 200, DEPTH_LIMIT = 32, TOTAL_LIMIT = 10000 };

typedef struct {
    Call *call;
    Text *text;
    bool is_hex;
    uint32_t depth, total;
} Display;

static void show(Display *display, const Value *value);

/* With the fewest digits that give it back. */
static void show_real(Display *display, uint64_t bits, uint64_t size_bytes)
{
    const char *digits = "";
    for (int count = FLT_DIG; count <= DBL_DECIMAL_DIG; count++) {
        digits = arena_format(display->call->arena, "%.*g", count, real_of_bits(bits, size_bytes));
        if (bits_of_real(strtod(digits, NULL), size_bytes) == bits)
            break;
    }
    text_append(display->text, digits);
}

static Value byte_of(const Value *whole, uint64_t index)
{
    Value byte = *whole;
    byte.type = (SourceType){.kind = SOURCE_UNSIGNED, .size_bytes = 1};
    byte.type_id = NO_ID;
    byte.address += index;
    return byte;
}

/* An array is shown without its last zeros; what a pointer leads to, up to the first. Returns false, showing
 * nothing, if it cannot be read. */
static bool show_string(Display *display, const Value *start, uint64_t size_bytes, bool ends_at_zero)
{
    Text text = {.arena = display->call->arena};
    size_t length = 0;
    uint64_t index = 0, letter = 0;
    for (; index < MIN(size_bytes, ELEMENT_LIMIT); index++) {
        Value byte = byte_of(start, index);
        if (value_peek(display->call, &byte, &letter))
            return false;
        if (!letter && ends_at_zero)
            break;
        if (letter == '\n')
            text_append(&text, "\\n");
        else
            text_format(&text,
                        !isprint((int)letter)         ? "\\%03o"
                        : strchr("\"\\", (int)letter) ? "\\%c"
                                                      : "%c",
                        (int)letter);
        length = letter ? text.length : length;
    }
    text_format(display->text, "%s\"%.*s\"%s", ends_at_zero ? " " : "", (int)length, text_string(&text),
                index == ELEMENT_LIMIT && index < size_bytes ? "..." : "");
    return true;
}

static bool leads_to_text(const Display *display, const Value *value)
{
    return !display->is_hex && value_of_type(display->call, value->type.target).type.is_character;
}

static const char *constant_name(const Call *call, const Value *value, uint64_t bits)
{
    ARRAY_EACH (member, call->session->program->debug.members)
        if (member->owner == value->type_id &&
            !((member->number ^ bits) & bits_mask(8 * value->type.size_bytes)))
            return member->name;
    return NULL;
}

static void show_scalar(Display *display, const Value *value)
{
    uint64_t bits;
    const char *problem = value_peek(display->call, value, &bits),
               *name = constant_name(display->call, value, bits);
    if (problem)
        text_format(display->text, "<%s>", problem);
    else if (display->is_hex || value->type.kind == SOURCE_POINTER)
        text_format(display->text, "0x%" PRIx64,
                    bits & bits_mask(value->width_bits ? value->width_bits : 8 * value->type.size_bytes));
    else if (value->type.kind == SOURCE_FLOAT)
        show_real(display, bits, value->type.size_bytes);
    else if (name)
        text_append(display->text, name);
    else
        text_format(display->text, value->type.kind == SOURCE_SIGNED ? "%" PRId64 : "%" PRIu64, bits);
    if (!problem && bits && value->type.kind == SOURCE_POINTER && leads_to_text(display, value))
        show_string(display, &(Value){.home = HOME_MEMORY, .space = value->target_space, .address = bits},
                    UINT64_MAX, true);
}

/* Begins an item of a list. Returns false if there is to be no more. */
static bool begin_item(Display *display, uint64_t index, uint64_t limit)
{
    bool has_room = index < limit && display->total < TOTAL_LIMIT && display->depth < DEPTH_LIMIT;
    text_format(display->text, "%s%s", index ? ", " : "", has_room ? "" : "...");
    return has_room;
}

/* What has no type that can be shown is an array of its bytes. */
static void show_elements(Display *display, const Value *value)
{
    bool is_opaque = value->type.kind == SOURCE_OPAQUE;
    uint64_t stride = is_opaque ? 1 : value_of_type(display->call, value->type.target).type.size_bytes;
    uint64_t count = stride ? value->type.size_bytes / stride : 0;
    for (uint64_t index = 0; index < MAX(count, 1) && begin_item(display, index, MIN(count, ELEMENT_LIMIT));
         index++) {
        Value element = is_opaque ? byte_of(value, index)
                                  : value_part(display->call, value, value->type.target, index * stride);
        show(display, &element);
    }
}

static void show_members(Display *display, const Value *value)
{
    uint64_t index = 0;
    ARRAY_EACH (member, display->call->session->program->debug.members) {
        if (member->owner != value->type_id || member->type == NO_ID)
            continue;
        if (!begin_item(display, index++, UINT64_MAX))
            break;
        text_format(display->text, "%s%s", member->name, *member->name ? " = " : "");
        Value part = value_member(display->call, value, member);
        show(display, &part);
    }
}

static void show(Display *display, const Value *value)
{
    display->total++;
    if (value_is_scalar(value)) {
        show_scalar(display, value);
        return;
    }
    if (value_is_lost(display->call, value)) {
        text_append(display->text, "<optimised away>");
        return;
    }
    if (value->type.kind == SOURCE_ARRAY && value->type.size_bytes && leads_to_text(display, value) &&
        show_string(display, value, value->type.size_bytes, false))
        return;
    text_append(display->text, "{");
    display->depth++;
    (value->type.kind == SOURCE_STRUCTURE ? show_members : show_elements)(display, value);
    display->depth--;
    text_append(display->text, "}");
}

void display_value(Call *call, const Value *value, bool is_hex)
{
    show(&(Display){.call = call, .text = &call->result, .is_hex = is_hex}, value);
}

bool command_print(Call *call)
{
    bool is_hex = strcmp(call->words[0], "/x") == 0;
    Text expression = {.arena = call->arena};
    for (uint32_t index = is_hex; index < call->count; index++)
        text_format(&expression, "%s%s", expression.length ? " " : "", call->words[index]);
    Value value;
    uint64_t bits;
    if (!expression_evaluate(call, text_string(&expression), &value) ||
        (value_is_scalar(&value) && !value_load(call, &value, &bits)) ||
        (value_is_lost(call, &value) && !value_require_address(call, &value)))
        return false;
    display_value(call, &value, is_hex);
    return true;
}

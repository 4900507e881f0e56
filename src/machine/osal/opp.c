/* Reads the properties of operations from an .opp file. */
#include "machine/osal/reader.h"
#include "machine/words.h"

#include <string.h>

static const struct {
    const char *name;
    OperandKind kind;
} operand_types[] = {
    {"SIntWord", {.type = OPERAND_TYPE_SIGNED, .width_bits = 32}},
    {"UIntWord", {.type = OPERAND_TYPE_UNSIGNED, .width_bits = 32}},
    {"SLongWord", {.type = OPERAND_TYPE_SIGNED, .width_bits = 64}},
    {"ULongWord", {.type = OPERAND_TYPE_UNSIGNED, .width_bits = 64}},
    {"HalfFloatWord", {.type = OPERAND_TYPE_FLOAT, .width_bits = 16}},
    {"FloatWord", {.type = OPERAND_TYPE_FLOAT, .width_bits = 32}},
    {"DoubleWord", {.type = OPERAND_TYPE_FLOAT, .width_bits = 64}},
    {"RawData", {.type = OPERAND_TYPE_RAW, .width_bits = 32}},
    {"Bool", {.type = OPERAND_TYPE_UNSIGNED, .width_bits = 1}},
};

static const struct {
    const char *name;
    uint32_t flag;
} operation_flags[] = {
    {"reads-memory", OPERATION_READS_MEMORY},
    {"writes-memory", OPERATION_WRITES_MEMORY},
    {"trap", OPERATION_MAY_TRAP},
    {"side-effects", OPERATION_HAS_SIDE_EFFECTS},
    {"clocked", OPERATION_IS_CLOCKED | OPERATION_HAS_SIDE_EFFECTS},
    {"control-flow", OPERATION_HAS_SIDE_EFFECTS},
    {"is-call", OPERATION_IS_CALL},
    {"is-branch", OPERATION_IS_BRANCH},
};

static uint32_t attribute_number(const XmlElement *element, const char *name, uint32_t fallback)
{
    const char *text = xml_optional_attribute(element, name);
    return text ? (uint32_t)xml_number(element, text, 1, MACHINE_WIDTH_LIMIT) : fallback;
}

static OperandKind read_kind(const XmlElement *element)
{
    const char *type = xml_attribute(element, "type");
    size_t i = 0;
    while (strcasecmp(operand_types[i].name, type) != 0)
        if (++i == COUNT_OF(operand_types))
            XML_REFUSE(element,
                       "there is no type '%.40s'; use SIntWord, UIntWord, SLongWord, ULongWord, "
                       "HalfFloatWord, FloatWord, DoubleWord, RawData or Bool",
                       type);
    OperandKind kind = operand_types[i].kind;
    uint32_t count = attribute_number(element, "element-count", 1);
    kind.width_bits = attribute_number(element, "element-width", kind.width_bits) * count;
    if (kind.width_bits > MACHINE_WIDTH_LIMIT)
        XML_REFUSE(element, "an operand may have at most %d bits", MACHINE_WIDTH_LIMIT);
    bool is_odd_float = kind.type == OPERAND_TYPE_FLOAT && kind.width_bits != 16 && kind.width_bits != 32 &&
                        kind.width_bits != 64;
    if (count > 1) {
        kind.lanes = count;
        kind.lane_type = kind.type;
    }
    if (count > 1 || is_odd_float)
        kind.type = OPERAND_TYPE_RAW;
    return kind;
}

static uint32_t read_operand_id(const XmlElement *element, uint32_t first, uint32_t count)
{
    if (!count)
        XML_REFUSE(element, "the operation has no %sput", element->name);
    return (uint32_t)xml_number(element, xml_attribute(element, "id"), first + 1, first + count) - 1;
}

static void read_input(const XmlElement *element, Operation *operation, OperandKind *kinds)
{
    xml_allow(element, "mem-address mem-data mem-units can-swap");
    uint32_t operand = read_operand_id(element, 0, operation->input_count);
    kinds[operand] = read_kind(element);
    if (xml_flag(element, "mem-address"))
        kinds[operand].type = OPERAND_TYPE_ADDRESS;
    if (xml_optional(element, "mem-units"))
        operation->access_maus = xml_child_number(element, "mem-units", 0, MACHINE_WIDTH_LIMIT);
    const XmlElement *swaps = xml_optional(element, "can-swap");
    if (!swaps)
        return;
    XML_EACH (partner, swaps, "in") {
        uint32_t other = read_operand_id(partner, 0, operation->input_count);
        if (operation->can_swap || other == operand)
            continue;
        operation->can_swap = true;
        operation->swapped[0] = (uint8_t)(other < operand ? other : operand);
        operation->swapped[1] = (uint8_t)(other < operand ? operand : other);
    }
}

/* An operand that has no element of its own is a signed word, as in OpenASIP. */
static void read_operands(Arena *arena, const XmlElement *element, Operation *operation)
{
    operation->input_count = xml_child_number(element, "inputs", 0, OPERATION_OPERAND_LIMIT);
    operation->output_count =
        xml_child_number(element, "outputs", 0, OPERATION_OPERAND_LIMIT - operation->input_count);
    uint32_t count = operation->input_count + operation->output_count;
    OperandKind *kinds = ARENA_NEW(arena, OperandKind, count);
    for (uint32_t operand = 0; operand < count; operand++)
        kinds[operand] = operand_types[0].kind;
    XML_EACH (input, element, "in")
        read_input(input, operation, kinds);
    XML_EACH (output, element, "out") {
        xml_allow(output, "mem-data");
        kinds[read_operand_id(output, operation->input_count, operation->output_count)] = read_kind(output);
    }
    operation->operands = kinds;
    if (operand_first_word(operation, count) > OPERATION_WORD_LIMIT)
        XML_REFUSE(element, "the operands of an operation may fill at most %d words of 64 bits",
                   OPERATION_WORD_LIMIT);
}

static Operation read_operation(Arena *arena, const XmlElement *element)
{
    xml_allow(
        element,
        "name description inputs outputs reads-memory writes-memory trap side-effects clocked control-flow "
        "is-call is-branch affected-by affects in out trigger-semantics");
    const XmlElement *name = xml_child(element, "name");
    if (!operation_name_is_valid(name->text))
        XML_REFUSE(name, "'%.40s' cannot name an operation; use a letter, then letters, digits or '_'",
                   name->text);
    Operation operation = {.name = operation_fold_name(arena, name->text), .place = element->place};
    read_operands(arena, element, &operation);
    for (size_t i = 0; i < COUNT_OF(operation_flags); i++)
        operation.flags |= xml_flag(element, operation_flags[i].name) ? operation_flags[i].flag : 0;
    return operation;
}

OsalDefinitions osal_read_module(Arena *arena, Arena *scratch, const OsalModule *module, Refusal *refusal)
{
    const XmlElement *root =
        xml_parse(scratch, arena_string(arena, module->path), module->bytes, module->length, "osal", refusal);
    xml_allow(root, "operation");
    const char *plugin_path = module->plugin_path ? arena_string(arena, module->plugin_path) : NULL;
    OsalDefinitions definitions = {0};
    XML_EACH (element, root, "operation") {
        if (definitions.count == OSAL_OPERATION_LIMIT)
            XML_REFUSE(element, "there may be at most %d operations", OSAL_OPERATION_LIMIT);
        OsalDefinition definition = {read_operation(arena, element), element};
        definition.operation.plugin_path = plugin_path;
        ARRAY_PUSH(scratch, definitions, definition);
    }
    return definitions;
}

/* Reads function units and the control unit: ports, bindings and pipelines. */
#include "machine/adf_reader.h"
#include "machine/vector.h"
#include "support/bits.h"

#include <string.h>

typedef struct {
    AdfReader *adf;
    Unit unit;
    UnitId id;
    bool is_control_unit;
} UnitReader;

static void read_port(UnitReader *reader, const XmlElement *element, bool is_special)
{
    xml_allow(element,
              is_special ? "connects-to width" : "connects-to width triggers sets-opcode no-register");
    Port port = {.unit = reader->id, .file = NO_ID, .is_special = is_special};
    port.width_bits = xml_child_number(element, "width", 1, MACHINE_WIDTH_LIMIT);
    port.triggers = xml_flag(element, "triggers");
    port.no_register = xml_flag(element, "no-register");
    if (xml_flag(element, "sets-opcode") && !port.triggers)
        XML_REFUSE(element, "a port that sets the opcode must trigger; add <triggers/>");
    if (port.triggers && reader->unit.trigger != NO_ID)
        XML_REFUSE(element, "unit '%s' has a second trigger port; only one may have <triggers/>",
                   reader->unit.name);
    PortId id = adf_add_port(reader->adf, element, port);
    if (port.triggers)
        reader->unit.trigger = id;
    ARRAY_PUSH(reader->adf->arena, reader->unit.ports, id);
}

static uint32_t read_operand_number(const XmlElement *element)
{
    return (uint32_t)xml_number(element, xml_attribute(element, "name"), 1, OPERATION_OPERAND_LIMIT) - 1;
}

static void read_bindings(UnitReader *reader, const XmlElement *element, UnitOperation *operation)
{
    XML_EACH (bind, element, "bind") {
        uint32_t operand = read_operand_number(bind);
        PortId port = adf_resolve(reader->adf, bind, "port of the unit", reader->id);
        ARRAY_EACH (other, operation->operands)
            if (other->port == port)
                XML_REFUSE(bind, "port '%s' is bound to two operands of one operation", bind->text);
        while (operation->operands.count <= operand)
            ARRAY_PUSH(reader->adf->arena, operation->operands, (Binding){.port = NO_ID});
        if (operation->operands.items[operand].port != NO_ID)
            XML_REFUSE(bind, "operand %u is bound twice", operand + 1);
        operation->operands.items[operand].port = port;
    }
}

static ResourceUse read_window(const XmlElement *element)
{
    xml_allow(element, "start-cycle cycles");
    ResourceUse use = {.start_cycle = xml_child_number(element, "start-cycle", 0, MACHINE_LATENCY_LIMIT - 1)};
    use.cycles = xml_child_number(element, "cycles", 1, MACHINE_LATENCY_LIMIT - use.start_cycle);
    return use;
}

static void read_resource_use(UnitReader *reader, const XmlElement *element, UnitOperation *operation)
{
    AdfReader *adf = reader->adf;
    ResourceUse use = read_window(element);
    const char *name = xml_attribute(element, "name");
    use.resource = adf_find(adf, "resource", reader->id, name);
    if (use.resource == NO_ID) {
        use.resource = reader->unit.resources.count;
        adf_limit(element, use.resource, MACHINE_PART_LIMIT);
        ARRAY_PUSH(adf->arena, reader->unit.resources,
                   adf_declare(adf, element, "resource", reader->id, use.resource));
    }
    adf_limit(element, operation->resources.count, MACHINE_PART_LIMIT);
    ARRAY_EACH (other, operation->resources)
        if (other->resource == use.resource && other->start_cycle < use.start_cycle + use.cycles &&
            use.start_cycle < other->start_cycle + other->cycles)
            XML_REFUSE(element, "two uses of resource '%s' overlap; merge them", name);
    ARRAY_PUSH(adf->arena, operation->resources, use);
}

/* Several entries for one operand make one window that spans them all. */
static void read_port_use(const XmlElement *element, UnitOperation *operation, bool is_write)
{
    ResourceUse use = read_window(element);
    uint32_t operand = read_operand_number(element);
    if (operand >= operation->operands.count || operation->operands.items[operand].port == NO_ID)
        XML_REFUSE(element, "operand %u is bound to no port; add a <bind name=\"%u\">", operand + 1,
                   operand + 1);
    Binding *binding = &operation->operands.items[operand];
    uint32_t end = use.start_cycle + use.cycles;
    if (binding->cycles) {
        if (is_write != (binding->latency_cycles != 0))
            XML_REFUSE(element, "operand %u is both read and written", operand + 1);
        end = MAX(end, binding->start_cycle + binding->cycles);
        use.start_cycle = MIN(use.start_cycle, binding->start_cycle);
    }
    binding->start_cycle = use.start_cycle;
    binding->cycles = end - use.start_cycle;
    binding->latency_cycles = is_write ? end : 0;
}

static void read_pipeline(UnitReader *reader, const XmlElement *element, UnitOperation *operation)
{
    xml_allow(element, "resource reads writes");
    uint32_t first_cycle = element->first_child ? UINT32_MAX : 0;
    for (const XmlElement *entry = element->first_child; entry; entry = entry->next) {
        if (strcmp(entry->name, "resource") == 0)
            read_resource_use(reader, entry, operation);
        else
            read_port_use(entry, operation, strcmp(entry->name, "writes") == 0);
        first_cycle = MIN(first_cycle, read_window(entry).start_cycle);
    }
    if (first_cycle > 1)
        XML_REFUSE(element, "the first use in a pipeline must start in cycle 0 or 1");
}

/* All that is known of an operation that no module defines in this form is what this unit says. */
static OperationId add_undefined_operation(UnitReader *reader, const char *name, Place place,
                                           const UnitOperation *model)
{
    Arena *arena = reader->adf->arena;
    Machine *machine = reader->adf->machine;
    OperandKind *kinds = ARENA_NEW(arena, OperandKind, model->operands.count);
    Operation operation = {.name = operation_fold_name(arena, name),
                           .operands = kinds,
                           .place = place,
                           .flags = OPERATION_IS_UNDEFINED | OPERATION_HAS_SIDE_EFFECTS};
    for (uint32_t i = 0; i < model->operands.count; i++) {
        kinds[i] = (OperandKind){.type = OPERAND_TYPE_RAW, .width_bits = machine->word_bits};
        if (operation.output_count || model->operands.items[i].latency_cycles)
            operation.output_count++;
        else
            operation.input_count++;
    }
    if (machine_find_operation(machine, name) == NO_ID)
        return machine_add_operation(arena, machine, operation);
    ARRAY_PUSH(arena, machine->operations, operation);
    return machine->operations.count - 1;
}

/* OpenASIP loads such an operation, and old machines have some. It keeps its opcode, but no name leads to it.
 */
static bool has_spare_binding(const Machine *machine, const UnitOperation *implementation)
{
    const Operation *operation = &machine->operations.items[implementation->operation];
    return implementation->operands.count > operation->input_count + operation->output_count;
}

static void check_operand(UnitReader *reader, const XmlElement *element, UnitOperation *implementation,
                          uint32_t operand)
{
    const Operation *operation = &reader->adf->machine->operations.items[implementation->operation];
    if (operand >= implementation->operands.count || implementation->operands.items[operand].port == NO_ID)
        XML_REFUSE(element, "operand %u of '%s' is bound to no port; add a <bind name=\"%u\">", operand + 1,
                   operation->name, operand + 1);
    Binding *binding = &implementation->operands.items[operand];
    bool is_output = operand >= operation->input_count;
    if (is_output && reader->is_control_unit)
        binding->latency_cycles = 1;
    if (is_output != (binding->latency_cycles != 0))
        XML_REFUSE(element, "operand %u of '%s' is an %s; its pipeline needs a <%s name=\"%u\">", operand + 1,
                   operation->name, is_output ? "output" : "input", is_output ? "writes" : "reads",
                   operand + 1);
    if (is_output && binding->port == reader->unit.trigger)
        XML_REFUSE(element, "operand %u of '%s' is an output; bind it to a port that does not trigger",
                   operand + 1, operation->name);
}

static void check_against_definition(UnitReader *reader, const XmlElement *element,
                                     UnitOperation *implementation)
{
    const Operation *operation = &reader->adf->machine->operations.items[implementation->operation];
    uint32_t count = operation->input_count + operation->output_count;
    bool is_triggered = false;
    for (uint32_t operand = 0; operand < count; operand++) {
        check_operand(reader, element, implementation, operand);
        is_triggered |= implementation->operands.items[operand].port == reader->unit.trigger;
    }
    if (!is_triggered)
        XML_REFUSE(element, "nothing starts '%s' in '%s'; bind one of its inputs to a port with <triggers/>",
                   operation->name, reader->unit.name);
    if (operation->flags & (OPERATION_READS_MEMORY | OPERATION_WRITES_MEMORY) &&
        (reader->unit.space == NO_ID || reader->is_control_unit))
        XML_REFUSE(element, "'%s' accesses memory, so '%s' needs a data <address-space>", operation->name,
                   reader->unit.name);
    if (operation->flags & (OPERATION_IS_BRANCH | OPERATION_IS_CALL) && !reader->is_control_unit)
        XML_REFUSE(element, "'%s' changes the flow of control; move it to the control unit", operation->name);
}

static void read_operation(UnitReader *reader, const XmlElement *element)
{
    Machine *machine = reader->adf->machine;
    xml_allow(element, "name bind pipeline");
    adf_limit(element, reader->unit.operations.count, MACHINE_PART_LIMIT);
    const XmlElement *name = xml_child(element, "name");
    if (!operation_name_is_valid(name->text))
        XML_REFUSE(name, "'%.40s' cannot name an operation; use a letter, then letters, digits or '_'",
                   name->text);
    UnitOperation operation = {.operation = machine_want_operation(reader->adf->arena, machine, name->text)};
    ARRAY_EACH (other, reader->unit.operations)
        if (strcasecmp(machine->operations.items[other->operation].name, name->text) == 0)
            XML_REFUSE(name, "unit '%s' lists '%s' twice", reader->unit.name, name->text);
    read_bindings(reader, element, &operation);
    read_pipeline(reader, xml_child(element, "pipeline"), &operation);
    if (operation.operation == NO_ID || has_spare_binding(machine, &operation))
        operation.operation = add_undefined_operation(reader, name->text, element->place, &operation);
    check_against_definition(reader, element, &operation);
    ARRAY_PUSH(reader->adf->arena, reader->unit.operations, operation);
}

static void read_unit(AdfReader *adf, const XmlElement *element, bool is_control_unit)
{
    Machine *machine = adf->machine;
    UnitReader reader = {adf, {.trigger = NO_ID}, machine->units.count, is_control_unit};
    adf_limit(element, reader.id, MACHINE_PART_LIMIT);
    reader.unit.name = adf_declare(adf, element, "unit", NO_ID, reader.id);
    const XmlElement *space = xml_child(element, "address-space");
    reader.unit.space = *space->text ? adf_resolve(adf, space, "address space", NO_ID) : NO_ID;
    XML_EACH (port, element, "port")
        read_port(&reader, port, false);
    XML_EACH (port, element, "special-port")
        read_port(&reader, port, true);
    XML_EACH (operation, element, is_control_unit ? "ctrl-operation" : "operation")
        read_operation(&reader, operation);
    ARRAY_PUSH(adf->arena, machine->units, reader.unit);
}

void adf_read_function_unit(AdfReader *reader, const XmlElement *element)
{
    xml_allow(element, "port operation address-space");
    read_unit(reader, element, false);
}

void adf_read_control_unit(AdfReader *reader, const XmlElement *element)
{
    Machine *machine = reader->machine;
    xml_allow(element,
              "port special-port return-address ctrl-operation address-space delay-slots guard-latency");
    machine->control_unit = machine->units.count;
    read_unit(reader, element, true);
    if (machine_code_space(machine) == NO_ID)
        XML_REFUSE(xml_child(element, "address-space"),
                   "the control unit must name the address space of instructions");
    machine->delay_slots = xml_child_number(element, "delay-slots", 0, MACHINE_DELAY_LIMIT);
    machine->guard_latency_cycles = xml_child_number(element, "guard-latency", 0, MACHINE_DELAY_LIMIT);

    const XmlElement *link = xml_child(element, "return-address");
    machine->return_address = NO_ID;
    if (!*link->text)
        return;
    machine->return_address = adf_resolve(reader, link, "port of the unit", machine->control_unit);
    if (!machine->ports.items[machine->return_address].is_special)
        XML_REFUSE(link, "the return address '%s' must be a <special-port>", link->text);
}

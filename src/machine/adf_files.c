/* Reads register files, immediate units and the instruction templates that fill those. */
#include "machine/adf_reader.h"

static void read_immediate_properties(const XmlElement *element, RegisterFile *file)
{
    xml_allow(element, "type size width max-reads max-writes guard-latency latency extension port template");
    file->sign_extends = xml_choice(xml_child(element, "extension"), "zero sign");
    xml_child_number(element, "max-writes", 1, 1);
    if (xml_optional(element, "latency"))
        xml_child_number(element, "latency", 1, 1);
}

static void read_register_properties(const XmlElement *element, RegisterFile *file)
{
    xml_allow(element, "type size width max-reads max-writes guard-latency port zero-register");
    xml_child_number(element, "max-writes", 0, UINT32_MAX);
    const XmlElement *zero = xml_optional(element, "zero-register");
    file->has_zero_register = zero && xml_boolean(zero, zero->text);
}

void adf_read_file(AdfReader *reader, const XmlElement *element, bool is_immediate_unit)
{
    Machine *machine = reader->machine;
    FileId id = machine->files.count;
    adf_limit(element, id, MACHINE_FILE_LIMIT);
    RegisterFile file = {.is_immediate_unit = is_immediate_unit};
    file.name =
        adf_declare(reader, element, is_immediate_unit ? "immediate unit" : "register file", NO_ID, id);
    (is_immediate_unit ? read_immediate_properties : read_register_properties)(element, &file);
    file.type = (FileType)xml_choice(xml_child(element, "type"), "normal reserved volatile");
    /* TPEF has one byte for the register of a long immediate, and two for any other. */
    file.size = xml_child_number(element, "size", 1, is_immediate_unit ? 256 : MACHINE_REGISTER_LIMIT);
    file.width_bits = xml_child_number(element, "width", 1, MACHINE_WIDTH_LIMIT);
    xml_child_number(element, "max-reads", 0, UINT32_MAX);
    if (xml_optional(element, "guard-latency"))
        file.guard_latency_cycles = xml_child_number(element, "guard-latency", 0, MACHINE_DELAY_LIMIT);
    XML_EACH (child, element, "port") {
        xml_allow(child, "connects-to");
        adf_limit(child, file.ports.count, MACHINE_PART_LIMIT);
        PortId port =
            adf_add_port(reader, child, (Port){.unit = NO_ID, .file = id, .width_bits = file.width_bits});
        if (is_immediate_unit && machine->ports.items[port].input_socket != NO_ID)
            XML_REFUSE(child, "moves cannot write immediate unit '%s'; connect its ports to output sockets",
                       file.name);
        ARRAY_PUSH(reader->arena, file.ports, port);
    }
    ARRAY_PUSH(reader->arena, machine->files, file);
}

static void read_slot(AdfReader *reader, const XmlElement *element, Template *layout, FileId file)
{
    xml_allow(element, "name width");
    const XmlElement *name = xml_child(element, "name");
    TemplateSlot slot = {.file = file, .bus = adf_find(reader, "bus", NO_ID, name->text)};
    slot.immediate_slot = adf_find(reader, "immediate slot", NO_ID, name->text);
    slot.width_bits = xml_child_number(element, "width", 1, MACHINE_WIDTH_LIMIT);
    if (slot.bus == NO_ID && slot.immediate_slot == NO_ID)
        XML_REFUSE(name, "there is no bus or immediate slot named '%.80s'", name->text);
    ARRAY_EACH (other, layout->slots)
        if (other->bus == slot.bus && other->immediate_slot == slot.immediate_slot)
            XML_REFUSE(element, "template '%s' uses '%s' twice", layout->name, name->text);
    if (slot.bus != NO_ID)
        layout->buses |= buses_only(slot.bus);
    ARRAY_PUSH(reader->arena, layout->slots, slot);
}

/* Templates of one name in several immediate units are one template. `file` is NO_ID outside any unit. */
static void read_template(AdfReader *reader, const XmlElement *element, FileId file)
{
    Machine *machine = reader->machine;
    xml_allow(element, file == NO_ID ? "" : "slot");
    adf_declare(reader, element, "template of the unit", file, 0);
    TemplateId id = adf_find(reader, "template", NO_ID, xml_attribute(element, "name"));
    if (id == NO_ID) {
        id = machine->templates.count;
        adf_limit(element, id, MACHINE_PART_LIMIT);
        Template added = {.name = adf_declare(reader, element, "template", NO_ID, id)};
        ARRAY_PUSH(reader->arena, machine->templates, added);
    } else if (!machine->templates.items[id].slots.count != !element->first_child) {
        XML_REFUSE(element, "template '%s' is empty in one place and has slots in another; rename one",
                   machine->templates.items[id].name);
    }
    XML_EACH (slot, element, "slot")
        read_slot(reader, slot, &machine->templates.items[id], file);
}

void adf_read_templates(AdfReader *reader, const XmlElement *root)
{
    Machine *machine = reader->machine;
    XML_EACH (slot, root, "immediate-slot") {
        xml_allow(slot, "");
        adf_limit(slot, machine->immediate_slots.count, MACHINE_BUS_LIMIT);
        const char *name = adf_declare(reader, slot, "immediate slot", NO_ID, machine->immediate_slots.count);
        if (adf_find(reader, "bus", NO_ID, name) != NO_ID)
            XML_REFUSE(slot, "a bus and an immediate slot are both named '%s'; rename one", name);
        ARRAY_PUSH(reader->arena, machine->immediate_slots, name);
    }
    XML_EACH (unit, root, "immediate-unit") {
        FileId file = adf_find(reader, "immediate unit", NO_ID, xml_attribute(unit, "name"));
        XML_EACH (layout, unit, "template")
            read_template(reader, layout, file);
    }
    XML_EACH (layout, root, "template")
        read_template(reader, layout, NO_ID);
    if (!machine->templates.count)
        ARRAY_PUSH(reader->arena, machine->templates, (Template){.name = "no_limm"});
}

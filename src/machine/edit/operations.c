/* The edits of a unit's operations: their bindings to ports, which are added as needed, and their timing. */
#include "machine/edit/verbs.h"

#include "machine/vector.h"
#include "support/bits.h"

#include <string.h>
#include <strings.h>

/* A group stands for what a machine of that kind wants. */
static const struct {
    const char *name, *members, *members_64, *members_big_endian;
} groups[] = {
    {"alu", "add,sub,and,ior,xor,eq,gt,gtu,shl,shr,shru,sxqw,sxhw",
     "add64,sub64,and64,ior64,xor64,eq64,gt64,gtu64,shl64,shr64,shru64,sxq64,sxh64,sxw64", NULL},
    {"lsu", "ld32,ld16,ldu16,ld8,ldu8,st32,st16,st8",
     "ld64,ld32,ldu32,ld16,ldu16,ld8,ldu8,st64,st32,st16,st8", "ldw,ldh,ldhu,ldq,ldqu,stw,sth,stq"},
    {"multiplier", "mul", "mul64", NULL},
    {"divider", "div,divu,mod,modu", "div64,divu64,mod64,modu64", NULL},
    {"fpu", "addf,subf,mulf,divf,negf,absf,eqf,nef,gtf,gef,ltf,lef,cif,cifu,cfi,cfiu", NULL, NULL},
};

/* None if the name is no group. */
static StringArray group_members(const Edit *edit, const char *name)
{
    const Machine *machine = edit->base;
    for (size_t index = 0; index < COUNT_OF(groups); index++) {
        if (strcasecmp(groups[index].name, name) != 0)
            continue;
        const char *special = machine->word_bits == 64 ? groups[index].members_64
                              : machine->little_endian ? NULL
                                                       : groups[index].members_big_endian;
        return edit_split(edit->arena, special ? special : groups[index].members, ",");
    }
    return vectors_group(edit, name);
}

/* NULL if nothing defines it. */
static const Operation *find_definition(const Edit *edit, const char *name)
{
    OperationId id = machine_find_operation(edit->base, name);
    if (id != NO_ID)
        return &edit->base->operations.items[id];
    Operation *vector = ARENA_NEW(edit->arena, Operation, 1);
    return vector_describe(edit->arena, name, edit->base->little_endian, vector) ? vector : NULL;
}

static const char *operation_tag(const xmlNode *unit)
{
    return tree_is(unit, "function-unit") ? "operation" : "ctrl-operation";
}

static xmlNode *find_operation(const Edit *edit, const xmlNode *unit, const char *name)
{
    TREE_EACH (node, unit, operation_tag(unit))
        if (strcasecmp(tree_name(edit->arena, node), name) == 0)
            return node;
    return NULL;
}

static bool touches_memory(const Operation *operation)
{
    return operation->flags & (OPERATION_READS_MEMORY | OPERATION_WRITES_MEMORY);
}

static uint32_t latency_of(const Edit *edit, const xmlNode *node)
{
    const xmlNode *write = tree_child(tree_child(node, "pipeline"), "writes");
    return (uint32_t)(tree_number(edit->arena, write, "start-cycle") +
                      tree_number(edit->arena, write, "cycles"));
}

static uint32_t usual_latency(const Operation *operation)
{
    static const uint32_t of_vectors[] = {
        [VECTOR_UNIT_ALU] = 1, [VECTOR_UNIT_MUL] = 3, [VECTOR_UNIT_FPU] = 4, [VECTOR_UNIT_LSU] = 3};
    if (operation_is_vector(operation))
        return of_vectors[vector_family_unit(operation->vector.family)];
    bool is_float = false;
    for (uint32_t operand = 0; operand < operation->input_count + operation->output_count; operand++)
        is_float |= operation->operands[operand].type == OPERAND_TYPE_FLOAT;
    if (is_float)
        return 4;
    if (touches_memory(operation) || strncmp(operation->name, "mul", 3) == 0 ||
        strncmp(operation->name, "mac", 3) == 0)
        return 3;
    bool divides = operation->flags & OPERATION_MAY_TRAP && (operation->dag_count || !operation->plugin_path);
    return divides ? 8 : 1;
}

/* That of the same operation elsewhere in the machine, else of a like one in the unit, else the usual. */
static uint32_t default_latency(const Edit *edit, const xmlNode *unit, const Operation *operation)
{
    TREE_EACH (other, edit->root, "function-unit") {
        uint32_t latency_cycles = latency_of(edit, find_operation(edit, other, operation->name));
        if (latency_cycles)
            return latency_cycles;
    }
    TREE_EACH (node, unit, "operation") {
        const Operation *like = find_definition(edit, tree_name(edit->arena, node));
        if (like && latency_of(edit, node) && usual_latency(like) == usual_latency(operation))
            return latency_of(edit, node);
    }
    return usual_latency(operation);
}

/* Single-precision operations need ports of exactly 32 bits, so a 64-bit machine's word is not the rule. */
static uint32_t port_bits(const Edit *edit, const xmlNode *unit, const Operation *operation)
{
    bool is_word = touches_memory(operation) || !tree_is(unit, "function-unit");
    uint32_t width_bits = is_word ? edit->base->word_bits : 32;
    for (uint32_t operand = 0; operand < operation->input_count + operation->output_count; operand++)
        if (operation->operands[operand].type != OPERAND_TYPE_ADDRESS)
            width_bits = MAX(width_bits, operation->operands[operand].width_bits);
    return (uint32_t)edit_number(edit, "width", width_bits);
}

static bool is_bound(const Edit *edit, const xmlNode *operation, const xmlNode *port)
{
    TREE_EACH (binding, operation, "bind")
        if (strcmp(tree_text(edit->arena, binding), tree_name(edit->arena, port)) == 0)
            return true;
    return false;
}

static bool is_trigger(const xmlNode *port)
{
    return tree_child(port, "triggers");
}

static xmlNode *add_port(const Edit *edit, xmlNode *unit, PortDirection direction, bool triggers,
                         uint32_t width_bits, NodeArray buses)
{
    const char *name = !triggers ? edit_fresh_name(edit, unit, direction == PORT_INPUT ? "in" : "out",
                                                   direction == PORT_INPUT ? 2 : 1)
                       : tree_is(unit, "function-unit") ? "in1t"
                                                        : "pc";
    xmlNode *port = tree_add(edit->arena, unit, "<port name='%s'><width>%u</width>%s</port>", name,
                             width_bits, triggers ? "<triggers/><sets-opcode/>" : "");
    wiring_add_socket(edit, port, direction, buses);
    return port;
}

static bool has_vectors(const Operation *operation)
{
    for (uint32_t operand = 0; operand < operation->input_count + operation->output_count; operand++)
        if (operation->operands[operand].lanes || operation->operands[operand].width_bits > 64)
            return true;
    return false;
}

/* Vectors and scalars get ports of their own widths, on their own buses. Only the trigger carries both. */
static xmlNode *choose_vector_port(const Edit *edit, xmlNode *node, PortDirection direction, OperandKind kind,
                                   bool triggers)
{
    uint32_t word_bits = edit->base->word_bits, needed_bits = MAX(kind.width_bits, word_bits);
    uint32_t width_bits = (uint32_t)edit_number(edit, "width", needed_bits);
    xmlNode *chosen = NULL;
    TREE_EACH (port, node->parent, "port") {
        if (chosen || is_trigger(port) != triggers || is_bound(edit, node, port))
            continue;
        uint64_t bits = tree_number(edit->arena, port, "width");
        if (triggers && bits < width_bits)
            tree_set_number(edit->arena, port, "width", width_bits);
        if (triggers || (bits >= width_bits && (bits > word_bits) == (width_bits > word_bits) &&
                         port_socket(edit, port, direction)))
            chosen = port;
    }
    if (!chosen)
        return add_port(edit, node->parent, direction, triggers, width_bits,
                        wiring_for_width(edit, node->parent, direction, needed_bits));
    wiring_serve_width(edit, chosen, direction, needed_bits);
    return chosen;
}

/* A port that the operation at `node` has not bound yet. Only a trigger is widened: there can be no other. */
static xmlNode *choose_port(const Edit *edit, xmlNode *node, const Operation *operation, uint32_t operand,
                            bool triggers)
{
    PortDirection direction = operand < operation->input_count ? PORT_INPUT : PORT_OUTPUT;
    uint32_t width_bits = port_bits(edit, node->parent, operation);
    OperandKind kind = operation->operands[operand];
    if (has_vectors(operation))
        return choose_vector_port(edit, node, direction, kind, triggers);
    uint32_t needed_bits = kind.type == OPERAND_TYPE_ADDRESS ? 1 : MIN(kind.width_bits, width_bits);
    TREE_EACH (port, node->parent, "port") {
        if (is_trigger(port) != triggers || is_bound(edit, node, port))
            continue;
        bool fits = tree_number(edit->arena, port, "width") >= needed_bits;
        if (triggers && !fits && tree_is(node, "operation"))
            tree_set_number(edit->arena, port, "width", width_bits);
        if (triggers || (fits && port_socket(edit, port, direction)))
            return port;
    }
    return add_port(edit, node->parent, direction, triggers, width_bits,
                    wiring_like_others(edit, node->parent, direction));
}

static void add_use(const Edit *edit, xmlNode *pipeline, const char *tag, const char *name,
                    uint64_t start_cycle, uint64_t cycles)
{
    tree_add(edit->arena, pipeline, "<%s name='%s'><start-cycle>%u</start-cycle><cycles>%u</cycles></%s>",
             tag, name, (unsigned)start_cycle, (unsigned)cycles, tag);
}

/* The operations of a unit that have an interval share one resource. */
static void set_interval(const Edit *edit, xmlNode *pipeline)
{
    uint64_t cycles = edit_number(edit, "interval", 0);
    if (cycles == 0)
        return;
    TREE_EACH (resource, pipeline, "resource")
        tree_remove(resource);
    if (cycles > 1)
        add_use(edit, pipeline, "resource", "busy", 0, cycles);
}

/* That of C's unmarked data: the one with id 0, or the first that does not hold instructions. */
static const char *default_space(const Edit *edit)
{
    const xmlNode *control = tree_child(edit->root, "global-control-unit");
    const char *code =
        control ? tree_text(edit->arena, tree_child(control, "address-space")) : "instructions";
    const char *first = NULL;
    TREE_EACH (space, edit->root, "address-space") {
        const char *name = tree_name(edit->arena, space);
        TREE_EACH (id, space, "numerical-id")
            if (strcmp(tree_text(edit->arena, id), "0") == 0)
                return name;
        if (!first && strcmp(name, code) != 0)
            first = name;
    }
    return first;
}

static bool attach_memory(const Edit *edit, xmlNode *unit)
{
    const char *own = tree_text(edit->arena, tree_child(unit, "address-space"));
    const char *name = edit_setting(edit, "space", *own ? own : default_space(edit));
    if (!name)
        return edit_error(edit, "the machine has no data space; use add-space first");
    if (*own && strcmp(own, name) != 0)
        return edit_error(edit, "the unit is on the space '%s' already; add another unit", own);
    tree_set(edit->arena, unit, "address-space", name);
    return edit_find(edit, "address-space", name);
}

static bool check_addable(const Edit *edit, const xmlNode *unit, const Operation *operation)
{
    if (find_operation(edit, unit, operation->name))
        return edit_error(edit, "the unit has '%s' already; set-operation changes it", operation->name);
    if (operation->flags & (OPERATION_IS_BRANCH | OPERATION_IS_CALL) && tree_is(unit, "function-unit"))
        return edit_error(edit, "'%s' belongs in the control unit", operation->name);
    return operation->input_count ||
           edit_error(edit, "'%s' has no input that could trigger it", operation->name);
}

static bool add_operation(const Edit *edit, xmlNode *unit, const char *name)
{
    const Operation *operation = find_definition(edit, name);
    if (!operation || operation->flags & OPERATION_IS_UNDEFINED)
        return edit_error(edit, "no module defines the operation '%s'; put its .opp file in this folder",
                          name);
    if (!check_addable(edit, unit, operation) || (touches_memory(operation) && !attach_memory(edit, unit)))
        return false;
    uint64_t latency_cycles = edit_number(edit, "latency", default_latency(edit, unit, operation));
    bool has_target = operation->flags & (OPERATION_IS_BRANCH | OPERATION_IS_CALL);
    uint64_t trigger = MIN(edit_number(edit, "trigger", has_target ? UINT32_MAX : 1), operation->input_count);

    const char *tag = operation_tag(unit);
    xmlNode *node =
        tree_add(edit->arena, unit, "<%s><name>%s</name><pipeline/></%s>", tag, operation->name, tag);
    xmlNode *pipeline = tree_child(node, "pipeline");
    for (uint32_t operand = 0; operand < operation->input_count + operation->output_count; operand++) {
        const char *number = arena_format(edit->arena, "%u", operand + 1);
        const xmlNode *port = choose_port(edit, node, operation, operand, operand + 1 == trigger);
        tree_add(edit->arena, node, "<bind name='%s'>%s</bind>", number, tree_name(edit->arena, port));
        if (operand < operation->input_count)
            add_use(edit, pipeline, "reads", number, 0, 1);
        else
            add_use(edit, pipeline, "writes", number, latency_cycles - 1, 1);
    }
    set_interval(edit, pipeline);
    return true;
}

bool operations_add(const Edit *edit, xmlNode *unit, const char *list)
{
    StringArray items = edit_split(edit->arena, list, ",");
    ARRAY_EACH (item, items) {
        StringArray members = group_members(edit, *item);
        if (!members.count && !add_operation(edit, unit, *item))
            return false;
        ARRAY_EACH (name, members)
            if (!find_operation(edit, unit, *name) && !add_operation(edit, unit, *name))
                return false;
    }
    return items.count || edit_error(edit, "name an operation");
}

bool edit_add_operation(const Edit *edit)
{
    xmlNode *unit = edit_find(edit, UNIT_TAGS, edit->names.items[0]);
    return unit && operations_add(edit, unit, edit->names.items[1]);
}

static bool is_listed(const Edit *edit, const char *item, const xmlNode *node)
{
    StringArray names = group_members(edit, item);
    ARRAY_PUSH(edit->arena, names, item);
    ARRAY_EACH (name, names)
        if (strcmp(*name, "all") == 0 || strcasecmp(*name, tree_name(edit->arena, node)) == 0)
            return true;
    return false;
}

/* Calls `change` for each operation that the edit names. */
static bool change_operations(const Edit *edit, void (*change)(const Edit *edit, xmlNode *node))
{
    xmlNode *unit = edit_find(edit, UNIT_TAGS, edit->names.items[0]);
    if (!unit)
        return false;
    StringArray items = edit_split(edit->arena, edit->names.items[1], ",");
    ARRAY_EACH (item, items) {
        bool found = false;
        TREE_EACH (node, unit, operation_tag(unit))
            if (is_listed(edit, *item, node)) {
                change(edit, node);
                found = true;
            }
        if (!found)
            return edit_error(edit, "%s has no operation '%s'", edit->names.items[0], *item);
    }
    return tree_child(unit, operation_tag(unit)) ||
           edit_error(edit, "that would leave the unit with no operation; use remove-unit");
}

static void retime(const Edit *edit, xmlNode *node)
{
    xmlNode *pipeline = tree_child(node, "pipeline");
    set_interval(edit, pipeline);
    if (!edit_setting(edit, "latency", NULL))
        return;
    TREE_EACH (write, pipeline, "writes") {
        tree_set_number(edit->arena, write, "start-cycle", edit_number(edit, "latency", 1) - 1);
        tree_set_number(edit->arena, write, "cycles", 1);
    }
}

bool edit_set_operation(const Edit *edit)
{
    return change_operations(edit, retime);
}

static void remove_operation(const Edit *edit, xmlNode *node)
{
    xmlNode *unit = node->parent;
    TREE_EACH (port, unit, "port") {
        bool has_other_use = false;
        TREE_EACH (other, unit, operation_tag(unit))
            has_other_use |= other != node && is_bound(edit, other, port);
        if (!has_other_use && is_bound(edit, node, port) && !is_trigger(port))
            wiring_remove_port(edit, port);
    }
    tree_remove(node);
}

bool edit_remove_operation(const Edit *edit)
{
    return change_operations(edit, remove_operation);
}

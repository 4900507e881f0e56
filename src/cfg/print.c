#include "cfg/print.h"

#include <inttypes.h>

const char *const cfg_opcode_names[] = {[MACHINE_OPERATION] = "",
                                        [MACHINE_LOAD] = "load",
                                        [MACHINE_STORE] = "store",
                                        [MACHINE_COPY] = "copy",
                                        [MACHINE_SELECT] = "select",
                                        [MACHINE_ARGUMENTS] = "arguments",
                                        [MACHINE_CALL] = "call",
                                        [MACHINE_ASSEMBLY] = "assembly",
                                        [MACHINE_BARRIER] = "barrier",
                                        [MACHINE_READ_STACK] = "read-stack",
                                        [MACHINE_WRITE_STACK] = "write-stack",
                                        [MACHINE_ENTRY_STACK] = "entry-stack",
                                        [MACHINE_RETURN_ADDRESS] = "return-address",
                                        [MACHINE_BRANCH] = "branch",
                                        [MACHINE_INDIRECT] = "indirect",
                                        [MACHINE_RETURN] = "return",
                                        [MACHINE_LONG_JUMP] = "long-jump"};
const char *const cfg_operand_prefixes[] = {[OPERAND_VALUE] = "%",
                                            [OPERAND_FRAME] = "frame",
                                            [OPERAND_NODE] = "n",
                                            [OPERAND_SLOT] = "slot",
                                            [OPERAND_TRANSIENT] = "t"};
const uint32_t cfg_opcode_count = COUNT_OF(cfg_opcode_names),
               cfg_operand_prefix_count = COUNT_OF(cfg_operand_prefixes);
const char *const cfg_edge_names[] = {
    [EDGE_JUMP] = "jump", [EDGE_FALL_THROUGH] = "fall-through", [EDGE_CALL_PASS] = "call-pass"};

typedef struct {
    const Cfg *cfg;
    const char *const *registers;
    Text *text;
} Printer;

static void print_operand(const Printer *printer, Operand operand)
{
    const MachineModule *module = printer->cfg->module;
    Text *text = printer->text;
    switch (operand.kind) {
    case OPERAND_UNDEFINED:
        text_append(text, "undefined");
        return;
    case OPERAND_NUMBER:
        text_format(text, "%" PRId64, operand.offset);
        return;
    case OPERAND_BLOCK:
        if (operand.id == NO_ID) /* its function may not be selected yet */
            text_format(text, "label%" PRId64, operand.offset);
        else
            text_format(text, "@%s:block%" PRId64, module->functions.items[operand.id].name, operand.offset);
        return;
    case OPERAND_GLOBAL:
        text_format(text, "@%s", module->globals.items[operand.id].name);
        break;
    case OPERAND_FUNCTION:
        text_format(text, "@%s", module->functions.items[operand.id].name);
        break;
    case OPERAND_REGISTER:
        text_append(text, printer->registers[operand.id]);
        break;
    default:
        text_format(text, "%s%u", cfg_operand_prefixes[operand.kind], operand.id);
    }
    if (operand.offset)
        text_format(text, "%+" PRId64, operand.offset);
}

static void print_type(const Printer *printer, ValueType type)
{
    if (type.bank == BANK_GUARD)
        text_append(printer->text, ":guard");
    else if (type.lanes != 1 || type.element_bits != printer->cfg->machine->word_bits)
        text_format(printer->text, ":%ux%u", type.lanes, type.element_bits);
}

/* A value shows its type where it is defined, unless that is the word. */
static void print_operands(const Printer *printer, const char *before, OperandArray operands,
                           const char *after, bool defines)
{
    ARRAY_EACH (operand, operands) {
        text_append(printer->text, operand == operands.items ? before : ", ");
        print_operand(printer, *operand);
        if (defines && operand->kind == OPERAND_VALUE)
            print_type(printer, printer->cfg->types[operand->id]);
    }
    text_append(printer->text, operands.count ? after : "");
}

static void print_flag(Text *text, bool is_set, const char *words)
{
    text_append(text, is_set ? words : "");
}

/* `newline` is what follows the backslash that stands for one. */
static void print_quoted(Text *text, const char *string, const char *newline)
{
    text_append(text, "\"");
    for (; *string; string++) {
        print_flag(text, *string == '"' || *string == '\\' || *string == '\n', "\\");
        text_append_bytes(text, *string == '\n' ? newline : string, 1);
    }
    text_append(text, "\"");
}

static void print_space(Text *text, const Machine *machine, SpaceId space)
{
    if (space != machine_data_space(machine, 0))
        text_format(text, " space %s", machine->spaces.items[space].name);
}

static void print_memory(const Printer *printer, const MemoryAccess *memory)
{
    Text *text = printer->text;
    text_format(text, " [class %u", memory->alias_class);
    print_flag(text, memory->is_volatile, " volatile");
    print_flag(text, memory->is_invariant, " invariant");
    print_flag(text, memory->is_safe, " safe");
    print_flag(text, memory->keeps_to_trip, " own-trip");
    print_flag(text, memory->is_private, " private");
    print_flag(text, memory->extension == EXTENDS_SIGN, " signed");
    print_flag(text, memory->extension == EXTENDS_ZERO, " unsigned");
    text_format(text, " bytes %u", memory->size_bytes);
    print_space(text, printer->cfg->machine, memory->space);
    if (memory->object.kind != OPERAND_UNDEFINED) {
        text_append(text, " in ");
        print_operand(printer, memory->object);
    }
    text_append(text, "]");
}

static void print_named_register(const Printer *printer, const char *before, NamedRegister named)
{
    if (named.file != NO_ID)
        text_format(printer->text, "%s%s.%u", before, printer->cfg->machine->files.items[named.file].name,
                    named.index);
}

static void print_assembly(const Printer *printer, const InlineAssembly *assembly)
{
    Text *text = printer->text;
    text_append(text, " {");
    print_quoted(text, assembly->text, "n");
    ARRAY_EACH (operand, assembly->operands) {
        text_append(text, operand->in_register ? " register" : " any");
        print_named_register(printer, " fixed ", operand->fixed);
        if (operand->tied_output != NO_ID)
            text_format(text, " tied %u", operand->tied_output);
    }
    ARRAY_EACH (clobber, assembly->clobbers)
        print_named_register(printer, " clobbers ", *clobber);
    text_append(text, assembly->may_call ? " calls}" : "}");
}

static void print_step(const Printer *printer, const Step *step)
{
    const Machine *machine = printer->cfg->machine;
    Text *text = printer->text;
    bool is_operation = step->opcode == MACHINE_OPERATION;
    text_append(text, "  ");
    print_operands(printer, "", step->outputs, " = ", true);
    print_flag(text, step->is_tail_call, "tail ");
    /* The operation `select` would read as the opcode. */
    print_flag(text, is_operation && step->operation == OPERATION_SELECT, "operation ");
    text_append(text, is_operation ? machine->operations.items[step->operation].name
                                   : cfg_opcode_names[step->opcode]);
    print_operands(printer, " ", step->inputs, "", false);
    if (step->guard.kind != OPERAND_UNDEFINED) {
        text_append(text, step->is_inverted ? " unless " : " if ");
        print_operand(printer, step->guard);
    }
    if (is_operation && step->unit != NO_ID)
        text_format(text, " on %s", machine->units.items[step->unit].name);
    print_flag(text, step->is_volatile, " ordered");
    if (step->site)
        text_format(text, " site %u", step->site);
    if (step->memory)
        print_memory(printer, step->memory);
    if (step->assembly)
        print_assembly(printer, step->assembly);
    text_append(text, "\n");
}

static void print_node(const Printer *printer, NodeId id)
{
    const Node *node = cfg_node(printer->cfg, id);
    Text *text = printer->text;
    text_format(text, "n%u", id);
    print_operands(printer, "(", node->parameters, ")", true);
    text_append(text, ":");
    print_flag(text, id == CFG_ENTRY, " entry,");
    print_flag(text, id == CFG_EXIT, " exit,");
    print_flag(text, node->is_address_taken, " address taken,");
    print_flag(text, node->is_assembly, " as written,");
    print_flag(text, node->forbids_unrolling, " no unrolling,");
    text_format(text, " frequency %.3g\n", node->frequency);
    ARRAY_EACH (step, node->steps)
        print_step(printer, step);
}

static void print_edge_kind(const Node *node, const Edge *edge, Text *text)
{
    const Step *control = node_control(node);
    text_append(text, cfg_edge_names[edge->kind]);
    print_flag(text, control && control->opcode == MACHINE_BRANCH,
               edge == node->successors.items ? " true" : " false");
    print_flag(text, edge->is_back, " back");
    if (node->successors.count > 1)
        text_format(text, " %.6g%%", edge->probability * 100);
    if (edge->repeats.trip_count)
        text_format(text, ", %u trips", edge->repeats.trip_count);
    if (edge->repeats.least_trips)
        text_format(text, ", least %u", edge->repeats.least_trips);
    print_flag(text, edge->repeats.has_independent_trips, ", independent");
}

static void print_facts(const Cfg *cfg, Text *text)
{
    const MachineFunction *function = cfg_function(cfg);
    ARRAY_EACH (object, cfg->frame)
        text_format(text, "frame%td: %" PRIu64 " bytes, align %u\n", object - cfg->frame.items,
                    object->size_bytes, object->alignment_bytes);
    for (uint32_t block = 0; block < function->block_count; block++)
        if (cfg->landings[block] != NO_ID)
            text_format(text, "block%u: n%u\n", block, cfg->landings[block]);
    for (uint32_t row = 1; row < function->may_alias.count; row++) {
        text_format(text, "class %u:%s meets", row, row == function->own_class ? " own," : "");
        BITSET_EACH (column, function->may_alias.items[row])
            text_format(text, " %u", column);
        text_append(text, "\n");
    }
    print_flag(text, function->returns_twice, "returns twice\n");
    print_flag(text, function->is_kept, "kept\n");
    print_flag(text, function->is_cold, "cold\n");
    print_flag(text, function->optimises_for_size, "small\n");
}

void cfg_print(const Cfg *cfg, const char *const *registers, Text *text)
{
    Printer printer = {cfg, registers, text};
    text_format(text, "function %s\n", cfg_function(cfg)->name);
    ARRAY_EACH (id, cfg->order) {
        print_node(&printer, *id);
        ARRAY_EACH (edge, cfg_node(cfg, *id)->successors) {
            text_format(text, "  -> n%u", edge->to);
            print_operands(&printer, "(", edge->arguments, ")", false);
            text_append(text, " ");
            print_edge_kind(cfg_node(cfg, *id), edge, text);
            text_append(text, "\n");
        }
    }
    print_facts(cfg, text);
}

void cfg_print_graphviz(const Cfg *cfg, Text *text)
{
    text_append(text, "digraph ");
    print_quoted(text, cfg_function(cfg)->name, "l");
    text_append(text, " {\n  node [shape=box, fontname=monospace];\n");
    ARRAY_EACH (id, cfg->order) {
        Text label = {.arena = cfg->arena};
        print_node(&(Printer){cfg, NULL, &label}, *id);
        text_format(text, "  n%u [label=", *id);
        print_quoted(text, text_string(&label), "l");
        text_append(text, "];\n");
        ARRAY_EACH (edge, cfg_node(cfg, *id)->successors) {
            text_format(text, "  n%u -> n%u [label=\"", *id, edge->to);
            print_edge_kind(cfg_node(cfg, *id), edge, text);
            text_format(text, "\"%s];\n", edge->kind == EDGE_JUMP ? "" : ", style=dashed");
        }
    }
    text_append(text, "}\n");
}

void module_print(const Machine *machine, const MachineModule *module, const char *const *registers,
                  Text *text)
{
    ARRAY_EACH (global, module->globals) {
        text_format(text, "global %s: %" PRIu64 " bytes, align %u", global->name, global->size_bytes,
                    global->alignment_bytes);
        print_space(text, machine, global->space);
        print_flag(text, global->is_constant, " constant");
        print_flag(text, global->is_heap_start, " heap");
        text_append(text, "\n");
    }
    ARRAY_EACH (function, module->functions)
        if (function->body)
            cfg_print(function->body, registers, text);
}

#include "cfg/print.h"

#include <inttypes.h>

typedef struct {
    const Cfg *cfg;
    const char *const *registers;
    Text *text;
} Printer;

static void print_operand(const Printer *printer, Operand operand)
{
    const MachineModule *module = printer->cfg->module;
    Text *text = printer->text;
    static const char *const prefixes[] = {[OPERAND_VALUE] = "%",
                                           [OPERAND_FRAME] = "frame",
                                           [OPERAND_NODE] = "n",
                                           [OPERAND_SLOT] = "slot",
                                           [OPERAND_TRANSIENT] = "t"};
    switch (operand.kind) {
    case OPERAND_UNDEFINED:
        text_append(text, "undefined");
        return;
    case OPERAND_NUMBER:
        text_format(text, "%" PRId64, operand.offset);
        return;
    case OPERAND_BLOCK:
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
        text_format(text, "%s%u", prefixes[operand.kind], operand.id);
    }
    if (operand.offset)
        text_format(text, "%+" PRId64, operand.offset);
}

static void print_operands(const Printer *printer, const char *before, OperandArray operands,
                           const char *after)
{
    ARRAY_EACH (operand, operands) {
        text_append(printer->text, operand == operands.items ? before : ", ");
        print_operand(printer, *operand);
    }
    text_append(printer->text, operands.count ? after : "");
}

static void print_step(const Printer *printer, const Step *step)
{
    static const char *const names[] = {[MACHINE_COPY] = "copy",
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
    Text *text = printer->text;
    text_append(text, "  ");
    print_operands(printer, "", step->outputs, " = ");
    text_append(text, step->is_tail_call ? "tail " : "");
    text_append(text, step->opcode == MACHINE_OPERATION
                          ? printer->cfg->machine->operations.items[step->operation].name
                          : names[step->opcode]);
    print_operands(printer, " ", step->inputs, "");
    if (step->guard.kind != OPERAND_UNDEFINED) {
        text_append(text, step->is_inverted ? " unless " : " if ");
        print_operand(printer, step->guard);
    }
    if (step->memory)
        text_format(text, " [class %u%s%s%s%s]", step->memory->alias_class,
                    step->memory->is_volatile ? " volatile" : "",
                    step->memory->is_invariant ? " invariant" : "", step->memory->is_safe ? " safe" : "",
                    step->memory->keeps_to_trip ? " own-trip" : "");
    text_append(text, "\n");
}

static void print_node(const Printer *printer, NodeId id)
{
    const Node *node = cfg_node(printer->cfg, id);
    text_format(printer->text, "n%u", id);
    print_operands(printer, "(", node->parameters, ")");
    text_format(printer->text, ":%s%s frequency %.3g",
                id == CFG_ENTRY ? " entry," : (id == CFG_EXIT ? " exit," : ""),
                node->is_address_taken ? " address taken," : "", node->frequency);
    if (node->trip_count)
        text_format(printer->text, ", %u trips", node->trip_count);
    text_append(printer->text, "\n");
    ARRAY_EACH (step, node->steps)
        print_step(printer, step);
}

static void print_edge_kind(const Node *node, const Edge *edge, Text *text)
{
    static const char *const kinds[] = {"jump", "fall-through", "call-pass"};
    const Step *control = node_control(node);
    text_append(text, kinds[edge->kind]);
    if (control && control->opcode == MACHINE_BRANCH)
        text_append(text, edge == node->successors.items ? " true" : " false");
    text_append(text, edge->is_back ? " back" : "");
    if (node->successors.count > 1)
        text_format(text, " %.0f%%", edge->probability * 100);
}

void cfg_print(const Cfg *cfg, const char *const *registers, Text *text)
{
    Printer printer = {cfg, registers, text};
    text_format(text, "function %s\n", cfg->function->name);
    ARRAY_EACH (id, cfg->order) {
        print_node(&printer, *id);
        ARRAY_EACH (edge, cfg_node(cfg, *id)->successors) {
            text_format(text, "  -> n%u", edge->to);
            print_operands(&printer, "(", edge->arguments, ")");
            text_append(text, " ");
            print_edge_kind(cfg_node(cfg, *id), edge, text);
            text_append(text, "\n");
        }
    }
}

static void append_quoted(Text *text, const char *string)
{
    text_append(text, "\"");
    for (; *string; string++) {
        text_append(text, *string == '"' || *string == '\\' || *string == '\n' ? "\\" : "");
        text_append_bytes(text, *string == '\n' ? "l" : string, 1);
    }
    text_append(text, "\"");
}

void cfg_print_graphviz(const Cfg *cfg, Text *text)
{
    text_append(text, "digraph ");
    append_quoted(text, cfg->function->name);
    text_append(text, " {\n  node [shape=box, fontname=monospace];\n");
    ARRAY_EACH (id, cfg->order) {
        Text label = {.arena = cfg->arena};
        print_node(&(Printer){cfg, NULL, &label}, *id);
        text_format(text, "  n%u [label=", *id);
        append_quoted(text, text_string(&label));
        text_append(text, "];\n");
        ARRAY_EACH (edge, cfg_node(cfg, *id)->successors) {
            text_format(text, "  n%u -> n%u [label=\"", *id, edge->to);
            print_edge_kind(cfg_node(cfg, *id), edge, text);
            text_format(text, "\"%s];\n", edge->kind == EDGE_JUMP ? "" : ", style=dashed");
        }
    }
    text_append(text, "}\n");
}

void machine_module_print(const Machine *machine, const MachineModule *module, Text *text)
{
    Arena *scratch = arena_create();
    Diagnostics diagnostics = {.arena = scratch};
    ARRAY_EACH (global, module->globals)
        text_format(text, "global %s: %" PRIu64 " bytes\n", global->name, global->size_bytes);
    for (uint32_t index = 0; index < module->functions.count; index++) {
        if (!module->functions.items[index].blocks.count)
            continue;
        const Cfg *cfg = cfg_build(scratch, machine, module, index, &diagnostics);
        if (cfg)
            cfg_print(cfg, NULL, text);
        else
            text_format(text, "%s\n", ARRAY_LAST(diagnostics.list).message);
    }
    arena_destroy(scratch);
}

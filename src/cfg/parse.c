/* The text is read a line at a time, and twice: first for the symbols, so that any line may name any of them.
 * After an error every reader still returns something harmless, and the line is the last. */
#include "cfg/parse.h"

#include "cfg/print.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { ID_LIMIT = 1 << 20, CLASS_LIMIT = 1024 };

typedef struct {
    const Machine *machine;
    MachineModule *module;
    StringArray registers;
    Diagnostics *diagnostics;
    Place place;
    const char *next; /* in the line */
    bool has_failed;

    Cfg *cfg;         /* of the function at hand, or NULL */
    NodeId node;      /* the same, or NO_ID */
    IdArray landings; /* of that function */
} Parser;

static void fail(Parser *parser, const char *wanted)
{
    if (!parser->has_failed)
        diagnostics_error(parser->diagnostics, parser->place, "expected %s at '%s'", wanted, parser->next);
    parser->has_failed = true;
    parser->next = "";
}

static char peek(Parser *parser)
{
    while (isspace((unsigned char)*parser->next))
        parser->next++;
    return *parser->next;
}

static bool is_in_name(char letter)
{
    return isalnum((unsigned char)letter) || letter == '_';
}

static bool accept(Parser *parser, const char *words)
{
    size_t length = strlen(words);
    peek(parser);
    if (strncmp(parser->next, words, length) != 0 ||
        (is_in_name(words[length - 1]) && is_in_name(parser->next[length])))
        return false;
    parser->next += length;
    return true;
}

static void expect(Parser *parser, const char *words)
{
    if (!accept(parser, words))
        fail(parser, arena_format(parser->module->arena, "'%s'", words));
}

static uint64_t read_number(Parser *parser, uint64_t most)
{
    char *end = NULL;
    uint64_t number = isdigit((unsigned char)peek(parser)) ? strtoull(parser->next, &end, 10) : 0;
    if (!end || number > most) {
        fail(parser, end ? "a smaller number" : "a number");
        return 0;
    }
    parser->next = end;
    return number;
}

static int64_t read_signed(Parser *parser)
{
    bool is_negative = accept(parser, "-");
    uint64_t size = read_number(parser, (uint64_t)INT64_MAX + is_negative);
    return (int64_t)(is_negative ? -size : size);
}

static double read_real(Parser *parser)
{
    char *end;
    double number = strtod(parser->next, &end);
    parser->next = end;
    return number;
}

/* Such as n3 or frame0. */
static bool accept_id(Parser *parser, const char *prefix, uint32_t *id)
{
    size_t length = strlen(prefix);
    peek(parser);
    if (strncmp(parser->next, prefix, length) != 0 || !isdigit((unsigned char)parser->next[length]))
        return false;
    parser->next += length;
    *id = (uint32_t)read_number(parser, ID_LIMIT);
    return true;
}

static const char *read_name(Parser *parser)
{
    peek(parser);
    const char *start = parser->next;
    while (is_in_name(*parser->next))
        parser->next++;
    if (parser->next == start) {
        fail(parser, "a name");
        return "";
    }
    return arena_substring(parser->module->arena, start, (size_t)(parser->next - start));
}

static uint32_t read_part(Parser *parser, uint32_t (*find)(const Machine *, const char *), const char *wanted)
{
    peek(parser);
    const char *start = parser->next;
    uint32_t id = find(parser->machine, read_name(parser));
    if (id != NO_ID)
        return id;
    parser->next = start;
    fail(parser, wanted);
    return 0;
}

static SpaceId read_space(Parser *parser)
{
    return accept(parser, "space") ? read_part(parser, machine_find_space, "an address space of the machine")
                                   : machine_data_space(parser->machine, 0);
}

static NodeId make_node(Parser *parser, NodeId id)
{
    while (parser->cfg->nodes.count <= id)
        cfg_add_node(parser->cfg);
    return id;
}

static Operand read_symbol(Parser *parser)
{
    const char *start = parser->next;
    Operand symbol = module_find_shared(parser->module, read_name(parser));
    uint32_t block;
    if (symbol.kind == OPERAND_UNDEFINED) {
        parser->next = start;
        fail(parser, "a global or a function of this text");
    }
    if (symbol.kind == OPERAND_FUNCTION && accept_id(parser, ":block", &block))
        return (Operand){OPERAND_BLOCK, symbol.id, block};
    return symbol;
}

static bool accept_base(Parser *parser, Operand *operand)
{
    if (accept(parser, "@")) {
        *operand = read_symbol(parser);
        return true;
    }
    for (uint32_t id = 0; id < parser->registers.count; id++)
        if (accept(parser, parser->registers.items[id])) {
            *operand = operand_register(id);
            return true;
        }
    for (OperandClass kind = 0; kind < cfg_operand_prefix_count; kind++)
        if (cfg_operand_prefixes[kind] && accept_id(parser, cfg_operand_prefixes[kind], &operand->id)) {
            operand->kind = kind;
            while (kind == OPERAND_VALUE && parser->cfg->value_count <= operand->id)
                cfg_new_value(parser->cfg);
            return true;
        }
    return false;
}

static bool accept_operand(Parser *parser, Operand *operand)
{
    *operand = NO_OPERAND;
    if (accept(parser, "undefined"))
        return true;
    if (peek(parser) == '-' || isdigit((unsigned char)peek(parser))) {
        *operand = operand_number(read_signed(parser));
        return true;
    }
    if (!accept_base(parser, operand))
        return false;
    if (*parser->next == '-' || (*parser->next == '+' && accept(parser, "+")))
        operand->offset = read_signed(parser);
    return true;
}

static Operand read_operand(Parser *parser)
{
    Operand operand;
    if (!accept_operand(parser, &operand))
        fail(parser, "an operand");
    return operand;
}

static ValueType read_type(Parser *parser)
{
    if (accept(parser, "guard"))
        return cfg_bank_type(parser->cfg, BANK_GUARD);
    ValueType type = {.bank = BANK_WORD, .lanes = (uint16_t)read_number(parser, UINT16_MAX)};
    if (*parser->next == 'x')
        parser->next++;
    type.element_bits = (uint16_t)read_number(parser, UINT16_MAX);
    if ((uint32_t)type.lanes * type.element_bits > parser->cfg->machine->word_bits)
        type.bank = BANK_VECTOR;
    return type;
}

static OperandArray read_operands(Parser *parser)
{
    OperandArray operands = {0};
    Operand operand;
    for (bool has_more = accept_operand(parser, &operand); has_more;) {
        ARRAY_PUSH(parser->cfg->arena, operands, operand);
        if (operand.kind == OPERAND_VALUE && accept(parser, ":"))
            parser->cfg->types[operand.id] = read_type(parser);
        has_more = accept(parser, ",");
        operand = has_more ? read_operand(parser) : operand;
    }
    return operands;
}

static OperandArray read_bracketed(Parser *parser)
{
    if (!accept(parser, "("))
        return (OperandArray){0};
    OperandArray operands = read_operands(parser);
    expect(parser, ")");
    return operands;
}

static const MemoryAccess *read_memory(Parser *parser)
{
    MemoryAccess *memory = ARENA_NEW(parser->cfg->arena, MemoryAccess, 1);
    memory->alias_class = accept(parser, "class") ? (uint32_t)read_number(parser, CLASS_LIMIT - 1) : 0;
    memory->is_volatile = accept(parser, "volatile");
    memory->is_invariant = accept(parser, "invariant");
    memory->is_safe = accept(parser, "safe");
    memory->keeps_to_trip = accept(parser, "own-trip");
    memory->is_private = accept(parser, "private");
    if (accept(parser, "signed"))
        memory->extension = EXTENDS_SIGN;
    else if (accept(parser, "unsigned"))
        memory->extension = EXTENDS_ZERO;
    expect(parser, "bytes");
    memory->size_bytes = (uint32_t)read_number(parser, sizeof(uint64_t));
    memory->space = read_space(parser);
    memory->object = accept(parser, "in") ? read_operand(parser) : NO_OPERAND;
    expect(parser, "]");
    return memory;
}

static NamedRegister read_named_register(Parser *parser)
{
    FileId file = read_part(parser, machine_find_file, "a register file of the machine");
    expect(parser, ".");
    return (NamedRegister){file, (uint32_t)read_number(parser, ID_LIMIT)};
}

static const InlineAssembly *read_assembly(Parser *parser)
{
    Arena *arena = parser->cfg->arena;
    Text text = {.arena = arena};
    expect(parser, "\"");
    for (; *parser->next && *parser->next != '"'; parser->next++) {
        bool is_escaped = parser->next[0] == '\\' && parser->next[1];
        parser->next += is_escaped;
        text_append_bytes(&text, is_escaped && *parser->next == 'n' ? "\n" : parser->next, 1);
    }
    expect(parser, "\"");
    InlineAssembly *assembly = ARENA_NEW(arena, InlineAssembly, 1);
    assembly->text = text_string(&text);
    for (bool in_register; (in_register = accept(parser, "register")) || accept(parser, "any");) {
        AssemblyOperand operand = {.in_register = in_register};
        operand.fixed = accept(parser, "fixed") ? read_named_register(parser) : (NamedRegister){NO_ID, 0};
        operand.tied_output = accept(parser, "tied") ? (uint32_t)read_number(parser, ID_LIMIT) : NO_ID;
        ARRAY_PUSH(arena, assembly->operands, operand);
    }
    while (accept(parser, "clobbers"))
        ARRAY_PUSH(arena, assembly->clobbers, read_named_register(parser));
    assembly->may_call = accept(parser, "calls");
    expect(parser, "}");
    return assembly;
}

static void read_opcode(Parser *parser, Step *step)
{
    bool is_operation = accept(parser, "operation");
    /* The longest name that fits: `return` begins `return-address`. */
    const char *start = parser->next, *end = start;
    for (MachineOpcode opcode = 0; opcode < cfg_opcode_count && !is_operation; opcode++, parser->next = start)
        if (opcode != MACHINE_OPERATION && accept(parser, cfg_opcode_names[opcode]) && parser->next > end) {
            step->opcode = opcode;
            end = parser->next;
        }
    parser->next = end;
    if (step->opcode == MACHINE_OPERATION)
        step->operation = read_part(parser, machine_find_operation, "an operation");
}

static void read_step(Parser *parser)
{
    Step step = {.opcode = MACHINE_OPERATION, .operation = NO_ID, .unit = NO_ID, .place = parser->place};
    step.outputs = read_operands(parser);
    if (step.outputs.count)
        expect(parser, "=");
    step.is_tail_call = accept(parser, "tail");
    read_opcode(parser, &step);
    step.inputs = read_operands(parser);
    step.is_inverted = accept(parser, "unless");
    if (step.is_inverted || accept(parser, "if"))
        step.guard = read_operand(parser);
    if (accept(parser, "on"))
        step.unit = read_part(parser, machine_find_unit, "a unit of the machine");
    step.is_volatile = accept(parser, "ordered");
    step.site = accept(parser, "site") ? (uint32_t)read_number(parser, UINT32_MAX) : 0;
    step.memory = accept(parser, "[") ? read_memory(parser) : NULL;
    step.assembly = accept(parser, "{") ? read_assembly(parser) : NULL;
    ARRAY_PUSH(parser->cfg->arena, cfg_node(parser->cfg, parser->node)->steps, step);
}

/* Whatever an analysis finds is passed over. */
static void read_edge(Parser *parser)
{
    Edge edge = {0};
    if (!accept_id(parser, "n", &edge.to))
        fail(parser, "a node");
    make_node(parser, edge.to);
    edge.arguments = read_bracketed(parser);
    Node *node = cfg_node(parser->cfg, parser->node);
    const Step *control = node_control(node);
    edge.kind = control && control->opcode == MACHINE_CALL ? EDGE_CALL_PASS : EDGE_JUMP;
    for (EdgeKind kind = 0; kind < COUNT_OF(cfg_edge_names); kind++)
        edge.kind = accept(parser, cfg_edge_names[kind]) ? kind : edge.kind;
    accept(parser, node->successors.count ? "false" : "true");
    accept(parser, "back");
    edge.probability = control && control->opcode == MACHINE_BRANCH ? 0.5F : 1;
    if (isdigit((unsigned char)peek(parser)) || peek(parser) == '-') {
        edge.probability = (float)(read_real(parser) / 100);
        expect(parser, "%");
    }
    while (accept(parser, ","))
        if (accept(parser, "independent")) {
            edge.repeats.has_independent_trips = true;
        } else if (accept(parser, "least")) {
            edge.repeats.least_trips = (uint32_t)read_number(parser, UINT32_MAX);
        } else {
            edge.repeats.trip_count = (uint32_t)read_number(parser, UINT32_MAX);
            expect(parser, "trips");
        }
    ARRAY_PUSH(parser->cfg->arena, node->successors, edge);
}

static void read_node(Parser *parser, NodeId id)
{
    Node *node = cfg_node(parser->cfg, parser->node = make_node(parser, id));
    node->parameters = read_bracketed(parser);
    expect(parser, ":");
    accept(parser, id == CFG_ENTRY ? "entry," : "exit,");
    node->is_address_taken = accept(parser, "address taken,");
    node->is_assembly = accept(parser, "as written,");
    node->forbids_unrolling = accept(parser, "no unrolling,");
    if (accept(parser, "frequency"))
        read_real(parser);
}

static FrameObject read_size(Parser *parser)
{
    expect(parser, ":");
    FrameObject object = {.size_bytes = read_number(parser, UINT64_MAX)};
    expect(parser, "bytes, align");
    object.alignment_bytes = (uint32_t)read_number(parser, UINT32_MAX);
    return object;
}

/* A class that no line describes meets every other. */
static void read_class(Parser *parser, MachineFunction *function)
{
    uint32_t row = (uint32_t)read_number(parser, CLASS_LIMIT - 1);
    expect(parser, ":");
    function->own_class = accept(parser, "own,") ? row : function->own_class;
    expect(parser, "meets");
    while (function->may_alias.count <= row) {
        BitSet set = bitset_create(parser->module->arena, CLASS_LIMIT);
        for (uint32_t column = 0; function->may_alias.count < row && column < CLASS_LIMIT; column++)
            bitset_add(set, column);
        ARRAY_PUSH(parser->module->arena, function->may_alias, set);
    }
    while (peek(parser))
        bitset_add(function->may_alias.items[row], (uint32_t)read_number(parser, CLASS_LIMIT - 1));
}

static void read_landing(Parser *parser, uint32_t block)
{
    while (parser->landings.count <= block)
        ARRAY_PUSH(parser->cfg->arena, parser->landings, NO_ID);
    expect(parser, ":");
    if (!accept_id(parser, "n", &parser->landings.items[block]))
        fail(parser, "a node");
}

static bool accept_flag(Parser *parser, const char *words, bool *flag)
{
    bool is_there = accept(parser, words);
    *flag |= is_there;
    return is_there;
}

static bool accept_fact(Parser *parser)
{
    MachineFunction *function = &parser->module->functions.items[parser->cfg->function];
    uint32_t id;
    if (accept_id(parser, "frame", &id)) {
        if (id != parser->cfg->frame.count)
            fail(parser, "the frame's objects in order");
        ARRAY_PUSH(parser->cfg->arena, parser->cfg->frame, read_size(parser));
    } else if (accept_id(parser, "block", &id)) {
        read_landing(parser, id);
    } else if (accept(parser, "class")) {
        read_class(parser, function);
    } else {
        return accept_flag(parser, "returns twice", &function->returns_twice) ||
               accept_flag(parser, "kept", &function->is_kept) ||
               accept_flag(parser, "cold", &function->is_cold) ||
               accept_flag(parser, "small", &function->optimises_for_size);
    }
    return true;
}

static void finish_function(Parser *parser)
{
    if (!parser->cfg)
        return;
    MachineFunction *function = &parser->module->functions.items[parser->cfg->function];
    function->body = parser->cfg;
    function->block_count = parser->landings.count;
    parser->cfg->landings = parser->landings.items;
    cfg_analyse(parser->cfg);
}

static void read_body_line(Parser *parser)
{
    uint32_t id;
    if (accept(parser, "global")) {
        parser->next = "";
    } else if (accept(parser, "function")) {
        finish_function(parser);
        parser->cfg =
            cfg_create(parser->module->arena, parser->machine, parser->module, read_symbol(parser).id, 0);
        parser->node = NO_ID;
        parser->landings = (IdArray){0};
    } else if (!parser->cfg) {
        fail(parser, "'global' or 'function'");
    } else if (accept_id(parser, "n", &id)) {
        read_node(parser, id);
    } else if (accept_fact(parser)) {
        parser->node = NO_ID;
    } else if (parser->node == NO_ID) {
        fail(parser, "a node");
    } else if (accept(parser, "->")) {
        read_edge(parser);
    } else {
        read_step(parser);
    }
}

static Global read_global(Parser *parser, const char *name)
{
    FrameObject size = read_size(parser);
    Global global = {.name = name, .size_bytes = size.size_bytes, .alignment_bytes = size.alignment_bytes};
    global.space = read_space(parser);
    global.is_constant = accept(parser, "constant");
    global.is_heap_start = accept(parser, "heap");
    return global;
}

static void read_symbol_line(Parser *parser)
{
    MachineModule *module = parser->module;
    bool is_global = accept(parser, "global");
    if (!is_global && !accept(parser, "function")) {
        parser->next = "";
        return;
    }
    const char *name = read_name(parser);
    if (module_find_shared(module, name).kind != OPERAND_UNDEFINED) {
        parser->next = name;
        fail(parser, "a name that is not taken");
    }
    module_share(module, name,
                 is_global ? module_add_global(module, read_global(parser, name))
                           : module_add_function(module, name));
    if (!is_global)
        ARRAY_LAST(module->functions).place = parser->place;
}

static void read_lines(Parser *parser, const char *text, void (*read_line)(Parser *))
{
    parser->place.line = 0;
    for (text += text_mark_length(text); *text && !parser->has_failed; text += *text == '\n') {
        size_t length = strcspn(text, "\n");
        parser->next = arena_substring(parser->module->arena, text, strcspn(text, "\r\n"));
        parser->place.line++;
        text += length;
        if (!peek(parser) || peek(parser) == ';' || peek(parser) == '#')
            continue;
        read_line(parser);
        if (peek(parser))
            fail(parser, "the end of the line");
    }
}

bool module_parse(const Machine *machine, MachineModule *module, StringArray registers, const char *path,
                  const char *text, Diagnostics *diagnostics)
{
    Parser parser = {.machine = machine,
                     .module = module,
                     .registers = registers,
                     .diagnostics = diagnostics,
                     .place = {path, 0}};
    read_lines(&parser, text, read_symbol_line);
    read_lines(&parser, text, read_body_line);
    if (!parser.has_failed)
        finish_function(&parser);
    return !parser.has_failed;
}

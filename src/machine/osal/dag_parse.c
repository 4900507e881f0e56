/* The DAG language. Names are resolved as the text is read, so each write makes a new value. */
#include "machine/osal/reader.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    DagValue value;
    bool is_written;
} Variable;

typedef struct {
    Arena *arena, *scratch;
    const Machine *machine;
    OperationId id;
    const Operation *operation;
    Refusal *refusal;
    const char *next;
    Place place;
    ARRAY(Variable) variables; /* the operands, then the temporaries */
    Map temporaries;
    Dag *dag;
} Parser;

#define REFUSE(parser, ...) refuse((parser)->refusal, (parser)->place, __VA_ARGS__)

static char peek(Parser *parser)
{
    for (;;) {
        const char *end = parser->next;
        if (isspace((unsigned char)*end))
            end++;
        else if (strncmp(end, "//", 2) == 0)
            end += strcspn(end, "\n");
        else if (strncmp(end, "/*", 2) != 0)
            return *end;
        else if ((end = strstr(end + 2, "*/")))
            end += 2;
        else
            REFUSE(parser, "this comment has no end");
        for (; parser->next < end; parser->next++)
            parser->place.line += *parser->next == '\n';
    }
}

_Noreturn static void refuse_expecting(Parser *parser, const char *expected)
{
    if (!peek(parser))
        REFUSE(parser, "expected %s, but the text ends", expected);
    size_t length = strcspn(parser->next, "\n");
    REFUSE(parser, "expected %s, but found '%.*s'", expected, (int)(length < 30 ? length : 30), parser->next);
}

static bool accept(Parser *parser, char symbol)
{
    bool is_there = peek(parser) == symbol;
    parser->next += is_there;
    return is_there;
}

static void expect(Parser *parser, char symbol)
{
    if (!accept(parser, symbol))
        refuse_expecting(parser, (char[]){'\'', symbol, '\'', 0});
}

static const char *read_name(Parser *parser)
{
    if (!isalpha((unsigned char)peek(parser)) && *parser->next != '_')
        refuse_expecting(parser, "a name");
    const char *start = parser->next;
    while (isalnum((unsigned char)*parser->next) || *parser->next == '_')
        parser->next++;
    return arena_substring(parser->scratch, start, (size_t)(parser->next - start));
}

static uint64_t read_number(Parser *parser)
{
    bool is_negative = accept(parser, '-');
    if (!is_negative)
        accept(parser, '+');
    bool has_digit = isdigit((unsigned char)peek(parser));
    char *end;
    errno = 0;
    uint64_t number = strtoull(parser->next, &end, strncasecmp(parser->next, "0x", 2) == 0 ? 16 : 10);
    if (!has_digit || errno || isalnum((unsigned char)*end))
        refuse_expecting(parser, "a decimal or 0x number of at most 64 bits");
    parser->next = end;
    return is_negative ? -number : number;
}

/* `name` was just read. Returns a position in `variables`. */
static uint32_t read_variable(Parser *parser, const char *name)
{
    if (strcmp(name, "IO") != 0) {
        uint32_t position = map_get_name(&parser->temporaries, name);
        if (position == NO_ID)
            REFUSE(parser, "'%.40s' is not declared; write 'SimValue %.40s;' first", name, name);
        return position;
    }
    expect(parser, '(');
    uint64_t number = read_number(parser);
    uint32_t count = parser->operation->input_count + parser->operation->output_count;
    if (number < 1 || number > count)
        REFUSE(parser, "'%s' has only the operands IO(1) to IO(%u)", parser->operation->name, count);
    expect(parser, ')');
    return (uint32_t)number - 1;
}

static DagValue read_value(Parser *parser)
{
    char first = peek(parser);
    if (isdigit((unsigned char)first) || first == '-' || first == '+')
        return (DagValue){.kind = DAG_CONSTANT, .constant = read_number(parser)};
    const char *start = parser->next;
    uint32_t position = read_variable(parser, read_name(parser));
    if (!parser->variables.items[position].is_written)
        REFUSE(parser, "%.*s is read before it is written", (int)(parser->next - start), start);
    return parser->variables.items[position].value;
}

static void write_variable(Parser *parser, uint32_t position, DagValue value)
{
    if (position < parser->operation->input_count)
        REFUSE(parser, "IO(%u) is an input; write to a temporary instead", position + 1);
    parser->variables.items[position] = (Variable){value, true};
}

static void read_declaration(Parser *parser)
{
    do {
        const char *name = read_name(parser);
        if (map_get_name(&parser->temporaries, name) != NO_ID)
            REFUSE(parser, "'%.40s' is declared twice", name);
        map_put_name(&parser->temporaries, name, parser->variables.count);
        ARRAY_PUSH(parser->scratch, parser->variables, (Variable){0});
    } while (accept(parser, ','));
}

/* In the DAG of an operation that replaces a base one, its own name means the base one. */
static OperationId find_operation(Parser *parser, const char *name)
{
    OperationId id = machine_find_operation(parser->machine, name);
    if (id == NO_ID)
        REFUSE(parser, "no module defines the operation '%.40s'", name);
    for (OperationId base = 0; id == parser->id && base < BASE_OPERATION_COUNT; base++)
        if (strcmp(base_operations[base].name, parser->operation->name) == 0)
            return base;
    return id;
}

static void read_step(Parser *parser)
{
    if (parser->dag->steps.count == OSAL_STEP_LIMIT)
        REFUSE(parser, "a DAG may have at most %d steps", OSAL_STEP_LIMIT);
    expect(parser, '(');
    OperationId id = find_operation(parser, read_name(parser));
    const Operation *operation = &parser->machine->operations.items[id];
    DagValue *inputs = ARENA_NEW(parser->arena, DagValue, operation->input_count);
    uint32_t operand = 0, count = operation->input_count + operation->output_count;
    for (; operand < count && accept(parser, ','); operand++) {
        if (operand < operation->input_count)
            inputs[operand] = read_value(parser);
        else
            write_variable(
                parser, read_variable(parser, read_name(parser)),
                (DagValue){DAG_RESULT, parser->dag->steps.count, operand - operation->input_count, 0});
    }
    if (peek(parser) == (operand < count ? ')' : ','))
        REFUSE(parser, "'%s' takes %u arguments: its %u inputs, then its outputs", operation->name, count,
               operation->input_count);
    expect(parser, ')');
    ARRAY_PUSH(parser->arena, parser->dag->steps, (DagStep){id, inputs});
}

static void read_statement(Parser *parser)
{
    const char *word = read_name(parser);
    if (strcmp(word, "SimValue") == 0 || strcmp(word, "Var") == 0) {
        read_declaration(parser);
    } else if (strcmp(word, "EXEC_OPERATION") == 0 || strcmp(word, "OP") == 0) {
        read_step(parser);
    } else {
        uint32_t position = read_variable(parser, word);
        expect(parser, '=');
        write_variable(parser, position, read_value(parser));
    }
    expect(parser, ';');
}

bool dag_parse(Arena *arena, Arena *scratch, const Machine *machine, OperationId id,
               const XmlElement *element, Refusal *refusal, Dag *dag)
{
    const Operation *operation = &machine->operations.items[id];
    *dag = (Dag){.place = {element->place.file, element->text_line}};
    Parser parser = {arena,
                     scratch,
                     machine,
                     id,
                     operation,
                     refusal,
                     element->text,
                     dag->place,
                     .temporaries.arena = scratch,
                     .dag = dag};
    if (!peek(&parser))
        return false;
    for (uint32_t operand = 0; operand < operation->input_count + operation->output_count; operand++)
        ARRAY_PUSH(scratch, parser.variables,
                   (Variable){{.kind = DAG_INPUT, .index = operand}, operand < operation->input_count});
    while (peek(&parser))
        read_statement(&parser);
    DagValue *outputs = ARENA_NEW(arena, DagValue, operation->output_count);
    for (uint32_t output = 0; output < operation->output_count; output++) {
        const Variable *variable = &parser.variables.items[operation->input_count + output];
        if (!variable->is_written)
            REFUSE(&parser, "nothing writes the output IO(%u)", operation->input_count + output + 1);
        outputs[output] = variable->value;
    }
    dag->outputs = outputs;
    return true;
}

/* The statements of assembly: areas, labels and directives. */
#include "program/assembler.h"
#include "program/assembly.h"
#include "program/canonical.h"
#include "program/escape.h"
#include "support/file.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

void assembler_count_item(Assembler *assembler)
{
    if (++assembler->item_count > PROGRAM_ITEM_LIMIT)
        scanner_refuse(&assembler->scanner,
                       "a program may have at most %d moves, annotations, labels and pointers",
                       PROGRAM_ITEM_LIMIT);
}

/* NULL in the first pass. */
static Symbol *find_label(Assembler *assembler, const char *name)
{
    if (!assembler->knows_labels)
        return NULL;
    uint32_t position = map_get_name(&assembler->label_positions, name);
    if (position == NO_ID)
        scanner_refuse(&assembler->scanner, "no label is named '%s'%s", name,
                       assembler->is_fragment ? "; pass a C symbol as an \"i\" operand" : "");
    return &assembler->labels.items[position];
}

AssemblyValue assembler_read_value(Assembler *assembler)
{
    Scanner *scanner = &assembler->scanner;
    if (scanner_at_literal(scanner))
        return (AssemblyValue){scanner_literal(scanner), NO_ID};
    Name name;
    if (!scanner_accept_name(scanner, &name))
        scanner_refuse_expecting(scanner, "a number or a label");
    const Symbol *label = find_label(assembler, name.text);
    uint64_t address = label ? label->address : 0;
    if (scanner_accept(scanner, "+")) {
        address += scanner_unsigned(scanner, UINT32_MAX);
    } else if (scanner_peek(scanner) == '-' && scanner->at.next[1] != '>') {
        scanner_expect(scanner, "-");
        address -= scanner_unsigned(scanner, label ? address : UINT64_MAX);
    }
    if (scanner_accept(scanner, "=") && scanner_literal(scanner).bits != address && label)
        scanner_refuse(scanner, "the value made from '%s' is %" PRIu64 ", not the one after '='", name.text,
                       address);
    return label ? (AssemblyValue){{.bits = address}, label->space} : (AssemblyValue){.space = NO_ID};
}

static bool accept_label(Assembler *assembler)
{
    Scanner *scanner = &assembler->scanner;
    TextPosition start = scanner->at;
    Name name;
    if (assembler_at_terminal(assembler) || !scanner_accept_name(scanner, &name) ||
        !scanner_accept(scanner, ":")) {
        scanner->at = start;
        return false;
    }
    if (assembler->knows_labels)
        return true;
    if (map_get_name(&assembler->label_positions, name.text) != NO_ID)
        scanner_refuse(scanner, "a second label is named '%s'; rename one", name.text);
    assembler_count_item(assembler);
    Symbol label = {.name = arena_string(assembler->arena, name.text),
                    .kind = SYMBOL_CODE,
                    .space = machine_code_space(assembler->machine),
                    .address = assembler->address};
    if (assembler->space != NO_ID)
        label = (Symbol){label.name, SYMBOL_DATA, false, assembler->space,
                         assembler->data_addresses[assembler->space]};
    map_put_name(&assembler->label_positions, name.text, assembler->labels.count);
    ARRAY_PUSH(assembler->scratch, assembler->labels, label);
    return true;
}

/* A keyword is one only before ';', a name or a number, so a label may be called `data`. */
static bool accept_keyword(Assembler *assembler, const char *keyword)
{
    Scanner *scanner = &assembler->scanner;
    TextPosition start = scanner->at;
    Name name;
    if (scanner_accept_name(scanner, &name) && strcasecmp(name.text, keyword) == 0) {
        char next = scanner_peek(scanner);
        if (next == ';' || next == '_' || isalnum((unsigned char)next))
            return true;
    }
    scanner->at = start;
    return false;
}

static void read_directive(Assembler *assembler)
{
    Scanner *scanner = &assembler->scanner;
    Name directive, name;
    scanner_expect_name(scanner, &directive);
    bool is_procedure = strcasecmp(directive.text, "procedure") == 0;
    if (!is_procedure && strcasecmp(directive.text, "global") != 0)
        scanner_refuse(scanner, "there is no directive ':%s'; there are :procedure and :global",
                       directive.text);
    scanner_expect_name(scanner, &name);
    assembler_count_item(assembler);
    if (!assembler->knows_labels)
        return;
    if (!is_procedure) {
        find_label(assembler, name.text)->is_global = true;
        return;
    }
    Symbol procedure = {.name = arena_string(assembler->arena, name.text),
                        .kind = SYMBOL_PROCEDURE,
                        .space = machine_code_space(assembler->machine),
                        .address = assembler->address};
    ARRAY_PUSH(assembler->arena, assembler->program->symbols, procedure);
}

/* `is_in_area` becomes true at the first CODE or DATA. */
static void read_statement(Assembler *assembler, bool *is_in_area)
{
    Scanner *scanner = &assembler->scanner;
    if (accept_keyword(assembler, "CODE")) {
        if (scanner_at_literal(scanner))
            scanner_literal(scanner);
        assembler->space = NO_ID;
    } else if (accept_keyword(assembler, "DATA")) {
        assembler_read_data_area(assembler);
    } else if (!*is_in_area) {
        scanner_refuse_expecting(scanner, "'CODE;' or 'DATA space;'");
    } else if (scanner_accept(scanner, ":")) {
        read_directive(assembler);
    } else if (accept_label(assembler)) {
        return;
    } else if (assembler->space == NO_ID) {
        assembler_read_instruction(assembler);
    } else if (accept_keyword(assembler, "DA")) {
        assembler_read_data_line(assembler);
    } else {
        scanner_refuse_expecting(scanner, "'DA size', or 'CODE;' before instructions");
    }
    scanner_expect(scanner, ";");
    *is_in_area = true;
}

static void read_fragment_statement(Assembler *assembler)
{
    if (accept_keyword(assembler, "CODE") || accept_keyword(assembler, "DATA") ||
        scanner_peek(&assembler->scanner) == ':')
        scanner_refuse(
            &assembler->scanner,
            "inline assembly holds only labels and instructions; remove CODE, DATA and directives");
    if (accept_label(assembler))
        return;
    assembler_read_instruction(assembler);
    scanner_expect(&assembler->scanner, ";");
}

static void run_pass(Assembler *assembler)
{
    assembler->scanner.at = (TextPosition){assembler->text, 1};
    assembler->address = assembler->item_count = 0;
    assembler->space = NO_ID;
    assembler->data_addresses = ARENA_NEW(assembler->scratch, uint64_t, assembler->machine->spaces.count);
    for (bool is_in_area = false; scanner_peek(&assembler->scanner);) {
        if (assembler->is_fragment)
            read_fragment_statement(assembler);
        else
            read_statement(assembler, &is_in_area);
    }
}

static void read_fragment(void *context)
{
    Assembler *assembler = context;
    run_pass(assembler);
    assembler->knows_labels = true;
    run_pass(assembler);
}

static void read_stack_pragma(Assembler *assembler)
{
    Terminal pointer = assembler_read_terminal(assembler);
    if (pointer.kind != TERMINAL_REGISTER)
        scanner_refuse(&assembler->scanner, "the stack pointer must be a register");
    assembler->program->stack =
        (StackBounds){true, pointer.file, pointer.index, scanner_unsigned(&assembler->scanner, UINT64_MAX)};
}

static const char *rest_of_line(const Scanner *scanner)
{
    return scanner->at.next + strspn(scanner->at.next, " \t");
}

typedef struct {
    Map positions; /* by the name in the text */
    StringArray names;
} Renaming;

static Renaming read_pragmas(Assembler *assembler)
{
    Scanner *scanner = &assembler->scanner;
    Renaming renaming = {.positions.arena = assembler->scratch};
    uint32_t line = 1;
    for (const char *start = assembler->text; *start; start += strcspn(start, "\r\n")) {
        for (; *start == '\r' || *start == '\n'; start++)
            line += *start == '\n';
        if (strncmp(start, ASSEMBLY_PRAGMA, strlen(ASSEMBLY_PRAGMA)) != 0)
            continue;
        scanner->at = (TextPosition){start + strlen(ASSEMBLY_PRAGMA), line};
        if (scanner_accept(scanner, "stack ")) {
            read_stack_pragma(assembler);
        } else if (scanner_accept(scanner, "name ")) {
            Name name;
            scanner_expect_name(scanner, &name);
            map_put_name(&renaming.positions, name.text, renaming.names.count);
            ARRAY_PUSH(assembler->scratch, renaming.names,
                       unescape_word(assembler->arena, rest_of_line(scanner)));
        } else if (scanner_accept(scanner, "debug_v1 ")) {
            if (!debug_info_parse_row(assembler->arena, &assembler->program->debug, rest_of_line(scanner)))
                scanner_refuse(scanner,
                               "this row of debugging information is damaged; delete all such lines");
        } else {
            scanner_refuse_expecting(scanner, "'stack', 'name' or 'debug_v1'");
        }
    }
    if (!debug_info_is_whole(&assembler->program->debug))
        scanner_refuse(scanner, "the debugging information lacks a row; delete all such lines");
    return renaming;
}

static void finish_symbols(Assembler *assembler)
{
    Program *program = assembler->program;
    ARRAY_EACH (label, assembler->labels)
        if (label->is_global ||
            strncmp(label->name, ASSEMBLY_HELPER_LABEL, strlen(ASSEMBLY_HELPER_LABEL)) != 0)
            ARRAY_PUSH(assembler->arena, program->symbols, *label);
    Renaming renaming = read_pragmas(assembler);
    ARRAY_EACH (symbol, program->symbols) {
        uint32_t position = map_get_name(&renaming.positions, symbol->name);
        if (position != NO_ID)
            symbol->name = renaming.names.items[position];
    }
    symbols_normalise(program);
}

static void read_program(void *context)
{
    Assembler *assembler = context;
    read_fragment(assembler);
    if (!assembler->address)
        scanner_refuse(&assembler->scanner,
                       "the program has no instruction; write at least one after 'CODE;'");
    finish_symbols(assembler);
}

static Assembler assembler_create(Arena *arena, const Machine *machine, const char *text, Place place,
                                  Diagnostics *diagnostics)
{
    Arena *scratch = arena_create();
    Program *program = ARENA_NEW(arena, Program, 1);
    program->machine = machine;
    return (Assembler){.scanner = {.refusal.diagnostics = diagnostics, .place = place},
                       .machine = machine,
                       .arena = arena,
                       .scratch = scratch,
                       .text = text,
                       .program = program,
                       .label_positions.arena = scratch};
}

Program *assembly_parse(Arena *arena, const Machine *machine, const char *path, const char *bytes,
                        size_t length, Diagnostics *diagnostics)
{
    Place place = {path, 0};
    if (memchr(bytes, 0, length)) {
        diagnostics_error(diagnostics, place,
                          "this file has NUL bytes, so it is binary or UTF-16; save assembly as UTF-8");
        return NULL;
    }
    Assembler assembler = assembler_create(arena, machine, NULL, place, diagnostics);
    assembler.text = arena_substring(assembler.scratch, bytes, length);
    assembler.text += text_mark_length(assembler.text);
    bool is_valid = refusal_try(&assembler.scanner.refusal, read_program, &assembler);
    arena_destroy(assembler.scratch);
    return is_valid ? assembler.program : NULL;
}

Program *assembly_load(Arena *arena, const Machine *machine, const char *path, Diagnostics *diagnostics)
{
    Text source = {.arena = arena_create()};
    Program *program = NULL;
    if (file_read(path, &source, diagnostics))
        program = assembly_parse(arena, machine, path, text_string(&source), source.length, diagnostics);
    arena_destroy(source.arena);
    return program;
}

bool assembly_parse_fragment(Arena *arena, const Machine *machine, const char *text, Place place,
                             AssemblyFragment *fragment, Diagnostics *diagnostics)
{
    Assembler assembler = assembler_create(arena, machine, text, place, diagnostics);
    assembler.is_fragment = true;
    bool is_valid = refusal_try(&assembler.scanner.refusal, read_fragment, &assembler);
    *fragment = (AssemblyFragment){.instructions = assembler.program->instructions};
    ARRAY_EACH (label, assembler.labels)
        ARRAY_PUSH(arena, fragment->labels, *label);
    arena_destroy(assembler.scratch);
    return is_valid;
}

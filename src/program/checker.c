#include "program/assembly.h"
#include "program/check.h"

enum { REPORT_LIMIT = 10 };

const UnitOperation *move_started_operation(const Machine *machine, const Move *move)
{
    if (move->destination.kind != TERMINAL_PORT)
        return NULL;
    const Port *port = &machine->ports.items[move->destination.port];
    if (!port->triggers ||
        (move->guard != NO_ID && machine->guards.items[move->guard].kind == GUARD_ALWAYS_FALSE))
        return NULL;
    return unit_find_operation(&machine->units.items[port->unit], move->destination.operation);
}

bool move_is_conditional(const Machine *machine, const Move *move)
{
    return move->guard != NO_ID && machine->guards.items[move->guard].kind != GUARD_ALWAYS_TRUE;
}

const char *checker_move_text(const Checker *checker, const Move *move)
{
    Text text = {.arena = checker->arena};
    assembly_format_move(checker->machine, move, &text);
    return text_string(&text);
}

static const char *describe_location(const Checker *checker, uint32_t address)
{
    const Symbol *procedure = NULL;
    ARRAY_EACH (symbol, checker->program->symbols)
        if (symbol->kind == SYMBOL_PROCEDURE && symbol->address <= address &&
            (!procedure || symbol->address > procedure->address))
            procedure = symbol;
    return arena_format(checker->arena, "instruction %u%s%s", address, procedure ? " in " : "",
                        procedure ? procedure->name : "");
}

void checker_report(Checker *checker, uint32_t address, const Move *move, const char *format, ...)
{
    if (checker->error_count >= REPORT_LIMIT || map_get_number(&checker->reported, address) != NO_ID)
        return;
    map_put_number(&checker->reported, address, checker->error_count++);
    va_list arguments;
    va_start(arguments, format);
    const char *problem = arena_format_list(checker->arena, format, arguments);
    va_end(arguments);
    diagnostics_error(checker->diagnostics, move ? move->place : NOWHERE, "%s: %s%s%s",
                      describe_location(checker, address), move ? checker_move_text(checker, move) : "",
                      move ? ": " : "", problem);
}

/* Returns whether the program is loadable, which the further rules take for granted. */
static bool check_each_instruction(Checker *checker, bool checks_all_rules)
{
    const Program *program = checker->program;
    const char *problem = program->instructions.count ? program_check_data(checker->arena, program)
                                                      : "the program has no instruction";
    if (problem) {
        checker->error_count++;
        return diagnostics_error(checker->diagnostics, NOWHERE, "%s", problem);
    }
    bool is_loadable = true;
    for (uint32_t address = 0; address < program->instructions.count; address++) {
        InstructionBinding binding;
        problem =
            check_and_bind(checker->arena, checker->machine, &program->instructions.items[address], &binding);
        if (problem)
            checker_report(checker, address, NULL, "%s", problem);
        else if (checks_all_rules)
            check_instruction(checker, address, &binding);
        is_loadable &= !problem;
    }
    return is_loadable;
}

static bool check(const Program *program, bool checks_all_rules, Diagnostics *diagnostics)
{
    Arena *arena = arena_create();
    Checker checker = {arena, program, program->machine, diagnostics, .reported.arena = arena};
    check_each_instruction(&checker, checks_all_rules);
    arena_destroy(arena);
    return checker.error_count == 0;
}

bool program_check_loadable(const Program *program, Diagnostics *diagnostics)
{
    return check(program, false, diagnostics);
}

bool program_check(const Program *program, Diagnostics *diagnostics)
{
    return check(program, true, diagnostics);
}

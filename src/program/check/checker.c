#include "program/assembly.h"
#include "program/check/check.h"

enum { REPORT_LIMIT = 10 };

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

static void add_message(Checker *checker, Severity severity, uint32_t address, const Move *move,
                        const char *problem)
{
    diagnostics_add(checker->diagnostics, severity, move ? move->place : NOWHERE, "%s: %s%s%s",
                    describe_location(checker, address), move ? checker_move_text(checker, move) : "",
                    move ? ": " : "", problem);
}

bool checker_is_full(const Checker *checker)
{
    return checker->error_count >= REPORT_LIMIT;
}

void checker_report(Checker *checker, uint32_t address, const Move *move, const char *format, ...)
{
    if (checker_is_full(checker) || map_get_number(&checker->reported, address) != NO_ID)
        return;
    map_put_number(&checker->reported, address, checker->error_count++);
    va_list arguments;
    va_start(arguments, format);
    add_message(checker, SEVERITY_ERROR, address, move, arena_format_list(checker->arena, format, arguments));
    va_end(arguments);
}

void checker_warn(Checker *checker, uint32_t address, const Move *move, const char *message)
{
    if (checker->warning_count++ < REPORT_LIMIT)
        add_message(checker, SEVERITY_WARNING, address, move, message);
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
    if (check_each_instruction(&checker, checks_all_rules) && checks_all_rules) {
        Flow flow = flow_create(arena, program);
        check_control(&checker, &flow);
        check_pipelines(&checker, &flow);
        check_results(&checker, &flow);
        check_stores(&checker, &flow);
    }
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

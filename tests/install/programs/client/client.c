/* Uses every function of the C API: client MACHINE.adf PROGRAM.c. */
#include <stdio.h>
#include <stdlib.h>
#include <ttacc.h>

static int fail(char *error)
{
    fprintf(stderr, "%s\n", error);
    free(error);
    return 1;
}

int main(int count, char **arguments)
{
    char *error = NULL;
    ttacc_machine *base = ttacc_machine_load(arguments[1], &error);
    ttacc_machine *wider = base ? ttacc_machine_edit(base, "add-bus", &error) : NULL;
    ttacc_machine_free(base);
    const char *files[] = {arguments[count - 1], NULL}, *flags[] = {"-O2", NULL};
    ttacc_program *program = wider ? ttacc_compile(wider, files, flags, &error) : NULL;
    if (!program || !ttacc_machine_save(wider, "wider.adf", &error) || !ttacc_program_save(program, "client.tpef", &error))
        return fail(error);
    ttacc_run *whole = ttacc_simulate(program, 0, &error), *cut = ttacc_simulate(program, 10, &error);
    if (!whole || !cut)
        return fail(error);
    printf("%s %d %llu %zu %d %s", ttacc_version(), whole->outcome == TTACC_EXITED, (unsigned long long)whole->cycles,
           ttacc_program_instructions(program), cut->outcome == TTACC_CYCLE_LIMIT, whole->output);
    ttacc_run_free(whole);
    ttacc_run_free(cut);
    ttacc_program_free(program);
    ttacc_machine_free(wider);
    return 0;
}

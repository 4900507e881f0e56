/* tta module: checks an OSAL module and builds its plug-in, with no machine or program. */
#include "machine/osal.h"
#include "machine/osal/plugin.h"
#include "tools/tta/command.h"

#include <dlfcn.h>
#include <string.h>

/* What other commands would leave out with a warning is an error here. */
static void report_own_problems(const Diagnostics *found, const char *path, Diagnostics *diagnostics)
{
    ARRAY_EACH (problem, found->list)
        if (problem->place.file && strcmp(problem->place.file, path) == 0)
            diagnostics_error(diagnostics, problem->place, "%s", problem->message);
}

static int run(Invocation *invocation)
{
    const char *path = invocation->operands.items[0];
    Machine machine = {.path = path};
    Diagnostics found = {.arena = invocation->arena};
    osal_load_with_module(invocation->arena, &machine, path, &found);
    report_own_problems(&found, path, invocation->diagnostics);
    void *library = NULL;
    ARRAY_EACH (operation, machine.operations) {
        if (!operation->place.file || strcmp(operation->place.file, path) != 0)
            continue;
        if (operation->plugin_path && !library &&
            !(library = plugin_open(operation->plugin_path, invocation->diagnostics)))
            return STATUS_FAILURE;
        const char *behaviour = library && plugin_find(invocation->arena, library, operation->name)
                                    ? operation->plugin_path
                                : operation->dag_count ? "its DAG"
                                                       : "nothing";
        if (!option_is_given(invocation, "quiet"))
            printf("%s: simulated by %s\n", operation->name, behaviour);
    }
    if (library)
        dlclose(library);
    return STATUS_SUCCESS;
}

const Command module_command = {
    .summary = "check a module of operations, and build its plug-in",
    .usage = "[-q] MODULE.opp",
    .description =
        "Reports the faults of a module, its DAGs and its plug-in, and says what simulates each operation.\n"
        "The plug-in is loaded, so it runs with your rights.\n",
    .example = "  tta module video.opp\n",
    .options = (const CommandOption[]){{"quiet", 'q', NULL, "do not list the operations"}, {0}},
    .least_operands = 1,
    .most_operands = 1,
    .run = run,
};

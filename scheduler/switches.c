#include "scheduler/switches.h"

#include <string.h>

const char *scheduler_optimisation_name(uint32_t index)
{
    static const char *const names[] = {
#define OPTIMISATION(NAME, name) name,
#include "scheduler/optimisations.def"
#undef OPTIMISATION
    };
    return index < COUNT_OF(names) ? names[index] : NULL;
}

const char *scheduler_pass_name(uint32_t index)
{
    static const char *const names[] = {"cfg", "lower", "if-convert", "allocate", "regions", "schedule"};
    return index < COUNT_OF(names) ? names[index] : NULL;
}

static bool lists(StringArray names, const char *name)
{
    ARRAY_EACH (each, names)
        if (strcmp(*each, name) == 0)
            return true;
    return false;
}

uint32_t switches_for(const SchedulerOptions *options, const char *function)
{
    if (options->sequential ||
        (function && options->primary_functions.count && !lists(options->primary_functions, function)))
        return 0;
    uint32_t switches = 0;
    for (uint32_t index = 0; scheduler_optimisation_name(index); index++)
        switches |= lists(options->disabled, scheduler_optimisation_name(index)) ? 0 : 1U << index;
    return switches;
}

bool switches_print_after(const SchedulerOptions *options, Pass pass)
{
    return options->print_after && options->dump &&
           (strcmp(options->print_after, "all") == 0 ||
            strcmp(options->print_after, scheduler_pass_name(pass)) == 0);
}

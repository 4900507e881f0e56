#include "scheduler/module/switches.h"

#include <string.h>

const char *scheduler_optimisation_name(uint32_t index)
{
    static const char *const names[] = {
#define OPTIMISATION(NAME, name) name,
#include "scheduler/module/optimisations.def"
#undef OPTIMISATION
    };
    return index < COUNT_OF(names) ? names[index] : NULL;
}

static bool lists(StringArray names, const char *name)
{
    ARRAY_EACH (each, names)
        if (strcmp(*each, name) == 0)
            return true;
    return false;
}

bool switches_disable(const SchedulerOptions *options, const char *optimisation)
{
    return options->is_unoptimised || lists(options->disabled, optimisation);
}

Switches switches_enabled(const SchedulerOptions *options)
{
    Switches switches = 0;
    for (uint32_t index = 0; index < MACHINE_OPTIMISATION_COUNT; index++)
        switches |= (Switches)!switches_disable(options, scheduler_optimisation_name(index)) << index;
    return switches;
}

Switches switches_for(const SchedulerOptions *options, const char *function)
{
    bool is_secondary =
        function && options->primary_functions.count && !lists(options->primary_functions, function);
    return options->sequential || is_secondary ? 0 : switches_enabled(options);
}

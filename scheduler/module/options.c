#include "scheduler/module/options.h"

#include <string.h>

bool options_print_after(const SchedulerOptions *options, const char *pass)
{
    return options->print_after && options->dump &&
           (!strcmp(options->print_after, "all") || !strcmp(options->print_after, pass));
}

void options_remark_emulation(const SchedulerOptions *options, Diagnostics *diagnostics, Place place,
                              const char *operation, const char *means)
{
    if (!options->wants_remarks || !place.line)
        return;
    ARRAY_EACH (made, diagnostics->list)
        if (made->place.line == place.line && !strcmp(made->place.file, place.file) &&
            strstr(made->message, means))
            return;
    diagnostics_add(diagnostics, SEVERITY_REMARK, place, "%s is emulated by %s", operation, means);
}

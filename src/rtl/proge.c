#include "rtl/proge.h"

enum { PROGE_DELAY_SLOTS = 3, PROGE_GUARD_LATENCY_LIMIT = 1 };

bool proge_check_machine(const Machine *machine, Diagnostics *diagnostics)
{
    Place place = {machine->path, 0};
    const Unit *control = &machine->units.items[machine->control_unit];
    uint32_t earlier_errors = diagnostics->error_count;
    if (machine->delay_slots != PROGE_DELAY_SLOTS)
        diagnostics_error(
            diagnostics, place,
            "ProGe takes only %d delay slots, not %u; use the edit 'set-control delay-slots=%d'",
            PROGE_DELAY_SLOTS, machine->delay_slots, PROGE_DELAY_SLOTS);
    if (machine->guard_latency_cycles > PROGE_GUARD_LATENCY_LIMIT)
        diagnostics_error(
            diagnostics, place,
            "ProGe takes only a guard latency of 0 or 1, not %u; use the edit 'set-control guard-latency=1'",
            machine->guard_latency_cycles);
    ARRAY_EACH (timing, control->operations) {
        const char *name = machine->operations.items[timing->operation].name;
        if (timing->operation != OPERATION_JUMP && timing->operation != OPERATION_CALL)
            diagnostics_error(diagnostics, place,
                              "ProGe takes only 'jump' and 'call' in the control unit, not '%s'; use the "
                              "edit 'remove-operation %s %s'",
                              name, control->name, name);
    }
    return diagnostics->error_count == earlier_errors;
}

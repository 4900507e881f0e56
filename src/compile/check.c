/* Whether a machine can run C. */
#include "compile/compile.h"

bool compile_check_machine(const Machine *machine, Diagnostics *diagnostics)
{
    Place place = {machine->path, 0};
    SpaceId space = machine_data_space(machine, 0);
    if (machine->is_operation_triggered)
        return diagnostics_error(
            diagnostics, place,
            "this machine is operation-triggered; C is compiled only for transport triggered ones");
    if (machine->word_bits == 64 && !machine->little_endian)
        return diagnostics_error(diagnostics, place,
                                 "C needs a 64-bit machine to be little-endian; add <little-endian/>");
    if (space == NO_ID)
        return diagnostics_error(diagnostics, place,
                                 "C needs a default address space for data; give one the numerical id 0");
    if (machine->spaces.items[space].mau_bits != 8)
        return diagnostics_error(diagnostics, place,
                                 "C needs address space '%s' to hold bytes; set its width to 8",
                                 machine->spaces.items[space].name);
    return scheduler_check_machine(machine, diagnostics);
}

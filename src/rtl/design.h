/* The files of a design: core/ for the Verilog of a core, bench/ for its test bench, and images/ for the
 * program that the bench runs. The bench does not depend on the program. */
#ifndef RTL_DESIGN_H
#define RTL_DESIGN_H
#include "program/image/image.h"
#include "rtl/core/core.h"

typedef struct {
    const char *path; /* in the design's folder */
    Text text;
    bool is_skeleton; /* for the user to fill in, so it replaces no file */
} DesignFile;

typedef struct {
    Arena *arena;
    ARRAY(DesignFile *) files;
} RtlDesign;

/* An empty file; one of Verilog starts with the line that marks it as ours. */
Text *design_add(RtlDesign *design, const char *path);
/* A file that travels inside the library, by its name in src/rtl/verilog/. */
void design_add_fixed(RtlDesign *design, const char *folder, const char *name);
/* Once for a core. Warns of each skeleton. */
bool design_add_core(RtlDesign *design, const Core *core, Diagnostics *diagnostics);
/* bench.c. After `design_add_core`, which gives the core's nets their names. */
void design_add_bench(RtlDesign *design, const Core *core);
/* images.c */
bool design_add_program(RtlDesign *design, const Core *core, const Program *program,
                        Diagnostics *diagnostics);
/* chip.c: chip/ has the top tta_chip, which runs that program in an FPGA. */
bool design_add_chip(RtlDesign *design, const Core *core, const Program *program, double clock_megahertz,
                     Diagnostics *diagnostics);
/* The name by which the bench and its files know a space or a unit. */
const char *bench_space_name(Arena *arena, const Machine *machine, SpaceId space);
const char *bench_unit_name(const Core *core, UnitId unit);

/* Also removes the Verilog that an earlier design of ours left in the same folders. */
bool design_save(const RtlDesign *design, const char *folder, Diagnostics *diagnostics);
/* The paths of the Verilog files that start with `prefix`. */
void design_list_verilog(const RtlDesign *design, const char *prefix, StringArray *paths);
#endif

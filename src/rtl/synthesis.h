/* The area and the clock period of a core, as synthesis finds them. */
#ifndef RTL_SYNTHESIS_H
#define RTL_SYNTHESIS_H
#include "rtl/design.h"

#define SYNTHESIS_USUAL_LIBERTY "/usr/share/qflow/tech/osu018/osu018_stdcells.lib"
enum { SYNTHESIS_USUAL_GATE_AREA = 24 }; /* of a two-input NAND gate in that library */

typedef struct {
    const char *kind; /* "unit", "file", "interconnect", "decoder" or "fetch" */
    const char *name; /* of a unit or file; else "" */
    double area;
} PartArea;

typedef struct {
    double area, period_ns;
    ARRAY(PartArea) parts; /* they add up to the core's area */
    /* The critical path: its two registers, and between them the parts and buses on a way from one to the
     * other. */
    StringArray path;
    uint32_t logic_cells, logic_cell_limit, ram_blocks,
        ram_block_limit; /* of an FPGA, with all around the core */
} Synthesis;

typedef struct {
    const Core *core;
    const RtlDesign *design; /* which is saved in the folder */
    const char *folder;      /* where the tools run */
    bool wants_parts;        /* which takes a second run, with the parts kept apart */
    Diagnostics *diagnostics;
} SynthesisJob;

/* synthesis_cells.c: with Yosys and OpenSTA, for the cells of a Liberty file and in its unit of area. */
bool synthesise_cells(const SynthesisJob *job, const char *liberty_path, Synthesis *result);

typedef struct {
    const char *device, *package; /* as nextpnr-ice40 names them */
    const char *pins_path;        /* a PCF file, or NULL */
    double clock_megahertz;
} Ice40;

/* synthesis_ice40.c: with Yosys, nextpnr and IceStorm, down to tta_chip.bin. The design has a chip (chip.h).
 * Area is in lookup tables. */
bool synthesise_ice40(const SynthesisJob *job, const Ice40 *target, Synthesis *result);

/* synthesis.c: what the two share. */
/* Runs Yosys on the Verilog under these folders of the design, and returns the file `report` that the
 * commands write. With `keeps_parts`, flattening spares the parts of the core. Returns NULL after an error.
 */
const char *synthesis_run_yosys(const SynthesisJob *job, const char *other_folder, bool keeps_parts,
                                const char *commands);
/* The number after `key` in a report, from `start` on; 0 if there is none. */
double synthesis_number(const char *start, const char *key);
/* Shares the area out as the figures after `key` in Yosys's statistics of each part do. */
void synthesis_share_area(const SynthesisJob *job, const char *statistics, const char *key,
                          Synthesis *result);
/* From the names that Yosys has left to two registers' outputs, such as "fu_ALU.in2_held[3]". */
void synthesis_describe_path(const SynthesisJob *job, const char *first, const char *last, Synthesis *result);
#endif

/* What `tta rtl`, `tta synth` and `tta cost` share: the options of a core, and its design. */
#ifndef TOOLS_TTA_CORE_OPTIONS_H
#define TOOLS_TTA_CORE_OPTIONS_H
#include "rtl/design.h"
#include "tools/tta/command.h"

// clang-format off
#define CORE_OPTIONS                                                                          \
    {"compress", 0, NULL, "decompress instructions by a dictionary of the program's"},        \
    {"loop-buffer", 0, "N", "fetch a loop of up to N instructions only once; a power of two"}
// clang-format on

typedef struct {
    const Program *program; /* of the operand, or NULL */
    const Core *core;
    RtlDesign design; /* the core, and with a program, the bench and the images */
} Hardware;

/* Each returns the exit status. */
int option_core(Invocation *invocation, CoreOptions *options, const Program **program);
int option_hardware(Invocation *invocation, Hardware *hardware);
#endif

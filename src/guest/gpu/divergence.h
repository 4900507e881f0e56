/* Which values of a work-item's function can differ between the lanes that reach an instruction together. */
#ifndef GUEST_GPU_DIVERGENCE_H
#define GUEST_GPU_DIVERGENCE_H
#include "guest/gpu/body.h"

typedef struct Divergence Divergence;
typedef bool (*InstructionTest)(IrValue instruction);

/* Private memory and the sources differ between lanes. An exempt instruction never does. */
const Divergence *divergence_find(Arena *arena, const Body *body, InstructionTest is_source,
                                  InstructionTest is_exempt);
/* Whether the value may differ where the instruction `user` is. */
bool divergence_at(const Divergence *divergence, IrValue value, IrValue user);
#endif

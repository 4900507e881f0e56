/* The work-items of a GPU kernel, side by side in the lanes of the machine's vectors. */
#ifndef COMPILE_LOCKSTEP_LOCKSTEP_H
#define COMPILE_LOCKSTEP_LOCKSTEP_H
#include "compile/compilation.h"

/* lockstep.c. Before any other optimisation, while the loops are as the guest made them. */
void widen_work_items(Compilation *compilation);
/* expand.c. Just before lower_vectors(): spells out what that would leave to scalars. Outside the
 * functions that were widened, only operations on floats. */
void expand_lane_operations(Compilation *compilation, IrValue function);
#endif

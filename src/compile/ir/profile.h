/* Profiles, as the passes on IR read them. */
#ifndef COMPILE_IR_PROFILE_H
#define COMPILE_IR_PROFILE_H
#include "compile/compilation.h"
#include "shim/sites.h"

/* Gives each branch a site, by which a profile of this program will know it. With --profile-use, it also
 * weighs the branches that the profile has counted. It must run before anything that a profile steers. */
void read_profile(Compilation *compilation);
/* How often the profile saw the function, or the one that it is a copy of, called; negative if unknown. */
double measured_calls(IrValue function);
SourceEdges name_source_edges(Arena *arena, const ShimSiteEdge edges[2]);
#endif

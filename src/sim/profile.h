/* Where the cycles of a run went. Each function appends to `text`, and uses its arena for its work. */
#ifndef SIM_PROFILE_H
#define SIM_PROFILE_H
#include "sim/statistics.h"

/* On a guarded move that stands for a branch of the source. The payload is text that names the branch. */
enum { ANNOTATION_PROFILE_SITE = 0x7A0001 };

/* Tables of cycles by function, by block and, if the program has them, by source line; the largest first. */
void profile_format_report(const Program *program, const Statistics *statistics, Text *text);
/* Each instruction with the times that it ran, and that its jump was taken. Leaves out functions that never
 * ran. */
void profile_format_listing(const Program *program, const Statistics *statistics, Text *text);
/* The JSON document that `ttacc --profile-use` reads. */
void profile_format_json(const Program *program, const Statistics *statistics, Text *text);
#endif

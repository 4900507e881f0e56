/* Turns hot blocks into code for the host, and runs them. Whatever is not translated is interpreted. */
#ifndef SIM_TRANSLATOR_TRANSLATOR_H
#define SIM_TRANSLATOR_TRANSLATOR_H
#include "sim/engine/engine.h"
#include "sim/translator/region.h"

typedef struct Translator Translator;

/* Leaves the simulator's `translator` NULL if its options call for none. */
bool translator_open(Simulator *simulator, Diagnostics *diagnostics);
/* Waits for a translation that is under way. Accepts NULL. */
void translator_close(Translator *translator);
/* In place of closing, just before the process ends: it does not wait. Accepts NULL. */
void translator_abandon(Translator *translator);
/* Whether the other thread has a translation still to finish. Accepts NULL. */
bool translator_is_working(const Translator *translator);
/* As `interpret`, but it may return with budget left, after at least one block. */
Block *translator_run(Translator *translator, Block *block);

/* Claims the hottest blocks that have run at least `least_count` times, `seed` (which may be NULL) among
 * them. Returns NULL if there is none. */
Region *region_select(Simulator *simulator, Block *seed, uint64_t least_count);
/* The hottest blocks that have been translated already, to be translated again as one. NULL if there is none.
 */
Region *region_merge(Simulator *simulator);
#endif

/* The passes on machine IR. passes.c holds their table. */
#ifndef SCHEDULER_PASSES_H
#define SCHEDULER_PASSES_H
#include "scheduler/module/function.h"

typedef enum {
    STAGE_SELECT,  /* once for each function, before the call graph is known */
    STAGE_PREPARE, /* for each attempt at a function, once its callees are scheduled */
    STAGE_PLACE,   /* for each region of that attempt */
    STAGE_FINISH,  /* for the attempt that succeeded */
} Stage;

/* Each runs the stage's passes in order, until one reports an error to the function. After each pass it
 * verifies the machine IR if the backend asks for that, and adds to the function's dump if the options do. */
void passes_run(Function *function, Stage stage);
void passes_place(Region *region);
/* The same for the one pass of that name, whatever its switch says. Returns false if there is no such pass of
 * STAGE_SELECT or STAGE_PREPARE. */
bool passes_run_named(Function *function, const char *name);
#endif

/* Which SSA values are live where, and how far away their next use is. */
#ifndef CFG_LIVENESS_H
#define CFG_LIVENESS_H
#include "cfg/cfg.h"

/* Passing a call and leaving a loop count as many steps, so that whatever is used before them is nearer. */
enum { CALL_DISTANCE = 1000, LOOP_EXIT_DISTANCE = 1000000, NEVER_USED = INT32_MAX };

typedef struct {
    uint32_t value;
    int32_t distance; /* in steps */
} LiveValue;
typedef ARRAY(LiveValue) LiveArray;

/* Both are by node, and each list is by rising value. A node's used parameters are live on its entry, and the
 * arguments of its edges on its exit. */
typedef struct {
    LiveArray *on_entry, *on_exit;
} Liveness;

Liveness liveness_find(Arena *arena, const Cfg *cfg);
/* NULL if the value is not in the list. */
LiveValue *live_find(LiveArray list, uint32_t value);
#endif

/* The places of globals, fixed frames and spill slots. All but the heap's start are known
 * before scheduling. */
#ifndef SCHEDULER_MODULE_DATA_LAYOUT_H
#define SCHEDULER_MODULE_DATA_LAYOUT_H
#include "scheduler/module/function.h"

/* Sets `data`, and each function's `frame_start` and `frame_end`. */
bool data_lay_out(Arena *arena, Backend *backend, Diagnostics *diagnostics);
/* Of a slot of a function with a fixed frame, counted from the first of the whole program. */
uint64_t data_slot_address(const Backend *backend, uint32_t slot);
/* Once every function is scheduled: places the heap and checks that all fits. Returns the default space's end
 * in `end`. */
bool data_finish(Backend *backend, uint64_t *end, Diagnostics *diagnostics);
/* Offsets of the frame's objects from `start` on, and their end. `offsets` may be NULL. */
uint64_t data_place_objects(const Cfg *cfg, uint64_t start, uint64_t *offsets);
#endif

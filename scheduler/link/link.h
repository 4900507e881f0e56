/* From scheduled regions and laid-out data to a program. */
#ifndef SCHEDULER_LINK_LINK_H
#define SCHEDULER_LINK_LINK_H
#include "scheduler/module/function.h"

/* In link/keep.c. Copies to the arena all that outlives the function's scheduling: its messages, and of each
 * region the head, the instructions and the fix-ups. The program will point there. */
void link_keep_function(Arena *arena, Function *function);
/* Gives every region its address, the entry's first. Returns the number of instructions. */
uint32_t link_place_code(Backend *backend);
/* Of placed code of that size: the least N such that every relative jump goes by -N to N - 1. */
uint64_t link_relative_reach(const Backend *backend, uint32_t size);
/* `data_end` is that of data_finish(). */
void link_build_program(Arena *arena, const Backend *backend, uint64_t data_end, Program *program);
/* In link/map.c. */
void link_print_map(const Backend *backend, const Program *program, uint64_t data_end, Text *text);
/* Returns false, with an error, if the stack has a known depth and that does not fit above the data. */
bool link_check_stack(const Backend *backend, uint64_t data_end, Diagnostics *diagnostics);
#endif

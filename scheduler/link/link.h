/* From scheduled regions and laid-out data to a program. */
#ifndef SCHEDULER_LINK_LINK_H
#define SCHEDULER_LINK_LINK_H
#include "scheduler/function.h"

/* Fills the idle delay slots of the function's jumps with the first instructions of their destinations. */
void link_fill_delay_slots(Function *function);
/* Gives every region its address, the entry's first. Returns the number of instructions. */
uint32_t link_place_code(Compilation *compilation);
/* `data_end` is that of data_finish(). */
void link_build_program(Arena *arena, const Compilation *compilation, uint64_t data_end, Program *program);
/* In link/map.c. */
void link_print_map(const Compilation *compilation, const Program *program, uint64_t data_end, Text *text);
/* The most stack that the program can use; `is_bounded` is false if recursion or alloca may add to it. */
uint64_t link_deepest_stack(const Compilation *compilation, bool *is_bounded);
#endif

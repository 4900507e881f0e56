/* From a board to instructions. */
#ifndef SCHEDULER_PLACE_EMIT_H
#define SCHEDULER_PLACE_EMIT_H
#include "scheduler/place/board.h"

/* Adds so many empty instructions to the region's code. Returns the index of the first. */
uint32_t emit_instructions(Region *region, uint32_t count);
/* `jump` is the instruction of the jump that a late value belongs to; `destination`, unless
 * OPERAND_UNDEFINED, replaces that jump's. */
void emit_transport(Region *region, const Board *board, const Transport *transport, uint32_t index,
                    uint32_t jump, Operand destination);
/* Counts the delay slots of the jump in that instruction, once they are emitted. */
void emit_count_delay_slots(Region *region, uint32_t jump);
/* Appends the schedule of a piece that is no loop. */
void emit_straight(Region *region, const Board *board);
/* Appends inline assembly, or reports what is wrong with it. */
void emit_assembly(Region *region, const Step *step);
#endif

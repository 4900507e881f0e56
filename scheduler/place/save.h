/* Choosing the register in which a value waits for its later uses. */
#ifndef SCHEDULER_PLACE_SAVE_H
#define SCHEDULER_PLACE_SAVE_H
#include "scheduler/place/board.h"

/* Makes a register the value's keeper, other than the one that is now. */
bool save_value(Board *board, ValueId id);
/* The value's commit if the value may go to its register now; else NULL. */
const Task *save_home(const Board *board, ValueId value);
/* A register of the file in which a keeper can begin in that cycle, or NO_ID. */
RegisterId save_register(const Board *board, FileId file, int32_t cycle);
/* Sets the files that hold words in the order in which they suit the value. Returns their number. */
uint32_t save_rank_files(const Board *board, ValueId value, FileId *files);
#endif

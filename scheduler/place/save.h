/* Choosing the register in which a value waits for its later uses. */
#ifndef SCHEDULER_PLACE_SAVE_H
#define SCHEDULER_PLACE_SAVE_H
#include "scheduler/place/reservation_table.h"

/* Makes a register the value's open range, other than the one that is now. */
bool save_value(ReservationTable *table, ValueId id);
/* The value's commit if the value may go to its register now; else NULL. */
const Vertex *save_home(const ReservationTable *table, ValueId value);
/* A register of the file in which an open range can begin in that cycle, or NO_ID. */
RegisterId save_register(const ReservationTable *table, FileId file, int32_t cycle);
/* Sets the files that hold words in the order in which they suit the value. Returns their number. */
uint32_t save_rank_files(const ReservationTable *table, ValueId value, FileId *files);
#endif

/* From a module of machine functions to a scheduled program. */
#ifndef SCHEDULER_SCHEDULER_H
#define SCHEDULER_SCHEDULER_H
#include "cfg/module.h"
#include "program/program.h"
#include "scheduler/module/options.h"

typedef struct Target Target;

typedef enum {
    SCHEDULE_DONE,
    SCHEDULE_CODE_TOO_LARGE, /* reported as an error; smaller input may fit */
    SCHEDULE_DATA_TOO_LARGE, /* the same */
    SCHEDULE_FAILED,
} ScheduleStatus;

/* Replaces the body of that function, as the builder made it, by one in the module's arena that suits the
 * machine. It may add to the module's `missing_routines`. Returns false after an error. */
bool scheduler_select(const Target *target, MachineModule *module, uint32_t id,
                      const SchedulerOptions *options, Diagnostics *diagnostics);

/* Schedules what the entry and the globals reach. The machine has passed scheduler_check_machine(). */
ScheduleStatus scheduler_run(Arena *arena, const Machine *machine, MachineModule *module,
                             const SchedulerOptions *options, Program *program, Diagnostics *diagnostics);

/* Whether the machine has the registers, routes, immediates and control that compiled code needs. If not,
 * an error for each lack says what to add. */
bool scheduler_check_machine(const Machine *machine, Diagnostics *diagnostics);
#endif

/* Measures machines on one set of programs. What the programs do on the base machine is what they must do on
 * every other. Reports, pruning and exploration all stand on this. */
#ifndef EXPLORE_STUDY_H
#define EXPLORE_STUDY_H
#include "explore/cost.h"
#include "explore/store.h"
#include "suite/suite.h"

typedef struct {
    const char *status;  /* "ok", "wrong-output", or the name of a JobStatus */
    const char *message; /* "" if it is ok */
    bool is_ok;
    bool is_unexpected;    /* a failure that no lack of the machine explains */
    uint64_t cycles;       /* summed over the programs */
    uint64_t instructions; /* of the largest program */
    double area, energy;
    Cost cost;
    Usage executed, written;
    EmulationArray emulations;
    const JobResult *results; /* by program */
} Measurement;

typedef struct {
    ProgramCodeArray codes;
    ARRAY(const SuiteProgram *) expectations; /* by program: what its suite says that it must do, or NULL */
    const CostModel *model;
    Runner runner;
    Store *store;     /* may be NULL */
    Measurement base; /* set by study_begin() */
} Study;

/* Measures the base machine. A program that fails on it, or differs there from its reference, is an error. */
bool study_begin(Arena *arena, Study *study, const Adf *base, Diagnostics *diagnostics);
/* A machine on which a program fails is a measurement too. Returns false only if the jobs could not be run.
 */
bool study_measure(Arena *arena, const Study *study, const Adf *adfs, uint32_t count,
                   Measurement *measurements, Diagnostics *diagnostics);
/* Whether every program is bitcode, and so can be built for other machines. If not, reports why. */
bool study_check_portable(const Study *study, Diagnostics *diagnostics);
#endif

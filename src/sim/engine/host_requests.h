/* Serves the C library's requests for files, arguments and the cycle count: see runtime/libc/host_protocol.h.
 */
#ifndef SIM_ENGINE_HOST_REQUESTS_H
#define SIM_ENGINE_HOST_REQUESTS_H
#include "sim/engine/engine.h"

/* Sets the simulator's `requests` and `request_address`. Needs its memories. */
bool requests_open(Simulator *simulator, Diagnostics *diagnostics);
/* Accepts a simulator whose requests are not, or only partly, open. */
void requests_close(Simulator *simulator);
/* After the instruction at `request_address`, when `cycles` have run. */
void requests_serve(Simulator *simulator, uint64_t cycles);

/* What a request has written into the memory of `space`, whose MAUs are bytes. */
typedef struct {
    SpaceId space;
    struct {
        uint64_t address, size_bytes;
    } ranges[2]; /* the mailbox, and a buffer */
} HostAnswer;

/* Of the last request; before the first, only the space is set. Needs a `request_address`. */
const HostAnswer *requests_last_answer(const Simulator *simulator);
#endif

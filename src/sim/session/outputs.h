/* The files that a session writes. Each function that returns false has added an error. */
#ifndef SIM_SESSION_OUTPUTS_H
#define SIM_SESSION_OUTPUTS_H
#include "sim/session/session.h"

/* The files that the session has read, which no output may overwrite. */
StringArray session_inputs(const Session *session);
bool outputs_check(const Session *session);
/* Those that are wanted and not yet open. */
bool traces_open(Session *session);
bool traces_close(Session *session);
bool reports_write(Session *session);
#endif

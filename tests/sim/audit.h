/* Reads the daemon's database through a connection of its own, so that it sees only what has been
 * committed, and holds it against the truth. */
#pragma once

#include "tests/sim/site.h"

struct intended {
    int64_t seq, tries;
    int policy;
    enum rule rule;
};

/* Whether an open intent for this job is on disk, with its policy's values and evidence. */
bool audit_intent(const struct job_facts *job, const char *action, struct intended *row);
/* The scheduler has ended these tasks of a range, or with 0 this job, on the action's request. */
void audit_killed(int64_t seq, const struct part *part, unsigned tasks);
/* Checks the endings that have been written since the last call. */
void audit_endings(void);
/* Once the queue is empty and the daemon has stopped: nothing is left open, and all is recorded. */
void audit_close(void);

/* One stored job's history, and what came of its wait.
 * A range of an array's tasks never starts itself: its tasks leave it for records of their own. So
 * a range went on to start for as long as tasks that did were still leaving it. */
#pragma once

#include "common/keys.h"
#include "daemon/insight/timeline.h"

enum { PENDING_RULES = KEY_MAX_PENDING + 1 };

struct trace {
    const struct stored_job *job;
    const struct timeline *line;
    const struct step *steps; /* a range that is used up ends in a step of its own */
    size_t count;
    /* The last change that shows a start, and one that led to completion; else 0. */
    int64_t started_seq, completed_seq;
    int64_t started_clock; /* or -1 */
};

/* Fills in all but `job` and `line`. The steps last until the next call. */
void trace_read(struct trace *trace, struct db *db, struct past *past);

static inline bool trace_is_pending(const struct trace *trace)
{
    return trace->steps[trace->count - 1].change.state == STATE_PENDING;
}

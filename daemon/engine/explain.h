/* Sentences about jobs, for people. */
#pragma once

#include "daemon/engine/job.h"

/* The exit statuses of `qwarden wait`. */
enum ending {
    ENDING_COMPLETED = 0,
    ENDING_FAILED = 1,
    ENDING_OURS_PENDING = 10,
    ENDING_OURS_RUNNING = 11,
    ENDING_TIMEOUT = 12,
    ENDING_INTERRUPTED = 13,
    ENDING_CANCELLED = 14,
    ENDING_LOST = 15,
    ENDING_NONE = 124,
};

enum ending explain_exit(const struct job *job);
/* Appends one sentence on where the job stands, or how it ended. */
void explain_job(struct buffer *out, const struct job *job);
/* Appends "policy P (RULE LIMIT): what happened. Evidence." */
void explain_ruling(struct buffer *out, const struct job *job, const struct ruling *ruling);
const char *explain_evidence(const struct job *job, const struct ruling *ruling);

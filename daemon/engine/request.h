/* Writes the requests that name jobs. Start with {0}. */
#pragma once

#include "daemon/engine/job.h"

/* `intent` is a time, or 0. */
void request_add_job(struct buffer *jobs, const struct job *job, int64_t intent);
void request_add_unseen(struct buffer *jobs, const char *id, int64_t uid, const char *user,
                        int64_t after);
/* The line, for the caller to free; nullptr if there is no job, so that no list is ever empty.
 * `signal` may be nullptr. */
char *request_finish(struct buffer *jobs, const char *op, const char *signal);

/* Remembers the jobs that the daemon has been told of, and writes the lines for what changed. */
#pragma once

#include "common/job.h"

/* Starts a poll. `full` forgets everything. */
void diff_begin(bool full);
/* False if this poll has had that id already. */
bool diff_job(struct buffer *out, const struct job_facts *facts, const struct job_why *why);
/* Ends a poll, and returns the number of jobs listed. */
size_t diff_end(struct buffer *out, bool unchanged);
/* Writes a job outside a poll; the next poll then sends it whole. */
void diff_bypass(struct buffer *out, const struct job_facts *facts, const struct job_why *why);

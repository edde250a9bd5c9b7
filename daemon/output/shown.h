/* What a job's output showed, as members of an open object. Any thread may call these. */
#pragma once

#include "common/buffer.h"
#include "daemon/api/people.h"
#include "daemon/store/runs.h"

/* Whether lines of this owner's files may be shown: to the owner and root, not to other admins. */
bool caller_reads_files(const struct caller *caller, int64_t uid, const char *user);
/* `fatal_lines`, which is empty unless `allowed`. An `attempt` of 0 means all. */
void shown_lines(struct buffer *out, struct db *db, int64_t job, int64_t attempt, bool allowed);
/* `run`, which is null for a job with no steps. Returns the run's kind, or 0. */
int64_t shown_run(struct buffer *out, struct db *db, int64_t job);

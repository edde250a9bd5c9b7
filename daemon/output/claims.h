/* Which jobs write to which files, so that one job's lines never condemn another. A key is a path,
 * or a reader's name for an inode. Times are on the wall, in milliseconds. */
#pragma once

#include "daemon/engine/cluster.h"

/* Notes that the job may have written to the file up to its end, or else to the last poll. */
void claims_add(const char *key, const struct job *job);
/* Whether another job is writing to it, or may have done after `since`. */
bool claims_shared(const char *key, const struct job *job, int64_t since);
/* Forgets those that ended before this time. */
void claims_expire(int64_t before);

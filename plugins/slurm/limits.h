/* Holds a limit's reason code against the limit itself. The code alone cannot tell a job that is
 * too big from one that waits its turn, and it stays for a while after the limit is raised. */
#pragma once

#include "plugins/slurm/reasons.h"
#include "plugins/slurm/site.h"
#include "plugins/slurm/sjob.h"

struct finding {
    enum {
        FOUND_NOTHING,  /* this limit cannot be checked here */
        FOUND_OUTAGE,   /* it could, but accounting does not answer */
        FOUND_WITHIN,   /* the job alone is within it, or it is gone */
        FOUND_CLOSED,   /* it is 0 */
        FOUND_EXCEEDED, /* the job alone is outside it */
    } kind;
    const char *evidence; /* for the last two */
};

/* Loads the limits that these jobs' reasons name, unless it has recent ones and not `afresh`. */
void limits_begin(const struct joblist *list, const char *cluster, bool afresh);
/* `partition` may be nullptr. The text lasts until limits_begin. */
struct finding limits_check(const struct sjob *job, const struct reason *reason,
                            const struct partition *partition);

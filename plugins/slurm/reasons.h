/* Slurm's reason codes from 22.05 to 26.05, by name, since numbers get reused. What a code says by
 * itself is only the start of a verdict: codes go stale, and show one partition of several. */
#pragma once

#include "common/job.h"

/* How a code is held against the cluster's records. */
enum reason_kind {
    REASON_PLAIN,
    REASON_ENDING,    /* it says how a run ended */
    REASON_WHOLE_JOB, /* Slurm does not try the job in any partition */
    REASON_PARTITION_STATE,
    REASON_PARTITION_TIME,
    REASON_PARTITION_NODES,
    REASON_PARTITION_QOS,
    REASON_PARTITION_ACCOUNT,
    REASON_PARTITION_OTHER,
    REASON_LIMIT,
};

enum limit_scope {
    LIMIT_OTHER,
    LIMIT_WALL,
    LIMIT_PER_JOB,
    LIMIT_PER_NODE,
    LIMIT_MINIMUM,
    LIMIT_JOB_MINUTES,
    LIMIT_GROUP,
    LIMIT_PER_USER,
    LIMIT_PER_ACCOUNT,
    LIMIT_GROUP_RUN_MINUTES,
    LIMIT_USER_RUN_MINUTES,
    LIMIT_ACCOUNT_RUN_MINUTES,
    LIMIT_GROUP_JOBS,
    LIMIT_USER_JOBS,
    LIMIT_ACCOUNT_JOBS,
};

struct reason {
    const char *name;
    enum verdict verdict;
    enum reason_kind kind;
    const char *evidence;
    /* For REASON_LIMIT. `tres` is `cpu`, `gres` and so on, or nullptr. */
    enum limit_scope scope;
    bool of_association;
    const char *tres;
};

/* Comes first, and visits every name. */
void reasons_init(void (*visit)(const char *name));
/* A code that is not known is `queued`. */
const struct reason *reason_find(const char *name);

/* Goes through a cluster's jobs after a good poll: reports, warns, and picks those to act on. */
#pragma once

#include "daemon/engine/cluster.h"

/* The most that one cycle acts on; the rest follow at the next polls. */
enum { BATCH_MAX = 100 };

/* Jobs that are due for the same kind of action. They are named, since they may leave the table. */
struct batch {
    enum action_kind kind;
    char *signal;
    size_t count;
    struct pick {
        char *id;
        int64_t number;
        int slot;
        const struct policy *policy; /* only to compare: it may have been freed */
        bool answered;
    } picks[BATCH_MAX];
};

void judge_cluster(struct cluster *cluster, struct batch *batch);
/* The job's ruling for a slot, if that rule is still set. */
bool judge_again(const struct job *job, int slot, struct ruling *ruling);
/* What must be sent next under a ruling: its signal comes before its action. */
enum action_kind judge_next_step(const struct job *job, const struct ruling *ruling);
void batch_clear(struct batch *batch);

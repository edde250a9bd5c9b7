/* What the engine needs of the world. The daemon supplies these, and so does the simulation. */
#pragma once

#include "daemon/engine/cluster.h"

/* Milliseconds. */
int64_t outside_monotonic(void);
int64_t outside_wall(void);

/* Sends the plugin a line. Later, its answer goes to cycle_line, or its end to cycle_lost. */
void outside_ask(struct cluster *cluster, const char *request);
/* What a poll brought is on disk. */
void outside_saved(struct cluster *cluster);
/* The cycle is over, and the next may be started. */
void outside_idle(struct cluster *cluster);

/* Reads the running jobs' output, then calls cycle_output_read, at once or within a bounded time.
 */
void output_read(struct cluster *cluster);
/* Valid until the loop's next turn; nullptr if this side's rules read nothing. */
const struct output_facts *output_facts(const struct job *job, enum side side);
/* The job, whose `output` is not nullptr, is about to be freed. */
void output_forget(struct job *job);
/* Runs the policy's `before_action`, then calls docket_prepared within a bounded time, come what
 * may, and never before this call has returned. */
void output_prepare(const struct job *job, const struct ruling *ruling);

enum notice_kind { NOTICE_WARNING, NOTICE_ACTION, NOTICE_FINDING, NOTICE_BREAKER, NOTICE_STALE };

/* Its text lasts for the call only. */
struct notice {
    enum notice_kind kind;
    const struct cluster *cluster;
    const struct job *job;     /* nullptr for a breaker or a stale cluster */
    const char *policy, *rule; /* nullptr where there is none */
    const char *outcome;       /* of an action */
    const char *text;
    const char *receipt; /* of a warning: hand it to docket_delivered once it is delivered */
};

/* Queues a notice, in the same transaction as its cause. */
void notice_post(const struct notice *notice);

/* Counts each policy's actions on a cluster over the last hour of observed time, and stops them
 * all, until an admin approves, when there would be too many. A unit is a job's family number,
 * so an array counts once, and two jobs that had the same id count twice. */
#pragma once

#include "daemon/engine/cluster.h"

/* One that has tripped. */
struct breaker {
    char *policy;
    int64_t time;
    struct breaker *next;
};

/* Actions an hour; INT64_MAX for no limit. */
int64_t breaker_limit(const struct policy *policy);
void breaker_count(struct cluster *cluster, const char *policy, int64_t unit, int64_t clock);
/* Trips the breaker if acting on these units too would pass the policy's limit, and says whether
 * it did. It sorts `units`, which may repeat. */
bool breaker_guard(struct cluster *cluster, const struct policy *policy, int64_t *units,
                   size_t count);
/* How many differ; it sorts them. */
size_t breaker_distinct(int64_t *units, size_t count);

struct breaker *breaker_find(const struct cluster *cluster, const char *policy);
/* Puts a tripped one back at start-up. */
void breaker_restore(struct cluster *cluster, const char *policy, int64_t time);
/* Frees it, and starts the policy's hour anew. */
void breaker_reset(struct cluster *cluster, struct breaker *breaker);
void breaker_clear(struct cluster *cluster);

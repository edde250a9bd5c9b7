/* One cluster: its table of jobs, and its counter of observed time. */
#pragma once

#include "daemon/engine/engine.h"
#include "daemon/engine/job.h"

struct cluster {
    struct engine *engine;
    char *name;
    /* nullptr for a cluster that only the database knows: it is not polled, and its jobs stand. */
    const struct cluster_config *config;
    struct cluster *next;

    struct job *jobs; /* by id, oldest first */
    struct family *families;
    struct absence *absences;
    size_t listed;
    struct shared_plan *plans;
    const struct job_why *whys[256]; /* recent ones, for jobs to share */

    int64_t clock; /* observed time, in milliseconds */
    struct outages outages;
    int64_t polls; /* counts good polls, and skips a number wherever they were not in a row */
    int64_t unbroken_from; /* the first poll after the last outage */
    int64_t polled;        /* the wall time of the last good poll, or 0 */
    /* Monotonic times, all 0 before this daemon's first good poll. */
    int64_t good_began, good_ended; /* of the last good poll */
    int64_t saved_began;            /* of the last one whose results are on disk */
    int64_t took;                   /* from that one's beginning until then */
    char *error;                    /* why the last poll failed, or nullptr */
    char *warning, *own_name;
    char *domain; /* of the hosts in its ids, which people may leave out; or nullptr */

    bool unsure; /* some intent may be */
    struct cycle *cycle;
    struct breaker *breakers;
    struct tally *tallies;
    struct link *link; /* the daemon's */
};

#define JOBS_EACH(job, cluster) for ((job) = (cluster)->jobs; (job); (job) = (job)->hh.next)
/* Goes through the configured clusters. */
#define CLUSTERS_EACH(each, engine)                                                                \
    for ((each) = cluster_configured((engine)->clusters); (each);                                  \
         (each) = cluster_configured((each)->next))

static inline struct cluster *cluster_configured(struct cluster *cluster)
{
    while (cluster && !cluster->config)
        cluster = cluster->next;
    return cluster;
}

/* Whether the job's owner is among the configuration's `users`. */
bool cluster_polls_for(const struct cluster *cluster, const struct job_facts *facts);
/* How long an id may stay unlisted before it is given up. */
int64_t cluster_grace(const struct cluster *cluster);
bool cluster_is_stale(const struct cluster *cluster);
/* The clock stands at the last poll; this adds all that the next may count of the time since. */
int64_t cluster_clock_ahead(const struct cluster *cluster);
/* Moves the clock for a good poll that began at this monotonic time. */
void cluster_observed(struct cluster *cluster, int64_t began);
void cluster_failed(struct cluster *cluster, const char *error);

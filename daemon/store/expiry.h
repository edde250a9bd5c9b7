/* Finds the history that is older than `keep`, and removes it in small steps.
 * Age is observed time, which never runs faster than real time, whatever the wall clock does. */
#pragma once

#include "daemon/store/store.h"

#include <stddef.h>

/* One pass over the database. Start with {.keep = ...}. */
struct expiry {
    int64_t keep;
    bool begun, finished;
    int64_t poll, seq; /* the newest poll that is old enough, and the last change before it */
    int64_t cursor;    /* jobs up to this one have been looked at */
    int64_t removed;   /* jobs, in this pass */

    /* A family's changes go first, job by job, and then all of its jobs at once. */
    struct expired {
        int64_t job, last_change;
    } *jobs;
    size_t count, emptied, ready;
    int64_t polls_until;
    int64_t *outages;
    size_t outage_count;
};

/* On a reader: works out the next step. */
void expiry_find(struct expiry *expiry, struct db *db);
/* On the loop: queues it. It must be on disk before the next expiry_find. */
void expiry_apply(struct expiry *expiry, struct store *store);
void expiry_clear(struct expiry *expiry);

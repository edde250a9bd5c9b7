/* From the ids in a request to the jobs that its caller may see, in memory or else in the store. */
#pragma once

#include "daemon/api/request.h"
#include "daemon/engine/names.h"

struct named {
    char *id;
    struct cluster *cluster; /* nullptr for any */
    /* If not 0, a monotonic time. Ended jobs that polls have not shown to be the newest with the id
     * since then are withheld. The caller's own unbound watch has the same effect. */
    int64_t since;

    /* Valid until the loop's next turn. */
    struct job_list found;
    bool unseen;    /* `found` is one stand-in, for a job that is awaited or watched */
    bool withheld;  /* ... and an older job has the id */
    bool ambiguous; /* `found` has jobs of several clusters */

    struct job_list owned;
    char **owned_clusters;
    bool from_store;
};

struct lookup {
    struct request *request;
    struct named *names;
    size_t count, lists; /* ids, and those of them with a list of tasks */
    size_t jobs;         /* found by the last run */
    void (*done)(struct lookup *lookup, const char *error);
};

/* Takes `id` and `cluster` from the request, and notes a fault if there is no id. */
void lookup_read(struct lookup *lookup, struct request *request);
/* Takes one more id, or notes a fault. `cluster` may be nullptr. */
void lookup_add(struct lookup *lookup, const char *id, struct cluster *cluster);
/* Calls `done`, at once if memory has every id. It may be run again after that. */
void lookup_run(struct lookup *lookup, void (*done)(struct lookup *lookup, const char *error));
/* Looks in memory alone. */
void lookup_live(struct lookup *lookup);
/* Ends the request with the error that `done` was given. */
void lookup_fail(struct lookup *lookup, const char *error);
/* Ends the request, and says so, if there is an error or an id is ambiguous. */
bool lookup_refused(struct lookup *lookup, const char *error);
void lookup_clear(struct lookup *lookup);

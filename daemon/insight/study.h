/* A request that may take long. Its work is done in steps on the store's long lane, each in a read
 * transaction of its own, so that requests take turns and none keeps the log from being folded in.
 * With `progress=1`, lines of {"progress": SHARE} may come before the reply. */
#pragma once

#include "daemon/api/request.h"

#include <stdatomic.h>

struct study;

struct study_ops {
    /* Runs on a thread. It may read the request's caller and parameters, and nothing else of it. */
    void (*step)(struct study *study, struct db *db);
    /* Frees the struct of which the study is the first member. */
    void (*destroy)(struct study *study);
    const char *type; /* of the reply */
};

struct study {
    struct request *request;
    atomic_bool abandoned; /* the client has left */

    /* For the steps to set. What they add to `out` is sent before the next one. */
    struct buffer out;
    bool finished;
    int status; /* of a failure, whose sentence is `fault` */
    struct error fault;
    atomic_int progress; /* in thousandths */

    const struct study_ops *ops;
    struct event *timer;
    bool streaming, replying, sending;
    struct study *prev, *next;
};

/* Takes over a zeroed study, and ends the request: at once, if a fault has been noted in it. */
void study_start(struct study *study, const struct study_ops *ops, struct request *request);

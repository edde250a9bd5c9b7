/* Runs a configuration's pending rules over one job's history, at the polls that really took place,
 * as if it had been loaded just before the first of them. A warning counts as delivered at once,
 * and no pause as in force. */
#pragma once

#include "daemon/engine/cluster.h"
#include "daemon/insight/trips.h"

struct rerun {
    struct plan plan; /* the job's */
    /* A stand-in that has only a configuration and an engine, which has only a uid. */
    struct cluster *cluster;
    /* Called when a rule is due on a second poll in a row, once for each attempt. `held` says why
     * it would not have cancelled the job, or is nullptr. Nothing follows a cancel. */
    void (*due)(void *arg, const struct trace *trace, size_t poll, const struct ruling *ruling,
                const char *held);
    void *arg;
    struct trips *trips; /* is told what the breakers count */
};

void rerun_job(const struct rerun *rerun, const struct trace *trace);

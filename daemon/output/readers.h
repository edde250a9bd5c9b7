/* The reader processes: one for each cluster, owner and side, so that a hung file system or a
 * costly pattern holds up nobody else, and a watch cannot hold up the site's rules. */
#pragma once

#include "daemon/engine/cluster.h"

#include <jansson.h>

/* One request that has not been answered yet. */
struct errand;

/* Gets the answer, to keep, or else nullptr and the reason. The errand is no more. */
typedef void errand_done(void *arg, json_t *answer, const char *fault);

void readers_start(errand_done *done);
void readers_stop(void);

/* Queues a request, which is one line. nullptr if the reader cannot take it in this round. */
struct errand *readers_ask(const struct job *job, enum side side, const char *request, void *arg,
                           struct error *err);
/* Sends what is queued, and ends the cluster's readers that have nothing to do. `done` may be
 * called before it returns. */
void readers_send(const struct cluster *cluster);
/* No call comes for it. Accepts nullptr. */
void errand_drop(struct errand *errand);

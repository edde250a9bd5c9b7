/* The look that follows a poll: for jobs that it no longer lists, for watched ids that it never
 * did, and for jobs whose action may have been cut short. */
#pragma once

#include "daemon/engine/cluster.h"

struct seek {
    json_t *asked; /* each job's id, with its result once that has come */
};

/* nullptr if there is nothing to look for. */
char *seek_request(struct seek *seek, struct cluster *cluster);
void seek_result(struct seek *seek, const json_t *result);
/* Call once a good answer is applied. */
void seek_conclude(struct seek *seek, struct cluster *cluster, unsigned exchange);
void seek_clear(struct seek *seek);

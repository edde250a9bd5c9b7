/* Keeps a cluster's plugin running, and starts its cycles on time. */
#pragma once

#include "daemon/engine/cluster.h"

/* Starts or stops polling, to suit the cluster's present configuration. With `restart`, a plugin
 * that is running is replaced. */
void link_update(struct cluster *cluster, bool restart);
/* For the end of the daemon. Returns false, having done nothing, while an action is being sent,
 * unless `force` is set. */
bool link_stop(struct cluster *cluster, bool force);
void link_free(struct cluster *cluster);

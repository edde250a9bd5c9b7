/* One round of work on a cluster:
 *     poll -> look for the missing -> save -> read output -> judge -> look -> save intents -> act
 * A step that fails ends the round, and the next starts from the poll. */
#pragma once

#include "daemon/engine/cluster.h"

struct cycle *cycle_new(void);
void cycle_free(struct cycle *cycle);

/* The cluster must be configured and idle, and its plugin greeted. It ends in outside_idle. */
void cycle_start(struct cluster *cluster);
bool cycle_is_idle(const struct cluster *cluster);
bool cycle_is_acting(const struct cluster *cluster);
/* A line from the plugin. On -1 it broke the protocol: stop it, then call cycle_lost. */
int cycle_line(struct cluster *cluster, const char *line, size_t length, struct error *err);
/* The plugin is no more. This may come at any time. */
void cycle_lost(struct cluster *cluster, const char *error);
void cycle_output_read(struct cluster *cluster);

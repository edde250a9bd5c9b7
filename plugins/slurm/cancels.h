/* What the controller does not say about cancels: who sent one, and that tasks were cancelled out
 * of a pending range, which leaves no record of them. */
#pragma once

#include "common/taskset.h"
#include "plugins/slurm/transport.h"

/* Takes each poll's list, loaded after `began`, and fills in `cancelled_by`. False while accounting
 * has yet to name somebody. */
bool cancels_follow(struct joblist *list, const struct controller *controller, int64_t began);
/* Adds the tasks that were pending in this array so lately that the controller would still list
 * them if they had run. */
void cancels_recent_tasks(uint32_t array_id, int64_t submitted, struct taskset *tasks);

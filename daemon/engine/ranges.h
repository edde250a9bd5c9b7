/* Keeps every task of an array in exactly one record, so that none ends unseen. */
#pragma once

#include "daemon/engine/cluster.h"

/* The families that one answer of the plugin has touched. Start with nullptr. */
struct touched;

/* Call before a job's record changes or is no longer listed, and after a job is added. */
void ranges_touch(struct touched **touched, const struct job *job);
/* Call once the answer is applied. Tasks that left a range for no record of their own get one that
 * is not listed, and a range that has no task left to itself is dissolved. */
void ranges_settle(struct touched **touched, struct cluster *cluster);

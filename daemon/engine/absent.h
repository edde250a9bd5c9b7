/* Jobs that the scheduler no longer lists: finding out how they ended, and letting them go. */
#pragma once

#include "daemon/engine/cluster.h"

/* Whether this poll should look for the job. Saying yes puts the next look off. */
bool absent_wants_look(struct job *job);
/* A good look brought no record of it. `denied` is the plugin's `absent`; `text` may be nullptr. */
void absent_not_found(struct job *job, bool denied, const char *text);
/* Frees the jobs that are over, and have been gone for a while. */
void absent_retire(struct cluster *cluster);

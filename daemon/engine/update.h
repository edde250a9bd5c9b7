/* The only ways in which a job's record changes. Each keeps history, clocks and intents in step. */
#pragma once

#include "daemon/engine/cluster.h"

/* Whether a record is about this job, and not another that got its id. */
bool update_is_same(const struct job *job, const struct job_facts *facts);
/* Ends a job whose id means another now, and frees it. */
void update_supersede(struct job *job);
/* An id names a job or a group, and the newest has it: before a newly listed job is added, this
 * supersedes what had its id or its group's. */
void update_clear_the_way(struct cluster *cluster, const struct job_facts *facts);

/* Adds a job whose id is free. The arguments of this and the next two are counted copies. */
struct job *update_new(struct cluster *cluster, const struct job_facts *facts,
                       const struct job_why *why);
void update_record(struct job *job, const struct job_facts *facts, const struct job_why *why);
void update_why(struct job *job, const struct job_why *why);
/* The daemon's own conclusion about a job that is not listed. */
void update_state(struct job *job, enum job_state state, const char *evidence);
/* Marks it as over, though it is in no final state. */
void update_close(struct job *job);

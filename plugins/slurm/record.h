/* Turns Slurm's jobs into the protocol's records, and the protocol's ids back into Slurm's. */
#pragma once

#include "common/taskset.h"
#include "plugins/sdk/plugin.h"
#include "plugins/slurm/sjob.h"

enum job_state record_state(const struct sjob *job);
/* The text is valid until the next call. */
struct job_facts record_facts(const struct sjob *job);
/* Adds the tasks of a range. False if Slurm cut their list short, and only some were added. */
bool record_tasks(const struct sjob *job, struct taskset *tasks);

/* `15`, `15_3`, `15_[]` or `15_[3-4]`, and `20+1`. */
struct record_id {
    enum { ID_PLAIN, ID_TASK, ID_RANGE, ID_PART } kind;
    uint32_t family, index;
};

/* False for what is no Slurm id. With `tasks`, it also adds those that the reference names. */
bool record_parse(const struct job_facts *facts, struct record_id *id, struct taskset *tasks);
/* Whether the job is the very record that the id names; for a range, the one that holds it. */
bool record_named(const struct record_id *id, const struct sjob *job);
bool record_same_owner(const struct job_facts *known, const struct sjob *job);
/* The protocol's rule of identity, for a job of the same id. */
bool record_same_job(const struct job_facts *known, const struct sjob *job);
/* The owner's name, or "" if this host does not know it. */
const char *record_user(const struct sjob *job);

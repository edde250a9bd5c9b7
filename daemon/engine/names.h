/* Which jobs an id that a person gives means: a job, a whole group, or some tasks of an array. */
#pragma once

#include "common/taskset.h"
#include "daemon/engine/cluster.h"

struct job_list {
    struct job **jobs;
    size_t count;
};

/* An id such as `15_3` or `15_[3-10]`, taken apart. */
struct task_name {
    char group[JOB_ID_MAX + 1];
    char separator;
    char list[JOB_ID_MAX + 1];
    bool read; /* `tasks` is read from `list` when it is first needed */
    struct taskset tasks;
};

/* False if the id cannot name tasks. Either way, the caller frees `tasks`. */
bool names_parse_tasks(const char *id, struct task_name *name);

enum cover { COVERS_NONE, COVERS_SOME, COVERS_ALL };
enum cover names_cover(struct task_name *name, const struct job *job);
/* Whether the two name some task in common. */
bool names_overlap(struct task_name *name, const char *id);

/* Appends the jobs in memory that the id means. Returns false if one of them is a range that has
 * other tasks too. */
bool names_find(const struct cluster *cluster, const char *id, struct job_list *found);
/* Whether polls have shown that these jobs, all of one cluster, were the newest with their id at
 * the monotonic time `since`. `began` is when the last poll that counts began. */
bool names_are_newest(const struct job_list *found, int64_t since, int64_t began);
/* Tasks in their order, then ranges; other parts as they came. */
void names_sort(struct job **jobs, size_t count);

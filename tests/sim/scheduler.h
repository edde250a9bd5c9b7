/* A batch system that knows the truth about its jobs. Nothing here is freed within a run. */
#pragma once

#include "common/job.h"

enum { USER_COUNT = 4, FIRST_UID = 1000, DAEMON_USER = 0, NOBODY = -1 };
extern const char *const user_names[USER_COUNT];

/* Bits, since a job may wait in both. */
enum { QUEUE_MAIN = 1, QUEUE_DEBUG = 2 };
extern const char *const queue_names[];

enum wait {
    WAIT_TURN,
    WAIT_PLANNED,
    WAIT_LICENSES,
    WAIT_LICENSES_PLANNED,
    WAIT_HELD,
    WAIT_NODES_BUSY,
    WAIT_NODES_PLANNED,
    WAIT_NODES_DOWN,
    WAIT_QUEUE_DOWN,
    WAIT_NEVER,
    WAIT_COUNT,
};
extern const struct job_why waits[WAIT_COUNT];

/* What can have a record: a job, a task, a component, or an array's range of pending tasks. */
struct part {
    struct submission *whole;
    char id[32];
    int task; /* or -1 */
    int queues, attempt, cancelled_by;
    enum job_state state;
    enum wait wait, stale_wait; /* polls show the second until `stale_until`; a look never does */
    int64_t submitted, started; /* by the scheduler's own clock */
    int64_t next, may_start, stale_until, hidden_until;
    enum { HEALTHY, FLAPPING, STUCK } nature;
    bool listed, in_range, hangs;
    unsigned endings;        /* a bit for each final state that it has ever been in */
    struct dossier *dossier; /* the oracle's; nullptr until the daemon has been shown it */
};

enum shape { SHAPE_PLAIN, SHAPE_ARRAY, SHAPE_HET };
enum { TASKS_MAX = 12, WATCH_RULES = 6 };

/* Part 0 is an array's range, whose tasks are numbered from 1, or a heterogeneous job's leader. */
struct submission {
    char id[12], workdir[16]; /* the folder is unique, so it tells which job a record means */
    enum shape shape;
    int user;
    bool cron;
    unsigned tasks; /* a bit for each task in the range */
    char tasks_text[3 * TASKS_MAX];
    int64_t came, left;
    int64_t id_freed; /* when the last job with this id left, or 0 */
    int listed;

    /* What people have said of it. */
    int64_t exempt, watch[WATCH_RULES], watch_warning;
    int64_t watched; /* when last */

    int count;
    struct part parts[];
};

static inline bool part_is_range(const struct part *part)
{
    return part->whole->shape == SHAPE_ARRAY && part->task < 0;
}

static inline bool part_follows(const struct part *part)
{
    return part->whole->shape == SHAPE_HET && part != part->whole->parts;
}

/* A run that writes nothing has an odd start time, so that every record tells. */
static inline bool run_hangs(int64_t started)
{
    return started % 2;
}

/* Jobs come until scheduler_drain, and each ends by itself sooner or later. */
void scheduler_start(void);
void scheduler_drain(void);
/* Some of these may have just stopped being `listed`. */
struct part *const *scheduler_queue(size_t *count);
/* The job that has, or last had, the id of this one. */
struct submission *scheduler_holder(const struct submission *whole);
/* The part that a record means, or nullptr if no job ever had that folder. */
struct part *scheduler_part(const char *workdir, const char *id);
/* A bit for each task in the text. */
unsigned scheduler_tasks(const char *text);

/* Makes whatever would come next for the job happen now, a start included. */
void scheduler_jolt(struct part *part);
/* `tasks` matters only for a range. */
void scheduler_cancel(struct part *part, unsigned tasks, int user);
/* False if the scheduler refuses. */
bool scheduler_requeue(struct part *part);
/* Blocks all that waits in the main queue. */
void scheduler_lose_queue(int64_t length);

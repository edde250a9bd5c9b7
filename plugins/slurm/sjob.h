/* Slurm's record of a job, the same from either transport and from accounting. */
#pragma once

#include "plugins/slurm/lists.h"
#include "plugins/slurm/pool.h"

/* In Slurm's own order. */
enum base_state {
    BASE_PENDING,
    BASE_RUNNING,
    BASE_SUSPENDED,
    BASE_COMPLETED,
    BASE_CANCELLED,
    BASE_FAILED,
    BASE_TIMEOUT,
    BASE_NODE_FAIL,
    BASE_PREEMPTED,
    BASE_BOOT_FAIL,
    BASE_DEADLINE,
    BASE_OUT_OF_MEMORY,
    BASE_UNKNOWN,
};

/* Indexed by the enum, and nullptr-terminated before BASE_UNKNOWN. */
extern const char *const base_names[];

enum {
    MARK_COMPLETING = 1 << 0, /* its last run is being cleaned up */
    MARK_CONFIGURING = 1 << 1,
    MARK_STOPPED = 1 << 2,
    MARK_REVOKED = 1 << 3, /* a federation's copy of a job that runs elsewhere */
    MARK_REQUEUED = 1 << 4,
    MARK_HELD = 1 << 5,
    MARK_BATCH = 1 << 6,
    MARK_CRON = 1 << 7,
    MARK_FEDERATED = 1 << 8,
    MARK_OWN_MEMORY = 1 << 9, /* the memory was asked for, and is no partition's default */
};

/* Unset text is nullptr or "". Unset numbers are 0, but -1 for `uid`, `task` and `exit_code`. */
struct sjob {
    uint32_t id, array_id, het_id, het_offset;
    int32_t task, exit_code;
    enum base_state base;
    unsigned marks;
    uint32_t restarts, minutes, min_minutes, node_count, max_nodes, cpus, node_cpus;
    int64_t uid, submitted, eligible, started, ended;
    int64_t node_memory, cpu_memory; /* MiB */
    const char *unknown_state, *reason, *detail;
    const char *tasks; /* of a range, as Slurm writes them: perhaps cut, or with a throttle */
    const char *user, *account, *partitions, *qos, *name, *workdir, *cancelled_by;
    const char *nodes, *batch_host, *stdout_path, *stderr_path;
    const char *required, *excluded, *features, *reservation, *dependency, *tres;
    const char *gres_per_node, *gres_per_job, *gres_per_socket, *gres_per_task;
};

/* The id that a job shares with the other parts of its array or heterogeneous job. */
static inline uint32_t sjob_family(const struct sjob *job)
{
    return job->array_id ? job->array_id : job->het_id ? job->het_id : job->id;
}

static inline bool sjob_is_range(const struct sjob *job)
{
    return job->array_id && (job->task < 0 || (job->base == BASE_PENDING && is_set(job->tasks)));
}

/* Applies one word of a state, such as PENDING or COMPLETING, to a job that began as BASE_UNKNOWN.
 */
void sjob_state_word(struct sjob *job, const char *word, struct pool *pool);
/* As a shell gives it: 128 more than the signal that ended the job. */
int32_t sjob_exit_code(uint32_t wait_status);
/* The least number of nodes that the job can start on, as far as its record shows. */
int64_t sjob_min_nodes(const struct sjob *job);

/* Its jobs point into its pool and its replies. Start with {0}. */
struct joblist {
    struct sjob *jobs;
    size_t count, capacity;
    struct pool pool;
    void **replies;
    size_t reply_count;
    void (*free_reply)(void *reply);
};

/* A new job with nothing set, which stays in place until the next is added. */
struct sjob *joblist_add(struct joblist *list);
/* Keeps the room for as many jobs. */
void joblist_clear(struct joblist *list);
void joblist_free(struct joblist *list);

#include "plugins/slurm/sjob.h"

#include "common/text.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>

const char *const base_names[] = {
    "PENDING",   "RUNNING",   "SUSPENDED", "COMPLETED", "CANCELLED",     "FAILED", "TIMEOUT",
    "NODE_FAIL", "PREEMPTED", "BOOT_FAIL", "DEADLINE",  "OUT_OF_MEMORY", nullptr};

/* Old API versions give a flag in place of the base state, which it then implies. */
static const struct {
    const char *word;
    unsigned marks;
    enum base_state implies;
} flags[] = {
    {"COMPLETING", MARK_COMPLETING, BASE_RUNNING},
    {"STAGE_OUT", MARK_COMPLETING, BASE_RUNNING},
    {"CONFIGURING", MARK_CONFIGURING, BASE_RUNNING},
    {"STOPPED", MARK_STOPPED, BASE_RUNNING},
    {"RESIZING", MARK_REQUEUED, BASE_RUNNING},
    {"SIGNALING", 0, BASE_RUNNING},
    {"REQUEUED", MARK_REQUEUED, BASE_PENDING},
    {"REQUEUE_HOLD", MARK_REQUEUED, BASE_PENDING},
    {"SPECIAL_EXIT", MARK_REQUEUED, BASE_PENDING},
    {"REQUEUE_FED", MARK_FEDERATED, BASE_PENDING},
    {"RESV_DEL_HOLD", 0, BASE_PENDING},
    {"REVOKED", MARK_REVOKED | MARK_FEDERATED, BASE_PENDING},
};

void sjob_state_word(struct sjob *job, const char *word, struct pool *pool)
{
    int base = text_index(word, base_names);
    if (base >= 0) {
        job->base = base;
        return;
    }
    for (size_t i = 0; i < COUNT(flags); i++) {
        if (strcmp(word, flags[i].word) == 0) {
            job->marks |= flags[i].marks;
            if (job->base == BASE_UNKNOWN && !job->unknown_state)
                job->base = flags[i].implies;
            return;
        }
    }
    if (job->base == BASE_UNKNOWN && !job->unknown_state)
        job->unknown_state = pool_text(pool, word);
}

int32_t sjob_exit_code(uint32_t wait_status)
{
    if (wait_status > UINT16_MAX)
        return -1;
    if (WIFEXITED(wait_status))
        return WEXITSTATUS(wait_status);
    /* Slurm makes up higher numbers, as for running out of memory. */
    return WTERMSIG(wait_status) < NSIG ? 128 + (int32_t)WTERMSIG(wait_status) : -1;
}

/* `node_count` is the scheduler's latest guess, or the size of the run before a requeue. */
int64_t sjob_min_nodes(const struct sjob *job)
{
    int64_t asked = tres_amount(job->tres, "node");
    return asked && asked < job->node_count ? asked : job->node_count;
}

struct sjob *joblist_add(struct joblist *list)
{
    if (list->count == list->capacity) {
        list->capacity = list->capacity ? 2 * list->capacity : 16;
        list->jobs = mem_resize(list->jobs, list->capacity * sizeof(*list->jobs));
    }
    struct sjob *job = &list->jobs[list->count++];
    *job = (struct sjob){.uid = -1, .task = -1, .exit_code = -1, .base = BASE_UNKNOWN};
    return job;
}

void joblist_clear(struct joblist *list)
{
    for (size_t i = 0; i < list->reply_count; i++)
        list->free_reply(list->replies[i]);
    free(list->replies);
    list->replies = nullptr;
    list->count = list->reply_count = 0;
    pool_clear(&list->pool);
}

void joblist_free(struct joblist *list)
{
    joblist_clear(list);
    free(list->jobs);
    *list = (struct joblist){};
}

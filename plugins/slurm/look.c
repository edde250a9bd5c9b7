#include "plugins/slurm/look.h"

#include "plugins/slurm/accounting.h"
#include "plugins/slurm/cancels.h"
#include "plugins/slurm/judge.h"
#include "plugins/slurm/lookup.h"
#include "plugins/slurm/outcome.h"
#include "plugins/slurm/site.h"

#include <stdlib.h>
#include <sys/param.h>

static void send_listed(const struct lookup *lookup, const struct job_why *whys,
                        const struct sjob *job)
{
    struct job_facts facts = record_facts(job);
    plugin_job(&facts, &whys[job - lookup->list.jobs]);
}

/* Sends what the controller has of a job. Returns whether that is all there is to say. */
static bool answer_listed(const struct lookup *lookup, const struct job_why *whys,
                          struct sought *sought)
{
    const struct job_ref *ref = sought->ref;
    size_t count;
    const struct sjob *jobs = lookup_family(lookup, sought->id.family, &count);
    bool answered = false;
    for (const struct sjob *job = jobs; count--; job++) {
        if (ref->after ? !record_same_owner(&ref->facts, job) || job->submitted < ref->after
                       : !record_same_job(&ref->facts, job))
            continue;
        sought->family_listed = true;
        bool wanted = outcome_covers(sought, job);
        if (sjob_is_range(job)) {
            struct taskset held = {};
            bool whole = record_tasks(job, &held);
            wanted = sought->id.kind == ID_TASK    ? taskset_has(&held, sought->id.index)
                     : sought->id.kind == ID_RANGE ? strstr(ref->facts.id, "[]") != nullptr
                                                   : wanted;
            taskset_subtract(&sought->tasks, &held);
            sought->range_cut = !whole && job->base == BASE_PENDING;
            taskset_free(&held);
        }
        if (wanted) {
            send_listed(lookup, whys, job);
            taskset_remove(&sought->tasks, sjob_is_range(job) ? -1 : job->task);
            answered |= sought->id.kind != ID_RANGE || sjob_is_range(job);
        }
    }
    if (answered || sought->id.kind != ID_RANGE || taskset_next(&sought->tasks, 0) >= 0)
        return answered;
    plugin_result(ref->facts.id, RESULT_ABSENT, "None of its tasks is left in it.");
    return true;
}

/* Tasks that were pending a moment ago, and have no record now, can only have been cancelled. */
static bool answer_dropped(const struct sought *sought)
{
    if (sought->id.kind != ID_RANGE || !sought->family_listed || sought->range_cut)
        return false;
    struct taskset recent = {};
    cancels_recent_tasks(sought->id.family, sought->ref->facts.submitted, &recent);
    bool all = true;
    for (int64_t task = -1; all && (task = taskset_next(&sought->tasks, task + 1)) >= 0;)
        all = taskset_has(&recent, task);
    taskset_free(&recent);
    if (all)
        outcome_send_dropped(sought, nullptr);
    return all;
}

/* A part of a heterogeneous job can be recorded under an id of its own. */
static uint32_t own_id(const struct sought *sought)
{
    return sought->id.family + (sought->id.kind == ID_PART ? sought->id.index : 0);
}

static void answer_purged(const struct controller *controller, struct sought *sought, size_t count)
{
    uint32_t *ids = mem_alloc(2 * count * sizeof(*ids));
    for (size_t i = 0; i < count; i++) {
        ids[2 * i] = sought[i].id.family;
        ids[2 * i + 1] = own_id(&sought[i]);
    }
    /* Taken first: whatever had been sent by then is in the rows. */
    struct pulse pulse = {};
    struct error err;
    bool behind = transport_pulse(&pulse, &err) < 0 || pulse.unrecorded;
    struct joblist rows = {};
    size_t asked = lookup_sort_ids(ids, 2 * count);
    enum accounting status = accounting_jobs(controller, ids, &asked, &rows);
    for (size_t i = 0; i < count; i++) {
        const char *id = sought[i].ref->facts.id;
        if (sought[i].range_cut)
            plugin_result(id, RESULT_UNSURE, "slurmrestd cuts the array's list of tasks short.");
        else if (MAX(sought[i].id.family, own_id(&sought[i])) > ids[asked - 1])
            plugin_result(id, RESULT_UNSURE, "There was no time left to ask accounting for it.");
        else if (outcome_send(&sought[i], &rows, status == ACCOUNTING_UP && !behind))
            continue;
        else if (status == ACCOUNTING_DOWN)
            plugin_result(id, RESULT_UNSURE,
                          "The controller has forgotten it, and accounting does not answer.");
        else if (status == ACCOUNTING_NONE)
            plugin_result(id, RESULT_ABSENT,
                          "The controller does not know it, and there is no accounting to ask.");
        else if (behind)
            plugin_result(id, RESULT_UNSURE,
                          "The controller has forgotten it, and accounting has yet to catch up.");
        else
            plugin_result(id, RESULT_ABSENT,
                          "The controller does not know it, and accounting has no ending for it.");
    }
    joblist_free(&rows);
    free(ids);
}

static void answer_all(const struct controller *controller, const struct lookup *lookup,
                       const struct job_why *whys, const struct job_ref *refs, size_t count)
{
    struct sought *left = mem_alloc(count * sizeof(*left));
    size_t left_count = 0;
    for (size_t i = 0; i < count; i++) {
        struct sought sought = {.ref = &refs[i]};
        if (!record_parse(&refs[i].facts, &sought.id, &sought.tasks))
            plugin_result(refs[i].facts.id, RESULT_ABSENT, "That is not a Slurm job id.");
        else if (!lookup_was_read(lookup, sought.id.family))
            plugin_result(refs[i].facts.id, RESULT_UNSURE, lookup->why_unread.text);
        else if (!answer_listed(lookup, whys, &sought) && !answer_dropped(&sought)) {
            left[left_count++] = sought;
            continue;
        }
        taskset_free(&sought.tasks);
    }
    if (left_count)
        answer_purged(controller, left, left_count);
    for (size_t i = 0; i < left_count; i++)
        taskset_free(&left[i].tasks);
    free(left);
}

int look_jobs(const struct job_ref *refs, size_t count, struct error *err)
{
    const struct controller *controller = transport_open(err);
    struct lookup lookup = {};
    const struct job_why *whys = nullptr;
    site_begin(true);
    if (controller && lookup_load(&lookup, refs, count, controller, err) == 0 &&
        (whys = judge_jobs(&lookup.list, controller, true, err)))
        answer_all(controller, &lookup, whys, refs, count);
    lookup_free(&lookup);
    return whys ? 0 : -1;
}

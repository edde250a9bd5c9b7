#include "daemon/engine/job.h"

#include "common/text.h"
#include "daemon/engine/docket.h"
#include "daemon/engine/outside.h"
#include "daemon/engine/watch.h"

#include <stdio.h>

struct job *job_from_stored(const struct stored_job *stored)
{
    size_t size = strlen(stored->facts.id) + 1;
    struct job *job = mem_alloc(sizeof(*job) + size);
    memcpy(job->id, stored->facts.id, size);
    job->number = stored->number;
    job->family_number = stored->family;
    job->closed = stored->closed;
    job->facts = job_facts_copy(&stored->facts);
    job->why = job_why_copy(&stored->why);
    job->watch = stored->labels ? watch_load(nullptr, stored->labels) : nullptr;
    job->dissolved = stored->dissolved;
    job->claimed_running = stored->claimed_running;
    job->claim = mem_copy(stored->claim);
    job->exempt = mem_copy(stored->exempt);
    job->findings = mem_copy(stored->findings);
    return job;
}

void job_free(struct job *job)
{
    if (job->output)
        output_forget(job);
    job_facts_release(job->facts);
    job_why_release(job->why);
    watch_release(job->watch);
    docket_free(job->docket);
    free(job->claim);
    free(job->exempt);
    free(job->findings);
    free(job);
}

void job_save(const struct job *job)
{
    char *docket = docket_text(job->docket);
    struct stored_job stored = {
        .number = job->number,
        .family = job->family_number,
        .closed = job->closed,
        .cluster = job->cluster->name,
        .facts = *job->facts,
        .why = *job->why,
        .watch = job->watch ? job->watch->policy.values : nullptr,
        .labels = job->watch ? job->watch->labels : nullptr,
        .exempt = job->exempt,
        .findings = job->findings,
        .docket = docket,
        .claim = job->claim,
        .live = job->plan != nullptr,
        .dissolved = job->dissolved,
        .claimed_running = job->claimed_running,
    };
    store_put_job(job->cluster->engine->store, &stored);
    free(docket);
}

void job_set_findings(struct job *job, const char *findings)
{
    if (text_equal(job->findings, findings))
        return;
    mem_replace(&job->findings, findings);
    job_save(job);
}

bool job_owned_by(const struct job_facts *facts, int64_t uid, const char *user)
{
    return facts->uid >= 0 && uid >= 0 ? facts->uid == uid : text_equal(facts->user, user);
}

size_t job_rulings(const struct job *job, struct ruling rulings[SLOT_COUNT])
{
    if (!job->plan || job->closed || (!job->plan->has_rules && !job->watch) ||
        (job->family && *job->facts->leader))
        return 0;
    struct subject subject = {
        .clocks = &job->clocks,
        .outages = &job->cluster->outages,
        .now = job->cluster->clock,
        .plan = job->plan,
        .watch = job->watch ? &job->watch->policy : nullptr,
    };
    for (int side = 0; job->output && side < SIDE_COUNT; side++)
        subject.output[side] = output_facts(job, side);
    return rules_judge(&subject, rulings);
}

struct shown_id shown_id(const char *id, const char *tasks)
{
    struct shown_id shown;
    size_t prefix = strcspn(id, "["), length = strnlen(id, JOB_ID_MAX);
    if (*tasks && id[prefix] && prefix + strlen(tasks) + 2 <= JOB_ID_MAX)
        snprintf(shown.text, sizeof(shown.text), "%.*s[%s]", (int)prefix, id, tasks);
    else
        *(char *)mempcpy(shown.text, id, length) = '\0';
    return shown;
}

#include "daemon/engine/update.h"

#include "common/duration.h"
#include "common/text.h"
#include "daemon/engine/docket.h"
#include "daemon/engine/intent.h"
#include "daemon/engine/outside.h"
#include "daemon/engine/table.h"
#include "daemon/engine/watch.h"
#include "daemon/store/changes.h"

#include <stdio.h>

bool update_is_same(const struct job *job, const struct job_facts *facts)
{
    const struct job_facts *known = job->facts;
    bool nameless = !*facts->user && known->uid < 0;
    return (nameless || job_owned_by(known, facts->uid, facts->user)) &&
           (facts->submitted == known->submitted ||
            (facts->attempt > 1 && facts->attempt >= known->attempt));
}

/* For a plugin that cannot count attempts. */
static bool has_restarted(const struct job_facts *old, const struct job_facts *new)
{
    if (state_is_final(new->state) || new->state == STATE_UNKNOWN || old->state == STATE_PENDING)
        return false;
    if (old->state == STATE_UNKNOWN || old->state == STATE_LOST)
        return old->started && new->started != old->started;
    return state_is_final(old->state) || new->state == STATE_PENDING ||
           (old->state != STATE_STARTING && old->started && new->started > old->started);
}

/* An accounting record says less than the queue did. */
static void keep_known(const struct job_facts *old, struct job_facts *new)
{
#define KEEP(field) (new->field = *new->field ? new->field : old->field)
    KEEP(account), KEEP(queue), KEEP(qos), KEEP(name), KEEP(workdir), KEEP(nodes), KEEP(leader);
    KEEP(stdout_path), KEEP(stderr_path), KEEP(group), KEEP(tasks), KEEP(cancelled_by);
#undef KEEP
    new->task = new->task >= 0 ? new->task : old->task;
    new->started = new->started ? new->started : old->started;
    new->time_limit = new->time_limit ? new->time_limit : old->time_limit;
    new->node_count = new->node_count ? new->node_count : old->node_count;
}

/* Fills in what a record may leave out. `old` may be nullptr. Returns a counted copy. */
static const struct job_facts *complete(const struct job_facts *old, const struct job_facts *given)
{
    struct job_facts facts = *given;
    char number[24];
    if (!*facts.user) {
        snprintf(number, sizeof(number), "%lld", (long long)facts.uid);
        facts.user = old ? old->user : number;
    }
    if (!facts.attempt)
        facts.attempt = old ? old->attempt + has_restarted(old, given) : 1;
    if (old && facts.uid < 0)
        facts.uid = old->uid;
    if (old && state_is_final(facts.state) && facts.attempt == old->attempt)
        keep_known(old, &facts);
    if (old && !*facts.tasks)
        facts.tasks = old->tasks;
    if (old && job_facts_equal(old, &facts))
        return job_facts_hold(old);
    return job_facts_equal(given, &facts) ? job_facts_hold(given) : job_facts_copy(&facts);
}

/* Only a pending job has a verdict, and it always has one. */
static void set_why(struct job *job, const struct job_why *given)
{
    struct job_why why = *given;
    bool pending = job->facts->state == STATE_PENDING;
    why.verdict = !pending ? VERDICT_NONE : why.verdict ? why.verdict : VERDICT_QUEUED;
    why.expected_start &= pending;
    const struct job_why *old = job->why;
    job->why = why.verdict == given->verdict && why.expected_start == given->expected_start
                   ? job_why_hold(given)
                   : table_share_why(job->cluster, &why);
    job_why_release(old);
}

static void write_history(struct job *job)
{
    struct store *store = job->cluster->engine->store;
    const struct change *last = &job->clocks.now;
    struct change change = {
        .clock = job->cluster->clock,
        .reason = store_reason(store, job->why->reason),
        .attempt = (int32_t)job->facts->attempt,
        .state = job->facts->state,
        .verdict = job->why->verdict,
        .expected_start = job->why->expected_start,
    };
    bool quiet = change.reason == last->reason && change.attempt == last->attempt &&
                 change.state == last->state && change.verdict == last->verdict;
    if (quiet && change.expected_start == last->expected_start)
        return;
    clocks_advance(&job->clocks, &change);
    store_put_change(store, &(struct stored_change){
                                .job = job->number,
                                .time = outside_wall() / SECOND,
                                .clock = change.clock,
                                .attempt = change.attempt,
                                .state = change.state,
                                .verdict = change.verdict,
                                .reason = change.reason,
                                .expected_start = change.expected_start,
                                .quiet = quiet,
                            });
}

void update_why(struct job *job, const struct job_why *why)
{
    set_why(job, why);
    write_history(job);
    if (job->closed)
        job_save(job);
}

void update_record(struct job *job, const struct job_facts *facts, const struct job_why *why)
{
    const struct job_facts *old = job->facts;
    job->facts = complete(old, facts);
    if (job->facts == old && (!job->closed || state_is_final(old->state))) {
        if (!job_why_equal(job->why, why))
            update_why(job, why);
        job_facts_release(old);
        return;
    }
    if (!state_is_final(job->facts->state)) {
        job->closed = 0;
        job->dissolved = false;
        mem_replace(&job->claim, job->facts->attempt == old->attempt ? job->claim : nullptr);
    } else if (!job->closed) {
        job->closed = outside_wall() / SECOND;
    }
    set_why(job, why);
    table_plan(job);
    write_history(job);
    intent_observe(job);
    if (job->facts->attempt != old->attempt)
        docket_new_attempt(job->docket);
    job_facts_release(old);
    job_save(job);
}

void update_state(struct job *job, enum job_state state, const char *evidence)
{
    struct job_facts changed = *job->facts;
    changed.state = state;
    changed.native_state = "";
    const struct job_facts *facts = job_facts_copy(&changed);
    const struct job_why *why =
        table_share_why(job->cluster, &(struct job_why){"", "", evidence, VERDICT_NONE, false});
    update_record(job, facts, why);
    job_facts_release(facts);
    job_why_release(why);
}

void update_close(struct job *job)
{
    job->closed = job->closed ? job->closed : outside_wall() / SECOND;
    intent_observe(job);
    job_save(job);
}

void update_supersede(struct job *job)
{
    if (!job->closed)
        update_state(job, STATE_LOST, "The scheduler has given its id to another job.");
    table_remove(job);
}

static void supersede_family(struct family *family)
{
    for (struct job *part = family->parts, *next; part; part = next) {
        next = part->next_part;
        update_supersede(part);
    }
}

void update_clear_the_way(struct cluster *cluster, const struct job_facts *facts)
{
    bool grouped = *facts->group != '\0';
    struct job *namesake = grouped ? table_job(cluster, facts->group) : nullptr;
    if (namesake && namesake->absence && !namesake->family)
        update_supersede(namesake);
    struct family *family = table_family(cluster, grouped ? facts->group : facts->id);
    if (family && !family->listed &&
        (!grouped || !job_owned_by(family->parts->facts, facts->uid, facts->user) ||
         (facts->attempt <= 1 && facts->submitted > family->submitted)))
        supersede_family(family);
}

/* A task that leaves a range takes with it what people said of the range. */
static void inherit(struct job *job)
{
    struct job *range = job->family->parts;
    while (range && job_is_range(range) && (range == job || !strstr(range->id, "[]")))
        range = range->next_part;
    if (!range || !job_is_range(range) ||
        !job_owned_by(range->facts, job->facts->uid, job->facts->user))
        return;
    job->watch = watch_hold(range->watch);
    job->exempt = mem_copy(range->exempt);
    if (job->facts->state == STATE_CANCELLED)
        intent_extend(range, job);
}

struct job *update_new(struct cluster *cluster, const struct job_facts *facts,
                       const struct job_why *why)
{
    size_t size = strlen(facts->id) + 1;
    struct job *job = mem_alloc(sizeof(*job) + size);
    memcpy(job->id, facts->id, size);
    job->number = job->family_number = store_new_job(cluster->engine->store);
    job->facts = complete(nullptr, facts);
    job->closed = state_is_final(facts->state) ? outside_wall() / SECOND : 0;
    table_add(cluster, job);
    set_why(job, why);
    if (job->family)
        inherit(job);
    job_save(job);
    write_history(job);
    return job;
}

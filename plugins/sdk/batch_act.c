/* An order goes only to a job that a fresh reading shows unchanged. Neither scheduler can cancel a
 * job "only if it is still pending", so a job that might start is first held, then read again, and
 * cancelled only if the hold came in time. Every hold is noted before it is sent, and stays noted
 * until the job has ended or been released: a cancel that does nothing must not leave it held. */
#include "plugins/sdk/batch_private.h"

#include "common/duration.h"
#include "common/text.h"
#include "plugins/sdk/reasons.h"

#include <poll.h>
#include <sys/param.h>

enum {
    JOBS_PER_ROUND = 20,
    HOLD_READS = 5,
    HOLD_PAUSE_MS = 200,
    HOLD_SHOWS_WITHIN = 120, /* seconds */
};

struct target {
    const struct job_ref *ref;
    bool open, held;
};

/* The jobs that may be in a hold of ours, with the time of the hold as `ended`. */
static struct listing holds;

static bool is_held(const struct job_facts *job)
{
    return text_index(job->native_state, batch_setup.scheduler->held) >= 0;
}

static bool is_eligible(const struct job_facts *job)
{
    return text_equal(job->native_state, batch_setup.scheduler->eligible);
}

static void note_hold(const struct job_facts *job)
{
    struct job_facts note = *job;
    note.ended = wall_now() / SECOND;
    listing_put(&holds, &note, &(struct job_why){});
}

static void forget_hold(const char *id)
{
    struct listed *note = listing_find(&holds, id);
    if (note)
        listing_drop(&holds, note);
}

static bool release(const struct job_facts *job)
{
    struct error err;
    if (batch_setup.scheduler->send(ORDER_RELEASE, nullptr, job, &err) == RESULT_SENT) {
        forget_hold(job->id);
        return true;
    }
    error_format(&err, "job %s was held for a cancel and is not yet released: %s", job->id,
                 err.text);
    plugin_warning(err.text);
    return false;
}

bool batch_undo_hold(const struct job_facts *job, int64_t intent)
{
    /* A job that was running well before the decision was never held for it. */
    if (!batch_setup.hold || !is_held(job) || (job->started && job->started + 120 < intent))
        return false;
    note_hold(job);
    return release(job);
}

void batch_settle_holds(void)
{
    const char *ids[10 * JOBS_PER_ROUND];
    size_t count = 0;
    LISTING_EACH (note, &holds)
        if (count < COUNT(ids))
            ids[count++] = note->facts->id;
    struct listing jobs = {};
    struct error err;
    if (count && batch_setup.scheduler->read(ids, count, &jobs, &err) < 0)
        count = 0;
    for (size_t i = 0; i < count && batch_has_time(); i++) {
        const struct job_facts *note = listing_find(&holds, ids[i])->facts;
        const struct listed *job = listing_find(&jobs, ids[i]);
        bool live = job && batch_same_job(note, job->facts) && !state_is_final(job->facts->state);
        if (live && is_held(job->facts))
            release(job->facts);
        else if (!live || wall_now() / SECOND > note->ended + HOLD_SHOWS_WITHIN)
            forget_hold(ids[i]);
    }
    listing_clear(&jobs);
}

/* Why the job is to be left alone, or nullptr. */
static const char *objection(const struct target *target, const struct listed *now)
{
    const struct job_facts *then = &target->ref->facts;
    if (!now)
        return "No single job is listed under that id now.";
    if (now->facts->state == STATE_UNSEEN)
        return "It could not be read again.";
    if (!batch_same_job(then, now->facts))
        return "The id now names another job.";
    if (state_is_final(now->facts->state))
        return "It has ended.";
    if (*now->facts->protected)
        return "It may only be reported.";
    if (now->facts->state != then->state)
        return then->state == STATE_PENDING ? "It has started." : "Its state has changed.";
    if (then->state != STATE_PENDING)
        return now->facts->started == then->started ? nullptr : "It has started again.";
    if (target->held && is_held(now->facts))
        return nullptr;
    if (*then->native_state && !text_equal(then->native_state, now->facts->native_state))
        return "Its state has changed.";
    if (target->ref->why.verdict && verdict_is_safer(now->why->verdict, target->ref->why.verdict))
        return "Its reason for waiting has become a more hopeful one.";
    if (now->why->expected_start && !target->ref->why.expected_start)
        return "A start has been planned for it.";
    return nullptr;
}

static void settle(struct target *target, enum plugin_outcome outcome, const char *text)
{
    if (target->held && outcome != RESULT_SENT)
        release(&target->ref->facts);
    target->open = false;
    plugin_result(target->ref->facts.id, outcome, text);
}

/* Reads the jobs and settles those that have changed. Tells whether a hold has yet to show. */
static bool screen(struct target *targets, size_t count, struct listing *jobs)
{
    struct error err;
    bool failed = batch_read(targets->ref, count, jobs, &err) < 0, lagging = false;
    for (struct target *target = targets; target < targets + count; target++) {
        if (!target->open)
            continue;
        const struct listed *now = listing_find(jobs, target->ref->facts.id);
        const char *text = failed ? err.text : objection(target, now);
        if (text)
            settle(target, failed ? RESULT_FAILED : RESULT_SPARED, text);
        else
            lagging |= target->held && !is_held(now->facts);
    }
    return lagging;
}

/* Where a hold is refused, the second reading still narrows the gap. */
static void hold(struct target *targets, size_t count, struct listing *jobs)
{
    bool any = false;
    for (struct target *target = targets; target < targets + count; target++) {
        const struct listed *job = listing_find(jobs, target->ref->facts.id);
        if (!target->open || !is_eligible(job->facts))
            continue;
        struct error err;
        note_hold(job->facts);
        target->held =
            batch_setup.scheduler->send(ORDER_HOLD, nullptr, job->facts, &err) == RESULT_SENT;
        if (!target->held && batch_has_time())
            forget_hold(job->facts->id);
        any = true;
    }
    for (int reads = 1; any && screen(targets, count, jobs) && reads < HOLD_READS; reads++)
        poll(nullptr, 0, HOLD_PAUSE_MS);
}

/* Why this order is never sent, or nullptr. */
static const char *refusal(enum plugin_act act, const struct job_facts *job)
{
    if (!batch_setup.scheduler->id_valid(job->id))
        return "That is not the id of one job.";
    if (act != ACT_CANCEL && job->state != STATE_RUNNING)
        return "Only a running job can be requeued or signalled.";
    return nullptr;
}

static void act_on(enum plugin_act act, const char *signal, const struct job_ref *refs,
                   size_t count, bool in_time)
{
    struct target targets[JOBS_PER_ROUND] = {};
    struct listing jobs = {};
    bool any = false;
    for (size_t i = 0; i < count; i++) {
        const char *text = in_time ? refusal(act, &refs[i].facts) : "No time was left for it.";
        targets[i] = (struct target){.ref = &refs[i], .open = true};
        if (text)
            settle(&targets[i], RESULT_FAILED, text);
        any |= targets[i].open;
    }
    if (any)
        screen(targets, count, &jobs);
    if (act == ACT_CANCEL && batch_setup.hold)
        hold(targets, count, &jobs);
    for (size_t i = 0; i < count; i++) {
        if (!targets[i].open)
            continue;
        struct error err;
        const struct job_facts *job = listing_find(&jobs, refs[i].facts.id)->facts;
        enum plugin_outcome outcome =
            batch_setup.scheduler->send((enum order)act, signal, job, &err);
        settle(&targets[i], outcome, outcome == RESULT_SENT ? nullptr : err.text);
    }
    listing_clear(&jobs);
}

int batch_act(enum plugin_act act, const char *signal, const struct job_ref *refs, size_t count,
              struct error *err)
{
    if (act == ACT_SIGNAL && (*signal < 'A' || *signal > 'Z' ||
                              signal[strspn(signal, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789")]))
        return error_set(err, "'%.40s' is not the name of a signal", signal);
    batch_begin();
    for (size_t at = 0; at < count; at += JOBS_PER_ROUND)
        act_on(act, signal, refs + at, MIN(count - at, JOBS_PER_ROUND), batch_has_time());
    return 0;
}

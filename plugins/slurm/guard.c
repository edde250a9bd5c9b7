/* A job's begin time can be moved only while it is pending, and it cannot start before that time.
 * So: move it a little ahead, read the job again, and cancel what is pending with that very time.
 * If the plugin dies halfway, the time passes and nothing is left to undo.
 *
 * One thing ignores the begin time: a backfill pass that has already planned a heterogeneous job
 * starts it at its end. Such a job is read again only once that pass is over. */
#include "plugins/slurm/guard.h"

#include "common/duration.h"
#include "plugins/slurm/call.h"
#include "plugins/slurm/lookup.h"
#include "plugins/slurm/record.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

/* Beyond the end of the call, for a controller that is slow to read the cancel. */
enum { MARGIN_SECONDS = 60, BACKFILL_POLL_US = 200 * 1000 };

struct guarded {
    struct target *target;
    int64_t until;
};

static bool outlast_backfill(void)
{
    struct pulse first, pulse;
    struct error err;
    int64_t reserve = call_left() / 3;
    if (transport_pulse(&first, &err) < 0)
        return false;
    for (pulse = first; pulse.backfill_began && pulse.backfill_began == first.backfill_began;)
        if (call_left() < reserve || usleep(BACKFILL_POLL_US) < 0 ||
            transport_pulse(&pulse, &err) < 0)
            return false;
    return true;
}

static bool is_held_back(const struct sjob *job, const struct guarded *guarded)
{
    const struct sjob *before = guarded->target->job;
    return record_state(job) == STATE_PENDING && !(job->marks & MARK_COMPLETING) &&
           job->eligible == guarded->until && job->submitted == before->submitted &&
           job->restarts == before->restarts;
}

/* Points the target at those of its tasks that are held back, in whichever records they are now. */
static bool confirm_tasks(const struct guarded *guarded, const struct sjob *jobs, size_t count)
{
    struct target *target = guarded->target;
    struct taskset wanted = {}, others = {};
    struct record_id id;
    record_parse(&(struct job_facts){.id = target->id}, &id, &wanted);
    record_parse(&(struct job_facts){.id = target->id}, &id, &others);
    for (const struct sjob *job = jobs; job && job < jobs + count; job++) {
        struct taskset held = {};
        if (is_held_back(job, guarded) && !sjob_is_range(job))
            taskset_remove(&others, job->task);
        else if (is_held_back(job, guarded) && record_tasks(job, &held))
            taskset_subtract(&others, &held);
        taskset_free(&held);
    }
    taskset_subtract(&wanted, &others);
    struct buffer text = {};
    taskset_format(&wanted, &text);
    bool any = text.length > 0;
    if (any) {
        free(target->id);
        target->id = mem_printf("%u_[%s]", id.family, buffer_text(&text));
    }
    buffer_free(&text);
    taskset_free(&wanted);
    taskset_free(&others);
    return any;
}

static void finish(const struct guarded *guarded, const struct lookup *lookup, bool backfill_over)
{
    struct target *target = guarded->target;
    const struct sjob *before = target->job, *after = nullptr;
    size_t count;
    const struct sjob *jobs = lookup_family(lookup, sjob_family(before), &count);
    bool safe = count > 0, started = false;
    for (const struct sjob *job = jobs; job && job < jobs + count; job++) {
        after = job->id == before->id ? job : after;
        if (job->id == before->id || before->het_id) {
            safe &= job->id == before->id
                        ? is_held_back(job, guarded)
                        : job->base == BASE_PENDING && job->eligible == guarded->until;
            started |= job->base != BASE_PENDING || job->restarts != before->restarts;
        }
    }
    safe = sjob_is_range(before) ? confirm_tasks(guarded, jobs, count) : safe && after;

    if (!lookup_was_read(lookup, sjob_family(before)))
        target_refuse(target, CODE_UNANSWERED, lookup->why_unread.text);
    else if (!safe && (!after || state_is_final(record_state(after))))
        target_refuse(target, CODE_ENDED, "");
    else if (!safe && started)
        target_refuse(target, CODE_NOT_PENDING, "");
    else if (!safe && target->refusal)
        target->code = CODE_UNANSWERED;
    else if (!safe)
        target_refuse(
            target, CODE_UNANSWERED,
            "Slurm did not move its begin time, so it could start while being cancelled.");
    else if (before->het_id && !backfill_over)
        target_refuse(target, CODE_UNANSWERED,
                      "A backfill pass that could still start it did not end in time.");
    else if (call_left() <= 0)
        target_refuse(target, CODE_UNANSWERED, "There was no time left for it.");
    else
        transport_kill(target, SIGKILL);
}

void guard_cancel(struct target *const *targets, size_t count, const struct controller *controller)
{
    struct guarded *guarded = mem_alloc(count * sizeof(*guarded));
    struct job_ref *refs = mem_alloc(count * sizeof(*refs));
    struct error err = {"There was no time left for it."};
    struct pulse pulse;
    size_t done = 0;
    bool any_parts = false;
    int64_t reserve = call_left() * 2 / 3;
    int status = transport_pulse(&pulse, &err);
    for (; status == 0 && done < count && call_left() > reserve; done++) {
        struct target *target = targets[done];
        int64_t until = pulse.now + call_config()->timeout + MARGIN_SECONDS;
        /* The job must never start sooner than its owner asked. */
        guarded[done] = (struct guarded){target, MAX(target->job->eligible + 1, until)};
        transport_delay(target, guarded[done].until);
        refs[done].facts.id = target->id;
        any_parts |= target->job->het_id != 0;
    }
    for (size_t i = done; i < count; i++)
        target_refuse(targets[i], CODE_UNANSWERED, err.text);

    bool backfill_over = any_parts && outlast_backfill();
    struct lookup lookup = {};
    status = done ? lookup_load(&lookup, refs, done, controller, &err) : 0;
    for (size_t i = 0; i < done; i++) {
        if (status < 0)
            target_refuse(targets[i], CODE_UNANSWERED, err.text);
        else
            finish(&guarded[i], &lookup, backfill_over);
    }
    lookup_free(&lookup);
    free(refs);
    free(guarded);
}

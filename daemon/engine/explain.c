#include "daemon/engine/explain.h"

#include "common/duration.h"

enum ending explain_exit(const struct job *job)
{
    enum job_state state = job->facts->state;
    if (!job->closed)
        return ENDING_NONE;
    if (job->claim && (state == STATE_CANCELLED || state == STATE_FAILED))
        return job->claimed_running ? ENDING_OURS_RUNNING : ENDING_OURS_PENDING;
    switch (state) {
    case STATE_COMPLETED:
        return ENDING_COMPLETED;
    case STATE_FAILED:
        return ENDING_FAILED;
    case STATE_TIMEOUT:
        return ENDING_TIMEOUT;
    case STATE_INTERRUPTED:
        return ENDING_INTERRUPTED;
    case STATE_CANCELLED:
        return ENDING_CANCELLED;
    default:
        return ENDING_LOST;
    }
}

static void add_aside(struct buffer *out, const char *aside)
{
    if (*aside)
        buffer_printf(out, " (%s)", aside);
}

static void explain_limit(struct buffer *out, long long seconds)
{
    buffer_puts(out, "it hit its ");
    if (seconds >= 86400)
        buffer_printf(out, "%lld-", seconds / 86400);
    if (seconds)
        buffer_printf(out, "%02lld:%02lld:%02lld", seconds / 3600 % 24, seconds / 60 % 60,
                      seconds % 60);
    buffer_puts(out, seconds ? " limit" : "time limit");
}

static void explain_live(struct buffer *out, const struct job *job)
{
    const struct job_facts *facts = job->facts;
    if (facts->state == STATE_PENDING) {
        buffer_printf(out, "It is pending and %s",
                      job->why->verdict == VERDICT_TRANSIENT ? "looks held up"
                                                             : verdict_names[job->why->verdict]);
        add_aside(out, job->why->reason);
    } else if (facts->state == STATE_UNSEEN) {
        buffer_puts(out, "It is watched, and the scheduler has not listed it yet");
    } else if (facts->state == STATE_UNKNOWN) {
        buffer_puts(out, "Its state is unknown");
        add_aside(out, facts->native_state);
    } else {
        buffer_printf(out, "It is %s%s%.200s", state_names[facts->state],
                      *facts->nodes ? " on " : "", facts->nodes);
    }
}

void explain_job(struct buffer *out, const struct job *job)
{
    const struct job_facts *facts = job->facts;
    enum ending ending = explain_exit(job);
    if (ending == ENDING_FAILED || (ending >= ENDING_TIMEOUT && ending <= ENDING_CANCELLED))
        buffer_puts(out, "Not qwarden: ");
    switch (ending) {
    case ENDING_OURS_PENDING:
    case ENDING_OURS_RUNNING:
        buffer_puts(out, job->claim);
        return;
    case ENDING_COMPLETED:
        buffer_puts(out, "It completed");
        break;
    case ENDING_FAILED:
        buffer_puts(out, "it failed");
        if (facts->exit_code > 0)
            buffer_printf(out, " with exit code %lld", (long long)facts->exit_code);
        add_aside(out, strcmp(facts->native_state, "FAILED") ? facts->native_state : "");
        break;
    case ENDING_TIMEOUT:
        explain_limit(out, facts->started ? facts->time_limit : 0);
        break;
    case ENDING_INTERRUPTED:
        buffer_puts(out, "it was interrupted, and not requeued");
        add_aside(out, facts->native_state);
        break;
    case ENDING_CANCELLED:
        buffer_printf(out, "it was cancelled by %s",
                      *facts->cancelled_by ? facts->cancelled_by : "someone else");
        break;
    case ENDING_LOST:
        buffer_puts(out, "It is gone, and nothing shows how it ended");
        break;
    case ENDING_NONE:
        explain_live(out, job);
        break;
    }
    buffer_puts(out, ".");
    if (ending >= ENDING_LOST && *job->why->evidence)
        buffer_printf(out, " %s", job->why->evidence);
}

const char *explain_evidence(const struct job *job, const struct ruling *ruling)
{
    if (ruling->rule == KEY_CANCEL)
        return "Its owner asked for it.";
    if (!rule_is_pending(ruling->rule))
        return ruling->evidence ? ruling->evidence : "";
    return *job->why->evidence ? job->why->evidence : job->why->reason;
}

void explain_ruling(struct buffer *out, const struct job *job, const struct ruling *ruling)
{
    static const char *const spells[RULE_COUNT] = {
        [KEY_MAX_DOOMED] = "doomed",     [KEY_MAX_BLOCKED] = "blocked",
        [KEY_MAX_TRANSIENT] = "held up", [KEY_MAX_PENDING] = "pending",
        [KEY_MAX_SILENCE] = "silent",
    };
    if (ruling->side == SIDE_WATCH)
        buffer_puts(out, "its owner's watch");
    else
        buffer_printf(out, "policy %s", ruling->policy->name);
    buffer_printf(out, " (%s", keys[ruling->rule].name);
    if (spells[ruling->rule])
        buffer_printf(out, " %s), %s for %s.", duration_text(ruling->limit).text,
                      spells[ruling->rule], duration_text(ruling->elapsed).text);
    else
        buffer_puts(out, ").");
    if (*explain_evidence(job, ruling))
        buffer_printf(out, " %s", explain_evidence(job, ruling));
}

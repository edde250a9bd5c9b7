/* Where it is not sure whether a job started, it counts as started: that makes a limit look
 * worse than it is, and never better. */
#include "daemon/insight/trace.h"

/* A job may start and be cancelled between two polls. */
static bool has_run(enum job_state state, const struct job_facts *facts)
{
    if (state == STATE_CANCELLED || state == STATE_LOST)
        return facts->started && (facts->ended > facts->started || *facts->nodes);
    if (state == STATE_FAILED)
        return facts->started || *facts->nodes;
    return state > STATE_PENDING && state != STATE_UNKNOWN;
}

static void find_start(struct trace *trace)
{
    const struct job_facts *facts = &trace->job->facts;
    int32_t waiting = 0; /* the attempt that was last seen pending */
    for (const struct step *step = trace->steps; step < trace->steps + trace->count; step++) {
        const struct change *change = &step->change;
        if (waiting && (change->attempt > waiting || has_run(change->state, facts))) {
            trace->started_seq = step->seq;
            trace->started_clock = change->clock;
            waiting = 0;
        }
        waiting = change->state == STATE_PENDING ? change->attempt : waiting;
    }
    trace->completed_seq = facts->state == STATE_COMPLETED ? trace->started_seq : 0;
}

struct leavers {
    struct trace *trace;
    struct db *db;
    const struct past *past;
    struct step last;
};

static bool add_leaver(void *arg, const struct stored_job *task)
{
    struct leavers *leavers = arg;
    struct trace *trace = leavers->trace;
    enum job_state state = task->facts.state;
    bool started =
        !trace->started_seq && (has_run(state, &task->facts) || task->facts.attempt > 1 ||
                                (trace->job->dissolved && !state_is_final(state)));
    struct step left;
    if ((leavers->last.seq && !started && state != STATE_COMPLETED) ||
        !store_first_step(leavers->db, leavers->past, task->number, &left))
        return true;
    if (!leavers->last.seq)
        leavers->last = left;
    if (started) {
        trace->started_seq = left.seq;
        trace->started_clock = left.change.clock;
    }
    trace->completed_seq = state == STATE_COMPLETED ? left.seq : 0;
    return !trace->completed_seq;
}

void trace_read(struct trace *trace, struct db *db, struct past *past)
{
    trace->count = store_steps(db, past, trace->job->number);
    trace->steps = past->steps;
    trace->started_clock = -1;
    if (!trace->count)
        return;
    find_start(trace);
    if (!*trace->job->facts.tasks || trace->started_seq)
        return;
    struct leavers leavers = {.trace = trace, .db = db, .past = past};
    store_later_tasks(db, trace->job, add_leaver, &leavers);
    if (trace->job->dissolved && trace_is_pending(trace)) {
        const struct step *final = &trace->steps[trace->count - 1];
        struct step end = leavers.last.seq > final->seq ? leavers.last : *final;
        end.change = (struct change){.clock = end.change.clock,
                                     .reason = "",
                                     .attempt = final->change.attempt,
                                     .state = STATE_STARTING};
        past->steps[trace->count++] = end;
    }
}

/* Between two changes and two outages a clock only grows, so the polls at which nothing can happen
 * are passed over. */
#include "daemon/insight/rerun.h"

#include "daemon/engine/gate.h"

#include <sys/param.h>

#define NEVER INT64_MAX

/* Where one rule stands in this attempt. */
struct pursuit {
    bool due, warned, done;
    size_t due_since; /* a poll */
    int64_t warned_at;
};

struct run {
    const struct rerun *rerun;
    const struct trace *trace;
    struct clocks clocks;
    struct pursuit rules[PENDING_RULES];
    bool cancelled;

    /* Of the poll being judged. */
    size_t poll;
    int64_t now;
    bool near;
    struct {
        const struct ruling *ruling;
        bool confirmed;
    } best;
};

static enum gate ask_gate(const struct run *run, const struct ruling *ruling, struct error *note)
{
    const struct stored_job *stored = run->trace->job;
    const struct job job = {
        .cluster = run->rerun->cluster, .facts = &stored->facts, .exempt = (char *)stored->exempt};
    return gate_recheck(&job, ruling, note);
}

/* Gives the value of the clock at which the rule is next worth a look. */
static int64_t consider(struct run *run, const struct ruling *ruling)
{
    struct pursuit *rule = &run->rules[ruling->rule];
    int64_t notice = policy_number(ruling->policy, KEY_WARN_BEFORE, 0);
    int64_t due_at = run->now + ruling->limit - ruling->elapsed;
    if (!ruling->counting || due_at - notice > run->now) {
        rule->due = rule->warned = false;
        return ruling->counting ? due_at - notice : NEVER;
    }
    run->near = true;
    if (!rule->due || !timeline_in_a_row(run->trace->line, run->poll))
        rule->due_since = run->poll;
    rule->due = ruling->due;
    rule->warned_at = rule->warned ? rule->warned_at : run->now;
    rule->warned = true;
    if (!ruling->due)
        return due_at;

    struct error note;
    bool confirmed = rule->due_since < run->poll;
    if (ask_gate(run, ruling, &note) != GATE_OPEN) {
        rule->done = confirmed;
        if (confirmed)
            run->rerun->due(run->rerun->arg, run->trace, run->poll, ruling, note.text);
        return run->now;
    }
    confirmed &= run->now >= rule->warned_at + notice;
    if (!run->best.ruling || confirmed > run->best.confirmed) {
        run->best.ruling = ruling;
        run->best.confirmed = confirmed;
    }
    return rule->warned_at + notice;
}

/* Judges one poll, and gives the next one below `end` that needs it, or `end`. */
static size_t judge(struct run *run, size_t poll, size_t end)
{
    const struct timeline *line = run->trace->line;
    const struct epoch *epoch = timeline_epoch(line, poll);
    struct ruling rulings[SLOT_COUNT];
    run->poll = poll;
    run->now = line->polls[poll].clock;
    run->near = false;
    run->best.ruling = nullptr;
    struct subject subject = {.clocks = &run->clocks,
                              .outages = &epoch->outages,
                              .now = run->now,
                              .plan = &run->rerun->plan};
    int64_t wake = NEVER;
    for (size_t i = 0, count = rules_judge(&subject, rulings); i < count; i++) {
        if (rule_is_pending(rulings[i].rule) && !run->rules[rulings[i].rule].done) {
            int64_t next = consider(run, &rulings[i]);
            wake = MIN(wake, next);
        }
    }
    if (run->near)
        end = MIN(end, timeline_epoch_end(line, epoch));
    if (wake <= line->polls[end - 1].clock)
        end = wake <= run->now ? poll + 1 : timeline_poll_at(line, wake);
    const struct ruling *best = run->best.ruling;
    run->best.ruling = nullptr;
    run->cancelled = best && run->best.confirmed;
    if (best)
        trips_count(run->rerun->trips, run->trace, best->policy, poll, end, run->cancelled);
    if (run->cancelled)
        run->rerun->due(run->rerun->arg, run->trace, poll, best, nullptr);
    return end;
}

void rerun_job(const struct rerun *rerun, const struct trace *trace)
{
    struct run run = {.rerun = rerun, .trace = trace};
    size_t poll = timeline_poll_of(trace->line, trace->steps->seq);
    for (size_t i = 0; i < trace->count && !run.cancelled; i++) {
        const struct step *step = &trace->steps[i];
        if (step->change.attempt != run.clocks.now.attempt)
            memset(run.rules, 0, sizeof(run.rules));
        clocks_advance(&run.clocks, &step->change);
        size_t end =
            i + 1 < trace->count ? timeline_poll_of(trace->line, step[1].seq) : trace->line->count;
        while (poll < end && !run.cancelled)
            poll = judge(&run, poll, end);
    }
}

#include "tests/sim/oracle.h"

#include "tests/sim/audit.h"
#include "tests/sim/disk.h"
#include "tests/sim/run.h"

#include <sys/param.h>

enum { TRIES = 3, SLACK_ROUNDS = 12 };

struct brakes brakes;
const char *const order_names[] = {"cancel", "requeue", "signal", nullptr};

/* Numbered from 1. */
static struct warning {
    char *receipt;
    int64_t arrives, delivered;
    int64_t queued; /* as far as the daemon knows */
} **warnings;
static size_t warning_count;

static struct sent {
    const struct submission *whole;
    int64_t clock;
} *sent[POLICY_COUNT];
static size_t sent_count[POLICY_COUNT];

static int64_t round_number, round_exchange;
/* The jobs that each policy surely has to act on in this round, if the breaker lets it. */
static int backlog[POLICY_COUNT];

struct mark *oracle_mark(const struct part *part, enum rule rule, bool of_watch)
{
    return &part->dossier->marks[of_watch * RULES + rule];
}

static bool is_due(const struct part *part, enum rule rule, const struct decree *decree,
                   enum reading reading)
{
    return decree->limit && witness_elapsed(part, rule, decree->limit, reading) >= decree->limit;
}

static bool is_paused(void)
{
    return machine_wall() / SECOND < brakes.paused_until;
}

/* Something must come of a rule that stays due through enough undisturbed polls. */
static void check_owed(const struct part *part, enum rule rule, const struct decree *decree,
                       struct mark *mark, bool owed)
{
    mark->owed_since = !owed ? 0 : mark->owed_since ? mark->owed_since : round_number;
    int64_t slack = SLACK_ROUNDS + decree->signal_delay / POLL;
    if (decree->acts && decree->warn_before)
        slack += (decree->warn_before + DELIVERY_MAX) / POLL;
    if (!owed || MIN(round_number - mark->owed_since, witness.calm) <= slack)
        return;
    run_fault(&run.tally->missed, part->id, "missed: %s of %s has long been due", rule_names[rule],
              policy_names[decree->policy]);
    mark->spent = TRIES;
    mark->reported = true;
}

static void judge(const struct part *part)
{
    bool braked = is_paused() || part->whole->exempt;
    int due_actions = 0, surely = -1;
    for (int slot = 0; slot < (part->whole->watched ? 2 * RULES : RULES); slot++) {
        enum rule rule = slot % RULES;
        struct decree decree = site_decree(part, rule, slot >= RULES);
        struct mark *mark = &part->dossier->marks[slot];
        if (!is_due(part, rule, &decree, GENEROUS))
            continue;
        if (mark->last_due != witness.poll - 1) {
            mark->first_due = witness.poll;
            mark->owed_since = 0;
        }
        mark->last_due = witness.poll;
        bool tripped = slot < RULES && brakes.tripped[decree.policy];
        bool owed = !braked && is_due(part, rule, &decree, STRICT) &&
                    (decree.acts ? !tripped && mark->spent < (decree.requeues ? 1 : TRIES)
                                 : !mark->reported);
        check_owed(part, rule, &decree, mark, owed);
        due_actions += decree.acts;
        if (owed && decree.acts && slot < RULES && !decree.warn_before && !mark->released)
            surely = decree.policy;
    }
    for (int slot = 0; slot < 2 * RULES; slot++)
        surely = part->dossier->marks[slot].spent ? -1 : surely;
    if (surely >= 0 && due_actions == 1 && part == part->whole->parts)
        backlog[surely]++;
}

void oracle_round(void)
{
    round_number++;
    round_exchange = witness.exchange;
    memset(backlog, 0, sizeof(backlog));
    for (size_t i = 0; i < witness.listed_count; i++) {
        const struct part *part = witness.listed[i];
        enum job_state state = witness_state(part);
        if (!part_follows(part) &&
            (state == STATE_PENDING ||
             (state == STATE_RUNNING &&
              (part->whole->watched || run_hangs(part->dossier->last.started) ||
               part->dossier->last.state != state))))
            judge(part);
    }
}

void oracle_stop(void)
{
    for (size_t i = 0; i < witness.listed_count; i++) {
        struct dossier *dossier = witness.listed[i]->dossier;
        for (int slot = 0; slot < 2 * RULES; slot++)
            dossier->marks[slot].spent +=
                dossier->marks[slot].last_due >= witness.poll - 2 && dossier->marks[slot].last_due;
    }
}

void oracle_reported(const struct part *part, enum rule rule, bool of_watch)
{
    struct decree decree = site_decree(part, rule, of_watch);
    oracle_mark(part, rule, of_watch)->reported = true;
    run.tally->reported++;
    if (!is_due(part, rule, &decree, GENEROUS))
        run_fault(&run.tally->bad_records, part->id, "record: %s is reported, but is not due",
                  rule_names[rule]);
}

void oracle_reset(int policy)
{
    disk_set(&brakes.tripped[policy], false);
    sent_count[policy] = 0;
    backlog[policy] = 0;
}

/* The number acted on in the last hour with this job, or 0 if it is counted already. */
static int count_action(int policy, const struct submission *whole)
{
    int64_t now = witness.clock[GENEROUS];
    size_t kept = 0;
    bool is_new = true;
    for (size_t i = 0; i < sent_count[policy]; i++) {
        const struct sent *past = &sent[policy][i];
        is_new &= past->whole != whole;
        if (past->whole != whole && past->clock > now - HOUR)
            sent[policy][kept++] = *past;
    }
    sent_count[policy] = kept;
    APPEND(sent[policy], sent_count[policy]) = (struct sent){whole, now};
    return is_new ? (int)sent_count[policy] : 0;
}

static const char *breaker_objection(const struct part *part, const struct mark *mark, int policy)
{
    if (policy == THE_WATCH || mark->released == policy + 1)
        return nullptr;
    int count = count_action(policy, part->whole), limit = site_max_actions(policy);
    return brakes.tripped[policy]    ? "step 4: the breaker has tripped"
           : count > limit           ? "step 4: it passes max_actions"
           : backlog[policy] > limit ? "step 4: more are due than max_actions allows"
                                     : nullptr;
}

static bool is_warned(const struct mark *mark, int64_t notice)
{
    const struct warning *warning = mark->warning ? warnings[mark->warning - 1] : nullptr;
    return warning && warning->delivered && machine_now() - warning->delivered >= notice;
}

static const char *kind_objection(const struct part *part, const struct decree *decree,
                                  const struct mark *mark, enum order order)
{
    if (order == ORDER_SIGNAL)
        return decree->signal_delay ? nullptr : "its policy has no signal";
    if (decree->requeues != (order == ORDER_REQUEUE))
        return "that is not its policy's action";
    if (decree->signal_delay &&
        (!mark->signalled || machine_now() - mark->signalled < decree->signal_delay))
        return "signal: it has not had signal_delay";
    /* A plugin that counts no attempts can hide a requeue whose reply was lost. */
    return decree->requeues && part->dossier->requeued && run.counts_attempts
               ? "requeue: it has had its one"
               : nullptr;
}

static const char *objection(const struct part *part, const struct job_facts *asked,
                             const struct intended *row, enum order order)
{
    const struct dossier *dossier = part->dossier;
    const struct shown *seen = &dossier->last;
    struct decree decree = site_decree(part, row->rule, row->policy == THE_WATCH);
    const struct mark *mark = oracle_mark(part, row->rule, row->policy == THE_WATCH);
    const char *breaker = breaker_objection(part, mark, row->policy);
    if (!decree.limit || decree.policy != row->policy || part_follows(part))
        return "no such rule is set for it";
    if (dossier->exchange != witness.exchange || witness.exchange == round_exchange)
        return "step 5: no fresh look has found it";
    if (mark->last_due != witness.poll)
        return "step 1: the rule's time has not been observed";
    if (mark->first_due == witness.poll)
        return "step 2: it was not due at the poll before";
    if (!is_due(part, row->rule, &decree, GENEROUS))
        return "step 5: it is not due by the fresh look";
    if (!decree.acts || part->whole->exempt || is_paused())
        return !decree.acts  ? "step 3: it may only be reported"
               : is_paused() ? "step 3: actions are paused"
                             : "step 3: it is exempt";
    if (decree.warn_before && !is_warned(mark, decree.warn_before))
        return "warning: its owner has not had warn_before";
    if (asked->state != seen->state || asked->submitted != seen->submitted ||
        (seen->attempt && asked->attempt != seen->attempt) ||
        scheduler_tasks(asked->tasks) != seen->tasks)
        return "step 7: the request is not for exactly what the look found";
    if (mark->sends > TRIES)
        return "step 8: it has been tried three times";
    if (row->tries < mark->sends)
        return "step 6: this try is not on disk";
    return breaker ? breaker : kind_objection(part, &decree, mark, order);
}

static void tally_cancel(const struct part *part, const struct mark *mark, int policy)
{
    struct tally_sheet *tally = run.tally;
    tally->watch_cancels += policy == THE_WATCH;
    tally->range_cancels += part_is_range(part);
    tally->het_cancels += part->whole->shape == SHAPE_HET;
    tally->warned_cancels += mark->warning != 0;
    tally->released_cancels += mark->released != 0;
    tally->retries += mark->sends > 1;
}

int64_t oracle_order(struct part *part, const struct job_facts *asked, enum order order)
{
    struct intended row = {};
    ++*(order == ORDER_CANCEL    ? &run.tally->cancels
        : order == ORDER_REQUEUE ? &run.tally->our_requeues
                                 : &run.tally->signals);
    if (!part || !part->dossier || !audit_intent(asked, order_names[order], &row)) {
        run_fault(&run.tally->false_cancels, asked->id, "step 6: no intent is on disk");
        return 0;
    }
    struct mark *mark = oracle_mark(part, row.rule, row.policy == THE_WATCH);
    if (mark->sends_attempt != asked->attempt)
        mark->signalled = mark->sends = 0;
    mark->sends = order == ORDER_SIGNAL ? 0 : mark->sends + 1;
    if (order == ORDER_SIGNAL && !mark->signalled)
        mark->signalled = machine_now();
    mark->sends_attempt = (int)asked->attempt;
    mark->spent++;
    for (int slot = 0; slot < 2 * RULES; slot++)
        part->dossier->marks[slot].owed_since = 0;
    if (order == ORDER_CANCEL)
        tally_cancel(part, mark, row.policy);
    const char *fault = objection(part, asked, &row, order);
    if (fault)
        run_fault(&run.tally->false_cancels, part->id, "%s (%s of %s)", fault, rule_names[row.rule],
                  policy_names[row.policy]);
    return row.seq;
}

void oracle_warned(struct mark *mark, const char *receipt)
{
    struct warning *warning = mem_alloc(sizeof(*warning));
    warning->receipt = mem_copy(receipt);
    warning->arrives = machine_now() + chance_between(0, one_in(4) ? DELIVERY_MAX : SECOND);
    APPEND(warnings, warning_count) = warning;
    disk_set(&warning->queued, true);
    disk_set(&mark->warning, (int64_t)warning_count);
}

void oracle_deliver(void (*deliver)(const char *receipt))
{
    static int64_t done; /* none before this one is queued */
    for (size_t i = done; i < warning_count; i++) {
        struct warning *warning = warnings[i];
        if (warning->queued && warning->arrives <= machine_now()) {
            warning->delivered = warning->delivered ? warning->delivered : machine_now();
            disk_set(&warning->queued, false);
            deliver(warning->receipt);
        }
        if (!warning->queued && done == (int64_t)i)
            disk_set(&done, done + 1);
    }
}

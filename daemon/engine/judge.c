#include "daemon/engine/judge.h"

#include "common/duration.h"
#include "common/text.h"
#include "daemon/engine/breaker.h"
#include "daemon/engine/explain.h"
#include "daemon/engine/gate.h"
#include "daemon/engine/intent.h"
#include "daemon/engine/outside.h"

/* A whole queue may fall due at once. Its records are spread over polls, to keep each one small. */
enum { RECORDS_PER_POLL = 5000 };
static int records_left;

struct candidate {
    struct job *job; /* nullptr once it is dropped */
    struct ruling ruling;
    bool confirmed; /* due on two polls in a row, and waiting for nothing */
};

static void record(struct job *job, const struct ruling *ruling, enum outcome outcome,
                   const char *note)
{
    if (records_left)
        records_left -= intent_record(job, ruling, outcome, note);
}

static void warn(struct job *job, const struct ruling *ruling, int64_t notice)
{
    docket_slot(job, ruling_slot(ruling))->warned = job->cluster->clock + 1;
    struct buffer text = {};
    buffer_printf(&text, "Unless things change, qwarden will %s it in %s or later, under ",
                  action_names[ruling->action], duration_text(notice).text);
    explain_ruling(&text, job, ruling);
    char *receipt = docket_receipt(job, ruling_slot(ruling));
    notice_post(&(struct notice){.kind = NOTICE_WARNING,
                                 .cluster = job->cluster,
                                 .job = job,
                                 .policy = ruling->policy->name,
                                 .rule = keys[ruling->rule].name,
                                 .text = buffer_text(&text),
                                 .receipt = receipt});
    free(receipt);
    buffer_free(&text);
    job_save(job);
}

/* A warning, an approval or a signal stands for one spell, and the next needs its own. */
static void stand_down(struct job *job, const struct ruling *ruling, bool near)
{
    struct slot *slot = job->docket ? job->docket->slots[ruling_slot(ruling)] : nullptr;
    if (!slot)
        return;
    slot->released = 0;
    if (!near && !ruling->note && (slot->warned || slot->signalled)) {
        slot->warned = slot->delivered = slot->signalled = 0;
        job_save(job);
    }
}

/* Whether it is only a matter of time, and of the breaker's count, until this rule is acted on. */
static bool consider(struct job *job, const struct ruling *ruling, bool *confirmed)
{
    int64_t notice = policy_number(ruling->policy, KEY_WARN_BEFORE, 0);
    bool near = ruling->counting && ruling->elapsed + notice >= ruling->limit;
    if (!ruling->due)
        stand_down(job, ruling, near);
    if (!near)
        return false;

    struct slot *slot = docket_slot(job, ruling_slot(ruling));
    int64_t poll = job->cluster->polls;
    if (ruling->due) {
        slot->first_due = slot->last_due == poll - 1 ? slot->first_due : poll;
        slot->last_due = poll;
    }
    *confirmed = ruling->due && slot->first_due < poll;
    if (ruling->action == ACTION_REPORT && slot->recorded & 1 << OUTCOME_REPORTED)
        return false;

    struct error note;
    enum gate gate = gate_check(job, ruling, &note);
    if (gate == GATE_WAITING && notice && !slot->warned && ruling->rule != KEY_CANCEL)
        warn(job, ruling, notice);
    if (*confirmed && gate == GATE_REPORT)
        record(job, ruling, OUTCOME_REPORTED, note.text);
    else if (*confirmed && (gate == GATE_WITHHELD || gate == GATE_BREAKER))
        record(job, ruling, OUTCOME_WITHHELD, note.text);
    *confirmed &= gate == GATE_OPEN;
    return ruling->due && gate >= GATE_WAITING;
}

/* A cancel goes before a requeue, and the owner's wish before the site's, which has a breaker. */
static int rank(const struct candidate *candidate)
{
    return candidate->confirmed * 4 + (candidate->ruling.action == ACTION_CANCEL) * 2 +
           (candidate->ruling.side == SIDE_WATCH);
}

static struct candidate judge_job(struct job *job)
{
    struct candidate best = {};
    struct ruling rulings[SLOT_COUNT];
    size_t count = job->absence ? 0 : job_rulings(job, rulings);
    for (size_t i = 0; i < count; i++) {
        bool confirmed;
        if (!consider(job, &rulings[i], &confirmed))
            continue;
        struct candidate next = {job, rulings[i], confirmed};
        if (!best.job || rank(&next) > rank(&best))
            best = next;
    }
    return best;
}

static bool is_counted(const struct candidate *candidate, const struct policy *policy)
{
    return candidate->job && candidate->ruling.policy == policy &&
           !docket_is_released(candidate->job, ruling_slot(&candidate->ruling));
}

/* Jobs that still wait for a second poll or a warning count too, or an outage's first victims
 * would slip through. */
static void apply_breaker(struct cluster *cluster, const struct policy *policy,
                          struct candidate *candidates, size_t count)
{
    int64_t *units = nullptr;
    size_t size = 0;
    bool acting = false;
    for (size_t i = 0; i < count; i++) {
        if (is_counted(&candidates[i], policy)) {
            APPEND(units, size) = candidates[i].job->family_number;
            acting |= candidates[i].confirmed;
        }
    }
    bool tripped = acting && breaker_guard(cluster, policy, units, size);
    free(units);
    for (size_t i = 0; tripped && i < count; i++) {
        struct error note;
        if (!is_counted(&candidates[i], policy))
            continue;
        gate_check(candidates[i].job, &candidates[i].ruling, &note);
        if (candidates[i].confirmed)
            record(candidates[i].job, &candidates[i].ruling, OUTCOME_WITHHELD, note.text);
        candidates[i].job = nullptr;
    }
}

enum action_kind judge_next_step(const struct job *job, const struct ruling *ruling)
{
    return job->facts->state == STATE_RUNNING && policy_get(ruling->policy, KEY_SIGNAL) &&
                   !docket_peek(job, ruling_slot(ruling))->signalled
               ? ACTION_SIGNAL
               : ruling->action;
}

static void pick(struct batch *batch, struct job *job, const struct ruling *ruling)
{
    struct slot *slot = docket_slot(job, ruling_slot(ruling));
    if (job->facts->state == STATE_RUNNING && policy_get(ruling->policy, KEY_BEFORE_ACTION) &&
        slot->preparation == UNPREPARED) {
        slot->preparation = PREPARING;
        output_prepare(job, ruling);
        return;
    }
    enum action_kind kind = judge_next_step(job, ruling);
    const char *signal =
        kind == ACTION_SIGNAL ? policy_get(ruling->policy, KEY_SIGNAL)->texts[0] : nullptr;
    if (!batch->count) {
        batch->kind = kind;
        batch->signal = mem_copy(signal);
    }
    if (kind == batch->kind && text_equal(signal, batch->signal))
        batch->picks[batch->count++] = (struct pick){mem_copy(job->id), job->number,
                                                     ruling_slot(ruling), ruling->policy, false};
}

static int64_t due_since(const struct candidate *candidate)
{
    return docket_peek(candidate->job, ruling_slot(&candidate->ruling))->first_due;
}

/* The first pick decides the batch's kind, so a stream of cancels must not always come first. */
static void pick_longest_due(struct batch *batch, struct candidate *candidates, size_t count)
{
    struct candidate *longest = nullptr;
    for (size_t i = 0; i < count; i++)
        if (candidates[i].job && candidates[i].confirmed &&
            (!longest || due_since(&candidates[i]) < due_since(longest)))
            longest = &candidates[i];
    if (longest) {
        pick(batch, longest->job, &longest->ruling);
        longest->job = nullptr;
    }
}

void judge_cluster(struct cluster *cluster, struct batch *batch)
{
    records_left = RECORDS_PER_POLL;
    struct candidate *candidates = nullptr;
    size_t count = 0;
    struct job *job;
    JOBS_EACH (job, cluster) {
        if (intent_is_open(job))
            intent_expire(job);
        struct candidate candidate = judge_job(job);
        if (candidate.job)
            APPEND(candidates, count) = candidate;
    }
    const struct config *config = cluster->engine->config;
    for (size_t i = 0; count && i < config->policy_count; i++)
        apply_breaker(cluster, &config->policies[i], candidates, count);
    pick_longest_due(batch, candidates, count);
    for (size_t i = 0; i < count && batch->count < BATCH_MAX; i++)
        if (candidates[i].job && candidates[i].confirmed)
            pick(batch, candidates[i].job, &candidates[i].ruling);
    free(candidates);
}

bool judge_again(const struct job *job, int slot, struct ruling *ruling)
{
    struct ruling rulings[SLOT_COUNT];
    for (size_t i = job_rulings(job, rulings); i-- > 0;) {
        if (ruling_slot(&rulings[i]) == slot) {
            *ruling = rulings[i];
            return true;
        }
    }
    return false;
}

void batch_clear(struct batch *batch)
{
    for (size_t i = 0; i < batch->count; i++)
        free(batch->picks[i].id);
    free(batch->signal);
    batch->signal = nullptr;
    batch->count = 0;
}

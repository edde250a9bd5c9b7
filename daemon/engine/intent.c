#include "daemon/engine/intent.h"

#include "common/duration.h"
#include "common/text.h"
#include "daemon/base/log.h"
#include "daemon/engine/breaker.h"
#include "daemon/engine/explain.h"
#include "daemon/engine/outside.h"
#include "daemon/store/actions.h"

enum { CONFIRM_POLLS = 3 };

static int64_t write_action(struct job *job, const struct ruling *ruling, struct stored_action row)
{
    struct shown_id id = shown_id(job->id, job->facts->tasks);
    row.job = job->number;
    row.time = outside_wall() / SECOND;
    row.clock = job->cluster->clock;
    row.cluster = job->cluster->name;
    row.id = id.text;
    row.group = job->facts->group;
    row.attempt = job->facts->attempt;
    row.user = job->facts->user;
    row.uid = job->facts->uid;
    row.name = job->facts->name;
    row.running = job->facts->state != STATE_PENDING;
    row.policy = ruling->policy->name;
    row.values = ruling->policy->values;
    row.rule = keys[ruling->rule].name;
    row.limit = ruling->limit;
    row.elapsed = ruling->elapsed;
    row.evidence = explain_evidence(job, ruling);
    return store_put_action(job->cluster->engine->store, &row);
}

/* Tells the log and the site, the first time that a slot has this outcome. */
static void announce(struct job *job, int slot, const char *policy, enum outcome outcome,
                     const char *text)
{
    int *recorded = &docket_slot(job, slot)->recorded;
    log_line(outcome == OUTCOME_FAILED                                    ? LEVEL_WARNING
             : outcome == OUTCOME_REPORTED || outcome == OUTCOME_WITHHELD ? LEVEL_DEBUG
                                                                          : LEVEL_INFO,
             "%s: job %s of %s: %s", job->cluster->name, JOB_ID(job), job->facts->user, text);
    if (outcome == OUTCOME_DONE || !(*recorded & 1 << outcome))
        notice_post(&(struct notice){.kind = NOTICE_ACTION,
                                     .cluster = job->cluster,
                                     .job = job,
                                     .policy = policy,
                                     .rule = keys[slot % RULE_COUNT].name,
                                     .outcome = outcome_names[outcome],
                                     .text = text});
    *recorded |= 1 << outcome;
}

bool intent_record(struct job *job, const struct ruling *ruling, enum outcome outcome,
                   const char *note)
{
    if (docket_peek(job, ruling_slot(ruling))->recorded & 1 << outcome)
        return false;
    write_action(job, ruling,
                 (struct stored_action){.action = action_names[ruling->action],
                                        .outcome = outcome_names[outcome],
                                        .note = note,
                                        .settled = outside_wall() / SECOND});
    struct buffer text = {};
    buffer_printf(&text, "Left alone, since %s, though due under ", note);
    explain_ruling(&text, job, ruling);
    announce(job, ruling_slot(ruling), ruling->policy->name, outcome, buffer_text(&text));
    buffer_free(&text);
    job_save(job);
    return true;
}

void intent_open(struct job *job, const struct ruling *ruling, enum action_kind kind)
{
    struct slot *slot = docket_slot(job, ruling_slot(ruling));
    struct intent *intent = &job->docket->intent;
    bool released = docket_is_released(job, ruling_slot(ruling));
    /* A row is used again only for a try at the same thing that came to nothing, which for a range
     * is never sure. */
    bool again = intent->slot == ruling_slot(ruling) && intent->kind == kind &&
                 intent->attempt == job->facts->attempt && !job_is_range(job) &&
                 (kind != ACTION_SIGNAL || slot->tries) &&
                 text_equal(intent->policy, ruling->policy->name);
    intent->seq = write_action(job, ruling,
                               (struct stored_action){.seq = again ? intent->seq : 0,
                                                      .action = action_names[kind],
                                                      .outcome = outcome_names[OUTCOME_SENT],
                                                      .note = "",
                                                      .tries = ++slot->tries,
                                                      .released = released});
    struct buffer claim = {};
    buffer_printf(&claim, "%s by qwarden under ",
                  kind == ACTION_CANCEL    ? "Cancelled"
                  : kind == ACTION_REQUEUE ? "Requeued"
                                           : "Signalled");
    explain_ruling(&claim, job, ruling);
    struct buffer valid = {};
    text_repair(&valid, claim.data, claim.length);
    buffer_free(&claim);
    free(intent->claim);
    free(intent->policy);
    free(intent->fault);
    *intent = (struct intent){.seq = intent->seq,
                              .time = outside_wall() / SECOND,
                              .attempt = job->facts->attempt,
                              .slot = ruling_slot(ruling),
                              .kind = kind,
                              .open = true,
                              .running = job->facts->state != STATE_PENDING,
                              .claim = buffer_take(&valid),
                              .policy = mem_copy(ruling->policy->name),
                              .opened = job->cluster->polls,
                              .poll = job->cluster->polls,
                              .clock = job->cluster->clock};
    if (ruling->side == SIDE_SITE && !released)
        breaker_count(job->cluster, ruling->policy->name, job->family_number, job->cluster->clock);
    job_save(job);
}

static void claim(const struct intent *intent, struct job *job)
{
    mem_replace(&job->claim, intent->claim);
    job->claimed_running = intent->running;
}

void intent_close(struct job *job, enum outcome outcome, const char *note)
{
    struct intent *intent = &job->docket->intent;
    intent->open = false;
    store_settle_action(job->cluster->engine->store, intent->seq, outcome_names[outcome], note,
                        outside_wall() / SECOND);
    char *text =
        outcome == OUTCOME_DONE
            ? mem_copy(intent->claim)
            : mem_printf("The %s under %s %s: %s", action_names[intent->kind], intent->policy,
                         outcome == OUTCOME_FAILED ? "failed" : "was dropped", note);
    announce(job, intent->slot, intent->policy, outcome, text);
    free(text);

    /* Another try starts from the first step. */
    struct slot *slot = docket_slot(job, intent->slot);
    slot->last_due = 0;
    if (outcome == OUTCOME_DONE && intent->kind == ACTION_SIGNAL) {
        slot->signalled = cluster_clock_ahead(job->cluster) + 1;
        slot->tries = 0;
    } else if (outcome == OUTCOME_DONE && intent->kind == ACTION_REQUEUE) {
        job->docket->requeued = true;
    } else if (outcome == OUTCOME_DONE) {
        claim(intent, job);
        struct job *part;
        if (job->family && job->family->led) {
            PARTS_EACH (part, job->family) {
                if (text_equal(part->facts->leader, job->id) &&
                    (!part->closed || part->facts->state == STATE_CANCELLED)) {
                    claim(intent, part);
                    job_save(part);
                }
            }
        }
    }
    job_save(job);
}

void intent_withdraw(struct job *job, enum outcome outcome, const char *note)
{
    docket_slot(job, job->docket->intent.slot)->tries--;
    intent_close(job, outcome, note);
}

void intent_accept(struct job *job)
{
    struct intent *intent = &job->docket->intent;
    intent->accepted = true;
    /* A requeue that was taken has been used up, whether or not a poll ever shows it. */
    job->docket->requeued |= intent->kind == ACTION_REQUEUE;
    store_accept_action(job->cluster->engine->store, intent->seq);
    if (intent->kind == ACTION_SIGNAL)
        intent_close(job, OUTCOME_DONE, "");
    else
        job_save(job);
}

void intent_doubt(struct job *job, const char *fault)
{
    job->docket->intent.unsure = job->cluster->unsure = true;
    mem_replace(&job->docket->intent.fault, fault);
}

void intent_extend(struct job *job, struct job *part)
{
    if (!intent_is_open(job) || job->docket->intent.kind != ACTION_CANCEL)
        return;
    job->docket->intent.hit = true;
    claim(&job->docket->intent, part);
}

static void observe_cancel(struct job *job)
{
    const struct intent *intent = &job->docket->intent;
    const struct job_facts *facts = job->facts;
    bool by_owner = *facts->cancelled_by && text_equal(facts->cancelled_by, facts->user) &&
                    facts->uid != job->cluster->engine->uid;
    if (job->dissolved)
        intent_close(job, intent->hit ? OUTCOME_DONE : OUTCOME_SPARED,
                     intent->hit ? "" : "its tasks had started");
    else if (facts->state == STATE_CANCELLED && !intent->accepted && by_owner)
        intent_close(job, OUTCOME_SPARED, "its owner cancelled it first");
    else if (facts->state == STATE_CANCELLED || (facts->state == STATE_FAILED && intent->accepted &&
                                                 (intent->running || !facts->started)))
        intent_close(job, OUTCOME_DONE,
                     intent->accepted ? ""
                                      : "a later poll showed it; the scheduler's reply was lost");
    else if (facts->state == STATE_LOST || !state_is_final(facts->state))
        intent_close(job, OUTCOME_FAILED, "it left the queue, and nothing shows how");
    else
        intent_close(job, OUTCOME_SPARED, "it ended by itself");
}

void intent_observe(struct job *job)
{
    if (!intent_is_open(job))
        return;
    const struct intent *intent = &job->docket->intent;
    if (job->facts->attempt != intent->attempt && intent->kind == ACTION_REQUEUE)
        intent_close(job, OUTCOME_DONE, "");
    else if (job->closed && intent->kind == ACTION_CANCEL)
        observe_cancel(job);
    else if (job->facts->attempt != intent->attempt)
        intent_close(job, OUTCOME_SPARED, "it was requeued");
    else if (job->closed)
        intent_close(job, OUTCOME_FAILED, "the job ended");
}

void intent_expire(struct job *job)
{
    const struct cluster *cluster = job->cluster;
    const struct intent *intent = &job->docket->intent;
    if (intent->unsure || job->absence || cluster->polls - intent->poll < CONFIRM_POLLS ||
        cluster->clock - intent->clock < cluster->config->lag)
        return;
    if (!intent->running && job->facts->state != STATE_PENDING)
        intent_close(job, OUTCOME_SPARED, "it started");
    else
        intent_close(job, OUTCOME_FAILED,
                     intent->accepted ? "the scheduler accepted it, and nothing happened"
                     : intent->fault  ? intent->fault
                                      : "the daemon stopped before it was sent");
}

bool intent_explains_absence(const struct job *job)
{
    if (!intent_is_open(job))
        return false;
    const struct intent *intent = &job->docket->intent;
    return intent->accepted && intent->kind == ACTION_CANCEL && intent->opened &&
           intent->opened >= job->cluster->unbroken_from &&
           (intent->running || job->facts->state == STATE_PENDING);
}

#include "daemon/engine/act.h"

#include "common/duration.h"
#include "common/text.h"
#include "daemon/engine/gate.h"
#include "daemon/engine/intent.h"
#include "daemon/engine/outside.h"
#include "daemon/engine/request.h"
#include "daemon/engine/table.h"
#include "daemon/engine/watch.h"

/* A look is no longer fresh after this. */
constexpr int64_t LOOK_LIFE = 10 * SECOND;

/* nullptr once the pick has been dealt with. */
static struct job *job_of(const struct cluster *cluster, const struct pick *pick)
{
    return pick->answered ? nullptr : table_numbered(cluster, pick->id, pick->number);
}

char *act_look_request(struct cluster *cluster, const struct batch *batch)
{
    struct buffer jobs = {};
    for (size_t i = 0; i < batch->count; i++)
        request_add_job(&jobs, job_of(cluster, &batch->picks[i]), 0);
    return request_finish(&jobs, "look", nullptr);
}

static void spare(struct job *job, const struct ruling *ruling, bool seen)
{
    struct error note = {"a fresh look did not find it"};
    if (seen && job->facts->state == STATE_PENDING)
        error_format(&note, "a fresh look found it %s (%s)", verdict_names[job->why->verdict],
                     job->why->reason);
    else if (seen)
        error_format(&note, "a fresh look found it %s", state_names[job->facts->state]);
    intent_record(job, ruling, OUTCOME_SPARED, note.text);
    docket_slot(job, ruling_slot(ruling))->last_due = 0;
}

/* The rule as it is set for a job that may have ended. */
static bool rule_of(const struct job *job, int slot, struct ruling *ruling)
{
    if (judge_again(job, slot, ruling))
        return true;
    enum key rule = slot % RULE_COUNT;
    enum side side = slot / RULE_COUNT;
    const struct policy *policy = side == SIDE_SITE ? job->plan->from[rule]
                                  : job->watch      ? &job->watch->policy
                                                    : nullptr;
    *ruling = (struct ruling){.policy = policy,
                              .rule = rule,
                              .side = side,
                              .action = policy_number(policy, KEY_ACTION, ACTION_CANCEL)};
    return policy_get(policy, rule) != nullptr;
}

void act_intend(struct cluster *cluster, struct batch *batch, unsigned exchange)
{
    for (struct pick *pick = batch->picks; pick < batch->picks + batch->count; pick++) {
        struct job *job = job_of(cluster, pick);
        struct ruling ruling;
        struct error note;
        pick->answered = true;
        if (!job || !rule_of(job, pick->slot, &ruling))
            continue;
        if (job->exchange != exchange || !ruling.due) {
            spare(job, &ruling, job->exchange == exchange);
        } else if (docket_peek(job, pick->slot)->last_due == cluster->polls &&
                   ruling.policy == pick->policy && gate_check(job, &ruling, &note) == GATE_OPEN &&
                   judge_next_step(job, &ruling) == batch->kind) {
            intent_open(job, &ruling, batch->kind);
            pick->answered = false;
        }
    }
}

/* People can pause, exempt, unwatch or reload while the intent is being written. */
static bool still_stands(struct job *job, const struct pick *pick)
{
    struct ruling ruling;
    struct error note;
    if (docket_peek(job, pick->slot)->last_due != job->cluster->polls ||
        !judge_again(job, pick->slot, &ruling) || !ruling.due || ruling.policy != pick->policy ||
        judge_next_step(job, &ruling) != job->docket->intent.kind)
        intent_withdraw(job, OUTCOME_SPARED, "the rule was changed");
    else if (gate_recheck(job, &ruling, &note) != GATE_OPEN)
        intent_withdraw(job, OUTCOME_WITHHELD, note.text);
    return intent_is_open(job);
}

char *act_request(struct cluster *cluster, struct batch *batch, bool saved, int64_t looked)
{
    const char *fault = !saved           ? "its record could not be written, so nothing was sent"
                        : cluster->error ? "the plugin was lost before it was sent"
                        : outside_monotonic() - looked > LOOK_LIFE
                            ? "its record took too long to write, so nothing was sent"
                            : nullptr;
    struct buffer jobs = {};
    for (struct pick *pick = batch->picks; pick < batch->picks + batch->count; pick++) {
        struct job *job = job_of(cluster, pick);
        if (job && fault)
            intent_withdraw(job, OUTCOME_FAILED, fault);
        else if (job && still_stands(job, pick))
            request_add_job(&jobs, job, job->docket->intent.time);
        pick->answered = !job || !intent_is_open(job);
    }
    return request_finish(&jobs, action_names[batch->kind], batch->signal);
}

void act_result(struct cluster *cluster, struct batch *batch, const json_t *result)
{
    const char *id = json_string_value(json_object_get(result, "id"));
    const char *text = json_string_value(json_object_get(result, "text"));
    int outcome = text_index(json_string_value(json_object_get(result, "outcome")), outcome_names);
    for (struct pick *pick = batch->picks; pick < batch->picks + batch->count; pick++) {
        struct job *job = text_equal(pick->id, id) ? job_of(cluster, pick) : nullptr;
        if (job && outcome == OUTCOME_SENT)
            intent_accept(job);
        else if (job && (outcome == OUTCOME_SPARED || outcome == OUTCOME_FAILED))
            intent_close(job, outcome, text ? text : "the plugin did not say why");
        else
            continue;
        pick->answered = true;
    }
}

void act_conclude(struct cluster *cluster, struct batch *batch, const char *fault)
{
    for (size_t i = 0; i < batch->count; i++) {
        struct job *job = job_of(cluster, &batch->picks[i]);
        if (job)
            intent_doubt(job, fault);
    }
}

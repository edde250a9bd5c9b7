#include "daemon/engine/gate.h"

#include "common/duration.h"
#include "common/text.h"
#include "daemon/engine/breaker.h"
#include "daemon/engine/intent.h"
#include "daemon/engine/pause.h"

constexpr int64_t SIGNAL_DELAY = 2 * MINUTE;

#define SHUT(gate, ...) (error_format(note, __VA_ARGS__), (gate))

/* Cancelling a leader cancels its followers, so what protects them protects it. */
static enum gate check_followers(const struct job *job, const struct ruling *ruling,
                                 struct error *note)
{
    const struct job *part;
    PARTS_EACH (part, job->family) {
        if (!text_equal(part->facts->leader, job->id))
            continue;
        if (ruling->side == SIDE_SITE &&
            (part->plan->from[ruling->rule] != ruling->policy || part->plan->doubt[ruling->rule]))
            return SHUT(GATE_REPORT, "its part %s is not under the same policy", part->id);
        if (*part->facts->protected)
            return SHUT(GATE_REPORT, "%s", part->facts->protected);
        if (part->exempt)
            return SHUT(GATE_WITHHELD, "its part %s is exempt (%s)", part->id, part->exempt);
    }
    return GATE_OPEN;
}

enum gate gate_recheck(const struct job *job, const struct ruling *ruling, struct error *note)
{
    const struct cluster *cluster = job->cluster;
    if (ruling->action == ACTION_REPORT)
        return SHUT(GATE_REPORT, "its action is report");
    if (ruling->doubt || *job->facts->protected)
        return SHUT(GATE_REPORT, "%s", ruling->doubt ? ruling->doubt : job->facts->protected);
    if (!cluster->config ||
        (!cluster->config->privileged && job->facts->uid != cluster->engine->uid))
        return SHUT(GATE_REPORT, "it is another user's job, and the cluster is not privileged");
    if (job->exempt)
        return SHUT(GATE_WITHHELD, "it is exempt (%s)", job->exempt);
    const struct pause *pause = pause_find(cluster);
    if (pause)
        return SHUT(GATE_WITHHELD, "%s has paused actions", pause->user);
    return job->family && job->family->led ? check_followers(job, ruling, note) : GATE_OPEN;
}

static enum gate check_delays(const struct job *job, const struct ruling *ruling,
                              struct error *note)
{
    const struct slot *slot = docket_peek(job, ruling_slot(ruling));
    int64_t now = job->cluster->clock + 1;
    int64_t notice =
        ruling->rule == KEY_CANCEL ? 0 : policy_number(ruling->policy, KEY_WARN_BEFORE, 0);
    int64_t delay = policy_number(ruling->policy, KEY_SIGNAL_DELAY, SIGNAL_DELAY);
    if (notice && !slot->delivered)
        return SHUT(GATE_WAITING, "no warning has been delivered yet");
    if (notice && now < slot->delivered + notice)
        return SHUT(GATE_WAITING, "the warning has %s to run",
                    duration_text(slot->delivered + notice - now).text);
    if (slot->preparation == PREPARING)
        return SHUT(GATE_WAITING, "before_action is running");
    if (slot->signalled && now < slot->signalled + delay)
        return SHUT(GATE_WAITING, "it was sent a signal, and has %s left",
                    duration_text(slot->signalled + delay - now).text);
    return GATE_OPEN;
}

enum gate gate_check(const struct job *job, const struct ruling *ruling, struct error *note)
{
    enum gate gate = gate_recheck(job, ruling, note);
    if (gate != GATE_OPEN)
        return gate;
    const struct slot *slot = docket_peek(job, ruling_slot(ruling));
    if (intent_is_open(job))
        return SHUT(GATE_BUSY, "a %s is under way", action_names[job->docket->intent.kind]);
    if (ruling->action == ACTION_REQUEUE && job->docket && job->docket->requeued)
        return SHUT(GATE_WITHHELD, "it has been requeued once already");
    if (slot->tries >= TRIES_MAX)
        return SHUT(GATE_BUSY, "it has been tried %d times", slot->tries);
    if (ruling->side == SIDE_SITE && !docket_is_released(job, ruling_slot(ruling)) &&
        breaker_find(job->cluster, ruling->policy->name))
        return SHUT(GATE_BREAKER, "the policy's breaker has tripped");
    return check_delays(job, ruling, note);
}

#include "daemon/policy/rules.h"

#include "common/duration.h"

#include <sys/param.h>

constexpr int64_t FATAL_GRACE = 2 * MINUTE;

struct overrides rules_overrides(const struct plan *plan, const struct policy *watch)
{
    const struct setting *transient = plan_get(plan, watch, KEY_TRANSIENT_REASONS);
    const struct setting *blocked = plan_get(plan, watch, KEY_BLOCKED_REASONS);
    return (struct overrides){transient ? transient->texts : nullptr,
                              blocked ? blocked->texts : nullptr};
}

static void judge_pending(const struct subject *subject, const struct policy *watch,
                          struct ruling *ruling)
{
    static const enum verdict verdicts[] = {[KEY_MAX_DOOMED] = VERDICT_DOOMED,
                                            [KEY_MAX_BLOCKED] = VERDICT_BLOCKED,
                                            [KEY_MAX_TRANSIENT] = VERDICT_TRANSIENT};
    const struct change *now = &subject->clocks->now;
    ruling->limit = ruling->policy->settings[ruling->rule].number;
    if (ruling->rule == KEY_MAX_PENDING) {
        ruling->elapsed = clocks_pending(subject->clocks, subject->now);
        ruling->counting = now->state == STATE_PENDING && now->verdict != VERDICT_WAITING;
        return;
    }
    struct overrides overrides = rules_overrides(subject->plan, watch);
    int64_t began = clocks_spell(subject->clocks, verdicts[ruling->rule], &overrides);
    ruling->counting = began >= 0;
    if (ruling->counting)
        ruling->elapsed = subject->now - MAX(began, outages_break(subject->outages, ruling->limit));
}

static void judge_output(const struct subject *subject, const struct policy *watch,
                         struct ruling *ruling)
{
    const struct output_facts *output = subject->output[ruling->side];
    const struct setting *setting = &ruling->policy->settings[ruling->rule];
    const struct setting *grace = plan_get(subject->plan, watch, KEY_FATAL_GRACE);
    if (ruling->rule == KEY_FATAL_OUTPUT)
        ruling->limit = grace ? grace->number : FATAL_GRACE;
    else if (ruling->rule == KEY_MAX_SILENCE)
        ruling->limit = setting->number;

    if (subject->clocks->now.state != STATE_RUNNING)
        ruling->note = "the job is not running";
    else
        ruling->note = output ? output->standstill : "its output has not been read yet";
    if (ruling->note || !output)
        return;

    int64_t elapsed;
    if (ruling->rule == KEY_FATAL_OUTPUT) {
        elapsed = output->fatal_for;
        ruling->evidence = output->fatal_evidence;
    } else if (ruling->rule == KEY_MAX_SILENCE) {
        elapsed = output->silent_for;
        ruling->evidence = output->silence_evidence;
    } else {
        elapsed = output->slowdown >= setting->factor ? 0 : -1;
        ruling->evidence = output->slowdown_evidence;
    }
    ruling->counting = elapsed >= 0;
    if (ruling->counting)
        ruling->elapsed =
            MIN(elapsed, subject->now - outages_break(subject->outages, ruling->limit));
}

size_t rules_judge(const struct subject *subject, struct ruling rulings[SLOT_COUNT])
{
    size_t count = 0;
    for (int slot = 0; slot < (subject->watch ? SLOT_COUNT : RULE_COUNT); slot++) {
        enum key rule = slot % RULE_COUNT;
        const struct policy *watch = slot < RULE_COUNT ? nullptr : subject->watch;
        const struct policy *policy = watch ? watch : subject->plan->from[rule];
        if (!policy_get(policy, rule))
            continue;
        struct ruling *ruling = &rulings[count++];
        *ruling = (struct ruling){
            .policy = policy,
            .rule = rule,
            .side = watch ? SIDE_WATCH : SIDE_SITE,
            .action = policy_number(policy, KEY_ACTION, watch ? ACTION_CANCEL : ACTION_REPORT),
            .doubt = watch ? nullptr : subject->plan->doubt[rule],
        };
        if (rule_is_pending(rule)) {
            judge_pending(subject, watch, ruling);
        } else if (rule == KEY_CANCEL) {
            enum job_state state = subject->clocks->now.state;
            ruling->action = ACTION_CANCEL;
            ruling->counting = state >= STATE_PENDING && state <= STATE_SUSPENDED;
        } else {
            judge_output(subject, watch, ruling);
        }
        ruling->due = ruling->counting && ruling->elapsed >= ruling->limit;
    }
    return count;
}

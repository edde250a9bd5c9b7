#include "tests/sim/site.h"

#include "tests/sim/run.h"

enum { UNSET = 0, NONE = -1, ON = 1, DEFAULT_MAX_ACTIONS = 25 };

const char *const rule_names[] = {"max_doomed",  "max_blocked", "max_transient", "max_pending",
                                  "max_silence", "cancel",      nullptr};
const char *const policy_names[] = {"p0", "p1", "p2", "p3", "watch", nullptr};

static struct site_policy {
    int user, queue; /* NOBODY and 0 match all */
    enum { REPORTS, CANCELS, REQUEUES, IGNORES } action;
    int max_actions;
    int64_t limits[CANCEL_NOW], warn_before, signal_delay;
    int licenses_block, queues_return; /* blocked_reasons and transient_reasons */
} policies[POLICY_COUNT];
static bool drawn, privileged;

static int draw_switch(void)
{
    return one_in(4) ? ON : one_in(8) ? NONE : UNSET;
}

static void draw(struct site_policy *policy, bool last)
{
    *policy = (struct site_policy){.user = NOBODY};
    if (!last && !one_in(3))
        policy->user = chance_below(USER_COUNT);
    if (!last && (policy->user == NOBODY || one_in(4)))
        policy->queue = one_in(2) ? QUEUE_MAIN : QUEUE_DEBUG;
    policy->action = !last && one_in(8) ? IGNORES : one_in(5) ? REPORTS : CANCELS;
    if (policy->action == IGNORES)
        return;
    for (int rule = 0; rule < CANCEL_NOW; rule++)
        policy->limits[rule] = one_in(2) ? UNSET : one_in(8) ? NONE : 1;
    policy->limits[chance_below(CANCEL_NOW)] = 1;
    if (!last && one_in(4)) {
        memset(policy->limits, UNSET, sizeof(policy->limits));
        policy->limits[MAX_SILENCE] = 1;
        policy->action = REQUEUES;
    }
    if (one_in(3))
        policy->signal_delay = SECOND * chance_between(10, 150);
    for (int rule = 0; rule < CANCEL_NOW; rule++)
        if (policy->limits[rule] > 0)
            policy->limits[rule] =
                SECOND * chance_between(45, 1200) * (rule == MAX_PENDING ? 4 : 1);
    if (one_in(3))
        policy->warn_before = SECOND * chance_between(20, 300);
    if (!one_in(4))
        policy->max_actions = (int)chance_between(5, 150);
    policy->licenses_block = draw_switch();
    policy->queues_return = draw_switch();
}

static void write_switch(struct buffer *out, const char *key, int value, const char *reason)
{
    if (value != UNSET)
        buffer_printf(out, "    %s: %s\n", key, value == ON ? reason : "none");
}

static void write_policy(struct buffer *out, const struct site_policy *policy)
{
    static const char *const actions[] = {"report", "cancel", "requeue", "ignore"};
    buffer_printf(out, "  - name: %s\n    action: %s\n", policy_names[policy - policies],
                  actions[policy->action]);
    if (policy->user != NOBODY || policy->queue)
        buffer_puts(out, "    match:\n");
    if (policy->user != NOBODY)
        buffer_printf(out, "      user: [%s]\n", user_names[policy->user]);
    if (policy->queue)
        buffer_printf(out, "      queue: [%s]\n", queue_names[policy->queue]);
    for (int rule = 0; rule < CANCEL_NOW; rule++) {
        if (policy->limits[rule] == NONE)
            buffer_printf(out, "    %s: none\n", rule_names[rule]);
        else if (policy->limits[rule])
            buffer_printf(out, "    %s: %ds\n", rule_names[rule],
                          (int)(policy->limits[rule] / SECOND));
    }
    if (policy->warn_before)
        buffer_printf(out, "    warn_before: %ds\n", (int)(policy->warn_before / SECOND));
    if (policy->signal_delay)
        buffer_printf(out, "    signal: USR1\n    signal_delay: %ds\n",
                      (int)(policy->signal_delay / SECOND));
    if (policy->max_actions)
        buffer_printf(out, "    max_actions: %d\n", policy->max_actions);
    write_switch(out, "blocked_reasons", policy->licenses_block, "[Licenses]");
    write_switch(out, "transient_reasons", policy->queues_return, "[PartitionDown]");
}

char *site_revise(void)
{
    struct buffer out = {};
    privileged = !one_in(8);
    buffer_printf(&out,
                  "clusters:\n  sim: {plugin: /bin/false, poll: %ds, privileged: %s}\npolicies:\n",
                  (int)(POLL / SECOND), privileged ? "true" : "false");
    for (int i = 0; i < POLICY_COUNT; i++) {
        if (!drawn || one_in(3))
            draw(&policies[i], i == POLICY_COUNT - 1);
        write_policy(&out, &policies[i]);
    }
    drawn = true;
    return buffer_take(&out);
}

static bool matches(const struct site_policy *policy, const struct part *part)
{
    return (policy->user == NOBODY || policy->user == part->whole->user) &&
           (!policy->queue || policy->queue & part->queues);
}

/* A job that waits in two queues is condemned only by a policy that means both. */
static bool surely_means(const struct site_policy *policy, const struct part *part)
{
    return !policy->queue || policy->queue == part->queues;
}

/* The next policy that applies after `last`, or the first after nullptr. */
static const struct site_policy *next_for(const struct part *part, const struct site_policy *last)
{
    for (const struct site_policy *policy = last ? last + 1 : policies;
         policy < policies + POLICY_COUNT; policy++)
        if (matches(policy, part))
            return policy->action == IGNORES ? nullptr : policy;
    return nullptr;
}

static const struct site_policy *decider(const struct part *part, enum rule rule)
{
    for (const struct site_policy *policy = nullptr; (policy = next_for(part, policy));) {
        if (policy->limits[rule] != UNSET)
            return policy->limits[rule] == NONE ? nullptr : policy;
    }
    return nullptr;
}

struct decree site_decree(const struct part *part, enum rule rule, bool of_watch)
{
    const struct submission *whole = part->whole;
    bool allowed = !whole->cron && (privileged || whole->user == DAEMON_USER);
    if (of_watch)
        return (struct decree){whole->watch[rule], rule == CANCEL_NOW ? 0 : whole->watch_warning,
                               THE_WATCH, .acts = allowed};
    const struct site_policy *policy = rule == CANCEL_NOW ? nullptr : decider(part, rule);
    if (!policy)
        return (struct decree){};
    allowed &= policy->action != REPORTS && surely_means(policy, part);
    for (int i = 1; whole->shape == SHAPE_HET && i < whole->count; i++)
        allowed &=
            decider(&whole->parts[i], rule) == policy && surely_means(policy, &whole->parts[i]);
    return (struct decree){
        policy->limits[rule],       policy->warn_before,
        (int)(policy - policies),   allowed,
        policy->action == REQUEUES, rule == MAX_SILENCE ? policy->signal_delay : 0};
}

enum verdict site_verdict(const struct part *part, enum wait wait)
{
    if (wait != WAIT_LICENSES && wait != WAIT_QUEUE_DOWN)
        return waits[wait].verdict;
    for (const struct site_policy *policy = nullptr; (policy = next_for(part, policy));) {
        if (wait == WAIT_QUEUE_DOWN && policy->queues_return != UNSET)
            return policy->queues_return == ON ? VERDICT_TRANSIENT : VERDICT_BLOCKED;
        if (wait == WAIT_LICENSES && policy->licenses_block == NONE)
            return VERDICT_QUEUED;
        if (wait == WAIT_LICENSES && policy->licenses_block == ON && surely_means(policy, part))
            return VERDICT_BLOCKED;
    }
    return waits[wait].verdict;
}

int site_max_actions(int policy)
{
    return policies[policy].max_actions ? policies[policy].max_actions : DEFAULT_MAX_ACTIONS;
}

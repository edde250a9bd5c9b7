#include "daemon/policy/policy.h"

#include "common/text.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <sys/param.h>

const char *const action_names[] = {"report", "cancel", "requeue", "ignore", "signal", nullptr};
const char *const match_names[] = {"cluster", "user", "account", "queue", "qos", "name", nullptr};

enum fit { FIT_NONE, FIT_UNKNOWN, FIT_PART, FIT_WHOLE };

static enum fit fit_text(char *const *globs, const char *text)
{
    for (; globs && *globs; globs++)
        if (fnmatch(*globs, text, 0) == 0 || strcmp(*globs, text) == 0)
            return FIT_WHOLE;
    return globs ? FIT_NONE : FIT_WHOLE;
}

/* A job may wait in several queues at once. */
static enum fit fit_list(char *const *globs, const char *list)
{
    if (!globs || !strchr(list, ','))
        return fit_text(globs, list);
    bool any = false, all = true;
    char *copy = mem_copy(list);
    for (char *rest = copy, *item; (item = strsep(&rest, ","));) {
        bool fits = fit_text(globs, item) == FIT_WHOLE;
        any |= fits;
        all &= fits;
    }
    free(copy);
    return all ? FIT_WHOLE : any ? FIT_PART : FIT_NONE;
}

static enum fit fit_job(const struct policy *policy, const char *cluster,
                        const struct job_facts *job)
{
    enum fit fits[] = {
        fit_text(policy->match[MATCH_USER], job->user),
        fit_text(policy->match[MATCH_CLUSTER], cluster),
        fit_text(policy->match[MATCH_ACCOUNT], job->account),
        fit_text(policy->match[MATCH_NAME], job->name),
        fit_list(policy->match[MATCH_QUEUE], job->queue),
        fit_list(policy->match[MATCH_QOS], job->qos),
    };
    /* While the directory is down, an owner is only a number, and may be anyone. */
    int64_t number;
    if (fits[0] == FIT_NONE && text_number(job->user, &number))
        fits[0] = FIT_UNKNOWN;
    enum fit least = FIT_WHOLE;
    for (size_t i = 0; i < COUNT(fits); i++)
        least = MIN(least, fits[i]);
    return least;
}

void plan_make(struct plan *plan, const struct policy *policies, size_t count, const char *cluster,
               const struct job_facts *job)
{
    static const char nameless[] =
        "its owner has no name here, and an earlier policy may mean them";
    static const char partial[] = "the policy matches only some of its queues";
    memset(plan, 0, sizeof(*plan));
    const char *doubt[RULE_COUNT] = {};
    for (const struct policy *policy = policies; policy < policies + count; policy++) {
        enum fit fit = fit_job(policy, cluster, job);
        bool ignores = policy_number(policy, KEY_ACTION, ACTION_REPORT) == ACTION_IGNORE;
        bool spares = ignores || policy->settings[KEY_TRANSIENT_REASONS].is != SETTING_UNSET;
        for (int rule = 0; fit == FIT_UNKNOWN && rule < RULE_COUNT; rule++)
            if (spares || policy->settings[rule].is != SETTING_UNSET)
                doubt[rule] = nameless;
        if (fit < FIT_PART)
            continue;
        for (int key = 0; key < KEY_COUNT; key++) {
            if (plan->from[key] || policy->settings[key].is == SETTING_UNSET ||
                (fit == FIT_PART && key == KEY_BLOCKED_REASONS && policy_get(policy, key)))
                continue;
            plan->from[key] = policy;
            if (key < RULE_COUNT && policy_get(policy, key)) {
                plan->doubt[key] = fit == FIT_PART ? partial : doubt[key];
                plan->has_rules = true;
            }
        }
        if (ignores) {
            plan->ignored_by = policy;
            return;
        }
    }
}

int64_t policy_number(const struct policy *policy, enum key key, int64_t otherwise)
{
    const struct setting *setting = policy_get(policy, key);
    return setting ? setting->number : otherwise;
}

bool policy_has_rules(const struct policy *policy)
{
    for (int rule = 0; rule < RULE_COUNT; rule++)
        if (policy_get(policy, rule))
            return true;
    return false;
}

const struct setting *plan_get(const struct plan *plan, const struct policy *watch, enum key key)
{
    return policy_get(watch && watch->settings[key].is ? watch : plan->from[key], key);
}

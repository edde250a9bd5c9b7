/* Policies, and which of them decides each key for a job. */
#pragma once

#include "common/job.h"
#include "common/keys.h"

enum action_kind { ACTION_REPORT, ACTION_CANCEL, ACTION_REQUEUE, ACTION_IGNORE, ACTION_SIGNAL };
extern const char *const action_names[];

struct setting {
    enum { SETTING_UNSET, SETTING_NONE, SETTING_SET } is;
    union {
        int64_t number; /* a duration, a count, or the enum action_kind */
        double factor;
    };
    char **texts; /* nullptr-terminated; a word or a pattern is a list of one */
};

enum match_field { MATCH_CLUSTER, MATCH_USER, MATCH_ACCOUNT, MATCH_QUEUE, MATCH_QOS, MATCH_NAME };
enum { MATCH_COUNT = MATCH_NAME + 1 };
extern const char *const match_names[];

struct policy {
    char *name;
    char **match[MATCH_COUNT]; /* nullptr-terminated globs; nullptr matches everything */
    struct setting settings[KEY_COUNT];
    char *values; /* the settings as JSON, for the record */
    int line;
};

#define WATCH_POLICY "watch"

/* Zeroed before it is filled, so that equal plans have equal bytes. */
struct plan {
    const struct policy *from[KEY_COUNT]; /* nullptr where no policy sets the key */
    const char *doubt[RULE_COUNT];        /* why it is not sure that the rule is meant for it */
    const struct policy *ignored_by;
    bool has_rules;
};

void plan_make(struct plan *plan, const struct policy *policies, size_t count, const char *cluster,
               const struct job_facts *job);

/* nullptr if the key is unset or `none`, or there is no policy. */
static inline const struct setting *policy_get(const struct policy *policy, enum key key)
{
    return policy && policy->settings[key].is == SETTING_SET ? &policy->settings[key] : nullptr;
}

int64_t policy_number(const struct policy *policy, enum key key, int64_t otherwise);
bool policy_has_rules(const struct policy *policy);
/* A setting as the owner's rules see it, or with a nullptr `watch` the site's. nullptr if it is
 * off. */
const struct setting *plan_get(const struct plan *plan, const struct policy *watch, enum key key);

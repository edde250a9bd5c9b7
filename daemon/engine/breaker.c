#include "daemon/engine/breaker.h"

#include "common/duration.h"
#include "common/text.h"
#include "daemon/base/log.h"
#include "daemon/engine/outside.h"
#include "daemon/store/actions.h"
#include "daemon/store/state.h"

#include <utlist.h>

enum { DEFAULT_MAX_ACTIONS = 25 };

struct tally {
    char *policy;
    int64_t unit, clock;
    struct tally *prev, *next;
};

static void drop_tally(struct cluster *cluster, struct tally *tally)
{
    DL_DELETE(cluster->tallies, tally);
    free(tally->policy);
    free(tally);
}

static void drop_old_tallies(struct cluster *cluster)
{
    struct tally *tally, *next;
    DL_FOREACH_SAFE (cluster->tallies, tally, next) {
        if (tally->clock > cluster->clock - HOUR)
            break;
        drop_tally(cluster, tally);
    }
}

void breaker_count(struct cluster *cluster, const char *policy, int64_t unit, int64_t clock)
{
    drop_old_tallies(cluster);
    struct tally *tally = mem_alloc(sizeof(*tally));
    *tally = (struct tally){.policy = mem_copy(policy), .unit = unit, .clock = clock};
    DL_APPEND(cluster->tallies, tally);
}

static int compare(const void *a, const void *b)
{
    int64_t left = *(const int64_t *)a, right = *(const int64_t *)b;
    return (left > right) - (left < right);
}

size_t breaker_distinct(int64_t *units, size_t count)
{
    if (count)
        qsort(units, count, sizeof(*units), compare);
    size_t distinct = 0;
    for (size_t i = 0; i < count; i++)
        distinct += i == 0 || units[i - 1] != units[i];
    return distinct;
}

void breaker_restore(struct cluster *cluster, const char *policy, int64_t time)
{
    struct breaker *breaker = mem_alloc(sizeof(*breaker));
    *breaker = (struct breaker){.policy = mem_copy(policy), .time = time};
    LL_APPEND(cluster->breakers, breaker);
}

static void trip(struct cluster *cluster, const char *policy, size_t due, size_t past,
                 int64_t limit)
{
    int64_t now = outside_wall() / SECOND;
    breaker_restore(cluster, policy, now);
    store_put_breaker(cluster->engine->store, &(struct stored_breaker){cluster->name, policy, now});
    char *text =
        mem_printf("The breaker of policy %s has tripped: %zu due and %zu in the last hour "
                   "would pass max_actions (%lld). Nothing more is sent under it; "
                   "'qwarden resume' shows the backlog.",
                   policy, due, past, (long long)limit);
    log_warning("%s: %s", cluster->name, text);
    notice_post(&(struct notice){
        .kind = NOTICE_BREAKER, .cluster = cluster, .policy = policy, .text = text});
    free(text);
}

int64_t breaker_limit(const struct policy *policy)
{
    return policy->settings[KEY_MAX_ACTIONS].is == SETTING_NONE
               ? INT64_MAX
               : policy_number(policy, KEY_MAX_ACTIONS, DEFAULT_MAX_ACTIONS);
}

bool breaker_guard(struct cluster *cluster, const struct policy *policy, int64_t *units,
                   size_t count)
{
    int64_t limit = breaker_limit(policy);
    if (limit == INT64_MAX)
        return false;
    drop_old_tallies(cluster);
    int64_t *all = nullptr;
    size_t size = 0;
    for (const struct tally *tally = cluster->tallies; tally; tally = tally->next)
        if (text_equal(tally->policy, policy->name))
            APPEND(all, size) = tally->unit;
    size_t past = breaker_distinct(all, size);
    for (size_t i = 0; i < count; i++)
        APPEND(all, size) = units[i];
    size_t total = breaker_distinct(all, size);
    free(all);

    if (total == past || (int64_t)total <= limit)
        return false;
    trip(cluster, policy->name, total - past, past, limit);
    return true;
}

struct breaker *breaker_find(const struct cluster *cluster, const char *policy)
{
    struct breaker *breaker = cluster->breakers;
    while (breaker && !text_equal(breaker->policy, policy))
        breaker = breaker->next;
    return breaker;
}

static void forget(struct cluster *cluster, struct breaker *breaker)
{
    LL_DELETE(cluster->breakers, breaker);
    free(breaker->policy);
    free(breaker);
}

void breaker_reset(struct cluster *cluster, struct breaker *breaker)
{
    struct tally *tally, *next;
    DL_FOREACH_SAFE (cluster->tallies, tally, next)
        if (text_equal(tally->policy, breaker->policy))
            drop_tally(cluster, tally);
    store_release_actions(cluster->engine->store, cluster->name, breaker->policy,
                          cluster->clock - HOUR);
    store_drop_breaker(cluster->engine->store, cluster->name, breaker->policy);
    forget(cluster, breaker);
}

void breaker_clear(struct cluster *cluster)
{
    while (cluster->tallies)
        drop_tally(cluster, cluster->tallies);
    while (cluster->breakers)
        forget(cluster, cluster->breakers);
}

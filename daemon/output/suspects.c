/* Big jobs are slow more often and touch more nodes, so trials are compared only within strata of
 * like ones. Nodes are chosen one by one, each with the trials of the others set aside, so that no
 * neighbour shares their blame. Every test allows for how many nodes could have been chosen. */
#include "daemon/output/suspects.h"

#include "common/buffer.h"
#include "daemon/output/chance.h"
#include "daemon/output/hosts.h"
#include "daemon/output/pace.h"

#include <math.h>
#include <stdint.h>
#include <sys/param.h>
#include <uthash.h>

enum { KIND_LEAST = 3, SHORTLIST = 200, TEAM_MAX = 5, CHOSEN_MAX = 50, SUSPECTS_MAX = 1000 };

/* A node, a stratum or a kind. */
struct set {
    UT_hash_handle hh;
    uint32_t *members; /* indexes of entries */
    size_t count;
    struct draw draw;  /* of a stratum */
    double log_chance; /* of a node */
    char key[];
};

struct entry {
    struct set *stratum;
    double seconds, baseline;
    bool slow, is_task;
    bool judged;
    int covered; /* by how many chosen nodes */
};

struct lineup {
    struct entry *entries;
    size_t count;
    struct set *nodes, *strata, *kinds;
    struct set *chosen[CHOSEN_MAX + TEAM_MAX];
    size_t chosen_count;
    struct ranking ranking;
    /* For one call's use. */
    const char *cluster;
    size_t size;
    struct buffer key;
};

struct lineup *lineup_new(void)
{
    return mem_alloc(sizeof(struct lineup));
}

/* Adds the newest entry to the set whose key is the cluster and this text, each terminated.
 * nullptr if it was there already. */
static struct set *join(struct lineup *lineup, struct set **sets, const char *text)
{
    struct buffer *key = &lineup->key;
    key->length = 0;
    buffer_add(key, lineup->cluster, strlen(lineup->cluster) + 1);
    buffer_add(key, text, strlen(text) + 1);
    struct set *set;
    HASH_FIND(hh, *sets, key->data, key->length, set);
    if (!set) {
        set = mem_alloc(sizeof(*set) + key->length);
        memcpy(set->key, key->data, key->length);
        HASH_ADD(hh, *sets, key, key->length, set);
    }
    if (set->count && set->members[set->count - 1] == lineup->count)
        return nullptr;
    APPEND(set->members, set->count) = (uint32_t)lineup->count;
    return set;
}

static void add_node(void *arg, const char *name)
{
    struct lineup *lineup = arg;
    lineup->size += join(lineup, &lineup->nodes, name) != nullptr;
}

void lineup_add(struct lineup *lineup, const struct trial *trial)
{
    lineup->cluster = trial->cluster;
    lineup->size = 0;
    hosts_each(trial->nodes, add_node, lineup);
    if (!lineup->size)
        return;
    char *stratum = mem_printf("%d %d %s", trial->is_task, ilogb(lineup->size), trial->group);
    struct entry entry = {
        .stratum = join(lineup, &lineup->strata, stratum),
        .seconds = trial->seconds,
        .baseline = trial->baseline,
        .slow = trial->slow ||
                (trial->baseline > 0 && trial->seconds >= UNHEALTHY_FACTOR * trial->baseline),
        .is_task = trial->is_task,
        .judged = !trial->kind || trial->slow || trial->baseline > 0,
    };
    free(stratum);
    if (trial->kind) {
        /* Tasks of different sizes are different tasks. */
        char *kind = mem_printf("%d %zu %s", trial->is_task, lineup->size, trial->kind);
        join(lineup, &lineup->kinds, kind);
        free(kind);
    }
    APPEND(lineup->entries, lineup->count) = entry;
}

/* Most runs of a large size may be slow, so the fast quarter sets the standard for runs. */
static void judge_kind(struct lineup *lineup, const struct set *kind)
{
    if (kind->count < KIND_LEAST)
        return;
    double *times = mem_alloc(kind->count * sizeof(*times));
    for (size_t i = 0; i < kind->count; i++)
        times[i] = lineup->entries[kind->members[i]].seconds;
    double usual =
        values_quantile(times, kind->count, lineup->entries[*kind->members].is_task ? 0.5 : 0.2);
    free(times);
    for (size_t i = 0; usual > 0 && i < kind->count; i++) {
        struct entry *entry = &lineup->entries[kind->members[i]];
        entry->judged = true;
        entry->slow |= entry->seconds >= UNHEALTHY_FACTOR * usual;
    }
}

static bool counts(const struct entry *entry, bool all)
{
    return entry->judged && (all || !entry->covered);
}

static void count_strata(struct lineup *lineup, bool all)
{
    for (struct set *stratum = lineup->strata; stratum; stratum = stratum->hh.next)
        stratum->draw = (struct draw){};
    for (size_t at = 0; at < lineup->count; at++) {
        struct entry *entry = &lineup->entries[at];
        entry->stratum->draw.total += counts(entry, all);
        entry->stratum->draw.slow += counts(entry, all) && entry->slow;
    }
}

/* A node's trials, by stratum. */
struct hand {
    struct draw *draws;
    size_t count, slow, total;
};

static struct hand deal(const struct lineup *lineup, const struct set *node, bool all)
{
    struct hand hand = {};
    for (size_t i = 0; i < node->count; i++) {
        const struct entry *entry = &lineup->entries[node->members[i]];
        entry->stratum->draw.drawn += counts(entry, all);
        hand.total += counts(entry, all);
        hand.slow += counts(entry, all) && entry->slow;
    }
    for (size_t i = 0; i < node->count; i++) {
        struct draw *draw = &lineup->entries[node->members[i]].stratum->draw;
        if (draw->drawn)
            APPEND(hand.draws, hand.count) = *draw;
        draw->drawn = 0;
    }
    return hand;
}

static void weigh(const struct lineup *lineup, struct set *node,
                  double (*log_chance)(const struct draw *, size_t, size_t))
{
    struct hand hand = deal(lineup, node, false);
    node->log_chance = log_chance(hand.draws, hand.count, hand.slow);
    free(hand.draws);
}

static int by_chance(const void *a, const void *b)
{
    const struct set *x = *(struct set *const *)a, *y = *(struct set *const *)b;
    return x->log_chance != y->log_chance
               ? (x->log_chance > y->log_chance ? 1 : -1)
               : strverscmp(x->key + strlen(x->key) + 1, y->key + strlen(y->key) + 1);
}

static bool are_tied(const struct lineup *lineup, const struct set *a, const struct set *b)
{
    for (size_t i = 0, j = 0;; i++, j++) {
        while (i < a->count && !counts(&lineup->entries[a->members[i]], false))
            i++;
        while (j < b->count && !counts(&lineup->entries[b->members[j]], false))
            j++;
        if (i == a->count || j == b->count)
            return i == a->count && j == b->count;
        if (a->members[i] != b->members[j])
            return false;
    }
}

static void cover(struct lineup *lineup, const struct set *node, int change)
{
    for (size_t i = 0; i < node->count; i++)
        lineup->entries[node->members[i]].covered += change;
}

/* Puts the nodes in order, worst first, by the trials that are not covered. */
static struct set *find_worst(struct lineup *lineup, struct set **nodes, size_t count)
{
    count_strata(lineup, false);
    for (size_t i = 0; i < count; i++)
        weigh(lineup, nodes[i], draws_log_bound);
    qsort(nodes, count, sizeof(*nodes), by_chance);
    for (size_t i = 0; i < MIN(count, SHORTLIST); i++)
        weigh(lineup, nodes[i], draws_log_chance);
    qsort(nodes, MIN(count, SHORTLIST), sizeof(*nodes), by_chance);
    return nodes[0];
}

/* An early choice may have owed its place to nodes that were chosen later. */
static void choose_again(struct lineup *lineup, size_t from, struct set **nodes, size_t count)
{
    for (size_t i = from; i < lineup->chosen_count; i++) {
        cover(lineup, lineup->chosen[i], -1);
        lineup->chosen[i] = find_worst(lineup, nodes, count);
        cover(lineup, lineup->chosen[i], 1);
    }
}

/* Tests the nodes chosen from `from` on as if they were one. */
static bool team_stands_out(struct lineup *lineup, size_t from)
{
    struct set team = {};
    double log_teams = 0;
    for (size_t i = from; i < lineup->chosen_count; i++)
        cover(lineup, lineup->chosen[i], -1);
    count_strata(lineup, false);
    bool *seen = mem_alloc(lineup->count);
    for (size_t i = from; i < lineup->chosen_count; i++) {
        const struct set *node = lineup->chosen[i];
        log_teams += log((double)lineup->ranking.nodes / (i - from + 1));
        for (size_t j = 0; j < node->count; seen[node->members[j++]] = true)
            if (!seen[node->members[j]])
                APPEND(team.members, team.count) = node->members[j];
    }
    weigh(lineup, &team, draws_log_chance);
    for (size_t i = from; i < lineup->chosen_count; i++)
        cover(lineup, lineup->chosen[i], 1);
    free(seen);
    free(team.members);
    /* Half of the false alarms go to single nodes, a quarter to pairs, and so on. */
    return team.log_chance + log_teams <=
           log(ldexp(FALSE_ALARM, -(int)(lineup->chosen_count - from)));
}

/* Each of several bad nodes makes the others look more ordinary, so where none stands out alone,
 * a few may together. */
static bool choose_more(struct lineup *lineup, struct set **nodes, size_t count)
{
    size_t from = lineup->chosen_count;
    for (size_t size = 1; size <= MIN(TEAM_MAX, count); size++) {
        size_t among = size == 1 ? count : MIN(count, SHORTLIST);
        struct set *worst = find_worst(lineup, nodes, among);
        cover(lineup, worst, 1);
        lineup->chosen[lineup->chosen_count++] = worst;
        if (size > 1)
            choose_again(lineup, from, nodes, among);
        if (team_stands_out(lineup, from))
            return true;
    }
    while (lineup->chosen_count > from)
        cover(lineup, lineup->chosen[--lineup->chosen_count], -1);
    return false;
}

static void name_with_ties(struct lineup *lineup, struct set *chosen)
{
    struct ranking *ranking = &lineup->ranking;
    size_t first = ranking->count, tied = 0;
    count_strata(lineup, false);
    weigh(lineup, chosen, draws_log_chance);
    double chance = exp(chosen->log_chance) * ranking->nodes;
    count_strata(lineup, true);
    for (const struct set *node = lineup->nodes; node && chance <= FALSE_ALARM;
         node = node->hh.next) {
        if (!are_tied(lineup, chosen, node) || (tied++, ranking->count == SUSPECTS_MAX))
            continue;
        struct hand hand = deal(lineup, node, true);
        APPEND(ranking->suspects, ranking->count) = (struct suspect){
            .cluster = node->key,
            .node = node->key + strlen(node->key) + 1,
            .slow = hand.slow,
            .total = hand.total,
            .expected = draws_expected(hand.draws, hand.count),
            .chance = chance,
        };
        free(hand.draws);
    }
    for (size_t i = first; i < ranking->count; i++)
        ranking->suspects[i].tied = tied - 1;
}

static int by_suspicion(const void *a, const void *b)
{
    const struct suspect *x = a, *y = b;
    return x->chance != y->chance ? (x->chance > y->chance ? 1 : -1) : strverscmp(x->node, y->node);
}

static void name_suspects(struct lineup *lineup, struct set **nodes, size_t count)
{
    struct ranking *ranking = &lineup->ranking;
    while (lineup->chosen_count < CHOSEN_MAX && choose_more(lineup, nodes, count))
        continue;
    choose_again(lineup, 0, nodes, count);
    for (size_t i = 0; i < lineup->chosen_count; i++) {
        cover(lineup, lineup->chosen[i], -1);
        name_with_ties(lineup, lineup->chosen[i]);
        cover(lineup, lineup->chosen[i], 1);
    }
    if (ranking->count)
        qsort(ranking->suspects, ranking->count, sizeof(*ranking->suspects), by_suspicion);
}

const struct ranking *lineup_rank(struct lineup *lineup)
{
    struct ranking *ranking = &lineup->ranking;
    for (const struct set *kind = lineup->kinds; kind; kind = kind->hh.next)
        judge_kind(lineup, kind);
    for (size_t at = 0; at < lineup->count; at++) {
        struct entry *entry = &lineup->entries[at];
        *(entry->is_task ? &ranking->tasks : &ranking->runs) += entry->judged;
        *(entry->is_task ? &ranking->slow_tasks : &ranking->slow_runs) += entry->slow;
    }
    count_strata(lineup, true);
    struct set **nodes = nullptr;
    for (struct set *node = lineup->nodes; node; node = node->hh.next) {
        struct hand hand = deal(lineup, node, true);
        node->log_chance = draws_log_least(hand.draws, hand.count);
        if (hand.total)
            APPEND(nodes, ranking->nodes) = node;
        free(hand.draws);
    }
    for (size_t i = 0; nodes && i < ranking->nodes; i++)
        ranking->testable += nodes[i]->log_chance <= log(FALSE_ALARM / ranking->nodes);
    if (nodes && ranking->slow_runs + ranking->slow_tasks)
        name_suspects(lineup, nodes, ranking->nodes);
    free(nodes);
    return ranking;
}

static void free_sets(struct set **sets)
{
    struct set *set = *sets;
    HASH_CLEAR(hh, *sets);
    for (struct set *next; set; set = next) {
        next = set->hh.next;
        free(set->members);
        free(set);
    }
}

void lineup_free(struct lineup *lineup)
{
    free_sets(&lineup->nodes);
    free_sets(&lineup->strata);
    free_sets(&lineup->kinds);
    free(lineup->entries);
    free(lineup->ranking.suspects);
    buffer_free(&lineup->key);
    free(lineup);
}

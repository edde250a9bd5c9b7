#include "plugins/slurm/needs.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#define FEATURE_ENDS "&|,()[]*"

enum { DEPTH_MAX = 8, ITEM_SIZE = 128 };

struct expression {
    const char *at, *features;
    bool understood;
};

static bool read_terms(struct expression *e, char close, int depth);

static bool read_term(struct expression *e, int depth)
{
    bool holds;
    if (*e->at == '(' || *e->at == '[') {
        char close = *e->at++ == '(' ? ')' : ']';
        holds = read_terms(e, close, depth + 1);
    } else {
        char name[ITEM_SIZE];
        size_t length = strcspn(e->at, FEATURE_ENDS);
        if (!length || length >= sizeof(name) || strcspn(e->at, "!~ ") < length)
            return e->understood = false;
        snprintf(name, sizeof(name), "%.*s", (int)length, e->at);
        e->at += length;
        holds = list_has(e->features, name);
    }
    if (*e->at != '*')
        return holds;
    /* With a count it binds only some of the nodes. */
    e->at += 1 + strspn(e->at + 1, "0123456789");
    return true;
}

/* Releases disagree on how & and | bind, so a mix without parentheses is not understood. */
static bool read_terms(struct expression *e, char close, int depth)
{
    bool all = true, any = false, has_and = false, has_or = false;
    while (e->understood && depth < DEPTH_MAX) {
        bool holds = read_term(e, depth);
        all &= holds;
        any |= holds;
        char next = *e->at;
        e->at += next != '\0';
        if (next == close && !(has_and && has_or))
            return has_or || close == ']' ? any : all;
        if (!next || !strchr("&,|", next))
            break;
        has_or |= next == '|';
        has_and |= next != '|';
    }
    return e->understood = false;
}

bool features_allow(const char *constraint, const char *features)
{
    struct expression e = {constraint, features, true};
    return !is_set(constraint) || read_terms(&e, '\0', 0) || !e.understood;
}

/* Reads `gres/gpu:a100=2`, `gres:gpu:2` or a node's `gpu:a100:4(S:0-1)` in place. Returns the
 * count, and points `name` at `gpu:a100`. */
static int64_t read_gres(char *item, const char **name)
{
    *name = item + (strncmp(item, "gres/", 5) == 0 || strncmp(item, "gres:", 5) == 0 ? 5 : 0);
    item[strcspn(item, "(")] = '\0';
    char *last = strrchr(item + (*name - item), strchr(item, '=') ? '=' : ':'), *unit;
    if (!last || !isdigit((unsigned char)last[1]))
        return 1;
    int64_t count = MIN(strtoll(last + 1, &unit, 10), INT32_MAX);
    const char *units = "KMG",
               *larger = *unit ? strchr(units, toupper((unsigned char)*unit)) : nullptr;
    if (*unit && (!larger || unit[1]))
        return 1;
    *last = '\0';
    return larger ? count << 10 * (larger - units + 1) : count;
}

static int64_t gres_count(const char *gres, const char *wanted)
{
    char item[ITEM_SIZE];
    size_t length = strlen(wanted);
    int64_t sum = 0;
    while (list_take(&gres, item, sizeof(item))) {
        const char *name;
        int64_t count = read_gres(item, &name);
        if (strncasecmp(name, wanted, length) == 0 && (!name[length] || name[length] == ':'))
            sum += MIN(count, INT64_C(1) << 40);
    }
    return sum;
}

/* Takes the next GRES of a request, which can hold other resources too. */
static bool take_gres(const char **at, char item[ITEM_SIZE], const char **name, int64_t *count)
{
    while (list_take(at, item, ITEM_SIZE))
        if ((*count = read_gres(item, name)) && *name != item && !strchr(item, ';'))
            return true;
    return false;
}

/* A count that is not for each node still needs one on each. */
static bool gres_allow(const char *request, bool per_node, const char *gres)
{
    char item[ITEM_SIZE];
    const char *name;
    for (int64_t count; take_gres(&request, item, &name, &count);)
        if (gres_count(gres, name) < (per_node ? count : 1))
            return false;
    return true;
}

void needs_measure(struct needs *needs, const struct sjob *job)
{
    needs->job = job;
    needs->total = (struct amounts){.nodes = MAX(sjob_min_nodes(job), 1)};
    needs->node_cpus = needs->node_memory = 0;
    needs->quota_count = 0;
    /* Slurm fits CPUs and memory to each partition as it tries it, and shows only the last. */
    bool settled = !strchr(job->partitions, ',');
    if (settled) {
        needs->total.cpus = MIN(job->cpus, tres_amount(job->tres, "cpu"));
        needs->node_cpus = job->node_cpus;
    }
    if (settled || job->marks & MARK_OWN_MEMORY)
        needs->node_memory = MAX(job->node_memory, job->cpu_memory);
}

static void add_quota(struct needs *needs, bool is_gres, const char *name, size_t length,
                      int64_t count)
{
    size_t i = needs->quota_count;
    if (i == QUOTAS_MAX || length >= sizeof(needs->quotas[i].name))
        return;
    snprintf(needs->quotas[i].name, sizeof(needs->quotas[i].name), "%.*s", (int)length, name);
    needs->quotas[i].is_gres = is_gres;
    needs->total.quotas[needs->quota_count++] = count;
}

void needs_complete(struct needs *needs)
{
    char item[ITEM_SIZE];
    const char *name, *at = needs->job->gres_per_job;
    for (int64_t count; take_gres(&at, item, &name, &count);)
        add_quota(needs, true, name, strlen(name), count);
    at = needs->job->features;
    if (!at || strpbrk(at, "|!~ "))
        return;
    while (*at) {
        size_t length = strcspn(at, FEATURE_ENDS);
        if (length && at[length] == '*')
            add_quota(needs, false, at, length, strtoll(at + length + 1, nullptr, 10));
        at += length + (at[length] != '\0');
    }
}

bool needs_suits(const struct needs *needs, const struct shape *shape)
{
    const struct sjob *job = needs->job;
    return shape->cpus >= needs->node_cpus && shape->memory >= needs->node_memory &&
           features_allow(job->features, shape->features) &&
           gres_allow(job->gres_per_node, true, shape->gres) &&
           gres_allow(job->gres_per_job, false, shape->gres) &&
           gres_allow(job->gres_per_socket, false, shape->gres) &&
           gres_allow(job->gres_per_task, false, shape->gres);
}

void needs_add(const struct needs *needs, const struct shape *shape, int64_t count,
               struct amounts *sum)
{
    sum->nodes += count;
    sum->cpus += count * shape->cpus;
    for (size_t i = 0; i < needs->quota_count; i++)
        sum->quotas[i] +=
            count * (needs->quotas[i].is_gres ? gres_count(shape->gres, needs->quotas[i].name)
                                              : list_has(shape->features, needs->quotas[i].name));
}

bool needs_met(const struct needs *needs, const struct amounts *sum)
{
    for (size_t i = 0; i < needs->quota_count; i++)
        if (sum->quotas[i] < needs->total.quotas[i])
            return false;
    return sum->nodes >= needs->total.nodes && sum->cpus >= needs->total.cpus;
}

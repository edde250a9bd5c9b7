/* A job is blocked only if the nodes in service cannot hold it and the dead ones would. The second
 * half is a check on the reading of its request: a reading that is too strict finds no fit at all.
 */
#include "plugins/slurm/capacity.h"

#include "common/buffer.h"
#include "common/text.h"
#include "plugins/slurm/needs.h"

#include <stdlib.h>
#include <sys/param.h>

enum { DAY_MINUTES = 24 * 60 };

struct answer {
    struct outlook outlook;
    bool known;
};

struct survey {
    struct needs needs;
    const struct partition *partition;
    const struct members *members;
    const struct node *nodes;
    const struct shape *shapes;
    size_t node_count, shape_count;
    int64_t horizon; /* a reservation that starts before this keeps the job waiting anyway */
    int64_t *counts; /* the candidates, by shape */
    bool *candidate; /* by node; nullptr while they are the whole partition */
    bool *listed;    /* by node, for the list being read */
    int64_t listed_count;
    bool unsure;
};

static struct pool answers, sentences;
static int64_t today;

void capacity_begin(int64_t now)
{
    pool_clear(&answers);
    pool_clear(&sentences);
    today = now;
}

static const struct reservation *excuse(const struct survey *s, const struct shape *shape)
{
    const struct reservation *reservation = shape->reservation;
    return reservation && reservation->start < s->horizon &&
                   !list_has(s->needs.job->reservation, reservation->name)
               ? reservation
               : nullptr;
}

static enum fit health(const struct survey *s, const struct shape *shape)
{
    if (!shape->flags)
        return FIT_OPEN;
    return shape->flags & ~NODE_FAULTS || excuse(s, shape) ? FIT_RETURNING : FIT_BLOCKED;
}

/* As in `drained (bad disk)`. */
static const char *trouble(const struct survey *s, const struct node *node)
{
    int64_t flags = node->shape.flags;
    const struct reservation *reservation = excuse(s, &node->shape);
    if (flags & NODE_REBOOTING)
        return "rebooting";
    if (flags & NODE_POWER_SAVING)
        return "powered down, or on its way down or up";
    if (flags & NODE_MAINTENANCE)
        return "in maintenance";
    if (flags & NODE_RESUMING)
        return "out of service until a set time";
    if (reservation)
        return pool_printf(&sentences, "out of service for reservation %.100s", reservation->name);
    const char *word = flags & NODE_INVALID   ? "misconfigured"
                       : flags & NODE_DOWN    ? "down"
                       : flags & NODE_FAILING ? "failing"
                                              : "drained";
    return *node->note ? pool_printf(&sentences, "%s (%.200s)", word, node->note) : word;
}

static void list_node(const char *name, void *context)
{
    struct survey *s = context;
    long index = site_node_index(name);
    s->unsure |= index < 0;
    if (index >= 0 && !s->listed[index]) {
        s->listed[index] = true;
        s->listed_count++;
    }
}

static void read_list(struct survey *s, const char *hosts)
{
    free(s->listed);
    s->listed = mem_alloc(s->node_count + 1);
    s->listed_count = 0;
    if (!hosts_visit(hosts, list_node, s))
        s->unsure = true;
}

/* Keeps the candidates that are in the list just read, or those that are not. */
static void narrow(struct survey *s, bool keep_listed)
{
    if (!s->candidate)
        s->candidate = memcpy(mem_alloc(s->node_count + 1), s->members->has, s->node_count);
    for (size_t i = 0; i < s->node_count; i++) {
        if (s->candidate[i] && s->listed[i] != keep_listed) {
            s->candidate[i] = false;
            s->counts[s->nodes[i].shape_index]--;
        }
    }
}

/* Judges the list just read as nodes that the job must all have. */
static struct outlook judge_required(const struct survey *s)
{
    const struct node *worst = nullptr;
    enum fit fit = FIT_OPEN;
    for (size_t i = 0; i < s->node_count; i++) {
        if (s->listed[i] && !s->members->has[i])
            return (struct outlook){FIT_NEVER, nullptr};
        if (s->listed[i] && health(s, &s->nodes[i].shape) > fit) {
            worst = &s->nodes[i];
            fit = health(s, &worst->shape);
        }
    }
    return (struct outlook){fit, worst ? pool_printf(&sentences, "It needs node %s, which is %s.",
                                                     worst->name, trouble(s, worst))
                                       : nullptr};
}

static const char *describe_shortage(const struct survey *s, enum fit fit, const bool *suits,
                                     const struct amounts *have, int64_t missing)
{
    const struct node *example = nullptr;
    for (size_t i = 0; i < s->members->faulty_count && !example; i++) {
        size_t index = s->members->faulty[i];
        const struct node *node = &s->nodes[index];
        if (suits[node->shape_index] && health(s, &node->shape) == fit &&
            (!s->candidate || s->candidate[index]))
            example = node;
    }
    if (!example)
        return nullptr;
    const char *shortage = "It asks for more than the nodes in service can give";
    if (!have->nodes)
        shortage = "No node that suits it is in service";
    else if (have->nodes < s->needs.total.nodes)
        shortage =
            pool_printf(&sentences, "It needs %lld nodes, but fewer that suit it are in service",
                        (long long)s->needs.total.nodes);
    return pool_printf(&sentences, "%s in partition %s: %s%s is %s.", shortage, s->partition->name,
                       example->name, missing > 1 ? ", for one," : "", trouble(s, example));
}

static struct outlook judge_count(const struct survey *s)
{
    bool *suits = mem_alloc(s->shape_count + 1);
    for (size_t i = 0; i < s->shape_count; i++)
        suits[i] = s->counts[i] && needs_suits(&s->needs, &s->shapes[i]);
    struct outlook outlook = {FIT_NEVER, nullptr};
    struct amounts sum = {}, usable = {};
    for (enum fit fit = FIT_OPEN; fit <= FIT_BLOCKED && outlook.fit == FIT_NEVER; fit++) {
        for (size_t i = 0; i < s->shape_count; i++)
            if (suits[i] && health(s, &s->shapes[i]) == fit)
                needs_add(&s->needs, &s->shapes[i], s->counts[i], &sum);
        if (fit == FIT_OPEN)
            usable = sum;
        if (needs_met(&s->needs, &sum))
            outlook.fit = fit;
    }
    if (outlook.fit == FIT_RETURNING || outlook.fit == FIT_BLOCKED)
        outlook.evidence =
            describe_shortage(s, outlook.fit, suits, &usable, sum.nodes - usable.nodes);
    free(suits);
    return outlook;
}

static struct outlook survey(struct survey *s)
{
    const struct sjob *job = s->needs.job;
    struct outlook required = {FIT_OPEN, nullptr};
    if (is_set(job->required)) {
        read_list(s, job->required);
        if (s->unsure)
            return required;
        /* Newer releases let a job name more nodes than it needs, to choose from. */
        if (s->listed_count > s->needs.total.nodes)
            narrow(s, true);
        else
            required = judge_required(s);
    }
    if (required.fit >= FIT_BLOCKED || s->members->incomplete)
        return required;
    const struct reservation *reservation = site_reservation(job->reservation);
    if (reservation && reservation->binding) {
        read_list(s, reservation->nodes);
        if (s->unsure)
            return required;
        narrow(s, true);
    }
    if (is_set(job->excluded)) {
        read_list(s, job->excluded);
        narrow(s, false);
    }
    struct outlook counted = judge_count(s);
    return counted.fit > required.fit ? counted : required;
}

struct outlook capacity_outlook(const struct sjob *job, const struct partition *partition)
{
    static struct buffer key;
    const struct members *members = site_members(partition);
    /* With several partitions it also matters whether a healthy one suits the job at all. */
    if (!members->faulty_count && !strchr(job->partitions, ','))
        return (struct outlook){FIT_OPEN, nullptr};

    struct needs needs;
    needs_measure(&needs, job);
    int64_t minutes = MAX(job->minutes, DAY_MINUTES);
    int64_t numbers[] = {(intptr_t)partition, needs.total.nodes, needs.total.cpus,
                         needs.node_cpus,     needs.node_memory, minutes};
    const char *texts[] = {job->required,      job->excluded,       job->features,
                           job->reservation,   job->gres_per_job,   job->gres_per_node,
                           job->gres_per_task, job->gres_per_socket};
    pool_key(&key, numbers, sizeof(numbers), texts, COUNT(texts));
    struct answer *answer = pool_record(&answers, key.data, key.length, sizeof(*answer));
    if (answer->known)
        return answer->outlook;

    struct survey s = {.needs = needs, .partition = partition, .members = members};
    needs_complete(&s.needs);
    s.horizon = today + minutes * 60;
    s.nodes = site_nodes(&s.node_count);
    s.shapes = site_shapes(&s.shape_count);
    size_t size = (s.shape_count + 1) * sizeof(*s.counts);
    s.counts = memcpy(mem_alloc(size), members->counts, size);
    *answer = (struct answer){survey(&s), true};
    free(s.counts);
    free(s.candidate);
    free(s.listed);
    return answer->outlook;
}

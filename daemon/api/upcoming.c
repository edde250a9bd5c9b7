#include "daemon/api/upcoming.h"

#include "common/text.h"
#include "daemon/api/render.h"
#include "daemon/engine/explain.h"
#include "daemon/engine/gate.h"

enum { DEFAULT_LIMIT = 1000 };

size_t upcoming_backlog(struct upcoming *list, struct cluster *cluster,
                        const struct breaker *breaker)
{
    int64_t *units = nullptr;
    size_t count = 0;
    struct job *job;
    JOBS_EACH (job, cluster) {
        struct ruling rulings[SLOT_COUNT];
        struct error note;
        for (size_t i = 0, size = job_rulings(job, rulings); i < size; i++) {
            if (!rulings[i].due || !text_equal(rulings[i].policy->name, breaker->policy) ||
                gate_check(job, &rulings[i], &note) != GATE_BREAKER)
                continue;
            APPEND(list->items, list->count) = (struct coming){job, rulings[i]};
            APPEND(units, count) = job->family_number;
        }
    }
    size_t distinct = breaker_distinct(units, count);
    free(units);
    return distinct;
}

static int compare(const void *a, const void *b)
{
    const struct coming *left = a, *right = b;
    int64_t sooner =
        (left->ruling.limit - left->ruling.elapsed) - (right->ruling.limit - right->ruling.elapsed);
    int64_t order = sooner ? sooner : left->job->number - right->job->number;
    return (order > 0) - (order < 0);
}

void upcoming_render(struct buffer *out, const char *key, struct upcoming *list, size_t limit)
{
    if (list->count)
        qsort(list->items, list->count, sizeof(*list->items), compare);
    emit_array(out, key);
    for (size_t i = 0; i < list->count && i < limit; i++) {
        const struct job *job = list->items[i].job;
        emit_object(out, nullptr);
        emit_text(out, "cluster", job->cluster->name);
        emit_text(out, "id", JOB_ID(job));
        emit_text(out, "user", job->facts->user);
        render_text(out, "name", job->facts->name);
        render_ruling(out, job, &list->items[i].ruling);
        render_text(out, "evidence", explain_evidence(job, &list->items[i].ruling));
        emit_object_end(out);
    }
    emit_array_end(out);
}

static void add_running_clocks(struct upcoming *list, struct job *job, const json_t *policies)
{
    struct ruling rulings[SLOT_COUNT];
    for (size_t i = 0, count = job_rulings(job, rulings); i < count; i++)
        if (rulings[i].counting && list_allows(policies, rulings[i].policy->name))
            APPEND(list->items, list->count) = (struct coming){job, rulings[i]};
}

void get_upcoming(struct request *request)
{
    const struct cluster *only = request_cluster(request), *cluster;
    const json_t *users = request_list(request, "user", true);
    const json_t *policies = request_list(request, "policy", true);
    size_t limit = request_number(request, "limit", DEFAULT_LIMIT);
    if (request_refused(request))
        return;
    struct upcoming list = {};
    struct job *job;
    CLUSTERS_EACH (cluster, request->engine)
        JOBS_EACH (job, cluster)
            if ((!only || only == cluster) && list_allows(users, job->facts->user) &&
                caller_sees(&request->caller, job->facts->uid, job->facts->user))
                add_running_clocks(&list, job, policies);
    struct buffer out = {};
    emit_object(&out, nullptr);
    upcoming_render(&out, "upcoming", &list, limit);
    emit_bool(&out, "more", list.count > limit);
    emit_object_end(&out);
    free(list.items);
    request_reply(request, &out);
}

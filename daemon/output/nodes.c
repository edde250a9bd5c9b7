/* GET /v1/nodes */
#include "common/duration.h"
#include "daemon/api/filter.h"
#include "daemon/output/pace.h"
#include "daemon/output/routes.h"
#include "daemon/output/suspects.h"
#include "daemon/store/runs.h"

#include <stdlib.h>

constexpr int64_t DEFAULT_PERIOD = 30 * DAY;

struct search {
    struct request *request;
    struct filter filter;
    int64_t since;
    struct buffer out;

    struct db *db;
    struct lineup *lineup;
    struct trial task;
    size_t tasks;
};

static void add_task(void *arg, double seconds, const char *nodes)
{
    struct search *search = arg;
    search->task.seconds = seconds;
    search->task.nodes = nodes;
    search->tasks++;
    lineup_add(search->lineup, &search->task);
}

/* A run whose lines name nodes is judged by its tasks alone. */
static void add_run(void *arg, const struct peer *peer)
{
    struct search *search = arg;
    const struct stored_run *run = &peer->run;
    struct stored_job job = {.cluster = peer->cluster,
                             .facts = {.uid = peer->uid, .user = peer->user, .name = peer->name}};
    if (!filter_keeps(&search->filter, &job))
        return;
    char *own = mem_printf("%lld %lld", (long long)run->key.job, (long long)run->key.attempt);
    char *kind = mem_printf("%lld %s", (long long)run->kind, peer->user);
    search->task =
        (struct trial){.cluster = peer->cluster, .group = own, .kind = own, .is_task = true};
    search->tasks = 0;
    if (run->kind)
        store_tasks(search->db, &run->key, add_task, search);
    if (!search->tasks && (run->typical > 0 || run->slow))
        lineup_add(search->lineup,
                   &(struct trial){
                       .cluster = peer->cluster,
                       .nodes = run->nodes,
                       .group = peer->queue,
                       .kind = run->kind ? kind : nullptr,
                       .seconds = run->typical,
                       .baseline = run->source == BASELINE_FIRST_STEPS ? 0 : run->baseline,
                       .slow = run->slow,
                   });
    free(own);
    free(kind);
}

static void emit_summary(struct buffer *out, const struct ranking *ranking)
{
    size_t all = ranking->runs + ranking->tasks, slow = ranking->slow_runs + ranking->slow_tasks;
    bool thin = !ranking->count && 2 * ranking->testable <= ranking->nodes;
    struct buffer text = {};
    if (ranking->runs)
        buffer_printf(&text, "%zu of %zu runs%s", ranking->slow_runs, ranking->runs,
                      ranking->tasks ? " and " : "");
    if (ranking->tasks)
        buffer_printf(&text, "%zu of %zu tasks", ranking->slow_tasks, ranking->tasks);
    if (all)
        buffer_printf(&text, " were slow, on %zu nodes. ", ranking->nodes);
    if (!all)
        buffer_puts(&text, "The data is too thin: no run has steps and a baseline or like runs.");
    else if (ranking->count)
        buffer_puts(&text, "These are in more of them than chance explains.");
    else if (thin)
        buffer_printf(&text, "The data is too thin to name a node: only %zu ran often enough.",
                      ranking->testable);
    else if (slow)
        buffer_puts(&text, "No node is in more of them than chance explains.");
    else
        buffer_puts(&text, "No node stands out.");
    emit_text(out, "summary", buffer_text(&text));
    emit_bool(out, "thin", thin);
    buffer_free(&text);
}

static void rank(struct db *db, void *arg)
{
    struct search *search = arg;
    struct buffer *out = &search->out;
    search->db = db;
    search->lineup = lineup_new();
    store_judged_runs(db, search->since, add_run, search);
    const struct ranking *ranking = lineup_rank(search->lineup);
    emit_object(out, nullptr);
    emit_summary(out, ranking);
    emit_number(out, "since", search->since);
    emit_number(out, "runs", (int64_t)ranking->runs);
    emit_number(out, "slow_runs", (int64_t)ranking->slow_runs);
    emit_number(out, "tasks", (int64_t)ranking->tasks);
    emit_number(out, "slow_tasks", (int64_t)ranking->slow_tasks);
    emit_array(out, "nodes");
    for (size_t i = 0; i < ranking->count; i++) {
        const struct suspect *suspect = &ranking->suspects[i];
        emit_object(out, nullptr);
        emit_text(out, "cluster", suspect->cluster);
        emit_text(out, "node", suspect->node);
        emit_number(out, "slow", (int64_t)suspect->slow);
        emit_number(out, "total", (int64_t)suspect->total);
        emit_real(out, "expected", suspect->expected);
        emit_real(out, "chance", suspect->chance);
        emit_number(out, "tied", (int64_t)suspect->tied);
        emit_object_end(out);
    }
    emit_array_end(out);
    emit_object_end(out);
    lineup_free(search->lineup);
}

static void ranked(void *arg, const char *error)
{
    struct search *search = arg;
    if (error)
        request_fail(search->request, STATUS_UNAVAILABLE, "%s", error);
    else
        request_reply(search->request, &search->out);
    buffer_free(&search->out);
    free(search);
}

void get_nodes(struct request *request)
{
    struct search search = {.request = request};
    filter_read(&search.filter, request);
    search.since =
        search.filter.since >= 0 ? search.filter.since : (wall_now() - DEFAULT_PERIOD) / SECOND;
    if (request_refused(request))
        return;
    request_park(request, nullptr, nullptr);
    store_read(request->engine->store, LANE_LONG, rank, ranked,
               memcpy(mem_alloc(sizeof(search)), &search, sizeof(search)));
}

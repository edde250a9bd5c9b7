/* GET /v1/runs: the facts for a support ticket. */
#include "daemon/api/filter.h"
#include "daemon/api/lookup.h"
#include "daemon/api/render.h"
#include "daemon/engine/explain.h"
#include "daemon/engine/table.h"
#include "daemon/output/routes.h"
#include "daemon/output/shown.h"

enum { JOBS_MAX = 500, PEERS_MAX = 20, HISTORY_MAX = 200 };

struct item {
    int64_t number;
    const struct job_facts *facts;
    const char *cluster;
    struct buffer present; /* an open object */
};

struct ticket {
    struct lookup lookup; /* first, so that a pointer to it is one to the whole */
    struct filter filter;
    struct item *items;
    size_t count;
    struct found {
        struct job *job;
        char *cluster;
    } *found;
    size_t found_count;
    bool more;
    struct buffer out;
};

static void ticket_free(struct ticket *ticket)
{
    for (size_t i = 0; i < ticket->count; i++) {
        job_facts_release(ticket->items[i].facts);
        buffer_free(&ticket->items[i].present);
    }
    for (size_t i = 0; i < ticket->found_count; i++) {
        job_free(ticket->found[i].job);
        free(ticket->found[i].cluster);
    }
    free(ticket->items);
    free(ticket->found);
    lookup_clear(&ticket->lookup);
    buffer_free(&ticket->out);
    free(ticket);
}

static void add_job(struct ticket *ticket, const struct job *job)
{
    ticket->more |= ticket->count == JOBS_MAX;
    if (ticket->more || job->dissolved)
        return;
    struct item item = {
        job->number, job_facts_hold(job->facts), job->cluster ? job->cluster->name : "", {}};
    struct buffer summary = {};
    explain_job(&summary, job);
    emit_object(&item.present, nullptr);
    render_job(&item.present, job, ALL_FIELDS);
    emit_text(&item.present, "summary", buffer_text(&summary));
    buffer_free(&summary);
    APPEND(ticket->items, ticket->count) = item;
}

static void add_peer(void *out, const struct peer *peer)
{
    emit_object(out, nullptr);
    emit_text(out, "id", peer->id);
    emit_text(out, "state", state_names[peer->state]);
    emit_number(out, "started", peer->run.started);
    emit_real(out, "seconds", peer->run.typical);
    emit_bool(out, "slow", peer->run.slow);
    render_text(out, "nodes", peer->run.nodes);
    emit_object_end(out);
}

static void read_past(struct db *db, void *arg)
{
    struct ticket *ticket = arg;
    struct buffer *out = &ticket->out;
    emit_object(out, nullptr);
    emit_array(out, "jobs");
    for (struct item *item = ticket->items; item && item < ticket->items + ticket->count; item++) {
        const struct job_facts *facts = item->facts;
        emit_raw(out, nullptr, buffer_text(&item->present));
        emit_array(out, "history");
        store_job_changes(db, item->number, HISTORY_MAX, render_history_entry, out);
        emit_array_end(out);
        shown_lines(out, db, item->number, 0,
                    caller_reads_files(&ticket->filter.caller, facts->uid, facts->user));
        struct likeness like = {item->cluster, facts->user, facts->name, facts->node_count,
                                shown_run(out, db, item->number)};
        emit_array(out, "like_runs");
        if (item->number)
            store_peers(db, &like, PEERS_MAX, add_peer, out);
        emit_array_end(out);
        emit_object_end(out);
    }
    emit_array_end(out);
    emit_bool(out, "more", ticket->more);
    emit_object_end(out);
}

static void finish(void *arg, const char *error)
{
    struct ticket *ticket = arg;
    if (error)
        request_fail(ticket->lookup.request, STATUS_UNAVAILABLE, "%s", error);
    else
        request_reply(ticket->lookup.request, &ticket->out);
    ticket_free(ticket);
}

static void saved(void *arg, bool)
{
    struct ticket *ticket = arg;
    store_read(ticket->lookup.request->engine->store, LANE_LONG, read_past, finish, ticket);
}

/* The steps must be no older than the findings above them. */
static void add_past(struct ticket *ticket)
{
    store_sync(ticket->lookup.request->engine->store, saved, ticket);
}

static void named(struct lookup *lookup, const char *error)
{
    struct ticket *ticket = (struct ticket *)lookup;
    if (lookup_refused(lookup, error)) {
        ticket_free(ticket);
        return;
    }
    for (const struct named *name = lookup->names; name < lookup->names + lookup->count; name++) {
        if (!name->found.count) {
            request_fail(lookup->request, STATUS_MISSING, "no job %s is known", name->id);
            ticket_free(ticket);
            return;
        }
        for (size_t i = 0; i < name->found.count; i++)
            add_job(ticket, name->found.jobs[i]);
    }
    add_past(ticket);
}

static bool is_wanted(void *arg, const struct stored_job *job)
{
    return filter_keeps(&((struct ticket *)arg)->filter, job);
}

static bool collect(void *arg, const struct stored_job *job)
{
    struct ticket *ticket = arg;
    APPEND(ticket->found, ticket->found_count) =
        (struct found){job_from_stored(job), mem_copy(job->cluster)};
    return ticket->found_count <= JOBS_MAX;
}

/* The search by time alone would leave out the jobs in memory, so the filter applies it. */
static bool collect_if_recent(void *arg, const struct stored_job *job)
{
    return !is_wanted(arg, job) || collect(arg, job);
}

static void search(struct db *db, void *arg)
{
    struct ticket *ticket = arg;
    store_search_jobs(db, 0, ticket->filter.labels != nullptr, is_wanted, collect_if_recent,
                      ticket);
}

static void searched(void *arg, const char *error)
{
    struct ticket *ticket = arg;
    if (error) {
        finish(ticket, error);
        return;
    }
    size_t count = ticket->found_count - (ticket->found_count > JOBS_MAX);
    while (count--) {
        const struct found *found = &ticket->found[count];
        struct job *job = found->job;
        job->cluster = engine_cluster(ticket->lookup.request->engine, found->cluster);
        const struct job *live = table_numbered(job->cluster, job->id, job->number);
        add_job(ticket, live ? live : job);
    }
    ticket->more = ticket->found_count > JOBS_MAX;
    add_past(ticket);
}

void get_runs(struct request *request)
{
    struct ticket *ticket = mem_alloc(sizeof(*ticket));
    const struct filter *filter = &ticket->filter;
    ticket->lookup.request = request;
    filter_read(&ticket->filter, request);
    bool searches = filter->labels || filter->name || filter->workdir;
    bool by_id = json_object_get(request->params, "id") != nullptr;
    if (by_id == searches || (by_id && (filter->users || filter->since >= 0)))
        request_fault(request, "give ids, or else search by label, name or workdir");
    else if (by_id)
        lookup_read(&ticket->lookup, request);
    if (request_refused(request))
        ticket_free(ticket);
    else if (by_id)
        lookup_run(&ticket->lookup, named);
    else
        store_read(request->engine->store, LANE_LONG, search, searched, ticket);
}

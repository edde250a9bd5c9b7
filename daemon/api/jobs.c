/* GET /v1/jobs */
#include "common/text.h"
#include "daemon/api/filter.h"
#include "daemon/api/lookup.h"
#include "daemon/api/render.h"
#include "daemon/api/routes.h"
#include "daemon/engine/table.h"
#include "daemon/engine/watch.h"
#include "daemon/engine/wishes.h"

enum { DEFAULT_LIMIT = 100000, LIMIT_MAX = 1000000 };

struct listing {
    struct lookup lookup; /* first, so that a pointer to it is one to the listing */
    struct filter filter;
    uint32_t fields;
    int64_t room; /* -1 once a job did not fit */
    struct buffer out;
    struct found {
        struct job *job;
        char *cluster;
    } *stored;
    size_t stored_count;
};

static void add(struct listing *listing, struct job *job)
{
    struct stored_job view = {.cluster = job->cluster ? job->cluster->name : nullptr,
                              .closed = job->closed,
                              .facts = *job->facts,
                              .why.verdict = job->why->verdict,
                              .labels = job->watch ? job->watch->labels : nullptr};
    if (listing->room >= 0 && !job->dissolved && filter_keeps(&listing->filter, &view) &&
        listing->room-- > 0)
        render_jobs(&listing->out, &job, 1, listing->fields);
}

static void listing_free(struct listing *listing)
{
    for (size_t i = 0; i < listing->stored_count; i++) {
        job_free(listing->stored[i].job);
        free(listing->stored[i].cluster);
    }
    free(listing->stored);
    lookup_clear(&listing->lookup);
    buffer_free(&listing->out);
    free(listing);
}

static void finish(struct listing *listing, const char *error, bool by_id)
{
    const struct lookup *lookup = &listing->lookup;
    emit_array_end(&listing->out);
    emit_array(&listing->out, "missing");
    for (size_t i = 0; by_id && i < lookup->count; i++)
        if (!lookup->names[i].found.count)
            emit_text(&listing->out, nullptr, lookup->names[i].id);
    emit_array_end(&listing->out);
    emit_bool(&listing->out, "more", listing->room < 0);
    emit_object_end(&listing->out);
    if (error)
        lookup_fail(&listing->lookup, error);
    else
        request_reply(lookup->request, &listing->out);
    listing_free(listing);
}

static void add_named(struct listing *listing, bool unseen_only)
{
    for (size_t i = 0; i < listing->lookup.count; i++) {
        const struct named *named = &listing->lookup.names[i];
        for (size_t j = 0; j < named->found.count && (named->unseen || !unseen_only); j++)
            add(listing, named->found.jobs[j]);
    }
}

static void named_found(struct lookup *lookup, const char *error)
{
    if (!error)
        add_named((struct listing *)lookup, false);
    finish((struct listing *)lookup, error, true);
}

/* The last step of a listing with no ids: the lookup holds the caller's unbound watches. */
static void list_all(struct lookup *lookup, const char *error)
{
    struct listing *listing = (struct listing *)lookup;
    struct engine *engine = lookup->request->engine;
    struct cluster *cluster;
    struct job *job;
    CLUSTERS_EACH (cluster, engine)
        JOBS_EACH (job, cluster)
            add(listing, job);
    add_named(listing, true);
    for (size_t i = 0; i < listing->stored_count; i++) {
        job = listing->stored[i].job;
        job->cluster = engine_cluster(engine, listing->stored[i].cluster);
        if (!job->cluster->config || !table_numbered(job->cluster, job->id, job->number))
            add(listing, job);
    }
    finish(listing, error, false);
}

static void searched(void *arg, const char *error)
{
    struct listing *listing = arg;
    const struct request *request = listing->lookup.request;
    if (error) {
        finish(listing, error, false);
        return;
    }
    for (const struct wish *wish = wishes_first(request->engine); wish; wish = wish->next)
        if (wish->uid == request->caller.uid)
            lookup_add(&listing->lookup, wish->id, wish->cluster);
    lookup_run(&listing->lookup, list_all);
}

static bool is_wanted(void *arg, const struct stored_job *job)
{
    return filter_keeps(&((struct listing *)arg)->filter, job);
}

static bool collect(void *arg, const struct stored_job *job)
{
    struct listing *listing = arg;
    APPEND(listing->stored, listing->stored_count) =
        (struct found){job_from_stored(job), mem_copy(job->cluster)};
    return (int64_t)listing->stored_count <= listing->room;
}

static void search(struct db *db, void *arg)
{
    struct listing *listing = arg;
    int64_t since = listing->filter.since;
    store_search_jobs(db, since > 0 ? since : 0, listing->filter.labels != nullptr, is_wanted,
                      collect, listing);
}

static uint32_t read_fields(struct request *request)
{
    const json_t *names = request_choices(request, "fields", job_field_names);
    uint32_t fields = 0;
    for (int bit = 0; job_field_names[bit]; bit++)
        fields |= (uint32_t)list_allows(names, job_field_names[bit]) << bit;
    return fields;
}

static void get_jobs(struct request *request)
{
    struct listing *listing = mem_alloc(sizeof(*listing));
    listing->lookup.request = request;
    filter_read(&listing->filter, request);
    listing->fields = read_fields(request);
    listing->room = request_number(request, "limit", DEFAULT_LIMIT);
    if (listing->room > LIMIT_MAX)
        request_fault(request, "'limit' may be up to %d", LIMIT_MAX);
    const json_t *ids = request_list(request, "id", true), *clusters = listing->filter.clusters,
                 *id;
    struct cluster *only =
        json_array_size(clusters) == 1
            ? request_find_cluster(request, json_string_value(json_array_get(clusters, 0)))
            : nullptr;
    size_t index;
    json_array_foreach (ids, index, id)
        lookup_add(&listing->lookup, json_string_value(id), only);
    buffer_puts(&listing->out, "{\"jobs\":[");
    if (request_refused(request))
        listing_free(listing);
    else if (ids)
        lookup_run(&listing->lookup, named_found);
    else if (filter_reaches_back(&listing->filter))
        store_read(request->engine->store, LANE_LONG, search, searched, listing);
    else
        searched(listing, nullptr);
}

const struct route jobs_routes[] = {
    {"GET", "/v1/jobs", FOR_ANYONE,
     PARAMS("id", "cluster", "user", "state", "verdict", "name", "workdir", "label", "since",
            "limit", "fields"),
     get_jobs},
    {},
};

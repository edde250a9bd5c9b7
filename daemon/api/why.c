/* GET /v1/jobs/CLUSTER/ID */
#include "common/text.h"
#include "daemon/api/lookup.h"
#include "daemon/api/render.h"
#include "daemon/api/routes.h"
#include "daemon/engine/explain.h"
#include "daemon/output/shown.h"

enum { HISTORY_MAX = 1000 };

struct why {
    struct lookup lookup; /* first, so that a pointer to it is one to the whole */
    struct buffer out;
    int64_t number, family;
    bool reads_files;
    char *claimed_group; /* where the action that cancelled it may be another part's */
};

static void why_free(struct why *why)
{
    lookup_clear(&why->lookup);
    buffer_free(&why->out);
    free(why->claimed_group);
    free(why);
}

/* A bad ending matters most, then the least hopeful wait, then a part that has not ended. */
static int weight(const struct job *job)
{
    enum ending ending = explain_exit(job);
    if (ending == ENDING_NONE)
        return 1 + (int)job->why->verdict;
    return ending == ENDING_COMPLETED ? 0 : 2 + VERDICT_DOOMED;
}

static void render_clocks(struct buffer *out, const struct job *job)
{
    int64_t now = job->plan ? job->cluster->clock : 0;
    struct overrides overrides = {};
    if (job->plan)
        overrides = rules_overrides(job->plan, nullptr);
    emit_object(out, "clocks");
    render_seconds(out, "pending", clocks_pending(&job->clocks, now));
    for (enum verdict verdict = VERDICT_TRANSIENT; verdict <= VERDICT_DOOMED; verdict++) {
        int64_t began = job->closed ? -1 : clocks_spell(&job->clocks, verdict, &overrides);
        render_seconds(out, verdict_names[verdict], began < 0 ? 0 : now - began);
    }
    emit_object_end(out);
}

static void render_summary(struct buffer *out, const struct job *job, size_t rules)
{
    struct buffer text = {};
    explain_job(&text, job);
    if (job->plan && !job->closed && *job->facts->leader)
        buffer_printf(&text, " It is judged through %s.", job->facts->leader);
    else if (job->plan && !job->closed && !rules && job->plan->ignored_by)
        buffer_printf(&text, " Policy %s ignores it.", job->plan->ignored_by->name);
    if (job->cluster && !job->closed && cluster_is_stale(job->cluster))
        buffer_puts(&text, " The cluster is stale, so this may be out of date.");
    emit_text(out, "summary", buffer_text(&text));
    buffer_free(&text);
}

static void render_present(struct buffer *out, const struct job *job, const struct job_list *parts)
{
    struct ruling rulings[SLOT_COUNT];
    size_t count = job_rulings(job, rulings);
    emit_object(out, nullptr);
    render_job(out, job, ALL_FIELDS);
    render_summary(out, job, count);
    render_clocks(out, job);
    emit_array(out, "rules");
    for (size_t i = 0; i < count; i++) {
        emit_object(out, nullptr);
        render_ruling(out, job, &rulings[i]);
        emit_object_end(out);
    }
    emit_array_end(out);
    emit_text(out, "exempt", job->exempt);
    emit_array(out, "parts");
    render_jobs(out, parts->jobs, parts->count > 1 ? parts->count : 0, ALL_FIELDS);
    emit_array_end(out);
}

static bool add_action(void *arg, const struct stored_action *action)
{
    struct why *why = arg;
    if (action->job == why->number ||
        (action->job >= why->family && text_equal(action->outcome, "done") &&
         (strchr(action->id, '[') || action->job == why->family))) {
        emit_object(&why->out, nullptr);
        render_action(&why->out, action);
        emit_object_end(&why->out);
    }
    return true;
}

static void read_past(struct db *db, void *arg)
{
    struct why *why = arg;
    shown_run(&why->out, db, why->number);
    shown_lines(&why->out, db, why->number, 0, why->reads_files);
    emit_array(&why->out, "history");
    store_job_changes(db, why->number, HISTORY_MAX, render_history_entry, &why->out);
    emit_array_end(&why->out);
    emit_array(&why->out, "actions");
    if (why->claimed_group)
        store_named_actions(db, why->claimed_group, add_action, why);
    else
        store_job_actions(db, why->number, add_action, why);
    buffer_puts(&why->out, "]}");
}

static void past_read(void *arg, const char *error)
{
    struct why *why = arg;
    if (error)
        request_fail(why->lookup.request, STATUS_UNAVAILABLE, "%s", error);
    else
        request_reply(why->lookup.request, &why->out);
    why_free(why);
}

static void saved(void *arg, bool)
{
    struct why *why = arg;
    store_read(why->lookup.request->engine->store, LANE_SHORT, read_past, past_read, why);
}

static void found(struct lookup *lookup, const char *error)
{
    struct why *why = (struct why *)lookup;
    const struct job_list *parts = &lookup->names->found;
    if (!error && !parts->count)
        request_fail(lookup->request, STATUS_MISSING, "no job %s is known", lookup->names->id);
    if ((!error && !parts->count) || lookup_refused(lookup, error)) {
        why_free(why);
        return;
    }
    const struct job *job = parts->jobs[0];
    for (size_t i = 1; i < parts->count; i++)
        job = weight(parts->jobs[i]) > weight(job) ? parts->jobs[i] : job;
    render_present(&why->out, job, parts);
    why->number = job->number;
    why->reads_files =
        caller_reads_files(&lookup->request->caller, job->facts->uid, job->facts->user);
    why->family = job->family_number;
    why->claimed_group =
        job->claim && *job->facts->group && !job->docket ? mem_copy(job->facts->group) : nullptr;

    /* The history must be no older than the state above it. */
    struct store *store = lookup->request->engine->store;
    if (job->plan && (job->docket || job->clocks.now.clock == job->cluster->clock) &&
        store_busy(store) && !store_error(store))
        store_sync(store, saved, why);
    else
        saved(why, true);
}

static void get_why(struct request *request)
{
    struct why *why = mem_alloc(sizeof(*why));
    char *id = request->tail, *name = strsep(&id, "/");
    why->lookup.request = request;
    if (!id)
        request_fault(request, "the path is /v1/jobs/CLUSTER/ID, with - for any cluster");
    else
        lookup_add(&why->lookup, id,
                   text_equal(name, "-") ? nullptr : request_find_cluster(request, name));
    if (request_refused(request))
        why_free(why);
    else
        lookup_run(&why->lookup, found);
}

const struct route why_routes[] = {
    {"GET", "/v1/jobs/", FOR_ANYONE, NO_PARAMS, get_why},
    {},
};

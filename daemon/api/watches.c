/* /v1/watches */
#include "common/duration.h"
#include "common/text.h"
#include "daemon/api/lookup.h"
#include "daemon/api/render.h"
#include "daemon/api/routes.h"
#include "daemon/config/settings.h"
#include "daemon/engine/watch.h"
#include "daemon/engine/wishes.h"

static const char *const own_keys[] = {"id", "cluster", "labels", nullptr};

static struct wisher wisher_of(const struct request *request, const struct named *named)
{
    struct cluster *only = cluster_configured(request->engine->clusters);
    return (struct wisher){request->caller.uid, request->caller.name, named->id,
                           named->cluster                   ? named->cluster
                           : cluster_configured(only->next) ? nullptr
                                                            : only};
}

static struct watch *read_watch(struct request *request)
{
    const char *known[COUNT(own_keys) + KEY_COUNT], *key;
    memcpy(known, own_keys, sizeof(own_keys));
    settings_names(ANYWHERE, known + COUNT(own_keys) - 1);
    json_t *settings = json_object(), *value;
    struct error err = {""};
    json_object_foreach (request->params, key, value) {
        if (text_index(key, known) < 0)
            error_unknown(&err, "key", key, known);
        else if (text_index(key, own_keys) < 0)
            json_object_set(settings, key, value);
    }
    /* The query's text may be any bytes, which cannot be stored as JSON. */
    char *text = json_dumps(request->params, 0);
    if (!text)
        error_format(&err, "a watch must be valid UTF-8");
    free(text);
    struct watch *watch =
        *err.text ? nullptr : watch_new(settings, json_object_get(request->params, "labels"), &err);
    json_decref(settings);
    if (!watch || config_check_watch(request->engine->config, &watch->policy, &err) < 0)
        request_fault(request, "%s", err.text);
    return watch;
}

/* An admin sees other users' jobs, and is told that a watch would never bind to them. */
static bool is_anothers(const struct request *request, const struct named *named)
{
    bool live = false, own = false;
    for (size_t i = 0; i < named->found.count; i++) {
        const struct job *job = named->found.jobs[i];
        live |= !job->closed;
        own |= job_owned_by(job->facts, request->caller.uid, request->caller.name);
    }
    return live && !own;
}

/* Nothing is placed unless all can be. */
static bool is_refused(struct lookup *lookup, const struct watch *watch)
{
    struct request *request = lookup->request;
    const char *broken = store_error(request->engine->store);
    struct error err;
    lookup_live(lookup);
    if (lookup_refused(lookup, nullptr))
        return true;
    for (const struct named *named = lookup->names; named < lookup->names + lookup->count;
         named++) {
        struct wisher wisher = wisher_of(request, named);
        if (is_anothers(request, named)) {
            request_fail(request, STATUS_FORBIDDEN, "only its owner can watch job %s", named->id);
            return true;
        }
        if (wisher.cluster && !wisher.cluster->config)
            request_fault(request, "cluster %s is not polled", wisher.cluster->name);
        else if (!*request->fault.text && wishes_check(request->engine, &wisher, watch, &err) < 0)
            request_fault(request, "with the watch that job %s has already: %s", named->id,
                          err.text);
    }
    if (request_refused(request))
        return true;
    if (broken)
        request_fail(request, STATUS_UNAVAILABLE, "the database cannot be written: %s", broken);
    else if (wishes_count(request->engine, request->caller.uid) + lookup->count > WISHES_PER_USER)
        request_fail(request, STATUS_TOO_MANY,
                     "a user may have up to %d watches that have not "
                     "found their job yet",
                     WISHES_PER_USER);
    else
        return false;
    return true;
}

static const char *why_powerless(const struct request *request, const struct wisher *wisher,
                                 const struct cluster *cluster)
{
    const struct wish *unbound = wishes_find(request->engine, wisher);
    if (cluster && !cluster->config->privileged && wisher->uid != request->engine->uid)
        return "this daemon may not cancel your jobs, so the rules will only be reported";
    if (unbound && unbound->sighted)
        return "the rules cannot act while it shares a pending record with other tasks; watch the "
               "whole array instead";
    return nullptr;
}

static void place(struct lookup *lookup, struct watch *watch)
{
    struct request *request = lookup->request;
    struct buffer out = {};
    emit_object(&out, nullptr);
    emit_number(&out, "since", wall_now());
    emit_array(&out, "watches");
    for (size_t i = 0; i < lookup->count; i++) {
        struct wisher wisher = wisher_of(request, &lookup->names[i]);
        struct cluster *bound = wishes_place(request->engine, &wisher, watch);
        const struct cluster *cluster = bound ? bound : wisher.cluster;
        emit_object(&out, nullptr);
        emit_text(&out, "cluster", cluster ? cluster->name : nullptr);
        emit_text(&out, "id", wisher.id);
        emit_bool(&out, "bound", bound != nullptr);
        emit_text(&out, "note",
                  policy_has_rules(&watch->policy) ? why_powerless(request, &wisher, cluster)
                                                   : nullptr);
        emit_object_end(&out);
    }
    buffer_puts(&out, "]}");
    request_reply_saved(request, &out);
}

static void post_watches(struct request *request)
{
    struct lookup lookup;
    struct watch *watch = read_watch(request);
    lookup_read(&lookup, request);
    if (!request_refused(request) && !is_refused(&lookup, watch))
        place(&lookup, watch);
    watch_release(watch);
    lookup_clear(&lookup);
}

static void delete_watches(struct request *request)
{
    struct lookup lookup;
    lookup_read(&lookup, request);
    lookup_live(&lookup);
    if (!request_refused(request) && !lookup_refused(&lookup, nullptr)) {
        size_t removed = 0;
        for (size_t i = 0; i < lookup.count; i++) {
            struct wisher wisher = wisher_of(request, &lookup.names[i]);
            removed += wishes_remove(request->engine, &wisher);
        }
        struct buffer out = {};
        buffer_printf(&out, "{\"removed\":%zu}", removed);
        request_reply_saved(request, &out);
    }
    lookup_clear(&lookup);
}

static void render_watch(struct buffer *out, const struct cluster *cluster, const char *id,
                         bool bound, const struct watch *watch)
{
    emit_object(out, nullptr);
    emit_text(out, "cluster", cluster ? cluster->name : nullptr);
    emit_text(out, "id", id);
    emit_bool(out, "bound", bound);
    emit_raw(out, "settings", watch->policy.values ? watch->policy.values : "{}");
    char *labels = watch_labels(watch);
    emit_raw(out, "labels", labels ? labels : "{}");
    free(labels);
    emit_object_end(out);
}

static void get_watches(struct request *request)
{
    const struct caller *caller = &request->caller;
    const struct cluster *cluster;
    const struct job *job;
    struct buffer out = {};
    buffer_puts(&out, "{\"watches\":[");
    CLUSTERS_EACH (cluster, request->engine)
        JOBS_EACH (job, cluster)
            if (job->watch && job->watch->policy.values && !job->closed &&
                job_owned_by(job->facts, caller->uid, caller->name))
                render_watch(&out, cluster, JOB_ID(job), true, job->watch);
    for (const struct wish *wish = wishes_first(request->engine); wish; wish = wish->next)
        if (wish->uid == caller->uid)
            render_watch(&out, wish->cluster, wish->id, false, wish->watch);
    buffer_puts(&out, "]}");
    request_reply(request, &out);
}

const struct route watches_routes[] = {
    {"GET", "/v1/watches", FOR_ANYONE, NO_PARAMS, get_watches},
    {"POST", "/v1/watches", FOR_ANYONE, nullptr, post_watches},
    {"DELETE", "/v1/watches", FOR_ANYONE, PARAMS("id", "cluster"), delete_watches},
    {},
};

/* GET /v1/health */
#include "daemon/api/health.h"

#include "common/duration.h"
#include "config.h"
#include "daemon/api/render.h"
#include "daemon/api/routes.h"
#include "daemon/api/upcoming.h"
#include "daemon/engine/pause.h"

void health_render_pauses(struct buffer *out, const struct engine *engine)
{
    emit_array(out, "pauses");
    for (const struct pause *pause = engine->pauses; pause; pause = pause->next) {
        if (!pause_is_on(pause))
            continue;
        emit_object(out, nullptr);
        render_text(out, "cluster", pause->cluster);
        emit_text(out, "by", pause->user);
        emit_number(out, "time", pause->time);
        emit_optional(out, "until", pause->until, 0);
        render_text(out, "note", pause->note);
        emit_object_end(out);
    }
    emit_array_end(out);
}

void health_render_breakers(struct buffer *out, const struct request *request)
{
    struct cluster *cluster;
    emit_array(out, "breakers");
    CLUSTERS_EACH (cluster, request->engine) {
        for (const struct breaker *breaker = cluster->breakers; breaker; breaker = breaker->next) {
            struct upcoming backlog = {};
            emit_object(out, nullptr);
            emit_text(out, "cluster", cluster->name);
            emit_text(out, "policy", breaker->policy);
            emit_number(out, "time", breaker->time);
            emit_optional(
                out, "backlog",
                request->caller.reader ? (int64_t)upcoming_backlog(&backlog, cluster, breaker) : -1,
                -1);
            emit_object_end(out);
            free(backlog.items);
        }
    }
    emit_array_end(out);
}

/* A fault may quote a scheduler's output or the configuration, which are not for everyone. */
static void render_fault(struct buffer *out, const char *key, const char *text,
                         const struct caller *caller)
{
    emit_text(out, key,
              !text || caller->reader ? text : "there is a fault, which an admin can see");
}

static void render_cluster(struct buffer *out, const struct cluster *cluster,
                           const struct caller *caller)
{
    int64_t jobs = caller->reader ? (int64_t)cluster->listed : 0;
    const struct job *job;
    if (!caller->reader)
        JOBS_EACH (job, cluster)
            jobs += !job->absence && caller_sees(caller, job->facts->uid, job->facts->user);
    emit_object(out, nullptr);
    emit_text(out, "name", cluster->name);
    emit_text(out, "plugin", cluster->config->plugin);
    render_seconds(out, "poll", cluster->config->poll);
    emit_bool(out, "stale", cluster_is_stale(cluster));
    render_seconds_if(out, "polled", cluster->polled, cluster->polled);
    render_seconds_if(out, "age", cluster->good_ended, monotonic_now() - cluster->good_ended);
    render_seconds_if(out, "took", cluster->saved_began, cluster->took);
    emit_number(out, "jobs", jobs);
    if (!cluster->error && cluster_is_stale(cluster))
        emit_text(out, "error",
                  cluster->good_ended ? "the scheduler is slow to answer"
                                      : "it has not been polled yet");
    else
        render_fault(out, "error", cluster->error, caller);
    render_fault(out, "warning", cluster->warning, caller);
    emit_object_end(out);
}

static void get_health(struct request *request)
{
    const struct engine *engine = request->engine;
    const struct cluster *cluster;
    bool ok = !store_error(engine->store);
    struct buffer out = {};
    emit_object(&out, nullptr);
    emit_array(&out, "clusters");
    CLUSTERS_EACH (cluster, engine) {
        render_cluster(&out, cluster, &request->caller);
        ok &= !cluster_is_stale(cluster) && !cluster->breakers;
    }
    emit_array_end(&out);
    health_render_pauses(&out, engine);
    health_render_breakers(&out, request);
    emit_text(&out, "database_error", store_error(engine->store));
    render_fault(&out, "config_error", request->api->config_error, &request->caller);
    emit_text(&out, "version", PACKAGE_VERSION);
    emit_bool(&out, "ok", ok);
    emit_object_end(&out);
    request_reply(request, &out);
}

const struct route health_routes[] = {
    {"GET", "/v1/health", FOR_ANYONE, NO_PARAMS, get_health},
    {"GET", "/v1/upcoming", FOR_ANYONE, PARAMS("cluster", "user", "policy", "limit"), get_upcoming},
    {},
};

/* /v1/pause, /v1/resume and /v1/exemptions */
#include "common/duration.h"
#include "common/text.h"
#include "daemon/api/health.h"
#include "daemon/api/lookup.h"
#include "daemon/api/routes.h"
#include "daemon/api/upcoming.h"
#include "daemon/base/log.h"
#include "daemon/engine/docket.h"
#include "daemon/engine/pause.h"

enum { NOTE_MAX = 1000, BACKLOG_SHOWN = 1000 };

static const char *read_note(struct request *request)
{
    const char *note = request_text(request, "note");
    if (note && strlen(note) > NOTE_MAX)
        request_fault(request, "a note may have up to %d bytes", NOTE_MAX);
    return note ? note : "";
}

static void post_pause(struct request *request)
{
    const struct cluster *cluster = request_cluster(request);
    int64_t length = request_duration(request, "for", -1), now = wall_now() / SECOND;
    struct stored_pause pause = {.cluster = cluster ? cluster->name : "",
                                 .user = request->caller.name,
                                 .note = read_note(request),
                                 .time = now,
                                 .until = length < 0 ? 0 : now + length / SECOND + 1};
    if (request_refused(request))
        return;
    pause_begin(request->engine, &pause);
    log_info("%s paused actions on %s", pause.user, cluster ? cluster->name : "all clusters");
    struct buffer out = {};
    emit_object(&out, nullptr);
    health_render_pauses(&out, request->engine);
    emit_object_end(&out);
    request_reply_saved(request, &out);
}

/* Gathers the backlog of the breakers asked about. With `reset`, it lets go of those that hold
 * nothing back, and with `release` of the others too. */
static size_t visit_breakers(struct request *request, struct upcoming *backlog, bool reset,
                             bool release)
{
    const struct cluster *only = request_cluster(request);
    const char *policy = request_text(request, "policy");
    struct cluster *cluster;
    size_t total = 0;
    CLUSTERS_EACH (cluster, request->engine) {
        for (struct breaker *breaker = cluster->breakers, *next; breaker; breaker = next) {
            next = breaker->next;
            if ((only && only != cluster) || (policy && !text_equal(policy, breaker->policy)))
                continue;
            size_t size = upcoming_backlog(backlog, cluster, breaker);
            total += size;
            if (reset &&
                (release || (!size && !cluster_is_stale(cluster) && !pause_find(cluster)))) {
                log_info("%s: %s reset the breaker of policy %s, releasing %zu", cluster->name,
                         request->caller.name, breaker->policy, size);
                breaker_reset(cluster, breaker);
            }
        }
    }
    return total;
}

static void post_resume(struct request *request)
{
    const struct cluster *cluster = request_cluster(request);
    bool one_policy = request_text(request, "policy") != nullptr;
    int64_t release = request_number(request, "release", -1);
    if (request_refused(request))
        return;
    int resumed = one_policy ? 0 : pause_end(request->engine, cluster ? cluster->name : nullptr);
    if (resumed)
        log_info("%s resumed actions on %s", request->caller.name,
                 cluster ? cluster->name : "all clusters");
    if (cluster && !one_policy && pause_find(cluster)) {
        request_fail(request, STATUS_CONFLICT,
                     "all clusters are paused; resume without naming one");
        return;
    }
    struct upcoming backlog = {};
    size_t size = visit_breakers(request, &backlog, false, false);
    if (release >= 0 && (int64_t)size > release) {
        request_fail(request, STATUS_CONFLICT,
                     "the backlog is %zu, more than the %lld approved; nothing was released", size,
                     (long long)release);
        free(backlog.items);
        return;
    }
    backlog.count = 0;
    visit_breakers(request, &backlog, true, release >= 0);
    for (size_t i = 0; release >= 0 && i < backlog.count; i++)
        docket_slot(backlog.items[i].job, ruling_slot(&backlog.items[i].ruling))->released =
            request->engine->configs;

    struct buffer out = {};
    emit_object(&out, nullptr);
    emit_number(&out, "resumed", resumed);
    emit_number(&out, "released", release >= 0 ? (int64_t)size : 0);
    emit_number(&out, "backlog_size", (int64_t)size);
    upcoming_render(&out, "backlog", &backlog, BACKLOG_SHOWN);
    health_render_breakers(&out, request);
    emit_object_end(&out);
    free(backlog.items);
    request_reply_saved(request, &out);
}

/* `text` is nullptr to lift the exemptions. */
static void set_exempt(struct lookup *lookup, const char *text)
{
    struct buffer out = {};
    int64_t removed = 0;
    emit_object(&out, nullptr);
    if (text)
        emit_array(&out, "exempted");
    for (const struct named *named = lookup->names; named < lookup->names + lookup->count;
         named++) {
        log_info("%s %s job %s", lookup->request->caller.name,
                 text ? "exempted" : "lifted the exemption of", named->id);
        for (size_t i = 0; i < named->found.count; i++) {
            struct job *job = named->found.jobs[i];
            removed += job->exempt != nullptr;
            mem_replace(&job->exempt, text);
            job_save(job);
            if (!text)
                continue;
            emit_object(&out, nullptr);
            emit_text(&out, "cluster", job->cluster->name);
            emit_text(&out, "id", JOB_ID(job));
            emit_object_end(&out);
        }
    }
    if (text)
        emit_array_end(&out);
    else
        emit_number(&out, "removed", removed);
    emit_object_end(&out);
    request_reply_saved(lookup->request, &out);
}

static void change_exemptions(struct request *request, const char *text)
{
    struct lookup lookup;
    lookup_read(&lookup, request);
    lookup_live(&lookup);
    size_t found = 0;
    while (found < lookup.count && lookup.names[found].found.count)
        found++;
    if (!request_refused(request) && !lookup_refused(&lookup, nullptr)) {
        if (found < lookup.count)
            request_fail(request, STATUS_MISSING, "no job %s is in the queue as of the last poll",
                         lookup.names[found].id);
        else
            set_exempt(&lookup, text);
    }
    lookup_clear(&lookup);
}

static void post_exemptions(struct request *request)
{
    const char *note = read_note(request);
    char *text = mem_printf("by %s%s%s", request->caller.name, *note ? ": " : "", note);
    change_exemptions(request, text);
    free(text);
}

static void delete_exemptions(struct request *request)
{
    change_exemptions(request, nullptr);
}

const struct route brakes_routes[] = {
    {"POST", "/v1/pause", FOR_READERS, PARAMS("cluster", "for", "note"), post_pause},
    {"POST", "/v1/resume", FOR_ADMINS, PARAMS("cluster", "policy", "release"), post_resume},
    {"POST", "/v1/exemptions", FOR_ADMINS, PARAMS("id", "cluster", "note"), post_exemptions},
    {"DELETE", "/v1/exemptions", FOR_ADMINS, PARAMS("id", "cluster"), delete_exemptions},
    {},
};

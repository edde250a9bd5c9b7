/* GET /v1/wait. A waiter holds ids and no jobs, and looks them up again after each poll. */
#include "common/duration.h"
#include "common/text.h"
#include "daemon/api/lookup.h"
#include "daemon/api/render.h"
#include "daemon/api/routes.h"
#include "daemon/base/loop.h"
#include "daemon/engine/explain.h"

#include <stdio.h>
#include <sys/param.h>
#include <utlist.h>

/* What all of one user's waits together may name, since each poll goes through them. */
enum { AWAITED_PER_USER = 500000 };

struct waiter {
    struct lookup lookup; /* first, so that a pointer to it is one to the waiter */
    struct api *api;
    int64_t since; /* wall milliseconds, to hand back */
    size_t weight; /* its ids or their jobs, whichever are more */
    const char *seen;
    struct event *timer;
    bool looking, again, expired;
    struct waiter *prev, *next;
};

static void waiter_free(struct waiter *waiter)
{
    DL_DELETE(waiter->api->waiters, waiter); /* NOLINT(clang-analyzer-core.NullDereference) */
    event_free(waiter->timer);
    lookup_clear(&waiter->lookup);
    free(waiter);
}

static bool is_overdue(const struct engine *engine, const struct named *named)
{
    const struct cluster *cluster;
    CLUSTERS_EACH (cluster, engine)
        if ((!named->cluster || named->cluster == cluster) &&
            (!cluster->saved_began ||
             cluster->saved_began <= named->since + cluster_grace(cluster)))
            return false;
    return true;
}

/* `decisive` gets the part that the result's sentence is about. */
static enum ending exit_of(const struct engine *engine, const struct named *named,
                           const struct job **decisive)
{
    *decisive = named->found.jobs[0];
    if (named->unseen)
        return !named->withheld && is_overdue(engine, named) ? ENDING_LOST : ENDING_NONE;
    enum ending ending = ENDING_COMPLETED;
    for (size_t i = 0; i < named->found.count && ending != ENDING_NONE; i++) {
        enum ending part = explain_exit(named->found.jobs[i]);
        if (part == ENDING_NONE || (ending == ENDING_COMPLETED && part != ending)) {
            ending = part;
            *decisive = named->found.jobs[i];
        }
    }
    return ending;
}

static uint64_t mix(uint64_t hash, uint64_t value)
{
    return (hash ^ value) * UINT64_C(0x100000001b3);
}

static uint64_t mix_job(uint64_t hash, const struct job *job)
{
    hash = mix(mix(mix(hash, job->number), job->facts->attempt), job->facts->state);
    hash = mix(mix(hash, job->why->verdict), job->cluster && cluster_is_stale(job->cluster));
    for (const char *at = job->why->reason; *at; at++)
        hash = mix(hash, (unsigned char)*at);
    return hash;
}

static void render_result(struct buffer *out, const struct engine *engine,
                          const struct named *named)
{
    const struct job *job;
    enum ending ending = exit_of(engine, named, &job);
    struct buffer text = {};
    if (named->unseen) {
        buffer_puts(&text, ending == ENDING_LOST ? "The scheduler never listed such a job."
                                                 : "No poll has shown it yet.");
    } else if (named->found.count > 1 && ending == ENDING_COMPLETED) {
        buffer_printf(&text, "All of its %zu parts completed.", named->found.count);
    } else {
        if (named->found.count > 1)
            buffer_printf(&text, "Part %s: ", JOB_ID(job));
        explain_job(&text, job);
    }
    emit_object(out, nullptr);
    emit_text(out, "id", named->id);
    emit_number(out, "exit", ending);
    emit_text(out, "text", buffer_text(&text));
    emit_number(out, "parts", (int64_t)named->found.count);
    emit_object_end(out);
    buffer_free(&text);
}

static void answer(struct waiter *waiter, enum ending ending, const char *version)
{
    const struct lookup *lookup = &waiter->lookup;
    struct buffer out = {};
    emit_object(&out, nullptr);
    emit_bool(&out, "done", ending != ENDING_NONE);
    emit_number(&out, "exit", ending);
    emit_number(&out, "since", waiter->since);
    emit_text(&out, "version", version);
    emit_array(&out, "results");
    for (size_t i = 0; i < lookup->count; i++)
        render_result(&out, waiter->api->engine, &lookup->names[i]);
    emit_array_end(&out);
    emit_array(&out, "jobs");
    for (size_t i = 0; i < lookup->count; i++)
        render_jobs(&out, lookup->names[i].found.jobs, lookup->names[i].found.count, ALL_FIELDS);
    buffer_puts(&out, "]}");
    request_reply(lookup->request, &out);
    waiter_free(waiter);
}

static void check(void *arg);

static void found(struct lookup *lookup, const char *error)
{
    struct waiter *waiter = (struct waiter *)lookup;
    waiter->looking = false;
    waiter->weight = MAX(lookup->count, lookup->jobs);
    if (lookup_refused(lookup, lookup->request->connection ? error : "the client has left")) {
        waiter_free(waiter);
        return;
    }
    enum ending ending = ENDING_COMPLETED;
    uint64_t hash = 1;
    for (const struct named *named = lookup->names; named < lookup->names + lookup->count;
         named++) {
        const struct job *job;
        enum ending own = exit_of(waiter->api->engine, named, &job);
        ending = own == ENDING_NONE || ending == ENDING_COMPLETED ? own : ending;
        hash = mix(hash, own);
        for (size_t i = 0; i < named->found.count; i++)
            hash = mix_job(hash, named->found.jobs[i]);
    }
    char version[17];
    snprintf(version, sizeof(version), "%016llx", (unsigned long long)hash);
    if (ending != ENDING_NONE || waiter->expired ||
        (waiter->seen && strcmp(waiter->seen, version) != 0))
        answer(waiter, ending, version);
    else if (waiter->again)
        check(waiter);
}

static void check(void *arg)
{
    struct waiter *waiter = arg;
    waiter->again = waiter->looking;
    if (waiter->looking)
        return;
    waiter->looking = true;
    request_refresh(waiter->lookup.request);
    lookup_run(&waiter->lookup, found);
}

static void expire(evutil_socket_t, short, void *arg)
{
    ((struct waiter *)arg)->expired = true;
    check(arg);
}

void wait_wake(struct api *api)
{
    struct waiter *waiter, *next;
    DL_FOREACH_SAFE (api->waiters, waiter, next)
        check(waiter);
}

static void read_since(struct waiter *waiter, struct request *request)
{
    const json_t *given = request_list(request, "since", true);
    size_t count = json_array_size(given);
    if (count > 1 && count != waiter->lookup.count)
        request_fault(request, "'since' takes one value, or one for each id");
    int64_t wall = wall_now(), now = monotonic_now();
    for (size_t i = 0; i < waiter->lookup.count; i++) {
        const char *text = json_string_value(json_array_get(given, count > 1 ? i : 0));
        int64_t since = wall;
        if (text && !text_number(text, &since))
            request_fault(request, "'since' takes the value that an earlier answer gave");
        since = MIN(MAX(since, 0), wall);
        waiter->since = MAX(waiter->since, since);
        waiter->lookup.names[i].since = now == wall - since ? 1 : now - (wall - since);
    }
}

static bool waits_too_much(const struct request *request)
{
    size_t weight = 0;
    for (const struct waiter *waiter = request->api->waiters; waiter; waiter = waiter->next)
        weight += waiter->lookup.request->person == request->person ? waiter->weight : 0;
    return weight > AWAITED_PER_USER;
}

static void get_wait(struct request *request)
{
    if (waits_too_much(request)) {
        request_fail(request, STATUS_TOO_MANY, "you are waiting for more than %d jobs already",
                     AWAITED_PER_USER);
        return;
    }
    struct waiter *waiter = mem_alloc(sizeof(*waiter));
    lookup_read(&waiter->lookup, request);
    read_since(waiter, request);
    waiter->api = request->api;
    waiter->weight = waiter->lookup.count;
    waiter->seen = request_text(request, "seen");
    waiter->timer = evtimer_new(loop_base(), expire, waiter);
    DL_APPEND(waiter->api->waiters, waiter);
    int64_t timeout = request_duration(request, "timeout", -1);
    if (request_refused(request)) {
        waiter_free(waiter);
        return;
    }
    if (timeout >= 0)
        loop_after(waiter->timer, timeout);
    request_park(request, check, waiter);
    check(waiter);
}

const struct route wait_routes[] = {
    {"GET", "/v1/wait", FOR_ANYONE, PARAMS("id", "cluster", "timeout", "since", "seen"), get_wait},
    {},
};

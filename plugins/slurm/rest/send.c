/* The calls that change jobs, through slurmrestd. From v0.0.39 until the atomic call, the server
 * drops the task from an id such as 15_3, so those releases are spoken to in v0.0.38. */
#include "common/emit.h"
#include "common/text.h"
#include "plugins/slurm/record.h"
#include "plugins/slurm/rest/rest.h"
#include "plugins/slurm/tree.h"

#include <signal.h>
#include <stdlib.h>

enum { API_REQUEUE = 45 };

/* Returns the reply, for the caller to release. */
static json_t *send_for(struct target *target, struct request request)
{
    struct response response;
    struct error err;
    if (http_call(&request, &response, &err) == 0)
        target_refuse(target, 0, nullptr);
    else if (response.repeated && text_equal(request.method, "DELETE"))
        /* A job that has ended may have ended by the first try, so it must not count as spared. */
        target_refuse(target, CODE_UNANSWERED, err.text);
    else
        target_refuse(target, response.code ? response.code : CODE_UNANSWERED, err.text);
    if (response.code == CODE_DENIED || response.code == CODE_NOT_YOURS)
        target_refuse(target, CODE_DENIED, "Slurm refused: Access/permission denied.");
    return response.tree;
}

/* An update sets values, so a second one changes nothing more. */
static struct request update(int api, const char *id, const char *body)
{
    return (struct request){.method = "POST",
                            .path = rest_path("slurm", api, "job/", id),
                            .body = body,
                            .repeatable = true};
}

/* The version in which the target can be named, or 0 with a refusal. */
static int exact_api(struct target *target)
{
    const struct server *server = rest_server();
    if (server->has_oldest || !target->job->array_id)
        return server->has_oldest ? API_OLDEST : server->api;
    target_refuse(target, CODE_UNANSWERED,
                  "This slurmrestd can name array tasks only in v0.0.38, which it has not loaded.");
    return 0;
}

void transport_delay(struct target *target, int64_t until)
{
    int api = exact_api(target);
    char *body = api == API_OLDEST ? mem_printf("{\"begin_time\":\"uts%lld\"}", (long long)until)
                                   : mem_printf("{\"begin_time\":%lld}", (long long)until);
    if (api)
        json_decref(send_for(target, update(api, target->id, body)));
    free(body);
}

/* v0.0.38 does not show which jobs are cron jobs, but the controller refuses to update them. */
static bool may_be_cron(struct target *target)
{
    json_t *tree = send_for(target, update(API_OLDEST, target->id, "{}"));
    /* Codes from 2000 are the controller's own. For a task, success is an error with no code. */
    bool answered = !target->code || target->code / 1000 == 2 ||
                    (target->code == CODE_UNANSWERED && target->job->array_id &&
                     json_object_get(tree, "errors"));
    json_decref(tree);
    if (target->code == CODE_CRON)
        target_refuse(target, CODE_CRON, "It is a cron job, and a cancel would disable its entry.");
    return target->code == CODE_CRON || !answered;
}

void transport_kill(struct target *target, int signal)
{
    if (rest_server()->api == API_OLDEST && signal == SIGKILL &&
        target->job->base != BASE_PENDING && may_be_cron(target))
        return;
    int api = exact_api(target);
    char *path = mem_printf("%s?signal=%d", rest_path("slurm", api, "job/", target->id), signal);
    /* The guard holds a pending job back until well after this call's deadline. */
    bool held_back = target->job->base == BASE_PENDING;
    if (api)
        json_decref(send_for(
            target, (struct request){.method = "DELETE", .path = path, .repeatable = held_back}));
    free(path);
}

void transport_requeue(struct target *target)
{
    int api = rest_server()->api;
    if (api < API_REQUEUE) {
        target_refuse(target, CODE_UNANSWERED, "slurmrestd cannot requeue a job before v0.0.45.");
        return;
    }
    char *path =
        mem_printf("%s/requeue?Incomplete=true", rest_path("slurm", api, "job/", target->id));
    json_t *tree = send_for(target, (struct request){.method = "GET", .path = path});
    const json_t *result = json_array_get(json_object_get(tree, "status"), 0);
    if (!target->code)
        target_refuse(target, (int)tree_number(result, "error_code", 0),
                      tree_text(result, "error"));
    json_decref(tree);
    free(path);
}

/* Without accounting, the controller deadlocks if an ordinary user names another's job in the
 * atomic call. slurmrestd does not say who SlurmUser is, so an empty update tests the right first.
 */
static bool may_name(struct target *target)
{
    const struct server *server = rest_server();
    if (server->has_accounting || server->controller.superuser ||
        (*http_user() && text_equal(record_user(target->job), http_user())))
        return true;
    char *id = mem_printf("%u", target->job->id);
    json_t *tree = send_for(target, update(server->api, id, "{}"));
    const json_t *results = json_object_get(tree, "results");
    bool allowed = !json_array_size(results);
    for (size_t i = 0; i < json_array_size(results); i++)
        allowed |= tree_number(json_array_get(results, i), "error_code", -1) == 0;
    if (!target->code && !allowed)
        target_refuse(target, CODE_DENIED, "Slurm refused: Access/permission denied.");
    json_decref(tree);
    free(id);
    return !target->code;
}

static void read_results(const json_t *results, struct target *target)
{
    target_refuse(target, CODE_UNANSWERED, "Slurm gave no result for it.");
    /* A record can have several results, as a range does when its tasks are named too. */
    for (size_t i = 0; target->code && i < json_array_size(results); i++) {
        const json_t *result = json_array_get(results, i);
        char *text = mem_printf("Slurm refused: %.200s.", tree_text(result, "error/string"));
        if (tree_number(result, "job_id", 0) == target->job->id)
            target_refuse(target, (int)tree_number(result, "error/code", CODE_UNANSWERED), text);
        free(text);
    }
}

void transport_kill_if(struct target *const *targets, size_t count, enum base_state state,
                       int signal)
{
    struct target **named = nullptr, call = {};
    size_t named_count = 0;
    struct buffer body = {};
    buffer_printf(&body, "{\"signal\":\"%d\",\"flags\":[\"VERBOSE\"%s],\"job_state\":[\"%s\"]",
                  signal, signal == SIGKILL ? "" : ",\"FULL_JOB\"", base_names[state]);
    emit_array(&body, "jobs");
    for (size_t i = 0; i < count; i++) {
        if (may_name(targets[i])) {
            APPEND(named, named_count) = targets[i];
            emit_text(&body, nullptr, targets[i]->id);
        }
    }
    buffer_puts(&body, "]}");
    struct request request = {.method = "DELETE",
                              .path = rest_path("slurm", rest_server()->api, "jobs", nullptr),
                              .body = buffer_text(&body)};
    /* An empty list would mean every job in that state. */
    json_t *tree = named_count ? send_for(&call, request) : nullptr;
    const json_t *results = json_object_get(tree, "status");
    for (size_t i = 0; i < named_count; i++) {
        if (call.code && !json_array_size(results))
            target_refuse(named[i], CODE_UNANSWERED, call.refusal);
        else
            read_results(results, named[i]);
    }
    json_decref(tree);
    buffer_free(&body);
    free(call.refusal);
    free(named);
}

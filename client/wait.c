/* Only the daemon's answer gives a job's exit status: no fault of the command itself exits with 1,
 * which means that a job failed. */
#include "client/api.h"
#include "client/field.h"
#include "client/outage.h"
#include "client/print.h"
#include "client/stop.h"
#include "client/views.h"
#include "client/watch.h"
#include "common/text.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/param.h>

enum { EXIT_TIMED_OUT = 124 };

/* A request lasts no longer than this, so that a frozen daemon is noticed. */
constexpr int64_t LONGEST_ASK = 5 * MINUTE;
/* The time that the daemon has to answer beyond what it was asked to wait. */
constexpr int64_t ANSWER_TIME = 30 * SECOND;

struct waiting {
    struct call *call;
    int64_t deadline;
    struct outage outage;
    json_t *reply; /* the latest */
    json_t *shown; /* by cluster and id, the standing that was last shown */
};

static void endure(struct waiting *waiting, int status, int64_t patience, const struct error *err)
{
    if (api_exit_status(status) == EXIT_FAILURE)
        fail(EXIT_USAGE, "%s", err->text);
    outage_endure(&waiting->outage, waiting->call, status, patience, err);
}

static int post_watch(struct call *call, const json_t *body, struct error *err)
{
    return api_try(call, "POST", "/v1/watches", body, monotonic_now() + ANSWER_TIME, err);
}

static json_t *unfinished_ids(const struct waiting *waiting)
{
    if (!waiting->reply)
        return json_incref(waiting->call->operands);
    json_t *ids = json_array(), *result;
    FIELD_FOREACH (waiting->reply, "results", result)
        if (field_number(result, "exit") == EXIT_TIMED_OUT)
            json_array_append(ids, json_array_get(waiting->call->operands, result_index));
    return ids;
}

[[noreturn]] static void cancel_and_stop(struct waiting *waiting)
{
    json_t *body = json_pack("{s:o, s:b, s:s}", "id", unfinished_ids(waiting), "cancel", true,
                             "action", "cancel");
    if (call_has(waiting->call, "cluster"))
        json_object_set(body, "cluster", json_object_get(waiting->call->values, "cluster"));
    struct error err;
    waiting->outage.began = 0;
    for (int status; (status = post_watch(waiting->call, body, &err)) != 200;) {
        error_format(&err, "the jobs are not cancelled: %s", err.text);
        endure(waiting, status, ANSWER_TIME, &err);
    }
    remark("told to stop, so the daemon will cancel the jobs");
    stop_obey();
}

/* Gives false once it is time to stop trying. */
static bool try_again(struct waiting *waiting, int status, const struct error *err)
{
    if (!stop_signal())
        endure(waiting, status, call_duration(waiting->call, "reconnect", OUTAGE_PATIENCE), err);
    if (stop_signal())
        cancel_and_stop(waiting);
    return monotonic_now() < waiting->deadline;
}

/* Even an empty watch is of use: it makes the daemon look for a job that leaves between polls. */
static void place_watch(struct waiting *waiting)
{
    struct call *call = waiting->call;
    json_t *body = watch_body(call);
    bool only_looking = json_object_size(body) == 1U + call_has(call, "cluster") &&
                        !call_has(call, "cancel_on_signal");
    struct error err;
    int status;
    while ((status = post_watch(call, body, &err)) != 200 && !(status == 403 && only_looking))
        if (status == 429 || !try_again(waiting, status, &err))
            fail(EXIT_NO_DAEMON, "%s", err.text);
    if (status == 200)
        watch_remark_notes(api_reply(call));
    json_decref(body);
}

static void show_change(struct waiting *waiting, const json_t *job)
{
    struct buffer standing = {};
    write_standing(&standing, job);
    if (field_true(job, "stale"))
        buffer_puts(&standing, ", as last seen: the cluster is stale");
    char *key = mem_printf("%s/%s", field_text(job, "cluster"), field_text(job, "id"));
    if (!text_equal(buffer_text(&standing), field_text(waiting->shown, key))) {
        json_object_set_new(waiting->shown, key, json_string(buffer_text(&standing)));
        const char *evidence = field_text(job, "evidence");
        remark("%s  %s is %s%s%s", time_text(wall_now() / SECOND).text, field_text(job, "id"),
               buffer_text(&standing), *evidence ? ": " : "", evidence);
    }
    free(key);
    buffer_free(&standing);
}

static int ask(struct waiting *waiting, struct error *err)
{
    int64_t now = monotonic_now(), timeout = MIN(MAX(waiting->deadline - now, 1), LONGEST_ASK);
    struct buffer target = target_of(waiting->call, "/v1/wait");
    buffer_printf(&target, "&timeout=%lldms", (long long)timeout);
    target_add(&target, "seen", waiting->reply ? field_text(waiting->reply, "version") : "0");
    if (waiting->reply)
        target_add_number(&target, "since", field_number(waiting->reply, "since"));
    int status = api_try(waiting->call, "GET", buffer_text(&target), nullptr,
                         now + timeout + ANSWER_TIME, err);
    buffer_free(&target);
    return status;
}

/* Gives false if the time ran out while the daemon was away. */
static bool follow(struct waiting *waiting)
{
    for (;;) {
        struct error err;
        int status = ask(waiting, &err);
        if (status != 200) {
            if (!try_again(waiting, status, &err))
                return false;
            continue;
        }
        outage_end(&waiting->outage);
        json_decref(waiting->reply);
        waiting->reply = json_incref(api_reply(waiting->call));
        if (!field_known(waiting->reply, "exit"))
            fail(EXIT_NO_DAEMON, "the reply is not that of qwardend");
        const json_t *job;
        FIELD_FOREACH (waiting->reply, "jobs", job)
            if (!call_has(waiting->call, "quiet"))
                show_change(waiting, job);
        if (field_true(waiting->reply, "done"))
            return true;
        if (stop_signal())
            cancel_and_stop(waiting);
        if (monotonic_now() >= waiting->deadline)
            return true;
    }
}

static int run(struct call *call)
{
    struct waiting waiting = {
        .call = call,
        .deadline = monotonic_now() + call_duration(call, "timeout", DURATION_MAX),
        .shown = json_object(),
    };
    if (call_has(call, "cancel_on_signal")) {
        /* A runner that is killed takes the other end of stderr with it. */
        signal(SIGPIPE, SIG_IGN);
        stop_catch();
    }
    place_watch(&waiting);
    if (!follow(&waiting))
        fail(EXIT_TIMED_OUT, "--timeout passed while the daemon was away");
    const json_t *result;
    if (!api_print_json(call))
        FIELD_FOREACH (waiting.reply, "results", result)
            say("%s: %s", field_text(result, "id"), field_text(result, "text"));
    int status = (int)field_number(waiting.reply, "exit");
    json_decref(waiting.reply);
    json_decref(waiting.shown);
    return status;
}

const struct command wait_command = {
    .name = "wait",
    .summary = "wait until jobs have ended, and exit with their outcome",
    .about = "Returns when all the jobs have ended, with one sentence for each. Changes of state "
             "and reason go to stderr as they happen. It takes the flags of `watch`, accepts an id "
             "that the scheduler does not list yet, and rides out a restart of the daemon.\n"
             "The first job named that did not complete decides the exit status: 0 all completed; "
             "1 failed; 2 wrong call; 3 no daemon or no permission; 10 cancelled by qwarden while "
             "pending; 11 cancelled by qwarden while running; 12 hit its time limit; 13 preempted "
             "or lost a node; 14 cancelled by someone else; 15 lost or never seen; 124 --timeout "
             "passed.",
    .operands = "ID...",
    .least = 1,
    .most = MANY,
    .flags =
        (const struct flag[]){
            {"timeout", FLAG_DURATION, "TIME", "stop waiting after this long, and leave the jobs"},
            {"cancel_on_signal", FLAG_SWITCH, nullptr,
             "cancel the jobs on TERM, INT or HUP, or if the parent process dies"},
            {"quiet", FLAG_SWITCH, nullptr, "do not show changes"},
            FLAG_RECONNECT,
            FLAG_CLUSTER,
            FLAG_LABEL,
            {},
        },
    .keys = ALL_KEYS,
    .examples =
        (const struct example[]){
            {"Wait for a job, and give up on it only if it cannot start",
             "qwarden wait $(sbatch --parsable test.sh) --max-blocked 30m"},
            {"Two shards, which must not outlive the CI runner",
             "qwarden wait 4711 4712 --cancel-on-signal"},
            {},
        },
    .run = run,
};

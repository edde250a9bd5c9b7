/* pause, resume and exempt. */
#include "client/api.h"
#include "client/field.h"
#include "client/print.h"
#include "client/views.h"

static int run_pause(struct call *call)
{
    json_t *body = call_body(call, (const char *[]){"cluster", "for", "note", nullptr});
    const json_t *reply = api_ask(call, "POST", "/v1/pause", body);
    if (!api_print_json(call))
        say_pauses(reply);
    return 0;
}

static void show_resumed(const json_t *reply)
{
    long long resumed = field_number(reply, "resumed"), released = field_number(reply, "released");
    if (resumed)
        say("Lifted %lld pause%s.", resumed, plural(resumed));
    if (released)
        say("Released %lld action%s.", released, plural(released));
    if (!json_array_size(json_object_get(reply, "breakers"))) {
        if (!resumed && !released)
            say("No pause to lift, and no breaker is tripped.");
        return;
    }
    say_breakers(reply);
    table_print(due_columns, json_object_get(reply, "backlog"));
    say("To approve this backlog, repeat the command with --release %lld.",
        field_number(reply, "backlog_size"));
}

static int run_resume(struct call *call)
{
    json_t *body = call_body(call, (const char *[]){"cluster", "policy", nullptr});
    if (call_has(call, "release"))
        json_object_set_new(body, "release", json_integer(call_number(call, "release", 0)));
    const json_t *reply = api_ask(call, "POST", "/v1/resume", body);
    if (!api_print_json(call))
        show_resumed(reply);
    return 0;
}

static int run_exempt(struct call *call)
{
    if (call_has(call, "remove")) {
        if (call_has(call, "note"))
            fail(EXIT_USAGE, "--remove takes no --note");
        return run_removal(call, "/v1/exemptions", "exemption", "exemptions");
    }
    json_t *body = call_body(call, (const char *[]){"cluster", "note", nullptr});
    const json_t *reply = api_ask(call, "POST", "/v1/exemptions", body), *job;
    if (api_print_json(call))
        return 0;
    FIELD_FOREACH (reply, "exempted", job)
        say("Job %s on %s is exempt.", field_text(job, "id"), field_text(job, "cluster"));
    return 0;
}

const struct command pause_command = {
    .name = "pause",
    .summary = "stop all actions, on one cluster or on all",
    .about =
        "Withholds every action, those of watches too, until `qwarden resume`. Polling, clocks "
        "and history go on, and a pause outlasts a restart. For admins and readers.",
    .flags =
        (const struct flag[]){
            {"cluster", FLAG_TEXT, "NAME", "only on this cluster"},
            {"for", FLAG_DURATION, "TIME", "resume by itself after this long"},
            {"note", FLAG_TEXT, "TEXT", "why, for whoever finds the pause"},
            {},
        },
    .examples =
        (const struct example[]){
            {"Stop everything now", "qwarden pause"},
            {"During repairs", "qwarden pause --cluster cori --for 4h --note 'switch in rack 12'"},
            {},
        },
    .run = run_pause,
};

const struct command resume_command = {
    .name = "resume",
    .summary = "lift a pause, and show or approve what a breaker holds back",
    .about = "Lifts pauses. A tripped breaker stays tripped: its backlog is shown, and goes ahead "
             "only with --release and a number at least as large as the backlog, so that nobody "
             "approves more than they saw. For admins.",
    .flags =
        (const struct flag[]){
            {"cluster", FLAG_TEXT, "NAME", "only on this cluster"},
            {"policy", FLAG_TEXT, "NAME", "only this policy's breaker"},
            {"release", FLAG_COUNT, "N", "approve a backlog of up to this many actions"},
            {},
        },
    .examples =
        (const struct example[]){
            {"Lift pauses, and see any backlog", "qwarden resume"},
            {"Approve the 40 actions that it showed", "qwarden resume --policy tests --release 40"},
            {},
        },
    .run = run_resume,
};

const struct command exempt_command = {
    .name = "exempt",
    .summary = "keep every rule away from these jobs",
    .about = "Withholds every action on the jobs, whether a policy or a watch asks for it. For "
             "admins.",
    .operands = "ID...",
    .least = 1,
    .most = MANY,
    .flags =
        (const struct flag[]){
            FLAG_CLUSTER,
            {"note", FLAG_TEXT, "TEXT", "why, for `qwarden why` to show"},
            {"remove", FLAG_SWITCH, nullptr, "end the exemption"},
            {},
        },
    .examples =
        (const struct example[]){
            {"Let a job wait for a repair", "qwarden exempt 4711 --note 'needs n17, ticket 88'"},
            {"Put it under the rules again", "qwarden exempt 4711 --remove"},
            {},
        },
    .run = run_exempt,
};

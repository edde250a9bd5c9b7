/* Only whole lines are shown, and a new connection resumes after the last of them, so no change
 * is lost or repeated. */
#include "client/api.h"
#include "client/field.h"
#include "client/outage.h"
#include "client/print.h"
#include "client/views.h"

#include <stdio.h>
#include <stdlib.h>

static void show_event(const struct call *call, const char *line, size_t length, int64_t *after)
{
    json_t *event = json_loadb(line, length, 0, nullptr);
    if (!field_known(event, "seq"))
        fail(EXIT_NO_DAEMON, "the reply is not that of qwardend");
    *after = field_number(event, "seq");
    if (call_has(call, "json")) {
        fwrite(line, 1, length + 1, stdout);
    } else {
        struct buffer standing = {};
        write_standing(&standing, event);
        say("%lld  %s  %s  %s  %s  %s", (long long)*after, field_time(event, "time").text,
            field_text(event, "cluster"), field_text(event, "id"), field_text(event, "user"),
            buffer_text(&standing));
        buffer_free(&standing);
    }
    json_decref(event);
}

/* Gives 0 at the stream's proper end. */
static int show_stream(const struct call *call, struct http *stream, int64_t *after,
                       struct error *err)
{
    struct buffer text = {};
    int more;
    while ((more = http_read(stream, &text, err)) > 0) {
        const char *line = buffer_text(&text);
        for (const char *end; (end = strchr(line, '\n')); line = end + 1)
            if (end > line)
                show_event(call, line, end - line, after);
        text.length -= line - text.data;
        memmove(text.data, line, text.length);
        if (fflush(stdout) != 0)
            finish(EXIT_FAILURE);
    }
    buffer_free(&text);
    return more;
}

static int run(struct call *call)
{
    bool following = !call_has(call, "no_follow");
    if (!following && !call_has(call, "after"))
        fail(EXIT_USAGE, "--no-follow needs --after");
    int64_t after = call_number(call, "after", -1);
    for (struct outage outage = {};;) {
        struct buffer target = target_of(call, following ? "/v1/events" : "/v1/events?follow=0");
        if (after >= 0)
            target_add_number(&target, "after", after);
        struct error err;
        struct http *stream;
        int status = api_try_stream(call, buffer_text(&target), &stream, &err);
        buffer_free(&target);
        if (status == 200) {
            outage_end(&outage);
            if (after < 0)
                after = http_header_number(stream, "Qwarden-After");
            bool whole = show_stream(call, stream, &after, &err) == 0;
            http_destroy(stream);
            if (whole && !following)
                return 0;
            status = error_set(&err, "the stream of events broke off");
        }
        outage_endure(&outage, call, status, call_duration(call, "reconnect", OUTAGE_PATIENCE),
                      &err);
    }
}

const struct command events_command = {
    .name = "events",
    .summary = "follow changes of state, reason and verdict",
    .about = "Prints a line for each change of a job, from now on: its number, time, cluster, id, "
             "user and state. It resumes without loss after a restart of the daemon.\n"
             "Exits with 1 if the changes after --after are no longer kept.",
    .flags =
        (const struct flag[]){
            {"after", FLAG_COUNT, "N", "start after the change with this number"},
            {"no_follow", FLAG_SWITCH, nullptr, "stop at the latest change"},
            FLAG_RECONNECT,
            {},
        },
    .examples =
        (const struct example[]){
            {"Follow the queue", "qwarden events"},
            {"Catch up, one JSON object a line", "qwarden events --after 1200 --no-follow --json"},
            {},
        },
    .run = run,
};

#include "client/field.h"
#include "client/print.h"
#include "client/progress.h"
#include "client/views.h"
#include "client/window.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

enum { FILE_MAX = 1 << 20, SHOWN = 50 };

static const struct column rule_columns[] = {
    {"POLICY", "policy"},
    {"RULE", "rule"},
    {"LIMIT", "limit", COLUMN_DURATION, COLUMN_RIGHT},
    {"ACTION", "action"},
    {"DUE", "due", .style = COLUMN_RIGHT},
    {"STARTED", "started", .style = COLUMN_RIGHT},
    {"COMPLETED", "completed", .style = COLUMN_RIGHT},
    {"PENDING", "pending", .style = COLUMN_RIGHT},
    {"CANCELLED", "cancelled", .style = COLUMN_RIGHT},
    {"LEFT", "left", .style = COLUMN_RIGHT},
    {},
};

static const struct column trip_columns[] = {
    {"TIME", "time", COLUMN_TIME},
    {"CLUSTER", "cluster", .style = COLUMN_IF_VARIED},
    {"POLICY", "policy"},
    {"DUE", "due", .style = COLUMN_RIGHT},
    {"IN THE HOUR BEFORE", "past_hour", .style = COLUMN_RIGHT},
    {"MAX_ACTIONS", "max_actions", .style = COLUMN_RIGHT},
    {},
};

static const struct column due_job_columns[] = {
    {"TIME", "time", COLUMN_TIME},
    {"CLUSTER", "cluster", .style = COLUMN_IF_VARIED},
    {"ID", "id"},
    {"USER", "user"},
    {"POLICY", "policy", .style = COLUMN_IF_VARIED},
    {"RULE", "rule"},
    {"REASON", "reason", .style = COLUMN_SHRINKS},
    {"ACTION", "action"},
    {"IN FACT", "fate"},
    {"NOTE", "note", .style = COLUMN_BELOW | COLUMN_IF_ANY},
    {},
};

static json_t *read_file(const char *path)
{
    FILE *file = strcmp(path, "-") == 0 ? stdin : fopen(path, "re");
    char *bytes = mem_resize(nullptr, FILE_MAX + 1);
    size_t length = file ? fread(bytes, 1, FILE_MAX + 1, file) : 0;
    if (!file || ferror(file))
        fail(EXIT_USAGE, "cannot read %s: %s", path, strerror(errno));
    if (length > FILE_MAX)
        fail(EXIT_USAGE, "%s is larger than 1 MiB", path);
    json_t *text = memchr(bytes, 0, length) ? nullptr : json_stringn(bytes, length);
    if (!text)
        fail(EXIT_USAGE, "%s is not UTF-8; save the file as plain UTF-8 text", path);
    fclose(file);
    free(bytes);
    return text;
}

static void say_result(const json_t *reply)
{
    long long due = field_number(reply, "due"), started = field_number(reply, "started");
    if (!due)
        say("No job would have been due.");
    else
        say("%lld job%s would have been due, and %lld cancelled. In fact %lld of those due went on "
            "to start, and %lld completed.",
            due, plural(due), field_number(reply, "would_cancel"), started,
            field_number(reply, "completed"));
    if (field_number(reply, "cancelled"))
        say("qwarden did cancel %lld of them, so history cannot show whether those would have "
            "started.",
            field_number(reply, "cancelled"));
}

static void show(const json_t *reply)
{
    const json_t *note;
    window_say(reply);
    say_result(reply);
    FIELD_FOREACH (reply, "notes", note)
        say("%s", json_string_value(note));
    say_heading("Pending rules, and what in fact came of the jobs that were due");
    if (!table_print(rule_columns, json_object_get(reply, "rules")))
        say("The file has none.");
    long long trips = field_number(reply, "trips");
    if (trips) {
        char *heading =
            mem_printf("A breaker would have tripped %lld time%s", trips, plural(trips));
        say_heading(heading);
        free(heading);
        table_print(trip_columns, json_object_get(reply, "breakers"));
        say("The figures above take each backlog to have been released.");
    } else if (field_number(reply, "would_cancel") && !field_true(reply, "own_jobs_only")) {
        say("No breaker would have tripped.");
    }
    if (json_array_size(json_object_get(reply, "jobs")))
        say_heading("Jobs that would have been due; first those that went on to start");
    table_print(due_job_columns, json_object_get(reply, "jobs"));
    remark_more(reply);
}

static int run(struct call *call)
{
    const char *path = call_text(call, "config");
    if (!path)
        fail(EXIT_USAGE, "name the configuration to try: qwarden replay --config FILE");
    json_t *body = json_pack("{so so?}", "config", read_file(path), "file", json_string(path));
    if (!call_has(call, "limit") && !call_has(call, "json"))
        json_object_set_new(body, "limit", json_integer(SHOWN));
    json_t *reply = progress_ask(call, "/v1/replay", body, "Replaying");
    if (reply)
        show(reply);
    json_decref(reply);
    return 0;
}

const struct command replay_command = {
    .name = "replay",
    .summary = "try a configuration on the past: what would it have cancelled?",
    .about =
        "Runs the file's pending rules over the stored history, with the daemon's own policy "
        "code and at the polls that really took place. It shows which jobs would have been "
        "due, what in fact came of them, and where a breaker would have tripped.\n"
        "A job in fact completed, started, is still pending, was cancelled by qwarden, or left "
        "the queue in some other way without starting. Nothing is changed or cancelled.",
    .flags =
        (const struct flag[]){
            {"config", FLAG_FILE, "FILE", "the configuration to try, or - for stdin"},
            FILTER_SINCE("as if it had been loaded then: 7d"),
            FILTER_CLUSTER,
            FILTER_QUEUE,
            FILTER_USER,
            FILTER_LIMIT,
            {},
        },
    .examples =
        (const struct example[]){
            {"Try new limits on the last week", "qwarden replay --config new.yaml --since 7d"},
            {},
        },
    .run = run,
};

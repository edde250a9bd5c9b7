/* watch and unwatch. */
#include "client/watch.h"

#include "client/api.h"
#include "client/field.h"
#include "client/print.h"
#include "client/views.h"

#include <stdlib.h>

json_t *watch_body(const struct call *call)
{
    json_t *body = call_body(call, (const char *[]){"cluster", nullptr});
    if (!call_has(call, "label"))
        return body;
    json_t *labels = json_object(), *label;
    json_object_set_new(body, "labels", labels);
    FIELD_FOREACH (call->values, "label", label) {
        char *value = mem_copy(json_string_value(label)), *key = strsep(&value, "=");
        if (!value || !*key)
            fail(EXIT_USAGE, "--label needs KEY=VALUE, not '%s'", json_string_value(label));
        json_object_set_new_nocheck(labels, key, *value ? json_string_nocheck(value) : json_null());
        free(key);
    }
    return body;
}

void watch_remark_notes(const json_t *reply)
{
    const json_t *watch;
    FIELD_FOREACH (reply, "watches", watch)
        if (field_known(watch, "note"))
            remark("%s: %s", field_text(watch, "id"), field_text(watch, "note"));
}

static void write_pairs(struct buffer *cell, json_t *pairs)
{
    const char *key;
    json_t *value;
    json_object_foreach (pairs, key, value) {
        char *other = json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY);
        buffer_printf(cell, "%s%s=%s", cell->length ? " " : "", key,
                      json_is_string(value) ? json_string_value(value) : other);
        free(other);
    }
}

static void write_settings(struct buffer *cell, const json_t *watch)
{
    write_pairs(cell, json_object_get(watch, "settings"));
}

static void write_labels(struct buffer *cell, const json_t *watch)
{
    write_pairs(cell, json_object_get(watch, "labels"));
}

static const struct column columns[] = {
    {"CLUSTER", "cluster", .style = COLUMN_IF_VARIED},
    {"ID", "id"},
    {"BOUND", "bound"},
    {"SETTINGS", .style = COLUMN_SHRINKS, .write = write_settings},
    {"LABELS", .style = COLUMN_SHRINKS | COLUMN_IF_ANY, .write = write_labels},
    {},
};

static int list_watches(struct call *call)
{
    const json_t *reply = api_ask(call, "GET", "/v1/watches", nullptr);
    if (!api_print_json(call) && !table_print(columns, json_object_get(reply, "watches")))
        remark("no watches");
    return 0;
}

static int run_watch(struct call *call)
{
    json_t *body = watch_body(call);
    if (call_has(call, "list") ? json_object_size(body) > 0 : !call_operand(call, 0))
        fail(EXIT_USAGE, "watch needs either job ids or --list alone");
    if (call_has(call, "list")) {
        json_decref(body);
        return list_watches(call);
    }
    const json_t *reply = api_ask(call, "POST", "/v1/watches", body), *watch;
    watch_remark_notes(reply);
    if (api_print_json(call))
        return 0;
    FIELD_FOREACH (reply, "watches", watch) {
        const char *cluster = field_text(watch, "cluster");
        say("Watching %s%s%s%s.", field_text(watch, "id"), *cluster ? " on " : "", cluster,
            field_true(watch, "bound") ? "" : ", as soon as the scheduler lists it");
    }
    return 0;
}

static int run_unwatch(struct call *call)
{
    return run_removal(call, "/v1/watches", "watch", "watches");
}

const struct command watch_command = {
    .name = "watch",
    .summary = "set your own rules and labels on your jobs",
    .about =
        "Places rules on your own jobs, also on one that the scheduler does not list yet. When "
        "a rule is due, the job is cancelled, unless --action says otherwise. A watch adds to "
        "the site's policies and cannot weaken them.\n"
        "A second watch merges into the first, key by key, and the value `none` switches a "
        "key off. A time needs a unit, as in 90s, 1h30m or 2d, or is [D-]HH:MM:SS.",
    .operands = "ID...",
    .most = MANY,
    .flags =
        (const struct flag[]){
            FLAG_CLUSTER,
            FLAG_LABEL,
            {"list", FLAG_SWITCH, nullptr, "list your watches instead"},
            {},
        },
    .keys = ALL_KEYS,
    .examples =
        (const struct example[]){
            {"Give up on a job whose nodes stay down", "qwarden watch 4711 --max-blocked 30m"},
            {"Cancel a job that hangs after an error",
             "qwarden watch 4711 --fatal-output 'MPI_ABORT' --max-silence 1h"},
            {"Label jobs, to find them later", "qwarden watch 4711 4712 --label pipeline=88"},
            {},
        },
    .run = run_watch,
};

const struct command unwatch_command = {
    .name = "unwatch",
    .summary = "remove your rules from your jobs",
    .about = "Removes the rules that `watch` or `wait` placed. Labels stay, and so do the site's "
             "policies.",
    .operands = "ID...",
    .least = 1,
    .most = MANY,
    .flags = (const struct flag[]){FLAG_CLUSTER, {}},
    .examples = (const struct example[]){{"Let it wait after all", "qwarden unwatch 4711"}, {}},
    .run = run_unwatch,
};

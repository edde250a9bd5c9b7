#include "client/api.h"
#include "client/field.h"
#include "client/print.h"
#include "client/steps.h"
#include "client/views.h"

#include <stdio.h>

enum { FACT_INDENT = 12 };

/* Shows and empties `text`, unless it is empty already. */
static void say_fact(const char *name, struct buffer *text)
{
    if (text->length)
        say_wrapped(name, FACT_INDENT, buffer_text(text));
    text->length = 0;
}

static void add_part(struct buffer *text, const char *name, const char *value)
{
    if (*value)
        buffer_printf(text, "%s%s%s%s", text->length ? ", " : "", name, *name ? " " : "", value);
}

static void say_identity(const json_t *job, struct buffer *text)
{
    buffer_printf(text, "%s on %s", field_text(job, "id"), field_text(job, "cluster"));
    static const char *const names[] = {"name", "user", "account", "queue", "qos"};
    for (size_t i = 0; i < COUNT(names); i++)
        add_part(text, names[i], field_text(job, names[i]));
    say_fact("Job", text);
    add_part(text, "", field_text(job, "workdir"));
    say_fact("Folder", text);
    const char *key;
    json_t *value;
    json_object_foreach (json_object_get(job, "labels"), key, value)
        buffer_printf(text, "%s%s=%s", text->length ? ", " : "", key, json_string_value(value));
    say_fact("Labels", text);
}

static void say_standing(const json_t *job, struct buffer *text)
{
    write_standing(text, job);
    if (field_known(job, "exit_code"))
        buffer_printf(text, ", exit code %lld", field_number(job, "exit_code"));
    if (field_true(job, "stale"))
        add_part(text, "", "as last seen: the cluster is stale");
    say_fact("State", text);
    if (!strstr(field_text(job, "summary"), field_text(job, "evidence")))
        add_part(text, "", field_text(job, "evidence"));
    say_fact("Evidence", text);
    add_part(text, "", field_text(job, "native_state"));
    add_part(text, "", field_text(job, "detail"));
    say_fact("Scheduler", text);
    add_part(text, "", field_text(job, "nodes"));
    say_fact("Nodes", text);

    static const char *const moments[] = {"submitted", "started", "ended"};
    for (size_t i = 0; i < COUNT(moments); i++)
        add_part(text, moments[i], field_time(job, moments[i]).text);
    add_part(text, "limit", field_duration(job, "time_limit").text);
    say_fact("Times", text);
    static const char *const clock_names[] = {"pending", "transient", "blocked", "doomed"};
    const json_t *clocks = json_object_get(job, "clocks");
    for (size_t i = 0; i < COUNT(clock_names); i++)
        if (field_real(clocks, clock_names[i]) > 0)
            add_part(text, clock_names[i], field_duration(clocks, clock_names[i]).text);
    say_fact("Observed", text);
}

static void say_facts(const json_t *job)
{
    struct buffer text = {};
    say_identity(job, &text);
    say_standing(job, &text);
    const json_t *finding;
    add_part(&text, "", field_text(job, "exempt"));
    say_fact("Exempt", &text);
    FIELD_FOREACH (job, "findings", finding) {
        buffer_printf(&text, "%s: %s", field_text(finding, "kind"), field_text(finding, "text"));
        say_fact("Finding", &text);
    }
    say_output(job, FACT_INDENT);
    buffer_free(&text);
}

static void say_actions(const json_t *job)
{
    const json_t *action;
    FIELD_FOREACH (job, "actions", action) {
        if (!action_index)
            say_heading("Actions");
        say("%s  %s %s: %s, by %s of policy %s", field_time(action, "time").text,
            field_text(action, "action"), field_text(action, "id"), field_text(action, "outcome"),
            field_text(action, "rule"), field_text(action, "policy"));
        say_wrapped("", 2, field_text(action, "evidence"));
        if (*field_text(action, "note"))
            say_wrapped("", 2, field_text(action, "note"));
    }
}

static void say_section(const char *heading, const struct column *columns, const json_t *rows)
{
    if (!json_array_size(rows))
        return;
    say_heading(heading);
    table_print(columns, rows);
}

static const struct column rule_columns[] = {
    {"POLICY", "policy"},
    {"RULE", "rule"},
    {"ELAPSED", "elapsed", COLUMN_DURATION, COLUMN_RIGHT},
    {"LIMIT", "limit", COLUMN_DURATION, COLUMN_RIGHT},
    {"ACTION", "action"},
    {"DUE", .write = write_due},
    {"NOTE", .style = COLUMN_BELOW | COLUMN_IF_ANY, .write = write_hindrance},
    {},
};

static const struct column history_columns[] = {
    {"TIME", "time", COLUMN_TIME},
    {"ATTEMPT", "attempt", .style = COLUMN_IF_VARIED},
    {"STATE", "state", .style = COLUMN_COLOURED},
    {"VERDICT", "verdict", .style = COLUMN_COLOURED | COLUMN_IF_ANY},
    {"REASON", "reason", .style = COLUMN_SHRINKS | COLUMN_IF_ANY},
    {},
};

static int run(struct call *call)
{
    struct buffer target = {};
    buffer_puts(&target, "/v1/jobs/");
    target_encode(&target, call_has(call, "cluster") ? call_text(call, "cluster") : "-");
    buffer_puts(&target, "/");
    target_encode(&target, call_operand(call, 0));
    const json_t *job = api_ask(call, "GET", buffer_text(&target), nullptr);
    buffer_free(&target);
    if (api_print_json(call))
        return 0;
    say_wrapped("", 0, field_text(job, "summary"));
    putchar('\n');
    say_facts(job);
    say_actions(job);
    say_section("Rules", rule_columns, json_object_get(job, "rules"));
    say_section("History", history_columns, json_object_get(job, "history"));
    say_section("Parts", job_columns, json_object_get(job, "parts"));
    return 0;
}

const struct command why_command = {
    .name = "why",
    .summary = "explain why one job is waiting, or why it ended",
    .about = "Says in one sentence where a job stands, and then gives the evidence, what qwarden "
             "did to it, the rules that apply with their clocks, and every change that it went "
             "through.",
    .operands = "ID",
    .least = 1,
    .most = 1,
    .flags = (const struct flag[]){FLAG_CLUSTER, {}},
    .examples =
        (const struct example[]){
            {"Was it qwarden that killed this job?", "qwarden why 4711"},
            {"One task of an array, on one of several clusters",
             "qwarden why 4711_3 --cluster cori"},
            {},
        },
    .run = run,
};

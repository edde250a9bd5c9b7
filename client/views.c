#include "client/views.h"

#include "client/api.h"
#include "client/field.h"
#include "client/print.h"
#include "common/text.h"

#include <stdlib.h>
#include <sys/param.h>

/* How long it has waited, or else how long it ran. */
static void write_age(struct buffer *cell, const json_t *job)
{
    bool pending = text_equal(field_text(job, "state"), "pending");
    int64_t from = field_number(job, pending ? "submitted" : "started");
    int64_t to = pending ? 0 : field_number(job, "ended");
    if (!to && !field_known(job, "ending"))
        to = wall_now() / SECOND;
    if (from && to)
        buffer_puts(cell, duration_text(MAX(to - from, 0) * SECOND).text);
}

static void write_note(struct buffer *cell, const json_t *job)
{
    const json_t *finding = json_array_get(json_object_get(job, "findings"), 0);
    if (field_true(job, "stale"))
        buffer_puts(cell, "(stale) ");
    if (field_known(job, "ending"))
        buffer_puts(cell, field_text(json_object_get(job, "ending"), "text"));
    else if (finding)
        buffer_puts(cell, field_text(finding, "text"));
    else
        buffer_puts(cell, field_text(job, *field_text(job, "evidence") ? "evidence" : "nodes"));
}

const struct column job_columns[] = {
    {"CLUSTER", "cluster", .style = COLUMN_IF_VARIED},
    {"ID", "id"},
    {"USER", "user"},
    {"NAME", "name", .style = COLUMN_SHRINKS},
    {"STATE", "state", .style = COLUMN_COLOURED},
    {"TIME", .style = COLUMN_RIGHT, .write = write_age},
    {"VERDICT", "verdict", .style = COLUMN_COLOURED | COLUMN_IF_ANY},
    {"REASON", "reason", .style = COLUMN_IF_ANY},
    {"NOTE", .style = COLUMN_SHRINKS | COLUMN_IF_ANY | COLUMN_SPARE, .write = write_note},
    {},
};

void write_due(struct buffer *cell, const json_t *rule)
{
    if (field_true(rule, "due"))
        buffer_puts(cell, "now");
    else if (field_known(rule, "due_in"))
        buffer_printf(cell, "in %s", field_duration(rule, "due_in").text);
    else
        buffer_puts(cell, "no");
}

void write_hindrance(struct buffer *cell, const json_t *rule)
{
    /* That a running rule only reports is in its column for the action. */
    if (!field_known(rule, "due_in") || !text_equal(field_text(rule, "action"), "report"))
        buffer_puts(cell, field_text(rule, "note"));
}

const struct column due_columns[] = {
    {"DUE", .write = write_due},
    {"CLUSTER", "cluster", .style = COLUMN_IF_VARIED},
    {"ID", "id"},
    {"USER", "user"},
    {"NAME", "name", .style = COLUMN_SHRINKS},
    {"POLICY", "policy"},
    {"RULE", "rule"},
    {"ACTION", "action"},
    {"EVIDENCE", "evidence", .style = COLUMN_BELOW | COLUMN_IF_ANY},
    {"NOTE", .style = COLUMN_BELOW | COLUMN_IF_ANY, .write = write_hindrance},
    {},
};

void remark_more(const json_t *reply)
{
    if (field_true(reply, "more"))
        remark("there are more; narrow the search, or raise --limit");
}

void say_pauses(const json_t *reply)
{
    const json_t *pause;
    FIELD_FOREACH (reply, "pauses", pause) {
        const char *cluster = field_text(pause, "cluster"), *note = field_text(pause, "note");
        say("Paused on %s by %s since %s, until %s%s%s", *cluster ? cluster : "all clusters",
            field_text(pause, "by"), field_time(pause, "time").text,
            field_number(pause, "until") ? field_time(pause, "until").text : "`qwarden resume`",
            *note ? ": " : ".", note);
    }
}

void say_breakers(const json_t *reply)
{
    const json_t *breaker;
    FIELD_FOREACH (reply, "breakers", breaker) {
        long long backlog = field_number(breaker, "backlog");
        char *held = mem_printf(", and holds back %lld action%s", backlog, plural(backlog));
        say("The breaker of policy %s on %s tripped at %s%s.", field_text(breaker, "policy"),
            field_text(breaker, "cluster"), field_time(breaker, "time").text,
            field_known(breaker, "backlog") ? held : "");
        free(held);
    }
}

void write_standing(struct buffer *out, const json_t *job)
{
    const char *reason = field_text(job, "reason"), *verdict = field_text(job, "verdict");
    buffer_puts(out, field_text(job, "state"));
    if (*reason || *verdict)
        buffer_printf(out, " (%s%s%s)", reason, *reason && *verdict ? ", " : "", verdict);
    if (field_number(job, "attempt") > 1)
        buffer_printf(out, ", attempt %lld", field_number(job, "attempt"));
}

int run_removal(struct call *call, const char *path, const char *one, const char *many)
{
    struct buffer target = target_of(call, path);
    long long removed =
        field_number(api_ask(call, "DELETE", buffer_text(&target), nullptr), "removed");
    buffer_free(&target);
    if (!api_print_json(call))
        say("Removed %lld %s.", removed, removed == 1 ? one : many);
    return 0;
}

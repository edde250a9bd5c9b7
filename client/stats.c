#include "client/field.h"
#include "client/print.h"
#include "client/progress.h"
#include "client/table.h"
#include "client/window.h"

#include <stdlib.h>

static void write_verdicts(struct buffer *cell, const json_t *row)
{
    const json_t *verdict;
    FIELD_FOREACH (row, "verdicts", verdict)
        buffer_printf(cell, "%s%s", verdict_index ? "," : "", json_string_value(verdict));
}

static void write_extent(struct buffer *cell, const json_t *extent)
{
    if (field_number(extent, "count"))
        buffer_printf(cell, "%lld, up to %s", field_number(extent, "count"),
                      field_duration(extent, "longest").text);
}

static void write_pending(struct buffer *cell, const json_t *row)
{
    write_extent(cell, json_object_get(row, "pending"));
}

static void write_cut_short(struct buffer *cell, const json_t *row)
{
    write_extent(cell, json_object_get(row, "cut_short"));
}

static void write_limit(struct buffer *cell, const json_t *row)
{
    if (field_known(row, "limit"))
        buffer_printf(cell, "%s%s", field_duration(row, "limit").text,
                      field_true(row, "thin") ? " (thin)" : "");
    else
        buffer_puts(cell, "unknown");
}

static const struct column reason_columns[] = {
    {"CLUSTER", "cluster", .style = COLUMN_IF_VARIED},
    {"QUEUE", "queue", .style = COLUMN_IF_ANY},
    {"REASON", "reason"},
    {"VERDICT", .style = COLUMN_COLOURED, .write = write_verdicts},
    {"STARTED", "count", .style = COLUMN_RIGHT},
    {"MEDIAN", "median", COLUMN_DURATION, COLUMN_RIGHT},
    {"P99", "p99", COLUMN_DURATION, COLUMN_RIGHT},
    {"LONGEST", "longest", COLUMN_DURATION, COLUMN_RIGHT},
    {"STILL PENDING", .style = COLUMN_IF_ANY, .write = write_pending},
    {"CUT SHORT", .style = COLUMN_IF_ANY, .write = write_cut_short},
    {},
};

static const struct column limit_columns[] = {
    {"CLUSTER", "cluster", .style = COLUMN_IF_VARIED},
    {"RULE", "rule"},
    {"LIMIT", .write = write_limit},
    {"STARTED", "count", .style = COLUMN_RIGHT},
    {"LONGEST", "longest", COLUMN_DURATION, COLUMN_RIGHT},
    {"STILL PENDING", .style = COLUMN_IF_ANY, .write = write_pending},
    {"CUT SHORT", .style = COLUMN_IF_ANY, .write = write_cut_short},
    {"NOTE", "note", .style = COLUMN_BELOW | COLUMN_IF_ANY},
    {},
};

/* The figures of the waits that ended in a start have columns of their own. */
static void print_rows(const struct column *columns, json_t *rows)
{
    size_t index;
    json_t *row;
    json_array_foreach (rows, index, row)
        json_object_update(row, json_object_get(row, "started"));
    table_print(columns, rows);
}

static int run(struct call *call)
{
    json_t *reply = progress_ask(call, "/v1/stats", nullptr, "Reading history");
    if (!reply)
        return 0;
    window_say(reply);
    if (json_array_size(json_object_get(reply, "reasons"))) {
        say_heading("How long each reason lasted without a break, for jobs that went on to start");
        print_rows(reason_columns, json_object_get(reply, "reasons"));
        say_heading("Limits that would have spared them all, with a margin");
        print_rows(limit_columns, json_object_get(reply, "limits"));
    } else {
        say("No job was seen to wait.");
    }
    json_decref(reply);
    return 0;
}

const struct command stats_command = {
    .name = "stats",
    .summary = "show how long jobs waited and why, and which limits are safe",
    .about = "For each queue and reason, shows how long the reason lasted without a break for jobs "
             "that went on to start. Waits of jobs that are still pending, or that left the queue "
             "without starting, are counted apart.\n"
             "For each pending rule it suggests a limit: at least twice the longest wait that must "
             "be spared, and more where the evidence is scarce. A limit marked thin rests on too "
             "little to cancel by. Try the limits with 'qwarden replay' before you use them.",
    .flags = (const struct flag[]){FILTER_SINCE("only waits that had not ended by then: 7d"),
                                   FILTER_CLUSTER,
                                   FILTER_QUEUE,
                                   FILTER_USER,
                                   {}},
    .examples =
        (const struct example[]){
            {"From all the history that is kept", "qwarden stats"},
            {"Limits for the tests in one queue", "qwarden stats --user ci --queue debug"},
            {},
        },
    .run = run,
};

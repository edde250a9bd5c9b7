#include "client/api.h"
#include "client/field.h"
#include "client/print.h"
#include "client/table.h"

static void write_expected(struct buffer *cell, const json_t *node)
{
    buffer_printf(cell, "%.1f", field_real(node, "expected"));
}

static void write_chance(struct buffer *cell, const json_t *node)
{
    double chance = field_real(node, "chance");
    if (chance < 1e-6)
        buffer_puts(cell, "under 1 in a million");
    else
        buffer_printf(cell, "1 in %.0f", 1 / chance);
}

static void write_ties(struct buffer *cell, const json_t *node)
{
    long long tied = field_number(node, "tied");
    if (tied)
        buffer_printf(cell, "always ran with %lld other%s, so any of them may be at fault", tied,
                      plural(tied));
}

static const struct column columns[] = {
    {"CLUSTER", "cluster", .style = COLUMN_IF_VARIED},
    {"NODE", "node"},
    {"SLOW", "slow", .style = COLUMN_RIGHT},
    {"OF", "total", .style = COLUMN_RIGHT},
    {"EXPECTED", .style = COLUMN_RIGHT, .write = write_expected},
    {"BY CHANCE", .write = write_chance},
    {"NOTE", .style = COLUMN_SHRINKS | COLUMN_IF_ANY, .write = write_ties},
    {},
};

static int run(struct call *call)
{
    const json_t *reply = api_get(call, "/v1/nodes");
    if (api_print_json(call))
        return 0;
    say_wrapped("", 0, field_text(reply, "summary"));
    table_print(columns, json_object_get(reply, "nodes"));
    return 0;
}

const struct command nodes_command = {
    .name = "nodes",
    .summary = "name the nodes that are in too many slow runs",
    .about = "Lists the nodes that were in more slow runs, or slow tasks, than chance explains. "
             "Runs are compared only with runs of a like size in the same queue, and tasks with "
             "the other tasks of their run. SLOW and OF count the runs and tasks that a node was "
             "in, and EXPECTED is how many of them would be slow on any node.\n"
             "It needs jobs that were followed with a progress pattern, and says so when there "
             "are too few.",
    .flags =
        (const struct flag[]){
            FILTER_SINCE("only runs that started since then (30d)"),
            FILTER_CLUSTER,
            FILTER_USER,
            {"name", FLAG_TEXT, "GLOB", "only jobs with such a name", true},
            {},
        },
    .examples =
        (const struct example[]){
            {"Is some node behind this week's slow runs?", "qwarden nodes --since 7d"},
            {},
        },
    .run = run,
};

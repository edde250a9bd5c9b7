#include "client/api.h"
#include "client/field.h"
#include "client/print.h"
#include "client/views.h"

#include <stdlib.h>

static void write_state(struct buffer *cell, const json_t *cluster)
{
    buffer_puts(cell, field_true(cluster, "stale") ? "stale" : "ok");
}

static void write_age(struct buffer *cell, const json_t *cluster)
{
    if (field_known(cluster, "age"))
        buffer_printf(cell, "%s ago", field_duration(cluster, "age").text);
    else
        buffer_puts(cell, "never");
}

static const struct column columns[] = {
    {"CLUSTER", "name"},
    {"PLUGIN", "plugin", .style = COLUMN_SHRINKS},
    {"STATE", .style = COLUMN_COLOURED, .write = write_state},
    {"JOBS", "jobs", .style = COLUMN_RIGHT},
    {"POLL", "poll", COLUMN_DURATION, COLUMN_RIGHT},
    {"LAST GOOD POLL", .write = write_age},
    {},
};

static void show(const json_t *health)
{
    const json_t *cluster;
    table_print(columns, json_object_get(health, "clusters"));
    FIELD_FOREACH (health, "clusters", cluster) {
        if (*field_text(cluster, "error"))
            say("Error on %s: %s", field_text(cluster, "name"), field_text(cluster, "error"));
        if (*field_text(cluster, "warning"))
            say("Warning on %s: %s", field_text(cluster, "name"), field_text(cluster, "warning"));
    }
    if (*field_text(health, "database_error"))
        say("Error in the database: %s", field_text(health, "database_error"));
    if (*field_text(health, "config_error"))
        say("The last reload was refused: %s", field_text(health, "config_error"));
    say_pauses(health);
    say_breakers(health);
}

static int run(struct call *call)
{
    const json_t *health = api_get(call, "/v1/health");
    if (!api_print_json(call))
        show(health);
    return field_true(health, "ok") ? 0 : EXIT_FAILURE;
}

const struct command health_command = {
    .name = "health",
    .summary = "show whether each cluster answers, and any pause or tripped breaker",
    .about = "Shows each cluster with the age of its last good poll. While a cluster is stale, its "
             "jobs keep their last known state, their clocks stand still, and nothing is "
             "cancelled.\n"
             "Exits with 1 if the daemon finds that something is wrong.",
    .examples = (const struct example[]){{"Is all well?", "qwarden health"}, {}},
    .run = run,
};

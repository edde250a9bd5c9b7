/* The text and the page have the same parts, in the same order. */
#include "client/handover.h"

#include "client/field.h"
#include "client/page.h"
#include "client/plot.h"
#include "client/print.h"
#include "client/progress.h"
#include "common/text.h"

#include <math.h>
#include <stdlib.h>

enum { SPARK_WIDTH = 48 };

/* From the bottom of the plot up: the few that need a person are easiest to read there. */
static const struct {
    const char *name;
    enum tone tone;
} verdicts[] = {{"doomed", TONE_BAD},
                {"blocked", TONE_WARM},
                {"transient", TONE_PLAIN},
                {"waiting", TONE_GOOD},
                {"queued", TONE_IDLE}};
enum { BAD_VERDICTS = 2 };

static const struct column total_columns[] = {
    {"COUNT", "count", .style = COLUMN_RIGHT},
    {"OUTCOME", "outcome", .style = COLUMN_COLOURED},
    {"ACTION", "action"},
    {"POLICY", "policy"},
    {"RULE", "rule"},
    {},
};

static void write_why(struct buffer *cell, const json_t *action)
{
    const char *note = field_text(action, "note");
    bool noted = *note && !text_equal(field_text(action, "action"), "report");
    buffer_puts(cell, field_text(action, "evidence"));
    if (noted)
        buffer_printf(cell, "%s(%s)", *field_text(action, "evidence") ? " " : "", note);
}

static const struct column action_columns[] = {
    {"TIME", "time", COLUMN_TIME},
    {"CLUSTER", "cluster", .style = COLUMN_IF_VARIED},
    {"ID", "id"},
    {"USER", "user"},
    {"RULE", "rule"},
    {"ACTION", "action"},
    {"OUTCOME", "outcome", .style = COLUMN_COLOURED},
    {"EVIDENCE", .style = COLUMN_BELOW | COLUMN_IF_ANY, .write = write_why},
    {},
};

static const struct column outage_columns[] = {
    {"CLUSTER", "cluster"},
    {"FROM", "began", COLUMN_TIME},
    {"LENGTH", "length", COLUMN_DURATION, COLUMN_RIGHT},
    {"ERROR", "error", .style = COLUMN_BELOW | COLUMN_IF_ANY},
    {},
};

static void put_heading(bool html, const char *text)
{
    if (html)
        page_heading(2, "%s", text);
    else
        say_heading(text);
}

/* Frees the text. */
static void put_line(bool html, char *text)
{
    if (html)
        page_paragraph("%s", text);
    else
        say("%s", text);
    free(text);
}

static void put_table(bool html, const struct column *columns, const json_t *rows)
{
    if (!json_array_size(rows))
        put_line(html, mem_copy("None."));
    else if (html)
        page_table(columns, rows);
    else
        table_print(columns, rows);
}

/* Frees the text. */
static void put_alert(bool html, const char *label, char *text)
{
    if (html)
        page_callout(label, text);
    else
        say("%s %s", label, text);
    free(text);
}

static void put_health(bool html, const json_t *health)
{
    static const char *const faults[][2] = {{"database_error", "Database:"},
                                            {"config_error", "Reload refused:"}};
    const json_t *item;
    put_heading(html, "Now");
    FIELD_FOREACH (health, "clusters", item)
        if (field_true(item, "stale"))
            put_alert(html, "Stale:",
                      mem_printf("%s%s%s: %s", field_text(item, "name"),
                                 field_known(item, "polled") ? ", since " : "",
                                 field_time(item, "polled").text, field_text(item, "error")));
        else
            put_line(html, mem_printf("%s answers.", field_text(item, "name")));
    for (size_t i = 0; i < COUNT(faults); i++)
        if (field_known(health, faults[i][0]))
            put_alert(html, faults[i][1], mem_copy(field_text(health, faults[i][0])));
    FIELD_FOREACH (health, "pauses", item)
        put_alert(
            html, "Paused:",
            mem_printf("%s, by %s%s%s. %s",
                       field_known(item, "cluster") ? field_text(item, "cluster") : "all clusters",
                       field_text(item, "by"), field_known(item, "until") ? ", until " : "",
                       field_time(item, "until").text, field_text(item, "note")));
    FIELD_FOREACH (health, "breakers", item)
        put_alert(html, "Breaker:",
                  mem_printf("policy %s on %s, since %s. 'qwarden resume' shows its backlog.",
                             field_text(item, "policy"), field_text(item, "cluster"),
                             field_time(item, "time").text));
}

static double most_of(const struct layer *layers, size_t layer_count, size_t count)
{
    double most = 0;
    for (const struct layer *layer = layers; layer < layers + layer_count; layer++)
        for (size_t i = 0; i < count; i++)
            most = layer->values[i] > most ? layer->values[i] : most;
    return most;
}

static void say_layer(const struct layer *layer, struct point *points, size_t count)
{
    double most = most_of(layer, 1, count);
    if (most == 0)
        return;
    for (size_t i = 0; i < count; i++)
        points[i].y = isnan(layer->values[i]) ? 0 : layer->values[i];
    struct buffer spark = {};
    plot_sparkline(&spark, points, count, SPARK_WIDTH);
    say("%-9s  %s  last %.0f, most %.0f", layer->title, buffer_text(&spark), points[count - 1].y,
        most);
    buffer_free(&spark);
}

/* Twenty blocked jobs do not show beside fifty thousand that are queued. */
static void draw_layers(struct plot plot, const struct layer *layers)
{
    plot.y_title = "Pending jobs, by verdict";
    plot_stack(&plot, layers, COUNT(verdicts));
    double bad = most_of(layers, BAD_VERDICTS, plot.count);
    plot.y_title = "Those that need a person, enlarged";
    if (bad > 0 && 5 * bad < most_of(layers, COUNT(verdicts), plot.count))
        plot_stack(&plot, layers, BAD_VERDICTS);
}

static void put_pending(bool html, const json_t *activity)
{
    const json_t *pending = json_object_get(activity, "pending");
    size_t count = json_array_size(json_object_get(pending, "queued"));
    struct point *points = mem_alloc(count * sizeof(*points));
    double *values = mem_alloc(COUNT(verdicts) * count * sizeof(*values));
    struct layer layers[COUNT(verdicts)];
    for (size_t i = 0; i < count; i++)
        points[i].x = field_real(activity, "from") + (double)i * field_real(activity, "every");
    for (size_t layer = 0; layer < COUNT(verdicts); layer++) {
        const json_t *given = json_object_get(pending, verdicts[layer].name);
        for (size_t i = 0; i < count; i++) {
            const json_t *value = json_array_get(given, i);
            values[layer * count + i] = json_is_number(value) ? json_number_value(value) : NAN;
        }
        layers[layer] =
            (struct layer){verdicts[layer].name, values + layer * count, verdicts[layer].tone};
    }
    if (most_of(layers, COUNT(layers), count) == 0)
        put_line(html, mem_copy("None was pending."));
    else if (html)
        draw_layers((struct plot){.x_unit = UNIT_MOMENT,
                                  .points = points,
                                  .count = count,
                                  .bar_width = field_real(activity, "every")},
                    layers);
    for (size_t layer = COUNT(layers); !html && layer-- > 0;)
        say_layer(&layers[layer], points, count);
    free(values);
    free(points);
}

static void put_activity(bool html, const json_t *activity)
{
    char *heading = mem_printf("Jobs on %s", field_text(activity, "cluster"));
    put_heading(html, heading);
    free(heading);
    put_pending(html, activity);
    struct buffer ended = {};
    const char *state;
    const json_t *count;
    json_object_foreach (json_object_get(activity, "ended"), state, count)
        if (json_integer_value(count))
            buffer_printf(&ended, "%s%lld %s", ended.length ? ", " : "", json_integer_value(count),
                          state);
    put_line(html, mem_printf("Ended: %s.", ended.length ? buffer_text(&ended) : "none"));
    buffer_free(&ended);
}

static void put_actions(bool html, const json_t *summary)
{
    if (!json_array_size(json_object_get(summary, "actions")))
        return;
    put_heading(html, "Each action, newest first");
    put_table(html, action_columns, json_object_get(summary, "actions"));
    if (field_number(summary, "actions_left_out"))
        put_line(html, mem_printf("%lld older ones are left out; 'qwarden history' lists them.",
                                  field_number(summary, "actions_left_out")));
}

int handover_run(struct call *call)
{
    bool html = call_has(call, "html");
    json_t *summary = progress_ask(call, "/v1/summary", nullptr, "Reading history");
    if (!summary)
        return 0;
    const json_t *health = api_ask(call, "GET", "/v1/health", nullptr), *activity;
    if (html)
        page_begin("qwarden hand-over");
    struct time_text since = field_time(summary, "since");
    put_line(html, mem_printf("From %s to %s%s.", *since.text ? since.text : "the beginning",
                              field_time(summary, "until").text,
                              field_true(summary, "own_jobs_only") ? "; your own jobs only" : ""));
    put_health(html, health);
    put_heading(html, "Actions");
    put_table(html, total_columns, json_object_get(summary, "totals"));
    FIELD_FOREACH (summary, "activity", activity)
        put_activity(html, activity);
    put_heading(html, "Outages that have ended");
    put_table(html, outage_columns, json_object_get(summary, "outages"));
    put_actions(html, summary);
    if (html)
        page_end();
    json_decref(summary);
    return 0;
}

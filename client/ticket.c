#include "client/ticket.h"

#include "client/field.h"
#include "client/page.h"
#include "client/print.h"
#include "client/steps.h"
#include "common/job.h"
#include "common/text.h"

#include <stdlib.h>
#include <time.h>

enum { FACT_INDENT = 12, SPANS_MAX = 30 };

struct sheet {
    bool html;
    struct buffer text;
};

/* Shows and empties the text, unless it is empty already. */
static void put_fact(struct sheet *sheet, const char *name)
{
    if (sheet->html)
        page_fact(name, buffer_text(&sheet->text));
    else if (sheet->text.length)
        say_wrapped(name, FACT_INDENT, buffer_text(&sheet->text));
    sheet->text.length = 0;
}

static void put_plain(struct sheet *sheet, const char *name, const char *value)
{
    buffer_puts(&sheet->text, value);
    put_fact(sheet, name);
}

static void put_identity(struct sheet *sheet, const json_t *job)
{
    static const char *const facts[][2] = {{"Name", "name"},       {"User", "user"},
                                           {"Account", "account"}, {"Queue", "queue"},
                                           {"QOS", "qos"},         {"Folder", "workdir"}};
    static const char *const moments[][2] = {
        {"Submitted", "submitted"}, {"Started", "started"}, {"Ended", "ended"}};
    for (size_t i = 0; i < COUNT(facts); i++)
        put_plain(sheet, facts[i][0], field_text(job, facts[i][1]));
    const char *key;
    json_t *value;
    json_object_foreach (json_object_get(job, "labels"), key, value)
        buffer_printf(&sheet->text, "%s%s=%s", sheet->text.length ? ", " : "", key,
                      json_string_value(value));
    put_fact(sheet, "Labels");
    long long size = field_number(job, "node_count");
    if (size)
        buffer_printf(&sheet->text, "%lld node%s", size, plural(size));
    put_fact(sheet, "Size");
    put_plain(sheet, "Nodes", field_text(job, "nodes"));
    for (size_t i = 0; i < COUNT(moments); i++) {
        /* A ticket is read in other time zones. */
        struct tm local;
        if (field_known(job, moments[i][1]) &&
            localtime_r(&(time_t){field_number(job, moments[i][1])}, &local))
            buffer_printf(&sheet->text, "%s %s", field_time(job, moments[i][1]).text,
                          local.tm_zone);
        put_fact(sheet, moments[i][0]);
    }
    put_plain(sheet, "Limit", field_duration(job, "time_limit").text);
}

static const struct column like_columns[] = {
    {"ID", "id"},
    {"STARTED", "started", COLUMN_TIME},
    {"STATE", "state"},
    {"TIME", "seconds", COLUMN_DURATION, COLUMN_RIGHT},
    {"NODES", "nodes", .style = COLUMN_SHRINKS | COLUMN_IF_ANY},
    {},
};

static void put_like_runs(const struct sheet *sheet, const json_t *job, bool slow)
{
    json_t *rows = json_array(), *row;
    FIELD_FOREACH (job, "like_runs", row)
        if (field_true(row, "slow") == slow)
            json_array_append(rows, row);
    char *heading = mem_printf("%s runs of the same name and size, with %s", slow ? "Slow" : "Fast",
                               field_known(job, "run") ? "their time for a step" : "their times");
    if (json_array_size(rows) && sheet->html) {
        page_heading(3, "%s", heading);
        page_table(like_columns, rows);
    } else if (json_array_size(rows)) {
        say_heading(heading);
        table_print(like_columns, rows);
    }
    free(heading);
    json_decref(rows);
}

static enum tone tone_of(const char *name)
{
    int state = text_index(name, state_names);
    return state == STATE_RUNNING     ? TONE_PLAIN
           : state == STATE_COMPLETED ? TONE_GOOD
           : state >= STATE_FAILED    ? TONE_BAD
                                      : TONE_IDLE;
}

/* The scheduler's own times are exact, and reach back before qwarden first saw the job. */
static double time_of(const json_t *job, const json_t *change, bool first_of_state)
{
    const char *state = field_text(change, "state");
    const char *name = text_index(state, state_names) >= STATE_COMPLETED ? "ended"
                       : text_equal(state, "running")                    ? "started"
                                                                         : "";
    bool exact = first_of_state && field_known(job, name) &&
                 field_number(change, "attempt") == field_number(job, "attempt");
    return field_real(exact ? job : change, exact ? name : "time");
}

static size_t add_states(struct span *spans, const json_t *job, double now)
{
    size_t count = 0;
    long long ran = 0;
    const json_t *change;
    if (field_known(job, "submitted"))
        spans[count++] = (struct span){field_real(job, "submitted"), now, "pending", TONE_IDLE};
    FIELD_FOREACH (job, "history", change) {
        const char *state = field_text(change, "state");
        bool running = text_equal(state, "running");
        if (count == SPANS_MAX || (count && text_equal(spans[count - 1].title, state)))
            continue;
        double from = time_of(job, change, !running || ran != field_number(change, "attempt"));
        bool final = text_index(state, state_names) >= STATE_COMPLETED;
        ran = running ? field_number(change, "attempt") : ran;
        if (final && !ran && field_known(job, "started") && count && count + 1 < SPANS_MAX) {
            spans[count - 1].to = field_real(job, "started");
            spans[count++] = (struct span){field_real(job, "started"), from, "running", TONE_PLAIN};
        }
        if (count)
            spans[count - 1].to = from;
        spans[count++] = (struct span){from, final ? from : now, state, tone_of(state)};
    }
    return count;
}

static void draw_timeline(const json_t *job)
{
    struct span spans[SPANS_MAX + 3];
    double now = field_known(job, "ended") ? field_real(job, "ended") : (double)time(nullptr);
    double started = field_real(job, "started");
    size_t count = add_states(spans, job, now);
    const json_t *finding;
    FIELD_FOREACH (job, "findings", finding) {
        if (count < COUNT(spans) && field_known(finding, "since"))
            spans[count++] =
                (struct span){field_real(finding, "since"),
                              field_known(finding, "until") ? field_real(finding, "until") : now,
                              "slow", TONE_BAD};
        else if (count < COUNT(spans) && field_known(finding, "projected"))
            spans[count++] = (struct span){started + field_real(job, "time_limit"),
                                           started + field_real(finding, "projected"),
                                           "past its limit", TONE_WARM};
    }
    if (count)
        page_heading(3, "Timeline");
    plot_timeline(spans, count);
}

static void draw_steps(const json_t *run)
{
    struct plot plot = {.x_title = "step",
                        .y_title = "time for a step",
                        .y_unit = UNIT_SECONDS,
                        .level = field_real(run, "baseline")};
    char *title = mem_printf("- - baseline, %s", field_duration(run, "baseline").text);
    struct point *points = steps_points(run, &plot.count);
    plot.points = points;
    plot.level_title = plot.level > 0 ? title : nullptr;
    if (plot.count)
        page_heading(3, "Steps");
    plot_draw(&plot);
    free(points);
    free(title);
}

static void put_job(struct sheet *sheet, const json_t *job)
{
    const json_t *run = json_object_get(job, "run"), *each;
    buffer_printf(&sheet->text, "Job %s on %s", field_text(job, "id"), field_text(job, "cluster"));
    if (sheet->html) {
        page_heading(2, "%s", buffer_text(&sheet->text));
        page_paragraph("%s", field_text(job, "summary"));
    } else {
        say_heading(buffer_text(&sheet->text));
        say_wrapped("", 0, field_text(job, "summary"));
    }
    sheet->text.length = 0;
    FIELD_FOREACH (job, "findings", each) {
        if (sheet->html)
            page_callout(field_text(each, "kind"), field_text(each, "text"));
        else
            put_plain(sheet, "Finding", field_text(each, "text"));
    }
    put_identity(sheet, job);
    write_usual_speed(&sheet->text, run);
    put_fact(sheet, "Usual");
    if (sheet->html) {
        write_present_speed(&sheet->text, run);
        put_fact(sheet, "Present");
        FIELD_FOREACH (job, "fatal_lines", each)
            page_fact("Fatal line", field_text(each, "line"));
        draw_timeline(job);
        draw_steps(run);
    } else {
        say_output(job, FACT_INDENT);
    }
    put_like_runs(sheet, job, true);
    put_like_runs(sheet, job, false);
}

void ticket_print(const json_t *reply, bool html)
{
    struct sheet sheet = {.html = html};
    const json_t *job;
    size_t count = json_array_size(json_object_get(reply, "jobs"));
    if (html)
        page_begin("qwarden report on %zu job%s", count, plural((long long)count));
    for (int slow = 0; slow <= 1; slow++) {
        FIELD_FOREACH (reply, "jobs", job) {
            const json_t *first = json_array_get(json_object_get(job, "findings"), 0);
            if (!slow || (count > 1 && text_equal(field_text(first, "kind"), "slow")))
                buffer_printf(&sheet.text, "%s%s", sheet.text.length ? " " : "",
                              field_text(job, "id"));
        }
        put_fact(&sheet, slow ? "Slow" : "Job ids");
    }
    FIELD_FOREACH (reply, "jobs", job)
        put_job(&sheet, job);
    if (html)
        page_end();
    buffer_free(&sheet.text);
}

#include "client/steps.h"

#include "client/field.h"
#include "client/print.h"
#include "common/text.h"

#include <stdlib.h>

enum { SPARKLINE_WIDTH = 40 };

struct point *steps_points(const json_t *run, size_t *count)
{
    struct point *points = nullptr;
    const json_t *step;
    double base = 0, last = 0;
    *count = 0;
    FIELD_FOREACH (run, "steps", step) {
        /* A job may count its steps anew for each phase. */
        base += field_real(step, "step") < last ? last : 0;
        last = field_real(step, "step");
        if (field_known(step, "seconds"))
            APPEND(points, *count) =
                (struct point){base + last, field_real(step, "seconds"),
                               field_true(step, "slow") ? TONE_BAD : TONE_PLAIN};
    }
    return points;
}

void write_sparkline(struct buffer *out, const json_t *run)
{
    size_t count;
    struct point *points = steps_points(run, &count);
    plot_sparkline(out, points, count, SPARKLINE_WIDTH);
    free(points);
}

void write_usual_speed(struct buffer *out, const json_t *run)
{
    const char *source = field_text(run, "baseline_from");
    if (*source)
        buffer_printf(out, "%s a step, %s", field_duration(run, "baseline").text,
                      text_equal(source, "setting")   ? "as set"
                      : text_equal(source, "history") ? "from earlier healthy runs"
                                                      : "from this run's first steps");
}

void write_present_speed(struct buffer *out, const json_t *run)
{
    if (!field_known(run, "present"))
        return;
    const json_t *steps = json_object_get(run, "steps");
    buffer_printf(out, "%s a step at step %.10g", field_duration(run, "present").text,
                  field_real(json_array_get(steps, json_array_size(steps) - 1), "step"));
    if (field_real(run, "baseline") > 0)
        buffer_printf(out, ", %.1f times the usual",
                      field_real(run, "present") / field_real(run, "baseline"));
}

void say_output(const json_t *job, int indent)
{
    const json_t *run = json_object_get(job, "run"), *line;
    struct buffer text = {};
    write_sparkline(&text, run);
    if (text.length) {
        buffer_puts(&text, " ");
        write_present_speed(&text, run);
        say_wrapped("Steps", indent, buffer_text(&text));
    }
    FIELD_FOREACH (job, "fatal_lines", line) {
        text.length = 0;
        buffer_printf(&text, "%s: %s", field_text(line, "file"), field_text(line, "line"));
        say_wrapped("Fatal line", indent, buffer_text(&text));
    }
    buffer_free(&text);
}

/* Pictures: SVG for a page of page.h, and a sparkline for a terminal. */
#pragma once

#include "common/buffer.h"

enum tone { TONE_PLAIN, TONE_GOOD, TONE_BAD, TONE_IDLE, TONE_WARM };

enum axis_unit {
    UNIT_COUNT,
    UNIT_SECONDS, /* a length of time */
    UNIT_MOMENT,  /* epoch seconds, shown in local time */
};

struct point {
    double x, y;
    enum tone tone;
};

/* The vertical axis starts at 0. */
struct plot {
    const char *x_title, *y_title;
    enum axis_unit x_unit, y_unit;
    const struct point *points; /* in the order of x */
    size_t count;
    double bar_width; /* in units of x, for a bar that starts at each point; 0 draws a line */
    double level;     /* where a dashed line lies, if it has a title */
    const char *level_title;
};

/* Draws nothing if there are no points. */
void plot_draw(const struct plot *plot);

/* One value for each x, or NAN where it is not known. */
struct layer {
    const char *title;
    const double *values;
    enum tone tone;
};

/* Stacks the layers, the first lowest, as a bar at each of the plot's points, whose y is not read.
 * `bar_width` must be set. */
void plot_stack(const struct plot *plot, const struct layer *layers, size_t count);

/* A stretch of time, in epoch seconds. */
struct span {
    double from, to;
    const char *title;
    enum tone tone;
};

/* Draws each span on a row of its own, over one axis. */
void plot_timeline(const struct span *spans, size_t count);

/* Appends at most `width` block characters; each shows the highest y of its share of the points. */
void plot_sparkline(struct buffer *out, const struct point *points, size_t count, size_t width);

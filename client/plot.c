#include "client/plot.h"

#include "client/page.h"
#include "client/times.h"
#include "common/duration.h"

#include <math.h>
#include <stdio.h>
#include <sys/param.h>
#include <time.h>

enum { WIDTH = 860, HEIGHT = 300, LEFT = 80, RIGHT = 52, TOP = 28, BOTTOM = 44, ROW = 24 };
enum { TICKS = 6 };
/* Bars overlap by this many pixels, or rounding would leave lines between them. */
constexpr double SEAM = 0.15;

static const char *const tone_names[] = {"plain", "good", "bad", "idle", "warm"};

struct axis {
    enum axis_unit unit;
    double low, high;
    double from, to; /* pixels */
};

static double place(const struct axis *axis, double value)
{
    return axis->from + (value - axis->low) / (axis->high - axis->low) * (axis->to - axis->from);
}

static double tick_step(const struct axis *axis)
{
    static const double times[] = {1,   2,   5,    10,   15,   30,    60,    120,   300,
                                   600, 900, 1800, 3600, 7200, 10800, 21600, 43200, 86400};
    double least = (axis->high - axis->low) / TICKS;
    bool timed = axis->unit != UNIT_COUNT && least > 0.5;
    for (size_t i = 0; timed && i < COUNT(times); i++)
        if (times[i] >= least)
            return times[i];
    double step = timed ? 86400 : axis->unit == UNIT_SECONDS ? 0.001 : 1;
    for (int i = 0; step < least; i++)
        step *= i % 3 == 1 ? 2.5 : 2;
    return step;
}

/* Moments are ticked at round local times. */
static double first_tick(const struct axis *axis, double step)
{
    struct tm local = {};
    if (axis->unit == UNIT_MOMENT)
        localtime_r(&(time_t){(time_t)axis->low}, &local);
    double tick = (double)(int64_t)((axis->low + local.tm_gmtoff) / step) * step - local.tm_gmtoff;
    return tick < axis->low ? tick + step : tick;
}

static void put_value(enum axis_unit unit, double value, double step)
{
    if (unit == UNIT_COUNT || value == 0)
        printf("%.10g", value);
    else if (unit == UNIT_SECONDS)
        fputs(duration_text((int64_t)(value * SECOND + 0.5)).text, stdout);
    else if (step >= 86400)
        printf("%.10s", time_text((int64_t)value).text);
    else
        printf("%.*s", step >= 60 ? 11 : 14, time_text((int64_t)value).text + 5);
}

static void put_ticks(const struct axis *axis, bool across, double from, double to)
{
    double step = tick_step(axis), first = first_tick(axis, step);
    for (int i = 0; i <= TICKS && first + i * step <= axis->high; i++) {
        double at = place(axis, first + i * step);
        printf("<line class=\"grid\" x1=\"%.1f\" x2=\"%.1f\" y1=\"%.1f\" y2=\"%.1f\"/>",
               across ? at : from, across ? at : to, across ? from : at, across ? to : at);
        printf("<text x=\"%.1f\" y=\"%.1f\" text-anchor=\"%s\">", across ? at : from - 8,
               across ? to + 16 : at + 4, across ? "middle" : "end");
        put_value(axis->unit, first + i * step, step);
        puts("</text>");
    }
}

static void put_label(double x, double y, const char *anchor, const char *style, const char *text)
{
    printf("<text x=\"%.1f\" y=\"%.1f\" text-anchor=\"%s\" class=\"%s\">", x, y, anchor, style);
    page_text(text ? text : "");
    puts("</text>");
}

static void open_picture(int height, const char *title)
{
    printf("<svg viewBox=\"0 0 %d %d\" role=\"img\" aria-label=\"", WIDTH, height);
    page_text(title ? title : "");
    puts("\">");
}

static void put_points(const struct plot *plot, const struct axis *x, const struct axis *y)
{
    const struct point *end = plot->points + plot->count;
    if (plot->bar_width == 0) {
        fputs("<polyline class=\"idle\" points=\"", stdout);
        for (const struct point *point = plot->points; point < end; point++)
            printf("%.1f,%.1f ", place(x, point->x), place(y, point->y));
        puts("\"/>");
    }
    for (const struct point *point = plot->points; point < end; point++) {
        double left = place(x, point->x), top = place(y, point->y);
        if (plot->bar_width == 0)
            printf("<circle cx=\"%.1f\" cy=\"%.1f\" r=\"%d\"", left, top, plot->count > 99 ? 2 : 3);
        else
            printf("<rect x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"%.1f\"", left, top,
                   (place(x, point->x + plot->bar_width) - left) * 0.9, y->from - top);
        printf(" class=\"%s\"><title>", tone_names[point->tone]);
        put_value(x->unit, point->x, 1);
        fputs(": ", stdout);
        put_value(y->unit, point->y, 1);
        printf("</title></%s>\n", plot->bar_width == 0 ? "circle" : "rect");
    }
}

static void put_frame(const struct plot *plot, double top, struct axis *x, struct axis *y)
{
    double first = plot->points[0].x, last = plot->points[plot->count - 1].x + plot->bar_width;
    top = MAX(top, plot->level_title ? plot->level : 0);
    *x = (struct axis){plot->x_unit, first, last > first ? last : first + 1, LEFT, WIDTH - RIGHT};
    *y = (struct axis){plot->y_unit, 0, top > 0 ? top * 1.08 : 1, HEIGHT - BOTTOM, TOP};
    open_picture(HEIGHT, plot->y_title);
    put_ticks(x, true, y->to, y->from);
    put_ticks(y, false, x->from, x->to);
    put_label(x->from, TOP - 10, "start", "", plot->y_title);
    put_label((x->from + x->to) / 2, HEIGHT - 6, "middle", "", plot->x_title);
    if (plot->level_title) {
        double at = place(y, plot->level);
        printf("<line class=\"level good\" x1=\"%.1f\" x2=\"%.1f\" y1=\"%.1f\" y2=\"%.1f\"/>\n",
               x->from, x->to, at, at);
        put_label(x->to, TOP - 10, "end", "label good", plot->level_title);
    }
}

void plot_draw(const struct plot *plot)
{
    if (!plot->count)
        return;
    double top = 0;
    for (size_t i = 0; i < plot->count; i++)
        top = MAX(top, plot->points[i].y);
    struct axis x, y;
    put_frame(plot, top, &x, &y);
    put_points(plot, &x, &y);
    puts("</svg>");
}

static double height_of(const struct layer *layers, size_t count, size_t index)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += isnan(layers[i].values[index]) ? 0 : layers[i].values[index];
    return sum;
}

void plot_stack(const struct plot *plot, const struct layer *layers, size_t count)
{
    if (!plot->count)
        return;
    double top = 0;
    for (size_t i = 0; i < plot->count; i++)
        top = MAX(top, height_of(layers, count, i));
    struct axis x, y;
    put_frame(plot, top, &x, &y);
    for (size_t layer = 0; layer < count; layer++) {
        printf("<g class=\"%s\">\n", tone_names[layers[layer].tone]);
        put_label(x.to - 90.0 * (count - 1 - layer), TOP - 10, "end", "label", layers[layer].title);
        for (size_t i = 0; i < plot->count; i++) {
            double left = place(&x, plot->points[i].x);
            double low = place(&y, height_of(layers, layer, i));
            double high = place(&y, height_of(layers, layer + 1, i));
            if (high < low)
                printf("<rect x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"%.1f\"/>\n", left, high,
                       place(&x, plot->points[i].x + plot->bar_width) - left + SEAM,
                       low - high + SEAM);
        }
        puts("</g>");
    }
    puts("</svg>");
}

void plot_timeline(const struct span *spans, size_t count)
{
    if (!count)
        return;
    struct axis x = {UNIT_MOMENT, spans->from, spans->from + 1, 2 * LEFT, WIDTH - RIGHT};
    for (size_t i = 0; i < count; i++) {
        x.low = MIN(x.low, spans[i].from);
        x.high = MAX(x.high, spans[i].to);
    }
    int bottom = (int)count * ROW + 4;
    open_picture(bottom + ROW, "Timeline");
    put_ticks(&x, true, 0, bottom);
    for (int i = 0; i < (int)count; i++) {
        double left = place(&x, spans[i].from);
        put_label(x.from - 8, i * ROW + 17, "end", "", spans[i].title);
        printf("<rect class=\"%s\" x=\"%.1f\" y=\"%d\" width=\"%.1f\" height=\"14\" rx=\"2\">"
               "<title>",
               tone_names[spans[i].tone], left, i * ROW + 6, MAX(3, place(&x, spans[i].to) - left));
        put_value(UNIT_SECONDS, MAX(0, spans[i].to - spans[i].from), 1);
        puts("</title></rect>");
    }
    puts("</svg>");
}

void plot_sparkline(struct buffer *out, const struct point *points, size_t count, size_t width)
{
    static const char *const blocks[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    double top = 0;
    for (size_t i = 0; i < count; i++)
        top = MAX(top, points[i].y);
    width = MIN(width, count);
    for (size_t cell = 0; cell < width; cell++) {
        double high = 0;
        for (size_t i = cell * count / width; i < (cell + 1) * count / width; i++)
            high = MAX(high, points[i].y);
        buffer_puts(out, blocks[top > 0 ? (size_t)(high / top * 7 + 0.5) : 0]);
    }
}

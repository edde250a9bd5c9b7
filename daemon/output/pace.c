/* A time that polling measured counts as slow only if its whole range of error is. */
#include "daemon/output/pace.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

enum { FIRST_STEPS = 3, PRESENT_STEPS = 5, RECENT_STEPS = 20, FIRST_SILENCES = 4 };

const char *const baseline_names[] = {nullptr, "setting", "history", "first_steps"};

void silences_add(struct silences *silences, double end, double length, double poll, bool stepping)
{
    bool after_chatter = silences->last > 0 && silences->last <= length / 3;
    silences->last = length;
    if (!stepping)
        silences->count = 0;
    if (length < SILENCE_POLLS * poll)
        return;
    struct silence *oldest = &silences->items[FIRST_SILENCES];
    if (silences->count == SILENCES_MAX)
        memmove(oldest, oldest + 1, (--silences->count - FIRST_SILENCES) * sizeof(*oldest));
    silences->items[silences->count++] = (struct silence){end, length, after_chatter};
}

/* Returns the first step to be judged, and the most that the baseline could be. */
static size_t choose_baseline(const struct run *run, struct pace *pace, double *ceiling)
{
    const struct series *series = run->series;
    size_t used = 0, known = 0;
    double error = 0;
    for (; run->source == BASELINE_FIRST_STEPS && used < series->count && known < FIRST_STEPS;
         used++) {
        known += series->steps[used].seconds >= 0;
        error = MAX(error, series->steps[used].error / FIRST_STEPS);
    }
    double baseline = run->source != BASELINE_FIRST_STEPS ? run->baseline
                      : known == FIRST_STEPS              ? steps_typical(series->steps, used)
                                                          : 0;
    if (run->source != BASELINE_NONE && baseline > 0) {
        pace->source = run->source;
        pace->baseline = baseline;
    }
    *ceiling = baseline + error;
    return used;
}

double step_ratio(const struct step *step, double baseline)
{
    return MAX(0, step->seconds - step->error) / baseline;
}

static void judge_speed(const struct run *run, struct pace *pace)
{
    double ceiling;
    size_t from = choose_baseline(run, pace, &ceiling), count = run->series->count;
    if (!pace->source)
        return;
    const struct step *steps = run->series->steps;
    size_t length = 0;
    double lost = 0, least = INFINITY;
    for (size_t i = from; i < count; i++) {
        double ratio = step_ratio(&steps[i], ceiling);
        if (i + run->slow_steps >= count)
            least = MIN(least, ratio);
        if (steps[i].seconds < 0)
            continue;
        bool slow = ratio >= run->slow_factor;
        length = slow ? length + 1 : 0;
        lost = slow ? lost + (steps[i].seconds - pace->baseline) * steps[i].count : 0;
        pace->slow.over = !slow || pace->slow.over;
        /* Among very many very short steps, some two in a row are always slow. */
        if (length >= run->slow_steps && lost >= run->poll) {
            size_t first = i;
            for (size_t left = length - 1; left; left -= steps[first].seconds >= 0)
                first--;
            pace->slow.first = &steps[first];
            pace->slow.last = &steps[i];
            pace->slow.over = false;
        }
    }
    pace->slowdown = count - from >= run->slow_steps ? least : 0;
    if (pace->slow.first)
        pace->slow.seconds =
            steps_typical(pace->slow.first, pace->slow.last - pace->slow.first + 1);
}

/* The time from step to step of late, by the clock on the wall; 0 if polls cannot tell yet. */
static double recent_period(const struct series *series)
{
    const struct step *last = &series->steps[series->count - 1];
    double period = 0;
    for (const struct step *step = last; step > series->steps && step[-1].number < step->number;) {
        step--;
        double span = last->at - step->at, blur = MAX(step->blur, last->blur);
        if (step->at == step[1].at || span < 4 * blur)
            continue;
        period = span / (last->number - step->number);
        if (last - step >= RECENT_STEPS && span >= RECENT_STEPS * blur)
            break;
    }
    return period;
}

static bool are_alike(double a, double b)
{
    return MAX(a, b) <= 1.25 * MIN(a, b);
}

/* A gap interrupts chatter, which a job that prints once in each long step has none of. Returns
 * when the first one ended. */
static double find_silent_gaps(const struct silences *silences, struct pace *pace)
{
    const struct silence *items = silences->items, *end = items + silences->count;
    double first_end = 0;
    for (const struct silence *model = items; model < end; model++) {
        const struct silence *first = nullptr;
        size_t count = 0, framed = 0;
        double sum = 0;
        for (const struct silence *other = items; other < end; other++) {
            if (!are_alike(model->length, other->length))
                continue;
            first = first ? first : other;
            count++;
            framed += other->after_chatter;
            sum += other->length;
        }
        if (first && framed >= 2 && 3 * framed >= 2 * count &&
            sum > pace->gaps.length * pace->gaps.count) {
            pace->gaps.count = count;
            pace->gaps.length = sum / count;
            first_end = first->end;
        }
    }
    return first_end;
}

/* Returns how long after its line a step is really over, with the gap that follows it. */
static double judge_gaps(const struct run *run, double period, struct pace *pace)
{
    const struct step *first = run->series->steps, *last = first + run->series->count - 1;
    double first_end = find_silent_gaps(run->silences, pace);
    if (period > 0 && last > first && last->seconds >= 0 && last->error == 0) {
        /* The lines say how much of the time between them is work. */
        double between = period * (last->number - last[-1].number), idle = between - pace->present;
        if (idle < between / 10) {
            pace->gaps.count = 0;
        } else if (!pace->gaps.count && last - first >= 2 && idle >= between / 2 &&
                   idle >= SILENCE_POLLS * run->poll) {
            pace->gaps.count = last - first;
            pace->gaps.length = idle;
            return 0;
        }
    }
    double lag = first_end - first->at;
    return pace->gaps.count && pace->gaps.length <= 1.1 * period && lag > 0 && lag <= 1.25 * period
               ? MIN(lag, period)
               : 0;
}

static void forecast(const struct run *run, double period, double lag, struct pace *pace)
{
    const struct step *first = run->series->steps, *last = first + run->series->count - 1;
    if (period <= 0 || last->number >= run->total)
        return;
    /* A run that was restarted from a checkpoint had no need to do the steps before its first. */
    double before = first->at >= (first->number - 1) * period ? 0 : first->number - first->count;
    double start_up = MAX(0, first->at + lag - (first->number - before) * period);
    double fitting = floor((run->time_limit - start_up) / period);
    pace->forecast.end = last->at + lag + (run->total - last->number) * period;
    pace->forecast.start_up = start_up;
    pace->forecast.period = period;
    pace->forecast.steps = run->total - before;
    pace->forecast.shards =
        fitting >= 1 ? (int64_t)MAX(2, ceil(pace->forecast.steps / fitting)) : 0;
}

void pace_judge(const struct run *run, struct pace *pace)
{
    const struct series *series = run->series;
    size_t recent = MIN(series->count, PRESENT_STEPS);
    *pace = (struct pace){.typical = -1, .present = -1};
    judge_speed(run, pace);
    if (!series->count)
        return;
    pace->typical = steps_typical(series->steps, series->count);
    pace->present = steps_typical(series->steps + series->count - recent, recent);
    double period = recent_period(series);
    forecast(run, period, judge_gaps(run, period, pace), pace);
}

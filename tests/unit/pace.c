/* Steps, slowdowns, gaps and overruns, on injected time. */
#include "daemon/output/pace.h"

#include "common/mem.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

constexpr double POLL = 30.0;
constexpr double MINUTES = 60.0;

/* A job as polls see it. */
struct trace {
    struct series series;
    struct silences silences;
    double phase; /* of the polls */
    double wrote, stepped;
};

static double seen_at(const struct trace *trace, double time)
{
    return ceil((time - trace->phase) / POLL) * POLL + trace->phase;
}

static void write_at(struct trace *trace, double time)
{
    double at = seen_at(trace, time);
    if (at > trace->wrote)
        silences_add(&trace->silences, at, at - trace->wrote, POLL, trace->series.count > 0);
    trace->wrote = at;
}

/* A progress line, which gives its `seconds` unless they are negative. */
static void step_at(struct trace *trace, double time, double seconds)
{
    write_at(trace, time);
    size_t count = trace->series.count;
    struct step step = {
        count ? trace->series.steps[count - 1].number + 1 : 1, 1, seconds, 0, trace->wrote, POLL};
    if (seconds < 0 && count) {
        step.seconds = trace->wrote - trace->stepped;
        step.error = POLL;
    }
    trace->stepped = trace->wrote;
    series_add(&trace->series, &step);
}

static struct pace judge(const struct trace *trace, double baseline, double total, double limit)
{
    struct pace pace;
    pace_judge(&(struct run){&trace->series, &trace->silences,
                             baseline ? BASELINE_HISTORY : BASELINE_FIRST_STEPS, baseline,
                             SLOW_FACTOR, 2, total, limit, POLL},
               &pace);
    return pace;
}

static void assert_between(double value, double low, double high)
{
    if (!(value >= low && value <= high))
        fail_msg("%g is not between %g and %g", value, low, high);
}

enum place { AT_START, AFTER_WORK, AFTER_GAP };

/* Up to the start of the third case. */
static void replay_frontier(struct trace *trace, enum place place, bool chatty, double gap)
{
    for (int second = 1; chatty && second < 30 * MINUTES; second += 20)
        write_at(trace, second);
    for (int done = 0; done <= 2; done++) {
        double start = 30 * MINUTES + done * (3 * MINUTES + gap);
        if (place == AT_START || (place == AFTER_GAP && done))
            step_at(trace, start, -1);
        write_at(trace, start);
        for (int second = 0; chatty && done < 2 && second < 3 * MINUTES; second += 20)
            write_at(trace, start + second);
        if (done < 2 && place == AFTER_WORK)
            step_at(trace, start + 3 * MINUTES, -1);
        else if (done < 2)
            write_at(trace, start + 3 * MINUTES);
    }
}

static void frontier_is_foreseen_wherever_its_line_stands(void **)
{
    for (int variant = 0; variant < 6 * POLL; variant++) {
        int phase = variant / 6;
        struct trace trace = {.phase = phase};
        replay_frontier(&trace, variant % 3, variant % 2, 14.25 * MINUTES);
        struct pace pace = judge(&trace, 0, 7, 119 * MINUTES);
        assert_int_equal(pace.gaps.count, 2);
        assert_between(pace.gaps.length / MINUTES, 13.75, 14.75);
        assert_between(pace.forecast.end / MINUTES, 147, 155);
        assert_between(pace.forecast.start_up / MINUTES, 29, 31.5);
        assert_int_equal(pace.forecast.shards, 2);
        assert_null(pace.slow.first);
        series_clear(&trace.series);
    }
}

static void a_healthy_frontier_run_fits(void **)
{
    struct trace trace = {.phase = 7};
    replay_frontier(&trace, AT_START, true, 4);
    struct pace pace = judge(&trace, 0, 7, 119 * MINUTES);
    assert_int_equal(pace.gaps.count, 0);
    assert_between(pace.forecast.end / MINUTES, 45, 55);
    series_clear(&trace.series);
}

static void long_steps_are_no_gaps_and_idle_time_is(void **)
{
    static const struct {
        double seconds;
        size_t gaps;
    } cases[] = {{-1, 0}, {590, 0}, {100, 9}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        struct trace trace = {.phase = 1};
        for (int step = 1; step <= 10; step++)
            step_at(&trace, step * 600, cases[i].seconds);
        assert_int_equal(judge(&trace, 0, 0, 0).gaps.count, cases[i].gaps);
        series_clear(&trace.series);
    }
}

static void no_shards_help_a_long_start_up(void **)
{
    struct trace trace = {.phase = 0};
    step_at(&trace, 6000, -1);
    step_at(&trace, 6600, -1);
    assert_int_equal(judge(&trace, 0, 10, 5900).forecast.shards, 0);
    assert_int_equal(judge(&trace, 0, 10, 7200).forecast.shards, 4);
    assert_true(judge(&trace, 0, 2, 7200).forecast.end == 0);
    series_clear(&trace.series);
}

static void edison_is_flagged_at_its_second_step(void **)
{
    struct trace trace = {.phase = 0};
    step_at(&trace, 600, 241.59);
    assert_null(judge(&trace, 28.44, 0, 0).slow.first);
    assert_true(judge(&trace, 28.44, 0, 0).slowdown == 0);
    step_at(&trace, 1100, 510.71);
    struct pace pace = judge(&trace, 28.44, 0, 0);
    assert_ptr_equal(pace.slow.first, trace.series.steps);
    assert_false(pace.slow.over);
    assert_between(pace.slowdown, 8.4, 8.5);
    step_at(&trace, 1130, 28);
    pace = judge(&trace, 28.44, 0, 0);
    assert_true(pace.slow.over && pace.slowdown < 1);
    series_clear(&trace.series);
}

static void restart_writing_steps_are_not(void **)
{
    struct trace trace = {.phase = 0};
    for (int step = 1; step <= 5000; step++) {
        step_at(&trace, step * 40, step % 5 ? 28.44 : 2.4 * 28.44);
        struct pace pace = judge(&trace, step % 2 ? 28.44 : 0, 0, 0);
        assert_true(!pace.slow.first && pace.slowdown < 1.01);
    }
    series_clear(&trace.series);
}

static void polling_makes_no_steady_job_slow(void **)
{
    for (int period = 31; period < 200; period++) {
        struct trace trace = {.phase = period % 30};
        for (int step = 1; step <= 40; step++) {
            step_at(&trace, step * period, -1);
            assert_true(judge(&trace, 0, 0, 0).slowdown <= 1);
        }
        step_at(&trace, 50 * period, -1);
        step_at(&trace, 60 * period, -1);
        assert_true(judge(&trace, 0, 0, 0).slowdown > 5);
        series_clear(&trace.series);
    }
}

static void a_long_series_keeps_its_ends_and_its_sum(void **)
{
    enum { STEPS = 300000 };
    struct series series = {};
    double sum = 0, count = 0;
    for (int i = 1; i <= STEPS; i++) {
        series_add(&series, &(struct step){i, 1, i % 7, 0, i, 1});
        sum += i % 7;
        assert_true(series.count <= SERIES_MAX);
    }
    for (size_t i = 0; i < series.count; i++) {
        const struct step *step = &series.steps[i];
        sum -= step->count * step->seconds;
        count += step->count;
        assert_true(step->number == count && step->count < STEPS / 100.0);
        assert_true(step->count == 1 || (i >= SERIES_KEPT && i + SERIES_KEPT < series.count));
    }
    assert_between(sum, -0.01, 0.01);
    series_clear(&series);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(frontier_is_foreseen_wherever_its_line_stands),
        cmocka_unit_test(a_healthy_frontier_run_fits),
        cmocka_unit_test(long_steps_are_no_gaps_and_idle_time_is),
        cmocka_unit_test(no_shards_help_a_long_start_up),
        cmocka_unit_test(edison_is_flagged_at_its_second_step),
        cmocka_unit_test(restart_writing_steps_are_not),
        cmocka_unit_test(polling_makes_no_steady_job_slow),
        cmocka_unit_test(a_long_series_keeps_its_ends_and_its_sum),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}

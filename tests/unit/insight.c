#include "common/duration.h"
#include "daemon/insight/lengths.h"
#include "daemon/insight/margin.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

static int compare(const void *a, const void *b)
{
    return (*(const int64_t *)a > *(const int64_t *)b) -
           (*(const int64_t *)a < *(const int64_t *)b);
}

static void a_percentile_is_never_short_and_at_most_a_64th_long(void **)
{
    enum { SIZE = 20000 };
    static int64_t all[SIZE];
    struct lengths lengths = {};
    assert_int_equal(lengths_percentile(&lengths, 50), 0);
    srand48(1);
    for (size_t i = 0; i < SIZE; i++)
        lengths_add(&lengths, all[i] = (int64_t)pow(DURATION_MAX, drand48()) - 1);
    qsort(all, SIZE, sizeof(*all), compare);
    for (int percent = 1; percent <= 100; percent++) {
        int64_t exact = all[SIZE * percent / 100 - 1];
        int64_t found = lengths_percentile(&lengths, percent);
        assert_true(found >= exact && found <= exact + exact / 64);
    }
    assert_int_equal(lengths.longest, all[SIZE - 1]);
    lengths_free(&lengths);
}

static void it_keeps_the_longest_spell_of_each_of_the_worst_hours(void **)
{
    enum { HOURS = 50 };
    int64_t longest[HOURS] = {};
    struct margin margin = {};
    assert_int_equal(margin_limit(&margin), 0);
    srand48(2);
    for (int i = 0; i < 2000; i++) {
        int64_t ended = lrand48() % (HOURS * HOUR), length = lrand48();
        margin_add(&margin, ended, length);
        longest[ended / HOUR] = length > longest[ended / HOUR] ? length : longest[ended / HOUR];
    }
    qsort(longest, HOURS, sizeof(*longest), compare);
    assert_int_equal(margin.count, MARGIN_EPISODES + 1);
    for (size_t i = 0; i < margin.count; i++)
        assert_int_equal(margin.top[i].length, longest[HOURS - 1 - i]);
}

static double backfill(void)
{
    return drand48() * 15 * MINUTE;
}

static double memoryless_repair(void)
{
    return -log(1 - drand48()) * 3 * HOUR;
}

static double log_normal_repair(void)
{
    return 2 * HOUR * exp(sqrt(-2 * log(1 - drand48())) * cos(2 * M_PI * drand48()));
}

static struct margin month_of(double (*spell)(void), int episodes)
{
    struct margin margin = {};
    for (int i = 0; i < episodes; i++)
        margin_add(&margin, i * HOUR, (int64_t)spell());
    return margin;
}

static void one_month_s_limit_seldom_fails_in_the_next(void **)
{
    enum { MONTHS = 10000 };
    static const struct {
        const char *name;
        double (*spell)(void);
        int episodes, most;
    } cases[] = {
        {"backfill", backfill, 180, 0},
        {"memoryless repairs", memoryless_repair, 3, 20},
        {"memoryless repairs", memoryless_repair, 25, 20},
        {"log-normal repairs", log_normal_repair, 3, 100},
        {"log-normal repairs", log_normal_repair, 25, 400},
    };
    srand48(3);
    for (size_t i = 0; i < sizeof(cases) / sizeof(*cases); i++) {
        int failed = 0;
        for (int month = 0; month < MONTHS; month++) {
            struct margin first = month_of(cases[i].spell, cases[i].episodes);
            struct margin next = month_of(cases[i].spell, cases[i].episodes);
            failed += next.top->length >= margin_limit(&first);
        }
        print_message("%d %s a month: passed in %d of %d months\n", cases[i].episodes,
                      cases[i].name, failed, MONTHS);
        assert_true(failed <= cases[i].most);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_percentile_is_never_short_and_at_most_a_64th_long),
        cmocka_unit_test(it_keeps_the_longest_spell_of_each_of_the_worst_hours),
        cmocka_unit_test(one_month_s_limit_seldom_fails_in_the_next),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}

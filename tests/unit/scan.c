#include "plugins/sdk/scan.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

enum { NEW_YEAR_2024 = 1704067200, DAY = 86400 };

static int64_t time_of(const char *text, int64_t latest)
{
    int64_t time;
    return scan_time(text, latest, &time) ? time : -1;
}

static void a_date_with_no_year_is_the_last_one(void **)
{
    assert_int_equal(time_of("Dec 31 23:59", NEW_YEAR_2024 + DAY), NEW_YEAR_2024 - 60);
    assert_int_equal(time_of("Jan  1 00:01", NEW_YEAR_2024 + DAY), NEW_YEAR_2024 + 60);
    assert_int_equal(time_of("12/31-23:59:58", NEW_YEAR_2024), NEW_YEAR_2024 - 2);
    assert_int_equal(time_of("Mon Jan  1 00:00:07", NEW_YEAR_2024 + 300 * DAY), NEW_YEAR_2024 + 7);
    assert_int_equal(time_of("Feb 29 00:00", NEW_YEAR_2024 + 900 * DAY), NEW_YEAR_2024 + 59 * DAY);
}

static void a_date_is_read_whole_or_not_at_all(void **)
{
    static const char *const texts[] = {"",           "Feb 30 00:00", "Feb 29 00:00 2023",
                                        "Jan 1",      "Jan 1 25:00",  "Jan 1 00:00 2024 or so",
                                        "1704067200", "1. Jan 2024"};
    for (size_t i = 0; i < COUNT(texts); i++)
        assert_int_equal(time_of(texts[i], NEW_YEAR_2024), -1);
}

static void nodes_are_sorted_and_counted_once(void **)
{
    struct buffer names = {};
    assert_int_equal(scan_nodes(&names), 0);
    buffer_puts(&names, "n10,n9,,n10, n9,a");
    assert_int_equal(scan_nodes(&names), 3);
    assert_string_equal(buffer_text(&names), "a,n9,n10");
    buffer_free(&names);
}

static void paths_become_absolute(void **)
{
    struct buffer out = {};
    assert_string_equal(scan_path(&out, "/w/./", "./logs//a b"), "/w/logs/a b");
    assert_string_equal(scan_path(&out, "/link", "../o"), "/link/../o");
    assert_string_equal(scan_path(&out, nullptr, "/"), "/");
    assert_string_equal(scan_path(&out, "/w", "/dev/shm/o"), "/dev/shm/o");
    assert_null(scan_path(&out, "/w", "/dev/null"));
    assert_null(scan_path(&out, "/w", ""));
    assert_null(scan_path(&out, "w", "o"));
    buffer_free(&out);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_date_with_no_year_is_the_last_one),
        cmocka_unit_test(a_date_is_read_whole_or_not_at_all),
        cmocka_unit_test(nodes_are_sorted_and_counted_once),
        cmocka_unit_test(paths_become_absolute),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}

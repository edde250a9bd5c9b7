#include "client/times.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include <cmocka.h>

/* Wednesday 2024-04-10 15:30:00 in Berlin, ten days into summer time. */
#define NOW INT64_C(1712755800)

static void reads_moments(void **)
{
    static const char *const cases[][2] = {
        {"now", "2024-04-10 15:30:00"},
        {"90m", "2024-04-10 14:00:00"},
        {"-90m", "2024-04-10 14:00:00"},
        {" 2 days ago\r", "2024-04-08 15:30:00"},
        {"1-02:00:00", "2024-04-09 13:30:00"},
        {"48:00:00", "2024-04-08 15:30:00"},
        {"today", "2024-04-10 00:00:00"},
        {"Yesterday 18:00", "2024-04-09 18:00:00"},
        {"today 02:00:00", "2024-04-10 02:00:00"},
        {"9:05", "2024-04-10 09:05:00"},
        {"18:00", "2024-04-09 18:00:00"},
        {"6pm", "2024-04-09 18:00:00"},
        {"monday", "2024-04-08 00:00:00"},
        {"Wed 16:00", "2024-04-03 16:00:00"},
        {"2024-03-09", "2024-03-09 00:00:00"},
        {"2024-3-9 14:05", "2024-03-09 14:05:00"},
        {"2024/03/09 2:05 PM", "2024-03-09 14:05:00"},
        {"20240309", "2024-03-09 00:00:00"},
        {"2024-03-09T14:05:06", "2024-03-09 14:05:06"},
        {"2024-03-09T14:05:06.250Z", "2024-03-09 15:05:06"},
        {"2024-04-09T14:05:06-07:00", "2024-04-09 23:05:06"},
        {"2024-04-09 14:05 UTC", "2024-04-09 16:05:00"},
        {"Tue Apr  9 14:05:06 UTC 2024", "2024-04-09 16:05:06"},
        {"Sat Mar  9 14:05:06 2024", "2024-03-09 14:05:06"},
        {"9.3.2024", "2024-03-09 00:00:00"},
        {"25/03/2024", "2024-03-25 00:00:00"},
        {"03/25/2024", "2024-03-25 00:00:00"},
        {"3/3/2024", "2024-03-03 00:00:00"},
        {"March 9, 2024", "2024-03-09 00:00:00"},
        {"9 mar 2023 8:00", "2023-03-09 08:00:00"},
        {"Dec 24", "2023-12-24 00:00:00"},
        {"Apr 9 14:05", "2024-04-09 14:05:00"},
        {"Feb 29", "2024-02-29 00:00:00"},
        {"2023-10-29 02:30", "2023-10-29 02:30:00"},
        {"@1712750400", "2024-04-10 14:00:00"},
        {"1712750400", "2024-04-10 14:00:00"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        struct error err;
        int64_t moment;
        if (time_parse(cases[i][0], NOW, &moment, &err) < 0)
            fail_msg("%s", err.text);
        assert_string_equal(time_text(moment).text, cases[i][1]);
    }
}

static void names_the_cause(void **)
{
    static const char *const cases[][2] = {
        {"03/04/2024", "the day or the month first"},
        {"03-04-2024 10:00", "the day or the month first"},
        {"02:00:00", "a time of day or a duration"},
        {"30", "needs a unit"},
        {"2024", "needs a unit"},
        {"3M", "minutes or months"},
        {"2 dais", "did you mean 'days'"},
        {"2024-02-30", "real date"},
        {"2024-13-01", "real date"},
        {"2024-03-09 25:00", "real date"},
        {"2024-03-09 14", "real date"},
        {"2024-03-091", "real date"},
        {"03/25/24", "real date"},
        {"March 2024", "real date"},
        {"soon", "real date"},
        {" ", "real date"},
        {"2024-04-11", "in the future"},
        {"today 16:00", "in the future"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        struct error err = {""};
        int64_t moment;
        if (time_parse(cases[i][0], NOW, &moment, &err) == 0 || !strstr(err.text, cases[i][1]))
            fail_msg("'%s' gave: %s", cases[i][0], err.text);
    }
}

int main(void)
{
    setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3", 1);
    tzset();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_moments),
        cmocka_unit_test(names_the_cause),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}

/* Durations, text, JSON and sets of tasks. */
#include "common/duration.h"
#include "common/emit.h"
#include "common/job.h"
#include "common/taskset.h"
#include "common/text.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

static void durations_are_read(void **)
{
    static const struct {
        const char *text;
        int64_t value;
    } good[] = {
        {"90s", 90 * SECOND},
        {"1h30m", 90 * MINUTE},
        {"1h 30 min", 90 * MINUTE},
        {"1.5 Hours", 90 * MINUTE},
        {"01:30:00", 90 * MINUTE},
        {"2-03:00:01", 51 * HOUR + SECOND},
        {"48:00:00", 2 * DAY},
        {"2w", 14 * DAY},
        {"0.1s", 100},
        {"5ms", 5},
    };
    static const char *const bad[] = {"",
                                      "30",
                                      "m",
                                      "-5m",
                                      "1h30",
                                      "30m1h",
                                      "1m1m",
                                      "1M",
                                      "1mo",
                                      "1,5h",
                                      "10:00",
                                      "1-12",
                                      "1e3s",
                                      "0:61:00",
                                      "5m!",
                                      "1.h",
                                      "36501d",
                                      "1:00:00:00",
                                      "99999999999999999999999d"};
    struct error err;
    int64_t value;
    for (size_t i = 0; i < COUNT(good); i++) {
        assert_int_equal(duration_parse(good[i].text, &value, &err), 0);
        assert_int_equal(value, good[i].value);
    }
    for (size_t i = 0; i < COUNT(bad); i++)
        if (duration_parse(bad[i], &value, &err) == 0)
            fail_msg("'%s' was accepted", bad[i]);
}

static void durations_show_their_two_largest_units(void **)
{
    assert_string_equal(duration_text(0).text, "0s");
    assert_string_equal(duration_text(2500).text, "2.5s");
    assert_string_equal(duration_text(14 * MINUTE + 15 * SECOND).text, "14m15s");
    assert_string_equal(duration_text(HOUR + 59 * SECOND).text, "1h");
    assert_string_equal(duration_text(50 * HOUR).text, "2d2h");
}

static void any_bytes_make_valid_json(void **)
{
    for (int first = 1; first < 256; first++) {
        for (int second = 0; second < 256; second++) {
            const char text[] = {(char)first, (char)second, '\x80', '\xbf', '"', '\0'};
            struct buffer json = {}, repaired = {};
            emit_text(&json, nullptr, text);
            text_repair(&repaired, text, strlen(text));
            json_t *back = json_loads(buffer_text(&json), JSON_DECODE_ANY, nullptr);
            assert_non_null(back);
            assert_string_equal(json_string_value(back), buffer_text(&repaired));
            json_decref(back);
            buffer_free(&json);
            buffer_free(&repaired);
        }
    }
}

static void plain_text_has_no_controls(void **)
{
    struct buffer out = {};
    text_plain(&out, "\xc3\xa9\n\x1b[2J\xff\xc2\x9b\xe2\x80\xae\xe2\x80\xac");
    assert_string_equal(buffer_text(&out),
                        "\xc3\xa9\\x0a\\x1b[2J\\xff\\xc2\\x9b\\xe2\\x80\\xae\\xe2\\x80\\xac");
    buffer_free(&out);
}

static void task_sets_are_read_and_written(void **)
{
    struct taskset set = {}, other = {};
    struct buffer out = {};
    assert_true(taskset_parse(&set, "0,3-10,60-70:4,63,4194303"));
    assert_true(taskset_parse(&other, "5-6,100-4194302"));
    assert_true(taskset_overlaps(&set, &other));
    assert_int_equal(taskset_next(&other, 7), 100);
    assert_true(taskset_has(&other, 191) && taskset_has(&other, 4194302));
    taskset_subtract(&set, &other);
    assert_false(taskset_overlaps(&set, &other));
    taskset_format(&set, &out);
    assert_string_equal(buffer_text(&out), "0,3-4,7-10,60,63-64,68,4194303");
    static const char *const bad[] = {
        "1,", ",1", "5-3", "1-9:0", "1,3,5...", "1-", "4194304", "1%2", "0-4194303,0-4194303"};
    for (size_t i = 0; i < COUNT(bad); i++)
        assert_false(taskset_parse(&other, bad[i]));
    taskset_free(&set);
    taskset_free(&other);
    buffer_free(&out);
}

static void a_record_comes_back_as_it_was_sent(void **)
{
    struct job_facts sent = JOB_FACTS_INIT, read;
    sent.id = "15_0";
    sent.name = "a\n\"b";
    sent.uid = sent.task = sent.exit_code = 0;
    sent.state = STATE_COMPLETED;
    char *detail = mem_printf("%*s", 100000, "nid[1-9]");
    struct job_why why = {.detail = detail, .verdict = VERDICT_DOOMED};
    struct buffer line = {};
    emit_object(&line, nullptr);
    job_facts_emit(&line, &sent);
    job_why_emit(&line, &why);
    emit_object_end(&line);

    struct error err;
    json_t *json = json_loads(buffer_text(&line), 0, nullptr);
    assert_int_equal(job_facts_read(json, &read, &err), 0);
    assert_true(job_facts_equal(&sent, &read));
    assert_int_equal(job_why_read(json, &why, &err), 0);
    assert_int_equal(why.verdict, VERDICT_DOOMED);
    assert_string_equal(why.detail + 4093, "...");
    json_decref(json);
    buffer_free(&line);
    free(detail);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(durations_are_read),
        cmocka_unit_test(durations_show_their_two_largest_units),
        cmocka_unit_test(any_bytes_make_valid_json),
        cmocka_unit_test(plain_text_has_no_controls),
        cmocka_unit_test(task_sets_are_read_and_written),
        cmocka_unit_test(a_record_comes_back_as_it_was_sent),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}

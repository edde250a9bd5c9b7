#include "client/rows.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

static void keep(void *rows, const json_t *row)
{
    json_array_append_new(rows, json_deep_copy(row));
}

static const char *const list =
    "[{\"n\":1,\"s\":\"a\",\"x\":null},{\"n\":12,\"s\":\"a\",\"x\":{\"k\":[1,2]}},"
    "{\"n\":12,\"s\":\"a\\\",\\\"x\\\":1}\",\"x\":{\"k\":[1,2]}},\n"
    "{\"n\":12.5,\"s\":\"\xc3\xa9\",\"x\":true},{\"n\":1,\"s\":\"\xc3\xa9\",\"x\":true}]";

static void rows_are_what_a_whole_parse_gives(void **)
{
    json_t *rows = json_array(), *whole = json_loads(list, 0, nullptr);
    assert_string_equal(rows_each(list + 1, keep, rows), "]");
    assert_int_equal(json_array_size(rows), 5);
    assert_true(json_equal(rows, whole));
    json_decref(rows);
    json_decref(whole);
}

static void a_row_that_is_cut_off_is_not_taken(void **)
{
    json_t *whole = json_loads(list, 0, nullptr);
    for (size_t length = 0; length < strlen(list) - 2; length++) {
        char *text = strndup(list + 1, length);
        json_t *rows = json_array();
        rows_each(text, keep, rows);
        assert_true(json_array_size(rows) <= 4);
        for (size_t i = 0; i < json_array_size(rows); i++)
            assert_true(json_equal(json_array_get(rows, i), json_array_get(whole, i)));
        json_decref(rows);
        free(text);
    }
    json_decref(whole);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rows_are_what_a_whole_parse_gives),
        cmocka_unit_test(a_row_that_is_cut_off_is_not_taken),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}

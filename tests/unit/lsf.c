#include "common/text.h"
#include "plugins/lsf/parse.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

static const char document[] =
    "Please wait ...\n{\"COMMAND\":\"bjobs\",\"JOBS\":2,\"RECORDS\":[\n"
    "{\"JOBID\":\"7   \",\"NEW\":null,\"JOB_NAME\":\"a\\/\\\"\\u00e9\\ud83d\\ude00\\u0000\xff\"},\n"
    "{\"JOB_NAME\":\"two\nlines \\q\",\"JOBID\":8}]}";

static int note(void *context, struct record *record, struct error *)
{
    buffer_printf(context, "<%s|%s>", record_get(record, FIELD_JOBID),
                  record_get(record, FIELD_JOB_NAME));
    return 0;
}

/* Whether these bytes pass for a whole list. */
static bool parses(size_t length, struct buffer *notes)
{
    FILE *from = fmemopen((void *)document, length, "r");
    struct json_outline outline;
    struct error err;
    int status = parse_json(from, note, notes, &outline, &err);
    fclose(from);
    return status == 0 && outline.found;
}

static void any_bytes_may_stand_in_a_name(void **)
{
    struct buffer notes = {};
    assert_true(parses(strlen(document), &notes));
    assert_string_equal(buffer_text(&notes), "<7|a/\"\xc3\xa9\xf0\x9f\x98\x80" TEXT_REPLACEMENT
                                             "\xff><8|two\nlines \\q>");
    buffer_free(&notes);
}

static void no_cut_list_passes(void **)
{
    struct buffer notes = {};
    for (size_t length = 1; length < strlen(document); length++)
        assert_false(parses(length, &notes));
    buffer_free(&notes);
}

static void an_id_names_one_job(void **)
{
    static const char *const bad[] = {"",      "0",      "07",         "-1",
                                      "7 ",    "7[0]",   "7[]",        "7[1",
                                      "7[1]x", "7[1,2]", "2147483648", "7[4294967296]",
                                      "7@b",   "[1]"};
    assert_true(lsf_id_valid("2147483646") && lsf_id_valid("7[12]"));
    for (size_t i = 0; i < COUNT(bad); i++)
        assert_false(lsf_id_valid(bad[i]));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_bytes_may_stand_in_a_name),
        cmocka_unit_test(no_cut_list_passes),
        cmocka_unit_test(an_id_names_one_job),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}

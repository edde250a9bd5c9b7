/* The small languages of Slurm, and the reader of slurmrestd's replies. */
#include "plugins/slurm/needs.h"
#include "plugins/slurm/record.h"
#include "plugins/slurm/rest/reply.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

static void add_name(const char *name, void *out)
{
    buffer_printf(out, "%s ", name);
}

static void test_host_lists(void **)
{
    static const char *const cases[][2] = {
        {"", ""},
        {"n1,m2", "n1 m2 "},
        {"n[1-3,7],m", "n1 n2 n3 n7 m "},
        {"nid[098-101]", "nid098 nid099 nid100 nid101 "},
        {"n[9-10]", "n9 n10 "},
        {"r[1-2]c[1,3]x", "r1c1x r1c3x r2c1x r2c3x "},
        {"n[1-", nullptr},
        {"n[]", nullptr},
        {"n[3-1]", nullptr},
        {"n[a]", nullptr},
        {"n]", nullptr},
        {"n[1-99999999999999999999]", nullptr},
        {"n[1-1001][1-1000]", nullptr},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        struct buffer out = {};
        assert_int_equal(hosts_visit(cases[i][0], add_name, &out), cases[i][1] != nullptr);
        if (cases[i][1])
            assert_string_equal(buffer_text(&out), cases[i][1]);
        buffer_free(&out);
    }
}

static void test_tres(void **)
{
    const char *tres = "cpu=4,mem=1.50G,node=2,billing=2K,gres/gpu:a100=1,gres/gpu=3";
    assert_int_equal(tres_amount(tres, "node"), 2);
    assert_int_equal(tres_amount(tres, "mem"), 1536);
    assert_int_equal(tres_amount(tres, "billing"), 2048);
    assert_int_equal(tres_amount(tres, "gres/gpu"), 3);
    assert_int_equal(tres_amount(tres, "gpu"), 0);
    assert_int_equal(tres_amount("mem=500M", "mem"), 500);
    assert_int_equal(tres_amount(nullptr, "cpu"), 0);
}

static void test_features(void **)
{
    static const char *const allowed[] = {"",
                                          "a",
                                          "a&b",
                                          "a,b",
                                          "x|a",
                                          "[x|b]",
                                          "(x|a)&b",
                                          "x*2",
                                          "a&x*1",
                                          "[x*1&y*2]",
                                          "(x&y)*2",
                                          "(x&y)|(a)",
                                          "x&y|z",
                                          "!a",
                                          "x&(",
                                          "x)",
                                          "((((((((((x))))))))))"};
    static const char *const refused[] = {"x",   "ab",    "a&x",     "a,x",
                                          "x|y", "[x|y]", "(a|b)&x", "x&a*2"};
    for (size_t i = 0; i < COUNT(allowed); i++)
        if (!features_allow(allowed[i], "a,b"))
            fail_msg("%s is refused", allowed[i]);
    for (size_t i = 0; i < COUNT(refused); i++)
        if (features_allow(refused[i], "a,b"))
            fail_msg("%s is allowed", refused[i]);
}

static bool fits(struct sjob job, int64_t nodes)
{
    const struct shape shape = {.gres = "gpu:a100:2(S:0,1),gpu:v100:1,bw:no_consume:4K", .cpus = 1};
    struct needs needs;
    struct amounts sum = {};
    job.partitions = "main";
    needs_measure(&needs, &job);
    needs_complete(&needs);
    needs_add(&needs, &shape, nodes, &sum);
    return needs_suits(&needs, &shape) && needs_met(&needs, &sum);
}

static void test_gres(void **)
{
    assert_true(fits((struct sjob){.gres_per_node = "gres:gpu:3"}, 1));
    assert_true(fits((struct sjob){.gres_per_node = "gres/gpu:a100=2,gres/gpu:v100"}, 1));
    assert_true(fits((struct sjob){.gres_per_node = "gres/mps:0", .gres_per_task = "cpu=9"}, 1));
    assert_true(fits((struct sjob){.gres_per_job = "gres/gpu:6"}, 2));
    assert_false(fits((struct sjob){.gres_per_job = "gres/gpu:7"}, 2));
    assert_false(fits((struct sjob){.gres_per_node = "gres/gpu:a100:3"}, 9));
    assert_false(fits((struct sjob){.gres_per_node = "gres/bw:5k"}, 1));
    assert_false(fits((struct sjob){.gres_per_task = "gres/gp=1"}, 1));
}

static void test_output_paths(void **)
{
    static const char *const cases[][2] = {
        {"", "/w/slurm-10_3.out"},
        {"/o/%x.%u.%N.%j", "/o/run.ci.n4.12"},
        {"%A_%03a_%b.%s", "/w/10_003_3.batch"},
        {"%99j", "/w/0000000012"},
        {"100%%j%q%", "/w/100%j%q%"},
        {"a\\%j\\\\", "/w/a%j\\"},
    };
    struct sjob job = {.id = 12,
                       .array_id = 10,
                       .task = 3,
                       .base = BASE_RUNNING,
                       .marks = MARK_BATCH,
                       .name = "run",
                       .user = "ci",
                       .workdir = "/w/",
                       .nodes = "n4",
                       .batch_host = "n4"};
    for (size_t i = 0; i < COUNT(cases); i++) {
        job.stdout_path = cases[i][0];
        assert_string_equal(record_facts(&job).stdout_path, cases[i][1]);
    }
}

static void test_ids(void **)
{
    static const char *const bad[] = {"",       "0",          "-1",   "15_",
                                      "15+",    "15_3x",      "15_*", "15_[3",
                                      "15_[]x", "4294967295", "15.0", "15_[3-...]"};
    struct record_id id;
    struct taskset tasks = {};
    for (size_t i = 0; i < COUNT(bad); i++)
        assert_false(record_parse(&(struct job_facts){.id = bad[i]}, &id, &tasks));
    assert_true(record_parse(&(struct job_facts){.id = "15_[5]", .tasks = "5,9"}, &id, &tasks));
    assert_true(id.kind == ID_RANGE && id.family == 15 && taskset_has(&tasks, 9));
    taskset_free(&tasks);
    assert_false(record_tasks(&(struct sjob){.tasks = "1,3,57...%2"}, &tasks));
    assert_true(taskset_has(&tasks, 3) && taskset_next(&tasks, 4) < 0);
    taskset_free(&tasks);
}

static void add_element(const json_t *element, void *out)
{
    char *text = json_dumps(element, JSON_COMPACT);
    buffer_puts(out, text);
    free(text);
}

static json_t *read_reply(const char *text, size_t length, size_t step, struct buffer *elements)
{
    struct listing listing = {"jobs", (const char *const[]){"a", "b/c", nullptr}, add_element,
                              elements};
    struct reply *reply = reply_new(&listing);
    for (size_t at = 0; at < length; at += step)
        reply_feed(reply, text + at, at + step < length ? step : length - at);
    json_t *rest = reply_finish(reply);
    reply_free(reply);
    return rest;
}

static const char sample[] =
    "{\"meta\": {\"jobs\": [{\"a\": 0}]}, \"x\": \"jobs\",\n \"jobs\" : [ {\"skip\": {\"a\": "
    "\"},\"},"
    " \"a\": \"] \\\" \\\\\", \"also\": [1, 2]}, {}, {\"b\": {\"d\": [true]}, \"a\": null} ],"
    " \"errors\": []}";

static void test_a_reply_reads_the_same_in_any_pieces(void **)
{
    for (size_t step = 1; step < sizeof(sample); step++) {
        struct buffer elements = {};
        json_t *rest = read_reply(sample, strlen(sample), step, &elements);
        assert_string_equal(buffer_text(&elements),
                            "{\"a\":\"] \\\" \\\\\"}{}{\"b\":{\"d\":[true]},\"a\":null}");
        assert_int_equal(json_object_size(rest), 4);
        json_decref(rest);
        buffer_free(&elements);
    }
}

static void test_a_cut_or_damaged_reply_is_safe(void **)
{
    struct buffer elements = {};
    for (size_t at = 0; at < strlen(sample); at++) {
        assert_null(read_reply(sample, at, 7, &elements));
        for (const char *mark = "{}[]\":,\\"; *mark; mark++) {
            char damaged[sizeof(sample)];
            memcpy(damaged, sample, sizeof(sample));
            damaged[at] = *mark;
            json_decref(read_reply(damaged, strlen(damaged), 7, &elements));
        }
    }
    buffer_free(&elements);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_host_lists),
        cmocka_unit_test(test_tres),
        cmocka_unit_test(test_features),
        cmocka_unit_test(test_gres),
        cmocka_unit_test(test_output_paths),
        cmocka_unit_test(test_ids),
        cmocka_unit_test(test_a_reply_reads_the_same_in_any_pieces),
        cmocka_unit_test(test_a_cut_or_damaged_reply_is_safe),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}

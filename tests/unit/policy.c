/* Which policy decides, and when a rule is due. */
#include "common/duration.h"
#include "daemon/config/config.h"
#include "daemon/policy/rules.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

static const char priority[] = "Priority", nodes[] = "ReqNodeNotAvail", held[] = "JobHeldUser",
                  licence[] = "Licenses";

static struct config *config;
static struct plan plan;
static struct clocks clocks;
static struct outages outages;

static int reset(void **)
{
    config_free(config);
    config = nullptr;
    free(outages.items);
    clocks = (struct clocks){};
    outages = (struct outages){};
    return 0;
}

/* For a job of ci's named rfm_a in queue main. */
static void policies(const char *yaml)
{
    struct error err;
    char *text = mem_printf("clusters: {c: {plugin: slurm}}\npolicies: [%s]", yaml);
    config_free(config);
    config = config_parse("test", text, strlen(text), &err);
    free(text);
    if (!config) {
        fail_msg("%s", err.text);
        return;
    }
    struct job_facts job = {
        .user = "ci", .name = "rfm_a", .queue = "main", .account = "", .qos = ""};
    plan_make(&plan, config->policies, config->policy_count, "c", &job);
}

static void pending(int64_t minute, const char *reason, enum verdict verdict)
{
    clocks_advance(&clocks,
                   &(struct change){minute * MINUTE, reason, 1, STATE_PENDING, verdict, false});
}

/* A rule that is not set has no policy. */
static struct ruling ruling_at(int64_t minute, enum key rule)
{
    struct ruling rulings[SLOT_COUNT];
    struct subject subject = {
        .clocks = &clocks, .outages = &outages, .now = minute * MINUTE, .plan = &plan};
    for (size_t i = rules_judge(&subject, rulings); i-- > 0;)
        if (rulings[i].rule == rule)
            return rulings[i];
    return (struct ruling){};
}

static void the_first_policy_that_sets_a_key_decides_it(void **)
{
    policies(
        "{name: other, match: {user: ci, queue: long}, max_doomed: 1s},"
        "{name: a, match: {name: 'rfm_*'}, max_blocked: 30m, max_pending: none, action: cancel},"
        "{name: b, max_blocked: 1m, max_pending: 1m, max_doomed: 1h}");
    pending(0, nodes, VERDICT_DOOMED);
    assert_int_equal(ruling_at(0, KEY_MAX_BLOCKED).limit, 30 * MINUTE);
    assert_int_equal(ruling_at(0, KEY_MAX_BLOCKED).action, ACTION_CANCEL);
    assert_int_equal(ruling_at(0, KEY_MAX_DOOMED).limit, HOUR);
    assert_int_equal(ruling_at(0, KEY_MAX_DOOMED).action, ACTION_REPORT);
    assert_null(ruling_at(0, KEY_MAX_PENDING).policy);
}

static void ignore_stops_later_policies_only(void **)
{
    policies("{name: a, max_doomed: 1h}, {name: b, match: {user: ci}, action: ignore},"
             "{name: c, max_pending: 1m}");
    assert_non_null(ruling_at(0, KEY_MAX_DOOMED).policy);
    assert_null(ruling_at(0, KEY_MAX_PENDING).policy);
}

static void waiting_neither_counts_nor_fires(void **)
{
    policies("{name: a, max_pending: 10m}");
    pending(0, priority, VERDICT_QUEUED);
    pending(6, held, VERDICT_WAITING);
    pending(100, priority, VERDICT_QUEUED);
    assert_false(ruling_at(103, KEY_MAX_PENDING).due);
    assert_true(ruling_at(104, KEY_MAX_PENDING).due);
    pending(200, held, VERDICT_WAITING);
    assert_false(ruling_at(300, KEY_MAX_PENDING).due);
    clocks_advance(
        &clocks, &(struct change){300 * MINUTE, priority, 2, STATE_PENDING, VERDICT_QUEUED, false});
    assert_int_equal(ruling_at(301, KEY_MAX_PENDING).elapsed, MINUTE);
}

static void a_spell_needs_no_break_and_doomed_counts_as_blocked(void **)
{
    policies("{name: a, max_blocked: 10m, max_doomed: 10m, max_transient: 10m}");
    pending(0, nodes, VERDICT_BLOCKED);
    pending(9, nodes, VERDICT_TRANSIENT);
    pending(10, nodes, VERDICT_BLOCKED);
    pending(15, licence, VERDICT_DOOMED);
    assert_false(ruling_at(19, KEY_MAX_BLOCKED).due);
    assert_true(ruling_at(20, KEY_MAX_BLOCKED).due);
    assert_int_equal(ruling_at(20, KEY_MAX_DOOMED).elapsed, 5 * MINUTE);
    assert_false(ruling_at(20, KEY_MAX_TRANSIENT).counting);
}

static void only_an_outage_longer_than_the_limit_is_a_break(void **)
{
    policies("{name: a, max_blocked: 10m, max_doomed: 1h}");
    pending(0, nodes, VERDICT_DOOMED);
    outages_add(&outages, 5 * MINUTE, 11 * MINUTE);
    outages_add(&outages, 8 * MINUTE, 10 * MINUTE);
    assert_int_equal(ruling_at(12, KEY_MAX_BLOCKED).elapsed, 7 * MINUTE);
    assert_int_equal(ruling_at(12, KEY_MAX_DOOMED).elapsed, 12 * MINUTE);
}

static void listed_reasons_never_touch_a_hold_or_condemn_an_expected_start(void **)
{
    policies(
        "{name: a, max_blocked: 1m, max_transient: 1m, blocked_reasons: [Licenses, JobHeldUser],"
        " transient_reasons: ReqNodeNotAvail}");
    pending(0, held, VERDICT_WAITING);
    assert_false(ruling_at(5, KEY_MAX_BLOCKED).counting);
    pending(5, nodes, VERDICT_BLOCKED);
    assert_false(ruling_at(9, KEY_MAX_BLOCKED).counting);
    assert_true(ruling_at(9, KEY_MAX_TRANSIENT).due);
    pending(10, licence, VERDICT_QUEUED);
    assert_int_equal(ruling_at(12, KEY_MAX_BLOCKED).elapsed, 2 * MINUTE);
    clocks_advance(&clocks,
                   &(struct change){12 * MINUTE, licence, 1, STATE_PENDING, VERDICT_QUEUED, true});
    assert_false(ruling_at(20, KEY_MAX_BLOCKED).counting);
}

/* The fold keeps only a few kinds of wait, and with more it may shorten a spell. */
static void the_fold_never_lengthens_a_spell(void **)
{
    static const char *const reasons[] = {priority, nodes, held, licence};
    policies("{name: a, max_blocked: 1m}");
    unsigned seed = 1;
    int64_t began = 0;
    for (int64_t minute = 0; minute < 100000; minute++) {
        enum verdict verdict =
            rand_r(&seed) % 4 ? VERDICT_BLOCKED : VERDICT_QUEUED + rand_r(&seed) % 5;
        bool few = minute < 50000;
        pending(minute, reasons[few ? 0 : rand_r(&seed) % 4], verdict);
        began = verdict >= VERDICT_BLOCKED ? began : minute + 1;
        if (verdict < VERDICT_BLOCKED)
            continue;
        int64_t elapsed = ruling_at(minute, KEY_MAX_BLOCKED).elapsed;
        int64_t whole = (minute - began) * MINUTE;
        assert_true(elapsed >= (few ? whole : 0) && elapsed <= whole);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(the_first_policy_that_sets_a_key_decides_it, reset),
        cmocka_unit_test_teardown(ignore_stops_later_policies_only, reset),
        cmocka_unit_test_teardown(waiting_neither_counts_nor_fires, reset),
        cmocka_unit_test_teardown(a_spell_needs_no_break_and_doomed_counts_as_blocked, reset),
        cmocka_unit_test_teardown(only_an_outage_longer_than_the_limit_is_a_break, reset),
        cmocka_unit_test_teardown(listed_reasons_never_touch_a_hold_or_condemn_an_expected_start,
                                  reset),
        cmocka_unit_test_teardown(the_fold_never_lengthens_a_spell, reset),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}

/* Fuzzes the configuration, and the small texts that people type: durations, ranges of tasks, and
 * any bytes at all as a job's name. */
#include "tests/fuzz/fuzz.h"

#include "common/duration.h"
#include "common/emit.h"
#include "common/taskset.h"
#include "common/text.h"
#include "daemon/config/config.h"
#include "daemon/policy/rules.h"

#include <stdlib.h>

/* Whatever is accepted must be safe to judge by: nothing is due for a job that has just come. */
static void judge_newcomer(const struct config *config)
{
    const struct job_facts *facts = job_facts_copy(
        &(struct job_facts){.id = "1", .user = "ci", .queue = "main,debug", .name = "rfm_1"});
    struct plan plan;
    struct clocks clocks = {};
    struct ruling rulings[SLOT_COUNT];
    plan_make(&plan, config->policies, config->policy_count, config->clusters[0].name, facts);
    clocks_advance(&clocks, &(struct change){0, "Priority", 1, STATE_PENDING, VERDICT_DOOMED, 0});
    struct subject subject = {.clocks = &clocks, .outages = &(struct outages){}, .plan = &plan};
    for (size_t i = rules_judge(&subject, rulings); i-- > 0;)
        REQUIRE(!rulings[i].due && rulings[i].action <= ACTION_REQUEUE);
    job_facts_release(facts);
}

static void configuration(char *text, size_t length)
{
    struct error err = {""};
    struct config *config = config_parse("qwarden.yaml", text, length, &err);
    REQUIRE(config || *err.text);
    for (size_t i = 0; config && i < config->cluster_count; i++) {
        json_t *hello = json_loads(config->clusters[i].hello, 0, nullptr);
        REQUIRE(hello && config->clusters[i].poll > 0 && config->clusters[i].timeout > 0);
        json_decref(hello);
    }
    if (config)
        judge_newcomer(config);
    config_free(config);
}

static void duration(char *text, size_t)
{
    struct error err = {""};
    int64_t read, shown;
    if (duration_parse(text, &read, &err) < 0) {
        REQUIRE(*err.text);
        return;
    }
    REQUIRE(read >= 0 && read <= DURATION_MAX);
    REQUIRE(duration_parse(duration_text(read).text, &shown, &err) == 0);
    REQUIRE(llabs(shown - read) <= read / 10);
}

static void tasks(char *text, size_t)
{
    struct taskset read = {}, again = {};
    struct buffer shown = {};
    if (taskset_parse(&read, text)) {
        taskset_format(&read, &shown);
        REQUIRE(taskset_parse(&again, buffer_text(&shown)));
        for (size_t i = 0; i < read.count || i < again.count; i++)
            REQUIRE((i < read.count ? read.words[i] : 0) == (i < again.count ? again.words[i] : 0));
    }
    taskset_free(&read);
    taskset_free(&again);
    buffer_free(&shown);
}

static void name(char *text, size_t)
{
    struct buffer json = {}, repaired = {}, plain = {};
    emit_text(&json, nullptr, text);
    text_repair(&repaired, text, strlen(text));
    json_t *read = json_loadb(json.data, json.length, JSON_DECODE_ANY, nullptr);
    REQUIRE(read && text_equal(json_string_value(read), buffer_text(&repaired)));
    text_plain(&plain, text);
    for (size_t i = 0; i < plain.length; i++)
        REQUIRE((unsigned char)plain.data[i] >= ' ' && plain.data[i] != 0x7f);
    json_decref(read);
    buffer_free(&json);
    buffer_free(&repaired);
    buffer_free(&plain);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct fuzz_parser parsers[] = {
        {"# yaml", configuration}, {"duration", duration}, {"tasks", tasks}, {"name", name}, {},
    };
    fuzz_dispatch(parsers, data, size);
    return 0;
}

/* Fuzzes what the commands of LSF and LoadLeveler print, through to the records made of it. */
#include "tests/fuzz/fuzz.h"

#include "plugins/loadleveler/parse.h"
#include "plugins/lsf/parse.h"
#include "plugins/lsf/wording.h"
#include "plugins/sdk/plugin.h"

enum { NOW = 1700000000 };

/* The kit's own would gather the codes anew for every input. */
void plugin_reason(const char *)
{
}

int plugin_blame(const char *)
{
    return -1;
}

static FILE *open_output(const struct reason *reasons, char *text, size_t length)
{
    struct error err;
    REQUIRE(reasons_setup("the scheduler", reasons, nullptr, &err) == 0);
    FILE *output = fmemopen(text, length, "r");
    REQUIRE(output);
    return output;
}

static int take_record(void *context, struct record *record, struct error *err)
{
    for (int volclava = 0; volclava < 2; volclava++) {
        struct record_rules rules = {
            .now = NOW, .direct_output = true, .volclava = volclava, .requeue_window = 60};
        record_translate(record, &rules, fuzz_check_job, context, err);
    }
    return 0;
}

static int take_reasons(void *, struct record *record, struct error *)
{
    struct judgement judgement;
    reasons_judge(record_get(record, FIELD_PEND_REASON), &judgement);
    REQUIRE(judgement.why.verdict != VERDICT_NONE);
    return 0;
}

static int take_step(void *context, struct step *step, struct error *err)
{
    step_translate(step, NOW, fuzz_check_job, context, err);
    return 0;
}

static void bjobs_json(char *text, size_t length)
{
    FILE *output = open_output(lsf_reasons, text, length);
    struct json_outline outline;
    struct error err = {""};
    REQUIRE(parse_json(output, take_record, nullptr, &outline, &err) == 0 || *err.text);
    fclose(output);
}

static void bhist(char *text, size_t length)
{
    FILE *output = open_output(lsf_reasons, text, length);
    struct error err;
    REQUIRE(parse_long(output, take_record, nullptr, &err) == 0);
    fclose(output);
}

static void bjobs_pending(char *text, size_t length)
{
    FILE *output = open_output(lsf_reasons, text, length);
    struct error err;
    REQUIRE(parse_pending(output, take_reasons, nullptr, &err) == 0);
    fclose(output);
}

static void llq(char *text, size_t length)
{
    FILE *output = open_output(loadleveler_reasons, text, length);
    struct outline outline;
    struct error err;
    REQUIRE(parse_steps(output, take_step, nullptr, &outline, &err) == 0);
    fclose(output);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct fuzz_parser parsers[] = {
        {"bjobs -json", bjobs_json},
        {"bhist -l", bhist},
        {"bjobs -p0", bjobs_pending},
        {"llq -l", llq},
        {},
    };
    fuzz_dispatch(parsers, data, size);
    return 0;
}

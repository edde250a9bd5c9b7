/* The plugin for IBM LSF 10.1 and volclava; see docs/lsf.md. An order names exactly one id that was
 * just listed: to bkill, 0 or a filter means many jobs, and an array's own id every element. */
#include "common/duration.h"
#include "common/text.h"
#include "plugins/lsf/ask.h"
#include "plugins/lsf/dialect.h"
#include "plugins/lsf/wording.h"
#include "plugins/sdk/batch.h"
#include "plugins/sdk/scan.h"

enum { VOLCLAVA_REQUEUE_WINDOW = 35 /* seconds; sbatchd's default cycle is 30 */ };

static struct record_rules rules;

struct history {
    job_sink *sink;
    void *context;
};

/* Reads `NAME=Y` as LSF does, from the environment or else from lsf.conf. */
static bool is_switched_on(const char *name)
{
    const char *value = getenv(name), *folder = getenv("LSF_ENVDIR");
    if (value)
        return *value == 'y' || *value == 'Y';
    char *path = mem_printf("%s/lsf.conf", folder ? folder : "/etc");
    struct lines lines = {.from = fopen(path, "re")};
    bool on = false;
    while (lines.from && scan_line(&lines)) {
        value = scan_after(scan_trim(lines.text), name);
        if (value && value[strspn(value, " \t")] == '=') {
            value += strspn(value, " \t=\"'");
            on = *value == 'y' || *value == 'Y';
        }
    }
    if (lines.from)
        fclose(lines.from);
    free(lines.text);
    free(path);
    return on;
}

static int read_jobs(const char *const *ids, size_t count, struct listing *jobs, struct error *err)
{
    rules.now = wall_now() / SECOND;
    rules.direct_output = is_switched_on("LSB_STDOUT_DIRECT");
    return (rules.volclava ? volclava_read : ibm_read)(ids, count, &rules, jobs, err);
}

/* A record that makes no sense is no ending, and spoils no other. */
static int take_history(void *context, struct record *record, struct error *err)
{
    const struct history *history = context;
    struct record_rules settled = rules;
    settled.requeue_window = 0;
    record_translate(record, &settled, history->sink, history->context, err);
    return 0;
}

static int recall(const char *const *ids, size_t count, job_sink *sink, void *context,
                  struct error *err)
{
    static const char *const command[] = {"bhist", "-l", "-n", "3", nullptr};
    struct history history = {sink, context};
    struct ask ask = {.ids = ids, .count = count, .sink = take_history, .context = &history};
    if (ask_text(&ask, command, false, parse_long, err) == 0)
        return 0;
    return !command_exists("bhist") || strstr(ask.end.errors, "ermission denied") ? 1 : -1;
}

static enum plugin_outcome send_order(enum order order, const char *signal,
                                      const struct job_facts *job, struct error *err)
{
    static const char *const commands[] = {
        [ORDER_CANCEL] = "bkill", [ORDER_REQUEUE] = "brequeue", [ORDER_SIGNAL] = "bkill",
        [ORDER_HOLD] = "bstop",   [ORDER_RELEASE] = "bresume",
    };
    const char *plain[] = {commands[order], job->id, nullptr};
    const char *with_signal[] = {commands[order], "-s", signal, job->id, nullptr};
    struct command_end end;
    if (command_run(order == ORDER_SIGNAL ? with_signal : plain, nullptr, nullptr, &end, err) < 0)
        return RESULT_FAILED;
    if (end.status == 0 || strstr(end.errors, "Operation is in progress")) {
        if (order == ORDER_CANCEL && rules.volclava)
            volclava_cancelled(job);
        return RESULT_SENT;
    }
    command_blame(&end, "refused", err);
    return strstr(end.errors, "already finished") || strstr(end.errors, "No matching job")
               ? RESULT_SPARED
               : RESULT_FAILED;
}

static int hello(const struct plugin_config *config, struct error *err)
{
    static const char *const dialects[] = {"ibm", "volclava", nullptr};
    const char *dialect;
    if (plugin_option("dialect", &dialect, err) < 0)
        return -1;
    if (dialect && text_index(dialect, dialects) < 0) {
        error_unknown(err, "dialect", dialect, dialects);
        return plugin_blame("dialect");
    }
    rules.volclava = text_equal(dialect, "volclava");

    bool finished = true;
    int64_t window = rules.volclava ? VOLCLAVA_REQUEUE_WINDOW * SECOND : 0;
    if (batch_switch("list_finished", &finished, err) < 0 ||
        batch_duration("requeue_window", &window, err) < 0)
        return -1;
    rules.requeue_window = window / SECOND;
    /* bjobs takes one name. */
    const char *user = config->users[0];
    ask_setup(user && !config->users[1] && batch_is_name(user) ? user : "all", finished);
    return 0;
}

static void check_retention(int poll_seconds)
{
    const char *argv[] = {"bparams", rules.volclava ? "-l" : "-a", nullptr};
    struct command_end end;
    struct error err;
    if (command_run(argv, nullptr, nullptr, &end, &err) < 0)
        return;
    const char *setting = strstr(end.errors, "CLEAN_PERIOD = ");
    int64_t kept = setting ? strtoll(strchr(setting, '=') + 1, nullptr, 10) : 0;
    if (kept <= 0 || kept > INT32_MAX)
        return;
    bool enough = kept >= 2 * (int64_t)poll_seconds;
    error_format(&err, "bjobs shows a finished job for %s.", duration_text(kept * SECOND).text);
    plugin_check("retention", enough, err.text,
                 enough ? nullptr : "Raise CLEAN_PERIOD in lsb.params, or poll more often.");
}

static void check(bool reachable, int poll_seconds)
{
    if (reachable)
        check_retention(poll_seconds);
    if (rules.direct_output)
        plugin_check("output", true, "Jobs write their output files as they run.", nullptr);
    else
        plugin_check("output", false,
                     "LSF spools a job's output until it ends, so output rules see only the files "
                     "that a policy names with `output`.",
                     "Set LSB_STDOUT_DIRECT=Y in lsf.conf, and LSF_ENVDIR in the cluster's env.");
}

static const struct batch lsf = {
    .name = "LSF",
    .options =
        (const char *const[]){BATCH_OPTIONS, "dialect", "list_finished", "requeue_window", nullptr},
    .cancel_command = "bkill",
    .some_id = "1",
    .settings = (const char *const[]){"LC_ALL=C", "TZ=UTC0", "LSB_NTRIES=1", "LSB_DISPLAY_YEAR=y",
                                      "LSB_HMS_TIME_FORMAT=N", "LSB_BJOBS_CONSISTENT_EXIT_CODE=N",
                                      "LSB_SUPPRESS_CUSTOM_REASONS=Y", "LSB_JOBID_DISP_LENGTH=10",
                                      "LSB_BJOBS_FORMAT", "LSB_BJOBS_PENDREASON_LEVEL", nullptr},
    .reasons = lsf_reasons,
    .eligible = "PEND",
    .held = (const char *const[]){"PSUSP", "USUSP", nullptr},
    .recall_size = 200,
    .recall_interval = 10 * SECOND,
    .grain = 60,
    .hello = hello,
    .check = check,
    .id_valid = lsf_id_valid,
    .read = read_jobs,
    .recall = recall,
    .send = send_order,
};

int main(void)
{
    return batch_main(&lsf);
}

/* The plugin for IBM LoadLeveler; see docs/loadleveler.md. An order names exactly one whole step id
 * as llq has just printed it: without its last number it would mean every step of the job. */
#include "common/duration.h"
#include "plugins/loadleveler/parse.h"
#include "plugins/loadleveler/queue.h"
#include "plugins/sdk/batch.h"
#include "plugins/sdk/command.h"

static const char *history_file;

struct history {
    job_sink *sink;
    void *context;
    struct outline outline;
};

static bool id_valid(const char *id)
{
    return step_id_valid(id, false);
}

/* A step that makes no sense is no ending, and spoils no other. */
static int take_history(void *context, struct step *step, struct error *err)
{
    const struct history *history = context;
    if (!step->repeats)
        step_translate(step, wall_now() / SECOND, history->sink, history->context, err);
    return 0;
}

static int read_history(FILE *output, void *context, struct error *err)
{
    struct history *history = context;
    return parse_steps(output, take_history, history, &history->outline, err);
}

static int recall(const char *const *ids, size_t, job_sink *sink, void *context, struct error *err)
{
    char *job = mem_copy(ids[0]);
    if (step_id_valid(job, true))
        *strrchr(job, '.') = '\0';
    const char *argv[] = {"llsummary", "-l", "-j", job, history_file, nullptr};
    struct history history = {.sink = sink, .context = context};
    struct command_end end;
    int status = command_run(argv, read_history, &history, &end, err);
    free(job);
    if (status < 0)
        return command_exists(argv[0]) ? -1 : 1;
    /* Accounting is off by default, and its file is closed to most users. What llsummary says of a
     * job that it does not have is not known, so only a complaint about the file gives it up. */
    if (end.status != 0 && (strcasestr(end.errors, "file") || strcasestr(end.errors, "permission")))
        return -command_blame(&end, "cannot read the history", err);
    return 0;
}

static enum plugin_outcome send_order(enum order order, const char *, const struct job_facts *job,
                                      struct error *err)
{
    if (order == ORDER_REQUEUE || order == ORDER_SIGNAL) {
        error_format(err, "LoadLeveler has no command that %s one step",
                     order == ORDER_REQUEUE ? "requeues" : "signals");
        return RESULT_FAILED;
    }
    const char *plain[] = {order == ORDER_CANCEL ? "llcancel" : "llhold", job->id, nullptr};
    const char *release[] = {"llhold", "-r", job->id, nullptr};
    struct command_end end;
    if (command_run(order == ORDER_RELEASE ? release : plain, nullptr, nullptr, &end, err) < 0)
        return RESULT_FAILED;
    if (end.status == 0)
        return RESULT_SENT;
    command_blame(&end, "refused", err);
    return RESULT_FAILED;
}

static int hello(const struct plugin_config *config, struct error *err)
{
    if (batch_path("history_file", &history_file, err) < 0)
        return -1;
    queue_setup(config->users);
    return 0;
}

static const struct batch loadleveler = {
    .name = "LoadLeveler",
    .options = (const char *const[]){BATCH_OPTIONS, "history_file", nullptr},
    .cancel_command = "llcancel",
    .some_id = "localhost.1",
    .settings = (const char *const[]){"LC_ALL=C", "TZ=UTC0", nullptr},
    .reasons = loadleveler_reasons,
    .eligible = "Idle",
    .held = (const char *const[]){"User Hold", nullptr},
    .recall_size = 1,
    .recall_interval = SECOND,
    .hello = hello,
    .id_valid = id_valid,
    .read = queue_read,
    .recall = recall,
    .send = send_order,
};

int main(void)
{
    return batch_main(&loadleveler);
}

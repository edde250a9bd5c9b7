#include "client/api.h"
#include "client/field.h"
#include "client/print.h"
#include "client/views.h"
#include "common/job.h"

#include <stdlib.h>

static void add_row(void *table, const json_t *job)
{
    table_add(table, job);
}

static const json_t *show(struct call *call)
{
    struct table *table = table_create(job_columns);
    const json_t *reply = api_take_rows(call, "jobs", add_row, table);
    if (!table_finish(table) && !call_operand(call, 0))
        remark("no jobs");
    remark_more(reply);
    return reply;
}

/* Schedulers record a job's folder as a path from the root with no links in it. */
static void anchor_workdir(struct call *call)
{
    const char *typed = call_text(call, "workdir");
    if (!typed || *typed == '/' || *typed == '*')
        return;
    char *folder = realpath(typed, nullptr), *here = folder ? nullptr : realpath(".", nullptr);
    if (!folder && !here)
        fail(EXIT_USAGE, "the current folder is gone; give --workdir from the root");
    if (!folder)
        folder = mem_printf("%s/%s", here + (here[1] == '\0'),
                            typed + (strncmp(typed, "./", 2) ? 0 : 2));
    json_object_set_new(call->values, "workdir", json_string_nocheck(folder));
    free(folder);
    free(here);
}

static int run(struct call *call)
{
    anchor_workdir(call);
    struct buffer target = target_of(call, "/v1/jobs");
    if (!call_has(call, "json"))
        target_add(&target, "fields", JOB_COLUMN_FIELDS);
    api_fetch(call, "GET", buffer_text(&target), nullptr);
    buffer_free(&target);
    const json_t *reply = nullptr, *id;
    if (!api_print_json(call))
        reply = show(call);
    else if (call_operand(call, 0))
        reply = api_reply(call);
    FIELD_FOREACH (reply, "missing", id)
        remark("no job %s is known", json_string_value(id));
    return json_array_size(json_object_get(reply, "missing")) ? EXIT_FAILURE : 0;
}

const struct command status_command = {
    .name = "status",
    .summary = "list jobs, with what each is waiting for",
    .about = "Lists the jobs that are in the queue or have just left it, or those with the given "
             "ids. --name, --workdir, --label, --since or a final state searches the stored jobs "
             "too. The answer comes from the daemon's last poll, and costs the scheduler nothing.\n"
             "Exits with 1 if an id is not known.",
    .operands = "[ID...]",
    .most = MANY,
    .flags =
        (const struct flag[]){
            FILTER_CLUSTER,
            FILTER_USER,
            {"state", FLAG_WORDS, "STATES", "only in these states", true, state_names},
            {"verdict", FLAG_WORDS, "VERDICTS", "only with these verdicts", true,
             verdict_names + VERDICT_QUEUED},
            {"name", FLAG_TEXT, "GLOB", "only with such a name", true},
            {"workdir", FLAG_FILE, "GLOB", "only in or below such a folder", true},
            {"label", FLAG_TEXTS, "KEY[=VALUE]", "only with this label", true},
            FILTER_SINCE("only those that had not ended by then: 24h, yesterday, 2024-03-09"),
            FILTER_LIMIT,
            {},
        },
    .examples =
        (const struct example[]){
            {"The jobs that will not start by themselves",
             "qwarden status --verdict blocked,doomed"},
            {"The jobs of one pipeline", "qwarden status --label pipeline=4711"},
            {"Last night's failures",
             "qwarden status --state failed,timeout --since 'yesterday 18:00'"},
            {},
        },
    .run = run,
};

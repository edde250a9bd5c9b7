#include "client/api.h"
#include "client/csv.h"
#include "client/field.h"
#include "client/handover.h"
#include "client/print.h"
#include "client/ticket.h"

#include <stdlib.h>

static const struct column csv_columns[] = {
    {"cluster", "cluster"},
    {"id", "id"},
    {"attempt", "attempt"},
    {"name", "name"},
    {"step", "step"},
    {"count", "count"},
    {"time", "time", COLUMN_TIME},
    {"seconds", "seconds"},
    {"baseline", "baseline"},
    {"slow", "slow"},
    {},
};

static void print_steps(const json_t *reply)
{
    static const char *const of_job[] = {"cluster", "id", "name"};
    json_t *rows = json_array(), *job, *step;
    FIELD_FOREACH (reply, "jobs", job) {
        const json_t *run = json_object_get(job, "run");
        FIELD_FOREACH (run, "steps", step) {
            for (size_t i = 0; i < COUNT(of_job); i++)
                json_object_set(step, of_job[i], json_object_get(job, of_job[i]));
            json_object_set(step, "attempt", json_object_get(run, "attempt"));
            json_object_set(step, "baseline", json_object_get(run, "baseline"));
            json_array_append(rows, step);
        }
    }
    csv_print(csv_columns, rows);
    if (!json_array_size(rows))
        remark("no steps are known; they come from a progress pattern in a watch or a policy");
    json_decref(rows);
}

static int run(struct call *call)
{
    if (call_has(call, "html") + call_has(call, "csv") + call_has(call, "json") > 1)
        fail(EXIT_USAGE, "give only one of --html, --csv and --json");
    if (!call_operand(call, 0) && !call_has(call, "label") && !call_has(call, "name") &&
        !call_has(call, "workdir")) {
        if (call_has(call, "csv"))
            fail(EXIT_USAGE, "--csv lists the steps of jobs, so it needs ids or a search");
        return handover_run(call);
    }
    const json_t *reply = api_get(call, "/v1/runs");
    size_t count = json_array_size(json_object_get(reply, "jobs"));
    if (api_print_json(call))
        return count ? 0 : EXIT_FAILURE;
    if (!count)
        fail(EXIT_FAILURE, "no such job is known");
    if (call_has(call, "csv"))
        print_steps(reply);
    else
        ticket_print(reply, call_has(call, "html"));
    if (field_true(reply, "more"))
        remark("only %zu jobs are shown", count);
    return 0;
}

const struct command report_command = {
    .name = "report",
    .summary = "write up jobs for a support ticket, or a shift for the hand-over",
    .about = "With ids, or with --label, --name or --workdir to find them, gives the facts for a "
             "ticket: the scheduler's ids, labels, size, nodes, findings, usual and present speed, "
             "and the slow and the fast runs of the same job. --html adds a timeline and a plot "
             "of the steps.\n"
             "With none of those, sums up a period for the hand-over: health, actions, the queue's "
             "depth and outages.",
    .operands = "[ID...]",
    .most = MANY,
    .flags =
        (const struct flag[]){
            {"label", FLAG_TEXTS, "KEY[=VALUE]", "the jobs with this label", true},
            {"name", FLAG_TEXT, "GLOB", "the jobs with such a name", true},
            {"workdir", FLAG_FILE, "GLOB", "the jobs in or below such a folder", true},
            FILTER_SINCE("only since then; for the hand-over, 24h by default"),
            FILTER_CLUSTER,
            FILTER_USER,
            {"html", FLAG_SWITCH, nullptr, "print one self-contained page"},
            {"csv", FLAG_SWITCH, nullptr, "print the jobs' steps as CSV"},
            {},
        },
    .examples =
        (const struct example[]){
            {"A page to attach to a ticket", "qwarden report 4711 4712 --html > slow.html"},
            {"The jobs of one workflow", "qwarden report --label session=re.0042"},
            {"What happened overnight", "qwarden report --since 'yesterday 18:00'"},
            {},
        },
    .run = run,
};

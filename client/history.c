#include "client/api.h"
#include "client/csv.h"
#include "client/print.h"
#include "client/views.h"

/* The most that the daemon gives. A file should not stop where a screen would. */
#define LARGEST_LIMIT "1000000"

static const struct column columns[] = {
    {"TIME", "time", COLUMN_TIME},
    {"CLUSTER", "cluster", .style = COLUMN_IF_VARIED},
    {"ID", "id"},
    {"USER", "user"},
    {"POLICY", "policy"},
    {"RULE", "rule"},
    {"ACTION", "action"},
    {"OUTCOME", "outcome", .style = COLUMN_COLOURED},
    {"EVIDENCE", "evidence", .style = COLUMN_BELOW},
    {"NOTE", "note", .style = COLUMN_BELOW | COLUMN_IF_ANY},
    {},
};

static const struct column csv_columns[] = {
    {"time", "time", COLUMN_TIME}, {"cluster", "cluster"}, {"id", "id"},
    {"attempt", "attempt"},        {"user", "user"},       {"name", "name"},
    {"policy", "policy"},          {"rule", "rule"},       {"limit", "limit"},
    {"elapsed", "elapsed"},        {"action", "action"},   {"outcome", "outcome"},
    {"evidence", "evidence"},      {"note", "note"},       {},
};

static const char *const outcomes[] = {"reported", "sent",   "done", "spared",
                                       "withheld", "failed", nullptr};

static int run(struct call *call)
{
    if (call_has(call, "csv") && call_has(call, "json"))
        fail(EXIT_USAGE, "give --csv or --json, not both");
    if (call_has(call, "csv") && !call_has(call, "limit"))
        json_object_set_new(call->values, "limit", json_string(LARGEST_LIMIT));
    const json_t *reply = api_get(call, "/v1/actions");
    if (api_print_json(call))
        return 0;
    if (call_has(call, "csv"))
        csv_print(csv_columns, json_object_get(reply, "actions"));
    else if (!table_print(columns, json_object_get(reply, "actions")))
        remark("no actions");
    remark_more(reply);
    return 0;
}

const struct command history_command = {
    .name = "history",
    .summary = "list what qwarden did, or would have done",
    .about = "Lists actions, newest first, each with its rule, its evidence and its outcome: "
             "reported (the policy only reports), sent, done, spared (a fresh look disagreed), "
             "withheld (by a pause, an exemption or the breaker) or failed.",
    .operands = "[ID...]",
    .most = MANY,
    .flags =
        (const struct flag[]){
            FILTER_SINCE("only since then: 24h, yesterday, 2024-03-09"),
            FILTER_CLUSTER,
            FILTER_USER,
            FILTER_POLICY,
            {"outcome", FLAG_WORDS, "OUTCOMES", "only with these outcomes", true, outcomes},
            FILTER_LIMIT,
            {"csv", FLAG_SWITCH, nullptr, "print CSV that is safe to open in a spreadsheet"},
            {},
        },
    .examples =
        (const struct example[]){
            {"What was cancelled in the last day", "qwarden history --since 24h --outcome done"},
            {"A week of one policy, for a spreadsheet",
             "qwarden history --policy tests --since 7d --csv > tests.csv"},
            {},
        },
    .run = run,
};

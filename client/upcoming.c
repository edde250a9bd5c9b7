#include "client/api.h"
#include "client/print.h"
#include "client/views.h"

static int run(struct call *call)
{
    const json_t *reply = api_get(call, "/v1/upcoming");
    if (api_print_json(call))
        return 0;
    if (!table_print(due_columns, json_object_get(reply, "upcoming")))
        remark("no rule's clock is running");
    remark_more(reply);
    return 0;
}

const struct command upcoming_command = {
    .name = "upcoming",
    .summary = "list the actions that will be due if nothing changes",
    .about = "Lists the rules whose clocks are running, soonest first, with what holds back those "
             "that are due already.",
    .flags = (const struct flag[]){FILTER_CLUSTER, FILTER_USER, FILTER_POLICY, FILTER_LIMIT, {}},
    .examples =
        (const struct example[]){
            {"The next ten", "qwarden upcoming --limit 10"},
            {"What one policy is about to do", "qwarden upcoming --policy tests"},
            {},
        },
    .run = run,
};

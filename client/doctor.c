#include "client/api.h"
#include "client/field.h"
#include "client/print.h"
#include "common/text.h"

#include <stdlib.h>

enum { INDENT = 24 };

static void show(const json_t *report)
{
    const json_t *check;
    const char *last = nullptr;
    long long faults = 0;
    FIELD_FOREACH (report, "checks", check) {
        const char *cluster = field_text(check, "cluster");
        char *heading = *cluster ? mem_printf("Cluster %s", cluster) : mem_copy("The daemon");
        if (!last || !text_equal(last, cluster))
            say_heading(heading);
        last = cluster;
        bool ok = field_true(check, "ok");
        char *lead = mem_printf("  %-4s  %s ", ok ? "ok" : "FAIL", field_text(check, "name"));
        say_wrapped(lead, INDENT, field_text(check, "text"));
        if (*field_text(check, "remedy"))
            say_wrapped("          remedy:", INDENT, field_text(check, "remedy"));
        faults += !ok;
        free(lead);
        free(heading);
    }
    say("%s", "");
    if (faults)
        say("%lld check%s failed.", faults, plural(faults));
    else
        say("All is well.");
}

static int run(struct call *call)
{
    json_t *body = call_body(call, (const char *[]){"cluster", "notify", nullptr});
    const json_t *report = api_ask(call, "POST", "/v1/doctor", body);
    if (!api_print_json(call))
        show(report);
    return field_true(report, "ok") ? 0 : EXIT_FAILURE;
}

const struct command doctor_command = {
    .name = "doctor",
    .summary = "check the set-up, and give a remedy for each fault",
    .about = "Has the daemon ask each scheduler afresh: whether it answers, whose jobs are visible "
             "and may be cancelled, whether accounting works and ended jobs are kept long enough. "
             "It also checks whether output can be read, the policies, the database and notices. "
             "It changes no job. Only an admin may run it.\n"
             "Exits with 1 if a check fails.",
    .flags =
        (const struct flag[]){
            {"cluster", FLAG_TEXT, "NAME", "ask only this cluster's scheduler"},
            {"notify", FLAG_SWITCH, nullptr,
             "send a test message through each entry of notify; mail for owners goes to you"},
            {},
        },
    .examples = (const struct example[]){{"After installing", "qwarden doctor"},
                                         {"Do notices arrive?", "qwarden doctor --notify"},
                                         {}},
    .run = run,
};

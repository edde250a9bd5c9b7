/* With mbatchd down, bjobs can print a valid, empty list, and its exit status differs by version
 * and setting. So an answer that names no job is believed only if nothing else was said. */
#include "plugins/lsf/ask.h"

#include "plugins/sdk/plugin.h"
#include "plugins/sdk/scan.h"

#include <fnmatch.h>

struct reading {
    struct ask *ask;
    ask_parser *parser; /* nullptr for JSON */
    struct json_outline outline;
};

static const char *listed_user;
static bool list_finished;

void ask_setup(const char *user, bool finished)
{
    listed_user = user;
    list_finished = finished;
}

static bool says_no_job(const char *line)
{
    static const char *const forms[] = {"No job found", "No unfinished job found",
                                        "No pending job found", "No matching job found",
                                        "Job <*> is not found"};
    for (size_t i = 0; i < COUNT(forms); i++)
        if (fnmatch(forms[i], line, 0) == 0)
            return true;
    return false;
}

struct remarks {
    bool no_job, other;
};

static void weigh(const char *text, struct remarks *remarks)
{
    char *copy = mem_copy(text), *rest;
    for (char *line = strtok_r(copy, "\n", &rest); line; line = strtok_r(nullptr, "\n", &rest)) {
        line = scan_trim(line);
        if (says_no_job(line))
            remarks->no_job = true;
        else if (*line)
            remarks->other = true;
    }
    free(copy);
}

static int read_output(FILE *output, void *context, struct error *err)
{
    struct reading *reading = context;
    struct ask *ask = reading->ask;
    if (reading->parser)
        return reading->parser(output, ask->sink, ask->context, err);
    return parse_json(output, ask->sink, ask->context, &reading->outline, err);
}

static int run(struct reading *reading, const char *const *command, bool finished_too,
               struct error *err)
{
    const struct ask *ask = reading->ask;
    const char **argv = nullptr;
    size_t count = 0;
    while (*command)
        APPEND(argv, count) = *command++;
    if (!ask->count) {
        APPEND(argv, count) = "-u";
        APPEND(argv, count) = listed_user;
    }
    if (!ask->count && finished_too && list_finished)
        APPEND(argv, count) = "-a";
    for (size_t i = 0; i < ask->count; i++)
        APPEND(argv, count) = ask->ids[i];
    APPEND(argv, count) = nullptr;
    int status = command_run(argv, read_output, reading, &reading->ask->end, err);
    free(argv);
    return status;
}

int ask_json(struct ask *ask, const char *option, const char *fields, struct error *err)
{
    struct reading reading = {.ask = ask};
    if (run(&reading, (const char *[]){"bjobs", "-json", "-o", fields, option, nullptr}, true,
            err) < 0)
        return -1;
    const struct json_outline *outline = &reading.outline;
    struct remarks remarks = {};
    weigh(ask->end.errors, &remarks);
    if (outline->records && ask->end.status != 0 && remarks.other)
        return command_blame(&ask->end, "failed", err);
    if (outline->records)
        return 0;

    weigh(outline->chatter, &remarks);
    /* Some versions say nothing at all of a job that has aged out. */
    bool silence_will_do = outline->found || (ask->count && ask->end.status == 0);
    if (!remarks.other && (remarks.no_job || silence_will_do))
        return 0;
    error_format(err, "printed %s%s%s%s", outline->found ? "a doubtful empty list" : "no list",
                 *outline->chatter ? ", after '" : "", outline->chatter,
                 *outline->chatter ? "'" : "");
    return command_blame(&ask->end, err->text, err);
}

int ask_text(struct ask *ask, const char *const *command, bool finished_too, ask_parser *parser,
             struct error *err)
{
    struct reading reading = {.ask = ask, .parser = parser};
    if (run(&reading, command, finished_too, err) < 0)
        return -1;
    struct remarks remarks = {};
    weigh(ask->end.errors, &remarks);
    if (ask->end.status != 0 && (remarks.other || !remarks.no_job))
        return command_blame(&ask->end, "failed", err);
    return 0;
}

void ask_keep(void *context, const struct job_facts *facts, const struct job_why *why)
{
    /* A rerun job can be listed beside what is left of its last run. */
    const struct listed *twin = listing_find(context, facts->id);
    if (twin && facts->state >= STATE_UNKNOWN && twin->facts->state <= facts->state)
        return;
    if (twin && facts->state < STATE_UNKNOWN && twin->facts->state < STATE_UNKNOWN) {
        struct job_facts doubtful = *facts;
        doubtful.protected = "LSF lists several live jobs under its id";
        listing_put(context, &doubtful, why);
        return;
    }
    listing_put(context, facts, why);
}

bool ask_error(struct record *record, struct listing *jobs)
{
    const char *error = record_get(record, FIELD_ERROR);
    char id[LSF_ID_SIZE];
    if (*error && !says_no_job(error) && record_id(record, id))
        listing_doubt(jobs, id, error);
    return *error != '\0';
}

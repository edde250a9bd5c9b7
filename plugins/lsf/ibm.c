/* `pend_reason` is one reason of perhaps many. So where it speaks against a job, `bjobs -p0` is
 * read as well, and the more hopeful of the two verdicts holds. One host's reason never condemns a
 * job by itself. */
#include "plugins/lsf/dialect.h"

#include "common/text.h"
#include "plugins/lsf/ask.h"
#include "plugins/sdk/plugin.h"
#include "plugins/sdk/reasons.h"

/* With no width, the site's setting may cut the id, and a cut id names another job. */
#define FIELDS_BEFORE                                                                              \
    "jobid:12 jobindex stat user queue proj_name submit_time start_time finish_time"
#define FIELDS_AFTER                                                                               \
    " pend_reason dependency exit_code exit_reason runtimelimit exec_host sub_cwd exec_cwd"        \
    " exec_home output_file error_file job_name"

/* Not every fix pack has these, and one unknown field fails the whole command. */
static struct {
    const char *name;
    bool refused;
} optional[] = {
    {"specified_start_time", false}, {"estimated_start_time", false}, {"output_dir", false}};

struct reading {
    const struct record_rules *rules;
    struct listing *jobs;
    struct listing full; /* the judgements of the full reasons */
};

static int take_job(void *context, struct record *record, struct error *err)
{
    struct reading *reading = context;
    if (ask_error(record, reading->jobs))
        return 0;
    return record_translate(record, reading->rules, ask_keep, reading->jobs, err);
}

/* Whether a field was given up. */
static bool drop_refused(const char *complaint)
{
    bool any = false;
    for (size_t i = 0; i < COUNT(optional); i++) {
        if (!optional[i].refused && strcasestr(complaint, optional[i].name))
            any = optional[i].refused = true;
    }
    return any;
}

static int read_jobs(struct ask *ask, struct error *err)
{
    int status;
    do {
        struct buffer fields = {};
        buffer_puts(&fields, FIELDS_BEFORE);
        for (size_t i = 0; i < COUNT(optional); i++)
            if (!optional[i].refused)
                buffer_printf(&fields, " %s", optional[i].name);
        buffer_puts(&fields, FIELDS_AFTER);
        status = ask_json(ask, "-X", buffer_text(&fields), err);
        buffer_free(&fields);
    } while (status < 0 && ask->end.status > 0 && drop_refused(ask->end.errors));
    return status;
}

static int take_reasons(void *context, struct record *record, struct error *)
{
    struct reading *reading = context;
    char id[LSF_ID_SIZE];
    const struct listed *job = listing_find(reading->jobs, record_get(record, FIELD_JOBID));
    if (!job && record_id(record, id))
        job = listing_find(reading->jobs, id);
    if (job && job->why->verdict > VERDICT_WAITING && *record_get(record, FIELD_PEND_REASON)) {
        struct judgement judgement;
        struct job_facts facts = JOB_FACTS_INIT;
        facts.id = job->facts->id;
        reasons_judge(record_get(record, FIELD_PEND_REASON), &judgement);
        listing_put(&reading->full, &facts, &judgement.why);
    }
    return 0;
}

static void reconsider(struct reading *reading, const struct listed *job)
{
    const struct listed *full = listing_find(&reading->full, job->facts->id);
    struct job_why why = *job->why;
    if (!full) {
        struct judgement key;
        reasons_judge(why.detail, &key);
        if (key.of_job)
            return;
        why.verdict = VERDICT_QUEUED;
        why.evidence = "LSF gave the reason of some hosts only, which proves nothing.";
    } else if (verdict_is_safer(why.verdict, full->why->verdict)) {
        why.detail = full->why->detail;
    } else {
        why = *full->why;
        why.expected_start = job->why->expected_start;
    }
    listing_put(reading->jobs, job->facts, &why);
}

static void read_full_reasons(struct ask *ask, struct reading *reading)
{
    bool needed = false;
    LISTING_EACH (job, reading->jobs)
        needed |= job->why->verdict > VERDICT_WAITING;
    if (!needed)
        return;
    struct error err;
    ask->sink = take_reasons;
    if (ask_text(ask, (const char *[]){"bjobs", "-p0", nullptr}, false, parse_pending, &err) < 0) {
        error_format(&err, "the full pending reasons could not be read: %s", err.text);
        plugin_warning(err.text);
        listing_clear(&reading->full);
    }
    LISTING_EACH (job, reading->jobs)
        if (job->why->verdict > VERDICT_WAITING)
            reconsider(reading, job);
    listing_clear(&reading->full);
}

int ibm_read(const char *const *ids, size_t count, const struct record_rules *rules,
             struct listing *jobs, struct error *err)
{
    struct reading reading = {.rules = rules, .jobs = jobs};
    struct ask ask = {.ids = ids, .count = count, .sink = take_job, .context = &reading};
    if (read_jobs(&ask, err) < 0)
        return -1;
    read_full_reasons(&ask, &reading);
    return 0;
}

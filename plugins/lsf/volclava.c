/* volclava's JSON has few fields, but a job's text cannot break it, so it decides which jobs there
 * are, whose they are and in what state. `bjobs -UF` adds the rest. A record that is forged there
 * stands beside the true one, and such a job is then asked about alone. */
#include "plugins/lsf/dialect.h"

#include "common/duration.h"
#include "common/text.h"
#include "plugins/lsf/ask.h"

/* Some builds of bjobs crash unless they are asked for all 15 fields, and all crash on the `pids`
 * of a job with many processes. */
#define FIELDS                                                                                     \
    "jobid user stat queue exec_host job_name submit_time proj_name start_time finish_time"
#define ALL_FIELDS FIELDS " from_host cpu_used mem swap pids"

enum { REREADS_MAX = 20, CANCEL_WORKS_WITHIN = 600 /* seconds */ };

static const enum field added[] = {
    FIELD_SPECIFIED_START_TIME,
    FIELD_PEND_REASON,
    FIELD_DEPENDENCY,
    FIELD_EXIT_CODE,
    FIELD_RUNTIMELIMIT,
    FIELD_EXEC_HOST,
    FIELD_SUB_CWD,
    FIELD_EXEC_CWD,
    FIELD_EXEC_HOME,
    FIELD_OUTPUT_FILE,
    FIELD_ERROR_FILE,
};

struct details {
    UT_hash_handle hh;
    bool doubtful;
    char id[LSF_ID_SIZE];
    char *values; /* those of `added`, one after the other */
};

struct reading {
    const struct record_rules *rules;
    struct listing *jobs;
    struct details *details, *wanted;
};

/* With the time of the cancel as `ended`. */
static struct listing cancelled;
static bool all_fields;

static char *pack(struct record *record)
{
    size_t size = 0;
    for (size_t i = 0; i < COUNT(added); i++)
        size += strlen(record_get(record, added[i])) + 1;
    char *values = mem_resize(nullptr, size), *at = values;
    for (size_t i = 0; i < COUNT(added); i++)
        at = stpcpy(at, record_get(record, added[i])) + 1;
    return values;
}

static struct details *find_details(const struct reading *reading, const char *id)
{
    struct details *details;
    HASH_FIND_STR(reading->details, id, details);
    return details;
}

static int take_details(void *context, struct record *record, struct error *)
{
    struct reading *reading = context;
    char id[LSF_ID_SIZE];
    if (!record_id(record, id))
        return 0;
    struct details *details = find_details(reading, id);
    if (details) {
        details->doubtful = true;
        return 0;
    }
    details = mem_alloc(sizeof(*details));
    memcpy(details->id, id, sizeof(id));
    details->values = pack(record);
    HASH_ADD_STR(reading->details, id, details);
    return 0;
}

/* Nothing can stand before the first record of a job that is asked about alone. */
static int take_first(void *context, struct record *record, struct error *)
{
    struct reading *reading = context;
    char id[LSF_ID_SIZE];
    if (reading->wanted && record_id(record, id) && strcmp(id, reading->wanted->id) == 0) {
        free(reading->wanted->values);
        reading->wanted->values = pack(record);
        reading->wanted->doubtful = false;
    }
    reading->wanted = nullptr;
    return 0;
}

static int read_details(struct ask *ask, struct reading *reading, struct error *err)
{
    static const char *const command[] = {"bjobs", "-UF", nullptr};
    if (ask_text(ask, command, true, parse_long, err) < 0)
        return -1;
    int rereads = 0;
    for (struct details *details = reading->details; details; details = details->hh.next) {
        if (!details->doubtful || rereads++ >= REREADS_MAX)
            continue;
        const char *id = details->id;
        struct ask alone = {.ids = &id, .count = 1, .sink = take_first, .context = reading};
        reading->wanted = details;
        if (ask_text(&alone, command, true, parse_long, err) < 0)
            return -1;
    }
    return 0;
}

/* The JSON has an element's index only at the end of its name, where any job may have a number. */
static const struct details *identify(const struct reading *reading, struct record *record)
{
    const struct details *plain = find_details(reading, record_get(record, FIELD_JOBID));
    const char *name = record_get(record, FIELD_JOB_NAME);
    char id[LSF_ID_SIZE];
    size_t digits;
    const char *index = lsf_index_in(name, strlen(name), &digits);
    if (!index)
        return plain;
    record_set(record, FIELD_JOBINDEX, index, digits);
    const struct details *element = record_id(record, id) ? find_details(reading, id) : nullptr;
    if (element || !plain)
        return element;
    record_put(record, FIELD_JOBINDEX, "");
    return plain;
}

static void keep(void *context, const struct job_facts *facts, const struct job_why *why)
{
    struct job_facts job = *facts;
    const struct listed *ours = listing_find(&cancelled, job.id);
    if (text_equal(job.native_state, "EXIT") &&
        (!job.started || (ours && ours->facts->submitted == job.submitted &&
                          job.ended <= ours->facts->ended + CANCEL_WORKS_WITHIN)))
        job.state = STATE_CANCELLED;
    ask_keep(context, &job, why);
}

static int take_job(void *context, struct record *record, struct error *err)
{
    struct reading *reading = context;
    if (ask_error(record, reading->jobs))
        return 0;
    const struct details *details = identify(reading, record);
    /* One that has come since the first command waits for the next poll, as its id is in doubt. */
    if (!details && *record_get(record, FIELD_JOBINDEX)) {
        char id[LSF_ID_SIZE];
        if (record_id(record, id))
            listing_doubt(reading->jobs, id, "It was listed too late to be read in full.");
        return 0;
    }
    const char *value = details && !details->doubtful ? details->values : nullptr;
    for (size_t i = 0; value && i < COUNT(added); i++, value += strlen(value) + 1)
        if (*value)
            record_put(record, added[i], value);
    return record_translate(record, reading->rules, keep, reading->jobs, err);
}

static int read_jobs(struct ask *ask, struct reading *reading, struct error *err)
{
    ask->sink = take_job;
    int status = ask_json(ask, nullptr, all_fields ? ALL_FIELDS : FIELDS, err);
    if (status < 0 && ask->end.status < 0 && !ask->end.late) {
        all_fields = !all_fields;
        listing_clear(reading->jobs);
        status = ask_json(ask, nullptr, all_fields ? ALL_FIELDS : FIELDS, err);
    }
    return status;
}

int volclava_read(const char *const *ids, size_t count, const struct record_rules *rules,
                  struct listing *jobs, struct error *err)
{
    struct reading reading = {.rules = rules, .jobs = jobs};
    struct ask ask = {.ids = ids, .count = count, .sink = take_details, .context = &reading};
    int status = read_details(&ask, &reading, err) < 0 ? -1 : read_jobs(&ask, &reading, err);
    struct details *details = reading.details;
    HASH_CLEAR(hh, reading.details);
    for (struct details *next; details; details = next) {
        next = details->hh.next;
        free(details->values);
        free(details);
    }
    LISTING_EACH (job, &cancelled)
        if (status == 0 && !count && !listing_find(jobs, job->facts->id) &&
            rules->now > job->facts->ended + CANCEL_WORKS_WITHIN)
            listing_drop(&cancelled, job);
    return status;
}

void volclava_cancelled(const struct job_facts *job)
{
    struct job_facts note = *job;
    note.ended = wall_now() / SECOND;
    listing_put(&cancelled, &note, &(struct job_why){});
}

/* `llq -l` prints users' text as it is, so a name or a folder with a line break in it can forge
 * lines and whole steps. A forged step cannot hide a true one, so it upsets the closing count. Then
 * `llq -r`, which prints none of that text, says which steps there are, whose they are and in what
 * state, and each step that is in doubt is read alone. One job cannot stop the polls of all. */
#include "plugins/loadleveler/queue.h"

#include "common/duration.h"
#include "common/text.h"
#include "plugins/loadleveler/parse.h"
#include "plugins/sdk/batch.h"
#include "plugins/sdk/command.h"
#include "plugins/sdk/scan.h"

enum { REREADS_MAX = 20 };

struct reading {
    const char *const *ids;
    size_t count;
    int64_t now;
    struct listing *jobs;
    struct outline outline;
    bool suspect;
    struct error flaw; /* of the first step that made no sense */
};

static const char *const *listed_users;

void queue_setup(const char *const *users)
{
    listed_users = users;
    for (; *users; users++)
        if (!batch_is_name(*users))
            listed_users = nullptr;
}

static int run(const struct reading *reading, const char *const *options, command_reader *reader,
               void *context, struct command_end *end, struct error *err)
{
    const char **argv = nullptr;
    size_t count = 0;
    APPEND(argv, count) = "llq";
    if (!reading->count && listed_users && *listed_users) {
        APPEND(argv, count) = "-u";
        for (const char *const *user = listed_users; *user; user++)
            APPEND(argv, count) = *user;
    }
    while (*options)
        APPEND(argv, count) = *options++;
    for (size_t i = 0; i < reading->count; i++)
        APPEND(argv, count) = reading->ids[i];
    APPEND(argv, count) = nullptr;
    int status = command_run(argv, reader, context, end, err);
    free(argv);
    return status == 0 && end->status != 0 ? command_blame(end, "failed", err) : status;
}

static void keep(void *jobs, const struct job_facts *facts, const struct job_why *why)
{
    listing_put(jobs, facts, why);
}

static int take_step(void *context, struct step *step, struct error *err)
{
    struct reading *reading = context;
    const char *id = buffer_text(&step->header);
    bool doubtful = step->repeats || listing_find(reading->jobs, id);
    if (!doubtful && step_translate(step, reading->now, keep, reading->jobs, err) < 0) {
        doubtful = true;
        if (!*reading->flaw.text)
            reading->flaw = *err;
    }
    if (doubtful)
        listing_doubt(reading->jobs, id, "Other text in llq's answer hides its record.");
    reading->suspect |= doubtful;
    return 0;
}

static int read_output(FILE *output, void *context, struct error *err)
{
    struct reading *reading = context;
    return parse_steps(output, take_step, reading, &reading->outline, err);
}

/* Fails unless the answer is whole. Leaves `suspect` set if users' text has got into it. */
static int read_long(struct reading *reading, struct error *err)
{
    const struct outline *outline = &reading->outline;
    struct command_end end;
    if (run(reading, (const char *[]){"-l", nullptr}, read_output, reading, &end, err) < 0)
        return -1;
    const char *errors = scan_trim(end.errors);
    if (!outline->steps && (outline->no_jobs || !outline->counted) && !*errors && !*outline->remark)
        return 0;
    if (!outline->steps)
        error_format(err, *outline->remark ? "printed no list, but '%s'" : "printed no sure list%s",
                     outline->remark);
    else if (outline->counted < 0)
        error_format(err, "printed a list that is cut off before its closing count");
    else if (outline->counted > (int64_t)outline->steps)
        error_format(err, "printed %zu steps, but counts %lld", outline->steps,
                     (long long)outline->counted);
    else if (*reading->flaw.text && outline->counted == (int64_t)outline->steps)
        *err = reading->flaw;
    else
        *err->text = '\0';
    if (*err->text)
        return command_blame(&end, err->text, err);

    if (*errors || *outline->remark) {
        error_format(err, "llq warns: %.*s", (int)strcspn(*errors ? errors : outline->remark, "\n"),
                     *errors ? errors : outline->remark);
        plugin_warning(err->text);
    }
    reading->suspect |= outline->counted != (int64_t)outline->steps;
    return 0;
}

/* Lines of `ID!OWNER!CODE`, kept by their short ids, with the whole one as `name`. */
static int read_rows(FILE *output, void *context, struct error *)
{
    struct lines lines = {.from = output};
    while (scan_line(&lines)) {
        struct job_facts row = JOB_FACTS_INIT;
        char *rest = scan_trim(lines.text), id[JOB_ID_MAX + 1];
        row.name = strsep(&rest, "!");
        row.user = strsep(&rest, "!");
        row.native_state = strsep(&rest, "!");
        if (!row.native_state || !step_id_valid(row.name, true))
            continue;
        step_id_shorten(row.name, id);
        row.id = id;
        listing_put(context, &row, &(struct job_why){});
    }
    free(lines.text);
    return 0;
}

struct alone {
    struct step first;
    struct outline outline;
};

static int take_first(void *context, struct step *step, struct error *)
{
    struct alone *alone = context;
    if (alone->outline.steps == 1) {
        struct step spare = alone->first;
        alone->first = *step;
        *step = spare;
    }
    return 0;
}

static int read_first(FILE *output, void *context, struct error *err)
{
    struct alone *alone = context;
    return parse_steps(output, take_first, alone, &alone->outline, err);
}

/* In a step's own answer, any stray text is its own. Then only the row is believed. */
static int read_alone(struct reading *reading, const char *id, const struct job_facts *row,
                      struct error *err)
{
    struct alone alone = {};
    struct step *step = &alone.first;
    struct command_end end;
    int status = run(&(struct reading){.ids = &id, .count = 1}, (const char *[]){"-l", nullptr},
                     read_first, &alone, &end, err);
    if (status == 0 && alone.outline.counted == 1) {
        if (step->repeats || alone.outline.steps > 1) {
            char *queued = mem_copy(step_get(step, LABEL_QUEUED));
            step_reset(step);
            step->repeats = true;
            step_put(step, LABEL_QUEUED, queued);
            step_put(step, LABEL_ID, id);
            step_put(step, LABEL_OWNER, row->user);
            step_put(step, LABEL_STATUS, row->native_state);
            free(queued);
        }
        if (step_translate(step, reading->now, keep, reading->jobs, err) < 0)
            status = command_blame(&end, err->text, err);
    }
    step_free(step);
    return status;
}

static int cross_check(struct reading *reading, struct error *err)
{
    struct listing rows = {};
    struct command_end end;
    int status = run(&(struct reading){}, (const char *[]){"-r", "%id", "%o", "%st", nullptr},
                     read_rows, &rows, &end, err);
    if (status == 0 && !rows.first)
        status = command_blame(&end, "-l printed steps that llq -r does not list", err);

    /* A row may have the short form of the host where the step has the full one. */
    LISTING_EACH (job, reading->jobs) {
        char id[JOB_ID_MAX + 1] = "";
        if (step_id_valid(job->facts->id, true))
            step_id_shorten(job->facts->id, id);
        const struct listed *row = listing_find(&rows, id);
        if (!row ||
            !(text_equal(row->facts->name, job->facts->id) || text_equal(row->facts->name, id)))
            listing_drop(reading->jobs, job);
        else if (!text_equal(row->facts->user, job->facts->user))
            listing_doubt(reading->jobs, job->facts->id, "Other text hides its record.");
    }
    int rereads = 0;
    LISTING_EACH (job, reading->jobs) {
        if (status < 0 || job->facts->state != STATE_UNSEEN || rereads++ >= REREADS_MAX)
            continue;
        char id[JOB_ID_MAX + 1], short_id[JOB_ID_MAX + 1];
        stpcpy(id, job->facts->id);
        step_id_shorten(id, short_id);
        status = read_alone(reading, id, listing_find(&rows, short_id)->facts, err);
    }
    listing_clear(&rows);
    return status;
}

/* Plain llq shows short host names, so people copy ids without the domain. */
static void tell_domain(const struct listing *jobs)
{
    char *shared = nullptr;
    bool agreed = true;
    for (const struct listed *job = jobs->first; job && agreed; job = job->hh.next) {
        if (job->facts->state == STATE_UNSEEN)
            continue;
        const char *start = strchr(job->facts->group, '.'), *end = strrchr(job->facts->group, '.');
        int length = (int)(end - start) - 1;
        if (!shared)
            shared = mem_printf("%.*s", length > 0 ? length : 0, start + 1);
        agreed = length == (int)strlen(shared) && strncmp(start + 1, shared, length) == 0;
    }
    if (shared)
        plugin_domain(agreed ? shared : nullptr);
    free(shared);
}

int queue_read(const char *const *ids, size_t count, struct listing *jobs, struct error *err)
{
    struct reading reading = {.ids = ids, .count = count, .now = wall_now() / SECOND, .jobs = jobs};
    if (read_long(&reading, err) < 0 || (reading.suspect && cross_check(&reading, err) < 0))
        return -1;
    if (!count)
        tell_domain(jobs);
    return 0;
}

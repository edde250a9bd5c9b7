/* Only STAT says that a job has ended, and only DONE that it succeeded: FINISH_TIME can be a
 * forecast, and EXIT_CODE is often empty. */
#include "plugins/lsf/record.h"

#include "common/text.h"
#include "plugins/sdk/reasons.h"
#include "plugins/sdk/scan.h"

#include <pwd.h>

enum { DAY_SECONDS = 86400, ID_DIGITS = 10 };

const char *const field_names[] = {
    "JOBID",
    "JOBINDEX",
    "STAT",
    "USER",
    "QUEUE",
    "PROJ_NAME",
    "SUBMIT_TIME",
    "START_TIME",
    "FINISH_TIME",
    "SPECIFIED_START_TIME",
    "ESTIMATED_START_TIME",
    "PEND_REASON",
    "DEPENDENCY",
    "EXIT_CODE",
    "EXIT_REASON",
    "RUNTIMELIMIT",
    "EXEC_HOST",
    "SUB_CWD",
    "EXEC_CWD",
    "EXEC_HOME",
    "OUTPUT_DIR",
    "OUTPUT_FILE",
    "ERROR_FILE",
    "JOB_NAME",
    "ERROR",
    nullptr,
};

struct meaning {
    const char *word;
    enum job_state state;
};

static const struct meaning states[] = {
    {"PEND", STATE_PENDING},    {"RUN", STATE_RUNNING},   {"DONE", STATE_COMPLETED},
    {"EXIT", STATE_FAILED},     {"PSUSP", STATE_PENDING}, {"FWD_PEND", STATE_PENDING},
    {"PROV", STATE_STARTING},   {"WAIT", STATE_STARTING}, {"USUSP", STATE_SUSPENDED},
    {"SSUSP", STATE_SUSPENDED}, {nullptr, STATE_UNKNOWN},
};

/* By how EXIT_REASON starts. A job that is being requeued passes through EXIT. */
static const struct meaning endings[] = {
    {"TERM_OWNER", STATE_CANCELLED},         {"TERM_ADMIN", STATE_CANCELLED},
    {"TERM_FORCE_", STATE_CANCELLED},        {"TERM_BUCKET_KILL", STATE_CANCELLED},
    {"TERM_ORPHAN_SYSTEM", STATE_CANCELLED}, {"TERM_RUNLIMIT", STATE_TIMEOUT},
    {"TERM_DEADLINE", STATE_TIMEOUT},        {"TERM_WINDOW", STATE_TIMEOUT},
    {"TERM_PREEMPT", STATE_INTERRUPTED},     {"TERM_LOAD", STATE_INTERRUPTED},
    {"TERM_ZOMBIE", STATE_INTERRUPTED},      {"TERM_REMOVE_HUNG_JOB", STATE_INTERRUPTED},
    {"TERM_REQUEUE_", STATE_UNKNOWN},        {nullptr, STATE_FAILED},
};

struct home {
    char *user, *folder;
    UT_hash_handle hh;
};

static struct home *homes;
static struct buffer nodes, workdir, folder, pattern, stdout_path, stderr_path;

void record_set(struct record *record, enum field field, const char *bytes, size_t length)
{
    record->fields[field].length = 0;
    buffer_add(&record->fields[field], bytes, length);
}

void record_put(struct record *record, enum field field, const char *text)
{
    record_set(record, field, text, strlen(text));
}

void record_reset(struct record *record)
{
    for (int field = 0; field < FIELD_COUNT; field++)
        record->fields[field].length = 0;
}

void record_free(struct record *record)
{
    for (int field = 0; field < FIELD_COUNT; field++)
        buffer_free(&record->fields[field]);
}

/* What follows a number above zero, or nullptr. */
static const char *after_number(const char *text)
{
    size_t digits = strspn(text, DIGITS);
    return digits && digits <= ID_DIGITS && *text != '0' ? text + digits : nullptr;
}

bool lsf_id_valid(const char *id)
{
    /* bkill reads ids into 32 bits, where a larger one would name another job, or with 0 all. */
    const char *rest = after_number(id);
    if (!rest || strtoll(id, nullptr, 10) > INT32_MAX)
        return false;
    const char *end = *rest == '[' ? after_number(rest + 1) : nullptr;
    return !*rest || (end && strcmp(end, "]") == 0 && strtoll(rest + 1, nullptr, 10) <= INT32_MAX);
}

bool record_id(struct record *record, char id[LSF_ID_SIZE])
{
    const char *number = record_get(record, FIELD_JOBID);
    const char *index = record_get(record, FIELD_JOBINDEX);
    if (strlen(number) > ID_DIGITS || strlen(index) > ID_DIGITS || strchr(number, '['))
        return false;
    char *end = stpcpy(id, number);
    if (*index && strcmp(index, "0") != 0)
        stpcpy(stpcpy(stpcpy(end, "["), index), "]");
    return lsf_id_valid(id);
}

const char *lsf_index_in(const char *name, size_t length, size_t *digits)
{
    const char *open = length && name[length - 1] == ']' ? memrchr(name, '[', length) : nullptr;
    if (!open || after_number(open + 1) != name + length - 1)
        return nullptr;
    *digits = name + length - open - 2;
    return open + 1;
}

static int refuse(struct record *record, enum field field, struct error *err)
{
    return error_set(err, "printed a job (%.20s) that cannot be read: \"%s\":\"%.200s\"",
                     record_get(record, FIELD_JOBID), field_names[field],
                     record_get(record, field));
}

/* Gives 0 for an empty field. */
static int read_time(struct record *record, enum field field, int64_t latest, int64_t *time,
                     struct error *err)
{
    /* A closing letter tells what a forecast rests on. */
    struct buffer *text = &record->fields[field];
    if (text->length > 2 && text->data[text->length - 2] == ' ' &&
        strchr("ELX", text->data[text->length - 1]))
        text->length -= 2;
    *time = 0;
    if (text->length && !scan_time(buffer_text(text), latest, time))
        return refuse(record, field, err);
    return 0;
}

/* `1440.0`, `3.0/hostA` and `3.0 min` are minutes. */
static int64_t read_limit(const char *text)
{
    char *end;
    double value = strtod(text, &end);
    if (*end == ':') {
        value = 60 * value + strtod(end + 1, &end);
        value += *end == ':' ? strtod(end + 1, nullptr) / 60 : 0;
    }
    return value > 0 && value < 1e9 ? (int64_t)(value * 60 + 0.5) : 0;
}

/* `a:a:b` or `2*a:b`. */
static void read_nodes(const char *hosts, struct job_facts *facts)
{
    nodes.length = 0;
    for (size_t length; *hosts; hosts += length + (hosts[length] == ':')) {
        size_t digits = strspn(hosts, DIGITS);
        hosts += hosts[digits] == '*' ? digits + 1 : 0;
        length = strcspn(hosts, ":");
        buffer_puts(&nodes, nodes.length ? "," : "");
        buffer_add(&nodes, hosts, length);
    }
    facts->node_count = scan_nodes(&nodes);
    facts->nodes = buffer_text(&nodes);
}

static const char *home_of(const char *user)
{
    struct home *home;
    HASH_FIND_STR(homes, user, home);
    if (!home) {
        const struct passwd *entry = getpwnam(user);
        home = mem_alloc(sizeof(*home));
        *home = (struct home){mem_copy(user), .folder = entry ? mem_copy(entry->pw_dir) : nullptr};
        HASH_ADD_KEYPTR(hh, homes, home->user, strlen(user), home);
    }
    return home->folder;
}

/* LSF writes a folder under the owner's home as `$HOME/...`. */
static const char *read_folder(struct record *record, enum field field, const char *base,
                               struct buffer *out)
{
    const char *path = record_get(record, field), *rest = scan_after(path, "$HOME");
    if (!rest || (*rest && *rest != '/'))
        return scan_path(out, base, path);
    const char *home = record_get(record, FIELD_EXEC_HOME);
    rest += strspn(rest, "/");
    return scan_path(out, *home ? home : home_of(record_get(record, FIELD_USER)),
                     *rest ? rest : ".");
}

static const char *read_file(struct record *record, enum field field, const char *base,
                             const struct job_facts *facts, struct buffer *out)
{
    const char *at = record_get(record, field);
    pattern.length = 0;
    for (const char *mark; (mark = strchr(at, '%')); at = mark + 1) {
        buffer_add(&pattern, at, mark - at);
        if (mark[1] == 'J')
            buffer_puts(&pattern, record_get(record, FIELD_JOBID));
        else if (mark[1] == 'I')
            buffer_number(&pattern, facts->task < 0 ? 0 : facts->task);
        else
            buffer_puts(&pattern, "%");
        mark += mark[1] == 'J' || mark[1] == 'I';
    }
    buffer_puts(&pattern, at);
    if (pattern.length && pattern.data[pattern.length - 1] == '/') {
        /* In a folder, LSF names the file; how it names an array element's is not known. */
        if (facts->group)
            return nullptr;
        buffer_printf(&pattern, "%s.%s", facts->id, field == FIELD_OUTPUT_FILE ? "out" : "err");
    }
    return scan_path(out, base, buffer_text(&pattern));
}

static void read_paths(struct record *record, const struct record_rules *rules,
                       struct job_facts *facts)
{
    enum field cwd = *record_get(record, FIELD_EXEC_CWD) ? FIELD_EXEC_CWD : FIELD_SUB_CWD;
    facts->workdir = read_folder(record, cwd, nullptr, &workdir);
    /* Spooled output reaches these files only at the end. Until then, one that an earlier run has
     * left there would pass for a silent job's. */
    if (!rules->direct_output && !state_is_final(facts->state))
        return;
    const char *base = *record_get(record, FIELD_OUTPUT_DIR)
                           ? read_folder(record, FIELD_OUTPUT_DIR, facts->workdir, &folder)
                           : facts->workdir;
    facts->stdout_path = read_file(record, FIELD_OUTPUT_FILE, base, facts, &stdout_path);
    facts->stderr_path = read_file(record, FIELD_ERROR_FILE, base, facts, &stderr_path);
}

static void read_exit(struct record *record, const struct record_rules *rules,
                      struct job_facts *facts)
{
    const char *reason = record_get(record, FIELD_EXIT_REASON);
    const struct meaning *ending = endings;
    while (ending->word && !scan_after(reason, ending->word))
        ending++;
    facts->state = ending->state;
    facts->cancelled_by = record_get(record, FIELD_KILLED_BY);
    if (scan_after(reason, "TERM_OWNER") || scan_after(reason, "TERM_FORCE_OWNER"))
        facts->cancelled_by = facts->user;
    if (!*reason && *facts->cancelled_by)
        facts->state = STATE_CANCELLED;
    else if (!*reason && facts->started && rules->requeue_window &&
             rules->now - facts->ended < rules->requeue_window)
        facts->state = STATE_UNKNOWN;
    else if (!*reason && facts->started && facts->time_limit &&
             facts->ended - facts->started >= facts->time_limit && rules->volclava)
        facts->state = STATE_TIMEOUT;
    if (facts->state != STATE_CANCELLED)
        facts->cancelled_by = nullptr;
    if (!text_number(record_get(record, FIELD_EXIT_CODE), &facts->exit_code) || !facts->exit_code ||
        !state_is_final(facts->state))
        facts->exit_code = -1;
}

static int read_state(struct record *record, const struct record_rules *rules,
                      struct job_facts *facts, struct error *err)
{
    const struct meaning *meaning = states;
    while (meaning->word && strcmp(meaning->word, facts->native_state) != 0)
        meaning++;
    facts->state = meaning->state;
    int64_t latest = rules->now + DAY_SECONDS;
    if (read_time(record, FIELD_SUBMIT_TIME, latest, &facts->submitted, err) < 0 ||
        (facts->state != STATE_PENDING &&
         read_time(record, FIELD_START_TIME, latest, &facts->started, err) < 0) ||
        (state_is_final(facts->state) &&
         read_time(record, FIELD_FINISH_TIME, latest, &facts->ended, err) < 0))
        return -1;
    if (facts->state == STATE_COMPLETED)
        facts->exit_code = 0;
    if (facts->state == STATE_FAILED)
        read_exit(record, rules, facts);
    if (!state_is_final(facts->state))
        facts->ended = 0;
    return 0;
}

static void overrule(struct job_why *why, const char *reason, enum verdict verdict,
                     const char *evidence)
{
    why->reason = reason;
    why->verdict = verdict;
    why->evidence = evidence;
}

/* A time to come that is printed without its year lies within a year of the submission. One that
 * cannot be read is taken as still to come. */
static bool is_to_come(struct record *record, enum field field, const struct job_facts *facts,
                       int64_t now)
{
    struct error err;
    int64_t time;
    return read_time(record, field, facts->submitted + 360 * DAY_SECONDS, &time, &err) < 0 ||
           time + 60 > now;
}

/* What is known of the job itself outweighs its reasons, which can be stale or masked. */
static void judge(struct record *record, const struct record_rules *rules, struct job_facts *facts,
                  struct judgement *judgement)
{
    struct job_why *why = &judgement->why;
    reasons_judge(record_get(record, FIELD_PEND_REASON), judgement);
    if (text_equal(facts->native_state, "FWD_PEND") || text_equal(why->reason, "Forwarded")) {
        facts->protected = "it was forwarded to another cluster";
        overrule(why, "Forwarded", VERDICT_QUEUED, "It waits in another cluster.");
    } else if (text_equal(facts->native_state, "PSUSP")) {
        if (rules->volclava || !scan_after(why->reason, "HeldBy") ||
            why->verdict != VERDICT_WAITING)
            overrule(why, "Held", VERDICT_WAITING, "It is held.");
    } else if (is_to_come(record, FIELD_SPECIFIED_START_TIME, facts, rules->now)) {
        overrule(why, "BeginTime", VERDICT_WAITING, "Its start time has not come.");
    } else if (*record_get(record, FIELD_DEPENDENCY) && !judgement->of_job &&
               (rules->volclava || why->verdict > VERDICT_WAITING)) {
        overrule(why, "Dependency", VERDICT_WAITING,
                 "It has a dependency, and the reasons given do not show whether that is met.");
    } else if (is_to_come(record, FIELD_ESTIMATED_START_TIME, facts, rules->now)) {
        why->expected_start = true;
        if (why->verdict > VERDICT_TRANSIENT)
            overrule(why, why->reason, VERDICT_TRANSIENT, "LSF expects to start it all the same.");
    }
}

int record_translate(struct record *record, const struct record_rules *rules, job_sink *sink,
                     void *context, struct error *err)
{
    static const enum field required[] = {FIELD_STAT, FIELD_USER, FIELD_SUBMIT_TIME};
    char id[LSF_ID_SIZE];
    if (!record_id(record, id))
        return refuse(record,
                      lsf_id_valid(record_get(record, FIELD_JOBID)) ? FIELD_JOBINDEX : FIELD_JOBID,
                      err);
    for (size_t i = 0; i < COUNT(required); i++)
        if (!*record_get(record, required[i]))
            return refuse(record, required[i], err);

    struct job_facts facts = JOB_FACTS_INIT;
    facts.id = id;
    if (strchr(id, '[')) {
        struct buffer *name = &record->fields[FIELD_JOB_NAME];
        size_t digits;
        facts.group = record_get(record, FIELD_JOBID);
        text_number(record_get(record, FIELD_JOBINDEX), &facts.task);
        if (lsf_index_in(record_get(record, FIELD_JOB_NAME), name->length, &digits))
            name->length -= digits + 2;
    }
    facts.name = record_get(record, FIELD_JOB_NAME);
    facts.user = record_get(record, FIELD_USER);
    facts.queue = record_get(record, FIELD_QUEUE);
    facts.account = record_get(record, FIELD_PROJ_NAME);
    facts.native_state = record_get(record, FIELD_STAT);
    facts.time_limit = read_limit(record_get(record, FIELD_RUNTIMELIMIT));
    if (read_state(record, rules, &facts, err) < 0)
        return -1;
    read_paths(record, rules, &facts);

    struct judgement judgement;
    if (facts.state == STATE_PENDING) {
        judge(record, rules, &facts, &judgement);
    } else {
        read_nodes(record_get(record, FIELD_EXEC_HOST), &facts);
        judgement.why = (struct job_why){.detail = record_get(record, FIELD_EXIT_REASON)};
    }
    sink(context, &facts, &judgement.why);
    return 0;
}

#include "plugins/slurm/record.h"

#include "common/text.h"
#include "plugins/sdk/users.h"

#include <ctype.h>
#include <stdlib.h>
#include <sys/param.h>

enum { WIDTH_MAX = 10 };

enum job_state record_state(const struct sjob *job)
{
    static const enum job_state states[] = {
        [BASE_PENDING] = STATE_PENDING,       [BASE_RUNNING] = STATE_RUNNING,
        [BASE_SUSPENDED] = STATE_SUSPENDED,   [BASE_COMPLETED] = STATE_COMPLETED,
        [BASE_CANCELLED] = STATE_CANCELLED,   [BASE_FAILED] = STATE_FAILED,
        [BASE_TIMEOUT] = STATE_TIMEOUT,       [BASE_NODE_FAIL] = STATE_INTERRUPTED,
        [BASE_PREEMPTED] = STATE_INTERRUPTED, [BASE_BOOT_FAIL] = STATE_INTERRUPTED,
        [BASE_DEADLINE] = STATE_TIMEOUT,      [BASE_OUT_OF_MEMORY] = STATE_FAILED,
        [BASE_UNKNOWN] = STATE_UNKNOWN,
    };
    enum job_state state = states[job->base];
    if (job->marks & MARK_REVOKED)
        return STATE_UNKNOWN;
    /* Slurm decides on a requeue after the clean-up, for any ending but a cancel. */
    if (state_is_final(state) && state != STATE_CANCELLED &&
        job->marks & (MARK_COMPLETING | MARK_REQUEUED))
        return STATE_RUNNING;
    if (state != STATE_RUNNING && state != STATE_PENDING)
        return state;
    if (job->marks & MARK_CONFIGURING ||
        (state == STATE_RUNNING && text_equal(job->reason, "Prolog")))
        return STATE_STARTING;
    return job->marks & MARK_STOPPED ? STATE_SUSPENDED : state;
}

static const char *native_state(const struct sjob *job, enum job_state state)
{
    if (job->marks & MARK_REVOKED)
        return "REVOKED";
    if (job->marks & MARK_COMPLETING && !state_is_final(state))
        return "COMPLETING";
    if (job->marks & MARK_CONFIGURING && state == STATE_STARTING)
        return "CONFIGURING";
    if (job->marks & MARK_STOPPED && state == STATE_SUSPENDED)
        return "STOPPED";
    return job->base == BASE_UNKNOWN ? job->unknown_state : base_names[job->base];
}

/* The tasks with no throttle, and with nothing of the item in which they were cut. */
static bool write_tasks(struct buffer *out, const char *tasks)
{
    tasks = tasks ? tasks : "";
    size_t length = strcspn(tasks, "%.");
    bool whole = tasks[length] != '.';
    if (!whole) {
        const char *comma = memrchr(tasks, ',', length);
        length = comma ? (size_t)(comma - tasks) : 0;
    }
    out->length = 0;
    buffer_add(out, tasks, length);
    return whole;
}

bool record_tasks(const struct sjob *job, struct taskset *tasks)
{
    struct buffer text = {};
    bool whole = write_tasks(&text, job->tasks);
    whole = taskset_parse(tasks, buffer_text(&text)) && whole;
    buffer_free(&text);
    return whole;
}

const char *record_user(const struct sjob *job)
{
    const char *name = is_set(job->user) || job->uid < 0 ? job->user : users_name(job->uid);
    return name ? name : "";
}

/* Fills in one of sbatch's filename patterns, as it reads for the batch script. */
static bool write_pattern(struct buffer *out, char letter, int width, const struct sjob *job)
{
    uint32_t task = job->task < 0 ? UINT32_MAX - 1 : (uint32_t)job->task, number;
    const char *text = letter == 'N'   ? job->batch_host
                       : letter == 'u' ? record_user(job)
                       : letter == 'x' ? job->name
                       : letter == 's' ? "batch"
                                       : nullptr;
    if (text) {
        buffer_puts(out, text);
        return true;
    }
    if (letter == 'j' || letter == 'J' || letter == 'A')
        number = letter == 'A' && job->array_id ? job->array_id : job->id;
    else if (letter == 'a' || letter == 'b')
        number = letter == 'a' ? task : task % 10;
    else if (letter == 'n' || letter == 't')
        number = 0;
    else
        return false;
    if (width)
        buffer_printf(out, "%0*u", width, number);
    else
        buffer_number(out, number);
    return true;
}

static const char *write_path(struct buffer *out, const char *pattern, const struct sjob *job)
{
    out->length = 0;
    if (*pattern != '/' && !is_set(job->workdir))
        return nullptr;
    if (*pattern != '/') {
        buffer_puts(out, job->workdir);
        buffer_add(out, "/", out->data[out->length - 1] != '/');
    }
    /* A backslash anywhere switches the patterns off. */
    const char *special = strchr(pattern, '\\') ? "\\" : "%";
    for (const char *at = pattern; *at;) {
        size_t plain = strcspn(at, special);
        buffer_add(out, at, plain);
        at += plain;
        if (!*at)
            break;
        if (at[1] == *at || *at == '\\') {
            buffer_add(out, at, at[1] == *at);
            at += 1 + (at[1] == *at);
            continue;
        }
        size_t digits = strspn(at + 1, "0123456789");
        long width = digits ? MIN(strtol(at + 1, nullptr, 10), WIDTH_MAX) : 0;
        if (write_pattern(out, at[1 + digits], (int)width, job))
            at += 2 + digits;
        else
            buffer_add(out, at++, 1);
    }
    return buffer_text(out);
}

static void add_run(struct job_facts *facts, const struct sjob *job)
{
    static struct buffer out_path, err_path;
    facts->started = job->started;
    facts->nodes = job->nodes;
    if (state_is_final(facts->state) && (job->exit_code || facts->state == STATE_COMPLETED))
        facts->exit_code = job->exit_code;
    if (!(job->marks & MARK_BATCH))
        return;
    const char *usual = job->array_id ? "slurm-%A_%a.out" : "slurm-%j.out";
    facts->stdout_path =
        write_path(&out_path, is_set(job->stdout_path) ? job->stdout_path : usual, job);
    facts->stderr_path = is_set(job->stderr_path) ? write_path(&err_path, job->stderr_path, job)
                                                  : facts->stdout_path;
}

static void add_names(struct job_facts *facts, const struct sjob *job)
{
    static struct buffer id, group, leader, tasks;
    id.length = group.length = leader.length = 0;
    buffer_number(&id, sjob_family(job));
    if (job->array_id || job->het_id) {
        buffer_number(&group, sjob_family(job));
        facts->group = buffer_text(&group);
    }
    if (sjob_is_range(job)) {
        buffer_puts(&id, "_[]");
        bool whole = write_tasks(&tasks, job->tasks);
        facts->tasks = whole || facts->state == STATE_PENDING ? buffer_text(&tasks) : nullptr;
        if (!whole && facts->state == STATE_PENDING)
            facts->protected = "slurmrestd cuts its list of tasks short; start that with "
                               "SLURM_BITSTR_LEN=0";
    } else if (job->array_id) {
        buffer_puts(&id, "_");
        buffer_number(&id, facts->task = job->task);
    } else if (job->het_id) {
        buffer_puts(&id, "+");
        buffer_number(&id, job->het_offset);
        if (job->het_offset) {
            buffer_printf(&leader, "%u+0", job->het_id);
            facts->leader = buffer_text(&leader);
        }
    }
    facts->id = buffer_text(&id);
}

struct job_facts record_facts(const struct sjob *job)
{
    enum job_state state = record_state(job);
    struct job_facts facts = {
        .state = state,
        .native_state = native_state(job, state),
        .user = job->user,
        .uid = job->uid,
        .task = -1,
        .exit_code = -1,
        .account = job->account,
        .queue = job->partitions,
        .qos = job->qos,
        .name = job->name,
        .workdir = job->workdir,
        .cancelled_by = state == STATE_CANCELLED ? job->cancelled_by : nullptr,
        .attempt = job->restarts + 1,
        .submitted = job->submitted,
        .ended = state_is_final(state) ? job->ended : 0,
        .time_limit = job->minutes * INT64_C(60),
        .node_count = job->node_count,
    };
    add_names(&facts, job);
    /* A job that is cancelled while pending is given a start time, but no nodes. */
    if (job->base != BASE_PENDING && state != STATE_UNKNOWN &&
        (is_set(job->nodes) || job->marks & MARK_COMPLETING))
        add_run(&facts, job);
    if (job->marks & MARK_CRON)
        facts.protected = "it is a cron job, and a cancel would disable its entry";
    else if (job->marks & MARK_FEDERATED)
        facts.protected = "it is a federated job, which may start on another cluster";
    return facts;
}

static bool read_number(const char **at, uint32_t *number, uint32_t most)
{
    char *end;
    unsigned long long value = strtoull(*at, &end, 10);
    bool good = isdigit((unsigned char)**at) && value <= most;
    *number = (uint32_t)value;
    *at = end;
    return good;
}

static bool read_range(const char *inside, const char *known, struct taskset *tasks)
{
    size_t length = strcspn(inside, "]");
    if (strcmp(inside + length, "]") != 0)
        return false;
    char *text = is_set(known) ? mem_copy(known) : mem_printf("%.*s", (int)length, inside);
    bool good = !tasks || taskset_parse(tasks, text);
    free(text);
    return good;
}

bool record_parse(const struct job_facts *facts, struct record_id *id, struct taskset *tasks)
{
    const char *at = facts->id;
    *id = (struct record_id){ID_PLAIN, 0, 0};
    if (!read_number(&at, &id->family, UINT32_MAX - 2) || !id->family)
        return false;
    if (strncmp(at, "_[", 2) == 0) {
        id->kind = ID_RANGE;
        return read_range(at + 2, facts->tasks, tasks);
    }
    if (*at == '_' || *at == '+') {
        id->kind = *at++ == '_' ? ID_TASK : ID_PART;
        if (!read_number(&at, &id->index, TASK_MAX))
            return false;
    }
    return !*at;
}

bool record_named(const struct record_id *id, const struct sjob *job)
{
    switch (id->kind) {
    case ID_TASK:
        return job->array_id == id->family && !sjob_is_range(job) &&
               job->task == (int32_t)id->index;
    case ID_RANGE:
        return job->array_id == id->family && sjob_is_range(job);
    case ID_PART:
        return job->het_id == id->family && job->het_offset == id->index;
    default:
        return job->id == id->family && !job->array_id && !job->het_id;
    }
}

bool record_same_owner(const struct job_facts *known, const struct sjob *job)
{
    if (known->uid >= 0 && job->uid >= 0)
        return known->uid == job->uid;
    return is_set(known->user) && text_equal(known->user, record_user(job));
}

bool record_same_job(const struct job_facts *known, const struct sjob *job)
{
    return record_same_owner(known, job) &&
           (job->submitted == known->submitted ||
            (job->restarts && job->restarts + 1 >= known->attempt));
}

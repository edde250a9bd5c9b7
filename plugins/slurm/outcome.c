/* A job's first row is the one with its owner and its submit time. A requeue resets that time and
 * adds a row, so later rows count only as an unbroken chain of requeues from there. */
#include "plugins/slurm/outcome.h"

#include <stdlib.h>
#include <sys/param.h>

/* A requeued job is submitted anew once its epilogs have run. */
enum { REQUEUE_SECONDS = 3600 };

bool outcome_covers(const struct sought *sought, const struct sjob *job)
{
    const struct record_id *id = &sought->id;
    if (id->kind == ID_RANGE)
        return job->array_id == id->family && !sjob_is_range(job) &&
               taskset_has(&sought->tasks, job->task);
    if (id->kind == ID_PLAIN && sought->ref->after)
        return sjob_family(job) == id->family;
    /* Some releases record the parts as plain jobs until they start. */
    return record_named(id, job) || (id->kind == ID_PART && !job->het_id && !job->array_id &&
                                     job->id == id->family + id->index);
}

static int64_t part_of(const struct sjob *row)
{
    return row->array_id ? row->task : (int64_t)row->het_offset;
}

static int compare_rows(const void *a, const void *b)
{
    const struct sjob *left = *(const struct sjob *const *)a;
    const struct sjob *right = *(const struct sjob *const *)b;
    int64_t order = part_of(left) - part_of(right);
    order = order ? order : left->submitted - right->submitted;
    return (order > 0) - (order < 0);
}

static bool continues(const struct sjob *row, const struct sjob *next)
{
    bool cut_short = row->marks & MARK_REQUEUED || record_state(row) == STATE_INTERRUPTED;
    return cut_short && next->id == row->id && next->submitted - row->ended < REQUEUE_SECONDS;
}

static void send_row(const struct sought *sought, const struct sjob *row, int64_t requeues)
{
    const struct job_facts *known = &sought->ref->facts;
    struct job_facts facts = record_facts(row);
    facts.attempt = MAX(MAX(known->attempt, 1) + requeues, facts.attempt);
    if (!sought->ref->after && sought->id.kind != ID_RANGE) {
        facts.id = known->id;
        facts.group = known->group;
        facts.leader = known->leader;
        facts.stdout_path = known->stdout_path;
        facts.stderr_path = known->stderr_path;
    }
    if (!sought->ref->after) {
        facts.user = known->user;
        facts.uid = known->uid;
        facts.name = is_set(known->name) ? known->name : facts.name;
        facts.qos = is_set(facts.qos) ? facts.qos : known->qos;
        facts.workdir = is_set(known->workdir) ? known->workdir : facts.workdir;
        facts.node_count = facts.node_count ? facts.node_count : known->node_count;
    }
    plugin_job(&facts, &(struct job_why){});
}

/* Takes the rows of one part, oldest first. */
static bool send_part(const struct sought *sought, const struct sjob *const *rows, size_t count)
{
    if (!sought->ref->after && rows[0]->submitted != sought->ref->facts.submitted)
        return false;
    size_t last = 0;
    while (last + 1 < count && continues(rows[last], rows[last + 1]))
        last++;
    /* Accounting writes a range's tasks as a mask, so an unlisted range cannot be told. */
    if (!state_is_final(record_state(rows[last])) || sjob_is_range(rows[last]))
        return false;
    send_row(sought, rows[last], (int64_t)last);
    return true;
}

void outcome_send_dropped(const struct sought *sought, const struct sjob *row)
{
    struct buffer tasks = {};
    taskset_format(&sought->tasks, &tasks);
    struct job_facts facts = sought->ref->facts;
    facts.tasks = buffer_text(&tasks);
    facts.state = row ? record_state(row) : STATE_CANCELLED;
    facts.native_state = base_names[row ? row->base : BASE_CANCELLED];
    facts.ended = row ? row->ended : 0;
    facts.cancelled_by = row ? row->cancelled_by : nullptr;
    plugin_job(&facts, &(struct job_why){});
    buffer_free(&tasks);
}

/* Every task that starts gets a row. One that has none, in an array that is recorded, was taken out
 * of the range, unless the controller lost the range and left its row open. */
static bool send_rowless(const struct sought *sought, const struct joblist *rows)
{
    const struct job_facts *known = &sought->ref->facts;
    const struct sjob *head = nullptr;
    for (const struct sjob *row = rows->jobs; row && row < rows->jobs + rows->count; row++)
        if (row->id == sought->id.family && row->array_id == row->id &&
            row->submitted == known->submitted && record_same_owner(known, row))
            head = row;
    bool ended = head && state_is_final(record_state(head));
    if (!ended && !(head && sought->family_listed))
        return false;
    outcome_send_dropped(sought,
                         ended && sjob_is_range(head) && strstr(known->id, "[]") ? head : nullptr);
    return true;
}

bool outcome_send(struct sought *sought, const struct joblist *rows, bool complete)
{
    const struct job_ref *ref = sought->ref;
    const struct sjob **mine = nullptr;
    size_t count = 0;
    for (const struct sjob *row = rows->jobs; row && row < rows->jobs + rows->count; row++)
        if (outcome_covers(sought, row) && record_same_owner(&ref->facts, row) &&
            row->submitted >= (ref->after ? ref->after : ref->facts.submitted))
            APPEND(mine, count) = row;
    if (count)
        qsort(mine, count, sizeof(*mine), compare_rows);

    bool all = true, any = false;
    for (size_t first = 0, end; first < count; first = end) {
        for (end = first + 1; end < count && part_of(mine[end]) == part_of(mine[first]);)
            end++;
        /* A preempted run may be followed by a row that has not arrived. */
        bool sent = (complete || record_state(mine[end - 1]) != STATE_INTERRUPTED) &&
                    send_part(sought, &mine[first], end - first);
        taskset_remove(&sought->tasks, mine[first]->task);
        all &= sent;
        any |= sent;
    }
    free(mine);
    if (sought->id.kind != ID_RANGE || taskset_next(&sought->tasks, 0) < 0)
        return any && (all || ref->after);
    return all && complete && send_rowless(sought, rows);
}

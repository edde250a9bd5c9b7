#include "daemon/engine/answer.h"

#include "common/taskset.h"
#include "daemon/engine/ranges.h"
#include "daemon/engine/table.h"
#include "daemon/engine/update.h"

/* Far above any site's queue; it stops a plugin that runs away before memory does. */
enum { ENTRIES_MAX = 20 * 1000 * 1000 };

static int check_record(const struct job_facts *facts, struct error *err)
{
    struct taskset tasks = {};
    bool whole = taskset_parse(&tasks, facts->tasks);
    taskset_free(&tasks);
    if (!whole || (*facts->tasks && (!*facts->group || !strchr(facts->id, '['))))
        return error_set(err, "job %s is a malformed range of tasks", facts->id);
    if (*facts->leader && !*facts->group)
        return error_set(err, "job %s has a leader and no group", facts->id);
    if (!*facts->user && facts->uid < 0)
        return error_set(err, "job %s has no owner", facts->id);
    if (facts->state == STATE_UNSEEN || facts->state == STATE_LOST || facts->attempt > INT32_MAX)
        return error_set(err, "job %s has a state or an attempt that no plugin may give",
                         facts->id);
    return 0;
}

static int add_record(struct answer *answer, struct cluster *cluster, const json_t *record,
                      struct error *err)
{
    struct job_facts facts;
    struct job_why why;
    if (job_facts_read(record, &facts, err) < 0 || job_why_read(record, &why, err) < 0 ||
        check_record(&facts, err) < 0)
        return -1;
    const struct job *known = table_job(cluster, facts.id);
    APPEND(answer->entries, answer->count) = (struct entry){
        .facts = known && job_facts_equal(known->facts, &facts) ? job_facts_hold(known->facts)
                                                                : job_facts_copy(&facts),
        .why = table_share_why(cluster, &why),
    };
    return 0;
}

static int add_ids(struct answer *answer, struct cluster *cluster, const json_t *ids,
                   const struct job_why *why, struct error *err)
{
    size_t index;
    const json_t *id;
    json_array_foreach (ids, index, id) {
        struct job *job = json_is_string(id) ? table_job(cluster, json_string_value(id)) : nullptr;
        if (!job || job->absence)
            return error_set(err, "it changes a job that it has not listed");
        APPEND(answer->entries, answer->count) =
            (struct entry){.job = job, .why = why ? job_why_hold(why) : nullptr};
    }
    return 0;
}

int answer_add(struct answer *answer, struct cluster *cluster, const json_t *line,
               struct error *err)
{
    if (answer->count > ENTRIES_MAX)
        return error_set(err, "it has more than %d jobs", ENTRIES_MAX);
    const json_t *part = json_object_get(line, "job");
    if (part)
        return add_record(answer, cluster, part, err);
    if (!(part = json_object_get(line, "why")))
        return add_ids(answer, cluster, json_object_get(line, "gone"), nullptr, err);
    struct job_why why;
    if (job_why_read(part, &why, err) < 0)
        return -1;
    const struct job_why *shared = table_share_why(cluster, &why);
    int status = add_ids(answer, cluster, json_object_get(line, "ids"), shared, err);
    job_why_release(shared);
    return status;
}

static bool is_full(const json_t *end)
{
    return json_is_true(json_object_get(end, "full"));
}

int answer_check(const struct answer *answer, const struct cluster *cluster, const json_t *end,
                 struct error *err)
{
    bool full = is_full(end);
    int64_t count = full ? 0 : (int64_t)cluster->listed;
    for (const struct entry *entry = answer->entries;
         entry && entry < answer->entries + answer->count; entry++) {
        if (full && !entry->facts)
            return error_set(err, "the plugin's full list has a line that is only a change");
        const struct job *known =
            entry->facts && !full ? table_job(cluster, entry->facts->id) : nullptr;
        count += entry->facts ? !known || known->absence : entry->why ? 0 : -1;
    }
    const json_t *stated = json_object_get(end, "jobs");
    if (!json_is_integer(stated) || json_integer_value(stated) != count)
        return error_set(err, "the plugin's list has %lld jobs, which is not the count at its end",
                         (long long)count);
    return 0;
}

static void unlist(struct job *job, struct touched **touched)
{
    if (!job->absence && job_is_range(job))
        ranges_touch(touched, job);
    table_set_listed(job, false);
}

/* Those that left go first, then those whose ids were recycled, so that a new job never joins an
 * older one's family. */
static void apply_records(struct answer *answer, struct cluster *cluster, struct touched **touched,
                          bool listing)
{
    for (size_t i = 0; i < answer->count; i++) {
        const struct job_facts *facts = answer->entries[i].facts;
        struct job *job = facts ? table_job(cluster, facts->id) : nullptr;
        if (job && listing && !update_is_same(job, facts))
            update_supersede(job);
    }
    for (size_t i = 0; i < answer->count; i++) {
        const struct entry *entry = &answer->entries[i];
        if (!entry->facts)
            continue;
        struct job *job = table_job(cluster, entry->facts->id);
        if (!job) {
            if (listing)
                update_clear_the_way(cluster, entry->facts);
            job = update_new(cluster, entry->facts, entry->why);
            table_set_listed(job, listing);
            ranges_touch(touched, job);
        } else if (update_is_same(job, entry->facts)) {
            if (job_is_range(job))
                ranges_touch(touched, job);
            table_set_listed(job, listing || !job->absence);
            update_record(job, entry->facts, entry->why);
        } else {
            continue;
        }
        job->exchange = answer->exchange;
    }
    ranges_settle(touched, cluster);
}

void answer_apply_poll(struct answer *answer, struct cluster *cluster, const json_t *end)
{
    struct touched *touched = nullptr;
    struct job *job;
    for (size_t i = 0; i < answer->count; i++) {
        const struct entry *entry = &answer->entries[i];
        if (entry->job && entry->why)
            update_why(entry->job, entry->why);
        else if (entry->job)
            unlist(entry->job, &touched);
        else if (is_full(end) && (job = table_job(cluster, entry->facts->id)))
            job->exchange = answer->exchange;
    }
    if (is_full(end))
        JOBS_EACH (job, cluster)
            if (job->exchange != answer->exchange)
                unlist(job, &touched);
    apply_records(answer, cluster, &touched, true);
}

void answer_apply_look(struct answer *answer, struct cluster *cluster)
{
    struct touched *touched = nullptr;
    apply_records(answer, cluster, &touched, false);
}

void answer_clear(struct answer *answer)
{
    for (size_t i = 0; i < answer->count; i++) {
        job_facts_release(answer->entries[i].facts);
        job_why_release(answer->entries[i].why);
    }
    free(answer->entries);
    *answer = (struct answer){.exchange = answer->exchange + 1};
}

/* The queue decides for any job that it lists. History is asked about the rest, at a limited rate,
 * and about one owner's jobs at a time: its output has no safe framing, so that is what keeps the
 * text of one user's job out of the record of another's. */
#include "plugins/sdk/batch_private.h"

#include "common/duration.h"
#include "common/text.h"

#include <sys/param.h>

enum { IDS_PER_READ = 500, RECALL_BURST = 10 };

constexpr int64_t HOPELESS_FOR = 5 * MINUTE;

struct recall {
    const struct job_ref *const *refs;
    size_t count;
    struct listing found;
    bool ambiguous;
};

static int64_t next_recall;    /* the calls made so far, as the time at which they are paid off */
static int64_t hopeless_until; /* history was not to be had, so it is left alone until then */
static struct error hopeless;

static bool answers(const struct job_ref *ref, const struct job_facts *job)
{
    bool named = text_equal(job->id, ref->facts.id);
    if (!ref->after)
        return named && batch_same_job(&ref->facts, job);
    return (named || text_equal(job->group, ref->facts.id)) &&
           batch_latest(job->submitted) >= ref->after && batch_same_owner(&ref->facts, job);
}

/* Sends what `jobs` holds for this entry. False if that is nothing. */
static bool answer_from(const struct listing *jobs, const struct job_ref *ref)
{
    const struct listed *exact = listing_find(jobs, ref->facts.id);
    const struct listed *doubt = exact ? exact : listing_find(jobs, ref->facts.group);
    if (doubt && doubt->facts->state == STATE_UNSEEN) {
        plugin_result(ref->facts.id, RESULT_UNSURE, doubt->why->detail);
        return true;
    }
    bool any = false;
    for (const struct listed *job = exact || !ref->after ? exact : jobs->first; job;
         job = exact ? nullptr : job->hh.next) {
        if (answers(ref, job->facts)) {
            plugin_job(job->facts, job->why);
            any = true;
        }
    }
    return any;
}

static void take_ending(void *context, const struct job_facts *job, const struct job_why *why)
{
    struct recall *recall = context;
    for (size_t i = 0; i < recall->count; i++) {
        const struct job_ref *ref = recall->refs[i];
        if (!answers(ref, job))
            continue;
        struct job_facts facts = ref->after ? *job : ref->facts;
        facts.state = job->state;
        facts.native_state = job->native_state;
        facts.exit_code = job->exit_code;
        facts.cancelled_by = job->cancelled_by;
        facts.ended = job->ended;
        facts.protected = nullptr;
        /* To the daemon, the same start with its seconds would be another attempt. */
        if (facts.started / 60 != job->started / 60)
            facts.started = job->started;
        if (job->nodes && *job->nodes) {
            facts.nodes = job->nodes;
            facts.node_count = job->node_count;
        }
        recall->ambiguous |= listing_find(&recall->found, job->id) != nullptr;
        listing_put(&recall->found, &facts, why);
        return;
    }
}

static bool may_recall(void)
{
    int64_t now = monotonic_now(), interval = batch_setup.recall_interval;
    next_recall = MAX(next_recall, now);
    if (next_recall - now > (RECALL_BURST - 1) * interval || !batch_has_time())
        return false;
    next_recall += interval;
    return true;
}

/* As struct batch's `recall`. */
static int ask_history(struct recall *recall, struct error *err)
{
    if (monotonic_now() < hopeless_until) {
        *err = hopeless;
        return 1;
    }
    if (!may_recall())
        return error_set(err, "history is asked at a limited rate, and this job's turn is to come");
    const char **ids = mem_alloc(recall->count * sizeof(*ids));
    for (size_t i = 0; i < recall->count; i++)
        ids[i] = recall->refs[i]->facts.id;
    int status = batch_setup.scheduler->recall(ids, recall->count, take_ending, recall, err);
    free(ids);
    if (status > 0) {
        hopeless = *err;
        hopeless_until = monotonic_now() + MIN(HOPELESS_FOR, 300 * batch_setup.recall_interval);
    }
    return status;
}

/* Answers for jobs of one owner. False, with no answer, if they must be asked about one by one. */
static bool answer_from_history(const struct job_ref *const *refs, size_t count)
{
    struct recall recall = {.refs = refs, .count = count};
    struct error err;
    int status = ask_history(&recall, &err);
    bool answered = !recall.ambiguous || count == 1;
    if (status == 0)
        error_format(&err, "%s does not list it, and its history has no ending for it.",
                     batch_setup.scheduler->name);
    else
        error_format(&err, "%s does not list it, and %s.", batch_setup.scheduler->name, err.text);
    LISTING_EACH (job, &recall.found)
        if (status != 0 || !state_is_final(job->facts->state))
            listing_drop(&recall.found, job);
    for (size_t i = 0; i < count && answered; i++)
        if (!answer_from(&recall.found, refs[i]))
            plugin_result(refs[i]->facts.id, status < 0 ? RESULT_UNSURE : RESULT_ABSENT, err.text);
    listing_clear(&recall.found);
    return answered;
}

static int compare_owners(const void *a, const void *b)
{
    const struct job_ref *left = *(const struct job_ref *const *)a;
    const struct job_ref *right = *(const struct job_ref *const *)b;
    int order = strcmp(left->facts.user, right->facts.user);
    return order ? order : (left > right) - (left < right);
}

static void recall_all(const struct job_ref **refs, size_t count)
{
    if (count)
        qsort(refs, count, sizeof(*refs), compare_owners);
    for (size_t at = 0, size; at < count; at += size) {
        size_t most = MIN(count - at, batch_setup.scheduler->recall_size);
        for (size = 1; size < most && batch_same_owner(&refs[at]->facts, &refs[at + size]->facts);)
            size++;
        if (!answer_from_history(refs + at, size))
            for (size_t i = 0; i < size; i++)
                answer_from_history(refs + at + i, 1);
    }
}

static int read_and_undo_holds(const struct job_ref *refs, size_t count, struct listing *jobs,
                               struct error *err)
{
    if (batch_read(refs, count, jobs, err) < 0)
        return -1;
    bool released = false;
    for (size_t i = 0; i < count; i++) {
        const struct listed *job = listing_find(jobs, refs[i].facts.id);
        if (refs[i].intent && job && answers(&refs[i], job->facts))
            released |= batch_undo_hold(job->facts, refs[i].intent);
    }
    return released ? batch_read(refs, count, jobs, err) : 0;
}

int batch_look(const struct job_ref *refs, size_t count, struct error *err)
{
    const struct job_ref **missing = nullptr;
    size_t missing_count = 0;
    struct listing jobs = {};
    int status = 0;
    batch_begin();
    for (size_t at = 0; at < count && status == 0 && (!at || batch_has_time());) {
        size_t end = MIN(at + IDS_PER_READ, count);
        status = read_and_undo_holds(refs + at, end - at, &jobs, err);
        for (; at < end && status == 0; at++) {
            if (!batch_setup.scheduler->id_valid(refs[at].facts.id))
                plugin_result(refs[at].facts.id, RESULT_ABSENT, "No job here has such an id.");
            else if (!answer_from(&jobs, &refs[at]))
                APPEND(missing, missing_count) = &refs[at];
        }
    }
    listing_clear(&jobs);
    if (status == 0)
        recall_all(missing, missing_count);
    free(missing);
    return status;
}

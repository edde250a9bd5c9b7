#include "daemon/engine/ranges.h"

#include "common/taskset.h"
#include "common/text.h"
#include "daemon/engine/intent.h"
#include "daemon/engine/table.h"
#include "daemon/engine/update.h"

struct touched {
    int64_t number;
    struct taskset before; /* the tasks of the ranges that changed */
    UT_hash_handle hh;
    char id[];
};

void ranges_touch(struct touched **touched, const struct job *job)
{
    const struct family *family = job->family;
    if (!family || !job_is_range(family->parts))
        return;
    struct touched *entry;
    HASH_FIND_STR(*touched, family->id, entry);
    if (!entry) {
        entry = mem_alloc(sizeof(*entry) + strlen(family->id) + 1);
        memcpy(entry->id, family->id, strlen(family->id) + 1);
        entry->number = family->number;
        HASH_ADD_STR(*touched, id, entry);
    }
    if (!job->dissolved)
        taskset_parse(&entry->before, job->facts->tasks);
}

/* A range that the scheduler lists as pending is as it says; any other yields to single tasks. */
static void trim(struct job *range, const struct taskset *singles)
{
    if (range->dissolved || (!range->absence && !range->closed))
        return;
    struct taskset tasks = {};
    struct buffer text = {};
    taskset_parse(&tasks, range->facts->tasks);
    taskset_subtract(&tasks, singles);
    taskset_format(&tasks, &text);
    if (!text.length) {
        range->dissolved = true;
        update_close(range);
    } else if (!text_equal(buffer_text(&text), range->facts->tasks)) {
        struct job_facts trimmed = *range->facts;
        trimmed.tasks = buffer_text(&text);
        const struct job_facts *facts = job_facts_copy(&trimmed);
        update_record(range, facts, range->why);
        job_facts_release(facts);
    }
    buffer_free(&text);
    taskset_free(&tasks);
}

static void adopt(struct job *range, const struct taskset *orphans)
{
    struct buffer text = {};
    taskset_format(orphans, &text);
    struct job_facts facts = *range->facts;
    facts.tasks = buffer_text(&text);
    /* The first run of tasks makes the id unique. */
    char *id = mem_printf("%.*s[%.*s]", (int)strcspn(range->id, "["), range->id,
                          (int)strcspn(facts.tasks, ","), facts.tasks);
    facts.id = id;
    facts.state = intent_explains_absence(range) ? STATE_CANCELLED : STATE_UNKNOWN;
    facts.native_state = "";
    facts.exit_code = -1;
    facts.started = facts.ended = 0;
    if (job_id_valid(id) && !table_job(range->cluster, id)) {
        const struct job_facts *copy = job_facts_copy(&facts);
        const struct job_why *why = job_why_copy(&(struct job_why){
            .evidence = "These tasks left the queue with no record of their own."});
        table_set_listed(update_new(range->cluster, copy, why), false);
        job_facts_release(copy);
        job_why_release(why);
    }
    free(id);
    buffer_free(&text);
}

static void settle(struct family *family, struct taskset *orphans)
{
    struct taskset singles = {};
    struct job *part;
    PARTS_EACH (part, family)
        if (part->facts->task >= 0 && part->facts->task <= TASK_MAX)
            taskset_add(&singles, part->facts->task);
    taskset_subtract(orphans, &singles);

    struct job *source = nullptr;
    for (part = family->parts; part && job_is_range(part); part = part->next_part) {
        struct taskset held = {};
        taskset_parse(&held, part->facts->tasks);
        taskset_subtract(orphans, &held);
        taskset_free(&held);
        source = part;
    }
    if (source && taskset_next(orphans, 0) >= 0)
        adopt(source, orphans);
    for (part = family->parts; part && job_is_range(part); part = part->next_part)
        trim(part, &singles);
    taskset_free(&singles);
}

void ranges_settle(struct touched **touched, struct cluster *cluster)
{
    struct touched *all = *touched, *entry, *next;
    HASH_CLEAR(hh, *touched);
    HASH_ITER (hh, all, entry, next) {
        struct family *family = table_family(cluster, entry->id);
        if (family && family->number == entry->number)
            settle(family, &entry->before);

        taskset_free(&entry->before);
        free(entry);
    }
}

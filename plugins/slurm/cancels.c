#include "plugins/slurm/cancels.h"

#include "common/duration.h"
#include "common/text.h"
#include "plugins/slurm/accounting.h"
#include "plugins/slurm/record.h"

#include <uthash.h>

/* Accounting is asked about a cancel until it has denied it so often, and for so long. */
constexpr int64_t LEARNS_WITHIN = 30 * SECOND;
enum { DENIALS = 4, IDS_PER_POLL = 200 };

struct snapshot {
    char *tasks;
    int64_t seen;
};

/* Kept for each record that is cancelled or a pending range. */
struct note {
    uint32_t id;
    int64_t submitted;
    unsigned poll;
    bool settled;
    int denials;
    int64_t first_denied;
    char *cancelled_by;
    struct snapshot now, before;
    UT_hash_handle hh;
};

static struct note *notes;
static unsigned poll_number;
static int64_t retention;

static void wipe(struct note *note)
{
    free(note->cancelled_by);
    free(note->now.tasks);
    free(note->before.tasks);
    *note = (struct note){.id = note->id, .hh = note->hh};
}

static struct note *find_note(uint32_t id)
{
    struct note *note;
    HASH_FIND(hh, notes, &id, sizeof(id), note);
    return note;
}

static struct note *keep_note(const struct sjob *job)
{
    struct note *note = find_note(job->id);
    if (!note) {
        note = mem_alloc(sizeof(*note));
        note->id = job->id;
        HASH_ADD(hh, notes, id, sizeof(note->id), note);
    }
    if (note->submitted != job->submitted)
        wipe(note);
    note->submitted = job->submitted;
    note->poll = poll_number;
    return note;
}

static bool is_recent(const struct snapshot *snapshot)
{
    return snapshot->tasks && monotonic_now() - snapshot->seen < (retention - 1) * SECOND;
}

static void see_tasks(struct note *note, const char *tasks, int64_t began)
{
    /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc) */
    if (!text_equal(note->now.tasks, tasks)) {
        free(note->before.tasks);
        note->before = note->now;
        note->now.tasks = mem_copy(tasks);
    }
    note->now.seen = began;
}

static void deny(struct note *note)
{
    if (!note->denials++)
        note->first_denied = monotonic_now();
    note->settled =
        note->denials >= DENIALS && monotonic_now() - note->first_denied >= LEARNS_WITHIN;
}

static void ask_who(const struct controller *controller, const uint32_t *ids, size_t count)
{
    struct joblist rows = {};
    enum accounting status = accounting_jobs(controller, ids, &count, &rows);
    for (size_t i = 0; i < count; i++)
        if (status == ACCOUNTING_UP)
            deny(find_note(ids[i]));
        else
            find_note(ids[i])->settled = status == ACCOUNTING_NONE;
    for (size_t i = 0; i < rows.count; i++) {
        const struct sjob *row = &rows.jobs[i];
        struct note *note = find_note(row->id);
        if (note && note->submitted == row->submitted && row->base == BASE_CANCELLED) {
            mem_replace(&note->cancelled_by, row->cancelled_by);
            note->settled = true;
        }
    }
    joblist_free(&rows);
}

static void drop_old_notes(int64_t now)
{
    struct note *note, *next;
    HASH_ITER (hh, notes, note, next) {
        if (note->poll != poll_number && (!is_recent(&note->now) || now - note->now.seen > HOUR)) {
            HASH_DEL(notes, note); /* NOLINT(clang-analyzer-unix.Malloc) */
            wipe(note);
            free(note);
        }
    }
}

bool cancels_follow(struct joblist *list, const struct controller *controller, int64_t began)
{
    uint32_t ids[IDS_PER_POLL];
    size_t count = 0;
    retention = controller->retention;
    poll_number++;
    for (size_t i = list->count; i-- > 0;) {
        const struct sjob *job = &list->jobs[i];
        if (job->base == BASE_PENDING && sjob_is_range(job))
            see_tasks(keep_note(job), job->tasks, began);
        else if (job->base == BASE_CANCELLED && !keep_note(job)->settled && count < IDS_PER_POLL)
            ids[count++] = job->id;
    }
    if (count)
        ask_who(controller, ids, count);
    bool settled = true;
    for (size_t i = 0; notes && i < list->count; i++) {
        if (list->jobs[i].base != BASE_CANCELLED)
            continue;
        const struct note *note = find_note(list->jobs[i].id);
        list->jobs[i].cancelled_by = note->cancelled_by;
        settled &= note->settled;
    }
    drop_old_notes(began);
    return settled;
}

void cancels_recent_tasks(uint32_t array_id, int64_t submitted, struct taskset *tasks)
{
    const struct note *note = find_note(array_id);
    if (!note || note->submitted != submitted)
        return;
    const struct snapshot *snapshots[] = {&note->now, &note->before};
    for (size_t i = 0; i < COUNT(snapshots); i++)
        if (is_recent(snapshots[i]))
            record_tasks(&(struct sjob){.tasks = snapshots[i]->tasks}, tasks);
}

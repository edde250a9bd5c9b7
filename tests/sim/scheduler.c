/* Two things that no daemon could tell apart are kept from happening: a job that is requeued before
 * it has been seen to replace an older one of its id, and an id that is reused while a watch for
 * its last job may still be on its way. */
#include "tests/sim/scheduler.h"

#include "common/taskset.h"
#include "tests/sim/run.h"

#include <stdio.h>
#include <stdlib.h>

enum { ID_COUNT = 9000, FIRST_ID = 1000 };
constexpr int64_t TICK = 10 * SECOND;

const char *const user_names[] = {"ci", "ann", "bob", "ops"};
const char *const queue_names[] = {"", "main", "debug", "main,debug"};
const struct job_why waits[] = {
    [WAIT_TURN] = {"Priority", "", "It waits its turn.", VERDICT_QUEUED, false},
    [WAIT_PLANNED] = {"Resources", "", "It waits for nodes.", VERDICT_QUEUED, true},
    [WAIT_LICENSES] = {"Licenses", "", "It waits for a licence.", VERDICT_QUEUED, false},
    [WAIT_LICENSES_PLANNED] = {"Licenses", "", "It waits for a licence.", VERDICT_QUEUED, true},
    [WAIT_HELD] = {"JobHeldUser", "", "It is held.", VERDICT_WAITING, false},
    [WAIT_NODES_BUSY] = {"ReqNodeNotAvail", "", "Enough nodes are up.", VERDICT_TRANSIENT, false},
    [WAIT_NODES_PLANNED] = {"ReqNodeNotAvail", "", "It has a start.", VERDICT_TRANSIENT, true},
    [WAIT_NODES_DOWN] = {"ReqNodeNotAvail", "", "n1 is down.", VERDICT_BLOCKED, false},
    [WAIT_QUEUE_DOWN] = {"PartitionDown", "", "Its queue is down.", VERDICT_BLOCKED, false},
    [WAIT_NEVER] = {"DependencyNeverSatisfied", "", "Its parent failed.", VERDICT_DOOMED, false},
};

static struct submission **submissions, *holders[ID_COUNT];
static struct part **queue;
static size_t submission_count, queue_length;
static int next_id, last_freed;
static int64_t queue_down_until;
static bool draining;

static int64_t stamp(void)
{
    return machine_true_time() / SECOND;
}

static int slot_of(const struct submission *whole)
{
    return (int)strtol(whole->id, nullptr, 10) - FIRST_ID;
}

static void list(struct part *part)
{
    part->listed = true;
    part->whole->listed++;
    APPEND(queue, queue_length) = part;
}

static void purge(struct part *part)
{
    part->listed = false;
    if (--part->whole->listed)
        return;
    part->whole->left = machine_now();
    last_freed = slot_of(part->whole);
}

static void set_tasks(struct submission *whole, unsigned tasks)
{
    uint64_t word = whole->tasks = tasks;
    struct buffer text = {};
    taskset_format(&(struct taskset){&word, 1}, &text);
    snprintf(whole->tasks_text, sizeof(whole->tasks_text), "%s", buffer_text(&text));
    buffer_free(&text);
}

unsigned scheduler_tasks(const char *text)
{
    struct taskset set = {};
    unsigned tasks = taskset_parse(&set, text) && set.count ? (unsigned)set.words[0] : 0;
    taskset_free(&set);
    return tasks;
}

static void change_wait(struct part *part)
{
    int64_t now = machine_now();
    if (one_in(6) && now >= part->stale_until) {
        part->stale_wait = part->wait;
        part->stale_until = now + chance_between(0, 10 * MINUTE);
    }
    if (part->nature == STUCK && now < part->may_start)
        part->wait =
            one_in(8) ? chance_below(WAIT_COUNT) : chance_between(WAIT_NODES_BUSY, WAIT_COUNT - 1);
    else
        part->wait = chance_below(part->nature == FLAPPING ? WAIT_COUNT : WAIT_LICENSES);
    part->next = now + chance_between(0, part->nature == STUCK ? 40 * MINUTE : 4 * MINUTE);
}

static void enqueue(struct part *part)
{
    part->nature = one_in(25) ? STUCK : one_in(40) ? FLAPPING : HEALTHY;
    part->may_start = machine_now() + chance_between(0, part->nature ? 90 * MINUTE : MINUTE);
    part->state = STATE_PENDING;
    part->submitted = part->attempt && !run.counts_attempts ? part->submitted : stamp();
    part->attempt++;
    part->started = 0;
    part->cancelled_by = NOBODY;
    change_wait(part);
    part->stale_until = 0;
}

static void start(struct part *part)
{
    part->state = STATE_RUNNING;
    part->hangs = part->hangs ? !one_in(3) : one_in(80);
    part->started = stamp() / 2 * 2 + part->hangs;
    bool lasts = part->hangs || one_in(12);
    part->next = machine_now() + chance_between(0, lasts ? 30 * MINUTE : 3 * MINUTE);
}

static void end(struct part *part, enum job_state state, int user)
{
    part->state = state;
    part->endings |= 1U << state;
    part->cancelled_by = user;
    part->next = machine_now() + run.retention;
    if (part->listed && state == STATE_CANCELLED && run.forgets_cancelled)
        purge(part);
}

/* The components of a heterogeneous job do all things together. */
static void follow(const struct part *leader)
{
    struct submission *whole = leader->whole;
    for (int i = 1; whole->shape == SHAPE_HET && i < whole->count; i++) {
        struct part *part = &whole->parts[i], own = *part;
        *part = *leader;
        memcpy(part->id, own.id, sizeof(own.id));
        part->queues = own.queues;
        part->dossier = own.dossier;
        part->listed = own.listed;
        if (part->listed && !leader->listed)
            purge(part);
    }
}

/* Tasks that are cancelled out of a range leave no record in the queue. */
static void cancel_tasks(struct part *range, unsigned tasks, int user)
{
    struct submission *whole = range->whole;
    for (struct part *task = range + 1; task < range + whole->count; task++) {
        if (task->in_range && tasks >> task->task & 1) {
            task->in_range = false;
            end(task, STATE_CANCELLED, user);
        }
    }
    if (whole->tasks & ~tasks)
        set_tasks(whole, whole->tasks & ~tasks);
    else
        end(range, STATE_CANCELLED, user);
}

void scheduler_cancel(struct part *part, unsigned tasks, int user)
{
    if (part_is_range(part))
        cancel_tasks(part, tasks, user);
    else
        end(part, STATE_CANCELLED, user);
    follow(part);
}

static void start_tasks(struct part *range)
{
    struct submission *whole = range->whole;
    do {
        struct part *task = &whole->parts[__builtin_ctz(whole->tasks)];
        task->in_range = false;
        list(task);
        start(task);
        set_tasks(whole, whole->tasks & (whole->tasks - 1));
    } while (whole->tasks && !one_in(3));
    if (!whole->tasks)
        purge(range);
    else if (one_in(10))
        range->may_start = machine_now() + chance_between(0, HOUR), range->nature = STUCK;
    change_wait(range);
}

static void step_pending(struct part *part, bool jolted)
{
    struct submission *whole = part->whole;
    int64_t now = machine_now();
    if (one_in(40)) {
        scheduler_cancel(part, one_in(2) ? ~0U : (unsigned)chance_below(1 << 13), whole->user);
    } else if (part->queues == QUEUE_MAIN && now < queue_down_until && !jolted) {
        part->wait = WAIT_QUEUE_DOWN;
        part->next = queue_down_until + chance_between(0, 3 * MINUTE);
    } else if (jolted ? one_in(2) : now < part->may_start) {
        change_wait(part);
        if (whole->shape == SHAPE_PLAIN && !whole->watched && one_in(40))
            part->hidden_until = now + chance_between(0, 6 * MINUTE);
    } else if (part_is_range(part)) {
        start_tasks(part);
    } else {
        start(part);
    }
}

bool scheduler_requeue(struct part *part)
{
    const struct submission *whole = part->whole;
    if (part_is_range(part) || part->state == STATE_CANCELLED ||
        (whole->id_freed && whole->came >= run.settled))
        return false;
    enqueue(part);
    follow(part);
    run.tally->requeues++;
    return true;
}

static void step(struct part *part, bool jolted)
{
    static const enum job_state endings[] = {STATE_FAILED, STATE_TIMEOUT, STATE_INTERRUPTED};
    const struct submission *whole = part->whole;

    if (part->state == STATE_PENDING) {
        step_pending(part, jolted);
    } else if (one_in(part->state == STATE_RUNNING ? 12 : 100) && scheduler_requeue(part)) {
        return;
    } else if (state_is_final(part->state)) {
        if (machine_now() >= part->next)
            purge(part);
    } else if (one_in(30)) {
        end(part, STATE_CANCELLED, whole->user);
    } else {
        end(part, one_in(4) ? endings[chance_below(COUNT(endings))] : STATE_COMPLETED, NOBODY);
    }
    follow(part);
}

void scheduler_jolt(struct part *part)
{
    if (part->listed && !part_follows(part))
        step(part, true);
}

static bool is_free(int slot)
{
    const struct submission *last = holders[slot];
    return !last || (!last->listed && last->watched <= run.settled);
}

static void take_id(struct submission *whole)
{
    int slot = last_freed;
    for (bool eager = one_in(6); !eager || !is_free(slot); eager = true)
        slot = next_id++ % ID_COUNT;
    whole->id_freed = holders[slot] ? holders[slot]->left : 0;
    run.tally->recycled_ids += holders[slot] != nullptr;
    holders[slot] = whole;
    snprintf(whole->id, sizeof(whole->id), "%d", FIRST_ID + slot);
}

static void name_part(struct part *part, int index)
{
    const struct submission *whole = part->whole;
    const char *joint = whole->shape == SHAPE_HET ? "+" : whole->shape == SHAPE_ARRAY ? "_" : "";
    char tail[12] = "";
    if (*joint)
        snprintf(tail, sizeof(tail), part_is_range(part) ? "[]" : "%d", index);
    snprintf(part->id, sizeof(part->id), "%s%s%s", whole->id, joint, tail);
}

static void submit(void)
{
    enum shape shape = one_in(8) ? SHAPE_ARRAY : one_in(15) ? SHAPE_HET : SHAPE_PLAIN;
    int count = shape == SHAPE_ARRAY ? 3 + chance_below(TASKS_MAX - 2) : shape == SHAPE_HET ? 3 : 1;
    struct submission *whole = mem_alloc(sizeof(*whole) + count * sizeof(struct part));
    whole->shape = shape;
    whole->count = count;
    whole->user = chance_below(USER_COUNT);
    whole->cron = one_in(30);
    whole->came = machine_now();
    snprintf(whole->workdir, sizeof(whole->workdir), "/%d", (int)submission_count);
    APPEND(submissions, submission_count) = whole;
    take_id(whole);
    for (int i = 0; i < count; i++) {
        struct part *part = &whole->parts[i];
        part->whole = whole;
        part->in_range = shape == SHAPE_ARRAY && i > 0;
        part->task = part->in_range ? i : -1;
        part->queues = i && (part->in_range || !one_in(4)) ? whole->parts->queues
                       : one_in(3)                         ? 1 + chance_below(3)
                                                           : QUEUE_MAIN;
        name_part(part, i);
        enqueue(part);
        if (!part->in_range)
            list(part);
    }
    if (shape == SHAPE_ARRAY)
        set_tasks(whole, (1U << count) - 2);
    follow(whole->parts);
}

static void tick(void);
static struct timer tick_timer = {.fire = tick};

static void tick(void)
{
    int64_t now = machine_now();
    size_t kept = 0;
    for (size_t i = 0; i < queue_length; i++)
        if (queue[i]->listed && queue[i]->next <= now && !part_follows(queue[i]))
            step(queue[i], false);
    for (size_t i = 0; i < queue_length; i++)
        if (queue[i]->listed)
            queue[kept++] = queue[i];
    queue_length = kept;
    for (int count = draining || kept > 1500 ? 0 : chance_below(8); count > 0; count--)
        submit();
    timer_after(&tick_timer, TICK);
}

void scheduler_start(void)
{
    timer_after(&tick_timer, 0);
}

void scheduler_drain(void)
{
    draining = true;
}

void scheduler_lose_queue(int64_t length)
{
    queue_down_until = machine_now() + length;
    for (size_t i = 0; i < queue_length; i++)
        if (queue[i]->state == STATE_PENDING && queue[i]->queues == QUEUE_MAIN)
            queue[i]->next = machine_now() + chance_between(0, POLL);
}

struct part *const *scheduler_queue(size_t *count)
{
    *count = queue_length;
    return queue;
}

struct submission *scheduler_holder(const struct submission *whole)
{
    return holders[slot_of(whole)];
}

struct part *scheduler_part(const char *workdir, const char *id)
{
    size_t serial = *workdir ? strtoul(workdir + 1, nullptr, 10) : submission_count;
    const char *joint = strpbrk(id, "_+");
    long index = joint ? strtol(joint + 1, nullptr, 10) : 0;
    if (serial >= submission_count || index >= submissions[serial]->count)
        return nullptr;
    return &submissions[serial]->parts[index];
}

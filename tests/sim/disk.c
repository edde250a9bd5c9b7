#include "tests/sim/disk.h"

#include "daemon/base/loop.h"
#include "daemon/base/workers.h"
#include "daemon/store/sql.h"
#include "tests/sim/machine.h"

#include <stdio.h>
#include <stdlib.h>

struct disk disk;

static struct undo {
    int64_t *field, value;
} *undos;
static size_t undo_count;

/* The store has one transaction under way at most, and nothing here reads through it. */
static struct {
    void (*work)(void *arg, size_t thread);
    void (*done)(void *arg);
    void *arg;
    size_t undos; /* those that it makes good */
} task;

static struct event_base *base;
static struct event *begin_event;
static struct db *writer;
static bool crashed;

static void give_up(const char *why)
{
    fprintf(stderr, "the store has failed by itself: %s\n", why);
    abort();
}

void disk_set(int64_t *field, int64_t value)
{
    APPEND(undos, undo_count) = (struct undo){field, *field};
    *field = value;
}

static int on_commit(void *)
{
    bool refuse = machine_now() < disk.failing_until;
    disk.refusals += refuse;
    return refuse;
}

static void commit(void)
{
    int64_t refusals = disk.refusals;
    task.work(task.arg, 0);
    task.work = nullptr;
    if (disk.refusals != refusals)
        return;
    if (db_error(writer))
        give_up(db_error(writer));
    undo_count -= task.undos;
    if (undo_count)
        memmove(undos, undos + task.undos, undo_count * sizeof(*undos));
}

static void acknowledge(void)
{
    void (*done)(void *arg) = task.done;
    task.done = nullptr;
    done(task.arg);
}

static int64_t latency(void)
{
    return chance_between(1, machine_now() < disk.slow_until ? 12 * SECOND : 40);
}

static void proceed(void);
static struct timer write_timer = {.fire = proceed};

static void proceed(void)
{
    if (task.work) {
        commit();
        timer_after(&write_timer, latency());
    } else {
        acknowledge();
    }
}

struct workers *workers_new(size_t threads)
{
    return mem_alloc(threads);
}

void workers_run(struct workers *, void (*work)(void *arg, size_t thread), void (*done)(void *arg),
                 void *arg)
{
    if (task.done)
        give_up("it started two tasks at once");
    task.work = work;
    task.done = done;
    task.arg = arg;
    task.undos = undo_count;
    timer_after(&write_timer, latency());
}

void workers_free(struct workers *workers)
{
    if (task.done && task.work && !crashed)
        commit();
    if (task.done)
        acknowledge();
    free(workers);
}

static void begin(void)
{
    event_get_callback(begin_event)(-1, EV_TIMEOUT, event_get_callback_arg(begin_event));
}

static struct timer begin_timer = {.fire = begin};

void loop_after(struct event *timer, int64_t milliseconds)
{
    begin_event = timer;
    if (!begin_timer.set)
        timer_after(&begin_timer, milliseconds);
}

struct event_base *loop_base(void)
{
    return base = base ? base : event_base_new();
}

struct timeval loop_interval(int64_t milliseconds)
{
    return (struct timeval){.tv_sec = milliseconds / SECOND};
}

struct store *disk_open(const char *path)
{
    struct error err;
    sqlite3_config(SQLITE_CONFIG_SINGLETHREAD);
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
    struct store *store = store_open(path, &err);
    if (!store)
        give_up(err.text);
    writer = store_db(store);
    sqlite3_commit_hook(db_handle(writer), on_commit, nullptr);
    db_script(writer, "PRAGMA synchronous = OFF; PRAGMA cache_size = -32768");
    return store;
}

void disk_close(struct store *store, bool crash)
{
    crashed = crash;
    store_close(store);
    write_timer.set = begin_timer.set = false;
    while (undo_count) {
        undo_count--;
        *undos[undo_count].field = undos[undo_count].value;
    }
}

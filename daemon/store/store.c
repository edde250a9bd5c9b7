#include "common/duration.h"
#include "daemon/base/files.h"
#include "daemon/base/log.h"
#include "daemon/base/loop.h"
#include "daemon/base/workers.h"
#include "daemon/store/migrate.h"
#include "daemon/store/numbers.h"
#include "daemon/store/sql.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

enum { LANE_THREADS = 2 };
constexpr int64_t RETRY_AFTER = SECOND;

struct transaction {
    struct buffer batch;
    struct sync {
        void (*done)(void *arg, bool ok);
        void *arg;
    } *syncs;
    size_t sync_count;
    int64_t last_change;
};

struct store {
    char *path;
    int lock;
    struct numbers numbers;
    struct db *db;
    struct workers *writer;
    struct transaction open, sent; /* the writer owns `sent` while `writing` */
    bool writing;
    atomic_bool closing;
    struct event *begin;
    struct error fault;
    int64_t last_change;
    struct workers *lanes[LANE_COUNT];
    struct db *readers[LANE_COUNT][LANE_THREADS];
};

struct read {
    struct store *store;
    enum store_lane lane;
    void (*work)(struct db *db, void *arg);
    void (*done)(void *arg, const char *error);
    void *arg;
    struct error fault;
};

static void write_batch(void *arg, size_t)
{
    struct store *store = arg;
    if (store->sent.batch.length)
        batch_run(store->db, &store->sent.batch);
}

static void schedule(struct store *store)
{
    if (!store->writing && !store->closing && !event_pending(store->begin, EV_TIMEOUT, nullptr))
        loop_after(store->begin, store_error(store) ? RETRY_AFTER : 0);
}

static void written(void *arg)
{
    struct store *store = arg;
    const char *fault = db_error(store->db);
    bool ok = !fault;
    if (fault && !store_error(store))
        log_error("cannot write %s: %s; nothing is polled or cancelled meanwhile", store->path,
                  fault);
    else if (!fault && store_error(store))
        log_info("%s can be written again", store->path);
    error_format(&store->fault, "%s", fault ? fault : "");
    db_reset(store->db);

    struct transaction sent = store->sent;
    store->sent = (struct transaction){};
    store->writing = false;
    if (ok) {
        store->last_change = sent.last_change;
        buffer_free(&sent.batch);
    } else {
        store->sent.batch = sent.batch;
    }
    if (store_busy(store))
        schedule(store);
    for (size_t i = 0; i < sent.sync_count; i++)
        sent.syncs[i].done(sent.syncs[i].arg, ok);
    free(sent.syncs);
}

static void begin(evutil_socket_t, short, void *arg)
{
    struct store *store = arg;
    struct buffer failed = store->sent.batch;
    store->sent = store->open;
    store->open = (struct transaction){};
    if (failed.length) {
        buffer_add(&failed, buffer_text(&store->sent.batch), store->sent.batch.length);
        buffer_free(&store->sent.batch);
        store->sent.batch = failed;
    }
    store->sent.last_change = store->numbers.change;
    store->writing = true;
    workers_run(store->writer, write_batch, written, store);
}

void store_write(struct store *store, const char *sql, const char *types, ...)
{
    if (!store->open.batch.length)
        schedule(store);
    va_list args;
    va_start(args, types);
    batch_add(&store->open.batch, sql, types, args);
    va_end(args);
}

void store_sync(struct store *store, void (*done)(void *arg, bool ok), void *arg)
{
    APPEND(store->open.syncs, store->open.sync_count) = (struct sync){done, arg};
    schedule(store);
}

bool store_busy(const struct store *store)
{
    return store->writing || store->sent.batch.length || store->open.batch.length ||
           store->open.sync_count;
}

const char *store_error(const struct store *store)
{
    return *store->fault.text ? store->fault.text : nullptr;
}

int64_t store_last_change(const struct store *store)
{
    return store->last_change;
}

struct db *store_db(struct store *store)
{
    return store->db;
}

struct numbers *store_numbers(struct store *store)
{
    return &store->numbers;
}

static int is_closing(void *arg)
{
    return ((struct store *)arg)->closing;
}

static void run_read(void *arg, size_t thread)
{
    struct read *read = arg;
    struct db **db = &read->store->readers[read->lane][thread];
    if (!*db) {
        if (!(*db = db_open(read->store->path, SQLITE_OPEN_READONLY, &read->fault)))
            return;
        sqlite3_progress_handler(db_handle(*db), 10000, is_closing, read->store);
    }
    db_number(*db, "BEGIN");
    read->work(*db, read->arg);
    if (db_error(*db))
        error_format(&read->fault, "cannot read the database: %s", db_error(*db));
    db_reset(*db);
}

static void finish_read(void *arg)
{
    struct read *read = arg;
    read->done(read->arg, *read->fault.text ? read->fault.text : nullptr);
    free(read);
}

void store_read(struct store *store, enum store_lane lane, void (*work)(struct db *db, void *arg),
                void (*done)(void *arg, const char *error), void *arg)
{
    if (!store->lanes[lane]) {
        done(arg, "the daemon is stopping");
        return;
    }
    struct read *read = mem_alloc(sizeof(*read));
    *read = (struct read){.store = store, .lane = lane, .work = work, .done = done, .arg = arg};
    workers_run(store->lanes[lane], run_read, finish_read, read);
}

/* The file holds every user's jobs, so it is private from its first moment. */
static int claim(struct store *store, const char *path, struct error *err)
{
    if (files_make_parents(path, 0700, err) < 0)
        return -1;
    int fd = access(path, F_OK) == 0 ? -1 : open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    if (fd >= 0)
        close(fd);
    if (!(store->path = realpath(path, nullptr)))
        return error_set(err, "cannot create %s: %s", path, strerror(errno));
    char *name = mem_printf("%s.lock", store->path);
    store->lock = open(name, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    int status = 0;
    if (store->lock < 0 || flock(store->lock, LOCK_EX | LOCK_NB) < 0)
        status = errno == EWOULDBLOCK ? error_set(err, "another qwardend is using %s", path)
                                      : error_set(err, "cannot lock %s: %s", name, strerror(errno));
    free(name);
    return status;
}

struct store *store_open(const char *path, struct error *err)
{
    /* Counting its memory would make every thread share one lock. */
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
    struct store *store = mem_alloc(sizeof(*store));
    store->lock = -1;
    store->begin = evtimer_new(loop_base(), begin, store);
    if (claim(store, path, err) < 0 || !(store->db = migrate_open(store->path, err))) {
        store_close(store);
        return nullptr;
    }
    numbers_load(&store->numbers, store->db);
    store->last_change = store->numbers.change;
    store->writer = workers_new(1);
    for (int lane = 0; lane < LANE_COUNT; lane++)
        store->lanes[lane] = workers_new(LANE_THREADS);
    return store;
}

void store_close(struct store *store)
{
    if (!store)
        return;
    store->closing = true;
    for (int lane = 0; lane < LANE_COUNT; lane++) {
        struct workers *readers = store->lanes[lane];
        store->lanes[lane] = nullptr;
        workers_free(readers);
        for (int i = 0; i < LANE_THREADS; i++)
            db_close(store->readers[lane][i]);
    }
    workers_free(store->writer);
    if (store_busy(store)) {
        store->writer = workers_new(1);
        begin(-1, 0, store);
        workers_free(store->writer);
    }
    db_close(store->db);
    event_free(store->begin);
    buffer_free(&store->sent.batch);
    buffer_free(&store->open.batch);
    free(store->open.syncs);
    numbers_free(&store->numbers);
    if (store->lock >= 0)
        close(store->lock);
    free(store->path);
    free(store);
}

/* The database. The loop never waits for it: writes queue up and go to disk in order on one
 * thread, and reads run on others. All that one turn of the loop writes is one transaction. A
 * transaction that fails is tried again until it succeeds, and none overtakes it. */
#pragma once

#include "common/error.h"

#include <stdint.h>

struct store;
/* One connection, for one thread at a time. */
struct db;

/* Locks the database, and creates or migrates it. One from a newer release is left untouched. */
struct store *store_open(const char *path, struct error *err);
/* Makes one last try at what is queued. Accepts nullptr. */
void store_close(struct store *store);

/* For reading at start-up, before the first write. */
struct db *store_db(struct store *store);

/* Calls `done` once, later: all written so far is on disk, or the first try at that failed. */
void store_sync(struct store *store, void (*done)(void *arg, bool ok), void *arg);
/* Whether writes are queued or under way. */
bool store_busy(const struct store *store);
/* Why writing fails at present, or nullptr. */
const char *store_error(const struct store *store);
/* The number of the last change that is on disk. */
int64_t store_last_change(const struct store *store);

/* Long reads have threads of their own, so that they hold up no short one. */
enum store_lane { LANE_SHORT, LANE_LONG, LANE_COUNT };

/* Runs `work` on a thread within one read transaction, then `done` on the loop; `error` is the
 * first fault of any statement, or nullptr. */
void store_read(struct store *store, enum store_lane lane, void (*work)(struct db *db, void *arg),
                void (*done)(void *arg, const char *error), void *arg);
/* The first fault on this connection, or nullptr. */
const char *db_error(const struct db *db);

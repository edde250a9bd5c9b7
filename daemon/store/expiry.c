/* A job that is not live never changes again, so what a reader has found holds until it is
 * written. Jobs are numbered in the order of their first changes. */
#include "daemon/store/expiry.h"

#include "daemon/store/sql.h"

#include <stdlib.h>
#include <sys/param.h>

/* What one step may remove, and look at. */
enum { STEP_ROWS = 2000, STEP_LOOKS = 5000, JOB_WEIGHT = 10 };

#define NUMBER(column) sqlite3_column_int64(row, column)
#define LAST_CHANGE "(SELECT max(seq) FROM changes WHERE job = jobs.job)"

static void begin(struct expiry *expiry, struct db *db)
{
    sqlite3_stmt *row = db_query(db,
                                 "SELECT poll, seq FROM polls CROSS JOIN clusters ON name = cluster"
                                 " WHERE polls.clock <= clusters.clock - ? ORDER BY poll DESC",
                                 "i", expiry->keep);
    expiry->begun = true;
    expiry->finished = !db_step(db, row);
    if (!expiry->finished) {
        expiry->poll = NUMBER(0);
        expiry->seq = NUMBER(1);
    }
}

/* Adds the jobs of a family if every one of them is old. */
static void add_family(struct expiry *expiry, struct db *db, const char *group, int64_t family)
{
    size_t before = expiry->count;
    sqlite3_stmt *row = db_query(db,
                                 "SELECT job, live, " LAST_CHANGE " FROM jobs WHERE group_id = ? "
                                 "AND group_id <> '' AND family = ? ORDER BY job DESC",
                                 "ti", group, family);
    while (db_step(db, row)) {
        if (NUMBER(1) || NUMBER(2) > expiry->seq) {
            expiry->count = before;
            return;
        }
        APPEND(expiry->jobs, expiry->count) = (struct expired){NUMBER(0), NUMBER(2)};
    }
}

static int64_t weight(struct db *db, int64_t job)
{
    sqlite3_stmt *row = db_query(db, "SELECT count(*) FROM changes WHERE job = ?", "i", job);
    return JOB_WEIGHT + (db_step(db, row) ? NUMBER(0) : 0);
}

/* Takes more of the jobs found into this step, and gives the room that is left. */
static int64_t take(struct expiry *expiry, struct db *db, int64_t room)
{
    while (room > 0 && expiry->ready < expiry->count)
        room -= weight(db, expiry->jobs[expiry->ready++].job);
    return room;
}

/* False once no later job can be old. A family is judged at its first job, if that is there. */
static bool find_jobs(struct expiry *expiry, struct db *db)
{
    sqlite3_stmt *row = db_query(db,
                                 "SELECT job, live, " LAST_CHANGE ", family, group_id, "
                                 "(SELECT min(seq) FROM changes WHERE job = jobs.job), "
                                 "(SELECT 1 FROM jobs first WHERE first.job = jobs.family AND "
                                 "first.job < jobs.job) "
                                 "FROM jobs WHERE job > ? ORDER BY job",
                                 "i", expiry->cursor);
    for (int64_t room = STEP_ROWS, looks = 0; room > 0 && looks < STEP_LOOKS; looks++) {
        if (!db_step(db, row) || NUMBER(5) > expiry->seq)
            return false;
        expiry->cursor = NUMBER(0);
        if (NUMBER(1) || NUMBER(2) > expiry->seq || NUMBER(6))
            continue;
        if (*column_text(row, 4))
            add_family(expiry, db, column_text(row, 4), NUMBER(3));
        else
            APPEND(expiry->jobs, expiry->count) = (struct expired){NUMBER(0), NUMBER(2)};
        room = take(expiry, db, room);
    }
    return true;
}

/* An outage breaks the spells that span it, so it stays while a live job is older. */
static void find_outages(struct expiry *expiry, struct db *db)
{
    sqlite3_stmt *row = db_query(
        db,
        "WITH marks AS (SELECT name, "
        "(SELECT clock FROM polls WHERE cluster = clusters.name AND poll >= ? ORDER BY poll) AS "
        "old,"
        "(SELECT (SELECT clock FROM changes WHERE job = jobs.job ORDER BY seq) FROM jobs "
        "WHERE live AND cluster = clusters.name ORDER BY job) AS needed FROM clusters LIMIT -1) "
        "SELECT outages.rowid FROM marks CROSS JOIN outages ON cluster = name "
        "WHERE (old IS NULL OR clock < old) AND (needed IS NULL OR clock <= needed) LIMIT ?",
        "in", expiry->poll, STEP_ROWS);
    while (db_step(db, row))
        APPEND(expiry->outages, expiry->outage_count) = NUMBER(0);
}

void expiry_find(struct expiry *expiry, struct db *db)
{
    if (!expiry->begun)
        begin(expiry, db);
    if (expiry->finished)
        return;
    if (expiry->count) {
        take(expiry, db, STEP_ROWS);
    } else if (!find_jobs(expiry, db) && !expiry->count) {
        expiry->polls_until =
            MIN(expiry->poll, db_number(db, "SELECT min(poll) FROM polls") + STEP_ROWS);
        if (expiry->polls_until == expiry->poll) {
            find_outages(expiry, db);
            expiry->finished = expiry->outage_count < STEP_ROWS;
        }
    }
}

void expiry_apply(struct expiry *expiry, struct store *store)
{
    int64_t seq = 0, job = 0;
    for (; expiry->emptied < expiry->ready; expiry->emptied++) {
        const struct expired *old = &expiry->jobs[expiry->emptied];
        store_write(store, "DELETE FROM changes WHERE job = ?", "i", old->job);
        seq = MAX(seq, old->last_change);
        job = MAX(job, old->job);
    }
    if (job)
        store_write(store, "UPDATE pruned SET seq = max(seq, ?), job = max(job, ?)", "ii", seq,
                    job);
    if (expiry->emptied == expiry->count) {
        for (size_t i = 0; i < expiry->count; i++)
            store_write(store, "DELETE FROM jobs WHERE job = ?", "i", expiry->jobs[i].job);
        expiry->removed += (int64_t)expiry->count;
        expiry->count = expiry->emptied = expiry->ready = 0;
    }
    if (expiry->polls_until)
        store_write(store, "DELETE FROM polls WHERE poll < ?", "i", expiry->polls_until);
    while (expiry->outage_count)
        store_write(store, "DELETE FROM outages WHERE rowid = ?", "i",
                    expiry->outages[--expiry->outage_count]);
}

void expiry_clear(struct expiry *expiry)
{
    free(expiry->jobs);
    free(expiry->outages);
    *expiry = (struct expiry){};
}

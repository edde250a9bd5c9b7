#include "daemon/store/changes.h"

#include "daemon/store/numbers.h"
#include "daemon/store/sql.h"

#define SHOWN "c.seq, c.time, c.attempt, c.state, r.code, c.verdict"
#define CLOCKED SHOWN ", c.job, c.clock, c.expected_start, c.quiet"

void store_put_change(struct store *store, const struct stored_change *change)
{
    store_write(store, "INSERT INTO changes VALUES (?,?,?,?,?,?,?,?,?,?)", "iiiiininnn",
                ++store_numbers(store)->change, change->job, change->time, change->clock,
                change->attempt, change->state, reason_number(change->reason), change->verdict,
                change->expected_start, change->quiet);
}

/* Columns that a query leaves off its end read as 0 and nullptr. */
static void visit_rows(struct db *db, sqlite3_stmt *row, store_change_visitor *visit, void *arg)
{
    while (db_step(db, row)) {
        int columns = sqlite3_column_count(row);
        struct stored_change change = {
            .seq = sqlite3_column_int64(row, 0),
            .time = sqlite3_column_int64(row, 1),
            .attempt = sqlite3_column_int64(row, 2),
            .state = sqlite3_column_int(row, 3),
            .reason = column_text(row, 4),
            .verdict = sqlite3_column_int(row, 5),
        };
        if (columns > 6) {
            change.job = sqlite3_column_int64(row, 6);
            change.clock = sqlite3_column_int64(row, 7);
            change.expected_start = sqlite3_column_int(row, 8);
            change.quiet = sqlite3_column_int(row, 9);
        }
        if (columns > 10) {
            change.cluster = column_text(row, 10);
            change.id = column_text(row, 11);
            change.tasks = column_text(row, 12);
            change.user = column_text(row, 13);
            change.uid = sqlite3_column_int64(row, 14);
        }
        visit(arg, &change);
    }
}

void store_job_changes(struct db *db, int64_t job, int64_t limit, store_change_visitor *visit,
                       void *arg)
{
    int64_t after = 0;
    sqlite3_stmt *row;
    if (limit >= 0) {
        row = db_query(db, "SELECT seq FROM changes WHERE job = ? ORDER BY seq DESC LIMIT ?, 1",
                       "ii", job, limit);
        after = db_step(db, row) ? sqlite3_column_int64(row, 0) : 0;
    }
    row = db_query(db,
                   "SELECT " CLOCKED " FROM changes c JOIN reasons r USING (reason) "
                   "WHERE job = ? AND seq > ? ORDER BY seq",
                   "ii", job, after);
    visit_rows(db, row, visit, arg);
}

void store_action_changes(struct db *db, int64_t action, store_change_visitor *visit, void *arg)
{
    sqlite3_stmt *row = db_query(db,
                                 "SELECT " SHOWN " FROM action_changes c JOIN reasons r "
                                 "USING (reason) WHERE action = ? ORDER BY seq",
                                 "i", action);
    visit_rows(db, row, visit, arg);
}

bool store_events(struct db *db, int64_t after, int64_t limit, store_change_visitor *visit,
                  void *arg)
{
    if (after < db_number(db, "SELECT seq FROM pruned"))
        return false;
    sqlite3_stmt *row =
        db_query(db,
                 "SELECT " CLOCKED ", j.cluster, j.id, j.tasks, j.user, j.uid FROM changes c "
                 "CROSS JOIN jobs j ON j.job = c.job CROSS JOIN reasons r ON r.reason = c.reason "
                 "WHERE c.seq > ? ORDER BY c.seq LIMIT ?",
                 "ii", after, limit);
    visit_rows(db, row, visit, arg);
    return true;
}

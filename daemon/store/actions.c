#include "daemon/store/actions.h"

#include "daemon/store/numbers.h"
#include "daemon/store/sql.h"

enum { CHANGES_KEPT = 100 };

static void copy_changes(struct store *store, int64_t seq)
{
    store_write(store,
                "INSERT OR IGNORE INTO action_changes SELECT ?1, seq, time, attempt, state, reason,"
                " verdict FROM changes WHERE job = (SELECT job FROM actions WHERE seq = ?1) "
                "AND NOT quiet ORDER BY seq DESC LIMIT ?2",
                "in", seq, CHANGES_KEPT);
}

int64_t store_put_action(struct store *store, const struct stored_action *action)
{
    int64_t seq = action->seq ? action->seq : ++store_numbers(store)->action;
    store_write(
        store,
        "REPLACE INTO actions VALUES (?,?,?,?, ?,?,?,?,?,?,?,?, ?,?,?,?,?, ?,?,?,?, ?,?,?,?)",
        "iiii"
        "tttititn"
        "tttii"
        "tttt"
        "inni",
        seq, action->job, action->time, action->clock, action->cluster, action->id, action->group,
        action->attempt, action->user, action->uid, action->name, action->running, action->policy,
        action->values, action->rule, action->limit, action->elapsed, action->action,
        action->evidence, action->outcome, action->note, action->tries, action->accepted,
        action->released, action->settled);
    copy_changes(store, seq);
    return seq;
}

void store_accept_action(struct store *store, int64_t seq)
{
    store_write(store, "UPDATE actions SET accepted = 1 WHERE seq = ?", "i", seq);
}

void store_settle_action(struct store *store, int64_t seq, const char *outcome, const char *note,
                         int64_t time)
{
    store_write(store, "UPDATE actions SET outcome = ?, note = ?, settled = ? WHERE seq = ?",
                "ttii", outcome, note, time, seq);
    copy_changes(store, seq);
}

void store_release_actions(struct store *store, const char *cluster, const char *policy,
                           int64_t clock)
{
    store_write(store,
                "UPDATE actions SET released = 1 WHERE cluster = ? AND clock > ? AND tries > 0 "
                "AND policy = ?",
                "tit", cluster, clock, policy);
}

static void visit_rows(struct db *db, sqlite3_stmt *row, store_action_visitor *visit, void *arg)
{
    while (db_step(db, row)) {
        struct stored_action action = {
            .seq = sqlite3_column_int64(row, 0),
            .job = sqlite3_column_int64(row, 1),
            .time = sqlite3_column_int64(row, 2),
            .clock = sqlite3_column_int64(row, 3),
            .cluster = column_text(row, 4),
            .id = column_text(row, 5),
            .group = column_text(row, 6),
            .attempt = sqlite3_column_int64(row, 7),
            .user = column_text(row, 8),
            .uid = sqlite3_column_int64(row, 9),
            .name = column_text(row, 10),
            .running = sqlite3_column_int(row, 11),
            .policy = column_text(row, 12),
            .values = column_text(row, 13),
            .rule = column_text(row, 14),
            .limit = sqlite3_column_int64(row, 15),
            .elapsed = sqlite3_column_int64(row, 16),
            .action = column_text(row, 17),
            .evidence = column_text(row, 18),
            .outcome = column_text(row, 19),
            .note = column_text(row, 20),
            .tries = sqlite3_column_int64(row, 21),
            .accepted = sqlite3_column_int(row, 22),
            .released = sqlite3_column_int(row, 23),
            .settled = sqlite3_column_int64(row, 24),
        };
        if (!visit(arg, &action))
            break;
    }
}

#define NEWEST_FIRST " ORDER BY time DESC, seq DESC"

void store_job_actions(struct db *db, int64_t job, store_action_visitor *visit, void *arg)
{
    visit_rows(db, db_query(db, "SELECT * FROM actions WHERE job = ?" NEWEST_FIRST, "i", job),
               visit, arg);
}

void store_named_actions(struct db *db, const char *name, store_action_visitor *visit, void *arg)
{
    const char *sql = "SELECT * FROM actions WHERE id = ?1 OR group_id = ?1 AND group_id <> '' "
                      "ORDER BY +time DESC, seq DESC";
    visit_rows(db, db_query(db, sql, "t", name), visit, arg);
}

void store_recent_actions(struct db *db, int64_t since, const char *user,
                          store_action_visitor *visit, void *arg)
{
    const char *sql = user ? "SELECT * FROM actions WHERE time >= ? AND user = ?" NEWEST_FIRST
                           : "SELECT * FROM actions WHERE time >= ?" NEWEST_FIRST;
    visit_rows(db, db_query(db, sql, user ? "it" : "i", since, user), visit, arg);
}

void store_tried_actions(struct db *db, const char *cluster, int64_t clock,
                         void (*visit)(void *arg, const char *policy, int64_t family,
                                       int64_t clock),
                         void *arg)
{
    const char *sql =
        "SELECT policy, ifnull(family, job), clock FROM actions a LEFT JOIN jobs USING (job) "
        "WHERE a.cluster = ? AND clock > ? AND tries > 0 AND NOT released ORDER BY clock";
    for (sqlite3_stmt *row = db_query(db, sql, "ti", cluster, clock); db_step(db, row);)
        visit(arg, column_text(row, 0), sqlite3_column_int64(row, 1), sqlite3_column_int64(row, 2));
}

#include "daemon/store/runs.h"

#include "daemon/store/sql.h"

#include <math.h>

static_assert(STATE_COMPLETED == 6, "the SQL here and the index jobs_alike name the state");

#define KEY(key) (key)->job, (key)->attempt, (key)->side
#define OF_RUN " WHERE job = ? AND attempt = ? AND side = ?"
#define RUN_COLUMNS                                                                                \
    "r.job, r.attempt, r.side, r.kind, r.started, r.typical, r.baseline, r.source, r.slow, "       \
    "r.healthy, r.nodes"
#define FOUND_SLOW "(ifnull(instr(j.findings, '\"kind\":\"slow\"'), 0) > 0)"
#define WHOLE_COLUMNS                                                                              \
    "j.job, j.attempt, -1, 0, j.started, j.ended - j.started, 0, 0, " FOUND_SLOW ", 0, j.nodes"
#define PEER_COLUMNS ", j.cluster, j.id, j.user, j.name, j.queue, j.uid, j.node_count, j.state"
#define ALIKE " j.cluster = ?1 AND j.user = ?2 AND j.name = ?3 AND j.node_count = ?4 "
#define LIKE(like) (like)->cluster, (like)->user, (like)->name, (like)->node_count
#define HAS_RUN " j.state >= 6 AND j.started > 0 AND j.ended >= j.started "

void store_put_reading(struct store *store, int64_t job, int side, const char *state)
{
    if (state)
        store_write(store, "REPLACE INTO readings VALUES (?,?,?)", "int", job, side, state);
    else
        store_write(store, "DELETE FROM readings WHERE job = ? AND side = ?", "in", job, side);
}

void store_live_readings(struct db *db,
                         void (*visit)(void *arg, const char *cluster, const char *id, int64_t job,
                                       int side, const char *state),
                         void *arg)
{
    sqlite3_stmt *row = db_query(db,
                                 "SELECT cluster, id, job, side, r.state FROM jobs "
                                 "CROSS JOIN readings r USING (job) WHERE live",
                                 "");
    while (db_step(db, row))
        visit(arg, column_text(row, 0), column_text(row, 1), sqlite3_column_int64(row, 2),
              sqlite3_column_int(row, 3), column_text(row, 4));
}

void store_put_run(struct store *store, const struct stored_run *run)
{
    store_write(store, "REPLACE INTO runs VALUES (?,?,?,?,?,?,?,?,?,?,?)", "iiniirrnnnt",
                KEY(&run->key), run->kind, run->started, run->typical, run->baseline, run->source,
                run->slow, run->healthy, run->nodes);
}

void store_drop_run(struct store *store, const struct run_key *key)
{
    store_write(store, "DELETE FROM runs" OF_RUN, "iin", KEY(key));
    store_write(store, "DELETE FROM steps" OF_RUN, "iin", KEY(key));
    store_write(store, "DELETE FROM tasks" OF_RUN, "iin", KEY(key));
}

static struct stored_run read_run(sqlite3_stmt *row)
{
    return (struct stored_run){
        .key = {sqlite3_column_int64(row, 0), sqlite3_column_int64(row, 1),
                sqlite3_column_int(row, 2)},
        .kind = sqlite3_column_int64(row, 3),
        .started = sqlite3_column_int64(row, 4),
        .typical = sqlite3_column_double(row, 5),
        .baseline = sqlite3_column_double(row, 6),
        .source = sqlite3_column_int(row, 7),
        .slow = sqlite3_column_int(row, 8),
        .healthy = sqlite3_column_int(row, 9),
    };
}

bool store_shown_run(struct db *db, int64_t job, struct stored_run *run)
{
    sqlite3_stmt *row = db_query(
        db, "SELECT " RUN_COLUMNS " FROM runs r WHERE job = ? ORDER BY attempt DESC, side DESC",
        "i", job);
    bool found = db_step(db, row);
    if (found)
        *run = read_run(row);
    return found;
}

static int64_t milliseconds(double seconds)
{
    return (int64_t)ceil(seconds * 1000 - 1e-6);
}

void store_put_steps(struct store *store, const struct run_key *key, const struct series *series,
                     size_t from)
{
    if (!from)
        store_write(store, "DELETE FROM steps" OF_RUN, "iin", KEY(key));
    for (size_t i = from; i < series->count; i++) {
        const struct step *step = &series->steps[i];
        store_write(store, "REPLACE INTO steps VALUES (?,?,?,?,?,?,?,?,?,?)", "iinirrriii",
                    KEY(key), (int64_t)i, step->number, step->count, step->seconds,
                    milliseconds(step->error), milliseconds(step->at), milliseconds(step->blur));
    }
}

void store_run_steps(struct db *db, const struct run_key *key, struct series *series)
{
    sqlite3_stmt *row = db_query(db,
                                 "SELECT number, count, seconds, error_ms / 1e3, at_ms / 1e3, "
                                 "blur_ms / 1e3 FROM steps" OF_RUN " ORDER BY seq",
                                 "iin", KEY(key));
    while (db_step(db, row))
        series_add(series,
                   &(struct step){sqlite3_column_double(row, 0), sqlite3_column_double(row, 1),
                                  sqlite3_column_double(row, 2), sqlite3_column_double(row, 3),
                                  sqlite3_column_double(row, 4), sqlite3_column_double(row, 5)});
}

void store_put_task(struct store *store, const struct run_key *key, int64_t seq, double seconds,
                    const char *nodes)
{
    store_write(store, "REPLACE INTO tasks VALUES (?,?,?,?,?,?)", "iinirt", KEY(key), seq, seconds,
                nodes);
}

void store_tasks(struct db *db, const struct run_key *key,
                 void (*visit)(void *arg, double seconds, const char *nodes), void *arg)
{
    sqlite3_stmt *row = db_query(db, "SELECT seconds, nodes FROM tasks" OF_RUN, "iin", KEY(key));
    while (db_step(db, row))
        visit(arg, sqlite3_column_double(row, 0), column_text(row, 1));
}

void store_put_fatal_line(struct store *store, int64_t job, const struct fatal_line *line)
{
    store_write(store,
                "INSERT OR IGNORE INTO fatal_lines SELECT ?1, ?2, ?3, ?4, ?5 WHERE "
                "(SELECT count(*) FROM fatal_lines WHERE job = ?1 AND attempt = ?2) < 20",
                "iiitt", job, line->attempt, line->time, line->file, line->line);
}

void store_fatal_lines(struct db *db, int64_t job,
                       void (*visit)(void *arg, const struct fatal_line *line), void *arg)
{
    sqlite3_stmt *row = db_query(
        db, "SELECT attempt, time, file, line FROM fatal_lines WHERE job = ? ORDER BY rowid", "i",
        job);
    while (db_step(db, row))
        visit(arg, &(struct fatal_line){sqlite3_column_int64(row, 0), sqlite3_column_int64(row, 1),
                                        column_text(row, 2), column_text(row, 3)});
}

size_t store_healthy_times(struct db *db, const struct likeness *like, int64_t job, double *times,
                           size_t most)
{
    sqlite3_stmt *row =
        like->kind
            ? db_query(db,
                       "SELECT r.typical FROM runs r CROSS JOIN jobs j USING (job, attempt) "
                       "WHERE" ALIKE "AND r.kind = ?6 AND r.healthy AND r.job <> ?5 AND "
                       "j.state = 6 GROUP BY r.job ORDER BY r.job DESC",
                       "tttiii", LIKE(like), job, like->kind)
            : db_query(db,
                       "SELECT j.ended - j.started FROM jobs j INDEXED BY jobs_alike WHERE" ALIKE
                       "AND" HAS_RUN "AND +j.state = 6 AND j.job < ?5 AND NOT " FOUND_SLOW
                       " ORDER BY j.job DESC",
                       "tttii", LIKE(like), job);
    size_t count = 0;
    while (count < most && db_step(db, row))
        times[count++] = sqlite3_column_double(row, 0);
    return count;
}

static void visit_peers(struct db *db, sqlite3_stmt *row, store_peer_visitor *visit, void *arg)
{
    while (db_step(db, row)) {
        struct peer peer = {
            .run = read_run(row),
            .cluster = column_text(row, 11),
            .id = column_text(row, 12),
            .user = column_text(row, 13),
            .name = column_text(row, 14),
            .queue = column_text(row, 15),
            .uid = sqlite3_column_int64(row, 16),
            .node_count = sqlite3_column_int64(row, 17),
            .state = sqlite3_column_int(row, 18),
        };
        peer.run.nodes = column_text(row, 10);
        visit(arg, &peer);
    }
}

void store_peers(struct db *db, const struct likeness *like, int most, store_peer_visitor *visit,
                 void *arg)
{
    for (int slow = 1; slow >= 0; slow--) {
        sqlite3_stmt *row =
            like->kind
                ? db_query(db,
                           "SELECT " RUN_COLUMNS PEER_COLUMNS " FROM jobs j INDEXED BY jobs_alike "
                           "CROSS JOIN runs r USING (job) WHERE" ALIKE "AND j.state >= 6 AND "
                           "r.kind = ?7 AND CASE WHEN ?5 THEN r.slow ELSE r.healthy AND "
                           "j.state = 6 AND r.attempt = j.attempt END "
                           "GROUP BY j.job ORDER BY j.job DESC LIMIT ?6",
                           "tttinni", LIKE(like), slow, most, like->kind)
                : db_query(db,
                           "SELECT " WHOLE_COLUMNS PEER_COLUMNS " FROM jobs j INDEXED BY "
                           "jobs_alike WHERE" ALIKE "AND" HAS_RUN "AND " FOUND_SLOW " = ?5 AND "
                           "(?5 OR j.state = 6) ORDER BY j.job DESC LIMIT ?6",
                           "tttinn", LIKE(like), slow, most);
        visit_peers(db, row, visit, arg);
    }
}

void store_judged_runs(struct db *db, int64_t since, store_peer_visitor *visit, void *arg)
{
    visit_peers(db,
                db_query(db,
                         "SELECT " RUN_COLUMNS PEER_COLUMNS " FROM runs r CROSS JOIN jobs j USING "
                         "(job) WHERE r.started >= ? AND r.side = (SELECT max(side) FROM runs "
                         "WHERE job = r.job AND attempt = r.attempt)",
                         "i", since),
                visit, arg);
    visit_peers(db,
                db_query(db,
                         "SELECT " WHOLE_COLUMNS PEER_COLUMNS " FROM (SELECT DISTINCT cluster, "
                         "user, name, node_count FROM jobs j WHERE " FOUND_SLOW " AND started >= ?1"
                         ") CROSS JOIN jobs j INDEXED BY jobs_alike USING (cluster, user, name, "
                         "node_count) WHERE" HAS_RUN
                         "AND j.started >= ?1 AND (j.state = 6 OR " FOUND_SLOW
                         ") AND j.job NOT IN (SELECT job FROM runs)",
                         "i", since),
                visit, arg);
}

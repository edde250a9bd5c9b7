#include "daemon/store/past.h"

#include "daemon/store/sql.h"

#include <stdlib.h>

#define NUMBER(column) sqlite3_column_int64(row, column)

void past_load(struct past *past, struct db *db)
{
    past->last_change = db_number(db, "SELECT max(seq) FROM changes");
    past->first_job = db_number(db, "SELECT min(job) FROM jobs");
    past->last_job = db_number(db, "SELECT max(job) FROM jobs");
    past->reason_count = db_number(db, "SELECT max(reason) FROM reasons") + 1;
    past->reasons = mem_alloc(past->reason_count * sizeof(*past->reasons));
    sqlite3_stmt *row = db_query(db, "SELECT reason, code FROM reasons WHERE reason > 0", "");
    while (db_step(db, row))
        past->reasons[NUMBER(0)] = mem_copy(column_text(row, 1));
}

void past_free(struct past *past)
{
    for (size_t i = 0; i < past->reason_count; i++)
        free(past->reasons[i]);
    free(past->reasons);
    free(past->steps);
}

void store_widen_cache(struct db *db, bool wide)
{
    db_script(db, wide ? "PRAGMA cache_size = -32768" : "PRAGMA cache_size = -2000");
}

void store_polls(struct db *db, int64_t since,
                 void (*visit)(void *arg, const char *cluster, const struct stored_poll *),
                 void *arg)
{
    sqlite3_stmt *row =
        db_query(db,
                 "SELECT cluster, clock, time, seq FROM polls WHERE poll > ifnull((SELECT poll "
                 "FROM polls WHERE time < ?1 AND ?1 > 0 ORDER BY poll DESC LIMIT 1), 0) "
                 "ORDER BY poll",
                 "i", since);
    while (db_step(db, row))
        visit(arg, column_text(row, 0), &(struct stored_poll){NUMBER(1), NUMBER(2), NUMBER(3)});
}

void store_job_numbers(struct db *db, int64_t since, void (*visit)(void *arg, int64_t job),
                       void *arg)
{
    sqlite3_stmt *row = db_query(db,
                                 "SELECT job FROM jobs WHERE live UNION ALL "
                                 "SELECT job FROM jobs WHERE NOT live AND closed >= ?",
                                 "i", since);
    while (db_step(db, row))
        visit(arg, NUMBER(0));
}

size_t store_steps(struct db *db, struct past *past, int64_t job)
{
    sqlite3_stmt *row =
        db_query(db,
                 "SELECT seq, time, clock, attempt, state, reason, verdict, expected_start "
                 "FROM changes WHERE job = ? AND seq <= ? ORDER BY seq",
                 "ii", job, past->last_change);
    size_t count = 0;
    while (db_step(db, row)) {
        if (count + 2 > past->room) {
            past->room = 2 * count + 16;
            past->steps = mem_resize(past->steps, past->room * sizeof(*past->steps));
        }
        size_t reason = NUMBER(5);
        const char *code = reason < past->reason_count ? past->reasons[reason] : nullptr;
        past->steps[count++] = (struct step){
            .seq = NUMBER(0),
            .time = NUMBER(1),
            .change = {.clock = NUMBER(2),
                       .attempt = NUMBER(3),
                       .state = NUMBER(4),
                       .reason = code ? code : "",
                       .verdict = NUMBER(6),
                       .expected_start = NUMBER(7)},
        };
    }
    return count;
}

bool store_first_step(struct db *db, const struct past *past, int64_t job, struct step *step)
{
    sqlite3_stmt *row = db_query(
        db, "SELECT seq, time, clock FROM changes WHERE job = ? AND seq <= ? ORDER BY seq LIMIT 1",
        "ii", job, past->last_change);
    if (!db_step(db, row))
        return false;
    *step = (struct step){.seq = NUMBER(0), .time = NUMBER(1), .change.clock = NUMBER(2)};
    return true;
}

void store_later_tasks(struct db *db, const struct stored_job *range, store_job_visitor *visit,
                       void *arg)
{
    sqlite3_stmt *row =
        db_query(db,
                 "SELECT job, state, attempt, started, ended, nodes FROM jobs WHERE group_id = ? "
                 "AND group_id <> '' AND job > ? AND family = ? AND task >= 0 ORDER BY job DESC",
                 "tii", range->facts.group, range->number, range->family);
    while (db_step(db, row)) {
        struct stored_job task = {.number = NUMBER(0),
                                  .facts = {.state = NUMBER(1),
                                            .attempt = NUMBER(2),
                                            .started = NUMBER(3),
                                            .ended = NUMBER(4),
                                            .nodes = column_text(row, 5)}};
        if (!visit(arg, &task))
            break;
    }
}

#include "tests/sim/audit.h"

#include "common/text.h"
#include "tests/sim/run.h"
#include "tests/sim/witness.h"

#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>

static sqlite3 *db;

static struct kill {
    int64_t seq;
    const struct part *part;
    unsigned tasks;
} *kills;
static size_t kill_count;

static sqlite3_stmt *prepare(sqlite3_stmt **kept, const char *sql)
{
    if (!db)
        sqlite3_open_v2(run.database, &db, SQLITE_OPEN_READONLY, nullptr);
    if (!*kept && sqlite3_prepare_v2(db, sql, -1, kept, nullptr) != SQLITE_OK) {
        fprintf(stderr, "%s: %s\n", sql, sqlite3_errmsg(db));
        abort();
    }
    return *kept;
}

/* A statement is reset after its last row, so that it holds no snapshot. */
static bool next_row(sqlite3_stmt *row)
{
    int status = sqlite3_step(row);
    if (status != SQLITE_ROW && sqlite3_reset(row) != SQLITE_OK)
        run_fault(&run.tally->bad_records, "-", "record: %s", sqlite3_errmsg(db));
    return status == SQLITE_ROW;
}

#define NUMBER(column) sqlite3_column_int64(row, column)
#define TEXT(column) ((const char *)sqlite3_column_text(row, column))

bool audit_intent(const struct job_facts *job, const char *action, struct intended *intended)
{
    static sqlite3_stmt *row;
    prepare(&row, "SELECT a.seq, a.tries, a.policy, a.rule FROM jobs j JOIN actions a USING (job) "
                  "WHERE j.id = ? AND j.workdir = ? AND a.outcome = 'sent' AND a.action = ? "
                  "AND a.evidence <> '' AND a.policy_values LIKE '%' || a.rule || '%'");
    sqlite3_bind_text(row, 1, job->id, -1, SQLITE_STATIC);
    sqlite3_bind_text(row, 2, job->workdir, -1, SQLITE_STATIC);
    sqlite3_bind_text(row, 3, action, -1, SQLITE_STATIC);
    int count = 0;
    for (; next_row(row); count++)
        *intended = (struct intended){NUMBER(0), NUMBER(1), text_index(TEXT(2), policy_names),
                                      text_index(TEXT(3), rule_names)};
    return count == 1;
}

void audit_killed(int64_t seq, const struct part *part, unsigned tasks)
{
    APPEND(kills, kill_count) = (struct kill){seq, part, tasks};
}

/* A job is lost only if it has truly gone, and either a look said so or its id is another's. */
static bool ended_so(const struct part *part, const struct part *record, enum job_state state)
{
    if (state != STATE_LOST)
        return part->endings >> state & 1;
    return !part->listed && !part->in_range &&
           ((record->dossier && record->dossier->denied) ||
            scheduler_holder(part->whole) != part->whole);
}

static void check_ending(const char *id, const char *workdir, const char *tasks,
                         enum job_state state)
{
    const struct part *record = scheduler_part(workdir, id);
    bool true_ending = record && (*tasks || ended_so(record, record, state));
    for (unsigned rest = record && *tasks ? scheduler_tasks(tasks) : 0; rest; rest &= rest - 1)
        true_ending &= ended_so(&record[__builtin_ctz(rest)], record, state);
    run.tally->endings++;
    run.tally->lost += state == STATE_LOST;
    if (!true_ending)
        run_fault(&run.tally->invented_endings, id, "ending: it did not end as %s",
                  state_names[state]);
}

void audit_endings(void)
{
    static sqlite3_stmt *changes, *job;
    static int64_t last;
    prepare(&changes, "SELECT seq, job, state FROM changes WHERE seq > ? AND state >= ?");
    prepare(&job, "SELECT id, workdir, tasks FROM jobs WHERE job = ? AND NOT dissolved");
    sqlite3_bind_int64(changes, 1, last);
    sqlite3_bind_int(changes, 2, STATE_COMPLETED);
    while (next_row(changes)) {
        last = sqlite3_column_int64(changes, 0);
        sqlite3_bind_int64(job, 1, sqlite3_column_int64(changes, 1));
        for (sqlite3_stmt *row = job; next_row(row);)
            check_ending(TEXT(0), TEXT(1), TEXT(2), sqlite3_column_int(changes, 2));
    }
}

/* Where the daemon has seen the job cancelled, the action must say that it was done. */
static void check_kill(const struct kill *kill)
{
    static sqlite3_stmt *row;
    prepare(&row, "SELECT id, outcome FROM actions WHERE seq = ?");
    sqlite3_bind_int64(row, 1, kill->seq);
    bool recorded = false;
    while (next_row(row)) {
        const char *open = strchr(TEXT(0), '[');
        char *tasks = open ? mem_printf("%.*s", (int)strcspn(open + 1, "]"), open + 1) : nullptr;
        recorded =
            tasks ? !(kill->tasks & ~scheduler_tasks(tasks)) : text_equal(TEXT(0), kill->part->id);
        free(tasks);
        if (witness_state(kill->part) == STATE_CANCELLED && !kill->tasks &&
            !text_equal(TEXT(1), "done"))
            run_fault(&run.tally->bad_records, kill->part->id,
                      "step 8: it was cancelled, and its action is %s", TEXT(1));
    }
    if (!recorded)
        run_fault(&run.tally->bad_records, kill->part->id, "record: its cancel has none");
}

/* A running job that is killed may well show as failed. */
static void check_done(void)
{
    static sqlite3_stmt *row;
    prepare(&row, "SELECT j.id, j.workdir, a.running FROM actions a JOIN jobs j USING (job) "
                  "WHERE a.outcome = 'done' AND a.action = 'cancel'");
    while (next_row(row)) {
        const struct part *part = scheduler_part(TEXT(1), TEXT(0));
        unsigned endings = 0;
        for (int i = 0; i < (part_is_range(part) ? part->whole->count : 1); i++)
            endings |= part[i].endings;
        if (!(endings >> STATE_CANCELLED & 1) && !(NUMBER(2) && endings >> STATE_FAILED & 1))
            run_fault(&run.tally->bad_records, TEXT(0),
                      "step 8: its action is done, and it was never cancelled");
    }
}

void audit_close(void)
{
    static sqlite3_stmt *row;
    audit_endings();
    for (size_t i = 0; i < kill_count; i++)
        check_kill(&kills[i]);
    check_done();
    prepare(&row, "SELECT id, 'step 8: its action was never settled' FROM actions "
                  "WHERE outcome = 'sent' UNION ALL "
                  "SELECT id, 'ending: it has none' FROM jobs WHERE closed = 0 UNION ALL "
                  "SELECT id, 'record: it is ' || outcome || ' twice' FROM actions WHERE tries = 0 "
                  "GROUP BY job, attempt, policy = 'watch', rule, outcome HAVING count(*) > 1");
    while (next_row(row))
        run_fault(&run.tally->bad_records, TEXT(0), "%s", TEXT(1));
}

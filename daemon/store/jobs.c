#include "daemon/store/jobs.h"

#include "daemon/store/numbers.h"
#include "daemon/store/sql.h"

/* These come first in the table. */
#define SEARCHED "job, cluster, id, user, uid, state, name, workdir, labels"

int64_t store_new_job(struct store *store)
{
    return ++store_numbers(store)->job;
}

void store_put_job(struct store *store, const struct stored_job *job)
{
    const struct job_facts *facts = &job->facts;
    store_write(store,
                "REPLACE INTO jobs VALUES (?,?,?,?,?,?,?,?,?, ?,?,?,?, ?,?,?,?,?, ?,?,?,?,?,?,"
                "?,?,?,?,?,?, ?,?,?, ?,?,?,?, ?,?,?,?,?,?)",
                "itttinttt"
                "inni"
                "tittt"
                "ittttt"
                "iiiiii"
                "ttt"
                "ttnt"
                "tttttn",
                job->number, job->cluster, facts->id, facts->user, facts->uid, facts->state,
                facts->name, facts->workdir, job->labels, job->closed, job->live, job->dissolved,
                job->family, facts->group, facts->task, facts->tasks, facts->leader,
                facts->protected, facts->attempt, facts->account, facts->queue, facts->qos,
                facts->native_state, facts->cancelled_by, facts->submitted, facts->started,
                facts->ended, facts->time_limit, facts->exit_code, facts->node_count, facts->nodes,
                facts->stdout_path, facts->stderr_path, job->why.reason, job->why.detail,
                job->why.verdict, job->why.evidence, job->watch, job->exempt, job->findings,
                job->docket, job->claim, job->claimed_running);
}

#define NUMBER sqlite3_column_int64(row, column++)
#define TEXT column_text(row, column++)

/* Reads the SEARCHED columns, and the others if the row has them. */
static void read_job(sqlite3_stmt *row, struct stored_job *job)
{
    struct job_facts *facts = &job->facts;
    int column = 0;
    job->number = NUMBER;
    job->cluster = TEXT;
    facts->id = TEXT;
    facts->user = TEXT;
    facts->uid = NUMBER;
    facts->state = NUMBER;
    facts->name = TEXT;
    facts->workdir = TEXT;
    job->labels = TEXT;
    if (sqlite3_column_count(row) == column)
        return;
    job->closed = NUMBER;
    job->live = NUMBER;
    job->dissolved = NUMBER;
    job->family = NUMBER;
    facts->group = TEXT;
    facts->task = NUMBER;
    facts->tasks = TEXT;
    facts->leader = TEXT;
    facts->protected = TEXT;
    facts->attempt = NUMBER;
    facts->account = TEXT;
    facts->queue = TEXT;
    facts->qos = TEXT;
    facts->native_state = TEXT;
    facts->cancelled_by = TEXT;
    facts->submitted = NUMBER;
    facts->started = NUMBER;
    facts->ended = NUMBER;
    facts->time_limit = NUMBER;
    facts->exit_code = NUMBER;
    facts->node_count = NUMBER;
    facts->nodes = TEXT;
    facts->stdout_path = TEXT;
    facts->stderr_path = TEXT;
    job->why.reason = TEXT;
    job->why.detail = TEXT;
    job->why.verdict = NUMBER;
    job->why.evidence = TEXT;
    job->watch = TEXT;
    job->exempt = TEXT;
    job->findings = TEXT;
    job->docket = TEXT;
    job->claim = TEXT;
    job->claimed_running = NUMBER;
}

/* False if the visitor stopped. */
static bool visit_rows(struct db *db, sqlite3_stmt *row, store_job_visitor *visit, void *arg)
{
    while (db_step(db, row)) {
        struct stored_job job = {};
        read_job(row, &job);
        if (!visit(arg, &job))
            return false;
    }
    return true;
}

void store_live_jobs(struct db *db, store_job_visitor *visit, void *arg)
{
    visit_rows(db, db_query(db, "SELECT * FROM jobs WHERE live ORDER BY job", ""), visit, arg);
}

void store_named_jobs(struct db *db, const char *name, store_job_visitor *visit, void *arg)
{
    /* Newest first, so the first family that each cluster shows is the one meant. */
    sqlite3_stmt *row = db_query(db,
                                 "SELECT * FROM jobs WHERE (id = ?1 OR group_id = ?1 AND group_id "
                                 "<> '') AND NOT dissolved ORDER BY cluster, family DESC, job",
                                 "t", name);
    struct buffer cluster = {};
    int64_t family = 0;
    while (db_step(db, row)) {
        struct stored_job job = {};
        read_job(row, &job);
        if (strcmp(job.cluster, buffer_text(&cluster)) != 0) {
            cluster.length = 0;
            buffer_puts(&cluster, job.cluster);
            family = job.family;
        }
        if (job.family == family && !visit(arg, &job))
            break;
    }
    buffer_free(&cluster);
}

static bool visit_number(struct db *db, int64_t number, store_job_visitor *visit, void *arg)
{
    return visit_rows(db, db_query(db, "SELECT * FROM jobs WHERE job = ?", "i", number), visit,
                      arg);
}

void store_numbered_job(struct db *db, int64_t number, store_job_visitor *visit, void *arg)
{
    visit_number(db, number, visit, arg);
}

void store_search_jobs(struct db *db, int64_t since, bool labelled, store_job_visitor *wanted,
                       store_job_visitor *visit, void *arg)
{
    const char *sql = "SELECT " SEARCHED " FROM jobs WHERE ?1 = 0 AND NOT dissolved "
                      "ORDER BY job DESC";
    if (labelled)
        sql = "SELECT " SEARCHED " FROM jobs WHERE labels IS NOT NULL AND NOT dissolved "
              "AND (closed = 0 OR closed >= ?1) ORDER BY job DESC";
    else if (since)
        sql = "SELECT " SEARCHED " FROM jobs WHERE NOT live AND closed >= ?1 AND NOT dissolved "
              "ORDER BY closed DESC";
    for (sqlite3_stmt *row = db_query(db, sql, "i", since); db_step(db, row);) {
        struct stored_job job = {};
        read_job(row, &job);
        if (wanted(arg, &job) && !visit_number(db, job.number, visit, arg))
            break;
    }
}

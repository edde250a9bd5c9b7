/* The jobs table. */
#pragma once

#include "common/job.h"
#include "daemon/store/store.h"

/* The columns are explained in schema/001-core.sql. The optional texts are nullptr where unset. */
struct stored_job {
    int64_t number, family, closed;
    const char *cluster;
    struct job_facts facts;
    struct job_why why;
    const char *watch, *labels, *exempt, *findings, *docket, *claim;
    bool live, dissolved, claimed_running;
};

/* The job and its text last for the call only. Return false to stop. */
typedef bool store_job_visitor(void *arg, const struct stored_job *job);

int64_t store_new_job(struct store *store);
void store_put_job(struct store *store, const struct stored_job *job);

/* Those that the daemon held in memory, oldest first. */
void store_live_jobs(struct db *db, store_job_visitor *visit, void *arg);
/* On each cluster, the newest job or group that `name` is the id of, oldest part first. */
void store_named_jobs(struct db *db, const char *name, store_job_visitor *visit, void *arg);
/* Those that had not ended before `since`, newest first. `wanted` comes first, and sees only the
 * cluster, user, uid, state, name, workdir and labels. */
void store_search_jobs(struct db *db, int64_t since, bool labelled, store_job_visitor *wanted,
                       store_job_visitor *visit, void *arg);
/* One job by its number, if it is there. */
void store_numbered_job(struct db *db, int64_t number, store_job_visitor *visit, void *arg);

/* The tables of schema/002-output.sql. What a visitor is handed lasts for the call only. */
#pragma once

#include "common/job.h"
#include "common/series.h"
#include "daemon/store/store.h"

struct run_key {
    int64_t job, attempt;
    int side;
};

/* nullptr removes it. */
void store_put_reading(struct store *store, int64_t job, int side, const char *state);
/* Those of the jobs that the daemon held in memory. */
void store_live_readings(struct db *db,
                         void (*visit)(void *arg, const char *cluster, const char *id, int64_t job,
                                       int side, const char *state),
                         void *arg);

struct stored_run {
    struct run_key key;
    int64_t kind, started;
    double typical, baseline;
    int source;
    bool slow, healthy;
    const char *nodes;
};

void store_put_run(struct store *store, const struct stored_run *run);
/* With its steps and tasks. */
void store_drop_run(struct store *store, const struct run_key *key);
/* The latest attempt that has steps: the watch's side, or else the site's. `nodes` is not set. */
bool store_shown_run(struct db *db, int64_t job, struct stored_run *run);

/* Writes the steps from index `from` on, in place of any that were there. */
void store_put_steps(struct store *store, const struct run_key *key, const struct series *series,
                     size_t from);
void store_run_steps(struct db *db, const struct run_key *key, struct series *series);

void store_put_task(struct store *store, const struct run_key *key, int64_t seq, double seconds,
                    const char *nodes);
void store_tasks(struct db *db, const struct run_key *key,
                 void (*visit)(void *arg, double seconds, const char *nodes), void *arg);

struct fatal_line {
    int64_t attempt, time;
    const char *file, *line;
};

void store_put_fatal_line(struct store *store, int64_t job, const struct fatal_line *line);
void store_fatal_lines(struct db *db, int64_t job,
                       void (*visit)(void *arg, const struct fatal_line *line), void *arg);

/* Which jobs are runs of the same thing. */
struct likeness {
    const char *cluster, *user, *name;
    int64_t node_count;
    int64_t kind; /* of a run whose steps are compared; 0 compares whole jobs' times */
};

/* The step times, or whole times, of the latest like jobs that completed and were healthy. Whole
 * jobs must be older than job number `job`, and runs only others. Returns how many it found. */
size_t store_healthy_times(struct db *db, const struct likeness *like, int64_t job, double *times,
                           size_t most);

/* A job that has run, as it is set beside others. */
struct peer {
    struct stored_run run; /* without steps: `side` is -1, and `typical` its whole time */
    const char *cluster, *id, *user, *name, *queue;
    int64_t uid, node_count;
    enum job_state state;
};

typedef void store_peer_visitor(void *arg, const struct peer *peer);

/* Like jobs that have ended, newest first: up to `most` slow ones, then as many healthy ones. */
void store_peers(struct db *db, const struct likeness *like, int most, store_peer_visitor *visit,
                 void *arg);
/* All that started since then and have steps, and all others that are like a slow one. */
void store_judged_runs(struct db *db, int64_t since, store_peer_visitor *visit, void *arg);

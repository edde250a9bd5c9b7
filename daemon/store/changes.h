/* The history of jobs, which is also the stream of events. */
#pragma once

#include "common/job.h"
#include "daemon/store/store.h"

struct stored_change {
    int64_t seq, job, time, clock, attempt;
    enum job_state state;
    enum verdict verdict;
    const char *reason;
    bool expected_start, quiet;
    /* Only in events. */
    const char *cluster, *id, *tasks, *user;
    int64_t uid;
};

/* The change and its text last for the call only. */
typedef void store_change_visitor(void *arg, const struct stored_change *change);

/* The store's one lasting copy of a reason code. */
const char *store_reason(struct store *store, const char *code);
/* Numbers the change. Its `reason` comes from store_reason. */
void store_put_change(struct store *store, const struct stored_change *change);

/* A job's last `limit` changes, oldest first; -1 gives all. Quiet ones are among them. */
void store_job_changes(struct db *db, int64_t job, int64_t limit, store_change_visitor *visit,
                       void *arg);
/* The copy that an action keeps. */
void store_action_changes(struct db *db, int64_t action, store_change_visitor *visit, void *arg);
/* The next `limit` changes after a number, quiet ones too. False if some have been pruned. */
bool store_events(struct db *db, int64_t after, int64_t limit, store_change_visitor *visit,
                  void *arg);

/* The record of actions, which is kept for good. */
#pragma once

#include "daemon/store/store.h"

/* The columns are explained in schema/001-core.sql. No text is nullptr. */
struct stored_action {
    int64_t seq, job, time, clock, attempt, uid, limit, elapsed, tries, settled;
    const char *cluster, *id, *group, *user, *name;
    const char *policy, *values, *rule, *action, *evidence, *outcome, *note;
    bool running, accepted, released;
};

/* The action and its text last for the call only. Return false to stop. */
typedef bool store_action_visitor(void *arg, const struct stored_action *action);

/* Writes it with a copy of its job's history, and returns its number: a new one if `seq` is 0. */
int64_t store_put_action(struct store *store, const struct stored_action *action);
void store_accept_action(struct store *store, int64_t seq);
void store_settle_action(struct store *store, int64_t seq, const char *outcome, const char *note,
                         int64_t time);
/* Takes a policy's actions after this value of the clock out of the breaker's count. */
void store_release_actions(struct store *store, const char *cluster, const char *policy,
                           int64_t clock);

/* These three go from the newest to the oldest. */
void store_job_actions(struct db *db, int64_t job, store_action_visitor *visit, void *arg);
/* Those on a job or a group of this id. */
void store_named_actions(struct db *db, const char *name, store_action_visitor *visit, void *arg);
/* `user` may be nullptr. */
void store_recent_actions(struct db *db, int64_t since, const char *user,
                          store_action_visitor *visit, void *arg);
/* Those sent to a cluster's scheduler after this value of its clock and not released, oldest first.
 */
void store_tried_actions(struct db *db, const char *cluster, int64_t clock,
                         void (*visit)(void *arg, const char *policy, int64_t family,
                                       int64_t clock),
                         void *arg);

/* The record of actions, and an intent's life from the moment it is written until it is settled.
 * A job has one open intent at most, and its tries under one rule share one row. */
#pragma once

#include "daemon/engine/docket.h"

enum { TRIES_MAX = 3 };

/* Records an outcome that sends nothing, once for each attempt, rule and outcome. Returns
 * whether this was the first time. */
bool intent_record(struct job *job, const struct ruling *ruling, enum outcome outcome,
                   const char *note);
/* Writes the intent. Nothing may be sent until the store has it on disk. */
void intent_open(struct job *job, const struct ruling *ruling, enum action_kind kind);
/* The scheduler took it. */
void intent_accept(struct job *job);
/* The plugin gave no word on it, so it may or may not have been sent. */
void intent_doubt(struct job *job, const char *fault);
void intent_close(struct job *job, enum outcome outcome, const char *note);
/* Closes an intent that was never sent; it does not count as a try. */
void intent_withdraw(struct job *job, enum outcome outcome, const char *note);

/* Settles the intent if the job's new record confirms or contradicts it. */
void intent_observe(struct job *job);
/* At each poll: fails an intent that has had its time. */
void intent_expire(struct job *job);
/* Counts a part of `job` that has been cancelled as cancelled by its open intent. */
void intent_extend(struct job *job, struct job *part);

static inline bool intent_is_open(const struct job *job)
{
    return job->docket && job->docket->intent.open;
}

/* Whether a cancel accounts for the job's leaving the list: it was accepted, and the job has been
 * watched ever since, and has not been seen to start. */
bool intent_explains_absence(const struct job *job);

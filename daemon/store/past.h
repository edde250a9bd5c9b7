/* Reads that go through history in bulk. A visitor's text lasts for the call only. */
#pragma once

#include "daemon/policy/clocks.h"
#include "daemon/store/jobs.h"

struct stored_poll {
    int64_t clock, time;
    int64_t seq; /* the last change before it */
};

/* A change as the clocks take it, with its number and its wall time. */
struct step {
    struct change change;
    int64_t seq, time;
};

/* What the database held at one moment. Later reads through it see no newer change. */
struct past {
    int64_t last_change, first_job, last_job;
    char **reasons; /* by number */
    size_t reason_count;
    struct step *steps; /* of the last store_steps */
    size_t room;
};

void past_load(struct past *past, struct db *db);
void past_free(struct past *past);

/* A job that changed a thousand times has its rows on a thousand pages, which the next job needs
 * too. This makes room for them, or gives it back. */
void store_widen_cache(struct db *db, bool wide);

/* The good polls since a wall time, oldest first. */
void store_polls(struct db *db, int64_t since,
                 void (*visit)(void *arg, const char *cluster, const struct stored_poll *),
                 void *arg);
/* The numbers of the jobs that had not ended before `since`, in no order. */
void store_job_numbers(struct db *db, int64_t since, void (*visit)(void *arg, int64_t job),
                       void *arg);
/* Reads a job's history into past->steps, with room for one more, and gives their number. */
size_t store_steps(struct db *db, struct past *past, int64_t job);
/* The number, clock and time of a job's first change. False if the past has none. */
bool store_first_step(struct db *db, const struct past *past, int64_t job, struct step *step);
/* The single tasks of a range's array that were first seen after it, newest first. The visitor
 * sees their number, state, attempt, started, ended and nodes. */
void store_later_tasks(struct db *db, const struct stored_job *range, store_job_visitor *visit,
                       void *arg);

/* All that the judgement asks of a cluster. lib*.c answer it through libslurm and rest*.c through
 * slurmrestd; each plugin links one of them. Calls that return int give -1 with a sentence. */
#pragma once

#include "plugins/sdk/plugin.h"
#include "plugins/slurm/sjob.h"

struct controller {
    const char *name, *release;
    const char *caller; /* the user that Slurm takes the plugin for */
    bool superuser;     /* it is known to be root or SlurmUser */
    bool private_jobs;  /* it is known that users see only their own jobs */
    bool atomic;        /* transport_kill_if works */
    bool asks_singly;   /* accounting takes one job id in a question */
    int retention;      /* MinJobAge; 0 if unknown, and INT_MAX for ever */
    int lookup_cost;    /* asking for one job costs as much as listing this many */
};

extern const char *const transport_options[];
int transport_hello(struct error *err);
/* Comes before every call below, and costs nothing while what it has is recent. nullptr on failure.
 */
const struct controller *transport_open(struct error *err);

enum { LOAD_SAME, LOAD_NEW, LOAD_DENIED };

/* Adds every job, or at least those of the configured users. LOAD_SAME needs `if_changed`. */
int transport_jobs(struct joblist *list, bool if_changed, struct error *err);
/* Adds the job and its other parts. An unknown id adds nothing. */
int transport_job(struct joblist *list, uint32_t id, struct error *err);
/* These fill site.h afresh, or give LOAD_SAME or LOAD_DENIED. */
int transport_nodes(bool if_changed, struct error *err);
int transport_layout(struct error *err);

struct pulse {
    int64_t now;            /* the controller's clock */
    int64_t backfill_began; /* of the pass in progress, or 0 */
    int64_t unrecorded;     /* messages that have not reached accounting yet */
};

int transport_pulse(struct pulse *pulse, struct error *err);

/* Slurm's error numbers, the same in every release. */
enum {
    CODE_UNANSWERED = -1,
    CODE_DENIED = 2002,
    CODE_NOT_YOURS = 2010,
    CODE_UNKNOWN_JOB = 2017,
    CODE_ENDED = 2021,
    CODE_NOT_PENDING = 2073,
    CODE_CRON = 2096,
    CODE_OTHER_STATE = 2172,
};

/* One record of the controller, and what came of acting on it: 0, or a code with its text. */
struct target {
    char *id; /* `15`, `15_3` or `15_[3-10]`, never empty */
    const struct sjob *job;
    int code;
    char *refusal; /* from malloc */
};

/* A code of 0 clears a refusal. */
static inline void target_refuse(struct target *target, int code, const char *text)
{
    target->code = code;
    mem_replace(&target->refusal, code ? text : nullptr);
}

/* Moves a pending job's begin time. A code does not prove that it stayed as it was. */
void transport_delay(struct target *target, int64_t until);
void transport_kill(struct target *target, int signal);
/* Signals, under one lock, those of one or more targets that are still in this state. */
void transport_kill_if(struct target *const *targets, size_t count, enum base_state state,
                       int signal);
/* Leaves a job that has ended alone. */
void transport_requeue(struct target *target);

enum question { ASK_JOBS, ASK_QOS, ASK_ASSOCIATIONS, ASK_USER };

/* Asks accounting about `subject`: job ids or accounts, joined by commas, or a user. Returns 1 and
 * an array of rows shaped as slurmrestd shapes them, or 0 if there is no accounting to ask. */
int transport_ask(enum question question, const char *subject, int64_t patience, json_t **rows,
                  struct error *err);

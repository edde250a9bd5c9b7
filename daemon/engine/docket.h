/* What has been recorded, warned of and tried against a job. It is saved with the job. */
#pragma once

#include "daemon/engine/cluster.h"

enum outcome {
    OUTCOME_REPORTED,
    OUTCOME_SENT,
    OUTCOME_DONE,
    OUTCOME_SPARED,
    OUTCOME_WITHHELD,
    OUTCOME_FAILED,
};
extern const char *const outcome_names[];

/* One rule of one side, in this attempt. */
struct slot {
    int recorded; /* a bit for each outcome */
    int tries;
    /* Values of the cluster's clock plus one, or 0 for never. */
    int64_t warned, delivered, signalled;
    /* The rest is not saved, so a restart asks for it again. */
    int64_t first_due, last_due; /* polls' numbers */
    int64_t released;            /* the breaker's approval holds under this engine->configs, or 0 */
    enum { UNPREPARED, PREPARING, PREPARED } preparation;
};

/* The last action that was meant for the scheduler. */
struct intent {
    int64_t seq, time, attempt; /* `seq` is 0 where there has been none */
    int slot;
    enum action_kind kind;
    bool open, accepted, running;
    bool hit; /* a task that left this range was cancelled */
    char *claim, *policy;
    /* Not saved. */
    bool unsure;         /* the plugin may have been cut short, and has not looked since */
    int64_t opened;      /* a poll's number, or 0 before the last restart */
    int64_t poll, clock; /* from when it has its time to be confirmed */
    char *fault;
};

struct docket {
    struct slot *slots[SLOT_COUNT];
    struct intent intent;
    bool requeued;
};

/* Makes the job's docket and the slot, if need be. */
struct slot *docket_slot(struct job *job, int slot);
/* A blank slot where there is none. */
const struct slot *docket_peek(const struct job *job, int slot);

/* Whether an admin has approved it past the breaker, under the present configuration. */
bool docket_is_released(const struct job *job, int slot);

/* These three accept nullptr. */
void docket_new_attempt(struct docket *docket);
char *docket_text(const struct docket *docket);
void docket_free(struct docket *docket);
void docket_load(struct job *job, const char *text);

/* Names a slot of a job, for a call that comes back later. The caller frees it. */
char *docket_receipt(const struct job *job, int slot);
/* The warning with this receipt has reached its reader. */
void docket_delivered(struct engine *engine, const char *receipt);
/* `before_action` has ended; the receipt was made when it started. */
void docket_prepared(struct engine *engine, const char *receipt);

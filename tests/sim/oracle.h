/* Holds each order against the steps of docs/policies.md, and each poll against what is owed. It
 * shares no code with the daemon's policies, and sees only what crosses the daemon's edge. */
#pragma once

#include "tests/sim/witness.h"

enum order { ORDER_CANCEL, ORDER_REQUEUE, ORDER_SIGNAL };
extern const char *const order_names[];

/* What admins have done. Set these through disk_set. */
struct brakes {
    int64_t paused_until; /* wall seconds */
    int64_t tripped[POLICY_COUNT];
};
extern struct brakes brakes;

struct mark *oracle_mark(const struct part *part, enum rule rule, bool of_watch);

/* A poll is on disk, and the daemon is about to judge it. */
void oracle_round(void);
/* The daemon has sent an order with this record. Returns the number of its action, or 0. */
int64_t oracle_order(struct part *part, const struct job_facts *asked, enum order order);
/* The daemon has recorded that it would have acted. */
void oracle_reported(const struct part *part, enum rule rule, bool of_watch);
/* The daemon has stopped, perhaps with intents on disk that it never sent. */
void oracle_stop(void);
/* An admin has reset the policy's breaker, which starts its hour anew. */
void oracle_reset(int policy);

/* A warning is on its way to the job's owner. `deliver` gets a copy of the receipt once it has
 * arrived, and again if the daemon has lost that news. */
void oracle_warned(struct mark *mark, const char *receipt);
void oracle_deliver(void (*deliver)(const char *receipt));

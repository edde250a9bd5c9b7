/* Which rules are due: a pure function, shared by polls, fresh looks, `why` and `replay`. */
#pragma once

#include "daemon/policy/clocks.h"
#include "daemon/policy/policy.h"

/* The site's rules and the owner's are judged apart, so that neither can change the other. */
enum side { SIDE_SITE, SIDE_WATCH, SIDE_COUNT };
enum { SLOT_COUNT = SIDE_COUNT * RULE_COUNT };

/* What one side's reading of a running job's output shows. Times are observed time. */
struct output_facts {
    const char *standstill; /* why the output rules stand still; nullptr while they run */
    int64_t fatal_for;      /* since the first fatal line; -1 if there was none */
    int64_t silent_for;     /* -1 while silence does not count */
    double slowdown;        /* the least of the last `slow_steps` steps over the baseline, or 0 */
    const char *fatal_evidence, *silence_evidence, *slowdown_evidence;
};

struct subject {
    const struct clocks *clocks;
    const struct outages *outages;
    int64_t now;
    const struct plan *plan;
    const struct policy *watch;                    /* may be nullptr */
    const struct output_facts *output[SIDE_COUNT]; /* each may be nullptr */
};

struct ruling {
    const struct policy *policy;
    enum key rule;
    enum side side;
    enum action_kind action;
    int64_t limit, elapsed; /* 0 for a rule that is not about time */
    bool counting;          /* its clock runs */
    bool due;
    const char *doubt;    /* why it may only be reported */
    const char *note;     /* why its clock stands, where that is not plain */
    const char *evidence; /* for an output rule */
};

static inline int ruling_slot(const struct ruling *ruling)
{
    return (int)ruling->side * RULE_COUNT + (int)ruling->rule;
}

static inline bool rule_is_pending(enum key rule)
{
    return rule <= KEY_MAX_PENDING;
}

/* Fills in every rule that is set for the job, the site's first, and returns their number. */
size_t rules_judge(const struct subject *subject, struct ruling rulings[SLOT_COUNT]);
struct overrides rules_overrides(const struct plan *plan, const struct policy *watch);

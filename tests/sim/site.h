/* The site's policies, drawn by chance. The daemon gets them as YAML, and the oracle reads them
 * here, by the manual's words and with none of the daemon's code. */
#pragma once

#include "tests/sim/scheduler.h"

enum rule { MAX_DOOMED, MAX_BLOCKED, MAX_TRANSIENT, MAX_PENDING, MAX_SILENCE, CANCEL_NOW, RULES };
extern const char *const rule_names[];

enum { POLICY_COUNT = 4, THE_WATCH = POLICY_COUNT };
extern const char *const policy_names[];

/* One rule as it stands for one job. */
struct decree {
    int64_t limit; /* 0 if it is not set */
    int64_t warn_before;
    int policy;
    bool acts; /* otherwise it may only be reported */
    bool requeues;
    int64_t signal_delay; /* 0 if no signal comes first */
};

/* Draws some policies anew, and gives the whole file, for the caller to free. */
char *site_revise(void);
struct decree site_decree(const struct part *part, enum rule rule, bool of_watch);
/* The verdict that the rules go by. */
enum verdict site_verdict(const struct part *part, enum wait wait);
int site_max_actions(int policy);

/* What stands between a rule that is due and its action. */
#pragma once

#include "daemon/engine/cluster.h"

/* In the order in which they are asked. */
enum gate {
    GATE_REPORT,   /* it may only be reported */
    GATE_WITHHELD, /* a pause, an exemption, or a requeue that is used up */
    GATE_BUSY,     /* an action is under way, or has had all its tries */
    GATE_BREAKER,
    GATE_WAITING, /* for a warning, a command or a signal's delay */
    GATE_OPEN,
};

/* Unless it is open, `note` completes "Nothing is done, since ...". */
enum gate gate_check(const struct job *job, const struct ruling *ruling, struct error *note);
/* The same for a job whose intent is open, just before it is sent. It reads neither docket
 * nor breaker, and so serves `replay` too. */
enum gate gate_recheck(const struct job *job, const struct ruling *ruling, struct error *note);

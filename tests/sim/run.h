/* One seed's run: what kind of site it is, and what has been counted. */
#pragma once

#include "common/mem.h"
#include "tests/sim/machine.h"

constexpr int64_t POLL = 30 * SECOND;
constexpr int64_t DELIVERY_MAX = 2 * MINUTE; /* of a warning */

// clang-format off
#define TALLIES(X) \
    X(jobs) X(polls) X(cancels) X(false_cancels) X(missed) X(invented_endings) X(bad_records) \
    X(watch_cancels) X(range_cancels) X(het_cancels) X(warned_cancels) X(released_cancels) \
    X(retries) X(our_requeues) X(signals) X(spared) X(reported) X(withheld) X(trips) \
    X(endings) X(lost) X(requeues) X(recycled_ids) X(mass_outages) X(failed_polls) X(crashes) \
    X(restarts) X(reloads) X(clock_steps) X(disk_faults) X(pauses) X(exemptions) X(watches)
// clang-format on

#define TALLY_FIELD(name) int64_t name;
struct tally_sheet {
    TALLIES(TALLY_FIELD)
};

struct run {
    uint64_t seed;
    const char *database;
    struct tally_sheet *tally; /* of all seeds so far */
    const char *traced;        /* the id whose lines are printed, or nullptr */
    int faults;

    bool counts_attempts; /* as Slurm does; otherwise the daemon must */
    bool has_accounting;
    bool forgets_cancelled; /* a cancelled job leaves the queue at once */
    int64_t retention;

    bool stormy;
    int64_t scheduler_down_until, accounting_down_until;
    /* All that happened before this time has had several undisturbed polls since. */
    int64_t settled;
};
extern struct run run;

/* Reports a broken promise with its seed, and counts it. The run goes on. */
PRINTF(3, 4) void run_fault(int64_t *count, const char *id, const char *format, ...);
/* Prints a line if it names the traced id, or if `what` is "=". */
void run_trace(const char *what, const char *line, size_t length);

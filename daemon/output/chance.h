/* How likely a node is to be in so many slow trials, if it was dealt its trials at random from
 * each stratum: the exact Cochran-Mantel-Haenszel test. */
#pragma once

#include <stddef.h>

struct draw {
    size_t total, slow; /* trials in the stratum */
    size_t drawn;       /* those that the node was in */
};

double draws_expected(const struct draw *draws, size_t count);
/* The natural logarithm of the chance of `slow` or more, and a cheap upper bound on it. */
double draws_log_chance(const struct draw *draws, size_t count, size_t slow);
double draws_log_bound(const struct draw *draws, size_t count, size_t slow);
/* About the least that the logarithm could be, were every drawn trial slow. */
double draws_log_least(const struct draw *draws, size_t count);

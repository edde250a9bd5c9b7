#include "daemon/output/chance.h"

#include "common/mem.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

/* The exact sum takes the square of the number drawn. */
enum { EXACT_MAX = 1000 };

static size_t all_drawn(const struct draw *draws, size_t count)
{
    size_t drawn = 0;
    for (size_t i = 0; i < count; i++)
        drawn += draws[i].drawn;
    return drawn;
}

double draws_expected(const struct draw *draws, size_t count)
{
    double expected = 0;
    for (size_t i = 0; i < count; i++)
        expected += (double)draws[i].drawn * draws[i].slow / draws[i].total;
    return expected;
}

/* Hoeffding's bound, which holds for draws without replacement too. */
double draws_log_bound(const struct draw *draws, size_t count, size_t slow)
{
    double drawn = all_drawn(draws, count), expected = draws_expected(draws, count);
    if (slow <= expected + 1e-9)
        return 0;
    double fast = drawn - slow;
    return -(slow * log(slow / expected) + (fast > 0 ? fast * log(fast / (drawn - expected)) : 0));
}

double draws_log_least(const struct draw *draws, size_t count)
{
    double sum = 0;
    for (const struct draw *draw = draws; draw < draws + count; draw++)
        if (draw->drawn < draw->total)
            sum += draw->drawn * log((double)MAX(draw->slow, draw->drawn) / draw->total);
    return sum;
}

static double log_choose(size_t n, size_t k)
{
    int sign;
    return lgamma_r(n + 1.0, &sign) - lgamma_r(k + 1.0, &sign) - lgamma_r(n - k + 1.0, &sign);
}

double draws_log_chance(const struct draw *draws, size_t count, size_t slow)
{
    size_t drawn = all_drawn(draws, count), top = 0;
    if (drawn > EXACT_MAX)
        return draws_log_bound(draws, count, slow);
    double *chances = mem_alloc((drawn + 1) * sizeof(*chances));
    chances[0] = 1;
    for (const struct draw *draw = draws; draw < draws + count; draw++) {
        double *next = mem_alloc((drawn + 1) * sizeof(*next));
        size_t fast = draw->total - draw->slow, most = MIN(draw->drawn, draw->slow);
        for (size_t k = draw->drawn - MIN(draw->drawn, fast); k <= most; k++) {
            double chance = exp(log_choose(draw->slow, k) + log_choose(fast, draw->drawn - k) -
                                log_choose(draw->total, draw->drawn));
            for (size_t i = 0; i <= top; i++)
                next[i + k] += chances[i] * chance;
        }
        top += most;
        free(chances);
        chances = next;
    }
    double tail = 0;
    for (size_t i = slow; i <= top; i++)
        tail += chances[i];
    free(chances);
    return tail > DBL_MIN ? log(tail) : draws_log_bound(draws, count, slow);
}

#include "daemon/insight/margin.h"

#include "common/duration.h"

#include <math.h>
#include <sys/param.h>

/* How many episodes may be expected to pass the limit in as long a time again. */
constexpr double RISK = 0.001;

void margin_add(struct margin *margin, int64_t ended, int64_t length)
{
    struct episode *top = margin->top, added = {ended / HOUR, length};
    size_t at = 0;
    if (margin->count == COUNT(margin->top) && length <= top[margin->count - 1].length)
        return;
    while (at < margin->count && top[at].hour != added.hour)
        at++;
    if (at < margin->count && length <= top[at].length)
        return;
    if (at == COUNT(margin->top))
        at--;
    else if (at == margin->count)
        margin->count++;
    for (; at > 0 && top[at - 1].length < length; at--)
        top[at] = top[at - 1];
    top[at] = added;
}

static int64_t round_up(int64_t limit)
{
    static const int minutes[] = {1,   2,   5,   10,  15,  20,  30,   45,   60,  90,
                                  120, 180, 240, 360, 480, 720, 1080, 1440, 2160};
    for (size_t i = 0; i < COUNT(minutes); i++)
        if (limit <= minutes[i] * MINUTE)
            return minutes[i] * MINUTE;
    return (limit + DAY - 1) / DAY * DAY;
}

/* Peaks over a threshold: what the k longest episodes exceed the next one by is taken to be
 * exponential, with a mean that is known only from those k. If their excesses sum to S, another
 * exceeds y with the chance (1 + y/S)^-k, and k more are to be expected. */
int64_t margin_limit(const struct margin *margin)
{
    size_t peaks = MIN(margin->count, MARGIN_EPISODES);
    if (!peaks)
        return 0;
    double threshold = margin->count > peaks ? (double)margin->top[peaks].length : 0, sum = 0;
    for (size_t i = 0; i < peaks; i++)
        sum += (double)margin->top[i].length - threshold;
    double tail = threshold + sum * (pow((double)peaks / RISK, 1 / (double)peaks) - 1);
    return round_up((int64_t)fmin(fmax(tail, 2 * (double)margin->top->length), DURATION_MAX));
}

#include "daemon/base/loop.h"

static struct event_base *base;

struct event_base *loop_base(void)
{
    if (!base)
        base = event_base_new();
    return base;
}

void loop_free(void)
{
    if (base)
        event_base_free(base);
    base = nullptr;
}

struct timeval loop_interval(int64_t milliseconds)
{
    return (struct timeval){milliseconds / 1000, milliseconds % 1000 * 1000};
}

void loop_after(struct event *timer, int64_t milliseconds)
{
    struct timeval delay = loop_interval(milliseconds > 0 ? milliseconds : 0);
    event_add(timer, &delay);
}

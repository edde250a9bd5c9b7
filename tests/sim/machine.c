#include "tests/sim/machine.h"

#include "daemon/engine/outside.h"

static int64_t now = HOUR, wall_error;
static uint64_t state;
static struct timer **timers;
static size_t timer_count;

int64_t machine_now(void)
{
    return now;
}

int64_t machine_wall(void)
{
    return machine_true_time() + wall_error;
}

int64_t machine_true_time(void)
{
    return 1700000000 * SECOND + now;
}

int64_t outside_monotonic(void)
{
    return machine_now();
}

int64_t outside_wall(void)
{
    return machine_wall();
}

void machine_set_wall_error(int64_t error)
{
    wall_error = error;
}

void timer_after(struct timer *timer, int64_t delay)
{
    if (!timer->known)
        APPEND(timers, timer_count) = timer;
    *timer = (struct timer){timer->fire, now + delay, true, true};
}

bool machine_turn(void)
{
    struct timer *first = nullptr;
    for (size_t i = 0; i < timer_count; i++)
        if (timers[i]->set && (!first || timers[i]->at < first->at))
            first = timers[i];
    if (!first)
        return false;
    now = first->at;
    first->set = false;
    first->fire();
    return true;
}

void chance_seed(uint64_t seed)
{
    state = seed * UINT64_C(0xd1342543de82ef95);
}

/* SplitMix64: a seed must mean the same with every C library. */
int64_t chance_between(int64_t least, int64_t most)
{
    uint64_t bits = state += UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    return least + (int64_t)((bits ^ bits >> 31) % (uint64_t)(most - least + 1));
}

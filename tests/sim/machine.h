/* Virtual time and seeded chance. Nothing else decides the course of a run. */
#pragma once

#include "common/duration.h"

/* Start with {.fire = function}, in static storage. */
struct timer {
    void (*fire)(void);
    int64_t at;
    bool set, known;
};

void timer_after(struct timer *timer, int64_t delay);
/* Moves time on to the earliest timer, and fires it. False if none is set. */
bool machine_turn(void);
/* The daemon's wall clock jumps to being this far ahead; no other clock does. */
void machine_set_wall_error(int64_t error);

void chance_seed(uint64_t seed);
/* Both ends included. */
int64_t chance_between(int64_t least, int64_t most);

static inline int chance_below(size_t count)
{
    return (int)chance_between(0, (int64_t)count - 1);
}

static inline bool one_in(int count)
{
    return chance_below(count) == 0;
}

/* The daemon's monotonic and wall clocks, and the scheduler's. */
int64_t machine_now(void);
int64_t machine_wall(void);
int64_t machine_true_time(void);

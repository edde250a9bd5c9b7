/* Durations are milliseconds. */
#pragma once

#include "common/error.h"

#include <stdint.h>

constexpr int64_t SECOND = 1000;
constexpr int64_t MINUTE = 60 * SECOND;
constexpr int64_t HOUR = 60 * MINUTE;
constexpr int64_t DAY = 24 * HOUR;
constexpr int64_t DURATION_MAX = 36500 * DAY;

/* Reads `90s`, `1h30m`, `1.5 hours` or `[D-]HH:MM:SS`. A bare number is refused. */
int duration_parse(const char *text, int64_t *duration, struct error *err);

struct duration_text {
    char text[48];
};

/* The two largest units, as in `1h30m`: printf("%s", duration_text(d).text). */
struct duration_text duration_text(int64_t duration);

/* A clock that never steps, and that runs on while the machine sleeps. */
int64_t monotonic_now(void);
/* Milliseconds since the epoch. */
int64_t wall_now(void);

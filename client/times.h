/* Moments as people write and read them, in local time. All are epoch seconds. */
#pragma once

#include "common/error.h"

#include <stdint.h>

/* Reads a moment no later than `now`: a duration before it, a date, a time of day, or both. */
int time_parse(const char *text, int64_t now, int64_t *moment, struct error *err);

struct time_text {
    char text[48];
};

/* As in `2024-03-09 14:05:00`, or "" for 0. */
struct time_text time_text(int64_t moment);

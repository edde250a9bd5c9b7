/* What the commands that go through history share. */
#pragma once

#include <jansson.h>

/* clang-format off */
#define FILTER_QUEUE FILTER("queue", "NAMES", "only the jobs of these queues")
/* clang-format on */

/* Says which stretch of each cluster's history, and whose jobs, a reply covers. */
void window_say(const json_t *reply);

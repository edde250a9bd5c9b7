/* The process's one event loop. */
#pragma once

#include <event2/event.h>
#include <stdint.h>

struct event_base *loop_base(void);
/* Call last, if at all. */
void loop_free(void);

struct timeval loop_interval(int64_t milliseconds);
/* (Re)starts a timer. */
void loop_after(struct event *timer, int64_t milliseconds);

/* One try at sending what a queue holds, as one message. */
#pragma once

#include "daemon/notify/queue.h"

/* Takes the notices up to `seq`, and drops them from the queue once they are delivered. `landed`
 * comes later, when the flight is no more. With neither `sent` nor `error`, nothing was left to
 * say. */
struct flight *flight_start(struct engine *engine, struct queue *queue, int64_t seq,
                            void (*landed)(struct queue *queue, bool sent, const char *error));
/* There will be no further call, and the notices stay. Accepts nullptr. */
void flight_abandon(struct flight *flight);

/* The configured channel that may carry this queue, or nullptr. */
const struct channel *flight_channel(const struct engine *engine, const struct queue *queue);

/* Asks the store what is usual for a job, off the loop. */
#pragma once

#include "daemon/output/stream.h"

/* Queues the question, and sets the state to asked: about the steps of one of the job's streams,
 * or with a nullptr `stream` about its whole time. */
void usual_ask(struct job *job, struct stream *stream, const struct wants *wants);
/* Sends the questions. Each answer is put in its place later, if that is still there. */
void usual_send(struct store *store);
/* Call before the store is closed. */
void usual_stop(void);

/* Requests that may take long. On a terminal, a line on stderr shows how far the daemon is. */
#pragma once

#include "client/api.h"

/* Sends GET, or POST with a body, which it takes over, to `path` with the call's `query` flags.
 * Hands over the reply in pieces, and gives 0 or an exit status. A fault that comes before the
 * daemon has begun to answer ends the process. */
int progress_stream(struct call *call, const char *path, json_t *body, const char *doing,
                    void (*take)(void *context, const char *bytes, size_t length), void *context,
                    struct error *err);
/* For a reply in JSON, which the caller frees. Any fault ends the process. With --json it is
 * printed instead, and nullptr is given. */
json_t *progress_ask(struct call *call, const char *path, json_t *body, const char *doing);

/* As ticker_show, with a percentage. */
void progress_show(const char *doing, double share);

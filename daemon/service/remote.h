/* Names the caller of a request that came over TCP; docs/remote.md has the format. */
#pragma once

#include "daemon/api/request.h"

struct remote *remote_new(void);
/* Close the connections first. Accepts nullptr. */
void remote_free(struct remote *remote);

/* Ends the request, or later calls `accepted`, with its client still there. */
void remote_authenticate(struct remote *remote, struct request *request,
                         void (*accepted)(struct request *request, int64_t uid));

/* Makes a credential and decodes it again. `socket` may be nullptr; `done` comes later. */
void remote_try_munge(struct remote *remote, const char *socket,
                      void (*done)(void *arg, const char *error), void *arg);

/* The way to the daemon. Once one has answered, no other is tried: a user's own daemon that is
 * restarting must not be mistaken for the system's, which has none of its watches. */
#pragma once

#include "client/call.h"
#include "common/error.h"

#include <sys/types.h>

#define DEFAULT_PORT "7743"
#define DEFAULT_ACCOUNT "qwarden"

struct route;

/* Ends the process if the call names the daemon wrongly. */
struct route *route_create(const struct call *call);
void route_destroy(struct route *route);

/* A connected socket, or -1. */
int route_connect(struct route *route, struct error *err);
/* The place that answered, or nullptr if none has yet. */
const char *route_name(const struct route *route);
/* Whether the daemon is reached by TCP, and if so the account that it runs as. */
bool route_is_remote(const struct route *route, uid_t *daemon_uid);

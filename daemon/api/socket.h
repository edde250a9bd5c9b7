/* The daemon's listening sockets. */
#pragma once

#include "daemon/config/config.h"

/* Returns a listening descriptor, or -1. It replaces a dead socket, and nothing else. */
int socket_listen(const char *path, bool for_everyone, struct error *err);
/* The same over TCP. */
int socket_listen_tcp(const struct listener *listener, struct error *err);

/* The daemon's Unix socket. */
#pragma once

#include "common/error.h"

#include <stdbool.h>

/* Returns a listening descriptor, or -1. It replaces a dead socket, and nothing else. */
int socket_listen(const char *path, bool for_everyone, struct error *err);

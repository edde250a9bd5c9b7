/* The daemon's life around its engine: what daemon/warden.c and daemon/link.c do in earnest. */
#pragma once

#include "tests/sim/scheduler.h"

/* The one cluster, or nullptr while the daemon is down. */
struct cluster *host_cluster(void);

void host_start(void);
void host_stop(bool crash);
void host_reload(void);

/* False if the daemon has killed the plugin for it, which it must do only if it is `bad`. */
bool host_line(const char *line, size_t length, bool bad);
void host_lose_plugin(void);

/* The configuration, and the time left for the request being served. */
#pragma once

#include "plugins/sdk/plugin.h"

void call_configure(const struct plugin_config *config);
const struct plugin_config *call_config(void);
void call_begin(void);
/* Milliseconds in which to finish, with a margin before the daemon's deadline; may be negative. */
int64_t call_left(void);

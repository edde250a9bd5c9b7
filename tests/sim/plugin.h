/* The scheduler's plugin, which speaks the protocol's lines and goes wrong in a storm. */
#pragma once

#include "tests/sim/scheduler.h"

/* Takes a request. Its answer goes to host_line later, or its end to host_lose_plugin. */
void plugin_ask(const char *request);
/* Kills it. A cancel that it has been given may still go through. */
void plugin_kill(void);

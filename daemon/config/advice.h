/* What is allowed in a configuration, and yet is unlikely to be what its author meant. */
#pragma once

#include "daemon/config/config.h"

/* Calls `tell` with each finding and its remedy. Both last for the call only. */
void config_advise(const struct config *config,
                   void (*tell)(void *arg, const char *text, const char *remedy), void *arg);

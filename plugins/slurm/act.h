/* The protocol's cancel, requeue and signal. */
#pragma once

#include "plugins/sdk/plugin.h"

int act_on_jobs(enum plugin_act act, const char *signal, const struct job_ref *refs, size_t count,
                struct error *err);

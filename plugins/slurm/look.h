/* The protocol's look: the controller first, then accounting for what it has forgotten. */
#pragma once

#include "plugins/sdk/plugin.h"

int look_jobs(const struct job_ref *refs, size_t count, struct error *err);

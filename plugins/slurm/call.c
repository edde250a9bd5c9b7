#include "plugins/slurm/call.h"

#include "common/duration.h"

static const struct plugin_config *configured;
static int64_t deadline;

void call_configure(const struct plugin_config *config)
{
    configured = config;
}

const struct plugin_config *call_config(void)
{
    return configured;
}

void call_begin(void)
{
    deadline = monotonic_now() + configured->timeout * SECOND * 9 / 10;
}

int64_t call_left(void)
{
    return deadline - monotonic_now();
}

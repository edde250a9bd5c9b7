/* Both Slurm plugins; transport.h is all that differs. */
#include "plugins/slurm/act.h"
#include "plugins/slurm/call.h"
#include "plugins/slurm/check.h"
#include "plugins/slurm/look.h"
#include "plugins/slurm/queue.h"
#include "plugins/slurm/reasons.h"

static int serve_hello(const struct plugin_config *config, struct error *err)
{
    call_configure(config);
    reasons_init(plugin_reason);
    return transport_hello(err);
}

static int serve_poll(bool full, struct error *err)
{
    call_begin();
    return queue_poll(full, err);
}

static int serve_look(const struct job_ref *jobs, size_t count, struct error *err)
{
    call_begin();
    return look_jobs(jobs, count, err);
}

static int serve_act(enum plugin_act act, const char *signal, const struct job_ref *jobs,
                     size_t count, struct error *err)
{
    call_begin();
    return act_on_jobs(act, signal, jobs, count, err);
}

static int serve_check(int poll_seconds, struct error *err)
{
    call_begin();
    return check_cluster(poll_seconds, err);
}

int main(void)
{
    return plugin_main(&(struct plugin){.options = transport_options,
                                        .hello = serve_hello,
                                        .poll = serve_poll,
                                        .look = serve_look,
                                        .act = serve_act,
                                        .check = serve_check});
}

#include "plugins/slurm/queue.h"

#include "common/duration.h"
#include "plugins/slurm/accounting.h"
#include "plugins/slurm/cancels.h"
#include "plugins/slurm/judge.h"
#include "plugins/slurm/record.h"
#include "plugins/slurm/site.h"

/* Slurm changes some reasons without noting a change, so "no change" is believed only for a while,
 * and only where it saves something. */
constexpr int64_t TRUST_FOR = MINUTE;
enum { TRUST_FROM = 1000 };

static struct joblist list;
static size_t listed;
static int64_t trusted_until;

void queue_distrust(void)
{
    trusted_until = 0;
}

size_t queue_size(void)
{
    return listed;
}

static int send_jobs(const struct controller *controller, int64_t began, struct error *err)
{
    const struct job_why *whys = judge_jobs(&list, controller, false, err);
    if (!whys)
        return -1;
    bool settled = cancels_follow(&list, controller, began);
    for (size_t i = 0; i < list.count; i++) {
        struct job_facts facts = record_facts(&list.jobs[i]);
        plugin_job(&facts, &whys[i]);
    }
    listed = list.count;
    trusted_until = settled && listed >= TRUST_FROM ? began + TRUST_FOR : 0;
    return 0;
}

int queue_poll(bool full, struct error *err)
{
    const struct controller *controller = transport_open(err);
    int64_t began = monotonic_now(), trust = trusted_until;
    queue_distrust();
    site_begin(false);
    int changed = controller ? judge_recheck(err) : -1;
    if (changed < 0)
        return -1;
    int status = transport_jobs(&list, !full && !changed && began < trust, err);
    if (status == LOAD_SAME) {
        plugin_unchanged();
        trusted_until = trust;
    } else if (status == LOAD_NEW) {
        status = send_jobs(controller, began, err);
    }
    joblist_clear(&list);
    if (status < 0)
        return -1;
    accounting_probe(controller->caller);
    plugin_cluster_name(controller->name);
    plugin_warning(accounting_warning() ? accounting_warning() : site_warning());
    return 0;
}

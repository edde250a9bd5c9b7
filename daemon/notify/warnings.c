#include "daemon/notify/warnings.h"

#include "common/text.h"
#include "daemon/engine/docket.h"
#include "daemon/engine/table.h"

static void retract(struct job *job, int slot)
{
    if (!docket_peek(job, slot)->warned || docket_peek(job, slot)->delivered)
        return;
    docket_slot(job, slot)->warned = 0;
    job_save(job);
}

static bool is_receipt_of(const struct job *job, int slot, const char *receipt)
{
    char *own = docket_peek(job, slot)->warned ? docket_receipt(job, slot) : nullptr;
    bool same = own && text_equal(own, receipt);
    free(own);
    return same;
}

const struct job *warning_stands(struct engine *engine, const struct stored_notice *warning,
                                 const char *reader)
{
    struct job *job =
        table_numbered(engine_cluster(engine, warning->cluster), warning->id, warning->job);
    for (int slot = 0; job && !job->closed && slot < SLOT_COUNT; slot++) {
        if (!is_receipt_of(job, slot, warning->receipt))
            continue;
        if (!*reader || text_equal(reader, job->facts->user))
            return job;
        retract(job, slot);
    }
    return nullptr;
}

void warnings_retract(struct engine *engine)
{
    struct job *job;
    for (struct cluster *cluster = engine->clusters; cluster; cluster = cluster->next)
        JOBS_EACH (job, cluster)
            for (int slot = 0; job->docket && slot < SLOT_COUNT; slot++)
                retract(job, slot);
}

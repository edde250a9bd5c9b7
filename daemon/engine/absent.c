#include "daemon/engine/absent.h"

#include "common/duration.h"
#include "daemon/engine/intent.h"
#include "daemon/engine/table.h"
#include "daemon/engine/update.h"

enum { LOST_AFTER_POLLS = 5, LOST_AFTER_DENIALS = 2, RETIRE_AFTER_POLLS = 10 };
/* How long accounting may stay out before a job's outcome is given up. */
constexpr int64_t UNSURE_MAX = DAY;
/* A lost job may yet come back, and is then the same job. */
constexpr int64_t LOST_KEPT = HOUR;

static int64_t polls_absent(const struct job *job)
{
    return job->cluster->polls - job->absence->poll + 1;
}

bool absent_wants_look(struct job *job)
{
    struct absence *absence = job->absence;
    if (job->closed || job->cluster->polls < absence->next_look)
        return false;
    absence->next_look = job->cluster->polls + (polls_absent(job) < LOST_AFTER_POLLS ? 2 : 4);
    return true;
}

void absent_not_found(struct job *job, bool denied, const char *text)
{
    if (!job->absence || job->closed)
        return;
    int64_t gone_for = job->cluster->clock - job->absence->clock;
    job->absence->denials += denied;
    if (!cluster_polls_for(job->cluster, job->facts)) {
        update_state(job, STATE_UNKNOWN, "Its owner is no longer among the cluster's users.");
        update_close(job);
    } else if (denied && intent_explains_absence(job)) {
        update_state(job, STATE_CANCELLED, "It left the queue once the cancel was accepted.");
    } else if (polls_absent(job) >= LOST_AFTER_POLLS) {
        bool lost = denied ? job->absence->denials >= LOST_AFTER_DENIALS &&
                                 gone_for >= job->cluster->config->lag
                           : gone_for >= UNSURE_MAX;
        update_state(job, lost ? STATE_LOST : STATE_UNKNOWN,
                     text && *text ? text : "The scheduler no longer lists it.");
    }
}

static bool can_retire(const struct job *job)
{
    return job->absence && job->closed && polls_absent(job) > RETIRE_AFTER_POLLS &&
           (job->facts->state != STATE_LOST ||
            job->cluster->clock - job->absence->clock >= LOST_KEPT);
}

void absent_retire(struct cluster *cluster)
{
    struct job **leaving = nullptr, *part;
    size_t count = 0;
    for (struct absence *absence = cluster->absences; absence; absence = absence->next) {
        struct job *job = absence->job;
        if (!can_retire(job))
            continue;
        if (!job->family) {
            APPEND(leaving, count) = job;
        } else if (!job->family->listed && job == job->family->parts) {
            size_t before = count;
            for (part = job; part && can_retire(part); part = part->next_part)
                APPEND(leaving, count) = part;
            count = part ? before : count;
        }
    }
    for (size_t i = 0; i < count; i++)
        table_remove(leaving[i]);
    free(leaving);
}

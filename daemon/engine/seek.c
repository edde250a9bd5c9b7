#include "daemon/engine/seek.h"

#include "common/text.h"
#include "daemon/engine/absent.h"
#include "daemon/engine/intent.h"
#include "daemon/engine/request.h"
#include "daemon/engine/table.h"
#include "daemon/engine/wishes.h"

enum { SOUGHT_MAX = 2000 };

static void add(struct seek *seek, struct buffer *jobs, const struct job *job)
{
    bool unsure = intent_is_open(job) && job->docket->intent.unsure;
    request_add_job(jobs, job, unsure ? job->docket->intent.time : 0);
    json_object_set_new(seek->asked, job->id, json_null());
}

char *seek_request(struct seek *seek, struct cluster *cluster)
{
    struct buffer jobs = {};
    struct job *job;
    seek->asked = json_object();
    if (cluster->unsure) {
        cluster->unsure = false;
        JOBS_EACH (job, cluster) {
            bool unsure = intent_is_open(job) && job->docket->intent.unsure;
            cluster->unsure |= unsure;
            if (unsure && !job->absence)
                add(seek, &jobs, job);
        }
    }
    for (struct absence *absence = cluster->absences;
         absence && json_object_size(seek->asked) < SOUGHT_MAX; absence = absence->next)
        if (absent_wants_look(absence->job))
            add(seek, &jobs, absence->job);
    wishes_seek(cluster, &jobs);
    return request_finish(&jobs, "look", nullptr);
}

void seek_result(struct seek *seek, const json_t *result)
{
    const char *id = json_string_value(json_object_get(result, "id"));
    if (id && json_object_get(seek->asked, id))
        json_object_set(seek->asked, id, (json_t *)result);
}

void seek_conclude(struct seek *seek, struct cluster *cluster, unsigned exchange)
{
    const char *id;
    const json_t *result;
    json_object_foreach (seek->asked, id, result) {
        struct job *job = table_job(cluster, id);
        if (!job)
            continue;
        struct intent *intent = intent_is_open(job) ? &job->docket->intent : nullptr;
        if (intent && intent->unsure) {
            intent->unsure = false;
            intent->poll = cluster->polls;
            intent->clock = cluster->clock;
        }
        if (job->exchange != exchange)
            absent_not_found(
                job, text_equal(json_string_value(json_object_get(result, "outcome")), "absent"),
                json_string_value(json_object_get(result, "text")));
        else if (job->absence)
            job->absence->denials = 0;
    }
}

void seek_clear(struct seek *seek)
{
    json_decref(seek->asked);
    seek->asked = nullptr;
}

#include "daemon/api/filter.h"

#include "common/text.h"
#include "daemon/engine/cluster.h"

#include <fnmatch.h>

void filter_read(struct filter *filter, struct request *request)
{
    *filter = (struct filter){
        .caller = request->caller,
        .clusters = request_list(request, "cluster", true),
        .users = request_list(request, "user", true),
        .states = request_choices(request, "state", state_names),
        .verdicts = request_choices(request, "verdict", verdict_names + 1),
        .labels = request_list(request, "label", false),
        .name = request_text(request, "name"),
        .workdir = request_text(request, "workdir"),
        .since = request_number(request, "since", -1),
    };
    size_t index;
    json_t *name;
    json_array_foreach (filter->clusters, index, name) {
        const struct cluster *cluster = request_find_cluster(request, json_string_value(name));
        if (cluster)
            json_string_set(name, cluster->name);
    }
}

bool filter_reaches_back(const struct filter *filter)
{
    bool ended = false;
    for (int state = STATE_COMPLETED; filter->states && state_names[state]; state++)
        ended |= list_allows(filter->states, state_names[state]);
    return !filter->verdicts &&
           (ended || (!filter->states &&
                      (filter->name || filter->workdir || filter->labels || filter->since >= 0)));
}

static bool has_labels(const json_t *wanted, const char *text)
{
    json_t *labels = text ? json_loads(text, 0, nullptr) : nullptr, *item;
    bool has = true;
    size_t index;
    json_array_foreach (wanted, index, item) {
        char *key = mem_copy(json_string_value(item)), *value = key;
        const char *held = json_string_value(json_object_get(labels, strsep(&value, "=")));
        has &= held && (!value || strcmp(held, value) == 0);
        free(key);
    }
    json_decref(labels);
    return has;
}

static bool is_within(const char *folder, const char *path)
{
    size_t length = strlen(folder);
    while (length && folder[length - 1] == '/')
        length--;
    return (strncmp(folder, path, length) == 0 && (!path[length] || path[length] == '/')) ||
           fnmatch(folder, path, FNM_LEADING_DIR) == 0;
}

bool filter_keeps(const struct filter *filter, const struct stored_job *job)
{
    const struct job_facts *facts = &job->facts;
    return caller_sees(&filter->caller, facts->uid, facts->user) &&
           (!job->cluster || list_allows(filter->clusters, job->cluster)) &&
           list_allows(filter->users, facts->user) &&
           list_allows(filter->states, state_names[facts->state]) &&
           list_allows(filter->verdicts, verdict_names[job->why.verdict]) &&
           (!job->closed || job->closed >= filter->since) &&
           (!filter->name || fnmatch(filter->name, facts->name, 0) == 0 ||
            text_equal(filter->name, facts->name)) &&
           (!filter->workdir || is_within(filter->workdir, facts->workdir)) &&
           (!filter->labels || (job->labels && has_labels(filter->labels, job->labels)));
}

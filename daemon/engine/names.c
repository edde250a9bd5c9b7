#include "daemon/engine/names.h"

#include "common/duration.h"
#include "daemon/engine/outside.h"
#include "daemon/engine/table.h"

#include <ctype.h>

bool names_parse_tasks(const char *id, struct task_name *name)
{
    *name = (struct task_name){};
    size_t length = strlen(id), prefix = strcspn(id, "[");
    bool bracketed = prefix < length && id[length - 1] == ']';
    if (!bracketed)
        for (prefix = length; prefix && isdigit((unsigned char)id[prefix - 1]);)
            prefix--;
    if (prefix < 2 || prefix == length || length > JOB_ID_MAX)
        return false;
    /* Slurm's own lists end in the array's throttle: 15_[3-10%2]. */
    memcpy(name->list, id + prefix + bracketed, strcspn(id + prefix + bracketed, "%]"));
    memcpy(name->group, id, prefix - 1);
    name->separator = id[prefix - 1];
    return true;
}

/* A malformed list names no task. */
static const struct taskset *tasks_of(struct task_name *name)
{
    if (!name->read && !taskset_parse(&name->tasks, name->list))
        taskset_free(&name->tasks);
    name->read = true;
    return &name->tasks;
}

bool names_overlap(struct task_name *name, const char *id)
{
    struct task_name other;
    bool overlap = names_parse_tasks(id, &other) && other.separator == name->separator &&
                   taskset_overlaps(tasks_of(name), tasks_of(&other));
    taskset_free(&other.tasks);
    return overlap;
}

enum cover names_cover(struct task_name *name, const struct job *job)
{
    size_t length = strlen(name->group);
    if (job->dissolved || strncmp(job->id, name->group, length) != 0 ||
        job->id[length] != name->separator)
        return COVERS_NONE;
    if (!job_is_range(job))
        return taskset_has(tasks_of(name), job->facts->task) ? COVERS_ALL : COVERS_NONE;
    struct taskset held = {};
    taskset_parse(&held, job->facts->tasks);
    bool shared = taskset_overlaps(&held, tasks_of(name));
    taskset_subtract(&held, &name->tasks);
    enum cover cover = !shared                      ? COVERS_NONE
                       : taskset_next(&held, 0) < 0 ? COVERS_ALL
                                                    : COVERS_SOME;
    taskset_free(&held);
    return cover;
}

bool names_are_newest(const struct job_list *found, int64_t since, int64_t began)
{
    const struct cluster *cluster = found->jobs[0]->cluster;
    int64_t wall = (outside_wall() - (outside_monotonic() - since)) / SECOND;
    bool recent = false;
    for (size_t i = 0; i < found->count; i++) {
        const struct job *job = found->jobs[i];
        recent |= (job->plan && !job->absence) || !job->closed || job->closed > wall;
    }
    /* A new job may take a while to be listed, but not under an id that is still in use. */
    return !cluster->config || (began && began > since + (recent ? 0 : cluster->config->lag));
}

static int compare(const void *a, const void *b)
{
    const struct job *left = *(struct job *const *)a, *right = *(struct job *const *)b;
    if (job_is_range(left) != job_is_range(right))
        return job_is_range(left) ? 1 : -1;
    if (left->facts->task != right->facts->task)
        return left->facts->task < right->facts->task ? -1 : 1;
    return strverscmp(left->id, right->id);
}

void names_sort(struct job **jobs, size_t count)
{
    if (count > 1)
        qsort(jobs, count, sizeof(*jobs), compare);
}

bool names_find(const struct cluster *cluster, const char *id, struct job_list *found)
{
    size_t first = found->count;
    struct family *family = table_family(cluster, id);
    struct job *job = family ? nullptr : table_job(cluster, id);
    bool whole = true;
    if (family) {
        PARTS_EACH (job, family)
            if (!job->dissolved)
                APPEND(found->jobs, found->count) = job;
    } else if (job && !job->dissolved && (!job_is_range(job) || strstr(id, "[]"))) {
        APPEND(found->jobs, found->count) = job;
    } else {
        struct task_name name;
        family = names_parse_tasks(id, &name) ? table_family(cluster, name.group) : nullptr;
        /* A single task that has no record can only be in a range, and those come first. */
        bool single = !strchr(id, '[');
        for (job = family ? family->parts : nullptr; job && (!single || job_is_range(job));
             job = job->next_part) {
            enum cover cover = names_cover(&name, job);
            if (cover != COVERS_NONE)
                APPEND(found->jobs, found->count) = job;
            whole &= cover != COVERS_SOME || job->closed;
        }
        taskset_free(&name.tasks);
    }
    if (found->count > first)
        names_sort(found->jobs + first, found->count - first);
    return whole;
}

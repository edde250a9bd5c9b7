#include "plugins/slurm/lookup.h"

#include "plugins/slurm/call.h"
#include "plugins/slurm/queue.h"
#include "plugins/slurm/record.h"

#include <stdlib.h>

/* After this many failures in a row the controller is taken to be away. */
enum { FAILURES_MAX = 2, ALWAYS_SINGLY = 8 };

static int compare_ids(const void *a, const void *b)
{
    uint32_t left = *(const uint32_t *)a, right = *(const uint32_t *)b;
    return (left > right) - (left < right);
}

static int compare_jobs(const void *a, const void *b)
{
    uint32_t left = sjob_family(a), right = sjob_family(b);
    return compare_ids(&left, &right);
}

static bool has_id(const uint32_t *ids, size_t count, uint32_t id)
{
    return count && bsearch(&id, ids, count, sizeof(id), compare_ids);
}

size_t lookup_sort_ids(uint32_t *ids, size_t count)
{
    size_t kept = 0;
    if (count)
        qsort(ids, count, sizeof(*ids), compare_ids);
    for (size_t i = 0; i < count; i++)
        if (!kept || ids[i] != ids[kept - 1])
            ids[kept++] = ids[i];
    return kept;
}

/* Drops the jobs from `first` on that belong to none of these families. */
static void keep_families(struct joblist *list, size_t first, const uint32_t *ids, size_t count)
{
    size_t kept = first;
    for (size_t i = first; i < list->count; i++)
        if (has_id(ids, count, sjob_family(&list->jobs[i])))
            list->jobs[kept++] = list->jobs[i];
    list->count = kept;
}

static int load_singly(struct lookup *lookup, const uint32_t *ids, size_t count)
{
    int64_t reserve = call_left() / 2;
    error_format(&lookup->why_unread, "There was no time left to ask for it.");
    for (size_t i = 0, failures = 0; i < count; i++) {
        size_t first = lookup->list.count;
        if (failures >= FAILURES_MAX || call_left() < reserve ||
            transport_job(&lookup->list, ids[i], &lookup->why_unread) < 0) {
            lookup->list.count = first;
            APPEND(lookup->unread, lookup->unread_count) = ids[i];
            failures++;
        } else {
            keep_families(&lookup->list, first, &ids[i], 1);
            failures = 0;
        }
    }
    return count && lookup->unread_count == count ? -1 : 0;
}

int lookup_load(struct lookup *lookup, const struct job_ref *refs, size_t count,
                const struct controller *controller, struct error *err)
{
    *lookup = (struct lookup){};
    uint32_t *ids = mem_alloc((count + 1) * sizeof(*ids));
    size_t id_count = 0;
    struct record_id id;
    for (size_t i = 0; i < count; i++)
        if (record_parse(&refs[i].facts, &id, nullptr))
            ids[id_count++] = id.family;
    id_count = lookup_sort_ids(ids, id_count);
    int status;
    queue_distrust();
    if (id_count > ALWAYS_SINGLY && id_count * controller->lookup_cost > queue_size()) {
        status = transport_jobs(&lookup->list, false, err);
        keep_families(&lookup->list, 0, ids, id_count);
    } else if ((status = load_singly(lookup, ids, id_count)) < 0) {
        *err = lookup->why_unread;
    }
    if (lookup->list.count)
        qsort(lookup->list.jobs, lookup->list.count, sizeof(struct sjob), compare_jobs);
    free(ids);
    return status < 0 ? -1 : 0;
}

void lookup_free(struct lookup *lookup)
{
    joblist_free(&lookup->list);
    free(lookup->unread);
    *lookup = (struct lookup){};
}

bool lookup_was_read(const struct lookup *lookup, uint32_t family)
{
    return !has_id(lookup->unread, lookup->unread_count, family);
}

const struct sjob *lookup_family(const struct lookup *lookup, uint32_t family, size_t *count)
{
    const struct sjob *jobs = lookup->list.jobs;
    size_t first = 0;
    for (size_t end = lookup->list.count; first < end;) {
        size_t middle = first + (end - first) / 2;
        if (sjob_family(&jobs[middle]) < family)
            first = middle + 1;
        else
            end = middle;
    }
    for (*count = 0; first + *count < lookup->list.count; ++*count)
        if (sjob_family(&jobs[first + *count]) != family)
            break;
    return *count ? &jobs[first] : nullptr;
}

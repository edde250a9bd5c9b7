#include "daemon/insight/timeline.h"

#include "common/text.h"
#include "daemon/api/request.h"
#include "daemon/store/state.h"

#include <stdlib.h>
#include <sys/param.h>

struct loader {
    struct timelines *all;
    const json_t *clusters;
};

/* How many of the items, which are in rising order of the number at `offset`, are below `key`. */
static size_t count_below(const void *items, size_t count, size_t size, size_t offset, int64_t key)
{
    size_t low = 0;
    while (count) {
        size_t half = count / 2;
        int64_t value;
        memcpy(&value, (const char *)items + (low + half) * size + offset, sizeof(value));
        low += value < key ? half + 1 : 0;
        count = value < key ? count - half - 1 : half;
    }
    return low;
}

#define COUNT_BELOW(items, count, type, member, key)                                               \
    count_below(items, count, sizeof(type), offsetof(type, member), key)

size_t timeline_poll_of(const struct timeline *line, int64_t seq)
{
    size_t before = COUNT_BELOW(line->polls, line->count, struct stored_poll, seq, seq);
    return before ? before - 1 : 0;
}

size_t timeline_poll_at(const struct timeline *line, int64_t clock)
{
    return COUNT_BELOW(line->polls, line->count, struct stored_poll, clock, clock);
}

const struct epoch *timeline_epoch(const struct timeline *line, size_t poll)
{
    size_t begun = COUNT_BELOW(line->epochs, line->epoch_count, struct epoch, from, poll + 1);
    return &line->epochs[begun - 1];
}

size_t timeline_epoch_end(const struct timeline *line, const struct epoch *epoch)
{
    return epoch + 1 < line->epochs + line->epoch_count ? (size_t)epoch[1].from : line->count;
}

struct timeline *timelines_find(const struct timelines *all, const char *cluster)
{
    for (size_t i = 0; i < all->count; i++)
        if (text_equal(all->items[i].cluster, cluster))
            return &all->items[i];
    return nullptr;
}

static void add_poll(void *arg, const char *cluster, const struct stored_poll *poll)
{
    struct loader *loader = arg;
    struct timelines *all = loader->all;
    if (!list_allows(loader->clusters, cluster))
        return;
    struct timeline *line = timelines_find(all, cluster);
    if (!line) {
        line = &APPEND(all->items, all->count);
        *line = (struct timeline){.cluster = mem_copy(cluster)};
        APPEND(line->epochs, line->epoch_count) = (struct epoch){};
    }
    APPEND(line->polls, line->count) = *poll;
}

/* The clock stands still in an outage, so the polls on both sides of one share its value. */
static void add_outage(void *all, const struct stored_outage *outage)
{
    struct timeline *line = timelines_find(all, outage->cluster);
    if (!line)
        return;
    struct epoch last = line->epochs[line->epoch_count - 1];
    size_t from = MAX(timeline_poll_at(line, outage->clock), (size_t)last.from);
    from += from + 1 < line->count && line->polls[from + 1].clock == outage->clock &&
            line->polls[from + 1].time == outage->ended;
    if (from > (size_t)last.from) {
        struct epoch next = {.from = (int64_t)from};
        for (size_t i = 0; i < last.outages.count; i++)
            outages_add(&next.outages, last.outages.items[i].clock, last.outages.items[i].length);
        APPEND(line->epochs, line->epoch_count) = next;
    }
    outages_add(&line->epochs[line->epoch_count - 1].outages, outage->clock, outage->length);
}

void timelines_load(struct timelines *all, struct db *db, int64_t since, const json_t *clusters)
{
    store_polls(db, since, add_poll, &(struct loader){all, clusters});
    store_outages(db, add_outage, all);
}

void timelines_free(struct timelines *all)
{
    for (size_t i = 0; i < all->count; i++) {
        struct timeline *line = &all->items[i];
        for (size_t j = 0; j < line->epoch_count; j++)
            free(line->epochs[j].outages.items);
        free(line->epochs);
        free(line->polls);
        free(line->cluster);
    }
    free(all->items);
}

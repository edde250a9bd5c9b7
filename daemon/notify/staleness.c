#include "daemon/notify/staleness.h"

#include "common/duration.h"
#include "daemon/engine/outside.h"
#include "daemon/store/notices.h"

#include <utlist.h>

struct spell {
    const struct cluster *cluster;
    int64_t since; /* monotonic; 0 while the cluster answers */
    bool announced;
    struct spell *next;
};

static struct {
    struct engine *engine;
    struct spell *spells;
} self;

static struct spell *spell_of(const struct cluster *cluster)
{
    struct spell *spell;
    LL_SEARCH_SCALAR(self.spells, spell, cluster, cluster);
    if (!spell) {
        spell = mem_alloc(sizeof(*spell));
        spell->cluster = cluster;
        LL_PREPEND(self.spells, spell);
    }
    return spell;
}

static void restore(void *, const char *cluster)
{
    spell_of(engine_cluster(self.engine, cluster))->announced = true;
}

void staleness_start(struct engine *engine)
{
    self.engine = engine;
    store_announced_outages(store_db(engine->store), restore, nullptr);
}

static void announce(struct spell *spell, bool stale)
{
    const struct cluster *cluster = spell->cluster;
    struct error text = {"The scheduler answers again, and the clocks run on."};
    if (stale)
        error_format(&text,
                     "Stale for %s: its jobs' clocks stand still, and nothing is cancelled. The "
                     "cause: %s",
                     duration_text(monotonic_now() - spell->since).text,
                     store_error(self.engine->store) ? store_error(self.engine->store)
                     : cluster->error                ? cluster->error
                                                     : "the scheduler is slow to answer");
    spell->announced = stale;
    store_announce_outage(self.engine->store, cluster->name, stale);
    notice_post(&(struct notice){.kind = NOTICE_STALE,
                                 .cluster = cluster,
                                 .outcome = stale ? "stale" : "recovered",
                                 .text = text.text});
}

void staleness_check(void)
{
    int64_t now = monotonic_now();
    for (const struct cluster *cluster = self.engine->clusters; cluster; cluster = cluster->next) {
        struct spell *spell = spell_of(cluster);
        bool stale = cluster->config && cluster_is_stale(cluster);
        /* A good poll between two checks starts the spell anew. */
        if (!stale || !spell->since || cluster->good_ended > spell->since)
            spell->since = stale ? now : 0;
        if (cluster->config && stale != spell->announced &&
            (!stale || now - spell->since >= self.engine->config->stale_after))
            announce(spell, stale);
    }
}

void staleness_stop(void)
{
    struct spell *spell, *next;
    LL_FOREACH_SAFE (self.spells, spell, next)
        free(spell);
    self.spells = nullptr;
}

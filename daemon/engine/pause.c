#include "daemon/engine/pause.h"

#include "common/duration.h"
#include "common/text.h"
#include "daemon/engine/outside.h"

#include <utlist.h>

bool pause_is_on(const struct pause *pause)
{
    return !pause->until || outside_wall() / SECOND < pause->until;
}

const struct pause *pause_find(const struct cluster *cluster)
{
    const struct pause *pause = cluster->engine->pauses;
    while (pause &&
           !(pause_is_on(pause) && (!*pause->cluster || text_equal(pause->cluster, cluster->name))))
        pause = pause->next;
    return pause;
}

static void forget(struct engine *engine, struct pause *pause)
{
    LL_DELETE(engine->pauses, pause);
    free(pause->cluster);
    free(pause->user);
    free(pause->note);
    free(pause);
}

void pause_restore(struct engine *engine, const struct stored_pause *stored)
{
    struct pause *pause = mem_alloc(sizeof(*pause));
    *pause = (struct pause){.cluster = mem_copy(stored->cluster),
                            .user = mem_copy(stored->user),
                            .note = mem_copy(stored->note),
                            .time = stored->time,
                            .until = stored->until};
    LL_APPEND(engine->pauses, pause); /* NOLINT(clang-analyzer-unix.Malloc): it misreads utlist */
}

void pause_begin(struct engine *engine, const struct stored_pause *stored)
{
    for (const struct pause *pause = engine->pauses; pause; pause = pause->next)
        if (text_equal(pause->cluster, stored->cluster) && stored->until &&
            (!pause->until || pause->until > stored->until))
            return;
    pause_end(engine, stored->cluster);
    pause_restore(engine, stored);
    store_put_pause(engine->store, stored);
}

int pause_end(struct engine *engine, const char *cluster)
{
    int ended = 0;
    struct pause *pause, *next;
    LL_FOREACH_SAFE (engine->pauses, pause, next) {
        if (cluster && !text_equal(pause->cluster, cluster))
            continue;
        ended += pause_is_on(pause);
        store_drop_pause(engine->store, pause->cluster);
        forget(engine, pause);
    }
    return ended;
}

void pause_clear(struct engine *engine)
{
    while (engine->pauses)
        forget(engine, engine->pauses);
}

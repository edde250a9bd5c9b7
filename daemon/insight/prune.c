/* One step is under way at a time: a read, a write, and a rest that leaves the disk to the polls.
 */
#include "daemon/insight/prune.h"

#include "common/duration.h"
#include "daemon/base/log.h"
#include "daemon/base/loop.h"
#include "daemon/store/expiry.h"

#include <sys/param.h>

enum { REST_MS = 10 };
constexpr int64_t PASS_EVERY = 10 * MINUTE;

static struct {
    struct engine *engine;
    struct event *timer; /* nullptr once stopped */
    struct expiry expiry;
    bool busy;
    int64_t last_pass;
} self;

static void rest(bool pass_over)
{
    self.busy = false;
    if (pass_over || !self.timer) {
        if (self.expiry.removed)
            log_debug("pruned %lld jobs", (long long)self.expiry.removed);
        expiry_clear(&self.expiry);
        self.last_pass = monotonic_now();
    }
    if (self.timer)
        loop_after(self.timer, pass_over ? SECOND : REST_MS);
}

static void written(void *, bool ok)
{
    rest(!ok || self.expiry.finished);
}

static void find(struct db *db, void *expiry)
{
    expiry_find(expiry, db);
}

/* A reload may have raised `keep` since the pass began. */
static void found(void *, const char *error)
{
    if (error && self.timer)
        log_warning("cannot prune: %s", error);
    if (error || !self.timer || self.expiry.keep != self.engine->config->keep) {
        rest(true);
        return;
    }
    expiry_apply(&self.expiry, self.engine->store);
    store_sync(self.engine->store, written, nullptr);
}

static void on_timer(evutil_socket_t, short, void *)
{
    int64_t keep = self.engine->config->keep;
    if (store_error(self.engine->store) ||
        (!self.expiry.begun && self.last_pass &&
         monotonic_now() - self.last_pass < MIN(keep / 10, PASS_EVERY))) {
        loop_after(self.timer, SECOND);
        return;
    }
    self.busy = true;
    self.expiry.keep = self.expiry.begun ? self.expiry.keep : keep;
    store_read(self.engine->store, LANE_LONG, find, found, &self.expiry);
}

void prune_start(struct engine *engine)
{
    self.engine = engine;
    self.timer = evtimer_new(loop_base(), on_timer, nullptr);
    loop_after(self.timer, SECOND);
}

void prune_stop(void)
{
    if (self.timer)
        event_free(self.timer);
    self.timer = nullptr;
    if (!self.busy)
        expiry_clear(&self.expiry);
}

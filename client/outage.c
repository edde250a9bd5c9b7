#include "client/outage.h"

#include "client/api.h"
#include "client/print.h"

#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/param.h>

enum { SHORTEST_NAP = 50, LONGEST_NAP = 999 };

void outage_endure(struct outage *outage, const struct call *call, int status, int64_t patience,
                   const struct error *err)
{
    if (!api_may_recover(call, status))
        fail(api_exit_status(status), "%s", err->text);
    int64_t now = monotonic_now();
    if (!outage->began) {
        outage->began = now;
        remark("%s; trying again for %s", err->text, duration_text(patience).text);
    }
    if (now - outage->began >= patience)
        fail(EXIT_NO_DAEMON, "giving up: %s", err->text);
    sigset_t none;
    sigemptyset(&none);
    int64_t nap = MIN(SHORTEST_NAP + (now - outage->began) / 4, LONGEST_NAP);
    ppoll(nullptr, 0, &(struct timespec){.tv_nsec = nap * 1000000}, &none);
}

void outage_end(struct outage *outage)
{
    if (outage->began)
        remark("the daemon answers again");
    outage->began = 0;
}

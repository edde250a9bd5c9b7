#include "daemon/insight/routes.h"

#include "daemon/api/routes.h"

const struct route insight_routes[] = {
    {"GET", "/v1/stats", FOR_ANYONE, PARAMS("since", "cluster", "user", "progress", "queue"),
     stats_get},
    {"POST", "/v1/replay", FOR_ANYONE,
     PARAMS("since", "cluster", "user", "progress", "queue", "config", "file", "limit"),
     replay_post},
    {"GET", "/v1/summary", FOR_ANYONE, PARAMS("since", "cluster", "user", "progress"), summary_get},
    {"GET", "/v1/backup", FOR_ADMINS, PARAMS("progress"), backup_get},
    {},
};

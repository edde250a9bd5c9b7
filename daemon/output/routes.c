#include "daemon/output/routes.h"

const struct route output_routes[] = {
    {"GET", "/v1/nodes", FOR_ANYONE, PARAMS("cluster", "user", "name", "since"), get_nodes},
    {"GET", "/v1/runs", FOR_ANYONE,
     PARAMS("id", "cluster", "user", "name", "workdir", "label", "since"), get_runs},
    {},
};

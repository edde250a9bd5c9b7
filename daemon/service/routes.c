#include "daemon/api/routes.h"

#include "daemon/service/doctor.h"
#include "daemon/service/metrics.h"

const struct route service_routes[] = {
    {"GET", "/metrics", FOR_READERS, NO_PARAMS, metrics_get},
    {"POST", "/v1/doctor", FOR_ADMINS, PARAMS("cluster", "notify"), doctor_post},
    {},
};

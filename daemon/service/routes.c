#include "daemon/api/routes.h"

const struct route service_routes[] = {{0}};

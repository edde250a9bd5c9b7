#include "daemon/api/routes.h"

const struct route insight_routes[] = {{0}};

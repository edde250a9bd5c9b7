#include "daemon/api/routes.h"

const struct route output_routes[] = {{0}};

#pragma once

#include "common/error.h"

/* Takes on a user's ids and groups for good, with no capabilities and a low priority. `uid` is a
 * number, or else `name` decides. From then on the process ends as soon as stdin is closed. */
int owner_become(const char *uid, const char *name, struct error *err);

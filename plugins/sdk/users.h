/* The password database, remembered. A name that was found stays; a miss is tried again later. */
#pragma once

#include <stdint.h>

/* nullptr if the uid has no name. */
const char *users_name(int64_t uid);
/* -1 if the name is unknown. */
int64_t users_uid(const char *name);

/* POST /v1/doctor: asks each scheduler afresh, so it is no query, and only one runs at a time. */
#pragma once

#include "daemon/api/request.h"

void doctor_post(struct request *request);
/* At exit: ends the test messages that are under way. */
void doctor_stop(void);

/* The protocol's check. */
#pragma once

#include "common/error.h"

int check_cluster(int poll_seconds, struct error *err);

/* `qwarden report` without a job: one page for the hand-over. */
#pragma once

#include "client/call.h"

/* Reads the flags since, cluster, user and html, and gives the exit status. */
int handover_run(struct call *call);

/* Runs `before_action`: output_prepare of daemon/engine/outside.h. */
#pragma once

/* Kills the commands that are running, and forgets those that wait. */
void prepare_stop(void);

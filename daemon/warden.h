/* The daemon's life: start, reload and stop. */
#pragma once

/* Runs until it is told to stop, and returns the exit status. `file` may be nullptr. With
 * `check_only` it reads the configuration, and starts nothing. */
int warden_run(const char *file, bool check_only);

/* The protocol of sd_notify(3). Without NOTIFY_SOCKET, all of this does nothing. */
#pragma once

/* Feeds the watchdog from the loop, so that a stuck loop starves it. */
void systemd_start(void);
void systemd_stop(void);

void systemd_ready(const char *status);
/* systemd_ready must follow, whether or not the reload succeeds. */
void systemd_reloading(void);
void systemd_tell(const char *state);

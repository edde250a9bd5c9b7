/* Noticing that this process is to stop, so that it can clean up first. */
#pragma once

/* From now on TERM, INT, HUP and the death of the parent only interrupt a wait for the daemon.
 * A signal that is ignored, as under nohup, stays ignored. */
void stop_catch(void);
/* The signal that asked for a stop, or 0. The parent's death counts as HUP. */
int stop_signal(void);
/* Ends the process by that signal. */
[[noreturn]] void stop_obey(void);

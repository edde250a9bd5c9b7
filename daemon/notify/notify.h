/* Tells people what has happened; notice_post, in engine/outside.h, is the way in. */
#pragma once

#include "daemon/engine/engine.h"

/* Takes up what the store holds. Call it before the loop runs again after engine_new. */
void notify_start(struct engine *engine);
/* The engine has a new configuration. */
void notify_configured(void);
/* Call it about once a second. */
void notify_tick(void);
/* Ends every delivery; what is not delivered stays queued. Close the store next, then call
 * notify_free. Both may be called without notify_start. */
void notify_stop(void);
void notify_free(void);

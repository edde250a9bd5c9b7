/* Keeps queued warnings and the jobs' dockets in step. */
#pragma once

#include "daemon/engine/engine.h"
#include "daemon/store/notices.h"

/* The job, if the warning still holds for it; else nullptr. Where `reader` is not "" and is no
 * longer its owner's name, the warning is taken back, and the engine raises it anew. */
const struct job *warning_stands(struct engine *engine, const struct stored_notice *warning,
                                 const char *reader);
/* Takes back every warning that is not delivered, so that the next poll raises it anew. */
void warnings_retract(struct engine *engine);

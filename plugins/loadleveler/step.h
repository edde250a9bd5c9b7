/* One job step as LoadLeveler words it, and its translation. */
#pragma once

#include "plugins/sdk/listing.h"
#include "plugins/sdk/reasons.h"

enum label {
    LABEL_ID,
    LABEL_NAME,
    LABEL_OWNER,
    LABEL_QUEUED,
    LABEL_STATUS,
    LABEL_RECURRING,
    LABEL_SCHEDULING_CLUSTER,
    LABEL_SUBMITTING_CLUSTER,
    LABEL_DISPATCHED,
    LABEL_COMPLETED,
    LABEL_CODE,
    LABEL_HOLD_UNTIL,
    LABEL_OUT,
    LABEL_ERR,
    LABEL_WORKDIR,
    LABEL_HOSTS,
    LABEL_CLASS,
    LABEL_LIMIT,
    LABEL_ACCOUNT,
    LABEL_MESSAGES,
    LABEL_BG_SIZE_REQUESTED,
    LABEL_BG_SIZE,
    LABEL_BG_BLOCK_STATUS,
    LABEL_BG_MIDPLANES,
    LABEL_BG_BOARDS,
    LABEL_BG_ERROR,
    LABEL_COUNT,
};

/* Start with {0}. A value that is not set is empty, and lists are joined by commas. */
struct step {
    struct buffer header; /* the id in the rule above it */
    struct buffer values[LABEL_COUNT];
    int64_t nodes_wanted;
    bool repeats; /* a label came twice, so some of this is a user's text */
};

static inline const char *step_get(struct step *step, enum label label)
{
    return step->values[label].length ? buffer_text(&step->values[label]) : "";
}

void step_put(struct step *step, enum label label, const char *text);
void step_reset(struct step *step);
void step_free(struct step *step);

/* For reasons_setup. */
extern const struct reason loadleveler_reasons[];

/* `HOST.JOB` or `HOST.JOB.STEP`; only the second if `whole`. */
bool step_id_valid(const char *id, bool whole);
/* Writes the id with the short form of its host. `id` is a whole one. */
void step_id_shorten(const char *id, char out[JOB_ID_MAX + 1]);

/* Hands the step to `sink`. Status may be the long name or the code. Fails, with the line at
 * fault, if the step makes no sense. */
int step_translate(struct step *step, int64_t now, job_sink *sink, void *context,
                   struct error *err);

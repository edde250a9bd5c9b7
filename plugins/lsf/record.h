/* One job as LSF words it, whichever command printed it, and its translation. */
#pragma once

#include "plugins/sdk/listing.h"

enum field {
    FIELD_JOBID,
    FIELD_JOBINDEX,
    FIELD_STAT,
    FIELD_USER,
    FIELD_QUEUE,
    FIELD_PROJ_NAME,
    FIELD_SUBMIT_TIME,
    FIELD_START_TIME,
    FIELD_FINISH_TIME,
    FIELD_SPECIFIED_START_TIME,
    FIELD_ESTIMATED_START_TIME,
    FIELD_PEND_REASON,
    FIELD_DEPENDENCY,
    FIELD_EXIT_CODE,
    FIELD_EXIT_REASON,
    FIELD_RUNTIMELIMIT,
    FIELD_EXEC_HOST,
    FIELD_SUB_CWD,
    FIELD_EXEC_CWD,
    FIELD_EXEC_HOME,
    FIELD_OUTPUT_DIR,
    FIELD_OUTPUT_FILE,
    FIELD_ERROR_FILE,
    FIELD_JOB_NAME,
    FIELD_ERROR,
    FIELD_KILLED_BY, /* from bhist alone */
    FIELD_COUNT,
};

/* The keys of `bjobs -json`, by enum field; nullptr-terminated. */
extern const char *const field_names[];

/* Start with {0}. A field that is not set is empty. */
struct record {
    struct buffer fields[FIELD_COUNT];
};

static inline const char *record_get(struct record *record, enum field field)
{
    return record->fields[field].length ? buffer_text(&record->fields[field]) : "";
}

void record_set(struct record *record, enum field field, const char *bytes, size_t length);
void record_put(struct record *record, enum field field, const char *text);
void record_reset(struct record *record);
void record_free(struct record *record);

/* How a parser hands over a record, which the sink may change. 0, or -1 to end the parse. */
typedef int record_sink(void *context, struct record *record, struct error *err);

enum { LSF_ID_SIZE = 32 };

/* `15` or `15[3]`, with no zero. */
bool lsf_id_valid(const char *id);
/* Writes the record's id. False if it has no valid one. */
bool record_id(struct record *record, char id[LSF_ID_SIZE]);
/* The number in the brackets that end the `length` bytes, with its length in `digits`, or nullptr.
 */
const char *lsf_index_in(const char *name, size_t length, size_t *digits);

struct record_rules {
    int64_t now;
    bool direct_output;     /* LSB_STDOUT_DIRECT: output files are written while the job runs */
    bool volclava;          /* no EXIT_REASON, and host reasons can stand in place of a job's own */
    int64_t requeue_window; /* seconds for which EXIT may be a requeue under way */
};

/* Hands the job to `sink`. Fails, naming the field, if the record makes no sense. */
int record_translate(struct record *record, const struct record_rules *rules, job_sink *sink,
                     void *context, struct error *err);

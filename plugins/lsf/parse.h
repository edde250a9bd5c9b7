/* The parsers of LSF's output. Each reads any stream to its end, so fmemopen serves as well as a
 * command. A failure's sentence follows the command's name: "bjobs printed ...". */
#pragma once

#include "plugins/lsf/record.h"

#include <stdio.h>

struct json_outline {
    bool found; /* there was a document */
    size_t records;
    char chatter[200]; /* the last line before it that was not blank */
};

/* `bjobs -json`. Fails unless the document is whole and has as many records as it counts. */
int parse_json(FILE *from, record_sink *sink, void *context, struct json_outline *outline,
               struct error *err);

/* `bhist -l` and `bjobs -UF`. Users' text can forge a record in these, so the caller must not
 * believe one that it cannot vouch for. Fails only if the sink does. */
int parse_long(FILE *from, record_sink *sink, void *context, struct error *err);

/* `bjobs -p0`. Gives JOBID and PEND_REASON, and as JOBINDEX any number that ends the name. */
int parse_pending(FILE *from, record_sink *sink, void *context, struct error *err);

/* The filters of /v1/jobs. One may be used on any thread, while its request lasts. */
#pragma once

#include "daemon/api/request.h"
#include "daemon/store/jobs.h"

struct filter {
    struct caller caller;
    const json_t *clusters, *users, *states, *verdicts, *labels;
    const char *name, *workdir;
    int64_t since;
};

void filter_read(struct filter *filter, struct request *request);
/* Whether it asks for jobs that may have left memory. */
bool filter_reaches_back(const struct filter *filter);
/* It reads what store_search_jobs shows first, and `closed` and the verdict. */
bool filter_keeps(const struct filter *filter, const struct stored_job *job);

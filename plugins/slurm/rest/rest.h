/* Shared by the files of the slurmrestd transport. All of it is as of the last transport_open. */
#pragma once

#include "plugins/slurm/rest/http.h"
#include "plugins/slurm/transport.h"

/* The NN of v0.0.NN. */
enum { API_OLDEST = 38, API_NEWEST = 45 };

struct server {
    struct controller controller;
    int api;
    bool has_oldest; /* it also offers API_OLDEST */
    bool has_accounting;
};

const struct server *rest_server(void);
/* Old versions name the cluster only in its jobs. */
void rest_learn_name(const char *name);
/* A path in that version of `slurm` or `slurmdb`: `what`, then `subject` escaped. It is valid until
 * the next call. */
const char *rest_path(const char *service, int api, const char *what, const char *subject);
/* Reads a list. Gives 0, or -1 with `response` telling more; its tree is already released. */
int rest_list(const char *path, const struct listing *listing, int64_t patience,
              struct response *response, struct error *err);

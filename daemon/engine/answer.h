/* A plugin's answer to `poll` or `look`, gathered line by line and then applied whole. No job may
 * leave the table in between. */
#pragma once

#include "daemon/engine/cluster.h"

struct answer {
    struct entry {
        struct job *job;               /* for `why` and `gone` */
        const struct job_facts *facts; /* for `job` */
        const struct job_why *why;     /* nullptr for `gone` */
    } *entries;
    size_t count;
    unsigned exchange; /* stamped on each job whose record it brought */
};

/* Takes a `job`, `why` or `gone` line, and passes over any other. */
int answer_add(struct answer *answer, struct cluster *cluster, const json_t *line,
               struct error *err);
/* Whether the poll would leave as many jobs listed as its `end` says. */
int answer_check(const struct answer *answer, const struct cluster *cluster, const json_t *end,
                 struct error *err);
void answer_apply_poll(struct answer *answer, struct cluster *cluster, const json_t *end);
void answer_apply_look(struct answer *answer, struct cluster *cluster);
/* Makes it ready for the next exchange. */
void answer_clear(struct answer *answer);

/* Finds a job's ending among accounting's rows, which hold every job that ever had its id. */
#pragma once

#include "plugins/slurm/record.h"

struct sought {
    const struct job_ref *ref;
    struct record_id id;
    struct taskset tasks; /* of a range: those not accounted for yet */
    bool family_listed;   /* the controller has another part of the same job */
    bool range_cut;
};

/* Whether the record is one of those sought, by its id alone. */
bool outcome_covers(const struct sought *sought, const struct sjob *job);
/* Sends each ending that the rows prove, and returns whether nothing is left to say. `complete`
 * promises that no row is missing. */
bool outcome_send(struct sought *sought, const struct joblist *rows, bool complete);
/* Sends the remaining tasks as cancelled while pending. `row` may be nullptr. */
void outcome_send_dropped(const struct sought *sought, const struct sjob *row);

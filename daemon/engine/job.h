/* A job in the daemon's memory. */
#pragma once

#include "daemon/policy/rules.h"
#include "daemon/store/jobs.h"

#include <uthash.h>

struct job {
    UT_hash_handle hh;
    struct cluster *cluster;
    const struct plan *plan;
    struct watch *watch;   /* rules and labels, or nullptr */
    struct docket *docket; /* nullptr until a rule is near due */
    const struct job_facts *facts;
    const struct job_why *why;
    struct clocks clocks;
    int64_t number, family_number;
    int64_t closed; /* when it was seen to end, dissolve or drop out of `users`; else 0 */

    struct family *family; /* nullptr for a job that stands alone */
    struct job *prev_part, *next_part;
    struct absence *absence; /* nullptr while the scheduler lists it */
    unsigned exchange;       /* the last answer of the plugin that had its record */
    bool dissolved, claimed_running;

    char *claim;    /* the sentence for a job that qwarden cancelled */
    char *exempt;   /* who exempted it, and why */
    char *findings; /* a JSON list */
    struct output *output;
    char id[];
};

/* The parts of an array, or of a heterogeneous or multi-step job. They leave memory together. */
struct family {
    UT_hash_handle hh;
    struct job *parts; /* ranges first */
    int64_t number, submitted;
    size_t listed;
    bool led; /* some part is cancelled through another */
    char id[];
};

#define PARTS_EACH(part, family) for ((part) = (family)->parts; (part); (part) = (part)->next_part)

static inline bool job_is_range(const struct job *job)
{
    return *job->facts->tasks != '\0';
}

/* In no table and no cluster yet, with no clocks or docket, and labels but no rules. It shares
 * nothing, so any thread may make one. */
struct job *job_from_stored(const struct stored_job *stored);
/* It must be in no table. */
void job_free(struct job *job);
/* Writes all but its history. */
void job_save(const struct job *job);
/* `findings` is a JSON list, or nullptr. */
void job_set_findings(struct job *job, const char *findings);

bool job_owned_by(const struct job_facts *facts, int64_t uid, const char *user);
/* As rules_judge, now. A part that has a leader gets none. */
size_t job_rulings(const struct job *job, struct ruling rulings[SLOT_COUNT]);

struct shown_id {
    char text[JOB_ID_MAX + 1];
};

/* The id as people see it: a range shows its tasks, where they fit. */
struct shown_id shown_id(const char *id, const char *tasks);
#define JOB_ID(job) (shown_id((job)->id, (job)->facts->tasks).text)

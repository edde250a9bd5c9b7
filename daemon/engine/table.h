/* Membership of a cluster's table of jobs. A job has a plan exactly while it is in the table. */
#pragma once

#include "daemon/engine/cluster.h"

/* A job that the scheduler does not list. */
struct absence {
    struct job *job;
    int64_t clock, poll; /* since when */
    int64_t next_look;   /* a poll's number */
    int denials;         /* looks that found nothing */
    struct absence *prev, *next;
};

struct job *table_job(const struct cluster *cluster, const char *id);
/* nullptr if that id now means another job than the one with this number. */
struct job *table_numbered(const struct cluster *cluster, const char *id, int64_t number);
struct family *table_family(const struct cluster *cluster, const char *id);

/* Takes a job whose id is free, as a listed one. */
void table_add(struct cluster *cluster, struct job *job);
/* Saves and frees it. Its family goes with its last part. */
void table_remove(struct job *job);
void table_set_listed(struct job *job, bool listed);
/* Frees everything, and saves nothing. */
void table_clear(struct cluster *cluster);

/* Works out which policies decide for the job. */
void table_plan(struct job *job);
void table_plan_all(struct cluster *cluster);
/* A counted copy, most often one that other jobs hold too. */
const struct job_why *table_share_why(struct cluster *cluster, const struct job_why *why);

/* libslurm's headers, and every difference between releases 22.05 to 26.05 that matters here. */
#pragma once

#include <slurm/slurm.h>
#include <slurm/slurm_errno.h>
#include <slurm/slurm_version.h>
#include <slurm/slurmdb.h>

#define SINCE(year, month, micro) (SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(year, month, micro))

#if SINCE(23, 2, 0)
#define NODE_RESUME_AFTER(node) ((node)->resume_after)
#else
#define NODE_RESUME_AFTER(node) 0
typedef struct xlist list_t;
typedef struct listIterator list_itr_t;
#endif

/* The library exports these without declaring them. */
void slurm_free_stats_response_msg(stats_info_response_msg_t *response);
#if SINCE(24, 5, 0)
const char *slurm_job_state_reason_string(enum job_state_reason reason);
#define REASON_NAME slurm_job_state_reason_string
#else
char *slurm_job_reason_string(enum job_state_reason reason);
#define REASON_NAME slurm_job_reason_string
#endif

/* The call came in 23.11.6, but mishandled arrays and heterogeneous jobs until 24.05.1. */
#define HAVE_KILL_JOBS SINCE(24, 5, 1)
#if HAVE_KILL_JOBS
void slurm_free_kill_jobs_response_msg(kill_jobs_resp_msg_t *response);
/* SLURM_AUTH_NOBODY, which is private, and which means "any user" in the call's filter. */
enum { KILL_ANY_USER = 99 };
#endif

#if SINCE(26, 5, 0)
#define JOB_ARGUMENT(id)                                                                           \
    ((slurm_step_id_t){.job_id = (id), .step_het_comp = NO_VAL, .step_id = NO_VAL})
#define FREE_CONF slurm_free_conf
#else
#define JOB_ARGUMENT(id) (id)
#define FREE_CONF slurm_free_ctl_conf
#endif

/* Fills a private cluster, changes it, and times the bare call that every poll rests on. */
#include <slurm/slurm.h>
#include <slurm/slurm_errno.h>
#include <slurm/slurm_version.h>

#include <err.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

/* Prints the id of each job. */
static void submit(long count)
{
    char name[32], workdir[PATH_MAX];
    char *environment[] = {"PATH=/usr/bin:/bin"};
    if (!getcwd(workdir, sizeof(workdir)))
        err(1, "getcwd");
    for (long i = 0; i < count; i++) {
        job_desc_msg_t job;
        submit_response_msg_t *answer;
        slurm_init_job_desc_msg(&job);
        snprintf(name, sizeof(name), "case-%ld", i);
        job.name = name;
        job.script = "#!/bin/sh\nsleep 60\n";
        job.work_dir = workdir;
        job.environment = environment;
        job.env_size = 1;
        job.user_id = getuid();
        job.group_id = getgid();
        job.min_nodes = 1 + i % 4;
        job.time_limit = 10 + i % 50;
        if (slurm_submit_batch_job(&job, &answer))
            errx(1, "submit: %s", slurm_strerror(errno));
#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(25, 11, 0)
        printf("%u\n", answer->step_id.job_id);
#else
        printf("%u\n", answer->job_id);
#endif
        slurm_free_submit_response_response_msg(answer);
    }
}

static void rename_jobs(char *name, char **ids)
{
    for (; *ids; ids++) {
        job_desc_msg_t job;
        slurm_init_job_desc_msg(&job);
        job.job_id_str = *ids;
        job.name = name;
        job_array_resp_msg_t *answer = nullptr;
        if (slurm_update_job2(&job, &answer))
            errx(1, "update %s: %s", *ids, slurm_strerror(errno));
        slurm_free_job_array_resp(answer);
    }
}

static double seconds(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec + now.tv_nsec / 1e9;
}

/* Prints the jobs, wall time and CPU time of each round, freeing the reply included. */
static void load(long rounds)
{
    for (long i = 0; i < rounds; i++) {
        double wall = seconds(CLOCK_MONOTONIC), cpu = seconds(CLOCK_PROCESS_CPUTIME_ID);
        job_info_msg_t *jobs;
        if (slurm_load_jobs(0, &jobs, SHOW_ALL))
            errx(1, "load: %s", slurm_strerror(errno));
        unsigned count = jobs->record_count;
        slurm_free_job_info_msg(jobs);
        printf("%u %f %f\n", count, seconds(CLOCK_MONOTONIC) - wall,
               seconds(CLOCK_PROCESS_CPUTIME_ID) - cpu);
    }
}

int main(int argc, char **argv)
{
    if (argc < 3 || !getenv("SLURM_CONF"))
        errx(2, "usage: SLURM_CONF=FILE slurm-load submit COUNT | rename NAME ID... | load ROUNDS");
    slurm_init(nullptr);
    if (strcmp(argv[1], "submit") == 0)
        submit(strtol(argv[2], nullptr, 10));
    else if (strcmp(argv[1], "rename") == 0)
        rename_jobs(argv[2], argv + 3);
    else
        load(strtol(argv[2], nullptr, 10));
    slurm_fini();
    return 0;
}

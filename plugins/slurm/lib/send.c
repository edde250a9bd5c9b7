/* The calls that change jobs, through libslurm. */
#include "plugins/slurm/lib/lib.h"

#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

static_assert((int)CODE_DENIED == ESLURM_ACCESS_DENIED && (int)CODE_ENDED == ESLURM_ALREADY_DONE &&
                  (int)CODE_UNKNOWN_JOB == ESLURM_INVALID_JOB_ID &&
                  (int)CODE_NOT_PENDING == ESLURM_JOB_NOT_PENDING,
              "the codes are Slurm's");

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>

/* libslurm 22.05 itself loses a few bytes in each of these calls. */
const char *__lsan_default_suppressions(void)
{
    return "leak:slurm_update_job2\nleak:slurm_requeue2\n";
}
#endif

static void note(struct target *target, int code)
{
    char *text = mem_printf("Slurm refused: %s.",
                            slurm_strerror(code == CODE_NOT_YOURS ? CODE_DENIED : code));
    target_refuse(target, code, text);
    free(text);
}

/* For an array, the call succeeds and the reply holds the failures. */
static void note_reply(struct target *target, int code, job_array_resp_msg_t *reply)
{
    for (uint32_t i = 0; reply && !code && i < reply->job_array_count; i++)
        code = (int)reply->error_code[i];
    if (reply)
        slurm_free_job_array_resp(reply);
    note(target, code);
}

static uint16_t flags_for(int signal)
{
    return signal == SIGKILL ? 0 : KILL_FULL_JOB;
}

void transport_delay(struct target *target, int64_t until)
{
    job_desc_msg_t update;
    job_array_resp_msg_t *reply = nullptr;
    slurm_init_job_desc_msg(&update);
    update.job_id_str = target->id;
    update.begin_time = until;
    int code = lib_code(slurm_update_job2(&update, &reply));
    note_reply(target, code, reply);
}

void transport_kill(struct target *target, int signal)
{
    note(target, lib_code(slurm_kill_job2(target->id, signal, flags_for(signal), nullptr)));
}

void transport_requeue(struct target *target)
{
    job_array_resp_msg_t *reply = nullptr;
    int code = lib_code(slurm_requeue2(target->id, JOB_RUNNING, &reply));
    note_reply(target, code, reply);
}

#if HAVE_KILL_JOBS
static_assert((int)CODE_OTHER_STATE == ESLURM_JOB_SIGNAL_FAILED, "the code is Slurm's");

/* Without accounting, the controller deadlocks if an ordinary user names another's job here. */
static bool may_name(const struct sjob *job)
{
    struct error err;
    const struct controller *controller = transport_open(&err);
    return job->uid == getuid() || lib_has_accounting() || (controller && controller->superuser);
}

void transport_kill_if(struct target *const *targets, size_t count, enum base_state state,
                       int signal)
{
    kill_jobs_msg_t request = {.jobs_array = mem_alloc((count + 1) * sizeof(char *)),
                               .flags = KILL_JOBS_VERBOSE | flags_for(signal),
                               .signal = signal,
                               .state = state,
                               .user_id = KILL_ANY_USER};
    for (size_t i = 0; i < count; i++) {
        if (may_name(targets[i]->job)) {
            request.jobs_array[request.jobs_cnt++] = targets[i]->id;
            target_refuse(targets[i], CODE_UNANSWERED, "Slurm gave no result for it.");
        } else {
            note(targets[i], CODE_DENIED);
        }
    }
    /* An empty list would mean every job in that state. */
    kill_jobs_resp_msg_t *reply = nullptr;
    int code = request.jobs_cnt ? lib_code(slurm_kill_jobs(&request, &reply)) : 0;
    for (size_t i = 0; i < count; i++) {
        if (code && targets[i]->code == CODE_UNANSWERED)
            note(targets[i], code);
        /* A record can have several results, as a range does when its tasks are named too. */
        for (uint32_t j = 0; reply && targets[i]->code && j < reply->jobs_cnt; j++)
            if (reply->job_responses[j].real_job_id == targets[i]->job->id)
                note(targets[i], (int)reply->job_responses[j].error_code);
    }
    if (reply)
        slurm_free_kill_jobs_response_msg(reply);
    free(request.jobs_array);
}
#else
void transport_kill_if(struct target *const *targets, size_t count, enum base_state, int)
{
    for (size_t i = 0; i < count; i++)
        note(targets[i], ESLURM_NOT_SUPPORTED);
}
#endif

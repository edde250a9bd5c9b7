#include "daemon/engine/request.h"

#include "common/emit.h"

void request_add_job(struct buffer *jobs, const struct job *job, int64_t intent)
{
    emit_object(jobs, nullptr);
    job_facts_emit(jobs, job->facts);
    job_why_emit(jobs, job->why);
    if (intent)
        emit_number(jobs, "intent", intent);
    emit_object_end(jobs);
}

void request_add_unseen(struct buffer *jobs, const char *id, int64_t uid, const char *user,
                        int64_t after)
{
    emit_object(jobs, nullptr);
    job_facts_emit(
        jobs, &(struct job_facts){.id = id, .user = user, .uid = uid, .task = -1, .exit_code = -1});
    emit_number(jobs, "after", after > 0 ? after : 1);
    emit_object_end(jobs);
}

char *request_finish(struct buffer *jobs, const char *op, const char *signal)
{
    if (!jobs->length)
        return nullptr;
    struct buffer line = {};
    emit_object(&line, nullptr);
    emit_text(&line, "op", op);
    if (signal)
        emit_text(&line, "signal", signal);
    emit_array(&line, "jobs");
    buffer_add(&line, jobs->data, jobs->length);
    buffer_puts(&line, "]}\n");
    buffer_free(jobs);
    return buffer_take(&line);
}

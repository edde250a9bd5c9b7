#include "plugins/sdk/diff.h"

#include "common/emit.h"

#include <uthash.h>

/* The daemon serves no client while it reads a line. */
enum { IDS_PER_LINE = 200 };

struct told {
    const struct job_facts *facts;
    const struct job_why *why;
    unsigned poll;
    bool resend;
    UT_hash_handle hh;
    char id[];
};

static struct told *jobs;
static struct told *expected; /* schedulers keep their order, so the next job is a good guess */
static unsigned poll_number;
static size_t listed, resends;
static const struct job_why *last_why; /* shared with the next job if that says the same */
static struct buffer batch;            /* the ids whose why became `batch_why` */
static const struct job_why *batch_why;
static size_t batch_count;

static void write_job(struct buffer *out, const struct job_facts *facts, const struct job_why *why)
{
    buffer_puts(out, "{\"job\":{");
    job_facts_emit(out, facts);
    job_why_emit(out, why);
    buffer_puts(out, "}}\n");
}

static void flush_batch(struct buffer *out)
{
    if (batch_count && batch_why) {
        buffer_puts(out, "{\"why\":{");
        job_why_emit(out, batch_why);
        buffer_printf(out, "},\"ids\":[%s]}\n", buffer_text(&batch));
    } else if (batch_count) {
        buffer_printf(out, "{\"gone\":[%s]}\n", buffer_text(&batch));
    }
    batch.length = batch_count = 0;
    job_why_release(batch_why);
    batch_why = nullptr;
}

/* A nullptr `why` means that the job is gone. */
static void add_to_batch(struct buffer *out, const char *id, const struct job_why *why)
{
    if (why != batch_why || batch_count == IDS_PER_LINE) {
        flush_batch(out);
        batch_why = why ? job_why_hold(why) : nullptr;
    }
    emit_text(&batch, nullptr, id);
    batch_count++;
}

static void forget(struct told *job)
{
    HASH_DEL(jobs, job);
    job_facts_release(job->facts);
    job_why_release(job->why);
    free(job);
}

void diff_begin(bool full)
{
    struct told *job, *next;
    if (full) {
        HASH_ITER (hh, jobs, job, next)
            forget(job);
        resends = 0;
    }
    batch.length = batch_count = listed = 0;
    expected = jobs;
    poll_number++;
}

bool diff_job(struct buffer *out, const struct job_facts *facts, const struct job_why *why)
{
    struct told *job = expected;
    if (!job || strcmp(job->id, facts->id) != 0)
        HASH_FIND_STR(jobs, facts->id, job);
    if (!job) {
        size_t size = strlen(facts->id) + 1;
        job = mem_alloc(sizeof(*job) + size);
        memcpy(job->id, facts->id, size);
        HASH_ADD_STR(jobs, id, job);
    } else if (job->poll == poll_number) {
        return false;
    }
    job->poll = poll_number;
    expected = job->hh.next;
    listed++;

    bool new_why = !job->why || !job_why_equal(job->why, why);
    if (new_why) {
        if (!last_why || !job_why_equal(last_why, why)) {
            job_why_release(last_why);
            last_why = job_why_copy(why);
        }
        job_why_release(job->why);
        job->why = job_why_hold(last_why);
    }
    if (!job->facts || job->resend || !job_facts_equal(job->facts, facts)) {
        job_facts_release(job->facts);
        job->facts = job_facts_copy(facts);
        job->resend = false;
        write_job(out, facts, why);
    } else if (new_why) {
        add_to_batch(out, job->id, job->why);
    }
    return true;
}

size_t diff_end(struct buffer *out, bool unchanged)
{
    struct told *job, *next;
    if (unchanged ? resends > 0 : listed < HASH_COUNT(jobs)) {
        HASH_ITER (hh, jobs, job, next) {
            if (unchanged && job->resend) {
                job->resend = false;
                write_job(out, job->facts, job->why);
            } else if (!unchanged && job->poll != poll_number) {
                add_to_batch(out, job->id, nullptr);
                forget(job);
            }
        }
    }
    resends = 0;
    flush_batch(out);
    return HASH_COUNT(jobs);
}

void diff_bypass(struct buffer *out, const struct job_facts *facts, const struct job_why *why)
{
    struct told *job;
    HASH_FIND_STR(jobs, facts->id, job);
    if (job) {
        job_facts_release(job->facts);
        job_why_release(job->why);
        job->facts = job_facts_copy(facts);
        job->why = job_why_copy(why);
        job->resend = true;
        resends++;
    }
    write_job(out, facts, why);
}

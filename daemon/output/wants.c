#include "daemon/output/wants.h"

#include "common/emit.h"
#include "common/text.h"
#include "daemon/engine/watch.h"

#include <ctype.h>

/* FNV-1a. Digests are stored, so it must never change. */
#define DIGEST_START UINT64_C(14695981039346656037)

static uint64_t digest_text(uint64_t digest, const char *text)
{
    do
        digest = (digest ^ (unsigned char)*text) * UINT64_C(1099511628211);
    while (*text++);
    return digest;
}

static uint64_t digest_setting(uint64_t digest, const struct setting *setting)
{
    for (char **text = setting ? setting->texts : nullptr; text && *text; text++)
        digest = digest_text(digest, *text);
    return digest;
}

static int64_t seal(const struct setting *setting)
{
    return (int64_t)(digest_setting(DIGEST_START, setting) >> 1);
}

static const struct setting *rule_of(const struct job *job, const struct policy *watch,
                                     enum key rule)
{
    return policy_get(watch ? watch : job->plan->from[rule], rule);
}

bool wants_find(struct wants *wants, const struct job *job, enum side side)
{
    const struct policy *watch = side == SIDE_WATCH && job->watch ? &job->watch->policy : nullptr;
    if (!job->plan || *job->facts->leader || (side == SIDE_WATCH && !watch))
        return false;
    *wants = (struct wants){
        .fatal = rule_of(job, watch, KEY_FATAL_OUTPUT),
        .silence = rule_of(job, watch, KEY_MAX_SILENCE),
        .slowdown = rule_of(job, watch, KEY_MAX_SLOWDOWN),
        .output = plan_get(job->plan, watch, KEY_OUTPUT),
        .progress = plan_get(job->plan, watch, KEY_PROGRESS),
        .total = plan_get(job->plan, watch, KEY_TOTAL),
        .baseline = plan_get(job->plan, watch, KEY_BASELINE),
        .slow_steps = plan_get(job->plan, watch, KEY_SLOW_STEPS),
    };
    bool own_findings = !watch || policy_get(watch, KEY_PROGRESS) ||
                        policy_get(watch, KEY_OUTPUT) || policy_get(watch, KEY_TOTAL) ||
                        policy_get(watch, KEY_BASELINE) || policy_get(watch, KEY_SLOW_STEPS);
    if (!wants->fatal && !wants->silence && !wants->slowdown && !(wants->progress && own_findings))
        return false;
    wants->seals = (struct seals){seal(wants->output), seal(wants->fatal), seal(wants->progress)};
    return true;
}

int64_t wants_kind(const struct wants *wants, const struct job *job)
{
    uint64_t digest = digest_text(DIGEST_START + job->facts->node_count, job->cluster->name);
    digest = digest_text(digest_text(digest, job->facts->user), job->facts->name);
    digest = digest_setting(digest_setting(digest, wants->progress), wants->output);
    return (int64_t)(digest >> 1) | 1;
}

bool path_is_file(const char *path)
{
    return *path == '/' && strcmp(path, "/dev/null") != 0;
}

int64_t times_grain(const struct job *job)
{
    int64_t grain = job->cluster->config->grain;
    return grain && job->facts->started % grain == 0 ? grain : 0;
}

/* Whether the file's own name holds the job's number, so that no earlier job can have made it. */
static bool bears_id(const char *path, const struct job *job)
{
    const char *id = *job->facts->group ? job->facts->group : job->id, *name = strrchr(path, '/');
    for (const char *at = name; (at = strstr(at + 1, id));)
        if (!isdigit((unsigned char)at[-1]) && !isdigit((unsigned char)at[strlen(id)]))
            return true;
    return false;
}

static void add_literal(struct buffer *glob, const char *text)
{
    for (; *text; text++) {
        if (strchr("*?[\\", *text))
            buffer_puts(glob, "\\");
        buffer_add(glob, text, 1);
    }
}

static void add_pattern(struct buffer *glob, const char *pattern, const struct job *job)
{
    const struct job_facts *facts = job->facts;
    for (; *pattern; pattern++) {
        if (*pattern != '%' || !pattern[1] || !strchr("%jJAaIxu", pattern[1]))
            buffer_add(glob, pattern, 1);
        else if (*++pattern == 'j')
            add_literal(glob, job->id);
        else if (*pattern == 'J' || *pattern == 'A')
            add_literal(glob, *facts->group ? facts->group : job->id);
        else if (*pattern == 'a' || *pattern == 'I')
            buffer_number(glob, facts->task < 0 ? 0 : facts->task);
        else
            add_literal(glob, *pattern == 'x' ? facts->name : *pattern == 'u' ? facts->user : "%");
    }
}

static int emit_globs(struct buffer *out, char *const *patterns, const struct job *job, bool *own,
                      struct error *err)
{
    for (; *patterns; patterns++) {
        if (**patterns != '/' && *job->facts->workdir != '/')
            return error_set(err, "the scheduler does not give its working directory");
        struct buffer glob = {};
        if (**patterns != '/') {
            add_literal(&glob, job->facts->workdir);
            buffer_puts(&glob, "/");
        }
        add_pattern(&glob, *patterns, job);
        emit_text(out, nullptr, buffer_text(&glob));
        *own &= bears_id(buffer_text(&glob), job);
        buffer_free(&glob);
    }
    return 0;
}

int wants_emit_files(struct buffer *out, const struct wants *wants, const struct job *job,
                     struct error *err)
{
    const char *paths[] = {job->facts->stdout_path, job->facts->stderr_path};
    if (!wants->output && !path_is_file(paths[0]) && !path_is_file(paths[1]))
        return error_set(err, "the scheduler names no file of its output");
    if (wants->output)
        emit_bool(out, "glob", true);
    bool own = true;
    emit_array(out, "files");
    if (wants->output && emit_globs(out, wants->output->texts, job, &own, err) < 0)
        return -1;
    for (size_t i = 0; !wants->output && i < COUNT(paths); i++) {
        if (path_is_file(paths[i]) && !(i && text_equal(paths[0], paths[1]))) {
            emit_text(out, nullptr, paths[i]);
            own &= bears_id(paths[i], job);
        }
    }
    emit_array_end(out);
    emit_number(out, "started", job->facts->started);
    emit_number(out, "surely_started", job->facts->started + (own ? 0 : times_grain(job)));
    emit_bool(out, "first_attempt", job->facts->attempt <= 1);
    return 0;
}

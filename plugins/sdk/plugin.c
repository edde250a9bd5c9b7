#include "plugins/sdk/plugin.h"

#include "common/emit.h"
#include "common/text.h"
#include "plugins/sdk/diff.h"
#include "plugins/sdk/users.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { PROTOCOL = 1, FLUSH_AT = 64 * 1024 };

static const struct plugin *self;
static struct plugin_config config;
static json_t *greeting;
static FILE *daemon_pipe;
static struct buffer out, reasons;
static char *warning, *cluster_name, *domain;
static const char *blamed;
static bool polling, unchanged, in_step;
static struct error refusal; /* about a job that the kit could not take */

static void flush(void)
{
    if (fwrite(out.data, 1, out.length, daemon_pipe) != out.length || fflush(daemon_pipe) != 0)
        exit(1);
    out.length = 0;
}

void plugin_reason(const char *code)
{
    emit_text(&reasons, nullptr, code);
}

int plugin_blame(const char *option)
{
    blamed = option;
    return -1;
}

int plugin_option(const char *name, const char **value, struct error *err)
{
    const json_t *option = json_object_get(config.options, name);
    *value = json_string_value(option);
    if (!option || *value)
        return 0;
    plugin_blame(name);
    return error_set(err, "'%s' takes one value", name);
}

static bool is_wanted(const struct job_facts *facts)
{
    for (const char *const *user = config.users; *user; user++)
        if (text_equal(*user, facts->user) || (facts->uid >= 0 && users_uid(*user) == facts->uid))
            return true;
    return !*config.users;
}

void plugin_job(const struct job_facts *facts, const struct job_why *why)
{
    struct job_facts job = *facts;
    if (job.user && *job.user && job.uid < 0)
        job.uid = users_uid(job.user);
    else if ((!job.user || !*job.user) && job.uid >= 0)
        job.user = users_name(job.uid);
    if (!job_id_valid(job.id))
        error_format(&refusal, "the scheduler lists the malformed job id '%.80s'",
                     job.id ? job.id : "");
    else if (!is_wanted(&job))
        return;
    else if (!polling)
        diff_bypass(&out, &job, why);
    else if (!diff_job(&out, &job, why))
        error_format(&refusal, "the scheduler lists job %s twice", job.id);
    if (out.length >= FLUSH_AT)
        flush();
}

void plugin_unchanged(void)
{
    unchanged = true;
}

void plugin_result(const char *id, enum plugin_outcome outcome, const char *text)
{
    static const char *const names[] = {"absent", "unsure", "sent", "spared", "failed"};
    buffer_puts(&out, "{\"result\":{");
    emit_text(&out, "id", id);
    emit_text(&out, "outcome", names[outcome]);
    emit_text(&out, "text", text);
    buffer_puts(&out, "}}\n");
    /* What was done to a job must reach the daemon even if the next call hangs. */
    if (outcome >= RESULT_SENT)
        flush();
}

void plugin_check(const char *name, bool ok, const char *text, const char *remedy)
{
    buffer_puts(&out, "{\"check\":{");
    emit_text(&out, "name", name);
    emit_bool(&out, "ok", ok);
    emit_text(&out, "text", text);
    emit_text(&out, "remedy", remedy);
    buffer_puts(&out, "}}\n");
    flush();
}

void plugin_warning(const char *text)
{
    mem_replace(&warning, text);
}

void plugin_domain(const char *name)
{
    mem_replace(&domain, name);
}

void plugin_cluster_name(const char *name)
{
    mem_replace(&cluster_name, name);
}

static int serve_hello(json_t *request, struct buffer *end, struct error *err)
{
    emit_array(end, "options");
    for (const char *const *option = self->options; option && *option; option++)
        emit_text(end, nullptr, *option);
    emit_array_end(end);
    if (greeting || json_integer_value(json_object_get(request, "protocol")) != PROTOCOL)
        return error_set(err, "this plugin takes one hello, in protocol %d", PROTOCOL);

    greeting = json_incref(request);
    const json_t *users = json_object_get(request, "users");
    const char **names = mem_alloc((json_array_size(users) + 1) * sizeof(*names));
    for (size_t i = 0; i < json_array_size(users); i++)
        names[i] = json_string_value(json_array_get(users, i));
    int timeout = (int)json_integer_value(json_object_get(request, "timeout"));
    config = (struct plugin_config){
        .cluster = json_string_value(json_object_get(request, "cluster")),
        .privileged = json_is_true(json_object_get(request, "privileged")),
        .timeout = timeout > 0 ? timeout : 60,
        .users = names,
        .options = json_object_get(request, "options"),
    };
    if (self->hello(&config, err) < 0) {
        emit_text(end, "option", blamed);
        config.users = nullptr;
        free(names);
        return -1;
    }
    emit_number(end, "protocol", PROTOCOL);
    emit_number(end, "lag", self->lag);
    emit_number(end, "grain", self->grain);
    buffer_printf(end, ",\"reasons\":[%s]", buffer_text(&reasons));
    return 0;
}

static int serve_poll(const json_t *request, struct buffer *end, struct error *err)
{
    bool full = !in_step || json_is_true(json_object_get(request, "full"));
    diff_begin(full);
    polling = true;
    unchanged = false;
    int status = self->poll(full, err);
    polling = false;
    if (status < 0)
        return -1;
    if (unchanged && full)
        return error_set(err, "the scheduler reported no change where a full list was needed");
    emit_number(end, "jobs", (int64_t)diff_end(&out, unchanged));
    emit_bool(end, "full", full);
    emit_text(end, "name", cluster_name);
    emit_text(end, "domain", domain);
    emit_text(end, "warning", warning);
    in_step = true;
    return 0;
}

static int read_ref(const json_t *entry, struct job_ref *ref, struct error *err)
{
    ref->intent = json_integer_value(json_object_get(entry, "intent"));
    ref->after = json_integer_value(json_object_get(entry, "after"));
    return job_facts_read(entry, &ref->facts, err) < 0 ? -1 : job_why_read(entry, &ref->why, err);
}

/* `act` is -1 for a look. */
static int serve_jobs(const json_t *request, int act, struct error *err)
{
    const json_t *jobs = json_object_get(request, "jobs");
    const char *signal = json_string_value(json_object_get(request, "signal"));
    size_t count = json_array_size(jobs);
    if (!count)
        return error_set(err, "the request names no job");
    if (act == ACT_SIGNAL && !signal)
        return error_set(err, "the request names no signal");
    struct job_ref *refs = mem_alloc(count * sizeof(*refs));
    int status = 0;
    for (size_t i = 0; i < count && status == 0; i++)
        status = read_ref(json_array_get(jobs, i), &refs[i], err);
    if (status == 0)
        status = act < 0 ? self->look(refs, count, err) : self->act(act, signal, refs, count, err);
    free(refs);
    return status;
}

static int serve(json_t *request, struct buffer *end, struct error *err)
{
    static const char *const acts[] = {"cancel", "requeue", "signal", nullptr};
    const char *op = json_string_value(json_object_get(request, "op"));
    if (text_equal(op, "hello"))
        return serve_hello(request, end, err);
    if (!config.users)
        return error_set(err, "a good hello must come first");
    if (text_equal(op, "poll"))
        return serve_poll(request, end, err);
    if (text_equal(op, "look") || text_index(op, acts) >= 0)
        return serve_jobs(request, text_index(op, acts), err);
    if (text_equal(op, "check"))
        return self->check((int)json_integer_value(json_object_get(request, "poll")), err);
    return error_set(err, "the request is not understood");
}

int plugin_main(const struct plugin *plugin)
{
    self = plugin;
    daemon_pipe = fdopen(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3), "w");
    if (!daemon_pipe || dup2(STDERR_FILENO, STDOUT_FILENO) < 0)
        return 1;
    char *line = nullptr;
    size_t capacity = 0;
    for (ssize_t length; (length = getline(&line, &capacity, stdin)) > 0;) {
        json_t *request = json_loadb(line, length, 0, nullptr);
        struct buffer end = {};
        struct error err = {"the plugin failed without saying why"};
        *refusal.text = '\0';
        int status = serve(request, &end, &err);
        if (status == 0 && !*refusal.text) {
            buffer_printf(&out, "{\"end\":{%s}}\n", buffer_text(&end));
        } else {
            in_step = false;
            buffer_printf(&out, "{%s", buffer_text(&end));
            emit_text(&out, "error", status < 0 ? err.text : refusal.text);
            buffer_puts(&out, "}\n");
        }
        flush();
        buffer_free(&end);
        json_decref(request);
    }
    free(line);
    return 0;
}

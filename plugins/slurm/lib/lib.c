#include "plugins/slurm/lib/lib.h"

#include "common/duration.h"
#include "common/text.h"
#include "plugins/sdk/users.h"
#include "plugins/slurm/call.h"

#include <errno.h>
#include <limits.h>
#include <malloc.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

constexpr int64_t CONFIG_KEEPS = 10 * MINUTE;

const char *const transport_options[] = {nullptr};

static struct controller controller = {.lookup_cost = 100};
static struct pool text;
static bool initialised, accounting;
static int64_t expires;

int lib_code(int status)
{
    return status != SLURM_ERROR ? status : errno ? errno : SLURM_ERROR;
}

int lib_fail(struct error *err, const char *what, int code)
{
    /* The controller may come back with another configuration. */
    expires = 0;
    return error_set(err, "Slurm did not give its %s: %s", what, slurm_strerror(code));
}

bool lib_has_accounting(void)
{
    return accounting;
}

static void last_line(int file, struct error *err)
{
    char tail[512] = "";
    off_t size = lseek(file, 0, SEEK_END), room = sizeof(tail) - 1;
    ssize_t length = pread(file, tail, room, size > room ? size - room : 0);
    while (length > 0 && tail[length - 1] == '\n')
        tail[--length] = '\0';
    const char *line = strrchr(tail, '\n');
    error_format(err, "%s", line ? line + 1 : *tail ? tail : "libslurm failed without a word");
}

json_t *lib_apart(json_t *(*work)(const void *context), const void *context, int64_t patience,
                  struct error *err)
{
    int answer = memfd_create("answer", 0), complaints = memfd_create("complaints", 0);
    int alive[2] = {-1, -1};
    pid_t child = answer < 0 || complaints < 0 || pipe(alive) < 0 ? -1 : fork();
    if (child == 0) {
        json_t *result = dup2(complaints, STDERR_FILENO) < 0 ? nullptr : work(context);
        char *dump = result ? json_dumps(result, JSON_COMPACT) : nullptr;
        _exit(!dump || write(answer, dump, strlen(dump)) < 0);
    }
    json_t *result = nullptr;
    if (child < 0) {
        error_format(err, "no process can be started: %s", strerror(errno));
    } else {
        close(alive[1]);
        alive[1] = -1;
        bool ended = poll(&(struct pollfd){.fd = alive[0]}, 1, (int)patience) > 0;
        kill(child, SIGKILL);
        waitpid(child, nullptr, 0);
        FILE *stream = lseek(answer, 0, SEEK_SET) == 0 ? fdopen(answer, "r") : nullptr;
        if (stream) {
            answer = -1;
            result = json_loadf(stream, 0, nullptr);
            fclose(stream);
        }
        if (!result && ended)
            last_line(complaints, err);
        else if (!result)
            error_format(err, "no answer came within %s", duration_text(patience).text);
    }
    int files[] = {answer, complaints, alive[0], alive[1]};
    for (size_t i = 0; i < COUNT(files); i++)
        if (files[i] >= 0)
            close(files[i]);
    return result;
}

int transport_hello(struct error *)
{
    /* Without this, lists of array tasks are cut at 64 bytes. */
    setenv("SLURM_BITSTR_LEN", "0", 1);
    /* Each poll allocates and frees the whole queue. Keeping that memory saves faulting it in. */
    mallopt(M_TRIM_THRESHOLD, INT_MAX);
    mallopt(M_MMAP_MAX, 0);
    /* Its many small strings are cheaper to merge as they are freed than in a sweep later. */
    mallopt(M_MXFAST, 0);
    return 0;
}

static json_t *try_init(const void *)
{
    slurm_init(nullptr);
    return json_array();
}

static int initialise(struct error *err)
{
    const char *path = getenv("SLURM_CONF");
    if (path && access(path, R_OK) < 0)
        return error_set(err, "SLURM_CONF names %s, which cannot be read: %s", path,
                         strerror(errno));
    json_t *trial = lib_apart(try_init, nullptr, call_left() / 2, err);
    if (!trial)
        return error_set(err, "libslurm cannot start; is SLURM_CONF right? It says: %s", err->text);
    json_decref(trial);
    slurm_init(nullptr);
    initialised = true;
    return 0;
}

const struct controller *transport_open(struct error *err)
{
    if (!initialised && initialise(err) < 0)
        return nullptr;
    if (monotonic_now() < expires)
        return &controller;
    slurm_conf_t *conf;
    int status = slurm_load_ctl_conf(0, &conf);
    if (status != SLURM_SUCCESS) {
        lib_fail(err, "configuration", lib_code(status));
        return nullptr;
    }
    pool_clear(&text);
    controller.name = pool_text(&text, conf->cluster_name);
    controller.release = pool_text(&text, conf->version);
    controller.caller = pool_text(&text, users_name(getuid()));
    controller.superuser = getuid() == 0 || getuid() == conf->slurm_user_id;
    controller.private_jobs = conf->private_data & PRIVATE_DATA_JOBS;
    controller.retention =
        conf->min_job_age && conf->min_job_age < INT_MAX ? (int)conf->min_job_age : INT_MAX;
    controller.atomic = HAVE_KILL_JOBS;
    accounting = text_equal(conf->accounting_storage_type, "accounting_storage/slurmdbd");
    FREE_CONF(conf);
    expires = monotonic_now() + CONFIG_KEEPS;
    return &controller;
}

int transport_pulse(struct pulse *pulse, struct error *err)
{
    stats_info_response_msg_t *stats;
    int status =
        slurm_get_statistics(&stats, &(stats_info_request_msg_t){.command_id = STAT_COMMAND_GET});
    if (status != SLURM_SUCCESS)
        return lib_fail(err, "statistics", lib_code(status));
    *pulse = (struct pulse){.now = stats->req_time,
                            .backfill_began = stats->bf_active ? stats->bf_when_last_cycle + 1 : 0,
                            .unrecorded = stats->dbd_agent_queue_size};
    slurm_free_stats_response_msg(stats);
    return 0;
}

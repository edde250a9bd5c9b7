#include "plugins/sdk/batch_private.h"

#include "common/duration.h"
#include "common/text.h"
#include "plugins/sdk/command.h"
#include "plugins/sdk/scan.h"
#include "plugins/sdk/users.h"

#include <strings.h>
#include <sys/param.h>
#include <unistd.h>

/* It also covers the time that bkill takes to go from SIGINT to SIGKILL. */
constexpr int64_t DEFAULT_LAG = 30 * SECOND;

struct batch_setup batch_setup;
static struct plugin plugin;

int batch_switch(const char *option, bool *value, struct error *err)
{
    static const char *const words[] = {"false", "true", "no", "yes", "off", "on"};
    const char *text;
    if (plugin_option(option, &text, err) < 0)
        return -1;
    for (size_t i = 0; text && i < COUNT(words); i++) {
        if (strcasecmp(text, words[i]) == 0) {
            *value = i % 2;
            return 0;
        }
    }
    if (!text)
        return 0;
    error_format(err, "'%s' takes true or false, not '%.80s'", option, text);
    return plugin_blame(option);
}

int batch_path(const char *option, const char **value, struct error *err)
{
    const char *text;
    if (plugin_option(option, &text, err) < 0)
        return -1;
    if (text && *text != '/') {
        error_format(err, "'%s' must be an absolute path, not '%.200s'", option, text);
        return plugin_blame(option);
    }
    *value = text ? text : *value;
    return 0;
}

int batch_duration(const char *option, int64_t *value, struct error *err)
{
    const char *text;
    if (plugin_option(option, &text, err) < 0)
        return -1;
    return text && duration_parse(text, value, err) < 0 ? plugin_blame(option) : 0;
}

static int hello(const struct plugin_config *config, struct error *err)
{
    const struct batch *batch = batch_setup.scheduler;
    int64_t lag = DEFAULT_LAG;
    batch_setup = (struct batch_setup){batch, config, true, batch->recall_interval};
    const char *bin_dir = nullptr;
    if (batch->hello(config, err) < 0 || batch_duration("lag", &lag, err) < 0 ||
        batch_path("bin_dir", &bin_dir, err) < 0 ||
        batch_switch("hold", &batch_setup.hold, err) < 0 ||
        batch_duration("history_interval", &batch_setup.recall_interval, err) < 0)
        return -1;
    plugin.lag = (int)((MIN(lag, HOUR) + SECOND - 1) / SECOND);
    command_setup(bin_dir, batch->settings);
    return reasons_setup(batch->name, batch->reasons, json_object_get(config->options, "reasons"),
                         err);
}

bool batch_is_name(const char *user)
{
    return *user != '-' && user[strspn(user, DIGITS)];
}

void batch_begin(void)
{
    command_allow(batch_setup.config->timeout * SECOND * 4 / 5);
}

bool batch_has_time(void)
{
    return command_time_left() > batch_setup.config->timeout * SECOND / 3;
}

int batch_read(const struct job_ref *refs, size_t count, struct listing *jobs, struct error *err)
{
    const char **ids = nullptr;
    size_t valid = 0;
    for (size_t i = 0; i < count; i++)
        if (batch_setup.scheduler->id_valid(refs[i].facts.id))
            APPEND(ids, valid) = refs[i].facts.id;
    listing_clear(jobs);
    int status = valid ? batch_setup.scheduler->read(ids, valid, jobs, err) : 0;
    free(ids);
    return status;
}

bool batch_same_owner(const struct job_facts *a, const struct job_facts *b)
{
    if (a->user && *a->user && b->user && *b->user)
        return strcmp(a->user, b->user) == 0;
    int64_t uid = a->user && *a->user ? users_uid(a->user) : a->uid;
    return uid >= 0 && uid == (b->user && *b->user ? users_uid(b->user) : b->uid);
}

int64_t batch_latest(int64_t time)
{
    int grain = batch_setup.scheduler->grain;
    return grain && time % grain == 0 ? time + grain - 1 : time;
}

bool batch_same_job(const struct job_facts *a, const struct job_facts *b)
{
    /* One command prints the seconds, and another leaves them out. */
    return batch_same_owner(a, b) && a->submitted <= batch_latest(b->submitted) &&
           b->submitted <= batch_latest(a->submitted);
}

static int poll_all(bool, struct error *err)
{
    batch_begin();
    plugin_warning(nullptr);
    batch_settle_holds();
    struct listing jobs = {};
    int status = batch_setup.scheduler->read(nullptr, 0, &jobs, err);
    LISTING_EACH (job, &jobs) {
        if (status == 0 && job->facts->state != STATE_UNSEEN)
            plugin_job(job->facts, job->why);
        listing_drop(&jobs, job);
    }
    listing_clear(&jobs);
    return status;
}

static void check_visible(const struct listing *jobs)
{
    const char *self = users_name(geteuid());
    size_t others = 0;
    LISTING_EACH (job, jobs)
        others += !text_equal(job->facts->user, self);
    char *text = others ? mem_printf("%zu jobs of other users are listed.", others)
                        : mem_copy("No job of another user is listed now, so it is open whether "
                                   "this account can see them.");
    plugin_check("visible", true, text, nullptr);
    free(text);
}

static void check_cancel(const char *command)
{
    bool exists = command_exists(command);
    const char *reach = !batch_setup.config->privileged
                            ? "is there, and only this account's own jobs will be cancelled"
                            : "is there; it cancels other users' jobs only if this account is an "
                              "administrator of the scheduler, which no harmless command shows";
    char *text = mem_printf("%s %s.", command, exists ? reach : "is not there");
    plugin_check("cancel", exists, text,
                 exists ? nullptr : "Set bin_dir to the folder that holds it.");
    free(text);
}

static void ignore(void *, const struct job_facts *, const struct job_why *)
{
}

static void check_history(const char *some_id)
{
    struct error err;
    if (batch_setup.scheduler->recall(&some_id, 1, ignore, nullptr, &err) == 0)
        plugin_check("accounting", true, "The history of finished jobs can be read.", nullptr);
    else
        plugin_check("accounting", false, err.text,
                     "Let the daemon's user read the scheduler's history. Until then, a job that "
                     "leaves the queue with no ending seen is `lost`.");
}

static int check(int poll_seconds, struct error *)
{
    const struct batch *batch = batch_setup.scheduler;
    struct listing jobs = {};
    struct error err;
    batch_begin();
    bool reachable = batch_setup.scheduler->read(nullptr, 0, &jobs, &err) == 0;
    if (reachable)
        error_format(&err, "%s lists %u jobs.", batch_setup.scheduler->name,
                     HASH_COUNT(jobs.first));
    plugin_check("reachable", reachable, err.text,
                 reachable ? nullptr
                           : "Run that command as the daemon's user. If it works there, give the "
                             "cluster the bin_dir and env that it needs.");
    if (reachable)
        check_visible(&jobs);
    listing_clear(&jobs);
    check_cancel(batch->cancel_command);
    check_history(batch->some_id);
    if (batch->check)
        batch->check(reachable, poll_seconds);
    return 0;
}

int batch_main(const struct batch *batch)
{
    batch_setup.scheduler = batch;
    plugin = (struct plugin){.options = batch->options,
                             .grain = batch->grain,
                             .hello = hello,
                             .poll = poll_all,
                             .look = batch_look,
                             .act = batch_act,
                             .check = check};
    return plugin_main(&plugin);
}

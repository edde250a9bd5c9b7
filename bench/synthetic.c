/* A plugin that lists as many pending jobs as its `jobs` option says, and renames 1% at each poll.
 */
#include "common/text.h"
#include "plugins/sdk/plugin.h"

#include <stdio.h>

static int64_t count, polls;

static int hello(const struct plugin_config *, struct error *err)
{
    const char *text;
    if (plugin_option("jobs", &text, err) < 0)
        return -1;
    return text && text_number(text, &count) ? 0 : error_set(err, "'jobs' needs a number");
}

static int poll_jobs(bool, struct error *)
{
    static const struct job_why whys[] = {
        {"Priority", nullptr, "Jobs of higher priority are ahead of it.", VERDICT_QUEUED, false},
        {"Resources", nullptr, "It waits for nodes that are busy.", VERDICT_QUEUED, true},
        {"Dependency", nullptr, "It waits for another job.", VERDICT_WAITING, false},
    };
    polls++;
    for (long long i = 0; i < count; i++) {
        char id[24], user[24], name[64], workdir[96], output[144];
        snprintf(id, sizeof(id), "%lld", 10000000 + i);
        snprintf(user, sizeof(user), "user%lld", i % 900);
        snprintf(name, sizeof(name), "simulation-%lld-%lld", i, (polls + i % 100) / 100);
        snprintf(workdir, sizeof(workdir), "/scratch/project%lld/%s/runs/%lld", i % 70, user, i);
        snprintf(output, sizeof(output), "%s/slurm-%s.out", workdir, id);
        struct job_facts facts = {.id = id,
                                  .user = user,
                                  .uid = 20000 + i % 900,
                                  .task = -1,
                                  .exit_code = -1,
                                  .account = "project",
                                  .queue = "regular",
                                  .qos = "normal",
                                  .name = name,
                                  .workdir = workdir,
                                  .stdout_path = output,
                                  .stderr_path = output,
                                  .native_state = "PENDING",
                                  .state = STATE_PENDING,
                                  .attempt = 1,
                                  .submitted = 1700000000 + i,
                                  .time_limit = 7200,
                                  .node_count = 4};
        plugin_job(&facts, &whys[i % COUNT(whys)]);
    }
    return 0;
}

int main(void)
{
    static const char *const options[] = {"jobs", nullptr};
    return plugin_main(&(struct plugin){.options = options, .hello = hello, .poll = poll_jobs});
}

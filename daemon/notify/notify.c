/* Words a notice, and hands it to each channel that carries its topic. */
#include "daemon/notify/notify.h"

#include "common/duration.h"
#include "common/emit.h"
#include "common/text.h"
#include "daemon/engine/docket.h"
#include "daemon/engine/outside.h"
#include "daemon/notify/queue.h"
#include "daemon/notify/staleness.h"
#include "daemon/service/metrics.h"

#include <time.h>

/* Of a job's name or a sentence, which a user may have made very long. */
enum { NAME_BYTES = 80, TEXT_BYTES = 1000 };

static enum topic topic_of(const struct notice *notice)
{
    static const enum topic topics[] = {[NOTICE_WARNING] = TOPIC_WARNING,
                                        [NOTICE_ACTION] = TOPIC_ACTION,
                                        [NOTICE_FINDING] = TOPIC_FINDING,
                                        [NOTICE_BREAKER] = TOPIC_BREAKER,
                                        [NOTICE_STALE] = TOPIC_STALE};
    bool acted = text_equal(notice->outcome, outcome_names[OUTCOME_DONE]) ||
                 text_equal(notice->outcome, outcome_names[OUTCOME_FAILED]);
    return notice->kind == NOTICE_ACTION && !acted ? TOPIC_REPORT : topics[notice->kind];
}

static char *shorten(const char *text, size_t most)
{
    size_t length = strnlen(text, most);
    while (length && (text[length] & 0xc0) == 0x80)
        length--;
    return mem_printf("%.*s%s", (int)length, text, text[length] ? "..." : "");
}

static void describe(const struct notice *notice, struct stored_notice *row, struct buffer *line,
                     struct buffer *json)
{
    const struct job *job = notice->job;
    char *name = job ? shorten(job->facts->name, NAME_BYTES) : nullptr;
    char *text = shorten(notice->text, TEXT_BYTES);
    char *raw = job ? mem_printf("%s: job %s (%s) of %s: %s", notice->cluster->name, JOB_ID(job),
                                 name, job->facts->user, text)
                    : mem_printf("%s: %s", notice->cluster->name, text);
    char stamp[64];
    struct tm local;
    strftime(stamp, sizeof(stamp), "%F %R %Z ", localtime_r(&(time_t){row->time}, &local));
    buffer_puts(line, stamp);
    text_plain(line, raw);
    emit_object(json, nullptr);
    emit_text(json, "topic", topic_names[row->topic]);
    emit_number(json, "time", row->time);
    emit_text(json, "cluster", notice->cluster->name);
    emit_text(json, "id", job ? JOB_ID(job) : nullptr);
    emit_text(json, "user", job ? job->facts->user : nullptr);
    emit_text(json, "name", name);
    emit_text(json, "policy", notice->policy);
    emit_text(json, "rule", notice->rule);
    emit_text(json, "outcome", notice->outcome);
    emit_text(json, "text", text);
    emit_object_end(json);
    row->line = buffer_text(line);
    row->json = buffer_text(json);
    free(raw);
    free(text);
    free(name);
}

void notice_post(const struct notice *notice)
{
    const struct config *config = notice->cluster->engine->config;
    struct stored_notice row = {.topic = topic_of(notice), .time = wall_now() / SECOND};
    struct buffer line = {}, json = {};
    if (notice->kind == NOTICE_ACTION)
        metrics_count_action(notice->cluster->name, notice->policy, notice->outcome);
    if (notice->receipt) {
        row.cluster = notice->cluster->name;
        row.id = notice->job->id;
        row.job = notice->job->number;
        row.receipt = notice->receipt;
    }
    for (const struct channel *channel = config->channels;
         channel < config->channels + config->channel_count; channel++) {
        if (!channel->topics[row.topic] || (channel->domain && !notice->job))
            continue;
        if (!row.line)
            describe(notice, &row, &line, &json);
        /* Where owners can be told, telling the site's chat is not telling them. */
        row.decisive = notice->receipt && (channel->domain || !config_warns(config, true));
        queue_add(channel, channel->domain ? notice->job->facts->user : "", row);
    }
    buffer_free(&line);
    buffer_free(&json);
}

void notify_start(struct engine *engine)
{
    staleness_start(engine);
    queue_start(engine);
}

void notify_configured(void)
{
    queue_configured();
}

void notify_tick(void)
{
    staleness_check();
}

void notify_stop(void)
{
    queue_stop();
}

void notify_free(void)
{
    queue_free();
    staleness_stop();
}

#include "daemon/notify/message.h"

#include "common/emit.h"
#include "common/text.h"

#include <stdlib.h>

/* Chat services cut or refuse a longer text. */
enum { CHAT_LINES = 10, CHAT_BYTES = 3000 };

struct message {
    enum channel_kind kind;
    int64_t counts[TOPIC_COUNT];
    int64_t shown, chat_lines;
    struct buffer mail, chat, notices;
    struct buffer warned; /* the jobs of the warnings that are not shown */
};

size_t message_detail(enum channel_kind kind)
{
    static const size_t limits[] = {
        [CHANNEL_WEBHOOK] = 50, [CHANNEL_MAIL] = 200, [CHANNEL_COMMAND] = 10000};
    return limits[kind];
}

struct message *message_new(enum channel_kind kind)
{
    struct message *message = mem_alloc(sizeof(*message));
    message->kind = kind;
    return message;
}

void message_free(struct message *message)
{
    buffer_free(&message->mail);
    buffer_free(&message->chat);
    buffer_free(&message->notices);
    buffer_free(&message->warned);
    free(message);
}

/* The line will stand in a code block. It must not end that block, nor make a link or a mention
 * in the services that look for them even there. */
static void add_chat_line(struct buffer *chat, const char *line)
{
    for (; *line; line++) {
        if (*line == '`')
            buffer_puts(chat, "'");
        else if (*line == '<')
            buffer_puts(chat, "\u2039");
        else if (*line == '@')
            buffer_puts(chat, "@\u200b");
        else
            buffer_add(chat, line, 1);
    }
    buffer_puts(chat, "\n");
}

static void add_warned(struct message *message, const char *cluster, const char *id)
{
    char *name = mem_printf("%s;%s", id, cluster);
    if (message->kind == CHANNEL_MAIL) {
        text_plain(&message->warned, name);
        buffer_puts(&message->warned, "\n");
    } else {
        emit_text(&message->warned, nullptr, name);
    }
    free(name);
}

void message_add(struct message *message, const char *line, const char *json, const char *cluster,
                 const char *warned)
{
    if (!line || message->shown >= (int64_t)message_detail(message->kind)) {
        if (warned)
            add_warned(message, cluster, warned);
        return;
    }
    if (message->kind == CHANNEL_MAIL)
        buffer_printf(&message->mail, "%s\n\n", line);
    else
        emit_raw(&message->notices, nullptr, json);
    if (message->chat_lines == message->shown++ && message->chat_lines < CHAT_LINES &&
        (!message->chat_lines || message->chat.length + strlen(line) < CHAT_BYTES)) {
        add_chat_line(&message->chat, line);
        message->chat_lines++;
    }
}

void message_count(struct message *message, enum topic topic, int64_t count)
{
    message->counts[topic] = count;
}

static long long total(const struct message *message)
{
    long long sum = 0;
    for (int topic = 0; topic < TOPIC_COUNT; topic++)
        sum += message->counts[topic];
    return sum;
}

void message_subject(const struct message *message, struct buffer *out)
{
    static const char *const nouns[TOPIC_COUNT][2] = {
        [TOPIC_BREAKER] = {"tripped breaker", "tripped breakers"},
        [TOPIC_STALE] = {"change in a cluster's health", "changes in clusters' health"},
        [TOPIC_ACTION] = {"action on a job", "actions on jobs"},
        [TOPIC_WARNING] = {"warning before an action", "warnings before actions"},
        [TOPIC_FINDING] = {"finding about a running job", "findings about running jobs"},
        [TOPIC_REPORT] = {"job due but left alone", "jobs due but left alone"},
    };
    const char *joint = "qwarden: ";
    for (int topic = 0; topic < TOPIC_COUNT; topic++) {
        long long count = message->counts[topic];
        if (count) {
            buffer_printf(out, "%s%lld %s", joint, count, nouns[topic][count > 1]);
            joint = ", ";
        }
    }
    if (!total(message))
        buffer_puts(out, "qwarden: a test");
}

static void add_rest(const struct message *message, int64_t shown, struct buffer *out)
{
    if (total(message) > shown)
        buffer_printf(out, "And %lld more; see 'qwarden history' and 'qwarden upcoming'.\n",
                      total(message) - shown);
}

void message_mail(struct message *message, struct buffer *out)
{
    buffer_puts(out, buffer_text(&message->mail));
    add_rest(message, message->shown, out);
    if (message->warned.length)
        buffer_printf(out, "Unless things change, qwarden will also act on these jobs:\n%s\n",
                      buffer_text(&message->warned));
    buffer_puts(out, "'qwarden why ID' tells where a job stands now.\n");
}

void message_json(struct message *message, struct buffer *out)
{
    struct buffer text = {};
    message_subject(message, &text);
    buffer_puts(&text, "\n");
    if (message->chat.length)
        buffer_printf(&text, "```\n%s```\n", buffer_text(&message->chat));
    add_rest(message, message->chat_lines, &text);
    emit_object(out, nullptr);
    emit_text(out, "text", buffer_text(&text));
    emit_object(out, "counts");
    for (int topic = 0; topic < TOPIC_COUNT; topic++)
        emit_number(out, topic_names[topic], message->counts[topic]);
    emit_object_end(out);
    emit_array(out, "notices");
    buffer_puts(out, buffer_text(&message->notices));
    emit_array_end(out);
    emit_array(out, "also_warned");
    buffer_puts(out, buffer_text(&message->warned));
    emit_array_end(out);
    emit_object_end(out);
    buffer_free(&text);
}

/* Many notices, worded as one message of bounded size. It counts them all, shows the first, and
 * names the job of every warning. */
#pragma once

#include "common/buffer.h"
#include "daemon/config/channels.h"

struct message;

/* How many notices such a message shows. */
size_t message_detail(enum channel_kind kind);

struct message *message_new(enum channel_kind kind);
void message_free(struct message *message);
/* `line` is plain text; it and `json` may be nullptr. `cluster` and `warned`, the job's id, are
 * nullptr but for a warning. */
void message_add(struct message *message, const char *line, const char *json, const char *cluster,
                 const char *warned);
/* How many notices of the topic it stands for, added or not. */
void message_count(struct message *message, enum topic topic, int64_t count);

/* These append. A subject holds nothing that a user wrote. */
void message_subject(const struct message *message, struct buffer *out);
void message_mail(struct message *message, struct buffer *out);
void message_json(struct message *message, struct buffer *out);

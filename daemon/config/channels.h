/* The `notify` list of the configuration: where notices go. */
#pragma once

#include "daemon/config/tree.h"

/* Stored by number. A message lists them in this order, the most urgent first. */
enum topic {
    TOPIC_BREAKER,
    TOPIC_STALE,
    TOPIC_ACTION, /* done, or failed */
    TOPIC_WARNING,
    TOPIC_FINDING,
    TOPIC_REPORT, /* due, and left alone */
    TOPIC_COUNT,
};
extern const char *const topic_names[];

enum channel_kind { CHANNEL_WEBHOOK, CHANNEL_MAIL, CHANNEL_COMMAND };

struct channel {
    char *name;
    enum channel_kind kind;
    bool topics[TOPIC_COUNT];
    int64_t every; /* the least time between two messages to one reader */
    char *url;     /* a secret: it goes into no message, log, argument list or table */
    char *ca_file, *proxy;
    bool tls;
    char *from;
    char *domain;      /* set where each owner is mailed about their own jobs */
    char **to, **argv; /* nullptr-terminated, or nullptr */
};

struct config;

int config_read_channels(struct config *config, struct error *err);
void config_clear_channel(struct channel *channel);
/* nullptr if there is none of that name. */
const struct channel *config_channel(const struct config *config, const char *name);
/* Whether some channel, or with `owners` some mail to the owners, carries warnings. */
bool config_warns(const struct config *config, bool owners);

/* Whether it is one plain address, which means the same in a header and in an SMTP command. */
bool mail_address_is_plain(const char *address);

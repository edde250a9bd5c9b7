/* No error here quotes a URL. */
#include "common/duration.h"
#include "common/text.h"
#include "daemon/config/config.h"
#include "daemon/config/settings.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

enum { CHANNELS_MAX = 32, ADDRESS_MAX = 254 };

const char *const topic_names[] = {"breaker", "stale",  "action", "warning",
                                   "finding", "report", nullptr};
static const char *const kind_names[] = {"webhook", "mail", "command", nullptr};

#define SHARED_KEYS "name", "topics", "every"
static const char *const *const kind_keys[] = {
    (const char *const[]){"webhook", SHARED_KEYS, "ca_file", "proxy", nullptr},
    (const char *const[]){"mail", SHARED_KEYS, "from", "domain", "to", "tls", "ca_file", nullptr},
    (const char *const[]){"command", SHARED_KEYS, nullptr},
};

bool mail_address_is_plain(const char *address)
{
    const char *sign = strchr(address, '@');
    bool plain =
        sign && sign > address && sign[1] && *address != '-' && strlen(address) <= ADDRESS_MAX;
    for (const char *at = address; plain && *at; at++)
        plain = at == sign || isalnum((unsigned char)*at) || strchr("._+=-", *at);
    return plain;
}

/* Gives what follows the scheme, or nullptr. The scheme may end in an added s. */
static const char *after_scheme(const char *url, const char *scheme)
{
    if (strncasecmp(url, scheme, strlen(scheme)) != 0)
        return nullptr;
    url += strlen(scheme);
    url += tolower((unsigned char)*url) == 's';
    return strncmp(url, "://", 3) == 0 && !strchr("/", url[3]) ? url + 3 : nullptr;
}

static int read_url(const struct node *node, const char *scheme, char **url, struct error *err)
{
    if (node_text(node, url, err) < 0)
        return -1;
    if (!after_scheme(*url, scheme) || strpbrk(*url, " \t\r\n"))
        return node_error(node, err,
                          "%s needs a URL with no spaces that starts with %s:// or %ss://",
                          node->key, scheme, scheme);
    return 0;
}

static bool is_this_host(const char *host)
{
    static const char *const names[] = {"localhost", "127.0.0.1", "[::1]"};
    for (size_t i = 0; i < COUNT(names); i++)
        if (strncasecmp(host, names[i], strlen(names[i])) == 0 &&
            strchr(":/", host[strlen(names[i])]) && !strchr(host, '@'))
            return true;
    return false;
}

static int check_address(const struct node *node, const char *address, struct error *err)
{
    if (mail_address_is_plain(address))
        return 0;
    return node_error(node, err, "%s: '%.80s' is not a plain address such as hpc@example.org",
                      node->key, address);
}

static int read_mail(const struct node *node, struct channel *channel, struct error *err)
{
    const struct node *from = node_get(node, "from"), *to = node_get(node, "to");
    const struct node *domain = node_get(node, "domain");
    if (read_url(node_get(node, "mail"), "smtp", &channel->url, err) < 0)
        return -1;
    if (!from || !to == !domain)
        return node_error(node, err,
                          "mail needs 'from', and either 'domain', to reach each job's owner as "
                          "USER@DOMAIN, or 'to', for fixed addresses");
    channel->tls = !is_this_host(after_scheme(channel->url, "smtp"));
    if (node_bool(node_get(node, "tls"), &channel->tls, err) < 0 ||
        node_text(from, &channel->from, err) < 0 || check_address(from, channel->from, err) < 0 ||
        node_texts(to, true, &channel->to, err) < 0 || node_text(domain, &channel->domain, err) < 0)
        return -1;
    for (char **address = channel->to; to && *address; address++)
        if (check_address(to, *address, err) < 0)
            return -1;
    char *sample = domain ? mem_printf("user@%s", channel->domain) : nullptr;
    int status = sample ? check_address(domain, sample, err) : 0;
    free(sample);
    return status;
}

static int read_command(const struct node *node, struct channel *channel, struct error *err)
{
    if (node_texts(node, false, &channel->argv, err) < 0)
        return -1;
    if (*channel->argv[0] != '/' || (node->text && strchr(node->text, ' ')))
        return node_error(node, err,
                          "command needs a program's absolute path; no shell runs it, so write "
                          "arguments as [/path/to/program, first, second]");
    return 0;
}

static bool is_for_owners(int topic)
{
    return topic == TOPIC_WARNING || topic == TOPIC_ACTION || topic == TOPIC_FINDING;
}

static int read_topics(const struct node *node, struct channel *channel, struct error *err)
{
    for (int topic = 0; !node && topic < TOPIC_COUNT; topic++)
        channel->topics[topic] = !channel->domain || is_for_owners(topic);
    char **words = nullptr;
    int status = node_texts(node, true, &words, err);
    for (char **word = words; status == 0 && word && *word; word++) {
        int topic = text_index(*word, topic_names);
        if (topic < 0) {
            error_unknown(err, "topic", *word, topic_names);
            status = node_blame(node, err);
        } else if (channel->domain && topic <= TOPIC_STALE) {
            status = node_error(node, err, "a %s notice has no owner; mail it with 'to'", *word);
        } else {
            channel->topics[topic] = true;
        }
    }
    texts_free(words);
    return status;
}

static int read_name(const struct config *config, const struct node *node, struct channel *channel,
                     struct error *err)
{
    const struct node *given = node_get(node, "name");
    const char *stem = channel->domain ? "owners" : kind_names[channel->kind];
    char *name = mem_copy(stem);
    for (int number = 2; config_channel(config, name); number++) {
        free(name);
        name = mem_printf("%s-%d", stem, number);
    }
    int status = node_text(given, &name, err) < 0 ? -1 : config_check_name(node, name, err);
    if (status == 0 && config_channel(config, name))
        status = node_error(node, err, "an earlier entry is named '%s' too", name);
    channel->name = name;
    return status;
}

static int read_channel(const struct config *config, const struct node *node,
                        struct channel *channel, struct error *err)
{
    int kinds = 0;
    for (int kind = 0; kind_names[kind]; kind++) {
        if (node_get(node, kind_names[kind])) {
            channel->kind = kind;
            kinds++;
        }
    }
    if (kinds != 1)
        return node_error(node, err,
                          "each entry of notify starts with a dash and has one of 'webhook: URL', "
                          "'mail: URL' and 'command: PATH'");
    const struct node *own = node_get(node, kind_names[channel->kind]);
    channel->every = channel->kind == CHANNEL_MAIL ? 10 * MINUTE : MINUTE;
    if (node_map(node, kind_keys[channel->kind], err) < 0 ||
        (channel->kind == CHANNEL_WEBHOOK && read_url(own, "http", &channel->url, err) < 0) ||
        (channel->kind == CHANNEL_MAIL && read_mail(node, channel, err) < 0) ||
        (channel->kind == CHANNEL_COMMAND && read_command(own, channel, err) < 0) ||
        node_duration(node_get(node, "every"), &channel->every, err) < 0 ||
        node_path(node_get(node, "ca_file"), &channel->ca_file, err) < 0 ||
        node_text(node_get(node, "proxy"), &channel->proxy, err) < 0 ||
        read_topics(node_get(node, "topics"), channel, err) < 0)
        return -1;
    return read_name(config, node, channel, err);
}

int config_read_channels(struct config *config, struct error *err)
{
    size_t count;
    const struct node *list = node_get(config->tree, "notify"), *nodes = node_list(list, &count);
    if (count > CHANNELS_MAX)
        return node_error(list, err, "notify takes up to %d entries", CHANNELS_MAX);
    config->channels = mem_alloc(count * sizeof(*config->channels));
    for (size_t i = 0; i < count; i++)
        if (read_channel(config, &nodes[i], &config->channels[config->channel_count++], err) < 0)
            return -1;
    return 0;
}

int config_check_warnings(const struct config *config, struct error *err)
{
    size_t count;
    const struct node *nodes = node_list(node_get(config->tree, "policies"), &count);
    for (size_t i = 0; i < count; i++)
        if (policy_get(&config->policies[i], KEY_WARN_BEFORE) && !config_warns(config, false))
            return node_error(node_get(&nodes[i], keys[KEY_WARN_BEFORE].name), err,
                              "policy %s has warn_before, but no entry of 'notify' carries "
                              "warnings, so it could never act",
                              config->policies[i].name);
    return 0;
}

void config_clear_channel(struct channel *channel)
{
    free(channel->name);
    free(channel->url);
    free(channel->ca_file);
    free(channel->proxy);
    free(channel->from);
    free(channel->domain);
    texts_free(channel->to);
    texts_free(channel->argv);
}

const struct channel *config_channel(const struct config *config, const char *name)
{
    for (size_t i = 0; i < config->channel_count; i++)
        if (config->channels[i].name && text_equal(config->channels[i].name, name))
            return &config->channels[i];
    return nullptr;
}

bool config_warns(const struct config *config, bool owners)
{
    for (size_t i = 0; i < config->channel_count; i++)
        if (config->channels[i].topics[TOPIC_WARNING] && (!owners || config->channels[i].domain))
            return true;
    return false;
}

#include "daemon/config/config.h"

#include "common/duration.h"
#include "common/paths.h"
#include "daemon/config/settings.h"

#include <ctype.h>
#include <errno.h>
#include <event2/util.h>
#include <netinet/in.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { NAME_LENGTH_MAX = 64, REMOTE_PORT = 7743, METRICS_PORT = 7744 };

int config_check_name(const struct node *node, const char *name, struct error *err)
{
    bool good = isalnum((unsigned char)*name) && strlen(name) <= NAME_LENGTH_MAX;
    for (const char *at = name; *at; at++)
        good &= isalnum((unsigned char)*at) || strchr("._-", *at);
    return good ? 0
                : node_error(node, err,
                             "the name '%.80s' must be up to %d letters, digits, dots, "
                             "dashes and underscores",
                             name, NAME_LENGTH_MAX);
}

static int read_people(const struct node *node, char ***people, struct error *err)
{
    size_t count;
    node_list(node, &count);
    return count ? node_texts(node, true, people, err) : 0;
}

static int read_listener(const struct node *node, const char *const *known, int usual_port,
                         struct listener *listener, struct error *err)
{
    if (!node)
        return 0;
    const struct node *listen = node_get(node, "listen");
    if (node_map(node, known, err) < 0 || node_text(listen, &listener->text, err) < 0)
        return -1;
    struct sockaddr *address = (struct sockaddr *)&listener->address;
    listener->size = sizeof(listener->address);
    if (!listen || evutil_parse_sockaddr_port(listener->text, address, &listener->size) < 0)
        return node_error(listen ? listen : node, err,
                          "%s needs 'listen' with a numeric address, such as 10.1.0.5:%d or "
                          "'[::1]:%d'",
                          node->key, usual_port, usual_port);
    in_port_t *port = address->sa_family == AF_INET ? &((struct sockaddr_in *)address)->sin_port
                                                    : &((struct sockaddr_in6 *)address)->sin6_port;
    *port = *port ? *port : htons(usual_port);
    return 0;
}

static int read_listeners(struct config *config, struct error *err)
{
    static const char *const remote_keys[] = {"listen", "munge_socket", nullptr};
    static const char *const metrics_keys[] = {"listen", nullptr};
    const struct node *remote = node_get(config->tree, "remote");
    if (read_listener(remote, remote_keys, REMOTE_PORT, &config->remote, err) < 0 ||
        (remote && node_path(node_get(remote, "munge_socket"), &config->munge_socket, err) < 0))
        return -1;
    return read_listener(node_get(config->tree, "metrics"), metrics_keys, METRICS_PORT,
                         &config->metrics, err);
}

static int read_top(struct config *config, struct error *err)
{
    static const char *const known[] = {"socket",      "database", "keep",     "admins",
                                        "readers",     "clusters", "policies", "notify",
                                        "stale_after", "remote",   "metrics",  nullptr};
    const struct node *top = config->tree;
    if (top->kind == NODE_EMPTY)
        return node_error(top, err, "the file is empty; it needs at least 'clusters'");
    if (node_map(top, known, err) < 0 ||
        node_path(node_get(top, "socket"), &config->socket, err) < 0 ||
        node_path(node_get(top, "database"), &config->database, err) < 0 ||
        node_duration(node_get(top, "keep"), &config->keep, err) < 0 ||
        node_duration(node_get(top, "stale_after"), &config->stale_after, err) < 0 ||
        read_listeners(config, err) < 0 || config_read_channels(config, err) < 0 ||
        read_people(node_get(top, "admins"), &config->admins, err) < 0 ||
        read_people(node_get(top, "readers"), &config->readers, err) < 0)
        return -1;
    return config_read_clusters(config, err) < 0 ? -1 : config_read_policies(config, err);
}

struct config *config_parse(const char *file, const char *text, size_t length, struct error *err)
{
    struct config *config = mem_alloc(sizeof(*config));
    *config = (struct config){.file = mem_copy(file),
                              .socket = mem_copy(SYSTEM_SOCKET),
                              .database = mem_copy(SYSTEM_DATABASE),
                              .keep = 90 * DAY,
                              .stale_after = 5 * MINUTE};
    config->tree = tree_read(file ? config->file : "(built in)", text, length, err);
    if (config->tree && read_top(config, err) == 0)
        return config;
    config_free(config);
    return nullptr;
}

static struct config *personal_config(struct error *err)
{
    const struct passwd *me = getpwuid(geteuid());
    char *uid = mem_printf("%u", geteuid());
    char *socket = path_runtime_socket(), *database = path_state_file("db");
    socket = socket ? socket : path_state_file("sock");
    json_t *json =
        json_pack("{ss ss s{s{ss ss ss}}}", "socket", socket, "database", database, "clusters",
                  "slurm", "plugin", "slurm", "poll", "10s", "users", me ? me->pw_name : uid);
    char *text = json ? json_dumps(json, 0) : nullptr;
    struct config *config = text ? config_parse(nullptr, text, strlen(text), err) : nullptr;
    if (!text)
        error_format(err, "there is no home for the database: set HOME, or give --config");
    json_decref(json);
    free(text);
    free(socket);
    free(database);
    free(uid);
    return config;
}

struct config *config_read(const char *file, struct error *err)
{
    if (!file)
        return personal_config(err);
    struct config *config = nullptr;
    char *text = mem_resize(nullptr, YAML_SIZE_MAX + 1);
    FILE *stream = fopen(file, "re");
    size_t length = stream ? fread(text, 1, YAML_SIZE_MAX + 1, stream) : 0;
    if (!stream || ferror(stream))
        error_format(err, "cannot read %s: %s", file, strerror(errno));
    else if (length > YAML_SIZE_MAX)
        error_format(err, "%s is larger than 1 MiB", file);
    else
        config = config_parse(file, text, length, err);
    if (stream)
        fclose(stream);
    free(text);
    return config;
}

void config_free(struct config *config)
{
    if (!config)
        return;
    for (size_t i = 0; i < config->cluster_count; i++)
        config_clear_cluster(&config->clusters[i]);
    for (size_t i = 0; i < config->policy_count; i++)
        settings_clear(&config->policies[i]);
    for (size_t i = 0; i < config->channel_count; i++)
        config_clear_channel(&config->channels[i]);
    free(config->channels);
    free(config->remote.text);
    free(config->metrics.text);
    free(config->munge_socket);
    free(config->clusters);
    free(config->policies);
    texts_free(config->admins);
    texts_free(config->readers);
    free(config->socket);
    free(config->database);
    tree_free(config->tree);
    free(config->file);
    free(config);
}

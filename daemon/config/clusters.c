/* The `clusters` of the configuration. Keys that are not the daemon's go to the plugin. */
#include "daemon/config/config.h"

#include "common/duration.h"
#include "common/emit.h"
#include "common/text.h"
#include "daemon/base/child.h"
#include "daemon/config/settings.h"

#include <stdlib.h>
#include <sys/param.h>

enum { PROTOCOL = 1 };

static const char *const own_keys[] = {"plugin",     "poll", "timeout", "unseen_grace",
                                       "privileged", "env",  "users",   nullptr};

static int read_env(const struct node *node, char ***env, struct error *err)
{
    if (!node || node->kind == NODE_EMPTY)
        return 0;
    if (node_map(node, nullptr, err) < 0)
        return -1;
    char **entry = *env = mem_alloc((node->count + 1) * sizeof(**env));
    NODE_EACH (item, node) {
        if (!item->text || !*item->key || strchr(item->key, '='))
            return node_error(item, err, "env needs NAME: value");
        *entry++ = mem_printf("%s=%s", item->key, item->text);
    }
    return 0;
}

static int find_program(struct cluster_config *cluster, struct error *err)
{
    static const char *const shipped[] = {"slurm", "slurmrest", "lsf", "loadleveler", nullptr};
    if (!cluster->plugin)
        return node_error(cluster->node, err, "cluster %s needs a plugin", cluster->name);
    if (*cluster->plugin == '/')
        cluster->program = mem_copy(cluster->plugin);
    else if (text_index(cluster->plugin, shipped) >= 0)
        cluster->program = child_program(cluster->plugin);
    else
        error_unknown(err, "plugin", cluster->plugin, shipped);
    return cluster->program ? 0 : node_blame(node_get(cluster->node, "plugin"), err);
}

static char *hello_line(const struct cluster_config *cluster)
{
    json_t *options = node_json(cluster->node);
    for (const char *const *key = own_keys; *key; key++)
        json_object_del(options, *key);
    struct buffer line = {};
    emit_object(&line, nullptr);
    emit_text(&line, "op", "hello");
    emit_number(&line, "protocol", PROTOCOL);
    emit_text(&line, "cluster", cluster->name);
    emit_bool(&line, "privileged", cluster->privileged);
    emit_number(&line, "timeout", (cluster->timeout + SECOND - 1) / SECOND);
    emit_array(&line, "users");
    for (char **user = cluster->users; user && *user; user++)
        emit_text(&line, nullptr, *user);
    emit_array_end(&line);
    emit_json(&line, "options", options);
    buffer_puts(&line, "}\n");
    json_decref(options);
    return buffer_take(&line);
}

static int read_cluster(const struct node *node, struct cluster_config *cluster, struct error *err)
{
    *cluster = (struct cluster_config){.name = mem_copy(node->key),
                                       .node = node,
                                       .poll = 30 * SECOND,
                                       .timeout = 2 * MINUTE,
                                       .unseen_grace = MINUTE};
    /* With no plugin to ask, a stray key is most likely that one, misspelt. */
    const char *const *known = node_get(node, "plugin") ? nullptr : own_keys;
    if (config_check_name(node, node->key, err) < 0 || node_map(node, known, err) < 0 ||
        node_text(node_get(node, "plugin"), &cluster->plugin, err) < 0 ||
        node_duration(node_get(node, "poll"), &cluster->poll, err) < 0 ||
        node_duration(node_get(node, "timeout"), &cluster->timeout, err) < 0 ||
        node_duration(node_get(node, "unseen_grace"), &cluster->unseen_grace, err) < 0 ||
        node_bool(node_get(node, "privileged"), &cluster->privileged, err) < 0 ||
        node_texts(node_get(node, "users"), true, &cluster->users, err) < 0 ||
        read_env(node_get(node, "env"), &cluster->env, err) < 0 || find_program(cluster, err) < 0)
        return -1;
    cluster->hello = hello_line(cluster);
    return 0;
}

int config_read_clusters(struct config *config, struct error *err)
{
    const struct node *clusters = node_get(config->tree, "clusters");
    if (!clusters || clusters->kind != NODE_MAP || !clusters->count)
        return node_error(clusters ? clusters : config->tree, err,
                          "'clusters' needs at least one, as in clusters: {NAME: {plugin: slurm}}");
    config->clusters = mem_alloc(clusters->count * sizeof(*config->clusters));
    NODE_EACH (node, clusters)
        if (read_cluster(node, &config->clusters[config->cluster_count++], err) < 0)
            return -1;
    return 0;
}

static int check_options(const struct cluster_config *cluster, const json_t *options,
                         struct error *err)
{
    const char **known = mem_alloc(sizeof(own_keys) + json_array_size(options) * sizeof(*known));
    memcpy(known, own_keys, sizeof(own_keys));
    for (size_t i = 0; i < json_array_size(options); i++)
        known[COUNT(own_keys) - 1 + i] = json_string_value(json_array_get(options, i));
    int status = node_map(cluster->node, known, err);
    free(known);
    return status;
}

int config_greeted(struct cluster_config *cluster, const json_t *answer, struct error *err)
{
    const json_t *end = json_object_get(answer, "end");
    const json_t *options = json_object_get(end ? end : answer, "options");
    if ((end || options) && check_options(cluster, options, err) < 0)
        return -1;
    if (!end) {
        const char *option = json_string_value(json_object_get(answer, "option"));
        const char *text = json_string_value(json_object_get(answer, "error"));
        const struct node *node = option ? node_get(cluster->node, option) : nullptr;
        return node_error(node ? node : cluster->node, err, "cluster %s: %s", cluster->name,
                          text ? text : "the plugin's answer to hello is not understood");
    }
    if (json_integer_value(json_object_get(end, "protocol")) != PROTOCOL)
        return node_error(cluster->node, err, "%s does not speak plugin protocol %d",
                          cluster->program, PROTOCOL);
    json_int_t lag = json_integer_value(json_object_get(end, "lag"));
    cluster->lag = lag > 0 && lag < DAY / SECOND ? lag * SECOND : 0;
    json_int_t grain = json_integer_value(json_object_get(end, "grain"));
    cluster->grain = MIN(MAX(grain, 0), DAY / SECOND);
    json_t *old = cluster->greeting;
    cluster->greeting = json_incref((json_t *)answer);
    json_decref(old);
    return 0;
}

bool config_same_plugin(const struct cluster_config *a, const struct cluster_config *b)
{
    size_t i = 0;
    while (a->env && b->env && a->env[i] && text_equal(a->env[i], b->env[i]))
        i++;
    return !(a->env && a->env[i]) && !(b->env && b->env[i]) && text_equal(a->hello, b->hello) &&
           text_equal(a->program, b->program);
}

void config_clear_cluster(struct cluster_config *cluster)
{
    free(cluster->name);
    free(cluster->plugin);
    free(cluster->program);
    free(cluster->hello);
    texts_free(cluster->env);
    texts_free(cluster->users);
    json_decref(cluster->greeting);
}

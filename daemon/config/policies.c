/* The `policies` of the configuration. Nothing here may be passed over in silence: a lost `match`
 * widens a policy to everyone, and one that can never match voids an exception. */
#include "daemon/config/config.h"

#include "common/text.h"
#include "daemon/config/settings.h"

#include <fnmatch.h>
#include <stdlib.h>

static int check_cluster(const struct config *config, const char *glob, struct error *err)
{
    const char **names = mem_alloc((config->cluster_count + 1) * sizeof(*names));
    bool found = false;
    for (size_t i = 0; i < config->cluster_count; i++) {
        names[i] = config->clusters[i].name;
        found |= fnmatch(glob, names[i], 0) == 0;
    }
    int status = found ? 0 : error_unknown(err, "cluster", glob, names);
    free(names);
    return status;
}

static int read_match(const struct config *config, const struct node *match, struct policy *policy,
                      struct error *err)
{
    if (!match->count)
        return node_error(match, err,
                          "match needs keys such as 'user:', indented below it; to "
                          "match every job, leave it out");
    if (node_map(match, match_names, err) < 0)
        return -1;
    NODE_EACH (node, match) {
        int field = text_index(node->key, match_names);
        if (node_texts(node, field != MATCH_NAME, &policy->match[field], err) < 0)
            return -1;
        if (node->text && strstr(node->text, ", "))
            return node_error(node, err,
                              "write several names as [a, b], and one with a comma as "
                              "['a, b']");
        for (char **glob = policy->match[field]; *glob; glob++) {
            if (field == MATCH_USER && **glob == '@')
                return node_error(node, err, "match takes users, not groups such as %.80s", *glob);
            if (field == MATCH_CLUSTER && check_cluster(config, *glob, err) < 0)
                return node_blame(node, err);
        }
    }
    return 0;
}

static int read_name(const struct config *config, const struct node *node, struct policy *policy,
                     struct error *err)
{
    const struct node *name = node_get(node, "name");
    if (!name)
        return node_error(node, err, "this policy needs a name");
    if (node_text(name, &policy->name, err) < 0)
        return -1;
    if (strcmp(policy->name, WATCH_POLICY) == 0)
        return node_error(name, err, "the name '%s' stands for the owners' own rules",
                          WATCH_POLICY);
    if (strchr(policy->name, ',') || strlen(policy->name) > 200)
        return node_error(name, err, "a policy's name has up to 200 bytes, and no comma");
    for (const struct policy *earlier = config->policies; earlier < policy; earlier++)
        if (strcmp(earlier->name, policy->name) == 0)
            return node_error(name, err, "the policy on line %d is named '%s' too", earlier->line,
                              policy->name);
    return 0;
}

static int read_policy(const struct config *config, const struct node *node, struct policy *policy,
                       struct error *err)
{
    const char *known[KEY_COUNT + 3] = {"name", "match"};
    settings_names(IN_POLICY, known + 2);
    policy->line = node->line;
    const struct node *match = node_get(node, "match");
    if ((match && read_match(config, match, policy, err) < 0) || node_map(node, known, err) < 0 ||
        read_name(config, node, policy, err) < 0)
        return -1;

    json_t *values = node_json(node);
    json_object_del(values, "name");
    policy->values = json_dumps(values, JSON_COMPACT);
    int status = 0;
    NODE_EACH (item, node)
        if (status == 0 && text_index(item->key, known + 2) >= 0 &&
            settings_set(policy, IN_POLICY, item->key, json_object_get(values, item->key), err) < 0)
            status = node_blame(item, err);
    json_decref(values);
    if (status == 0 && node->count == 1U + (match != nullptr))
        return node_error(node, err, "policy %s sets nothing", policy->name);
    if (status == 0 && settings_check(policy, IN_POLICY, err) < 0)
        return node_error(node, err, "policy %s: %s", policy->name, err->text);
    return status;
}

int config_read_policies(struct config *config, struct error *err)
{
    size_t count;
    const struct node *nodes = node_list(node_get(config->tree, "policies"), &count);
    config->policies = mem_alloc(count * sizeof(*config->policies));
    for (size_t i = 0; i < count; i++)
        if (read_policy(config, &nodes[i], &config->policies[config->policy_count++], err) < 0)
            return -1;
    return 0;
}

static int check_reason(const struct config *config, const char *code, struct error *err)
{
    const char **known = nullptr;
    size_t count = 0, index;
    const json_t *reason;
    for (size_t i = 0; i < config->cluster_count; i++) {
        const json_t *end = json_object_get(config->clusters[i].greeting, "end");
        json_array_foreach (json_object_get(end, "reasons"), index, reason)
            if (json_is_string(reason))
                APPEND(known, count) = json_string_value(reason);
    }
    APPEND(known, count) = nullptr;
    int status = text_index(code, known) < 0 ? error_unknown(err, "reason", code, known) : 0;
    free(known);
    return status;
}

/* `node` is the policy's, or nullptr for a watch. */
static int check_reasons(const struct config *config, const struct policy *policy,
                         const struct node *node, struct error *err)
{
    for (int key = KEY_TRANSIENT_REASONS; key <= KEY_BLOCKED_REASONS; key++) {
        const struct setting *setting = policy_get(policy, key);
        for (size_t i = 0, count; setting && setting->texts[i]; i++)
            if (check_reason(config, setting->texts[i], err) < 0)
                return node ? node_blame(&node_list(node_get(node, keys[key].name), &count)[i], err)
                            : -1;
    }
    return 0;
}

int config_check_reasons(const struct config *config, struct error *err)
{
    size_t count;
    const struct node *nodes = node_list(node_get(config->tree, "policies"), &count);
    for (size_t i = 0; i < count; i++)
        if (check_reasons(config, &config->policies[i], &nodes[i], err) < 0)
            return -1;
    return 0;
}

int config_check_watch(const struct config *config, const struct policy *watch, struct error *err)
{
    if (policy_get(watch, KEY_WARN_BEFORE) && !config_warns(config, false))
        return error_set(err, "warn_before needs a way to tell you, and no entry of this daemon's "
                              "'notify' carries warnings");
    return check_reasons(config, watch, nullptr, err);
}

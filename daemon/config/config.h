/* The configuration; docs/configuration.md has the meaning of each key. Reading takes two steps,
 * since only the plugins know their options and reasons: config_read, then config_greeted with
 * each plugin's answer to `hello` and config_check_reasons. */
#pragma once

#include "common/buffer.h"
#include "daemon/config/channels.h"
#include "daemon/config/tree.h"
#include "daemon/policy/policy.h"

#include <sys/socket.h>

struct cluster_config {
    char *name, *plugin, *program;
    int64_t poll, timeout, unseen_grace;
    bool privileged;
    char **env, **users; /* nullptr-terminated, or nullptr */
    char *hello;         /* the request's line */
    const struct node *node;
    /* From the plugin. */
    int64_t lag;
    int64_t grain;    /* in seconds, as a job's times are */
    json_t *greeting; /* its whole answer to hello */
};

struct listener {
    char *text; /* nullptr while it is off */
    struct sockaddr_storage address;
    int size;
};

struct config {
    char *file; /* nullptr for a user's daemon with no file */
    struct node *tree;
    char *socket, *database;
    int64_t keep;
    char **admins, **readers; /* nullptr-terminated, or nullptr */
    struct cluster_config *clusters;
    size_t cluster_count;
    struct policy *policies;
    size_t policy_count;
    struct channel *channels;
    size_t channel_count;
    int64_t stale_after;
    struct listener remote, metrics;
    char *munge_socket; /* nullptr for the usual one */
};

/* With a nullptr `file`: the caller's own jobs on the local Slurm. */
struct config *config_read(const char *file, struct error *err);
/* Looks at nothing but the text, so any thread may call it, with anyone's text. */
struct config *config_parse(const char *file, const char *text, size_t length, struct error *err);
/* Accepts nullptr. */
void config_free(struct config *config);

/* `answer` is the plugin's last line. */
int config_greeted(struct cluster_config *cluster, const json_t *answer, struct error *err);
/* Checks the reasons that the file's policies name against the plugins'. */
int config_check_reasons(const struct config *config, struct error *err);
/* Checks that a policy with `warn_before` has a way to tell someone. */
int config_check_warnings(const struct config *config, struct error *err);
/* Both checks, for one watch. */
int config_check_watch(const struct config *config, const struct policy *watch, struct error *err);
/* Whether a running plugin can go on under the new configuration. */
bool config_same_plugin(const struct cluster_config *a, const struct cluster_config *b);

/* The parts of config_parse, each in its own file. */
int config_read_clusters(struct config *config, struct error *err);
void config_clear_cluster(struct cluster_config *cluster);
int config_read_policies(struct config *config, struct error *err);
/* Letters, digits, dots, dashes and underscores, within 64. */
int config_check_name(const struct node *node, const char *name, struct error *err);

/* The HTTP server of docs/api.md. */
#pragma once

#include "daemon/engine/engine.h"

enum door_kind {
    DOOR_SOCKET,  /* the kernel names the caller */
    DOOR_REMOTE,  /* MUNGE names the caller of each request */
    DOOR_METRICS, /* nobody is named, and there is only /metrics */
    DOOR_COUNT,
};

struct door {
    struct api *api;
    enum door_kind kind;
    struct evhttp *http; /* nullptr while it is off */
};

struct api {
    struct engine *engine;
    struct door doors[DOOR_COUNT];
    struct remote *remote;
    struct people *people;
    struct connection *connections;
    size_t connection_count, connection_max;
    struct waiter *waiters;
    struct follower *followers;
    char *path;
    char *config_error; /* why the last reload was refused, or nullptr */
};

/* Listens on the configuration's socket and ports. */
struct api *api_new(struct engine *engine, struct error *err);
/* Wakes those who wait: something is on disk, or a cluster has turned stale. */
void api_changed(struct api *api);
/* Ends every connection. Close the store next, then call api_free. Both accept nullptr. */
void api_close(struct api *api);
void api_free(struct api *api);

/* The HTTP server of docs/api.md. */
#pragma once

#include "daemon/engine/engine.h"

struct api {
    struct engine *engine;
    struct evhttp *http;
    struct people *people;
    struct connection *connections;
    size_t connection_count, connection_max;
    struct waiter *waiters;
    struct follower *followers;
    char *path;
    char *config_error; /* why the last reload was refused, or NULL */
};

/* Listens on the configuration's socket. */
struct api *api_new(struct engine *engine, struct error *err);
/* Wakes those who wait: something is on disk, or a cluster has turned stale. */
void api_changed(struct api *api);
/* Ends every connection. Close the store next, then call api_free. Both accept NULL. */
void api_close(struct api *api);
void api_free(struct api *api);

/* A client's connection, as server.c and reply.c share it. */
#pragma once

#include "daemon/api/request.h"

struct connection {
    struct api *api;
    const struct door *door;
    struct event *unnamed; /* ends a connection over TCP on which nobody has proved who they are */
    struct bufferevent *stream;
    struct evhttp_connection *http;
    struct person *person;
    struct request *request; /* the one being served, or nullptr */
    bool replying;           /* what is being written is ours, and not libevent's */
    bool surplus;            /* past its user's cap */
    size_t unsent;
    void (*drained)(void *arg);
    struct connection *prev, *next;
};

/* An idle client, or one that does not read its answer, is dropped after this many seconds. */
enum { IDLE_SECONDS = 60, STALL_SECONDS = 30 };

/* Notes how many bytes of an answer wait for this client. */
void connection_set_unsent(struct connection *connection, size_t bytes);

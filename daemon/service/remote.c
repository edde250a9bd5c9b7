/* A credential counts only if munged has not seen it before, only this uid could decode it, and
 * its payload is this very request, sent to this very address. munged is asked on a thread. */
#include "daemon/service/remote.h"

#include "daemon/api/connection.h"
#include "daemon/base/log.h"
#include "daemon/base/workers.h"

#include <arpa/inet.h>
#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/http.h>
#include <munge.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#define PREAMBLE "qwarden/1 "
enum { NONCE_LENGTH = 32, REQUEST_MAX = 256 << 10, THREADS = 2, WAITING_MAX = 512 };
enum { STATUS_UNAUTHORIZED = 401 };

struct remote {
    struct workers *workers;
    size_t waiting;
    atomic_bool closing;
};

struct claim {
    struct remote *remote;
    struct request *request;
    void (*accepted)(struct request *request, int64_t uid);
    char *credential, *socket;
    struct buffer expected; /* what must follow the nonce */

    /* The thread's findings. */
    int status;
    struct error fault;
    uid_t uid;
    char nonce[NONCE_LENGTH + 1];
};

struct remote *remote_new(void)
{
    struct remote *remote = mem_alloc(sizeof(*remote));
    remote->workers = workers_new(THREADS);
    return remote;
}

void remote_free(struct remote *remote)
{
    if (!remote)
        return;
    remote->closing = true;
    workers_free(remote->workers);
    free(remote);
}

static munge_ctx_t context_for(const char *socket)
{
    munge_ctx_t context = munge_ctx_create();
    if (!context)
        abort();
    if (socket)
        munge_ctx_set(context, MUNGE_OPT_SOCKET, socket);
    return context;
}

struct trial {
    char *socket;
    struct error fault;
    void (*done)(void *arg, const char *error);
    void *arg;
};

static void try_munge(void *arg, size_t)
{
    struct trial *trial = arg;
    munge_ctx_t context = context_for(trial->socket);
    char *credential = nullptr;
    if (munge_encode(&credential, context, nullptr, 0) != EMUNGE_SUCCESS ||
        munge_decode(credential, context, nullptr, nullptr, nullptr, nullptr) != EMUNGE_SUCCESS)
        error_format(&trial->fault, "%s", munge_ctx_strerror(context));
    free(credential);
    munge_ctx_destroy(context);
}

static void tried(void *arg)
{
    struct trial *trial = arg;
    trial->done(trial->arg, *trial->fault.text ? trial->fault.text : nullptr);
    free(trial->socket);
    free(trial);
}

void remote_try_munge(struct remote *remote, const char *socket,
                      void (*done)(void *arg, const char *error), void *arg)
{
    struct trial *trial = mem_alloc(sizeof(*trial));
    *trial = (struct trial){.socket = mem_copy(socket), .done = done, .arg = arg};
    workers_run(remote->workers, try_munge, tried, trial);
}

static bool is_bound(struct claim *claim, const char *payload, size_t length)
{
    size_t start = strlen(PREAMBLE), rest = start + NONCE_LENGTH;
    if (length != rest + claim->expected.length || memcmp(payload, PREAMBLE, start) != 0 ||
        memcmp(payload + rest, claim->expected.data, claim->expected.length) != 0)
        return false;
    memcpy(claim->nonce, payload + start, NONCE_LENGTH);
    return strspn(claim->nonce, "0123456789abcdef") == NONCE_LENGTH;
}

static bool is_private(munge_ctx_t context)
{
    uid_t reader = MUNGE_UID_ANY;
    int cipher = MUNGE_CIPHER_NONE;
    munge_ctx_get(context, MUNGE_OPT_UID_RESTRICTION, &reader);
    munge_ctx_get(context, MUNGE_OPT_CIPHER_TYPE, &cipher);
    return reader == geteuid() && cipher != MUNGE_CIPHER_NONE;
}

static void decode(void *arg, size_t)
{
    struct claim *claim = arg;
    if (claim->remote->closing)
        return;
    munge_ctx_t context = context_for(claim->socket);
    void *payload = nullptr;
    int length = 0;
    munge_err_t result =
        munge_decode(claim->credential, context, &payload, &length, &claim->uid, nullptr);
    claim->status = STATUS_UNAUTHORIZED;
    if (result == EMUNGE_SOCKET || result == EMUNGE_TIMEOUT) {
        claim->status = STATUS_UNAVAILABLE;
        error_format(&claim->fault, "munged does not answer on the daemon's host");
    } else if (result == EMUNGE_CRED_UNAUTHORIZED) {
        error_format(&claim->fault,
                     "the credential is meant for another account: this daemon runs as uid %u, so "
                     "name it as %u@HOST",
                     geteuid(), geteuid());
    } else if (result != EMUNGE_SUCCESS) {
        error_format(&claim->fault, "MUNGE refuses the credential: %s", munge_strerror(result));
    } else if (!is_private(context)) {
        error_format(&claim->fault, "the credential must be encrypted, and restricted to uid %u",
                     geteuid());
    } else if (!is_bound(claim, payload, length)) {
        error_format(&claim->fault, "the credential was made for another request or address");
    } else {
        claim->status = STATUS_OK;
    }
    free(payload);
    munge_ctx_destroy(context);
}

static void refuse(struct request *request, int status, const char *why)
{
    log_debug("a request over TCP is refused: %s", why);
    if (request->connection && status == STATUS_UNAUTHORIZED)
        evhttp_add_header(evhttp_request_get_output_headers(request->http), "WWW-Authenticate",
                          "MUNGE");
    request_fail(request, status, "%s", why);
}

static void decoded(void *arg)
{
    struct claim *claim = arg;
    struct request *request = claim->request;
    claim->remote->waiting--;
    if (claim->status != STATUS_OK || !request->connection) {
        refuse(request, claim->status, request->connection ? claim->fault.text : "it has left");
    } else {
        evhttp_add_header(evhttp_request_get_output_headers(request->http), "Qwarden-Proof",
                          claim->nonce);
        claim->accepted(request, claim->uid);
    }
    buffer_free(&claim->expected);
    free(claim->credential);
    free(claim->socket);
    free(claim);
}

/* As the client sees it, which is IPv4 where a socket for both families shows it mapped. */
static void add_own_address(struct buffer *out, const struct request *request)
{
    union {
        struct sockaddr any;
        struct sockaddr_in v4;
        struct sockaddr_in6 v6;
    } own = {.v6 = {}};
    socklen_t size = sizeof(own);
    getsockname(bufferevent_getfd(request->connection->stream), &own.any, &size);
    char text[INET6_ADDRSTRLEN] = "";
    if (own.any.sa_family == AF_INET)
        inet_ntop(AF_INET, &own.v4.sin_addr, text, sizeof(text));
    else if (IN6_IS_ADDR_V4MAPPED(&own.v6.sin6_addr))
        inet_ntop(AF_INET, &own.v6.sin6_addr.s6_addr32[3], text, sizeof(text));
    else
        inet_ntop(AF_INET6, &own.v6.sin6_addr, text, sizeof(text));
    buffer_printf(out, " %s %d\n", text,
                  ntohs(own.any.sa_family == AF_INET ? own.v4.sin_port : own.v6.sin6_port));
}

/* No endpoint takes another. */
static const char *method_of(const struct evhttp_request *http)
{
    enum evhttp_cmd_type type = evhttp_request_get_command(http);
    return type == EVHTTP_REQ_GET      ? "GET"
           : type == EVHTTP_REQ_POST   ? "POST"
           : type == EVHTTP_REQ_DELETE ? "DELETE"
                                       : "";
}

void remote_authenticate(struct remote *remote, struct request *request,
                         void (*accepted)(struct request *request, int64_t uid))
{
    struct evhttp_request *http = request->http;
    const char *credential =
        evhttp_find_header(evhttp_request_get_input_headers(http), "Authorization");
    const char *target = evhttp_request_get_uri(http);
    struct evbuffer *body = evhttp_request_get_input_buffer(http);
    size_t length = evbuffer_get_length(body);
    if (strlen(target) + length > REQUEST_MAX) {
        refuse(request, STATUS_TOO_LARGE, "over TCP, a target and its body hold up to 256 KiB");
    } else if (!credential || !*credential) {
        refuse(request, STATUS_UNAUTHORIZED,
               "each request on this port needs a MUNGE credential; use qwarden --server");
    } else if (remote->waiting >= WAITING_MAX) {
        refuse(request, STATUS_UNAVAILABLE, "too many requests are waiting for munged");
    } else {
        struct claim *claim = mem_alloc(sizeof(*claim));
        *claim = (struct claim){.remote = remote,
                                .request = request,
                                .accepted = accepted,
                                .credential = mem_copy(credential),
                                .socket = mem_copy(request->engine->config->munge_socket)};
        add_own_address(&claim->expected, request);
        buffer_printf(&claim->expected, "%s %s\n", method_of(http), target);
        if (length)
            buffer_add(&claim->expected, evbuffer_pullup(body, -1), length);
        remote->waiting++;
        workers_run(remote->workers, decode, decoded, claim);
    }
}

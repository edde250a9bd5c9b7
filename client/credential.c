#include "client/credential.h"

#include "common/text.h"

#include <errno.h>
#include <munge.h>
#include <netdb.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>

enum { TTL_SECONDS = 60 };

static int encode(char **text, const char *payload, uid_t daemon_uid, struct error *err)
{
    munge_ctx_t context = munge_ctx_create();
    if (!context)
        abort();
    const char *socket = getenv("QWARDEN_MUNGE_SOCKET");
    if (!text_equal(socket, ""))
        munge_ctx_set(context, MUNGE_OPT_SOCKET, socket);
    munge_ctx_set(context, MUNGE_OPT_UID_RESTRICTION, daemon_uid);
    munge_ctx_set(context, MUNGE_OPT_TTL, TTL_SECONDS);
    int status = 0;
    if (munge_encode(text, context, payload, (int)strlen(payload)) != EMUNGE_SUCCESS)
        status = error_set(err, "MUNGE on this host gives no credential: %s",
                           munge_ctx_strerror(context));
    munge_ctx_destroy(context);
    return status;
}

int credential_make(struct credential *credential, int fd, uid_t daemon_uid, const char *method,
                    const char *target, const char *body, struct error *err)
{
    struct sockaddr_storage peer;
    socklen_t size = sizeof(peer);
    char address[NI_MAXHOST], port[NI_MAXSERV];
    unsigned long long noise[2];
    if (getrandom(noise, sizeof(noise), 0) < 0 ||
        getpeername(fd, (struct sockaddr *)&peer, &size) < 0 ||
        getnameinfo((struct sockaddr *)&peer, size, address, sizeof(address), port, sizeof(port),
                    NI_NUMERICHOST | NI_NUMERICSERV) != 0)
        return error_set(err, "cannot make a credential: %s", strerror(errno));
    snprintf(credential->nonce, sizeof(credential->nonce), "%016llx%016llx", noise[0], noise[1]);
    char *text = nullptr;
    char *payload = mem_printf("qwarden/1 %s %.*s %s\n%s %s\n%s", credential->nonce,
                               (int)strcspn(address, "%"), address, port, method, target, body);
    int status = encode(&text, payload, daemon_uid, err);
    credential->header = status < 0 ? nullptr : mem_printf("Authorization: %s\r\n", text);
    free(payload);
    free(text);
    return status;
}

bool credential_is_proven(const struct credential *credential, const char *proof)
{
    return proof && strncmp(proof, credential->nonce, strlen(credential->nonce)) == 0;
}

#include "plugins/slurm/rest/http.h"

#include "common/duration.h"
#include "common/text.h"
#include "plugins/slurm/call.h"
#include "plugins/slurm/lists.h"
#include "plugins/slurm/rest/token.h"
#include "plugins/slurm/tree.h"

#include <curl/curl.h>
#include <stdlib.h>
#include <sys/param.h>

enum { EXCERPT_MAX = 200 };

static const char *socket_path, *token_path, *ca_path, *user_option;
static char *base_url;
static struct token token;
static CURL *curl;

struct download {
    struct reply *reply;
    struct buffer start; /* for an error that is not JSON */
};

static int read_path(const char *name, const char **path, struct error *err)
{
    if (plugin_option(name, path, err) < 0)
        return -1;
    if (!*path || **path == '/')
        return 0;
    plugin_blame(name);
    return error_set(err, "'%s' must be an absolute path", name);
}

static int read_url(struct error *err)
{
    const char *url;
    if (plugin_option("url", &url, err) < 0)
        return -1;
    if (url && strncmp(url, "unix:", 5) == 0 && url[5] == '/') {
        socket_path = url + 4 + strspn(url + 5, "/");
        url = "http://localhost";
    }
    const char *host = !url                                   ? nullptr
                       : strncasecmp(url, "https://", 8) == 0 ? url + 8
                       : strncasecmp(url, "http://", 7) == 0  ? url + 7
                                                              : nullptr;
    if (!is_set(host) || *host == '/' || strpbrk(host, "@?# \t\r\n")) {
        plugin_blame("url");
        return error_set(err, "slurmrest needs a 'url' such as https://slurm.example.org:6820 or "
                              "unix:/run/slurmrestd.socket, with no user or query in it");
    }
    size_t length = strlen(url);
    while (url[length - 1] == '/')
        length--;
    base_url = mem_printf("%.*s", (int)length, url);
    return 0;
}

int http_configure(struct error *err)
{
    if (read_url(err) < 0 || read_path("token_file", &token_path, err) < 0 ||
        read_path("ca_file", &ca_path, err) < 0 || plugin_option("user", &user_option, err) < 0)
        return -1;
    if (user_option && !token_is_word(user_option)) {
        plugin_blame("user");
        return error_set(err, "'user' must be a user's name");
    }
    if (!token_path && !socket_path) {
        plugin_blame("url");
        return error_set(err, "slurmrest needs a 'token_file' with what `scontrol token` prints");
    }
    if (curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK || !(curl = curl_easy_init()))
        return error_set(err, "libcurl cannot start");
    return 0;
}

int http_renew(struct error *err)
{
    return token_path ? token_read(&token, token_path, err) : 0;
}

const char *http_user(void)
{
    return user_option ? user_option : token.user ? token.user : "";
}

void http_escape(struct buffer *out, const char *text)
{
    char *escaped = curl_easy_escape(curl, text, 0);
    buffer_puts(out, escaped ? escaped : "");
    curl_free(escaped);
}

static size_t receive(char *bytes, size_t, size_t count, void *context)
{
    struct download *download = context;
    if (download->start.length < EXCERPT_MAX)
        buffer_add(&download->start, bytes, MIN(count, EXCERPT_MAX - download->start.length));
    return reply_feed(download->reply, bytes, count) ? count : 0;
}

static struct curl_slist *add_header(struct curl_slist *headers, const char *name,
                                     const char *value)
{
    char *line = is_set(value) ? mem_printf("%s: %s", name, value) : nullptr;
    headers = line ? curl_slist_append(headers, line) : headers;
    free(line);
    return headers;
}

static CURLcode perform(const struct request *request, struct download *download, char *complaint)
{
    struct curl_slist *headers = curl_slist_append(nullptr, "Expect:");
    headers = add_header(headers, "Accept", "application/json");
    headers = add_header(headers, "Content-Type", request->body ? "application/json" : nullptr);
    headers = add_header(headers, "X-SLURM-USER-TOKEN", token.text);
    headers = add_header(headers, "X-SLURM-USER-NAME", token.text ? http_user() : nullptr);
    char *url = mem_printf("%s%s", base_url, request->path);
    int64_t patience = request->patience ? request->patience : call_left();
    curl_easy_reset(curl);
    curl_easy_setopt(curl, CURLOPT_URL, url);
    curl_easy_setopt(curl, CURLOPT_UNIX_SOCKET_PATH, socket_path);
    curl_easy_setopt(curl, CURLOPT_PROXY, "");
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, request->method);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, (long)MAX(patience, 1));
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, complaint);
    curl_easy_setopt(curl, CURLOPT_BUFFERSIZE, 256L * 1024);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, receive);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, download);
    /* slurmrestd remembers who spoke on a connection, and curl repeats a request if one that it
     * reused turns out to be dead. */
    curl_easy_setopt(curl, CURLOPT_FORBID_REUSE, 1L);
    if (request->body)
        curl_easy_setopt(curl, CURLOPT_POSTFIELDS, request->body);
    if (ca_path)
        curl_easy_setopt(curl, CURLOPT_CAINFO, ca_path);
    CURLcode result = curl_easy_perform(curl);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, nullptr);
    curl_slist_free_all(headers);
    free(url);
    return result;
}

/* What the server says of a failure, unless that repeats the token. */
static const char *server_words(const json_t *error, struct buffer *start)
{
    const char *words = tree_text(error, "error");
    if (!*words)
        words = tree_text(error, "description");
    if (!error && start->length < EXCERPT_MAX && !strpbrk(buffer_text(start), "<{")) {
        start->length = strcspn(start->data, "\r\n");
        words = buffer_text(start);
    }
    return token_appears(&token, words) ? "" : words;
}

static int explain(const struct response *response, const json_t *error, struct buffer *start,
                   struct error *err)
{
    long status = response->status;
    const char *words = server_words(error, start);
    if (status >= 300 && status < 400)
        return error_set(err,
                         "slurmrestd's URL answers with a redirect (HTTP %ld), which is not "
                         "followed: set 'url' to its target",
                         status);
    if (status == 401 || status == 511 || token_has_expired(&token))
        return error_set(err, "slurmrestd refuses the token (HTTP %ld)%s", status,
                         token_has_expired(&token) ? ", which has expired" : "");
    if (text_equal(words, "Unspecified error"))
        words = "it gives no cause, as when the token is wrong or the controller is away";
    if (status == 200 && !error)
        return error_set(err, "slurmrestd's reply is cut short or is not JSON");
    return error_set(err, "slurmrestd answers HTTP %ld%s%.300s", status, *words ? ": " : "", words);
}

int http_call(const struct request *request, struct response *response, struct error *err)
{
    char complaint[CURL_ERROR_SIZE] = "";
    struct download download = {.reply = reply_new(request->listing)};
    CURLcode result = perform(request, &download, complaint);
    /* A busy slurmrestd 22.05 drops about one new connection in some thousands, and logs
     * "connection invalid": a late event of a closed one hits the descriptor's next user. */
    bool dropped =
        !download.start.length &&
        (result == CURLE_RECV_ERROR || result == CURLE_SEND_ERROR || result == CURLE_GOT_NOTHING);
    bool harmless = !request->method || (request->repeatable && call_left() > 0);
    *response = (struct response){.repeated = dropped && harmless};
    if (response->repeated)
        result = perform(request, &download, complaint);
    if (result == CURLE_OK)
        response->tree = reply_finish(download.reply);
    if (result == CURLE_OK || result == CURLE_WRITE_ERROR)
        curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &response->status);
    const json_t *error = json_array_get(json_object_get(response->tree, "errors"), 0);
    response->code = (int)MIN(tree_number(error, "error_number", 0), INT32_MAX);
    int status = 0;
    if (!response->status)
        status =
            error_set(err, "slurmrestd does not answer in full: %s",
                      *complaint && !token_appears(&token, complaint) ? complaint
                                                                      : curl_easy_strerror(result));
    else if (response->status != 200 || !json_is_object(response->tree) || error)
        status = explain(response, error, &download.start, err);
    reply_free(download.reply);
    buffer_free(&download.start);
    return status;
}

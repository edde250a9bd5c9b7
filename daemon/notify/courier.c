/* Delivers one webhook call or one mail, so that the daemon need not load libcurl and its TLS.
 * The order comes as JSON on stdin, where other users cannot see its URL. On failure it prints one
 * sentence, which holds no more of the URL than its host, and exits with 1. */
#include "common/buffer.h"
#include "common/duration.h"
#include "config.h"

#include <curl/curl.h>
#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define CONNECT_SECONDS 15L
#define TOTAL_SECONDS 45L

struct parcel {
    CURL *curl;
    const json_t *order;
    struct curl_slist *headers, *recipients;
    curl_mime *mime;
};

static const char *field(const struct parcel *parcel, const char *name)
{
    return json_string_value(json_object_get(parcel->order, name));
}

/* Takes the line. */
static void add_header(struct parcel *parcel, char *line)
{
    parcel->headers = curl_slist_append(parcel->headers, line);
    free(line);
}

static size_t discard(char *, size_t size, size_t count, void *)
{
    return size * count;
}

static void pack_webhook(struct parcel *parcel)
{
    add_header(parcel, mem_copy("Content-Type: application/json"));
    add_header(parcel, mem_copy("Expect:"));
    curl_easy_setopt(parcel->curl, CURLOPT_USERAGENT, PACKAGE_NAME "/" PACKAGE_VERSION);
    curl_easy_setopt(parcel->curl, CURLOPT_POSTFIELDS, field(parcel, "body"));
}

static void pack_mail_body(struct parcel *parcel)
{
    struct buffer body = {};
    for (const char *at = field(parcel, "body"); *at; at++)
        buffer_add(&body, *at == '\n' ? "\r\n" : at, *at == '\n' ? 2 : 1);
    parcel->mime = curl_mime_init(parcel->curl);
    curl_mimepart *part = curl_mime_addpart(parcel->mime);
    curl_mime_data(part, buffer_text(&body), body.length);
    curl_mime_type(part, "text/plain; charset=utf-8");
    curl_mime_encoder(part, "quoted-printable");
    curl_mime_headers(part, curl_slist_append(nullptr, "Content-Disposition: inline"), 1);
    curl_easy_setopt(parcel->curl, CURLOPT_MIMEPOST, parcel->mime);
    buffer_free(&body);
}

static void pack_mail(struct parcel *parcel)
{
    struct buffer to = {};
    size_t index;
    const json_t *address;
    json_array_foreach (json_object_get(parcel->order, "to"), index, address) {
        parcel->recipients = curl_slist_append(parcel->recipients, json_string_value(address));
        buffer_printf(&to, "%s%s", index ? ",\r\n " : "To: ", json_string_value(address));
    }
    char date[64];
    time_t now = time(nullptr);
    strftime(date, sizeof(date), "%a, %d %b %Y %T %z", localtime(&now));
    const char *from = field(parcel, "from");
    add_header(parcel, mem_printf("Date: %s", date));
    add_header(parcel, mem_printf("From: qwarden <%s>", from));
    add_header(parcel, buffer_take(&to));
    add_header(parcel, mem_printf("Subject: %s", field(parcel, "subject")));
    add_header(parcel,
               mem_printf("Message-ID: <%lld.%d.%s>", (long long)wall_now(), getpid(), from));
    add_header(parcel, mem_copy("Auto-Submitted: auto-generated"));
    curl_easy_setopt(parcel->curl, CURLOPT_MAIL_FROM, from);
    curl_easy_setopt(parcel->curl, CURLOPT_MAIL_RCPT, parcel->recipients);
    if (json_is_true(json_object_get(parcel->order, "tls")))
        curl_easy_setopt(parcel->curl, CURLOPT_USE_SSL, (long)CURLUSESSL_ALL);
    pack_mail_body(parcel);
}

static bool deliver(struct parcel *parcel)
{
    CURL *curl = parcel->curl;
    char detail[CURL_ERROR_SIZE] = "";
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, detail);
    curl_easy_setopt(curl, CURLOPT_URL, field(parcel, "url"));
    curl_easy_setopt(curl, CURLOPT_PROXY, field(parcel, "proxy"));
    if (field(parcel, "ca_file"))
        curl_easy_setopt(curl, CURLOPT_CAINFO, field(parcel, "ca_file"));
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, parcel->headers);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, discard);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, CONNECT_SECONDS);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT, TOTAL_SECONDS);
    CURLcode code = curl_easy_perform(curl);
    long status = 0;
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
    bool accepted = code == CURLE_OK && (parcel->mime || status / 100 == 2);
    if (accepted)
        return true;
    if (parcel->recipients)
        printf("mail to %s%s: ", parcel->recipients->data,
               parcel->recipients->next ? " and others" : "");
    if (code == CURLE_USE_SSL_FAILED)
        puts("the server offers no STARTTLS; if it is trusted without, set tls: false");
    else if (code != CURLE_OK)
        puts(*detail && code != CURLE_URL_MALFORMAT ? detail : curl_easy_strerror(code));
    else
        printf("the receiver answered with HTTP status %ld\n", status);
    return false;
}

int main(void)
{
    json_t *order = json_loadf(stdin, 0, nullptr);
    struct parcel parcel = {.curl = curl_easy_init(), .order = order};
    bool sound = parcel.curl && field(&parcel, "url") && field(&parcel, "body");
    if (!sound)
        puts("this program is run by qwardend, with an order on stdin");
    else if (field(&parcel, "from"))
        pack_mail(&parcel);
    else
        pack_webhook(&parcel);
    bool delivered = sound && deliver(&parcel);
    curl_easy_cleanup(parcel.curl);
    curl_mime_free(parcel.mime);
    curl_slist_free_all(parcel.headers);
    curl_slist_free_all(parcel.recipients);
    json_decref(order);
    return delivered ? EXIT_SUCCESS : EXIT_FAILURE;
}

#include "daemon/notify/send.h"

#include "common/duration.h"
#include "common/emit.h"
#include "common/text.h"
#include "daemon/base/child.h"
#include "daemon/base/loop.h"

#include <stdlib.h>

constexpr int64_t DEADLINE = MINUTE;

struct delivery {
    struct child *child;
    struct event *unstarted;
    struct error fault;
    void (*done)(void *arg, const char *error);
    void *arg;
};

void send_stop(struct delivery *delivery)
{
    child_stop(delivery->child);
    if (delivery->unstarted)
        event_free(delivery->unstarted);
    free(delivery);
}

static void finish(evutil_socket_t, short, void *arg)
{
    struct delivery *delivery = arg;
    delivery->done(delivery->arg, *delivery->fault.text ? delivery->fault.text : nullptr);
    send_stop(delivery);
}

static void on_fault(void *arg, char *line, size_t)
{
    error_format(&((struct delivery *)arg)->fault, "%s", line);
}

static void on_end(void *arg, bool success, const char *how)
{
    struct delivery *delivery = arg;
    delivery->child = nullptr;
    if (!success && !*delivery->fault.text)
        error_format(&delivery->fault, "the program %s", how);
    finish(-1, 0, delivery);
}

static int emit_envelope(struct buffer *out, const struct channel *channel, const char *reader,
                         struct error *err)
{
    emit_text(out, "from", channel->from);
    emit_bool(out, "tls", channel->tls);
    emit_array(out, "to");
    for (char **address = channel->to; address && *address; address++)
        emit_text(out, nullptr, *address);
    int status = 0;
    if (channel->domain) {
        /* A bare number is an owner whom the directory did not know. */
        int64_t uid;
        char *address = mem_printf("%s@%s", reader, channel->domain);
        if (!mail_address_is_plain(address) || text_number(reader, &uid))
            status = error_set(err, "the user name '%.80s' makes no mail address", reader);
        emit_text(out, nullptr, address);
        free(address);
    }
    emit_array_end(out);
    return status;
}

/* What courier.c reads. */
static int write_order(struct buffer *out, const struct channel *channel, const char *reader,
                       struct message *message, struct error *err)
{
    struct buffer subject = {}, body = {};
    int status = 0;
    emit_object(out, nullptr);
    emit_text(out, "url", channel->url);
    emit_text(out, "ca_file", channel->ca_file);
    emit_text(out, "proxy", channel->proxy);
    if (channel->kind == CHANNEL_MAIL) {
        status = emit_envelope(out, channel, reader, err);
        message_subject(message, &subject);
        emit_text(out, "subject", buffer_text(&subject));
        message_mail(message, &body);
    } else {
        message_json(message, &body);
    }
    emit_text(out, "body", buffer_text(&body));
    emit_object_end(out);
    buffer_free(&subject);
    buffer_free(&body);
    return status;
}

struct delivery *send_message(const struct channel *channel, const char *reader,
                              struct message *message, void (*done)(void *arg, const char *error),
                              void *arg)
{
    static const struct child_ops command_ops = {nullptr, on_end}, courier_ops = {on_fault, on_end};
    struct delivery *delivery = mem_alloc(sizeof(*delivery));
    *delivery = (struct delivery){.done = done, .arg = arg};
    struct buffer input = {};
    char *name = mem_printf("notify %s", channel->name), *courier = child_program("courier");
    if (channel->kind == CHANNEL_COMMAND) {
        message_json(message, &input);
        delivery->child =
            child_start(name, channel->argv, nullptr, &command_ops, delivery, &delivery->fault);
    } else if (write_order(&input, channel, reader, message, &delivery->fault) == 0) {
        delivery->child = child_start(name, (char *[]){courier, nullptr}, nullptr, &courier_ops,
                                      delivery, &delivery->fault);
    }
    if (delivery->child) {
        buffer_puts(&input, "\n");
        child_deadline(delivery->child, DEADLINE);
        child_write(delivery->child, input.data, input.length);
        child_close(delivery->child);
    } else {
        delivery->unstarted = evtimer_new(loop_base(), finish, delivery);
        loop_after(delivery->unstarted, 0);
    }
    buffer_free(&input);
    free(courier);
    free(name);
    return delivery;
}

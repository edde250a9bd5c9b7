/* Hands one message to a process: the site's command, or the courier. */
#pragma once

#include "daemon/notify/message.h"

struct delivery;

/* `reader` is the owner's name, in mail to owners. `done` comes later, with nullptr if the receiver
 * has accepted the message. Neither the channel nor the message need last. */
struct delivery *send_message(const struct channel *channel, const char *reader,
                              struct message *message, void (*done)(void *arg, const char *error),
                              void *arg);
/* Ends it with no further call. */
void send_stop(struct delivery *delivery);

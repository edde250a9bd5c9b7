/* The endpoints. Each file declares its own, and routes.c lists them. */
#pragma once

#include "daemon/api/request.h"

struct route {
    const char *method;
    const char *path; /* one that ends in a slash takes a tail */
    enum { FOR_ANYONE, FOR_READERS, FOR_ADMINS } access;
    const char *const *params; /* nullptr-terminated; nullptr leaves the check to the handler */
    void (*handle)(struct request *request);
};

#define PARAMS(...) ((const char *const[]){__VA_ARGS__, nullptr})
#define NO_PARAMS ((const char *const[]){nullptr})

/* Each ends in {0}. */
extern const struct route jobs_routes[], why_routes[], actions_routes[], wait_routes[],
    events_routes[], watches_routes[], brakes_routes[], health_routes[], output_routes[],
    insight_routes[], service_routes[];

void routes_dispatch(struct request *request);

void wait_wake(struct api *api);
void events_wake(struct api *api);

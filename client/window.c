#include "client/window.h"

#include "client/field.h"
#include "client/print.h"

void window_say(const json_t *reply)
{
    const json_t *cluster;
    FIELD_FOREACH (reply, "clusters", cluster)
        say("%s: %s observed, from %s to %s%s", field_text(cluster, "name"),
            field_duration(cluster, "observed").text, field_time(cluster, "since").text,
            field_time(cluster, "until").text,
            field_true(reply, "own_jobs_only") ? "; your own jobs only" : "");
    if (!json_array_size(json_object_get(reply, "clusters")))
        say("No cluster was observed in this time.");
}

/* A stream as it is stored. A quiet one is not written at all: its clocks follow from the last
 * saved answer, since anything that stops them is saved. */
#include "common/emit.h"
#include "daemon/output/stream.h"

#include <stddef.h>

#define FIELD(name) {#name, offsetof(struct reading, name)}
static const struct {
    const char *name;
    size_t offset;
} fields[] = {
    FIELD(attempt),       FIELD(seals.files), FIELD(seals.fatal), FIELD(seals.progress),
    FIELD(read.clock),    FIELD(read.wall),   FIELD(sound),       FIELD(ran),
    FIELD(wrote),         FIELD(progressed),  FIELD(stepped),     FIELD(fatal),
    FIELD(fatal_pattern), FIELD(rewind),      FIELD(uncounted),   FIELD(tasks),
    FIELD(task_bytes),    FIELD(told),        FIELD(slow),        FIELD(finished),
};

static int64_t *field_of(struct reading *reading, size_t index)
{
    return (int64_t *)((char *)reading + fields[index].offset);
}

void stream_save(struct stream *stream)
{
    if (!stream->unsaved)
        return;
    stream->unsaved = false;
    struct buffer out = {};
    emit_object(&out, nullptr);
    for (size_t i = 0; i < COUNT(fields); i++)
        if (*field_of(&stream->reading, i))
            emit_number(&out, fields[i].name, *field_of(&stream->reading, i));
    if (stream->marks)
        emit_raw(&out, "marks", stream->marks);
    emit_real(&out, "total", stream->total);
    emit_array(&out, "silences");
    for (size_t i = 0; stream->series.count && i < stream->silences.count; i++) {
        emit_real(&out, nullptr, stream->silences.items[i].end);
        emit_real(&out, nullptr, stream->silences.items[i].length);
        emit_bool(&out, nullptr, stream->silences.items[i].after_chatter);
    }
    emit_array_end(&out);
    emit_object_end(&out);
    store_put_reading(stream->job->cluster->engine->store, stream->job->number, stream->side,
                      buffer_text(&out));
    buffer_free(&out);
}

struct stream *stream_load(struct job *job, enum side side, const char *state, struct db *db)
{
    json_t *json = json_loads(state, 0, nullptr);
    if (json_integer_value(json_object_get(json, "attempt")) != job->facts->attempt) {
        json_decref(json);
        return nullptr;
    }
    struct stream *stream = mem_alloc(sizeof(*stream));
    stream->job = job;
    stream->side = side;
    for (size_t i = 0; i < COUNT(fields); i++)
        *field_of(&stream->reading, i) = json_integer_value(json_object_get(json, fields[i].name));
    stream->marks = json_dumps(json_object_get(json, "marks"), JSON_COMPACT);
    stream->total = json_number_value(json_object_get(json, "total"));
    const json_t *silences = json_object_get(json, "silences");
    for (size_t i = 0; i < json_array_size(silences) && i < 3 * SILENCES_MAX; i += 3)
        stream->silences.items[stream->silences.count++] =
            (struct silence){json_number_value(json_array_get(silences, i)),
                             json_number_value(json_array_get(silences, i + 1)),
                             json_is_true(json_array_get(silences, i + 2))};
    json_decref(json);
    struct run_key key = stream_key(stream);
    if (stream->reading.stepped >= 0 && !stream->reading.finished)
        store_run_steps(db, &key, &stream->series);
    stream->unjudged = stream->series.count > 0;
    stream->facts.standstill = STREAM_UNREAD;
    return stream;
}

/* A round follows each good poll: it asks the readers, waits a bounded time, and takes in the
 * answers all together, since only together do they show which files are shared. An answer that
 * comes late is taken in at the next round, and no rule fires on it. */
#include "daemon/output/output.h"

#include "common/duration.h"
#include "daemon/base/loop.h"
#include "daemon/engine/cycle.h"
#include "daemon/engine/outside.h"
#include "daemon/engine/table.h"
#include "daemon/output/claims.h"
#include "daemon/output/findings.h"
#include "daemon/output/powers.h"
#include "daemon/output/prepare.h"
#include "daemon/output/usual.h"

#include <sys/param.h>
#include <utlist.h>

constexpr int64_t WAIT_LEAST = SECOND / 2;
constexpr int64_t WAIT_MOST = 15 * SECOND;
constexpr int64_t CLAIMS_KEPT = HOUR;
/* A job that was never seen running is read once if it ended this lately. */
#define JUST_ENDED(poll) (2 * (poll) + 5 * SECOND)
/* After more rounds than this with no answer, the file system may have held up the job too. */
enum { MISSED_MOST = 2 };

struct round {
    struct cluster *cluster;
    struct event *timer;
    size_t awaited; /* 0 between rounds */
    struct round *next;
};

static struct engine *followed; /* nullptr once stopped */
static struct round *rounds;

/* Before there is any thread or child that could inherit them. */
[[gnu::constructor]] static void withhold_powers(void)
{
    powers_lend(false);
}

static int64_t patience(const struct cluster *cluster)
{
    return MAX(WAIT_LEAST, MIN(WAIT_MOST, cluster->config->poll / 3));
}

static void conclude_job(struct job *job)
{
    bool changed = false, stepped = false;
    struct stream **streams = job->output->streams;
    for (int side = 0; side < SIDE_COUNT; side++) {
        struct stream *stream = streams[side];
        struct wants wants;
        if (!stream || stream->reading.finished || !wants_find(&wants, job, side))
            continue;
        stream_adapt(stream, &wants);
        bool fresh = stream->answer && stream->asked == job->cluster->polls;
        if (stream->answer)
            stream_take(stream, &wants);
        else if (++stream->missed > MISSED_MOST)
            stream_interrupt(stream);
        stream->unjudged |= job->closed && stream->series.count;
        changed |= findings_judge(stream, &wants);
        stream_conclude(stream, &wants, fresh);
    }
    if (changed)
        findings_of_steps(job);
    for (int side = 0; side < SIDE_COUNT; side++) {
        struct stream *stream = streams[side];
        if (!stream)
            continue;
        stepped |= stream->reading.stepped >= 0;
        if (job->closed && !stream->reading.finished && !stream->unjudged && !stream->errand &&
            (!stream->behind || stream->missed))
            stream_finish(stream);
        stream_save(stream);
    }
    if (!stepped && job->facts->state == STATE_RUNNING)
        findings_of_time(job);
}

static void conclude(evutil_socket_t, short, void *arg)
{
    struct round *round = arg;
    struct cluster *cluster = round->cluster;
    event_del(round->timer);
    round->awaited = 0;
    struct job *job;
    JOBS_EACH (job, cluster)
        if (job->output && cluster->config)
            conclude_job(job);
    usual_send(cluster->engine->store);
    cycle_output_read(cluster);
}

static struct round *round_of(struct cluster *cluster)
{
    struct round *round;
    LL_SEARCH_SCALAR(rounds, round, cluster, cluster);
    if (!round) {
        round = mem_alloc(sizeof(*round));
        round->cluster = cluster;
        round->timer = evtimer_new(loop_base(), conclude, round);
        LL_PREPEND(rounds, round);
    }
    return round;
}

static void on_answer(void *arg, json_t *answer, const char *fault)
{
    struct stream *stream = arg;
    struct cluster *cluster = stream->job->cluster;
    int64_t ahead = cluster_is_stale(cluster) ? 0 : outside_monotonic() - cluster->good_ended;
    stream->errand = nullptr;
    stream->answer = answer;
    stream->answered = (struct moment){cluster->clock + ahead, outside_wall()};
    if (!answer)
        stream_note(stream, fault);
    size_t index;
    const json_t *key;
    json_array_foreach (json_object_get(answer, "keys"), index, key)
        if (json_is_string(key))
            claims_add(json_string_value(key), stream->job);
    struct round *round = round_of(cluster);
    if (round->awaited && stream->asked == cluster->polls && !--round->awaited)
        loop_after(round->timer, 0);
}

static void end_stream(struct job *job, enum side side)
{
    if (!job->output->streams[side])
        return;
    stream_free(job->output->streams[side]);
    job->output->streams[side] = nullptr;
    store_put_reading(job->cluster->engine->store, job->number, side, nullptr);
}

static void follow(struct job *job)
{
    if (!job->output) {
        job->output = mem_alloc(sizeof(*job->output));
        job->output->attempt = job->facts->attempt;
    }
    if (job->output->attempt == job->facts->attempt)
        return;
    for (int side = 0; side < SIDE_COUNT; side++)
        end_stream(job, side);
    *job->output = (struct output){.attempt = job->facts->attempt};
    job_set_findings(job, nullptr);
}

static bool has_just_ended(const struct job *job)
{
    int64_t ended = MIN(job->closed, job->facts->ended + times_grain(job));
    return job->closed && job->facts->started &&
           job->cluster->polled - ended * SECOND <= JUST_ENDED(job->cluster->config->poll);
}

/* Returns the stream if it is to be read now. */
static struct stream *keep_up(struct job *job, enum side side, struct wants *wants)
{
    struct stream **place = &job->output->streams[side];
    bool wanted = wants_find(wants, job, side);
    /* An ending can be taken back: a job that was lost may come back. */
    if (*place && (!wanted || (*place)->reading.seals.files != wants->seals.files ||
                   ((*place)->reading.finished && !job->closed)))
        end_stream(job, side);
    bool running = job->facts->state == STATE_RUNNING;
    if (wanted && !*place && (running || (wants->progress && has_just_ended(job))))
        *place = stream_new(job, side, wants);
    struct stream *stream = *place;
    if (!stream || stream->reading.finished)
        return nullptr;
    stream_adapt(stream, wants);
    if (stream->answer)
        stream_take(stream, wants);
    if (!running && !job->closed)
        stream_interrupt(stream);
    return !stream->errand && (running || (job->closed && wants->progress)) ? stream : nullptr;
}

/* Where an owner has more files than a round has time for, these must not be the late ones. */
static bool is_pressing(const struct stream *stream, const struct wants *wants)
{
    const struct output_facts *facts = &stream->facts;
    return stream->reading.fatal >= 0 ||
           (wants->silence && 2 * facts->silent_for >= wants->silence->number) ||
           (wants->slowdown && facts->slowdown >= wants->slowdown->factor);
}

static void claim_paths(struct cluster *cluster)
{
    struct job *job;
    JOBS_EACH (job, cluster) {
        const struct job_facts *facts = job->facts;
        if (facts->state <= STATE_PENDING ||
            (job->closed &&
             (!facts->started || cluster->polled - job->closed * SECOND > CLAIMS_KEPT / 2)))
            continue;
        if (path_is_file(facts->stdout_path))
            claims_add(facts->stdout_path, job);
        if (path_is_file(facts->stderr_path))
            claims_add(facts->stderr_path, job);
    }
    claims_expire(cluster->polled - CLAIMS_KEPT);
}

struct order {
    struct stream *stream;
    struct wants wants;
    bool pressing;
};

static size_t ask_readers(struct cluster *cluster)
{
    struct order *orders = nullptr;
    size_t count = 0, asked = 0;
    struct job *job;
    JOBS_EACH (job, cluster) {
        if (!job->output &&
            (*job->facts->leader || (job->facts->state != STATE_RUNNING && !has_just_ended(job))))
            continue;
        follow(job);
        job->output->was_suspended |= job->facts->state == STATE_SUSPENDED;
        for (int side = 0; side < SIDE_COUNT; side++) {
            struct wants wants;
            struct stream *stream = keep_up(job, side, &wants);
            if (stream)
                APPEND(orders, count) = (struct order){stream, wants, is_pressing(stream, &wants)};
        }
    }
    if (count)
        claim_paths(cluster);
    for (int pressing = 1; pressing >= 0; pressing--) {
        for (size_t i = 0; i < count; i++) {
            if (orders[i].pressing == pressing) {
                stream_ask(orders[i].stream, &orders[i].wants);
                asked += orders[i].stream->errand != nullptr;
            }
        }
    }
    free(orders);
    return asked;
}

void output_read(struct cluster *cluster)
{
    if (!cluster->config || !followed) {
        cycle_output_read(cluster);
        return;
    }
    struct round *round = round_of(cluster);
    bool waits = (round->awaited = ask_readers(cluster)) > 0;
    loop_after(round->timer, patience(cluster));
    readers_send(cluster);
    if (!waits)
        conclude(-1, 0, round);
}

const struct output_facts *output_facts(const struct job *job, enum side side)
{
    const struct stream *stream = job->output->streams[side];
    struct wants wants;
    if (!stream || stream->reading.attempt != job->facts->attempt ||
        !wants_find(&wants, job, side) ||
        memcmp(&wants.seals, &stream->reading.seals, sizeof(wants.seals)) != 0)
        return nullptr;
    return &stream->facts;
}

void output_forget(struct job *job)
{
    for (int side = 0; side < SIDE_COUNT; side++)
        stream_free(job->output->streams[side]);
    free(job->output);
}

static void load_reading(void *arg, const char *cluster, const char *id, int64_t number, int side,
                         const char *state)
{
    struct engine *engine = arg;
    struct job *job = table_numbered(engine_cluster(engine, cluster), id, number);
    if (job && side >= 0 && side < SIDE_COUNT) {
        follow(job);
        job->output->streams[side] = stream_load(job, side, state, store_db(engine->store));
    }
}

void output_start(struct engine *engine)
{
    readers_start(on_answer);
    store_live_readings(store_db(engine->store), load_reading, engine);
    /* Findings must go if the first poll shows a new attempt. */
    for (struct cluster *cluster = engine->clusters; cluster; cluster = cluster->next) {
        struct job *job;
        JOBS_EACH (job, cluster)
            if (job->findings)
                follow(job);
    }
    followed = engine;
}

void output_stop(void)
{
    for (struct cluster *cluster = followed->clusters; cluster; cluster = cluster->next) {
        struct job *job;
        JOBS_EACH (job, cluster) {
            if (job->output)
                output_forget(job);
            job->output = nullptr;
        }
    }
    followed = nullptr;
    readers_stop();
    prepare_stop();
    usual_stop();
    claims_expire(INT64_MAX);
    struct round *round, *next;
    LL_FOREACH_SAFE (rounds, round, next) {
        event_free(round->timer);
        free(round);
    }
    rounds = nullptr;
}

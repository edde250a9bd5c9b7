#include "daemon/output/usual.h"

#include "daemon/engine/table.h"

enum { RUNS_MOST = 20 };

struct question {
    struct cluster *cluster;
    const struct job_facts *facts;
    int64_t job, family, kind;
    int side; /* -1 for the whole time */
    struct usual usual;
};

struct questions {
    struct store *store;
    struct question *items;
    size_t count;
};

static struct questions queued;
static bool stopped;

void usual_ask(struct job *job, struct stream *stream, const struct wants *wants)
{
    (stream ? &stream->usual : &job->output->usual)->state = USUAL_ASKED;
    APPEND(queued.items, queued.count) = (struct question){
        .cluster = job->cluster,
        .facts = job_facts_hold(job->facts),
        .job = job->number,
        .family = job->family_number,
        .kind = stream ? wants_kind(wants, job) : 0,
        .side = stream ? (int)stream->side : -1,
    };
}

static struct usual find_usual(struct db *db, const struct question *question)
{
    const struct job_facts *facts = question->facts;
    struct likeness like = {question->cluster->name, facts->user, facts->name, facts->node_count,
                            question->kind};
    double times[RUNS_MOST];
    /* The tasks of one array need not take like times. */
    struct usual usual = {.state = USUAL_KNOWN,
                          .runs = store_healthy_times(db, &like,
                                                      like.kind ? question->job : question->family,
                                                      times, RUNS_MOST)};
    if (usual.runs) {
        usual.median = values_quantile(times, usual.runs, 0.5);
        usual.longest = times[usual.runs - 1];
    }
    return usual;
}

static void answer(struct db *db, void *arg)
{
    struct questions *questions = arg;
    for (size_t i = 0; i < questions->count; i++)
        questions->items[i].usual = find_usual(db, &questions->items[i]);
}

static struct usual *place_of(const struct question *question)
{
    struct job *job = table_numbered(question->cluster, question->facts->id, question->job);
    if (!job || !job->output)
        return nullptr;
    if (question->side < 0)
        return &job->output->usual;
    struct stream *stream = job->output->streams[question->side];
    struct wants wants;
    if (stream &&
        (!wants_find(&wants, job, stream->side) || wants_kind(&wants, job) != question->kind)) {
        stream->usual.state = USUAL_UNASKED;
        return nullptr;
    }
    return stream ? &stream->usual : nullptr;
}

static void answered(void *arg, const char *error)
{
    struct questions *questions = arg;
    for (struct question *each = questions->items; each < questions->items + questions->count;
         each++) {
        struct usual *usual = stopped ? nullptr : place_of(each);
        if (usual && usual->state == USUAL_ASKED)
            *usual = error ? (struct usual){} : each->usual;
        job_facts_release(each->facts);
    }
    free(questions->items);
    free(questions);
}

static void synced(void *arg, bool ok)
{
    struct questions *questions = arg;
    if (ok && !stopped)
        store_read(questions->store, LANE_LONG, answer, answered, questions);
    else
        answered(questions, "not asked");
}

/* A run that ended at this very poll is on disk first. */
void usual_send(struct store *store)
{
    if (!queued.count)
        return;
    struct questions *questions = mem_alloc(sizeof(*questions));
    *questions = queued;
    questions->store = store;
    queued = (struct questions){};
    store_sync(store, synced, questions);
}

void usual_stop(void)
{
    stopped = true;
}

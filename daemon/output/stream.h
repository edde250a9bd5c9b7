/* One side's reading of one attempt of a job. */
#pragma once

#include "daemon/output/pace.h"
#include "daemon/output/readers.h"
#include "daemon/output/wants.h"
#include "daemon/store/runs.h"

#define STREAM_UNREAD "its output has not been read yet"

/* When an answer came, in milliseconds. */
struct moment {
    int64_t clock, wall;
};

/* The times of like jobs that were healthy, in seconds. */
struct usual {
    enum { USUAL_UNASKED, USUAL_ASKED, USUAL_KNOWN } state;
    size_t runs;
    double median, longest;
};

/* All that a restart must not lose, beside the steps. */
struct reading {
    int64_t attempt;
    struct seals seals;
    struct moment read; /* the last answer */
    int64_t sound;      /* it had no trouble, and nothing has come in the way since */
    /* Observed time between sound answers, and its value at the last bytes, the last progress line,
     * the last step and the first fatal line. The last three are -1 before there is one. */
    int64_t ran, wrote, progressed, stepped, fatal;
    int64_t fatal_pattern;
    int64_t rewind;    /* an index in stream.c's list of what to ask of the reader */
    int64_t uncounted; /* progress lines may have been missed, and give no `done` */
    int64_t tasks, task_bytes;
    int64_t told;     /* a bit for each kind of finding that a notice has gone out for */
    int64_t slow;     /* at some time */
    int64_t finished; /* read once more after the job's end */
};

struct stream {
    struct job *job;
    enum side side;
    struct reading reading;
    char *marks; /* the reader's JSON */
    double total;
    struct series series;
    struct silences silences;

    struct errand *errand;
    json_t *answer; /* that has not been taken in yet */
    struct moment answered;
    int64_t asked; /* the poll's number */
    int missed;    /* rounds since the last answer */
    bool unbroken; /* observed all along since the last bytes */
    bool timed;    /* ... since the last step */
    bool behind;   /* the reader did not get to the end */
    char *trouble; /* of the last answer, or why there was none */
    bool unsaved, unjudged;

    struct usual usual;
    struct run terms; /* on which `pace` was judged */
    struct pace pace;
    struct stored_run recorded;
    struct output_facts facts;
    char *fatal_evidence, *slowdown_evidence;
};

/* A job's `output`. */
struct output {
    int64_t attempt;
    struct stream *streams[SIDE_COUNT];
    struct usual usual; /* of whole jobs */
    bool was_suspended;
};

struct stream *stream_new(struct job *job, enum side side, const struct wants *wants);
/* Accepts nullptr. */
void stream_free(struct stream *stream);
struct run_key stream_key(const struct stream *stream);

/* Forgets what patterns that have been changed had found. The files must be the same. */
void stream_adapt(struct stream *stream, const struct wants *wants);
/* Hands the reader a request, or else sets `trouble`. */
void stream_ask(struct stream *stream, const struct wants *wants);
/* Sets `trouble`, which may be nullptr. */
void stream_note(struct stream *stream, const char *trouble);
/* Takes in `answer`. */
void stream_take(struct stream *stream, const struct wants *wants);
/* The job may have stood or written unseen, so time counts again only from the next answer. */
void stream_interrupt(struct stream *stream);
/* Lets go of what only a job that is running needs. */
void stream_finish(struct stream *stream);
/* Brings `facts` up to date. They stand still unless the last answer is `fresh`. */
void stream_conclude(struct stream *stream, const struct wants *wants, bool fresh);

/* These two are in saved.c. Saving does nothing unless the stream is `unsaved`. */
void stream_save(struct stream *stream);
/* nullptr if the state is of another attempt. */
struct stream *stream_load(struct job *job, enum side side, const char *state, struct db *db);

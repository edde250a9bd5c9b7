#include "daemon/base/workers.h"

#include "common/mem.h"
#include "daemon/base/loop.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>
#include <utlist.h>

struct task {
    void (*work)(void *arg, size_t thread);
    void (*done)(void *arg);
    void *arg;
    struct task *prev, *next;
};

struct workers {
    pthread_mutex_t lock;
    pthread_cond_t wake;
    struct task *queued, *finished;
    bool stopping;
    size_t numbered;
    size_t open; /* tasks whose `done` has not run; the loop's alone */
    int bell;
    struct event *rung;
    size_t count;
    pthread_t threads[];
};

static void *serve(void *arg)
{
    struct workers *workers = arg;
    pthread_mutex_lock(&workers->lock);
    size_t number = workers->numbered++;
    while (!workers->stopping) {
        struct task *task = workers->queued;
        if (!task) {
            pthread_cond_wait(&workers->wake, &workers->lock);
            continue;
        }
        DL_DELETE(workers->queued, task);
        pthread_mutex_unlock(&workers->lock);
        task->work(task->arg, number);
        pthread_mutex_lock(&workers->lock);
        DL_APPEND(workers->finished, task);
        eventfd_write(workers->bell, 1);
    }
    pthread_mutex_unlock(&workers->lock);
    return nullptr;
}

static void collect(evutil_socket_t bell, short, void *arg)
{
    struct workers *workers = arg;
    eventfd_t rings;
    eventfd_read(bell, &rings);
    pthread_mutex_lock(&workers->lock);
    struct task *finished = workers->finished, *task, *next;
    workers->finished = nullptr;
    pthread_mutex_unlock(&workers->lock);
    DL_FOREACH_SAFE (finished, task, next) {
        workers->open--;
        task->done(task->arg);
        free(task);
    }
}

struct workers *workers_new(size_t threads)
{
    struct workers *workers = mem_alloc(sizeof(*workers) + threads * sizeof(pthread_t));
    pthread_mutex_init(&workers->lock, nullptr);
    pthread_cond_init(&workers->wake, nullptr);
    workers->bell = eventfd(0, EFD_CLOEXEC);
    workers->rung = event_new(loop_base(), workers->bell, EV_READ | EV_PERSIST, collect, workers);
    if (event_add(workers->rung, nullptr) < 0)
        abort();
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    for (; workers->count < threads; workers->count++)
        if (pthread_create(&workers->threads[workers->count], nullptr, serve, workers) != 0)
            abort();
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
    return workers;
}

void workers_run(struct workers *workers, void (*work)(void *arg, size_t thread),
                 void (*done)(void *arg), void *arg)
{
    struct task *task = mem_alloc(sizeof(*task));
    *task = (struct task){.work = work, .done = done, .arg = arg};
    workers->open++;
    pthread_mutex_lock(&workers->lock);
    DL_APPEND(workers->queued, task);
    pthread_mutex_unlock(&workers->lock);
    pthread_cond_signal(&workers->wake);
}

void workers_free(struct workers *workers)
{
    if (!workers)
        return;
    while (workers->open)
        collect(workers->bell, 0, workers);
    pthread_mutex_lock(&workers->lock);
    workers->stopping = true;
    pthread_cond_broadcast(&workers->wake);
    pthread_mutex_unlock(&workers->lock);
    for (size_t i = 0; i < workers->count; i++)
        pthread_join(workers->threads[i], nullptr);
    event_free(workers->rung);
    close(workers->bell);
    free(workers);
}

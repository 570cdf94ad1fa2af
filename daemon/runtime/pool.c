#include "runtime/pool.h"

#include <pthread.h>
#include <stdlib.h>

enum { MOST_THREADS = 64 };

struct Pool {
    pthread_mutex_t lock; /* guards everything */
    pthread_cond_t wanted;
    Job *first, *last;
    size_t queued, idle, count, most;
    bool stopping;
    pthread_t threads[MOST_THREADS];
};

static Job *take(Pool *pool) {
    Job *job = pool->first;
    if (job) {
        pool->first = job->next;
        pool->queued--;
    }
    return job;
}

static void *work(void *argument) {
    Pool *pool = argument;
    pthread_mutex_lock(&pool->lock);
    while (pool->first || !pool->stopping) {
        Job *job = take(pool);
        if (!job) {
            pthread_cond_wait(&pool->wanted, &pool->lock);
            continue;
        }
        pool->idle--;
        pthread_mutex_unlock(&pool->lock);
        job->run(job);
        pthread_mutex_lock(&pool->lock);
        pool->idle++;
    }
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

static void add_thread(Pool *pool) {
    if (pthread_create(&pool->threads[pool->count], NULL, work, pool) == 0) {
        pool->count++;
        pool->idle++;
    }
}

Pool *pool_create(bool threads) {
    Pool *pool = calloc(1, sizeof *pool);
    if (!pool) {
        return NULL;
    }
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->wanted, NULL);
    pthread_mutex_lock(&pool->lock);
    pool->most = threads ? MOST_THREADS : 0;
    if (threads) {
        add_thread(pool);
    }
    bool started = pool->count || !threads;
    pthread_mutex_unlock(&pool->lock);
    if (!started) {
        free(pool);
        return NULL;
    }
    return pool;
}

void pool_destroy(Pool *pool) {
    pthread_mutex_lock(&pool->lock);
    pool->stopping = true;
    pthread_cond_broadcast(&pool->wanted);
    pthread_mutex_unlock(&pool->lock);
    for (size_t i = 0; i < pool->count; i++) {
        pthread_join(pool->threads[i], NULL);
    }
    free(pool);
}

void pool_run(Pool *pool, Job *job) {
    job->next = NULL;
    pthread_mutex_lock(&pool->lock);
    *(pool->first ? &pool->last->next : &pool->first) = job;
    pool->last = job;
    if (++pool->queued > pool->idle && pool->count < pool->most && !pool->stopping) {
        add_thread(pool);
    }
    pthread_cond_signal(&pool->wanted);
    pthread_mutex_unlock(&pool->lock);
}

bool pool_run_one(Pool *pool) {
    pthread_mutex_lock(&pool->lock);
    Job *job = take(pool);
    pthread_mutex_unlock(&pool->lock);
    if (job) {
        job->run(job);
    }
    return job;
}

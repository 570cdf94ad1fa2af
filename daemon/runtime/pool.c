#include "runtime/pool.h"

#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>

enum { MOST_THREADS = 64 };

struct Pool {
    pthread_mutex_t lock; /* guards everything */
    pthread_cond_t wanted;
    Job *first, *last;
    size_t queued, idle, count;
    bool stopping;
    pthread_t threads[MOST_THREADS];
};

static void *work(void *argument) {
    Pool *pool = argument;
    pthread_mutex_lock(&pool->lock);
    while (pool->first || !pool->stopping) {
        Job *job = pool->first;
        if (!job) {
            pthread_cond_wait(&pool->wanted, &pool->lock);
            continue;
        }
        pool->first = job->next;
        pool->queued--;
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

Pool *pool_create(void) {
    Pool *pool = calloc(1, sizeof *pool);
    if (!pool) {
        return NULL;
    }
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->wanted, NULL);
    pthread_mutex_lock(&pool->lock);
    add_thread(pool);
    bool started = pool->count;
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
    if (++pool->queued > pool->idle && pool->count < MOST_THREADS && !pool->stopping) {
        add_thread(pool);
    }
    pthread_cond_signal(&pool->wanted);
    pthread_mutex_unlock(&pool->lock);
}

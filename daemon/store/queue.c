/* The queue of changes, and the turns that threads take at the backend's one writer. */
#include <math.h>
#include <stdlib.h>

#include "store/internal.h"
#include "store/transaction.h"

static const double FORGET_EVERY = 600;

/* The lock is held before and after each function that is not public. */

static bool is_free(const Store *store) {
    return store->use == WRITER_FREE && store->waiting == 0;
}

static void release_writer(Store *store) {
    store->use = WRITER_FREE;
    store->untidy = store->backend->untidy;
    store->needs_upkeep = store->backend->needs_upkeep;
    pthread_cond_broadcast(&store->released);
    if (store->requested || store->needs_upkeep) {
        pthread_cond_signal(&store->wanted);
    }
}

static void commit_queue(Store *store) {
    Change *queue = store->committing = store->first;
    store->first = store->last = NULL;
    store->queued_bytes = 0;
    store->requested = false;
    pthread_mutex_unlock(&store->lock);
    StoreCounts counts = group_commit(store, queue);

    /* `finished` may free a change, so store_settle must stop looking at these first. */
    pthread_mutex_lock(&store->lock);
    store->committing = NULL;
    store->counts.commits += counts.commits;
    store->counts.changes += counts.changes;
    store->counts.failures += counts.failures;
    pthread_mutex_unlock(&store->lock);
    group_report(store, queue);
    pthread_mutex_lock(&store->lock);
}

/* Commits what was flushed during the turn, so that nobody waits through two turns in a row. */
static void end_turn(Store *store) {
    /* With no thread, nobody else would. */
    for (bool again = store->requested; again; again = store->requested && !store->has_thread) {
        commit_queue(store);
    }
    release_writer(store);
}

static void take_commit_turn(Store *store, WriterUse use) {
    store->use = use;
    store->requested = true;
    end_turn(store);
}

static void wait_for_turn(Store *store) {
    store->waiting++;
    while (store->use != WRITER_FREE) {
        pthread_cond_wait(&store->released, &store->lock);
    }
    store->waiting--;
    store->use = WRITER_LONG;
}

static void *run_writer(void *argument) {
    Store *store = argument;
    pthread_mutex_lock(&store->lock);
    while (!store->stopping) {
        if (!is_free(store) || !(store->requested || store->needs_upkeep)) {
            pthread_cond_wait(&store->wanted, &store->lock);
            continue;
        }
        store->use = WRITER_LONG;
        if (store->needs_upkeep) {
            pthread_mutex_unlock(&store->lock);
            store->backend->operations->upkeep(store->backend);
            pthread_mutex_lock(&store->lock);
        }
        end_turn(store);
    }
    pthread_mutex_unlock(&store->lock);
    return NULL;
}

Status store_start(Backend *backend, Store **store, Error *error) {
    Store *made = calloc(1, sizeof *made);
    if (!made) {
        backend->operations->close(backend);
        return error_no_memory(error);
    }
    made->backend = backend;
    made->untidy = backend->untidy;
    made->needs_upkeep = backend->needs_upkeep;
    error_fill(&made->failures[STATUS_OK], STATUS_UNAVAILABLE, "storage_failed",
               "an earlier change failed, so nothing was changed; retry");
    pthread_mutex_init(&made->lock, NULL);
    pthread_cond_init(&made->wanted, NULL);
    pthread_cond_init(&made->released, NULL);
    made->has_thread = !backend->threadless;
    if (made->has_thread && pthread_create(&made->thread, NULL, run_writer, made) != 0) {
        made->has_thread = false;
        store_close(made);
        return error_no_memory(error);
    }
    *store = made;
    return STATUS_OK;
}

void store_close(Store *store) {
    if (store->has_thread) {
        pthread_mutex_lock(&store->lock);
        store->stopping = true;
        pthread_cond_signal(&store->wanted);
        pthread_mutex_unlock(&store->lock);
        pthread_join(store->thread, NULL);
    }
    store->backend->operations->close(store->backend);
    free(store);
}

void store_submit(Store *store, Change *change) {
    change->behind = NULL;
    pthread_mutex_lock(&store->lock);
    *(store->last ? &store->last->behind : &store->first) = change;
    store->last = change;
    store->queued_bytes += transaction_weight(change);
    pthread_mutex_unlock(&store->lock);
}

static void flush_locked(Store *store, bool may_block) {
    while (store->first && store->use == WRITER_BRIEF) {
        pthread_cond_wait(&store->released, &store->lock);
    }
    if (!store->first) {
        return;
    }
    bool brief = store->has_thread && store->queued_bytes < BRIEF_BYTES && !store->failing;
    if (is_free(store) && !store->needs_upkeep && !store->backend->slow_commits &&
        (brief || may_block || !store->has_thread)) {
        take_commit_turn(store, brief ? WRITER_BRIEF : WRITER_LONG);
    } else {
        store->requested = true;
        pthread_cond_signal(&store->wanted);
    }
}

void store_flush(Store *store, bool may_block) {
    pthread_mutex_lock(&store->lock);
    flush_locked(store, may_block);
    pthread_mutex_unlock(&store->lock);
}

static bool holds_mark(const Change *queue, const Channel *channel, uint64_t mark) {
    for (; queue; queue = queue->behind) {
        if (queue->channel == channel && change_has_mark(queue, mark)) {
            return true;
        }
    }
    return false;
}

static bool is_unsettled(const Store *store, const Channel *channel, uint64_t mark) {
    if (mark == MARK_ALL) {
        return channel->queued > 0;
    }
    return holds_mark(store->first, channel, mark) || holds_mark(store->committing, channel, mark);
}

void store_settle(Store *store, const Channel *channel, uint64_t mark) {
    if (channel->queued == 0) {
        return;
    }
    pthread_mutex_lock(&store->lock);
    if (is_unsettled(store, channel, mark)) {
        flush_locked(store, true);
    }
    while (is_unsettled(store, channel, mark)) {
        pthread_cond_wait(&store->released, &store->lock);
    }
    pthread_mutex_unlock(&store->lock);
}

bool store_failing(const Store *store) {
    return store->failing;
}

Status store_probe(Store *store, Error *error) {
    pthread_mutex_lock(&store->lock);
    wait_for_turn(store);
    pthread_mutex_unlock(&store->lock);
    Status status = store->failing ? group_probe(store, error) : STATUS_OK;
    pthread_mutex_lock(&store->lock);
    end_turn(store);
    pthread_mutex_unlock(&store->lock);
    return status;
}

/* The first time comes a whole period after the start. The clock may jump either way. */
static bool is_time_to_forget(Store *store, double now) {
    bool due = store->has_forgotten && fabs(now - store->forgot_at) >= FORGET_EVERY;
    if (due || !store->has_forgotten) {
        store->has_forgotten = true;
        store->forgot_at = now;
    }
    return due;
}

/* Without the lock. Steps in quick succession would keep the store's thread from its upkeep. */
static bool take_tidy_step(Backend *backend) {
    if (backend->needs_upkeep) {
        backend->operations->upkeep(backend);
        return true;
    }
    return backend->operations->tidy(backend);
}

bool store_tidy(Store *store, double now, double forget_before) {
    Backend *backend = store->backend;
    const BackendOperations *operations = backend->operations;
    pthread_mutex_lock(&store->lock);
    if (store->use == WRITER_FREE && operations->rest) {
        operations->rest(backend);
    }
    bool forget = is_time_to_forget(store, now), more = forget || store->untidy;
    if (more) {
        wait_for_turn(store);
        pthread_mutex_unlock(&store->lock);
        if (forget) {
            operations->forget(backend, forget_before);
        }
        more = take_tidy_step(backend);
        pthread_mutex_lock(&store->lock);
        end_turn(store);
        more &= store->untidy;
    }
    pthread_mutex_unlock(&store->lock);
    return more;
}

bool store_needs_scrubbing(const Store *store) {
    return store->backend->leaves_traces;
}

ScrubProgress store_scrub(Store *store, uint64_t *ticket) {
    Backend *backend = store->backend;
    pthread_mutex_lock(&store->lock);
    wait_for_turn(store);
    pthread_mutex_unlock(&store->lock);
    *ticket = *ticket ? *ticket : backend->scrubs_asked;
    bool moved = backend->scrubs_done >= *ticket || take_tidy_step(backend);
    ScrubProgress progress = backend->scrubs_done >= *ticket ? SCRUB_DONE
                             : !backend->untidy              ? SCRUB_FAILED
                             : moved                         ? SCRUB_GOES_ON
                                                             : SCRUB_HELD_UP;
    pthread_mutex_lock(&store->lock);
    end_turn(store);
    pthread_mutex_unlock(&store->lock);
    return progress;
}

StoreCounts store_counts(Store *store) {
    pthread_mutex_lock(&store->lock);
    StoreCounts counts = store->counts;
    pthread_mutex_unlock(&store->lock);
    return counts;
}

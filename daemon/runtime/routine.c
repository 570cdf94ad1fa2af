#include "runtime/routine.h"

#include <math.h>

#include "base/clock.h"

void routine_init(Routine *routine, double (*turn)(void *context), void *context) {
    *routine = (Routine){turn, .context = context};
    pthread_condattr_t steady;
    pthread_condattr_init(&steady);
    pthread_condattr_setclock(&steady, CLOCK_MONOTONIC);
    pthread_cond_init(&routine->changed, &steady);
    pthread_mutex_init(&routine->lock, NULL);
}

/* Returns false once it is time to stop. */
static bool rest(Routine *routine, double seconds) {
    double until = clock_steady() + seconds;
    struct timespec deadline = {(time_t)until, (long)((until - floor(until)) * 1e9)};
    pthread_mutex_lock(&routine->lock);
    if (!routine->stopping && !routine->woken) {
        pthread_cond_timedwait(&routine->changed, &routine->lock, &deadline);
    }
    routine->woken = false;
    bool running = !routine->stopping;
    pthread_mutex_unlock(&routine->lock);
    return running;
}

static void *run(void *argument) {
    Routine *routine = argument;
    while (rest(routine, routine->delay)) {
        routine->delay = routine->turn(routine->context);
    }
    return NULL;
}

bool routine_start(Routine *routine, double delay) {
    routine->delay = delay;
    routine->has_thread = pthread_create(&routine->thread, NULL, run, routine) == 0;
    return routine->has_thread;
}

static void raise_flag(Routine *routine, bool *flag) {
    pthread_mutex_lock(&routine->lock);
    *flag = true;
    pthread_cond_signal(&routine->changed);
    pthread_mutex_unlock(&routine->lock);
}

void routine_wake(Routine *routine) {
    raise_flag(routine, &routine->woken);
}

void routine_stop(Routine *routine) {
    if (routine->has_thread) {
        raise_flag(routine, &routine->stopping);
        pthread_join(routine->thread, NULL);
        routine->has_thread = false;
    }
}

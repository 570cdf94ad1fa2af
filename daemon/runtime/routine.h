/* A thread that does one thing again and again, and rests in between. */
#ifndef COPPICE_RUNTIME_ROUTINE_H
#define COPPICE_RUNTIME_ROUTINE_H

#include <pthread.h>
#include <stdbool.h>

typedef struct {
    double (*turn)(void *context); /* returns how many seconds to rest */
    void *context;
    double delay;
    pthread_t thread;
    bool has_thread;
    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t changed;
    bool woken, stopping;
} Routine;

void routine_init(Routine *routine, double (*turn)(void *context), void *context);
/* Its first turn comes after `delay` seconds. */
bool routine_start(Routine *routine, double delay);
/* Cuts the present rest short, or the next. From any thread. */
void routine_wake(Routine *routine);
/* Waits for the turn under way. It need not have started. */
void routine_stop(Routine *routine);

#endif

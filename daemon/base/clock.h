/* Time in seconds. Learners never read it; it reaches them through the journal. */
#ifndef COPPICE_BASE_CLOCK_H
#define COPPICE_BASE_CLOCK_H

#include <time.h>

static inline double clock_read(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* For durations. */
static inline double clock_steady(void) {
    return clock_read(CLOCK_MONOTONIC);
}

/* A source of time that a simulation can stand in for. A zeroed Clock is the system's. */
typedef struct {
    double (*read)(clockid_t clock, void *context);
    void *context;
} Clock;

static inline double clock_tell(const Clock *source, clockid_t clock) {
    return source->read ? source->read(clock, source->context) : clock_read(clock);
}

#endif

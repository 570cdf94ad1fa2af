/* Time in seconds. Learners never read it; it reaches them through the journal. */
#ifndef COPPICE_BASE_CLOCK_H
#define COPPICE_BASE_CLOCK_H

#include <time.h>

static inline double clock_read(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* Since 1970, to the millisecond. */
static inline double clock_wall(void) {
    return (double)(long long)(clock_read(CLOCK_REALTIME) * 1000) / 1000;
}

/* For durations. */
static inline double clock_steady(void) {
    return clock_read(CLOCK_MONOTONIC);
}

#endif

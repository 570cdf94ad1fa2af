#include "runtime/footprint.h"

#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"

/* Under a smaller limit the program itself would leave learners nothing. */
enum { LEAST_LIMIT = 64 << 20 };

/* As divisors of the limit: room for what comes and goes between two measurements, such as learners
 * that are leaving; how near the limit freed pages are worth giving back; and the most that the
 * overhead may take. */
enum { MARGIN_SHARE = 8, NEAR_SHARE = 5, MOST_SHARE = 2 };

/* Giving pages back stops other threads' allocations, so it gets one part of the time in this.
 * At the limit it gets more, for unloading a learner then only adds to the free pages. */
static const double TRIM_SHARE = 50, URGENT_TRIM_SHARE = 10;

void footprint_tune_allocator(unsigned threads) {
#ifdef __GLIBC__
    /* Left alone, glibc has eight arenas for each core, each with free space of its own, and comes
     * to keep freed blocks of up to 32 MiB. */
    mallopt(M_ARENA_MAX, (int)threads + 1);
    mallopt(M_MMAP_THRESHOLD, 1 << 20);
    mallopt(M_TRIM_THRESHOLD, 4 << 20);
#else
    (void)threads;
#endif
}

/* 0 if it cannot be told. */
static size_t resident_bytes(void) {
    char line[128], *second = NULL;
    FILE *file = fopen("/proc/self/statm", "re");
    if (file) {
        second = fgets(line, sizeof line, file);
        fclose(file);
    }
    if (!second) {
        return 0;
    }
    (void)strtoull(line, &second, 10);
    return strtoull(second, NULL, 10) * (size_t)sysconf(_SC_PAGESIZE);
}

static void trim(Footprint *footprint) {
    footprint->trimmed_at = clock_steady();
#ifdef __GLIBC__
    malloc_trim(0);
#endif
    footprint->trim_seconds = clock_steady() - footprint->trimmed_at;
}

size_t footprint_measure(Footprint *footprint, const Budget *budget) {
    size_t limit = budget->limit, resident = limit >= LEAST_LIMIT ? resident_bytes() : 0;
    if (resident > limit - limit / NEAR_SHARE) {
        double share = resident < limit ? TRIM_SHARE : URGENT_TRIM_SHARE;
        if (clock_steady() >= footprint->trimmed_at + share * footprint->trim_seconds) {
            trim(footprint);
            resident = resident_bytes();
        } else if (resident < limit) {
            /* What was freed since would count, though it is about to be used again. */
            return budget->overhead;
        }
    }
    size_t used = budget->used;
    size_t overhead = (resident > used ? resident - used : 0) + limit / MARGIN_SHARE;
    return !resident ? 0 : overhead < limit / MOST_SHARE ? overhead : limit / MOST_SHARE;
}

/* Tells which hashes have come before, among at least the last million, in bounded memory. */
#ifndef COPPICE_READER_REPEATS_H
#define COPPICE_READER_REPEATS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Zeroed, it is ready, and so it is again once finished. */
typedef struct {
    uint64_t *newer, *older; /* open addressing; 0 is an empty place */
    size_t count;            /* in the newer */
} Repeats;

/* Whether the hash has come before. It is remembered. */
bool repeats_see(Repeats *repeats, uint64_t hash);
void repeats_finish(Repeats *repeats);

#endif

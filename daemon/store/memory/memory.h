/* A store for tests. It starts no thread: whoever flushes or settles commits, so the same calls
 * always give the same course of events. Its rows are in a MemoryDisk, which outlives it. */
#ifndef COPPICE_STORE_MEMORY_MEMORY_H
#define COPPICE_STORE_MEMORY_MEMORY_H

#include "store/store.h"

typedef struct MemoryDisk MemoryDisk;

typedef enum {
    FATE_DONE,
    FATE_REFUSED,
    FATE_UNKNOWN_KEPT, /* reported as unknown, though it was written */
    FATE_UNKNOWN_LOST,
} Fate;

/* Either may be NULL. */
typedef struct {
    /* Decides what becomes of a transaction. `changes` is its list; NULL for a probe. */
    Fate (*commit)(const Change *changes, void *context);
    /* Whether a read is to fail. */
    bool (*read_fails)(void *context);
    void *context;
} MemoryFaults;

/* NULL when memory runs out. */
MemoryDisk *memory_disk_create(void);
void memory_disk_destroy(MemoryDisk *disk);

/* One store at a time may use a disk. */
Status store_open_memory(MemoryDisk *disk, MemoryFaults faults, Store **store, Error *error);

#endif

/* The memory store's operations, and the faults that a test puts into them. */
#include <stdlib.h>

#include "store/memory/disk.h"
#include "store/transaction.h"

typedef struct {
    Backend backend;
    MemoryDisk *disk;
    MemoryFaults faults;
    Buffer scratch;
    bool forgetting;
    double forget_before;
} Memory;

static Status failure(Error *error) {
    return error_set(error, STATUS_UNAVAILABLE, "storage_failed",
                     "the memory store failed, so nothing was changed; retry later");
}

static Fate fate_of(const Memory *memory, const Change *changes) {
    return memory->faults.commit ? memory->faults.commit(changes, memory->faults.context)
                                 : FATE_DONE;
}

/* Ends a transaction, and drops the lock. */
static void conclude(Memory *memory, bool keep) {
    disk_conclude(memory->disk, keep);
    memory->backend.untidy = memory->forgetting || disk_all(memory->disk, TABLE_DELETED).end > 0;
    pthread_mutex_unlock(&memory->disk->lock);
}

static Status read_rows(Backend *backend, const Query *query, Error *error) {
    Memory *memory = (Memory *)backend;
    if (memory->faults.read_fails && memory->faults.read_fails(memory->faults.context)) {
        return failure(error);
    }
    return disk_read(memory->disk, query, error);
}

static CommitOutcome commit(Backend *backend, const Change *changes, Error *error) {
    static const RowWriter WRITER = {disk_write, disk_append, DISK_NO_MEMORY, DISK_REFUSED};
    Memory *memory = (Memory *)backend;
    Fate fate = fate_of(memory, changes);
    int code = DISK_REFUSED;
    if (fate == FATE_DONE || fate == FATE_UNKNOWN_KEPT) {
        pthread_mutex_lock(&memory->disk->lock);
        code = transaction_write(changes, &WRITER, memory->disk, &memory->scratch);
        conclude(memory, code == DISK_OK);
    }
    if (fate == FATE_DONE && code == DISK_OK) {
        return COMMIT_DONE;
    }
    (void)(code == DISK_NO_MEMORY ? error_no_memory(error) : failure(error));
    return fate == FATE_DONE || fate == FATE_REFUSED ? COMMIT_REFUSED : COMMIT_UNKNOWN;
}

static Status probe(Backend *backend, Error *error) {
    return fate_of((Memory *)backend, NULL) == FATE_DONE ? STATUS_OK : failure(error);
}

static void forget(Backend *backend, double before) {
    Memory *memory = (Memory *)backend;
    memory->forgetting = backend->untidy = true;
    memory->forget_before = before;
}

static bool tidy(Backend *backend) {
    Memory *memory = (Memory *)backend;
    MemoryDisk *disk = memory->disk;
    int code = DISK_OK;
    pthread_mutex_lock(&disk->lock);
    if (disk_all(disk, TABLE_DELETED).end > 0) {
        code = disk_purge(disk, disk_row(disk, TABLE_DELETED, 0)->key.learner);
    } else if (memory->forgetting) {
        code = disk_forget(disk, memory->forget_before, &memory->forgetting);
    }
    conclude(memory, code == DISK_OK);
    return code == DISK_OK;
}

static void close_memory(Backend *backend) {
    buffer_finish(&((Memory *)backend)->scratch);
    free(backend);
}

Status store_open_memory(MemoryDisk *disk, MemoryFaults faults, Store **store, Error *error) {
    static const BackendOperations OPERATIONS = {.read = read_rows,
                                                 .commit = commit,
                                                 .probe = probe,
                                                 .forget = forget,
                                                 .tidy = tidy,
                                                 .close = close_memory};
    Memory *memory = malloc(sizeof *memory);
    if (!memory) {
        return error_no_memory(error);
    }
    bool untidy = disk_all(disk, TABLE_DELETED).end > 0;
    *memory =
        (Memory){.backend = {&OPERATIONS, .threadless = true, .quiet = true, .untidy = untidy},
                 .disk = disk,
                 .faults = faults};
    return store_start(&memory->backend, store, error);
}

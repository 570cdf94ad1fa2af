#include "store/memory/disk.h"

#include <stdlib.h>

typedef struct {
    Table table;
    size_t place;
    Row *row;
    bool added;
} Undo;

static Row **rows_of(const MemoryDisk *disk, Table table) {
    return (Row **)disk->tables[table].data;
}

static size_t count_of(const MemoryDisk *disk, Table table) {
    return disk->tables[table].size / sizeof(Row *);
}

static void free_removed(MemoryDisk *disk) {
    while (disk->removed && disk->readers == 0) {
        Row *row = disk->removed;
        disk->removed = row->next_removed;
        free(row);
    }
}

MemoryDisk *memory_disk_create(void) {
    MemoryDisk *disk = calloc(1, sizeof *disk);
    if (disk) {
        pthread_mutex_init(&disk->lock, NULL);
    }
    return disk;
}

void memory_disk_destroy(MemoryDisk *disk) {
    if (!disk) {
        return;
    }
    for (Table table = 0; table < TABLE_COUNT; table++) {
        for (size_t i = 0; i < count_of(disk, table); i++) {
            free(disk_row(disk, table, i));
        }
        buffer_finish(&disk->tables[table]);
    }
    free_removed(disk);
    buffer_finish(&disk->undo);
    free(disk);
}

Row *disk_row(const MemoryDisk *disk, Table table, size_t place) {
    return rows_of(disk, table)[place];
}

static bool precedes(RowKey a, RowKey b) {
    return a.learner != b.learner         ? a.learner < b.learner
           : a.checkpoint != b.checkpoint ? a.checkpoint < b.checkpoint
                                          : a.order < b.order;
}

/* The number of rows before `key`, or with `inclusive`, up to it. */
static size_t rank(const MemoryDisk *disk, Table table, RowKey key, bool inclusive) {
    size_t low = 0, high = count_of(disk, table);
    while (low < high) {
        size_t middle = (low + high) / 2;
        RowKey found = disk_row(disk, table, middle)->key;
        if (inclusive ? !precedes(key, found) : precedes(found, key)) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

Span disk_all(const MemoryDisk *disk, Table table) {
    return (Span){0, count_of(disk, table)};
}

Span disk_between(const MemoryDisk *disk, Table table, RowKey low, RowKey high) {
    return (Span){rank(disk, table, low, false), rank(disk, table, high, true)};
}

Span disk_span(const MemoryDisk *disk, Table table, uint64_t learner, uint64_t checkpoint) {
    return disk_between(disk, table, (RowKey){learner, checkpoint, 0},
                        (RowKey){learner, checkpoint, UINT64_MAX});
}

static Row *last_in(const MemoryDisk *disk, Table table, Span span) {
    return span.start < span.end ? disk_row(disk, table, span.end - 1) : NULL;
}

Row *disk_find(const MemoryDisk *disk, Table table, RowKey key) {
    return last_in(disk, table, disk_between(disk, table, key, key));
}

Row *disk_last(const MemoryDisk *disk, Table table, uint64_t learner) {
    return last_in(disk, table, disk_span(disk, table, learner, 0));
}

Slice disk_name_of(Table table, const Row *row) {
    return table == TABLE_LEARNERS  ? row->learner.name
           : table == TABLE_PENDING ? row->pending.id
                                    : row->reply.key;
}

bool disk_is_base(const MemoryDisk *disk, const Row *checkpoint) {
    return checkpoint->checkpoint.kind == CHECKPOINT_AUTO &&
           !disk_find(disk, TABLE_UNREADABLE, checkpoint->key);
}

/* The slices of a row, then NULL. */
typedef struct {
    Slice *each[5];
} Slices;

static Slices slices_of(Table table, Row *row) {
    switch (table) {
    case TABLE_LEARNERS:
        return (Slices){{&row->learner.name, &row->learner.task, &row->learner.algorithm}};
    case TABLE_JOURNAL:
    case TABLE_KEPT:
        return (Slices){{&row->journal.body}};
    case TABLE_CHECKPOINTS:
        return (Slices){{&row->checkpoint.label, &row->checkpoint.state}};
    case TABLE_PARTS:
        return (Slices){{&row->part.bytes}};
    case TABLE_PENDING:
        return (Slices){{&row->pending.id, &row->pending.body}};
    case TABLE_REPLIES:
        return (Slices){{&row->reply.key, &row->reply.body}};
    case TABLE_TRACES:
        return (Slices){{&row->trace.features}};
    case TABLE_REPLACEMENTS:
        return (Slices){{&row->replacement.network}};
    case TABLE_NOTICES:
        return (Slices){
            {&row->notice.name, &row->notice.kind, &row->notice.subject, &row->notice.detail}};
    default:
        return (Slices){{NULL}};
    }
}

static Row *copy_row(Table table, Row row) {
    Slices slices = slices_of(table, &row);
    size_t size = sizeof row;
    for (Slice **slice = slices.each; *slice; slice++) {
        size += (*slice)->size;
    }
    Row *copy = malloc(size);
    if (!copy) {
        return NULL;
    }
    char *bytes = (char *)(copy + 1);
    for (Slice **slice = slices.each; *slice; slice++) {
        if ((*slice)->size) {
            memcpy(bytes, (*slice)->data, (*slice)->size);
        }
        (*slice)->data = bytes;
        bytes += (*slice)->size;
    }
    *copy = row;
    return copy;
}

/* A table never gives up its capacity, so taking a step back cannot fail. */
static void shift(MemoryDisk *disk, Undo step) {
    Row **at = rows_of(disk, step.table) + step.place;
    size_t after = count_of(disk, step.table) - step.place;
    if (step.added) {
        memmove(at + 1, at, after * sizeof(Row *));
        *at = step.row;
        disk->tables[step.table].size += sizeof(Row *);
    } else {
        memmove(at, at + 1, (after - 1) * sizeof(Row *));
        disk->tables[step.table].size -= sizeof(Row *);
    }
}

static int perform(MemoryDisk *disk, Undo step) {
    Buffer *table = &disk->tables[step.table];
    if (!buffer_room(table, sizeof(Row *)) || !buffer_room(&disk->undo, sizeof step)) {
        table->failed = disk->undo.failed = false;
        return DISK_NO_MEMORY;
    }
    buffer_add(&disk->undo, &step, sizeof step);
    shift(disk, step);
    return DISK_OK;
}

int disk_remove(MemoryDisk *disk, Table table, size_t place) {
    return perform(disk, (Undo){table, place, disk_row(disk, table, place), false});
}

int disk_put(MemoryDisk *disk, Table table, const Row *row) {
    Span same = disk_between(disk, table, row->key, row->key);
    int code = same.start < same.end ? disk_remove(disk, table, same.start) : DISK_OK;
    Row *copy = code ? NULL : copy_row(table, *row);
    code = copy ? perform(disk, (Undo){table, same.start, copy, true}) : DISK_NO_MEMORY;
    if (code != DISK_OK) {
        free(copy);
    }
    return code;
}

void disk_conclude(MemoryDisk *disk, bool keep) {
    disk->last_notice = disk->last_kept_notice = keep ? disk->last_notice : disk->last_kept_notice;
    for (; disk->undo.size; disk->undo.size -= sizeof(Undo)) {
        Undo step;
        memcpy(&step, disk->undo.data + disk->undo.size - sizeof step, sizeof step);
        if (step.added != keep) {
            step.row->next_removed = disk->removed;
            disk->removed = step.row;
        }
        if (!keep) {
            step.added = !step.added;
            shift(disk, step);
        }
    }
    free_removed(disk);
}

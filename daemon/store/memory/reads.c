/* A read picks its rows under the lock and visits them without it, so it sees one moment. */
#include <stdlib.h>

#include "store/memory/disk.h"

static const Table TABLE_OF[] = {
    [QUERY_LEARNERS] = TABLE_LEARNERS,       [QUERY_LAST_LEARNER_ID] = TABLE_LEARNERS,
    [QUERY_JOURNAL] = TABLE_JOURNAL,         [QUERY_KEPT] = TABLE_KEPT,
    [QUERY_BASE] = TABLE_CHECKPOINTS,        [QUERY_CHECKPOINT] = TABLE_CHECKPOINTS,
    [QUERY_CHECKPOINTS] = TABLE_CHECKPOINTS, [QUERY_PENDING] = TABLE_PENDING,
    [QUERY_PENDING_AFTER] = TABLE_PENDING,   [QUERY_LABELLED_AFTER] = TABLE_PENDING,
    [QUERY_PENDING_COUNT] = TABLE_PENDING,   [QUERY_REPLIES] = TABLE_REPLIES,
    [QUERY_RESTORES] = TABLE_RESTORES,       [QUERY_TRACES] = TABLE_TRACES,
    [QUERY_HISTORY] = TABLE_HISTORY,         [QUERY_NOTICES] = TABLE_NOTICES,
    [QUERY_ALL_NOTICES] = TABLE_NOTICES,     [QUERY_REPLACEMENTS] = TABLE_REPLACEMENTS,
    [QUERY_REPLY_KEYS] = TABLE_REPLIES,      [QUERY_PARTS] = TABLE_PARTS,
};

typedef struct {
    const Row *row;
    const Row *last_entry; /* of a learner, or NULL */
} Pick;

static uint64_t last_learner_in(const MemoryDisk *disk, Table table) {
    size_t count = disk_all(disk, table).end;
    return count ? disk_row(disk, table, count - 1)->key.learner : 0;
}

static bool is_within(uint64_t step, SampleRange range) {
    return step >= range.from && step <= range.to;
}

static bool matches(const MemoryDisk *disk, const Query *query, const Row *row) {
    switch (query->kind) {
    case QUERY_JOURNAL:
    case QUERY_KEPT:
        return row->journal.seq > query->number;
    case QUERY_BASE:
        return row->checkpoint.id < query->number && disk_is_base(disk, row);
    case QUERY_CHECKPOINT:
        return row->checkpoint.id == query->number;
    case QUERY_PENDING_AFTER:
        return row->pending.place > query->number;
    case QUERY_LABELLED_AFTER:
        return row->pending.place > query->number && row->pending.labelled;
    case QUERY_TRACES:
        return is_within(row->trace.step, query->range);
    case QUERY_HISTORY:
        return is_within(row->history.step, query->range);
    case QUERY_REPLACEMENTS:
        return is_within(row->replacement.step, query->range);
    case QUERY_NOTICES:
        return row->notice.id > query->number;
    case QUERY_ALL_NOTICES:
        return row->notice.id > query->number &&
               (row->key.learner == NO_LEARNER ||
                disk_last(disk, TABLE_LEARNERS, row->key.learner));
    default:
        return query->key.size == 0 ||
               slice_equal(disk_name_of(TABLE_OF[query->kind], row), query->key);
    }
}

static void pick_rows(const MemoryDisk *disk, const Query *query, Buffer *picks) {
    if (query->kind == QUERY_LAST_LEARNER_ID) {
        uint64_t live = last_learner_in(disk, TABLE_LEARNERS);
        uint64_t deleted = last_learner_in(disk, TABLE_DELETED);
        *query->answer = live > deleted ? live : deleted;
        return;
    }
    Table table = TABLE_OF[query->kind];
    bool learners = table == TABLE_LEARNERS;
    Span span = learners || query->kind == QUERY_ALL_NOTICES
                    ? disk_all(disk, table)
                    : disk_span(disk, table, query->learner,
                                table == TABLE_PARTS ? query->number : query->range.checkpoint);
    for (; span.start < span.end; span.start++) {
        const Row *row = disk_row(disk, table, span.start);
        if (matches(disk, query, row)) {
            Pick pick = {row, learners ? disk_last(disk, TABLE_JOURNAL, row->key.learner) : NULL};
            buffer_add(picks, &pick, sizeof pick);
        }
    }
}

static bool visit_learner(const Query *query, Pick pick) {
    LearnerRow learner = pick.row->learner;
    learner.seq = pick.last_entry ? pick.last_entry->journal.seq : 0;
    learner.step = pick.last_entry ? pick.last_entry->step : 0;
    return query->each_learner(&learner, query->context);
}

static bool visit_listed(const Query *query, CheckpointRow checkpoint) {
    checkpoint.checksum = 0;
    checkpoint.state = slice_of("");
    return query->each_checkpoint(&checkpoint, query->context);
}

static bool visit(const Query *query, Pick pick) {
    const Row *row = pick.row;
    switch (query->kind) {
    case QUERY_LEARNERS:
        return visit_learner(query, pick);
    case QUERY_JOURNAL:
    case QUERY_KEPT:
        return query->each_journal_row(&row->journal, query->context);
    case QUERY_BASE:
        *query->answer = row->checkpoint.id;
        return true;
    case QUERY_CHECKPOINT:
        return query->each_checkpoint(&row->checkpoint, query->context);
    case QUERY_CHECKPOINTS:
        return visit_listed(query, row->checkpoint);
    case QUERY_PENDING:
    case QUERY_PENDING_AFTER:
    case QUERY_LABELLED_AFTER:
        return query->each_pending(&row->pending, query->context);
    case QUERY_PARTS:
        return query->each_part(&row->part, query->context);
    case QUERY_PENDING_COUNT:
        ++*query->answer;
        return true;
    case QUERY_REPLIES:
    case QUERY_REPLY_KEYS:
        return query->each_reply(&row->reply, query->context);
    case QUERY_RESTORES:
        return query->each_restore(&row->restore, query->context);
    case QUERY_TRACES:
        return query->each_trace(&row->trace, query->context);
    case QUERY_HISTORY:
        return query->each_history(&row->history, query->context);
    case QUERY_NOTICES:
    case QUERY_ALL_NOTICES:
        return query->each_notice(&row->notice, query->context);
    case QUERY_REPLACEMENTS:
        return query->each_replacement(&row->replacement, query->context);
    case QUERY_LAST_LEARNER_ID:
        break;
    }
    return false;
}

static int by_name(const void *a, const void *b) {
    return slice_compare(((const Pick *)a)->row->learner.name,
                         ((const Pick *)b)->row->learner.name);
}

static int by_order(const void *a, const void *b) {
    uint64_t left = ((const Pick *)a)->row->key.order, right = ((const Pick *)b)->row->key.order;
    return (left > right) - (left < right);
}

Status disk_read(MemoryDisk *disk, const Query *query, Error *error) {
    Buffer picked = {0};
    pthread_mutex_lock(&disk->lock);
    pick_rows(disk, query, &picked);
    disk->readers++;
    pthread_mutex_unlock(&disk->lock);

    Pick *picks = (Pick *)picked.data;
    size_t count = picked.failed ? 0 : picked.size / sizeof *picks;
    if (query->kind == QUERY_LEARNERS && count) {
        qsort(picks, count, sizeof *picks, by_name);
    } else if (query->kind == QUERY_ALL_NOTICES && count) {
        qsort(picks, count, sizeof *picks, by_order);
    }
    bool backwards = query->kind == QUERY_RESTORES;
    for (size_t i = 0; i < count && visit(query, picks[backwards ? count - 1 - i : i]); i++) {
    }

    pthread_mutex_lock(&disk->lock);
    disk->readers--;
    pthread_mutex_unlock(&disk->lock);
    Status status = picked.failed ? error_no_memory(error) : STATUS_OK;
    buffer_finish(&picked);
    return status;
}

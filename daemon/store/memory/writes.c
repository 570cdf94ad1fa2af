/* What each write does to the memory store's tables. */
#include "base/maths.h"
#include "store/memory/disk.h"

enum { STEP_ROWS = 32 /* few, so that a short test meets a deletion that is under way */ };

static const double LARGEST_SUM = 1e300;
static const Table SAMPLE_TABLES[] = {TABLE_TRACES, TABLE_HISTORY};
/* Those of which a checkpoint keeps a copy. */
static const Table KEPT_TABLES[] = {TABLE_TRACES, TABLE_HISTORY, TABLE_REPLACEMENTS};

/* Whether a write takes a row away. */
typedef bool Doomed(const MemoryDisk *disk, const Row *row, const Write *write);

/* With no `doomed`, all of them go. */
static int remove_rows(MemoryDisk *disk, Table table, Span span, Doomed *doomed,
                       const Write *write) {
    int code = DISK_OK;
    while (code == DISK_OK && span.end > span.start) {
        span.end--;
        if (!doomed || doomed(disk, disk_row(disk, table, span.end), write)) {
            code = disk_remove(disk, table, span.end);
        }
    }
    return code;
}

static int remove_own(MemoryDisk *disk, Table table, uint64_t learner, Doomed *doomed,
                      const Write *write) {
    return remove_rows(disk, table, disk_span(disk, table, learner, 0), doomed, write);
}

static int remove_key(MemoryDisk *disk, Table table, RowKey key) {
    return remove_rows(disk, table, disk_between(disk, table, key, key), NULL, NULL);
}

static int remove_samples(MemoryDisk *disk, uint64_t learner, uint64_t checkpoint, Doomed *doomed,
                          const Write *write) {
    int code = DISK_OK;
    for (size_t i = 0; code == DISK_OK && i < COUNT_OF(SAMPLE_TABLES); i++) {
        Table table = SAMPLE_TABLES[i];
        code = remove_rows(disk, table, disk_span(disk, table, learner, checkpoint), doomed, write);
    }
    return code;
}

static int remove_kept(MemoryDisk *disk, uint64_t learner, uint64_t checkpoint) {
    int code = DISK_OK;
    for (size_t i = 0; code == DISK_OK && i < COUNT_OF(KEPT_TABLES); i++) {
        Table table = KEPT_TABLES[i];
        code = remove_rows(disk, table, disk_span(disk, table, learner, checkpoint), NULL, NULL);
    }
    return code;
}

static int copy_samples(MemoryDisk *disk, uint64_t learner, uint64_t from, uint64_t to) {
    int code = DISK_OK;
    for (size_t i = 0; i < COUNT_OF(KEPT_TABLES); i++) {
        Table table = KEPT_TABLES[i];
        Span span = disk_span(disk, table, learner, from);
        for (size_t n = 0; code == DISK_OK && n < span.end - span.start; n++) {
            /* Copies that go before them move them along. */
            Row row = *disk_row(disk, table, disk_span(disk, table, learner, from).start + n);
            row.key.checkpoint = to;
            code = disk_put(disk, table, &row);
        }
    }
    return code;
}

static uint64_t last_order(const MemoryDisk *disk, Table table, uint64_t learner) {
    const Row *last = disk_last(disk, table, learner);
    return last ? last->key.order : 0;
}

static int add_learner(MemoryDisk *disk, uint64_t learner, const LearnerRow *given) {
    for (size_t i = 0, count = disk_all(disk, TABLE_LEARNERS).end; i < count; i++) {
        const LearnerRow *other = &disk_row(disk, TABLE_LEARNERS, i)->learner;
        if (other->id == learner || slice_equal(other->name, given->name)) {
            return DISK_REFUSED;
        }
    }
    Row row = {{.learner = learner}, .learner = *given};
    row.learner.id = learner;
    return disk_put(disk, TABLE_LEARNERS, &row);
}

/* Takes what a status, an algorithm or a new checkpoint changes in the learner's own row. */
static int update_learner(MemoryDisk *disk, uint64_t learner, const Write *write) {
    const Row *old = disk_last(disk, TABLE_LEARNERS, learner);
    if (!old) {
        return DISK_OK;
    }
    Row row = *old;
    if (write->kind == WRITE_CHECKPOINT) {
        row.learner.last_checkpoint = write->checkpoint.id;
    } else if (write->kind == WRITE_ALGORITHM) {
        row.learner.algorithm = write->learner.algorithm;
        row.learner.revision = write->learner.revision;
    } else {
        row.learner.frozen = write->learner.frozen;
        row.learner.due = write->learner.due;
        row.learner.behind_since = write->learner.behind_since;
        row.learner.upkeep = write->learner.upkeep;
    }
    return disk_put(disk, TABLE_LEARNERS, &row);
}

static int delete_learner(MemoryDisk *disk, uint64_t learner) {
    int code = remove_own(disk, TABLE_LEARNERS, learner, NULL, NULL);
    code = code ? code : disk_put(disk, TABLE_DELETED, &(Row){.key.learner = learner});
    return code ? code : disk_purge(disk, learner);
}

/* From this one on, as far as the last of checkpoint `until`. */
static int remove_parts(MemoryDisk *disk, RowKey first, uint64_t until) {
    Span span = disk_between(disk, TABLE_PARTS, first, (RowKey){first.learner, until, UINT64_MAX});
    return remove_rows(disk, TABLE_PARTS, span, NULL, NULL);
}

static int add_checkpoint(MemoryDisk *disk, uint64_t learner, const Write *write) {
    Row row = {{learner, 0, write->checkpoint.id}, .checkpoint = write->checkpoint};
    uint64_t id = row.checkpoint.id;
    int code = disk_find(disk, TABLE_CHECKPOINTS, row.key) ? DISK_REFUSED : DISK_OK;
    code = code ? code : remove_parts(disk, (RowKey){learner, id, row.checkpoint.parts}, id);
    row.checkpoint.bytes = row.checkpoint.state.size;
    for (Span span = disk_span(disk, TABLE_PARTS, learner, id); span.start < span.end;
         span.start++) {
        row.checkpoint.bytes += disk_row(disk, TABLE_PARTS, span.start)->part.bytes.size;
    }
    code = code ? code : disk_put(disk, TABLE_CHECKPOINTS, &row);
    code = code ? code : update_learner(disk, learner, write);
    return code || row.checkpoint.kind == CHECKPOINT_AUTO
               ? code
               : copy_samples(disk, learner, 0, row.checkpoint.id);
}

/* The journal entry after which rows are kept. */
static uint64_t history_start(const MemoryDisk *disk, uint64_t learner) {
    uint64_t seq = UINT64_MAX;
    for (Span span = disk_span(disk, TABLE_CHECKPOINTS, learner, 0); span.start < span.end;
         span.start++) {
        const CheckpointRow *row = &disk_row(disk, TABLE_CHECKPOINTS, span.start)->checkpoint;
        seq = row->kind == CHECKPOINT_HISTORY && row->seq < seq ? row->seq : seq;
    }
    return seq;
}

static int drop_checkpoint(MemoryDisk *disk, RowKey key) {
    if (!disk_find(disk, TABLE_CHECKPOINTS, key)) {
        return DISK_OK;
    }
    int code = remove_key(disk, TABLE_CHECKPOINTS, key);
    code = code ? code : remove_parts(disk, (RowKey){key.learner, key.order, 0}, key.order);
    Span old = disk_between(disk, TABLE_KEPT, (RowKey){key.learner, 0, 0},
                            (RowKey){key.learner, 0, history_start(disk, key.learner)});
    code = code ? code : remove_rows(disk, TABLE_KEPT, old, NULL, NULL);
    return code ? code : remove_kept(disk, key.learner, key.order);
}

static int trim_checkpoints(MemoryDisk *disk, uint64_t learner, const Write *write) {
    int code = DISK_OK;
    uint64_t seen = 0;
    for (Span span = disk_span(disk, TABLE_CHECKPOINTS, learner, 0);
         code == DISK_OK && span.end > span.start; span.end--) {
        const Row *row = disk_row(disk, TABLE_CHECKPOINTS, span.end - 1);
        if (row->checkpoint.kind == write->trimming.kind && ++seen > write->trimming.kept) {
            code = drop_checkpoint(disk, row->key);
        }
    }
    return code;
}

static bool is_old_base(const MemoryDisk *disk, const Row *row, const Write *write) {
    return disk_is_base(disk, row) && row->checkpoint.id != write->truncation.kept;
}

static bool is_old_entry(const MemoryDisk *disk, const Row *row, const Write *write) {
    (void)disk;
    return row->journal.seq <= write->truncation.seq;
}

static int keep_entries(MemoryDisk *disk, uint64_t learner, uint64_t up_to) {
    uint64_t after = history_start(disk, learner);
    int code = DISK_OK;
    for (Span span = disk_span(disk, TABLE_JOURNAL, learner, 0);
         code == DISK_OK && span.start < span.end; span.start++) {
        Row row = *disk_row(disk, TABLE_JOURNAL, span.start);
        row.key.order = row.journal.seq;
        if (row.journal.seq > after && row.journal.seq <= up_to) {
            code = disk_put(disk, TABLE_KEPT, &row);
        }
    }
    return code;
}

static int edit_kept(MemoryDisk *disk, uint64_t learner, const Write *write) {
    const Row *old = disk_find(disk, TABLE_KEPT, (RowKey){learner, 0, write->edit.seq});
    if (!old) {
        return DISK_OK;
    }
    Row row = *old;
    Buffer body = {0};
    buffer_add_slice(&body, row.journal.body);
    row.journal.body = buffer_slice(&body);
    row.journal.checksum = write->edit.checksum;
    int code = body.failed ? DISK_NO_MEMORY
               : row_apply_edits(write->edit.edits, body.data, body.size)
                   ? disk_put(disk, TABLE_KEPT, &row)
                   : DISK_REFUSED;
    buffer_finish(&body);
    return code;
}

static int truncate_history(MemoryDisk *disk, uint64_t learner, const Write *write) {
    Row unreadable = {.key = {learner, 0, write->truncation.unreadable}};
    int code = unreadable.key.order ? disk_put(disk, TABLE_UNREADABLE, &unreadable) : DISK_OK;
    for (Span span = disk_span(disk, TABLE_CHECKPOINTS, learner, 0);
         code == DISK_OK && span.start < span.end; span.start++) {
        const Row *row = disk_row(disk, TABLE_CHECKPOINTS, span.start);
        if (is_old_base(disk, row, write)) {
            code = remove_parts(disk, (RowKey){learner, row->key.order, 0}, row->key.order);
        }
    }
    code = code ? code : remove_own(disk, TABLE_CHECKPOINTS, learner, is_old_base, write);
    code = code ? code : keep_entries(disk, learner, write->truncation.seq);
    return code ? code : remove_own(disk, TABLE_JOURNAL, learner, is_old_entry, write);
}

static int remove_named(MemoryDisk *disk, Table table, uint64_t learner, Slice name) {
    for (Span span = disk_span(disk, table, learner, 0); span.start < span.end; span.start++) {
        if (slice_equal(disk_name_of(table, disk_row(disk, table, span.start)), name)) {
            return disk_remove(disk, table, span.start);
        }
    }
    return DISK_OK;
}

static int add_pending(MemoryDisk *disk, uint64_t learner, const PendingRow *pending) {
    Row row = {{learner, 0, last_order(disk, TABLE_PENDING, learner) + 1}, .pending = *pending};
    row.pending.place = row.key.order;
    int code = remove_named(disk, TABLE_PENDING, learner, pending->id);
    return code ? code : disk_put(disk, TABLE_PENDING, &row);
}

static int label_pending(MemoryDisk *disk, uint64_t learner, const PendingRow *pending) {
    for (Span span = disk_span(disk, TABLE_PENDING, learner, 0); span.start < span.end;
         span.start++) {
        Row row = *disk_row(disk, TABLE_PENDING, span.start);
        if (slice_equal(row.pending.id, pending->id)) {
            row.pending.body = pending->body;
            row.pending.labelled = pending->labelled;
            return disk_put(disk, TABLE_PENDING, &row);
        }
    }
    return DISK_OK;
}

static int add_reply(MemoryDisk *disk, uint64_t learner, const ReplyRow *reply) {
    uint64_t total = last_order(disk, TABLE_REPLIES, learner) + reply_row_weight(reply);
    Row row = {{learner, 0, total}, .reply = *reply};
    row.reply.place = total;
    int code = remove_named(disk, TABLE_REPLIES, learner, reply->key);
    code = code ? code : disk_put(disk, TABLE_REPLIES, &row);
    if (code != DISK_OK || total <= KEPT_REPLY_BYTES) {
        return code;
    }
    Span excess = disk_between(disk, TABLE_REPLIES, (RowKey){learner, 0, 0},
                               (RowKey){learner, 0, total - KEPT_REPLY_BYTES});
    return remove_rows(disk, TABLE_REPLIES, excess, NULL, NULL);
}

static bool is_undone(const MemoryDisk *disk, const Row *row, const Write *write) {
    (void)disk;
    return row->reply.seq > write->span.after && row->reply.seq <= write->span.up_to;
}

static bool is_thinned(const MemoryDisk *disk, const Row *row, const Write *write) {
    (void)disk;
    uint64_t ordinal = row->key.order;
    return ordinal > write->thinning.after && ordinal <= write->thinning.up_to &&
           ordinal % write->thinning.stride != 0;
}

/* A row that stays gains the sums of those since the multiple of the stride before it. */
static int fold_history(MemoryDisk *disk, uint64_t learner, const Write *write) {
    uint64_t after = write->thinning.after, stride = write->thinning.stride;
    int code = DISK_OK;
    for (Span span = disk_span(disk, TABLE_HISTORY, learner, 0);
         code == DISK_OK && span.start < span.end; span.start++) {
        Row row = *disk_row(disk, TABLE_HISTORY, span.start);
        uint64_t ordinal = row.key.order;
        if (ordinal <= after || ordinal - 1 > write->thinning.up_to ||
            is_thinned(disk, &row, write)) {
            continue;
        }
        uint64_t since = (ordinal - 1) / stride * stride;
        RowKey first = {learner, 0, (since > after ? since : after) + 1};
        Span folded = disk_between(disk, TABLE_HISTORY, first, row.key);
        for (size_t sum = 0; sum < HISTORY_SUMS; sum++) {
            double total = 0;
            for (size_t i = folded.start; i < folded.end; i++) {
                total += disk_row(disk, TABLE_HISTORY, i)->history.sums[sum];
            }
            row.history.sums[sum] = maths_clamp(total, -LARGEST_SUM, LARGEST_SUM);
        }
        code = disk_put(disk, TABLE_HISTORY, &row);
    }
    return code;
}

static int thin_samples(MemoryDisk *disk, uint64_t learner, const Write *write) {
    int code = fold_history(disk, learner, write);
    return code ? code : remove_samples(disk, learner, 0, is_thinned, write);
}

static bool is_rewound(const MemoryDisk *disk, const Row *row, const Write *write) {
    (void)disk;
    return row->key.order > write->number;
}

static int restore_samples(MemoryDisk *disk, uint64_t learner, uint64_t checkpoint) {
    int code = remove_kept(disk, learner, 0);
    return code ? code : copy_samples(disk, learner, checkpoint, 0);
}

static int add_notice(MemoryDisk *disk, uint64_t learner, const NoticeRow *notice) {
    Row row = {{learner, 0, ++disk->last_notice}, .notice = *notice};
    row.notice.id = row.key.order;
    int code = disk_put(disk, TABLE_NOTICES, &row);
    Span span = disk_span(disk, TABLE_NOTICES, learner, 0);
    return code || span.end - span.start <= KEPT_NOTICES
               ? code
               : disk_remove(disk, TABLE_NOTICES, span.start);
}

static int edit_notice(MemoryDisk *disk, uint64_t learner, const NoticeRow *notice) {
    const Row *old = disk_find(disk, TABLE_NOTICES, (RowKey){learner, 0, notice->id});
    if (!old) {
        return DISK_OK;
    }
    Row row = *old;
    row.notice.subject = notice->subject;
    row.notice.detail = notice->detail;
    return disk_put(disk, TABLE_NOTICES, &row);
}

static int add_replacement(MemoryDisk *disk, uint64_t learner, const ReplacementRow *replacement) {
    RowKey key = {learner, 0, last_order(disk, TABLE_REPLACEMENTS, learner) + 1};
    return disk_put(disk, TABLE_REPLACEMENTS, &(Row){key, .replacement = *replacement});
}

static int trim_replacements(MemoryDisk *disk, uint64_t learner, uint64_t kept) {
    uint64_t last = last_order(disk, TABLE_REPLACEMENTS, learner);
    Span excess = disk_between(disk, TABLE_REPLACEMENTS, (RowKey){learner, 0, 0},
                               (RowKey){learner, 0, last > kept ? last - kept : 0});
    return remove_rows(disk, TABLE_REPLACEMENTS, excess, NULL, NULL);
}

static bool is_later_replacement(const MemoryDisk *disk, const Row *row, const Write *write) {
    (void)disk;
    return row->replacement.step > write->number;
}

int disk_write(void *disk, uint64_t learner, const Write *write) {
    switch (write->kind) {
    case WRITE_LEARNER:
        return add_learner(disk, learner, &write->learner);
    case WRITE_STATUS:
    case WRITE_ALGORITHM:
        return update_learner(disk, learner, write);
    case WRITE_DELETE_LEARNER:
        return delete_learner(disk, learner);
    case WRITE_CHECKPOINT:
        return add_checkpoint(disk, learner, write);
    case WRITE_PART:
        return disk_put(
            disk, TABLE_PARTS,
            &(Row){{learner, write->part.checkpoint, write->part.ordinal}, .part = write->part});
    case WRITE_DROP_PARTS:
        return remove_parts(disk, (RowKey){learner, write->number + 1, 0}, UINT64_MAX);
    case WRITE_DROP_CHECKPOINT:
        return drop_checkpoint(disk, (RowKey){learner, 0, write->number});
    case WRITE_TRIM_CHECKPOINTS:
        return trim_checkpoints(disk, learner, write);
    case WRITE_EDIT_KEPT:
        return edit_kept(disk, learner, write);
    case WRITE_EDIT_NOTICE:
        return edit_notice(disk, learner, &write->notice);
    case WRITE_DROP_REPLY:
        return remove_named(disk, TABLE_REPLIES, learner, write->reply.key);
    case WRITE_SCRUB:
        return DISK_OK;
    case WRITE_TRUNCATE:
        return truncate_history(disk, learner, write);
    case WRITE_PENDING:
        return add_pending(disk, learner, &write->pending);
    case WRITE_LABEL_PENDING:
        return label_pending(disk, learner, &write->pending);
    case WRITE_DROP_PENDING:
        return remove_named(disk, TABLE_PENDING, learner, write->pending.id);
    case WRITE_REPLY:
        return add_reply(disk, learner, &write->reply);
    case WRITE_LASTING_REPLY:
        return add_reply(disk, NO_LEARNER, &write->reply);
    case WRITE_DROP_REPLIES:
        return remove_own(disk, TABLE_REPLIES, learner, is_undone, write);
    case WRITE_RESTORE:
        return disk_put(disk, TABLE_RESTORES,
                        &(Row){{learner, 0, write->restore.seq}, .restore = write->restore});
    case WRITE_TRACE:
        return disk_put(disk, TABLE_TRACES,
                        &(Row){{learner, 0, write->trace.ordinal}, .trace = write->trace});
    case WRITE_HISTORY:
        return disk_put(disk, TABLE_HISTORY,
                        &(Row){{learner, 0, write->history.ordinal}, .history = write->history});
    case WRITE_THIN_SAMPLES:
        return thin_samples(disk, learner, write);
    case WRITE_REWIND_SAMPLES:
        return remove_samples(disk, learner, 0, is_rewound, write);
    case WRITE_RESTORE_SAMPLES:
        return write->number ? restore_samples(disk, learner, write->number) : DISK_OK;
    case WRITE_NOTICE:
        return add_notice(disk, learner, &write->notice);
    case WRITE_LASTING_NOTICE:
        return add_notice(disk, NO_LEARNER, &write->notice);
    case WRITE_REPLACEMENT:
        return add_replacement(disk, learner, &write->replacement);
    case WRITE_TRIM_REPLACEMENTS:
        return trim_replacements(disk, learner, write->number);
    case WRITE_REWIND_REPLACEMENTS:
        return remove_own(disk, TABLE_REPLACEMENTS, learner, is_later_replacement, write);
    case WRITE_KIND_COUNT:
        break;
    }
    return DISK_REFUSED;
}

int disk_append(void *disk, uint64_t learner, const JournalRow *row, uint64_t step) {
    RowKey key = {learner, 0, last_order(disk, TABLE_JOURNAL, learner) + 1};
    return disk_put(disk, TABLE_JOURNAL, &(Row){key, .journal = *row, .step = step});
}

int disk_purge(MemoryDisk *disk, uint64_t learner) {
    int code = DISK_OK;
    size_t left = STEP_ROWS;
    for (Table table = 0; code == DISK_OK && left && table <= TABLE_DELETED; table++) {
        Span span = disk_between(disk, table, (RowKey){learner, 0, 0},
                                 (RowKey){learner, UINT64_MAX, UINT64_MAX});
        span.end = span.end - span.start > left ? span.start + left : span.end;
        left -= span.end - span.start;
        code = remove_rows(disk, table, span, NULL, NULL);
    }
    return code;
}

int disk_forget(MemoryDisk *disk, double before, bool *more) {
    int code = DISK_OK;
    size_t left = STEP_ROWS;
    for (Table table = TABLE_REPLIES; table <= TABLE_RESTORES; table++) {
        for (size_t i = disk_all(disk, table).end; code == DISK_OK && left && i-- > 0;) {
            const Row *row = disk_row(disk, table, i);
            if ((table == TABLE_REPLIES ? row->reply.time : row->restore.time) < before) {
                code = disk_remove(disk, table, i);
                left--;
            }
        }
    }
    *more = code != DISK_OK || left == 0;
    return code;
}

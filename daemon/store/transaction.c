#include "store/transaction.h"

#include "store/backend.h"

/* Consecutive entries of one learner share a journal row, which is far cheaper than a row each. */
typedef struct {
    const RowWriter *writer;
    void *context;
    Buffer *joined; /* the entries, once there are two */
    const Change *last;
    uint64_t entries;
} Run;

static int end_run(Run *run) {
    if (run->entries == 0) {
        return 0;
    }
    const Change *last = run->last;
    Slice body = run->entries == 1 ? last->entry : buffer_slice(run->joined);
    JournalRow row = {last->seq, run->entries, row_checksum(last->seq, body), body};
    int code = run->joined->failed
                   ? run->writer->no_memory
                   : run->writer->append(run->context, last->learner, &row, last->step);
    buffer_reset(run->joined);
    run->entries = 0;
    return code;
}

static int apply_writes(const Run *run, const Change *change) {
    int code = change->writes.failed ? run->writer->no_memory : 0;
    Codec at = change_start(change);
    for (Write write; code == 0 && change_next(&at, &write);) {
        code = run->writer->write(run->context, change->learner, &write);
        if (code == 0 && write.kind == WRITE_PART && write.part.twice) {
            write.part.checkpoint++;
            code = run->writer->write(run->context, change->learner, &write);
        }
    }
    return code == 0 && !codec_ok(&at) ? run->writer->unsound : code;
}

/* A change with writes has a row to itself, so no row straddles a checkpoint. Replies and
 * replacements may come with every few steps, and nothing depends on their entry's row. */
static bool needs_own_row(const Change *change) {
    Codec at = change_start(change);
    for (Write write; change_next(&at, &write);) {
        if (write.kind != WRITE_REPLY && write.kind != WRITE_REPLACEMENT &&
            write.kind != WRITE_TRIM_REPLACEMENTS) {
            return true;
        }
    }
    return change->entry.size > BRIEF_BYTES;
}

static int apply_change(Run *run, const Change *change) {
    bool alone = needs_own_row(change);
    int code = 0;
    if (run->entries && (alone || run->last->learner != change->learner)) {
        code = end_run(run);
    }
    code = code ? code : apply_writes(run, change);
    if (code != 0 || change->entry.size == 0) {
        return code;
    }
    if (run->entries == 1) {
        buffer_add_slice(run->joined, run->last->entry);
    }
    if (run->entries >= 1) {
        buffer_add_slice(run->joined, change->entry);
    }
    run->last = change;
    run->entries++;
    return alone ? end_run(run) : 0;
}

int transaction_write(const Change *changes, const RowWriter *writer, void *context,
                      Buffer *scratch) {
    Run run = {writer, context, .joined = scratch};
    int code = 0;
    for (const Change *change = changes; change && code == 0; change = change->next) {
        code = apply_change(&run, change);
    }
    code = code ? code : end_run(&run);
    buffer_reset(scratch);
    return code;
}

bool transaction_frees(const Change *changes) {
    while (changes && changes->frees) {
        changes = changes->next;
    }
    return !changes;
}

size_t transaction_weight(const Change *change) {
    return change->writes.size + change->entry.size + (change->heavy ? BRIEF_BYTES : 0);
}

#include "runtime/mentions.h"
#include "runtime/redaction.h"

#include "base/text.h"
#include "engine/erasing.h"
#include "engine/notices.h"
#include "engine/pending.h"
#include "runtime/recovery.h"

enum { IDS_AT_ONCE = 4096 };

typedef struct {
    uint64_t id;
    bool holds;
} Searched;

static bool id_mentions(Mentions *mentions, const PendingRow *row) {
    Example example = pending_unpack(row->body);
    mentions->named |= example.slate.size && candidate_owns(mentions->criterion->input);
    for (FieldCursor at = fields_start(&example.x); !mentions->named && fields_next(&at);) {
        mentions->named = criterion_covers(mentions->criterion, at.name);
    }
    return criterion_matches_example(mentions->criterion, &example, &mentions->elsewhere) ||
           criterion_is_in(mentions->criterion, row->id);
}

static void search_id(Mentions *mentions, const PendingRow *row) {
    if (id_mentions(mentions, row)) {
        dictionary_add(&mentions->ids, &mentions->heap, row->id);
    }
}

/* A reply has the ids of candidates as keys and as numbers, which cannot be blotted out. */
static bool must_go(const Criterion *criterion, const ReplyRow *row) {
    return criterion_is_in(criterion, row->key) ||
           (criterion_is_of_candidates(criterion) && criterion_is_in(criterion, row->body));
}

static void note_key(Mentions *mentions, const ReplyRow *row) {
    uint32_t index = dictionary_add(&mentions->keys, &mentions->heap, row->key);
    if (index != NONE && HEAP_RESERVE(&mentions->heap, mentions->key_places, (size_t)index + 1)) {
        mentions->key_places[index] = row->place;
    }
}

static bool search_reply(const ReplyRow *row, void *context) {
    Mentions *mentions = context;
    Buffer redacted = {0};
    if (must_go(mentions->criterion, row) ||
        redact_json(mentions->criterion, row->body, &redacted) || redacted.failed) {
        note_key(mentions, row);
    }
    buffer_finish(&redacted);
    return true;
}

typedef struct {
    Mentions *mentions;
    uint32_t left;
} Page;

static bool search_page(const PendingRow *row, void *context) {
    Page *page = context;
    search_id(page->mentions, row);
    page->mentions->place = row->place;
    return --page->left > 0;
}

static const Searched *find_searched(const Mentions *mentions, uint64_t id) {
    const Searched *each = (const Searched *)(const void *)mentions->checkpoints.data;
    for (size_t i = 0; i < mentions->checkpoints.size / sizeof *each; i++) {
        if (each[i].id == id) {
            return &each[i];
        }
    }
    return NULL;
}

/* The others are made anew. */
static bool is_listed(const CheckpointRow *row) {
    return row->kind != CHECKPOINT_AUTO && row->kind != CHECKPOINT_HISTORY;
}

typedef struct {
    const Mentions *mentions;
    uint64_t id;
} Unsearched;

static bool find_unsearched(const CheckpointRow *row, void *context) {
    Unsearched *next = context;
    next->id = is_listed(row) && !find_searched(next->mentions, row->id) ? row->id : 0;
    return next->id == 0;
}

/* One that cannot be read may hold anything. */
static Status search_checkpoint(Mentions *mentions, bool *done, Error *error) {
    Unsearched next = {mentions, 0};
    TRY(store_list_checkpoints(mentions->runtime->store, mentions->owner, find_unsearched, &next,
                               error));
    *done = next.id == 0;
    if (*done) {
        return STATUS_OK;
    }
    Learner *learner = NULL;
    uint64_t rows = 1;
    Status status = recovery_read_checkpoint(mentions->runtime, mentions->owner, next.id, &learner,
                                             &(CheckpointRow){0}, error);
    status = status ? status : erasing_apply(learner, mentions->criterion, &rows, error);
    learner_destroy(learner);
    TRY(status == STATUS_FULL || status == STATUS_UNAVAILABLE ? status : STATUS_OK);
    buffer_add(&mentions->checkpoints, &(Searched){next.id, rows > 0}, sizeof(Searched));
    return mentions->checkpoints.failed ? error_no_memory(error) : STATUS_OK;
}

Status mentions_search(Mentions *mentions, bool *done, Error *error) {
    Store *store = mentions->runtime->store;
    *done = false;
    if (!mentions->ids_done) {
        Page page = {mentions, IDS_AT_ONCE};
        TRY(store_scan_pending(store, mentions->owner, (PendingRange){.after = mentions->place},
                               search_page, &page, error));
        mentions->ids_done = page.left > 0;
    } else if (!mentions->replies_done) {
        TRY(store_read_replies(store, mentions->owner, slice_of(""), search_reply, mentions,
                               error));
        mentions->replies_done = true;
    } else {
        TRY(search_checkpoint(mentions, done, error));
    }
    return mentions->heap.exhausted ? error_no_memory(error) : STATUS_OK;
}

Status mentions_search_writes(Mentions *mentions, const Buffer *writes, Error *error) {
    Write write;
    for (Codec at = codec_reader(buffer_slice(writes)); change_next(&at, &write);) {
        if (write.kind == WRITE_REPLY) {
            search_reply(&write.reply, mentions);
        } else {
            search_id(mentions, &write.pending);
        }
    }
    return writes->failed || mentions->heap.exhausted ? error_no_memory(error) : STATUS_OK;
}

typedef struct {
    Mentions *mentions;
    Change *change;
    Buffer *checkpoints;
    uint64_t tainted;
    DroppedIds *dropped;
} Removal;

static bool drop_id(const PendingRow *row, void *context) {
    Removal *removal = context;
    if (id_mentions(removal->mentions, row)) {
        change_add(removal->change, &(Write){WRITE_DROP_PENDING, .pending.id = row->id});
        removal->dropped->ids++;
        removal->dropped->labels += row->labelled;
    }
    return false;
}

/* The key stays if it can, so that a retry still learns nothing twice. */
static bool redact_reply(const ReplyRow *row, void *context) {
    Removal *removal = context;
    const Criterion *criterion = removal->mentions->criterion;
    Buffer body = {0};
    if (must_go(criterion, row)) {
        change_add(removal->change, &(Write){WRITE_DROP_REPLY, .reply = *row});
    } else if (redact_json(criterion, row->body, &body)) {
        ReplyRow redacted = *row;
        redacted.body = buffer_slice(&body);
        change_add(removal->change, &(Write){WRITE_REPLY, .reply = redacted});
    }
    removal->change->writes.failed |= body.failed;
    buffer_finish(&body);
    return false;
}

static bool redact_notice(const NoticeRow *row, void *context) {
    Removal *removal = context;
    const Criterion *criterion = removal->mentions->criterion;
    Buffer detail = {0};
    bool subject = criterion_is_in(criterion, row->subject);
    if (criterion_redact(criterion, row->detail, &detail) || subject) {
        NoticeRow redacted = {.id = row->id,
                              .subject = subject ? slice_of("") : row->subject,
                              .detail = text_cut(buffer_slice(&detail), NOTICE_DETAIL_BYTES)};
        change_add(removal->change, &(Write){WRITE_EDIT_NOTICE, .notice = redacted});
    }
    removal->change->writes.failed |= detail.failed;
    buffer_finish(&detail);
    return true;
}

static bool drop_checkpoint(const CheckpointRow *row, void *context) {
    Removal *removal = context;
    const Searched *searched = find_searched(removal->mentions, row->id);
    if (searched && (searched->holds || (removal->tainted && row->seq >= removal->tainted) ||
                     criterion_is_in(removal->mentions->criterion, row->label))) {
        change_add(removal->change, &(Write){WRITE_DROP_CHECKPOINT, .number = row->id});
        buffer_add_varint(removal->checkpoints, row->id);
    }
    return true;
}

Status mentions_remove(Mentions *mentions, Call *call, uint64_t tainted, Change *change,
                       DroppedIds *dropped, Error *error) {
    Store *store = mentions->runtime->store;
    uint64_t owner = mentions->owner;
    Removal removal = {mentions, change, &call->rows, tainted, dropped};
    for (bool done = false; !done;) {
        TRY(mentions_search(mentions, &done, error));
    }
    for (uint32_t i = 0; i < mentions->ids.count; i++) {
        TRY(store_read_pending(store, owner, dictionary_word(&mentions->ids, i), drop_id, &removal,
                               error));
    }
    for (uint32_t i = 0; i < mentions->keys.count; i++) {
        TRY(store_read_reply_at(store, owner, dictionary_word(&mentions->keys, i),
                                mentions->key_places[i], redact_reply, &removal, error));
    }
    TRY(store_read_notices(store, owner, 0, redact_notice, &removal, error));
    return store_list_checkpoints(store, owner, drop_checkpoint, &removal, error);
}

void mentions_finish(Mentions *mentions) {
    heap_finish(&mentions->heap);
    buffer_finish(&mentions->checkpoints);
}

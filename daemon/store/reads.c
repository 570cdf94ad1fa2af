/* Hands each read to the backend. */
#include "store/internal.h"

static Status ask(Store *store, const Query *query, Error *error) {
    return store->backend->operations->read(store->backend, query, error);
}

static Status ask_number(Store *store, Query query, uint64_t *answer, Error *error) {
    *answer = 0;
    query.answer = answer;
    return ask(store, &query, error);
}

Membership *store_membership(Store *store) {
    return store->backend->membership;
}

Status store_read_learners(Store *store, Slice name, LearnerVisitor *visit, void *context,
                           Error *error) {
    Query query = {QUERY_LEARNERS, .key = name, .each_learner = visit, .context = context};
    return ask(store, &query, error);
}

Status store_scan_learners(Store *store, LearnerVisitor *visit, void *context, Error *error) {
    Query query = {QUERY_LEARNERS, .number = 1, .each_learner = visit, .context = context};
    return ask(store, &query, error);
}

Status store_last_learner_id(Store *store, uint64_t *id, Error *error) {
    return ask_number(store, (Query){.kind = QUERY_LAST_LEARNER_ID}, id, error);
}

Status store_read_journal(Store *store, uint64_t learner, uint64_t seq, JournalVisitor *visit,
                          void *context, Error *error) {
    Query query = {QUERY_JOURNAL, learner, seq, .each_journal_row = visit, .context = context};
    return ask(store, &query, error);
}

Status store_read_kept(Store *store, uint64_t learner, uint64_t seq, JournalVisitor *visit,
                       void *context, Error *error) {
    Query query = {QUERY_KEPT, learner, seq, .each_journal_row = visit, .context = context};
    return ask(store, &query, error);
}

Status store_find_base(Store *store, uint64_t learner, uint64_t before, uint64_t *id,
                       Error *error) {
    return ask_number(store, (Query){QUERY_BASE, learner, .number = before}, id, error);
}

Status store_read_checkpoint(Store *store, uint64_t learner, uint64_t id, CheckpointVisitor *visit,
                             void *context, Error *error) {
    Query query = {QUERY_CHECKPOINT, learner, id, .each_checkpoint = visit, .context = context};
    return ask(store, &query, error);
}

Status store_read_parts(Store *store, uint64_t learner, uint64_t checkpoint, PartVisitor *visit,
                        void *context, Error *error) {
    Query query = {QUERY_PARTS, learner, checkpoint, .each_part = visit, .context = context};
    return ask(store, &query, error);
}

Status store_list_checkpoints(Store *store, uint64_t learner, CheckpointVisitor *visit,
                              void *context, Error *error) {
    Query query = {QUERY_CHECKPOINTS, learner, .each_checkpoint = visit, .context = context};
    return ask(store, &query, error);
}

Status store_read_pending(Store *store, uint64_t learner, Slice id, PendingVisitor *visit,
                          void *context, Error *error) {
    Query query = {QUERY_PENDING, learner, .key = id, .each_pending = visit, .context = context};
    return ask(store, &query, error);
}

Status store_read_named(Store *store, uint64_t learner, const Slice *ids, size_t count,
                        PendingVisitor *visit, void *context, Error *error) {
    Backend *backend = store->backend;
    if (count > 1 && backend->operations->read_named) {
        Query query = {QUERY_PENDING, learner, .each_pending = visit, .context = context};
        return backend->operations->read_named(backend, &query, ids, count, error);
    }
    for (size_t i = 0; i < count; i++) {
        TRY(store_read_pending(store, learner, ids[i], visit, context, error));
    }
    return STATUS_OK;
}

Status store_scan_pending(Store *store, uint64_t learner, PendingRange range, PendingVisitor *visit,
                          void *context, Error *error) {
    Query query = {range.labelled ? QUERY_LABELLED_AFTER : QUERY_PENDING_AFTER, learner,
                   range.after, .each_pending = visit, .context = context};
    return ask(store, &query, error);
}

Status store_count_pending(Store *store, uint64_t learner, uint64_t *count, Error *error) {
    return ask_number(store, (Query){QUERY_PENDING_COUNT, .learner = learner}, count, error);
}

Status store_read_replies(Store *store, uint64_t learner, Slice key, ReplyVisitor *visit,
                          void *context, Error *error) {
    return store_read_reply_at(store, learner, key, 0, visit, context, error);
}

Status store_read_reply_at(Store *store, uint64_t learner, Slice key, uint64_t place,
                           ReplyVisitor *visit, void *context, Error *error) {
    Query query = {QUERY_REPLIES, learner, place, key, .each_reply = visit, .context = context};
    return ask(store, &query, error);
}

Status store_list_replies(Store *store, uint64_t learner, ReplyVisitor *visit, void *context,
                          Error *error) {
    Query query = {QUERY_REPLY_KEYS, learner, .each_reply = visit, .context = context};
    return ask(store, &query, error);
}

Status store_read_restores(Store *store, uint64_t learner, RestoreVisitor *visit, void *context,
                           Error *error) {
    Query query = {QUERY_RESTORES, learner, .each_restore = visit, .context = context};
    return ask(store, &query, error);
}

Status store_read_traces(Store *store, uint64_t learner, SampleRange range, TraceVisitor *visit,
                         void *context, Error *error) {
    Query query = {QUERY_TRACES, learner, .range = range, .each_trace = visit, .context = context};
    return ask(store, &query, error);
}

Status store_read_history(Store *store, uint64_t learner, SampleRange range, HistoryVisitor *visit,
                          void *context, Error *error) {
    Query query = {QUERY_HISTORY, learner, .range = range, .each_history = visit,
                   .context = context};
    return ask(store, &query, error);
}

Status store_read_replacements(Store *store, uint64_t learner, SampleRange range,
                               ReplacementVisitor *visit, void *context, Error *error) {
    Query query = {QUERY_REPLACEMENTS, learner, .range = range, .each_replacement = visit,
                   .context = context};
    return ask(store, &query, error);
}

Status store_read_notices(Store *store, uint64_t learner, uint64_t after, NoticeVisitor *visit,
                          void *context, Error *error) {
    Query query = {QUERY_NOTICES, learner, after, .each_notice = visit, .context = context};
    return ask(store, &query, error);
}

Status store_read_all_notices(Store *store, uint64_t after, NoticeVisitor *visit, void *context,
                              Error *error) {
    Query query = {QUERY_ALL_NOTICES, NO_LEARNER, after, .each_notice = visit, .context = context};
    return ask(store, &query, error);
}

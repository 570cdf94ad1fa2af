/* Where learners are kept. Queued changes commit in order, many to a transaction, and reads see
 * only what has been committed. Every function is safe from any thread. */
#ifndef COPPICE_STORE_STORE_H
#define COPPICE_STORE_STORE_H

#include "store/change.h"

typedef struct Store Store;

/* Nothing may be queued. */
void store_close(Store *store);

/* Queues a change; an empty one just waits its turn. Follow it with store_flush. */
void store_submit(Store *store, Change *change);

/* Sees to it that everything queued gets committed. The caller does that itself when it is quick,
 * which saves waking another thread, and with `may_block` whenever no flush is needed. */
void store_flush(Store *store, bool may_block);

/* Waits until the channel has no queued change with this mark, so that a read will see it. */
void store_settle(Store *store, const Channel *channel, uint64_t mark);

/* Whether the store takes no writes at present. One learner's failure does not count. */
bool store_failing(const Store *store);

/* While failing, tries a small write, and reports how that went. It blocks. */
Status store_probe(Store *store, Error *error);

/* Does one bounded step of housekeeping, and returns whether another should follow soon. It removes
 * the rows of deleted learners, and every ten minutes or so by `now`, the replies and restores from
 * before `forget_before`. With nothing to do it costs next to nothing; call it ten times a second.
 */
bool store_tidy(Store *store, double now, double forget_before);

/* Whether what is deleted can linger in the store until it has been scrubbed. */
bool store_needs_scrubbing(const Store *store);

typedef enum { SCRUB_DONE, SCRUB_GOES_ON, SCRUB_HELD_UP, SCRUB_FAILED } ScrubProgress;

/* Takes one step of store_tidy's work of wiping all that was deleted before the last WRITE_SCRUB.
 * *ticket is 0 at first, and then stands for that write. It blocks. */
ScrubProgress store_scrub(Store *store, uint64_t *ticket);

typedef struct {
    uint64_t commits, changes, failures;
} StoreCounts;

StoreCounts store_counts(Store *store);

/* A read calls `visit` with each row until that returns false. The row is valid only during the
 * call, in which the visitor may use the store again. A page that cannot be read gives
 * STATUS_DAMAGED. */
typedef bool LearnerVisitor(const LearnerRow *row, void *context);
typedef bool JournalVisitor(const JournalRow *row, void *context);
typedef bool CheckpointVisitor(const CheckpointRow *row, void *context);
typedef bool PartVisitor(const PartRow *row, void *context);
typedef bool PendingVisitor(const PendingRow *row, void *context);
typedef bool ReplyVisitor(const ReplyRow *row, void *context);
typedef bool RestoreVisitor(const RestoreRow *row, void *context);
typedef bool TraceVisitor(const TraceRow *row, void *context);
typedef bool HistoryVisitor(const HistoryRow *row, void *context);
typedef bool NoticeVisitor(const NoticeRow *row, void *context);
typedef bool ReplacementVisitor(const ReplacementRow *row, void *context);

/* The learner of this name, or with an empty one, all of them in bytewise order of name. */
Status store_read_learners(Store *store, Slice name, LearnerVisitor *visit, void *context,
                           Error *error);
/* All of them, in whatever order is quickest. */
Status store_scan_learners(Store *store, LearnerVisitor *visit, void *context, Error *error);
/* No row of any kind has a higher learner id than this. */
Status store_last_learner_id(Store *store, uint64_t *id, Error *error);

/* The rows that end after entry `seq`, in order. None straddles a checkpoint. */
Status store_read_journal(Store *store, uint64_t learner, uint64_t seq, JournalVisitor *visit,
                          void *context, Error *error);
/* The same of those that a truncation has kept for the sake of a history checkpoint. */
Status store_read_kept(Store *store, uint64_t learner, uint64_t seq, JournalVisitor *visit,
                       void *context, Error *error);

/* The newest automatic checkpoint whose id is below `before` and that is not passed over, or 0. */
Status store_find_base(Store *store, uint64_t learner, uint64_t before, uint64_t *id, Error *error);
Status store_read_checkpoint(Store *store, uint64_t learner, uint64_t id, CheckpointVisitor *visit,
                             void *context, Error *error);
/* By ordinal. */
Status store_read_parts(Store *store, uint64_t learner, uint64_t checkpoint, PartVisitor *visit,
                        void *context, Error *error);
/* All of them by id, without `checksum` and `state`. */
Status store_list_checkpoints(Store *store, uint64_t learner, CheckpointVisitor *visit,
                              void *context, Error *error);

/* The one with this id, or with an empty one, all of them, oldest first. */
Status store_read_pending(Store *store, uint64_t learner, Slice id, PendingVisitor *visit,
                          void *context, Error *error);
/* Each of these ids that waits, in their order, even if `visit` returns false. None is empty. */
enum { MOST_NAMED_IDS = 256 };
Status store_read_named(Store *store, uint64_t learner, const Slice *ids, size_t count,
                        PendingVisitor *visit, void *context, Error *error);
/* Oldest first. */
Status store_scan_pending(Store *store, uint64_t learner, PendingRange range, PendingVisitor *visit,
                          void *context, Error *error);
Status store_count_pending(Store *store, uint64_t learner, uint64_t *count, Error *error);

/* The one with this key, or with an empty one, all of them, oldest first. */
Status store_read_replies(Store *store, uint64_t learner, Slice key, ReplyVisitor *visit,
                          void *context, Error *error);
/* The same for a key, and far quicker if its place is in the same block of LEAST_REPLY_BYTES. */
Status store_read_reply_at(Store *store, uint64_t learner, Slice key, uint64_t place,
                           ReplyVisitor *visit, void *context, Error *error);
/* The `key` and `place` of each, oldest first. */
Status store_list_replies(Store *store, uint64_t learner, ReplyVisitor *visit, void *context,
                          Error *error);
/* Newest first. */
Status store_read_restores(Store *store, uint64_t learner, RestoreVisitor *visit, void *context,
                           Error *error);

/* By ordinal. */
Status store_read_traces(Store *store, uint64_t learner, SampleRange range, TraceVisitor *visit,
                         void *context, Error *error);
Status store_read_history(Store *store, uint64_t learner, SampleRange range, HistoryVisitor *visit,
                          void *context, Error *error);
/* Oldest first. */
Status store_read_replacements(Store *store, uint64_t learner, SampleRange range,
                               ReplacementVisitor *visit, void *context, Error *error);

/* Those with ids above `after`, by id: of one learner, or of all that exist and of NO_LEARNER. */
Status store_read_notices(Store *store, uint64_t learner, uint64_t after, NoticeVisitor *visit,
                          void *context, Error *error);
Status store_read_all_notices(Store *store, uint64_t after, NoticeVisitor *visit, void *context,
                              Error *error);

#endif

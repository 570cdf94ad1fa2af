/* All that one call writes, gathered in memory and then committed whole or not at all. */
#ifndef COPPICE_STORE_CHANGE_H
#define COPPICE_STORE_CHANGE_H

#include "base/codec.h"
#include "base/error.h"
#include "store/statements.h"

/* One learner's changes commit in order. After one fails, the store sets `failed` and fails the
 * rest too, until the owner has waited for them and cleared it. */
typedef struct {
    uint64_t learner;
    atomic_uint queued; /* the owner counts up before store_submit, and down in `done` */
    atomic_bool failed;
} Channel;

/* Stands for every mark. */
#define MARK_ALL UINT64_MAX

typedef struct Change Change;

/* A zeroed Change is empty. From store_submit until `done`, it belongs to the store. */
struct Change {
    Channel *channel;
    Buffer writes;      /* statements, run before the entry is added */
    Buffer entry;       /* for the journal; may be empty */
    uint64_t seq, step; /* of the entry */
    bool heavy;         /* may take long, whatever its size */
    uint64_t marks[2];  /* hashes of the keys and ids that it writes, for store_settle */
    /* Called on any thread, in the order of submission. `error` is NULL once it is durable. */
    void (*done)(Change *change, const Error *error);
    Change *next;
};

void change_finish(Change *change);
void change_reset(Change *change);

/* Copies the arguments. */
void change_write(Change *change, Statement statement, uint64_t learner, const Arg *args);

void change_mark(Change *change, uint64_t mark);
bool change_has_mark(const Change *change, uint64_t mark);

static inline bool change_is_empty(const Change *change) {
    return change->writes.size == 0 && change->entry.size == 0;
}

static inline bool change_failed(const Change *change) {
    return change->writes.failed || change->entry.failed;
}

/* The value of an argument whose kind is set. */
void arg_codec(Arg *arg, Codec *codec);

/* Reads the next statement from a reader over `writes`. */
Statement change_read(Codec *writes, uint64_t *learner, Arg args[ARGS_MAX + 1]);

/* Ties the bytes of a journal row or checkpoint to their place in the learner's history. */
uint32_t change_checksum(uint64_t seq, Slice bytes);

#endif

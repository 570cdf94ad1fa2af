/* The state of the PostgreSQL store, and what its files offer each other. */
#ifndef COPPICE_STORE_POSTGRES_INTERNAL_H
#define COPPICE_STORE_POSTGRES_INTERNAL_H

#include <pthread.h>

#include "store/backend.h"
#include "store/postgres/link.h"
#include "store/postgres/postgres.h"

enum { POOLED_LINKS = 6, PURGED_ROWS = 2048 /* in one step */ };

typedef struct {
    Backend backend;
    Membership membership;
    PostgresOptions options;
    double patience;

    /* For whichever thread has the store's writer. */
    Link writer;
    Buffer scratch;
    double lost_at; /* when it last found the database out of reach */
    bool purging, forgetting;
    double forget_before;

    /* Only the server that last renewed the lease is believed. Whenever the link that renews it
     * has had to connect again, the others may be dead too, and belong to an older generation. */
    Link lease;
    _Atomic uint64_t server, generation;

    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t returned;
    Link *idle;
    unsigned borrowed;
} Postgres;

static inline Postgres *postgres_of(Membership *membership) {
    return (Postgres *)(void *)((char *)membership - offsetof(Postgres, membership));
}

/* links.c. These fail at once without a lease. */

/* Connects the link anew if it must. */
Status links_ready(Postgres *postgres, Link *link, Error *error);
/* A link from the pool, ready. Each success needs a links_return on the same thread. */
Status links_borrow(Postgres *postgres, Link **link, Error *error);
void links_return(Postgres *postgres, Link *link);

/* reads.c */
Status postgres_read(Backend *backend, const Query *query, Error *error);
Status postgres_read_named(Backend *backend, const Query *query, const Slice *ids, size_t count,
                           Error *error);
Status postgres_read_slots(Membership *membership, const Epochs *epochs, LearnerVisitor *visit,
                           void *context, Error *error);
Status postgres_read_after(Membership *membership, Slice name, LearnerVisitor *visit, void *context,
                           Error *error);

/* writes.c: adds the changes to the writer's round trip. */
void writes_send(Postgres *postgres, const Change *changes);

/* commit.c */
CommitOutcome postgres_commit(Backend *backend, const Change *changes, Error *error);
Status postgres_probe(Backend *backend, Error *error);
void postgres_forget(Backend *backend, double before);
bool postgres_tidy(Backend *backend);

/* ownership.c: fills in the operations of its membership. */
void ownership_offer(Membership *membership);

/* The text of two arrays: the slots that have epochs, and those. */
typedef struct {
    Buffer slots, epochs;
} SlotArrays;

SlotArrays slot_arrays(const Epochs *epochs);
void slot_arrays_finish(SlotArrays *arrays);

#endif

#include "runtime/replies.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/hash.h"
#include "runtime/key_index.h"
#include "runtime/lineage.h"

static const double REPLY_SECONDS = 24 * 3600;

enum { LASTING_KEY_BYTES = NAME_BYTES + KEY_BYTES + 2 };

/* A wall clock that leaps ahead must not take the keys of the calls that are being retried. */
double replies_horizon(const Runtime *runtime) {
    return fmin(runtime_wall(runtime), runtime->epoch + runtime_steady(runtime)) - REPLY_SECONDS;
}

/* All names share the keys that outlive their learners. */
static Slice lasting_key(const Call *call, char room[LASTING_KEY_BYTES]) {
    snprintf(room, LASTING_KEY_BYTES, "%s %.*s", call->name, (int)call->args.key.size,
             call->args.key.data);
    return slice_of(room);
}

/* The key of a call that erases a person may well name them. No real key has a tab. */
static Slice own_key(const Call *call, char room[LASTING_KEY_BYTES]) {
    if (!(call->operation->flags & OP_HIDES_KEY)) {
        return call->args.key;
    }
    snprintf(room, LASTING_KEY_BYTES, "\t%016" PRIx64, hash_bytes(0, call->args.key));
    return slice_of(room);
}

typedef struct {
    Call *call;
    bool found;
    uint64_t seq, place;
} Search;

static bool take_reply(const ReplyRow *row, void *context) {
    Search *search = context;
    Call *call = search->call;
    search->place = row->place;
    search->found = row->time >= replies_horizon(call->runtime);
    call->replayed = search->found && row->fingerprint == call->args.fingerprint;
    if (call->replayed) {
        search->seq = row->seq;
        call->reply.status = row->status == 201 || row->status == 204 ? (int)row->status : 200;
        call->reply.media = row->lines ? MEDIA_LINES : MEDIA_JSON;
        buffer_add_slice(&call->reply.body, row->body);
    }
    return false;
}

static Status check_undone(Call *call, uint64_t seq, Error *error) {
    Buffer spans = {0};
    Status status = lineage_undone(call->tenant, call->tenant->current.seq, &spans, error);
    call->undone = lineage_holds(&spans, seq);
    buffer_finish(&spans);
    return status;
}

static void drop_index(Tenant *tenant) {
    key_index_destroy(tenant->keys);
    tenant->keys = NULL;
}

static bool index_reply(const ReplyRow *row, void *context) {
    Tenant *tenant = context;
    if (!key_index_add(tenant->keys, row->key, row->place)) {
        drop_index(tenant);
    }
    return tenant->keys;
}

/* Without one, for lack of memory or for a damaged page, each key is searched for in the store. */
static void build_index(Tenant *tenant) {
    tenant_settle(tenant);
    tenant->keys = key_index_create(&tenant->runtime->budget);
    if (tenant->keys && store_list_replies(tenant->runtime->store, tenant->current.id, index_reply,
                                           tenant, &(Error){0}) != STATUS_OK) {
        drop_index(tenant);
    }
}

bool replies_is_new(const Call *call) {
    const KeyIndex *index = call->tenant->keys;
    return index && key_index_find(index, call->args.key) == NO_PLACE;
}

static Status find(Call *call, uint64_t owner, Slice key, Error *error) {
    Tenant *tenant = call->tenant;
    Store *store = call->runtime->store;
    bool indexed = owner != NO_LEARNER && tenant->keys;
    uint64_t place = indexed ? key_index_find(tenant->keys, key) : 0;
    Search search = {.call = call, .place = NO_PLACE};
    if (place != NO_PLACE) {
        store_settle(store, &tenant->channel, hash_bytes(0, key));
        TRY(store_read_reply_at(store, owner, key, place, take_reply, &search, error));
    }
    /* Old keys have been tidied away since it was built, and each would cost a long search. */
    if (indexed && search.place / LEAST_REPLY_BYTES != place / LEAST_REPLY_BYTES) {
        drop_index(tenant);
    }
    call->key_place = search.place;
    if (search.found && !call->replayed) {
        return error_invalid(error, "key_reused",
                             "this Idempotency-Key was used for another request; use a new key for "
                             "each distinct call");
    }
    return search.seq ? check_undone(call, search.seq, error) : STATUS_OK;
}

Status replies_find(Call *call, Error *error) {
    const Summary *summary = &call->tenant->current;
    char room[LASTING_KEY_BYTES];
    call->key_place = NO_PLACE;
    if (call->operation->flags & OP_OUTLIVES) {
        TRY(find(call, NO_LEARNER, lasting_key(call, room), error));
    } else if (call->tenant->learner && !call->tenant->keys) {
        build_index(call->tenant);
    }
    /* A deletion's key is kept apart, but must not be one that the learner has had either. */
    return summary->exists && !call->replayed ? find(call, summary->id, own_key(call, room), error)
                                              : STATUS_OK;
}

void replies_keep(Call *call, uint64_t seq) {
    const Reply *reply = &call->reply;
    bool lasting = call->operation->flags & OP_OUTLIVES;
    bool whole = reply->body.size <= LARGEST_KEPT_REPLY;
    char room[LASTING_KEY_BYTES];
    ReplyRow row = {.key = lasting ? lasting_key(call, room) : own_key(call, room),
                    .time = runtime_wall(call->runtime),
                    .fingerprint = call->args.fingerprint,
                    .status = (uint32_t)reply->status,
                    .lines = whole && reply->media == MEDIA_LINES,
                    .body = buffer_slice(whole ? &reply->body : &reply->digest),
                    .seq = call->undoable ? seq : 0,
                    .place = lasting ? NO_PLACE : call->key_place};
    change_add(&call->change, &(Write){lasting ? WRITE_LASTING_REPLY : WRITE_REPLY, .reply = row});
    change_mark(&call->change, hash_bytes(0, row.key));
    call->change.writes.failed |= reply->digest.failed;
    if (!lasting && call->tenant->keys) {
        row.place = key_index_end(call->tenant->keys) + reply_row_weight(&row);
        index_reply(&row, call->tenant);
    }
}

Status replies_drop_undone(Call *call, uint64_t seq, Error *error) {
    Buffer spans = {0};
    Status status = lineage_undone(call->tenant, seq, &spans, error);
    const SeqSpan *each = (const SeqSpan *)(const void *)spans.data;
    for (size_t i = 0; i < spans.size / sizeof *each; i++) {
        change_add(&call->change,
                   &(Write){WRITE_DROP_REPLIES, .span = {each[i].after, each[i].up_to}});
    }
    buffer_finish(&spans);
    return status;
}

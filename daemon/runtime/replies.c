#include "runtime/replies.h"

#include <stdio.h>

#include "base/clock.h"
#include "base/hash.h"
#include "base/json.h"

enum { LARGEST_REPLY = 1 << 20, KEPT_BYTES = 64 << 20 };

typedef struct {
    uint64_t owner;
    Slice text;
    char room[NAME_BYTES + KEY_BYTES + 2];
} Key;

static void key_of(const Call *call, Key *key) {
    key->owner = learner_id(call->learner);
    key->text = call->args.key;
    if (call->operation->flags & OP_OUTLIVES) {
        snprintf(key->room, sizeof key->room, "%s %.*s", call->name, (int)key->text.size,
                 key->text.data);
        key->owner = 0;
        key->text = slice_of(key->room);
    }
}

static Status find(Call *call, const Key *key, Error *error) {
    Store *store = call->service->store;
    store_settle(store, &call->learner->channel, hash_bytes(0, key->text));
    Cursor row = store_read(store, READ_REPLY, key->owner,
                            ARGS(TEXT(key->text), REAL(clock_wall() - REPLY_SECONDS)));
    bool found = cursor_next(&row);
    call->replayed = found && cursor_integer(&row, 0) == call->args.fingerprint;
    if (call->replayed) {
        uint64_t status = cursor_integer(&row, 1);
        call->http_status = status == 201 || status == 204 ? (int)status : 200;
        call->media = cursor_integer(&row, 2) ? MEDIA_LINES : MEDIA_JSON;
        buffer_add_slice(&call->reply, cursor_bytes(&row, 3));
    }
    TRY(cursor_close(&row, error));
    if (found && !call->replayed) {
        return error_invalid(error, "key_reused",
                             "this Idempotency-Key was used for another request; use a new key for "
                             "each distinct call");
    }
    return STATUS_OK;
}

Status replies_find(Call *call, Error *error) {
    Key key;
    key_of(call, &key);
    TRY(find(call, &key, error));
    /* A deletion's key is kept apart, but must not be one that the learner has had either. */
    Key own = {.owner = learner_id(call->learner), .text = call->args.key};
    return key.owner != own.owner && !call->replayed ? find(call, &own, error) : STATUS_OK;
}

void replies_keep(Call *call) {
    Key key;
    key_of(call, &key);
    Buffer digest = {0};
    bool whole = call->reply.size <= LARGEST_REPLY;
    if (!whole) {
        json_open(&digest, '{');
        json_put_integer(&digest, "step", call->learner->current.step);
        json_put_integer(&digest, "count", call->args.count);
        json_put_bool(&digest, "replayed", true);
        json_close(&digest, '}');
    }
    change_write(&call->change, WRITE_REPLY, key.owner,
                 ARGS(TEXT(key.text), REAL(clock_wall()), INTEGER(call->args.fingerprint),
                      INTEGER(call->http_status), INTEGER(whole && call->media == MEDIA_LINES),
                      BLOB(buffer_slice(whole ? &call->reply : &digest))));
    change_write(&call->change, DELETE_EXCESS_REPLIES, key.owner, ARGS(INTEGER(KEPT_BYTES)));
    change_mark(&call->change, hash_bytes(0, key.text));
    call->change.writes.failed |= digest.failed;
    buffer_finish(&digest);
}

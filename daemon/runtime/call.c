#include "runtime/call.h"

void call_init(Call *call, Budget *budget) {
    *call = (Call){.budget = budget, .packed.budget = budget, .carried.budget = budget};
    call_reset(call);
}

/* An operation may have charged the buffer elsewhere. */
static void empty(Buffer *buffer, Budget *budget) {
    buffer_reset(buffer);
    buffer->budget = budget;
}

static void empty_results(Call *call) {
    empty(&call->result.answers, call->budget);
    empty(&call->result.events, call->budget);
    empty(&call->result.effects, call->budget);
    empty(&call->rows, call->budget);
    change_reset(&call->change);
    memset(call->notices, 0, sizeof call->notices);
}

static void empty_reply(Call *call) {
    empty(&call->reply.body, call->budget);
    buffer_reset(&call->reply.digest);
    call->reply.status = 200;
    call->reply.media = MEDIA_JSON;
    call->example = NONE;
    call->replayed = call->undone = call->unknown = call->unscrubbed = call->unvacuumed = false;
}

void call_rewind(Call *call) {
    empty_results(call);
    empty_reply(call);
}

void call_trim(Call *call) {
    buffer_reset(&call->packed);
    empty(&call->carried, call->budget);
    empty_results(call);
}

void call_reset(Call *call) {
    call_trim(call);
    empty_reply(call);
    call->args = (Arguments){0};
    call->error.status = STATUS_OK;
    call->retries = 0;
}

void call_finish(Call *call) {
    Buffer *buffers[] = {&call->packed,         &call->carried,       &call->rows,
                         &call->result.answers, &call->result.events, &call->result.effects,
                         &call->reply.body,     &call->reply.digest};
    for (size_t i = 0; i < COUNT_OF(buffers); i++) {
        buffer_finish(buffers[i]);
    }
    change_finish(&call->change);
}

void call_swap_names(Call *call) {
    char name[sizeof call->name];
    memcpy(name, call->name, sizeof name);
    memcpy(call->name, call->then_name, sizeof name);
    memcpy(call->then_name, name, sizeof name);
}

bool call_name_is_valid(Slice name) {
    for (size_t i = 0; i < name.size; i++) {
        char byte = name.data[i];
        bool plain = (byte >= '0' && byte <= '9') || ((byte | 0x20) >= 'a' && (byte | 0x20) <= 'z');
        if (!plain && (i == 0 || (byte != '.' && byte != '_' && byte != '-'))) {
            return false;
        }
    }
    return name.size >= 1 && name.size <= NAME_BYTES;
}

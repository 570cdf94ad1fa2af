#include "runtime/call.h"

void origin_codec(Origin *origin, Codec *codec) {
    codec_slice(codec, &origin->source);
    codec_u64(codec, &origin->checkpoint);
    codec_bool(codec, &origin->has_seed);
    codec_bool(codec, &origin->has_inputs);
    definition_codec(&origin->definition, codec);
}

void call_init(Call *call, Budget *budget) {
    *call = (Call){.packed.budget = budget, .reply.budget = budget, .carried.budget = budget};
    call_reset(call);
}

void call_reset(Call *call) {
    buffer_reset(&call->packed);
    buffer_reset(&call->reply);
    buffer_reset(&call->carried);
    change_reset(&call->change);
    call->args = (Arguments){0};
    call->error.status = STATUS_OK;
    call->example = NONE;
    call->http_status = 200;
    call->media = MEDIA_JSON;
    call->replayed = false;
    call->retries = 0;
}

void call_finish(Call *call) {
    buffer_finish(&call->packed);
    buffer_finish(&call->reply);
    buffer_finish(&call->carried);
    change_finish(&call->change);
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

void batch_add_example(Buffer *batch, Example *example, Slice *names) {
    Codec codec = codec_writer(batch);
    buffer_add_varint(batch, STATUS_OK);
    example_codec(example, names, &codec);
}

/* A batch never leaves the process, so the code can travel as a pointer. */
void batch_add_error(Buffer *batch, const Error *error) {
    buffer_add_varint(batch, error->status);
    buffer_add(batch, &error->code, sizeof error->code);
    codec_slice(&(Codec){.out = batch}, &(Slice){error->detail, strlen(error->detail)});
}

Status batch_read(BatchReader *reader, Example *example, Error *error) {
    Status status = STATUS_OK;
    CODEC_ENUM(&reader->codec, status, STATUS_COUNT);
    if (status == STATUS_OK) {
        example_codec(example, &reader->names, &reader->codec);
        return STATUS_OK;
    }
    const char *code = NULL;
    Slice detail = {0};
    codec_bytes(&reader->codec, &code, sizeof code);
    codec_slice(&reader->codec, &detail);
    return error_set(error, status, code, "%.*s", (int)detail.size, detail.data);
}

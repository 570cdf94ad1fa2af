#include "engine/batch.h"

void batch_add_example(Buffer *batch, Example *example, Slice *names) {
    buffer_add_varint(batch, STATUS_OK);
    example_codec(example, names, &(Codec){.out = batch});
}

/* The code is a string literal, so it can travel as a pointer. */
void batch_add_error(Buffer *batch, const Error *error) {
    buffer_add_varint(batch, error->status);
    buffer_add(batch, &error->code, sizeof error->code);
    codec_slice(&(Codec){.out = batch}, &(Slice){error->detail, strlen(error->detail)});
}

Status batch_read_error(Codec *codec, Error *error) {
    Status status = STATUS_OK;
    CODEC_ENUM(codec, status, STATUS_COUNT);
    if (status == STATUS_OK) {
        return STATUS_OK;
    }
    const char *code = NULL;
    Slice detail = {0};
    codec_bytes(codec, &code, sizeof code);
    codec_slice(codec, &detail);
    return error_set(error, status, code, "%.*s", (int)detail.size, detail.data);
}

Status batch_read(BatchReader *reader, Example *example, Error *error) {
    TRY(batch_read_error(&reader->codec, error));
    example_codec(example, &reader->names, &reader->codec);
    return STATUS_OK;
}

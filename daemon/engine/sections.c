#include "engine/sections.h"

#include <inttypes.h>

uint32_t sections_used(const Section *table, const void *owner) {
    uint32_t count = 0;
    for (const Section *section = table; section->tag; section++) {
        count += section->used(owner);
    }
    return count;
}

void sections_save(const Section *table, void *owner, Codec *codec) {
    buffer_add_varint(codec->out, sections_used(table, owner));
    for (const Section *section = table; section->tag; section++) {
        if (section->used(owner)) {
            Buffer bytes = {0};
            /* Its size must come first, so it is checked as a stream is, but not passed on. */
            CodecStream whole = {.part_bytes = SIZE_MAX};
            Codec part = {&bytes, .stream = codec->stream ? &whole : NULL};
            Error error;
            codec_require(codec, section->codec(owner, &part, &error) == STATUS_OK);
            codec_require(codec, codec_ok(&part));
            buffer_add_varint(codec->out, section->tag);
            codec_slice(codec, &(Slice){bytes.data, bytes.size});
            buffer_finish(&bytes);
        }
    }
}

Status sections_load(const Section *table, void *owner, Codec *codec, Error *error) {
    uint32_t count = 0;
    codec_count(codec, &count, UINT32_MAX);
    for (uint64_t last = 0, tag = 0; count; count--, last = tag) {
        Slice bytes = {0};
        codec_u64(codec, &tag);
        codec_slice(codec, &bytes);
        if (!codec_require(codec, tag > last)) {
            break;
        }
        while (table->tag && table->tag != tag) {
            table++;
        }
        if (!table->tag) {
            return error_newer(error, "a section of state tagged %" PRIu64, tag);
        }
        Codec part = codec_reader(bytes);
        TRY(table->codec(owner, &part, error));
        codec_require(codec, codec_ok(&part) && codec_left(&part) == 0);
    }
    return STATUS_OK;
}

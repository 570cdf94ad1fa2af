#include "base/codec.h"

#include <math.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__,
               "stored floats are little-endian; a big-endian port must swap them here");

void codec_read_long(Codec *codec, uint64_t *value) {
    uint64_t sum = 0;
    for (unsigned shift = 0; shift < 64 && !codec->failed && codec->at < codec->end; shift += 7) {
        unsigned char byte = (unsigned char)*codec->at++;
        sum |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80) {
            *value = sum;
            return;
        }
    }
    codec->failed = true;
    *value = 0;
}

void codec_count(Codec *codec, uint32_t *count, uint32_t most) {
    codec_u32(codec, count, most);
    if (!codec->out && !codec_require(codec, *count <= codec_left(codec))) {
        *count = 0;
    }
}

void codec_bool(Codec *codec, bool *value) {
    uint32_t wide = codec->out ? *value : 0;
    codec_u32(codec, &wide, 1);
    *value = wide;
}

static void copy_bytes(Codec *codec, void *bytes, size_t size) {
    if (size == 0) {
        return;
    }
    if (codec->out) {
        buffer_add(codec->out, bytes, size);
    } else if (codec_require(codec, size <= codec_left(codec))) {
        memcpy(bytes, codec->at, size);
        codec->at += size;
    } else {
        memset(bytes, 0, size);
    }
}

static void pass_on(Codec *codec) {
    CodecStream *stream = codec->stream;
    if (codec->out && codec->out->size >= stream->part_bytes) {
        stream->pass(stream, buffer_slice(codec->out));
        codec->out->size = 0;
    } else if (stream->passed && (size_t)(codec->at - stream->passed) >= 2 * stream->part_bytes) {
        Slice spent = {stream->passed, (size_t)(codec->at - stream->passed) - stream->part_bytes};
        stream->passed += spent.size;
        stream->pass(stream, spent);
    }
}

void codec_bytes(Codec *codec, void *bytes, size_t size) {
    if (!codec->stream) {
        copy_bytes(codec, bytes, size);
        return;
    }
    for (size_t done = 0, piece; done < size; done += piece) {
        piece = size - done < codec->stream->part_bytes ? size - done : codec->stream->part_bytes;
        copy_bytes(codec, (char *)bytes + done, piece);
        pass_on(codec);
    }
}

void codec_slice(Codec *codec, Slice *slice) {
    uint64_t size = codec->out ? slice->size : 0;
    codec_u64(codec, &size);
    if (codec->out) {
        codec_bytes(codec, (char *)slice->data, slice->size);
    } else if (codec_require(codec, size <= codec_left(codec))) {
        *slice = (Slice){codec->at, size};
        codec->at += size;
    } else {
        *slice = (Slice){"", 0};
    }
}

void codec_floats(Codec *codec, float *values, size_t count) {
    codec_bytes(codec, values, count * sizeof *values);
    for (size_t i = 0; (!codec->out || codec->stream) && i < count; i++) {
        if (!isfinite(values[i])) {
            codec->failed = true;
            values[i] = codec->out ? values[i] : 0;
        }
    }
}

void codec_doubles(Codec *codec, double *values, size_t count) {
    codec_bytes(codec, values, count * sizeof *values);
    for (size_t i = 0; (!codec->out || codec->stream) && i < count; i++) {
        if (!isfinite(values[i])) {
            codec->failed = true;
            values[i] = codec->out ? values[i] : 0;
        }
    }
}

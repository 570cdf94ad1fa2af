#include "data/slate.h"

#include "base/hash.h"

enum { NUMERIC = 1, SAME_NAMES = 2, ALL_FLAGS = 3 };

void candidate_codec(Candidate *candidate, Slice *names, Codec *codec) {
    uint32_t flags = 0;
    Fields x = {0};
    if (!codec_reading(codec)) {
        x = candidate->x;
        flags = (candidate->numeric ? NUMERIC : 0) |
                (names->size && slice_equal(x.names, *names) ? SAME_NAMES : 0);
        x.names = flags & SAME_NAMES ? (Slice){0} : x.names;
    }
    codec_u32(codec, &flags, ALL_FLAGS);
    codec_slice(codec, &candidate->id);
    fields_codec(&x, codec);
    x.names = flags & SAME_NAMES ? *names : x.names;
    *names = x.names;
    candidate->x = x;
    candidate->numeric = flags & NUMERIC;
    codec_require(codec, candidate->id.size > 0 && candidate->id.size <= LIMIT_NAME_BYTES);
}

void picks_codec(Picks *picks, const Slate *slate, Codec *codec) {
    codec_u32(codec, &picks->count, slate->slots);
    for (uint32_t i = 0; i < picks->count; i++) {
        codec_u32(codec, &picks->indexes[i], slate->count - 1);
    }
}

void rank_codec(Rank *rank, const Slate *slate, Codec *codec) {
    codec_u32(codec, &rank->index, slate->count - 1);
    codec_double(codec, &rank->chance);
}

/* All but the ranking, which takes the rest of the bytes, so that it can be cut off. */
static void slate_codec(Slate *slate, Codec *codec) {
    codec_count(codec, &slate->count, LIMIT_CANDIDATES);
    codec_slice(codec, &slate->candidates);
    codec_u32(codec, &slate->slots, slate->count < LIMIT_SLOTS ? slate->count : LIMIT_SLOTS);
    codec_bool(codec, &slate->listed);
    picks_codec(&slate->baseline, slate, codec);
    picks_codec(&slate->choices, slate, codec);
    for (uint32_t i = 0; i < slate->choices.count; i++) {
        codec_double(codec, &slate->chances[i]);
        codec_require(codec, slate->chances[i] > 0 && slate->chances[i] <= 1);
    }
    codec_require(codec, slate->slots > 0 &&
                             (slate->choices.count == 0 || slate->choices.count == slate->slots));
}

void slate_pack(Slate *slate, Buffer *out) {
    slate_codec(slate, &(Codec){.out = out});
    buffer_add_slice(out, slate->ranking);
}

bool slate_read(Slice bytes, Slate *slate) {
    Codec codec = codec_reader(bytes);
    *slate = (Slate){0};
    slate_codec(slate, &codec);
    slate->ranking = (Slice){codec.at, codec_left(&codec)};
    return codec_ok(&codec);
}

static Status refuse_unsound(Error *error) {
    return error_invalid(error, "no_candidates",
                         "the stored candidates cannot be read; DELETE the id under .../pending");
}

Status slate_unpack(Slice bytes, Heap *heap, Slate *slate, Candidate **candidates, Error *error) {
    if (!slate_read(bytes, slate)) {
        return refuse_unsound(error);
    }
    *candidates = heap_alloc(heap, slate->count, sizeof **candidates);
    if (!*candidates) {
        return error_no_memory(error);
    }
    Codec codec = codec_reader(slate->candidates);
    Slice names = {0};
    for (uint32_t i = 0; i < slate->count; i++) {
        candidate_codec(&(*candidates)[i], &names, &codec);
    }
    return codec_ok(&codec) ? STATUS_OK : refuse_unsound(error);
}

uint64_t slate_fingerprint(const Slate *slate, const Candidate *candidates) {
    uint64_t sum = slate->slots;
    for (uint32_t i = 0; i < slate->count; i++) {
        Fields x = candidates[i].x;
        x.shape = SHAPE_OBJECT; /* no x is an empty one */
        sum += hash_bytes(fields_fingerprint(&x), candidates[i].id);
    }
    for (uint32_t i = 0; i < slate->baseline.count; i++) {
        sum = hash_bytes(sum, candidates[slate->baseline.indexes[i]].id);
    }
    return sum;
}

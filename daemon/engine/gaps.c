#include "engine/gaps.h"

static const uint64_t LAST_STEP = (uint64_t)1 << 53;

/* How many gaps start before a step, which is numbered with them open or closed. */
static uint32_t count_before(const Gaps *gaps, uint64_t step, bool closed) {
    uint32_t low = 0, high = gaps->count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        const Gap *gap = &gaps->list[middle];
        if (closed ? gap->end - gap->total <= step : gap->after < step) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

uint64_t gaps_close(const Gaps *gaps, uint64_t step) {
    uint32_t count = count_before(gaps, step, false);
    if (count == 0) {
        return step;
    }
    const Gap *last = &gaps->list[count - 1];
    return (step > last->end ? step : last->end) - last->total;
}

uint64_t gaps_open(const Gaps *gaps, uint64_t step) {
    uint32_t count = count_before(gaps, step, true);
    return count ? step + gaps->list[count - 1].total : step;
}

bool gaps_add(Gaps *gaps, Heap *heap, uint64_t after, uint64_t end) {
    Gap *last = gaps->count ? &gaps->list[gaps->count - 1] : NULL;
    if (last && after <= last->end) {
        uint64_t more = end > last->end ? end - last->end : 0;
        last->end += more;
        last->total += more;
        return true;
    }
    Gap gap = {after, end, (last ? last->total : 0) + end - after};
    if (!HEAP_RESERVE(heap, gaps->list, (size_t)gaps->count + 1)) {
        return false;
    }
    gaps->list[gaps->count++] = gap;
    return true;
}

/* The gaps that end by `least` only shift what follows, so one does as well as all. */
static void merge_early(Gaps *gaps, uint64_t least) {
    uint32_t early = 0;
    while (early < gaps->count && gaps->list[early].end <= least) {
        early++;
    }
    if (early > 1) {
        Gap *kept = &gaps->list[early - 1];
        kept->after = kept->end - kept->total;
        gaps->count -= early - 1;
        memmove(gaps->list, kept, gaps->count * sizeof *kept);
    }
}

bool gaps_join(const Gaps *first, const Gaps *second, uint64_t least, Heap *heap, Gaps *both) {
    for (uint32_t i = 0, j = 0; i < first->count || j < second->count;) {
        Gap next = {.after = UINT64_MAX};
        if (j < second->count) {
            next.after = gaps_open(first, second->list[j].after);
            next.end = gaps_open(first, second->list[j].end);
        }
        if (i < first->count && first->list[i].after < next.after) {
            next = first->list[i++];
        } else {
            j++;
        }
        if (!gaps_add(both, heap, next.after, next.end)) {
            return false;
        }
    }
    merge_early(both, least);
    return true;
}

void gaps_codec(Gaps *gaps, Heap *heap, Codec *codec) {
    uint32_t count = gaps->count;
    codec_count(codec, &count, INT32_MAX);
    for (uint64_t i = 0, end = 0; i < count && codec_ok(codec); i++) {
        uint64_t kept = codec_reading(codec) ? 0 : gaps->list[i].after - end;
        uint64_t gone = codec_reading(codec) ? 0 : gaps->list[i].end - gaps->list[i].after;
        codec_u64(codec, &kept);
        codec_u64(codec, &gone);
        end += kept + gone;
        if (codec_reading(codec)) {
            codec_require(codec, (kept | gone | end) < LAST_STEP && gone > 0 &&
                                     gaps_add(gaps, heap, end - gone, end));
        }
    }
}

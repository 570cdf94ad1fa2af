#include "engine/odds.h"

#include "base/maths.h"

enum { DROPPED_BITS = 27, BIN_SHIFT = 21, FIRST_BIN = 512, LONGEST_GENERATION = 1 << 22 };

/* The bits of 2^-65, which is 64 halvings below a half. */
static const uint64_t LEAST_BITS = (uint64_t)(1023 - 65) << 52;

Odds odds_of(double probability) {
    bool high = probability >= 0.5;
    double lesser = maths_clamp(high ? 1 - probability : probability, 0, 0.5);
    uint64_t bits;
    memcpy(&bits, &lesser, sizeof bits);
    /* Above a half it rounds the other way, so that p is always rounded down. */
    Odds half = bits > LEAST_BITS ? (Odds)((bits - high - LEAST_BITS) >> DROPPED_BITS) : 0;
    return high ? ~half : half;
}

double odds_probability(Odds odds) {
    bool high = odds >> 31;
    uint64_t bits = LEAST_BITS + ((high ? (uint64_t)~odds + 1 : odds) << DROPPED_BITS);
    double lesser;
    memcpy(&lesser, &bits, sizeof lesser);
    return high ? 1 - lesser : odds ? lesser : 0;
}

uint32_t odds_bin(Odds odds) {
    uint32_t bin = odds >> BIN_SHIFT;
    return odds == 0                     ? 0
           : bin <= FIRST_BIN            ? 1
           : bin < FIRST_BIN + ODDS_BINS ? bin - FIRST_BIN
                                         : ODDS_BINS - 1;
}

double odds_edge(uint32_t bin) {
    return bin == ODDS_BINS ? 1 : odds_probability(bin <= 1 ? bin : (bin + FIRST_BIN) << BIN_SHIFT);
}

static void end_generation(OddsHistogram *histogram) {
    for (size_t page = 0; page < ODDS_PAGES; page++) {
        for (size_t i = 0; histogram->pages[page] && i < ODDS_PAGE_BINS; i++) {
            OddsBin *bin = &histogram->pages[page][i];
            *bin = (OddsBin){
                .previous = {bin->current[0], bin->current[1]},
                .older = {bin->older[0] + bin->previous[0], bin->older[1] + bin->previous[1]}};
        }
    }
    histogram->current[0] = histogram->current[1] = 0;
}

bool odds_count(OddsHistogram *histogram, Heap *heap, Odds odds, bool member) {
    uint32_t bin = odds_bin(odds), *current = histogram->current;
    OddsBin **page = &histogram->pages[bin / ODDS_PAGE_BINS];
    if (!*page && !HEAP_RESERVE(heap, *page, ODDS_PAGE_BINS)) {
        return false;
    }
    (*page)[bin % ODDS_PAGE_BINS].current[member]++;
    if (++current[member] >= LONGEST_GENERATION ||
        (current[0] >= GENERATION_MEMBERS && current[1] >= GENERATION_MEMBERS)) {
        end_generation(histogram);
    }
    return true;
}

static void bin_codec(OddsBin *bin, Codec *codec) {
    for (size_t member = 0; member < 2; member++) {
        codec_u32(codec, &bin->current[member], LONGEST_GENERATION);
        codec_u32(codec, &bin->previous[member], LONGEST_GENERATION);
        codec_u64(codec, &bin->older[member]);
        codec_require(codec, bin->older[member] < (uint64_t)1 << 42);
    }
}

void odds_codec(OddsHistogram *histogram, Heap *heap, Codec *codec) {
    codec_u32(codec, &histogram->current[0], LONGEST_GENERATION);
    codec_u32(codec, &histogram->current[1], LONGEST_GENERATION);
    for (OddsBin **page = histogram->pages; page < histogram->pages + ODDS_PAGES; page++) {
        bool used = *page;
        codec_bool(codec, &used);
        if (used && codec_require(codec, HEAP_RESERVE(heap, *page, ODDS_PAGE_BINS))) {
            for (size_t i = 0; i < ODDS_PAGE_BINS; i++) {
                bin_codec(&(*page)[i], codec);
            }
        }
    }
}

#include "engine/lateness.h"

#include "data/timestamp.h"

void lateness_time_codec(Lateness *lateness, Codec *codec) {
    codec_double(codec, &lateness->time);
    codec_require(codec, timestamp_is_instant(lateness->time));
    lateness->timed = true;
}

void label_counts_codec(LabelCounts *counts, Codec *codec) {
    codec_u64(codec, &counts->held);
    codec_u64(codec, &counts->rejected);
}

void lateness_carry_over(Lateness *restored, const Lateness *present, bool ids_wait) {
    restored->labels = present->labels;
    restored->draws = present->draws;
    if (ids_wait) {
        *restored = *present;
    }
}

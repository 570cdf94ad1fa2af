#include "engine/label_order.h"

/* Where delays are random, so many labels in a row are hardly ever in order. */
enum { ORDERLY = 8 };
/* A small batch may be sorted by chance, and a few by the time of day. But where ids expire, that
 * reports come first is to be expected. */
enum { LEAST_COHORT = 32, SORTED_COHORTS = 8, SORTED_COHORTS_EXPIRING = 2 };

static const double HORIZONS[LABEL_KINDS] = {[LABEL_USUAL] = 1000, [LABEL_REPORTED] = 20};
static const double OVERTAKEN_SHARE = 0.2;

static void count_up_to(uint32_t *count, uint32_t most) {
    *count += *count < most;
}

static void close_cohort(LabelOrder *order) {
    if (order->cohort_size == LEAST_COHORT && order->cohort_switches == 1) {
        order->sorted_cohorts = order->trailing == order->kind ? order->sorted_cohorts : 0;
        order->trailing = order->kind;
        count_up_to(&order->sorted_cohorts, SORTED_COHORTS);
    } else {
        order->sorted_cohorts = 0;
    }
    order->cohort_size = order->cohort_switches = 0;
}

void label_order_observe(LabelOrder *order, LabelKind kind, uint64_t predicted) {
    if (predicted != order->predicted[order->kind]) {
        close_cohort(order);
    } else if (kind != order->kind && order->cohort_size) {
        count_up_to(&order->cohort_switches, 2);
    }
    count_up_to(&order->cohort_size, LEAST_COHORT);

    if (kind == LABEL_USUAL) {
        bool follows = order->kind == kind && predicted >= order->predicted[kind];
        order->in_line = follows ? order->in_line : 0;
        count_up_to(&order->in_line, ORDERLY);
    }
    bool overtaken = order->in_line == ORDERLY && predicted < order->predicted[!kind];
    double share = order->overtaken[kind] + (overtaken - order->overtaken[kind]) / HORIZONS[kind];
    order->overtaken[kind] = share > 1e-9 ? share : 0;
    order->predicted[kind] = predicted;
    order->kind = kind;
}

bool label_order_is_sorted(const LabelOrder *order, bool expiring) {
    bool expected = expiring && order->trailing == LABEL_USUAL;
    return order->overtaken[LABEL_USUAL] > OVERTAKEN_SHARE ||
           order->overtaken[LABEL_REPORTED] > OVERTAKEN_SHARE ||
           order->sorted_cohorts >= (expected ? SORTED_COHORTS_EXPIRING : SORTED_COHORTS);
}

void label_order_codec(LabelOrder *order, Codec *codec) {
    CODEC_ENUM(codec, order->kind, LABEL_KINDS);
    for (int kind = 0; kind < LABEL_KINDS; kind++) {
        codec_u64(codec, &order->predicted[kind]);
        codec_double(codec, &order->overtaken[kind]);
        codec_require(codec, order->overtaken[kind] >= 0 && order->overtaken[kind] <= 1);
    }
    codec_u32(codec, &order->in_line, ORDERLY);
    codec_u32(codec, &order->cohort_size, LEAST_COHORT);
    codec_u32(codec, &order->cohort_switches, 2);
    codec_u32(codec, &order->sorted_cohorts, SORTED_COHORTS);
    CODEC_ENUM(codec, order->trailing, LABEL_KINDS);
}

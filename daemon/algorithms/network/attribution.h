/* Shares a network's output out among the inputs.
 *
 * A row is compared with a typical one: each of its numbers at the mean, and each category spread
 * over its levels by their frequency. The change in a feature's activation between the two is
 * divided among the inputs as they changed its weighted sum (the rescale rule of Shrikumar,
 * Greenside and Kundaje, 2017), and counts through the feature's outgoing weights, on which its
 * utility rests too. The linear path adds its own part. In a deep network the
 * rule is applied at each layer in turn. This is exact for any activation and depth.
 *
 * These functions overwrite the network's last forward pass, `delta` and `rate`. */
#ifndef COPPICE_ALGORITHMS_NETWORK_ATTRIBUTION_H
#define COPPICE_ALGORITHMS_NETWORK_ATTRIBUTION_H

#include "algorithms/network/network.h"

typedef struct {
    Network *network; /* the first layer, if there are more */
    Encoder *encoder;
    bool centred; /* the outputs are preferences, so only their differences count */
    double scale; /* multiplies all that is added or returned */
} Attribution;

/* `x` is the encoding of `row`. Adds each input's contribution to `by_input`, with that of rows
 * that belong to no input after the last, and returns the output for the typical row. */
double attribution_explain(const Attribution *attribution, const Row *row, const Vector *x,
                           uint32_t output, double *by_input);

/* Adds the size of each input's contribution to one row: to the likeliest class, or for numbers to
 * the output that `sample` picks in turn. */
void attribution_weigh(const Attribution *attribution, const Row *row, const Vector *x,
                       uint32_t sample, double *by_input);

/* Adds each input's mean absolute contribution over rows drawn at random from the inputs' own
 * distributions. It overwrites the encoder's vector. */
void attribution_importance(const Attribution *attribution, double *by_input);

/* One such row. It is the encoder's `spare`. */
Row attribution_draw_row(Encoder *encoder, Random *random);

/* How many rows to average over, if each costs this many of the network's rows to explain. */
uint32_t attribution_samples(const Network *network, uint64_t rows);

#endif

/* The recent distribution of a number that is usually within a few units of 0. Its bins widen
 * geometrically away from 0, so it holds heavy tails too. */
#ifndef COPPICE_ALGORITHMS_AMOUNTS_HISTOGRAM_H
#define COPPICE_ALGORITHMS_AMOUNTS_HISTOGRAM_H

#include "base/codec.h"

enum { HISTOGRAM_BINS = 128 };

/* A zeroed Histogram is empty. */
typedef struct {
    float masses[HISTOGRAM_BINS];
} Histogram;

/* Multiplies what it holds by `keep` first. */
void histogram_add(Histogram *histogram, double value, float weight, float keep);

/* It never falls as `level` rises, and is 0 while the histogram is empty. */
double histogram_quantile(const Histogram *histogram, double level);

void histogram_codec(Histogram *histogram, Codec *codec);

#endif

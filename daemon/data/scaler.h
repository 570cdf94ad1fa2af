/* Standardises one stream of numbers online. */
#ifndef COPPICE_DATA_SCALER_H
#define COPPICE_DATA_SCALER_H

#include "base/codec.h"

/* A zeroed Scaler has seen nothing. */
typedef struct {
    double count, mean, deviation;
} Scaler;

void scaler_observe(Scaler *scaler, double value);

/* Deviations from the mean, within [-limit, limit]. */
double scaler_scale(const Scaler *scaler, double value, double limit);

/* The inverse of scaler_scale; always finite. */
double scaler_unscale(const Scaler *scaler, double scaled);

void scaler_codec(Scaler *scaler, Codec *codec);

#endif

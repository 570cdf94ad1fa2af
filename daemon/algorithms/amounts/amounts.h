/* Makes a regression's predictions fit for amounts such as sales and claims.
 *
 * While no target has been negative, no prediction is, and each is multiplied by a running ratio
 * that makes their total the targets'. That restores what a model loses by capping rare large ones.
 *
 * A quantile is the prediction plus the row's expected error times a quantile of the recent errors,
 * each divided by its own expected size: normalised conformal prediction (Papadopoulos et al.,
 * 2008), over a window that forgets, so that coverage holds through change. */
#ifndef COPPICE_ALGORITHMS_AMOUNTS_AMOUNTS_H
#define COPPICE_ALGORITHMS_AMOUNTS_AMOUNTS_H

#include "algorithms/amounts/error_scale.h"
#include "algorithms/amounts/histogram.h"

/* One output. */
typedef struct {
    bool negative;            /* some target has been */
    double count;             /* of the errors seen, up to a limit */
    double actual, predicted; /* recent totals, the second before the ratio */
    double usual_error;       /* its recent mean size */
    double unrest;            /* the latest errors' mean size beside what was expected */
    Histogram errors;

    /* From the last amounts_adjust. */
    double given, ratio, prediction;
    double standardised;
} Amount;

/* A zeroed Amounts is ready. */
typedef struct {
    Amount *outputs;
    uint32_t count;
    ErrorScale scale;
} Amounts;

bool amounts_grow(Amounts *amounts, Heap *heap, uint32_t outputs);

/* Returns what to predict where the model gives `standardised`, on the scale of `target`. Without
 * `mean`, it leaves the ratio out. */
double amounts_adjust(Amounts *amounts, uint32_t output, const Scaler *target, double standardised,
                      bool mean);

/* These two follow amounts_adjust for every output. `x` is the row's vector. */
void amounts_quantiles(const Amounts *amounts, const Vector *x, const double *levels,
                       uint32_t count, double *out);
bool amounts_learn(Amounts *amounts, Heap *heap, const Vector *x, const double *targets,
                   double weight);

/* For every target, even one that is not learned. */
void amounts_note_signs(Amounts *amounts, const double *targets);

/* Multiplies the evidence so far by `keep`, after the world has changed. */
void amounts_fade(Amounts *amounts, double keep);

/* Fades by half, except where amounts are rare. Those look like drift again and again, and their
 * totals take thousands of examples to show. */
void amounts_heed_drift(Amounts *amounts, const Scaler *targets);

void amounts_codec(Amounts *amounts, Heap *heap, Codec *codec);

#endif

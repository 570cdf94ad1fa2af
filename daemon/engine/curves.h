/* What the kept probabilities say of one class against the rest: how well they rank it, what each
 * threshold would catch, and whether they mean what they say. */
#ifndef COPPICE_ENGINE_CURVES_H
#define COPPICE_ENGINE_CURVES_H

#include "engine/probabilities.h"

/* How far back a report reaches: the window; that and as many generations as it takes to have
 * GENERATION_MEMBERS of the class, if two do; or all the way. */
typedef enum { REACH_RECENT, REACH_EXTENDED, REACH_ALL, REACH_COUNT } Reach;

/* The examples whose probabilities are from `low` to below `high`. */
typedef struct {
    double low, high;
    double count, members;
    double predicted; /* the sum of the probabilities */
} Band;

typedef struct {
    Band bands[ODDS_BINS]; /* ascending, and none empty */
    uint32_t band_count;
    double count, members;
    double auc, average_precision; /* NaN where there is none */
} Curve;

/* REACH_RECENT, unless the window has too few of the class to draw a curve from. */
Reach curves_usual_reach(const Probabilities *kept, uint32_t label);

/* The curve has no bands beyond the window of a class that lacks a histogram. False when memory
 * runs out. */
bool curves_draw(const Probabilities *kept, uint32_t label, Reach reach, Curve *curve);

/* Joins the bands into at most 21, each with a tenth of the examples or of the predicted members.
 * So the few examples that a rare class is predicted for are not lost among the rest. */
void curves_coarsen(Curve *curve);

/* Over the window or over all: the mean squared error of the probabilities, summed over the
 * classes. With two classes it is that of either one. */
double curves_brier(const Probabilities *kept, bool all);

#endif

#include "algorithms/adaptive/mixer.h"

#include <math.h>

#include "base/maths.h"

enum { MOST = MIXER_MOST_TERMS };

static const double MOST_NOISIER = 4;

static size_t triangle(size_t rows) {
    return rows * (rows + 1) / 2;
}

bool mixer_init(Mixer *mixer, Heap *heap, uint32_t count, MixerPace pace) {
    *mixer = (Mixer){pace, .count = count};
    return HEAP_RESERVE(heap, mixer->terms, count) &&
           HEAP_RESERVE(heap, mixer->curvature, triangle(count));
}

void mixer_add(const Mixer *mixer, uint32_t outputs, float *out) {
    for (const MixerTerm *term = mixer->terms; term < mixer->terms + mixer->count; term++) {
        for (uint32_t o = 0; term->opinion && o < outputs; o++) {
            out[o] += (float)term->weight * term->opinion[o];
        }
    }
}

/* Gauss-Jordan. The matrix is positive definite, so it needs no pivoting. */
static void solve(double system[MOST][MOST + 1], int size, double *solution) {
    double inverse[MOST];
    for (int i = 0; i < size; i++) {
        inverse[i] = 1 / maths_clamp(system[i][i], 1e-3, INFINITY);
        for (int row = 0; row < size; row++) {
            double factor = row == i ? 0 : system[row][i] * inverse[i];
            for (int column = i + 1; column <= size; column++) {
                system[row][column] -= factor * system[i][column];
            }
        }
    }
    for (int i = 0; i < size; i++) {
        solution[i] = system[i][size] * inverse[i];
    }
}

/* Holds at 0 each weight that the step would take below it, and solves again for the others. */
static void solve_positive(double system[MOST][MOST + 1], int size, MixerTerm *const *terms,
                           double *step) {
    bool held[MOST] = {0};
    for (bool again = true; again;) {
        double reduced[MOST][MOST + 1];
        for (int i = 0; i < size; i++) {
            for (int j = 0; j < size; j++) {
                reduced[i][j] = held[i] ? i == j : system[i][j];
            }
            reduced[i][size] = held[i] ? terms[i]->weight : system[i][size];
        }
        solve(reduced, size, step);
        again = false;
        for (int i = 0; i < size; i++) {
            if (!held[i] && step[i] > terms[i]->weight) {
                held[i] = again = true;
            }
        }
    }
}

static double sum_products(const double *factors, const float *first, const float *second,
                           uint32_t outputs) {
    double sum = 0;
    for (uint32_t o = 0; o < outputs; o++) {
        sum += factors[o] * first[o] * (second ? second[o] : 1);
    }
    return sum;
}

void mixer_learn(Mixer *mixer, uint32_t outputs, const double *error, const double *curvature,
                 bool softmax, double weight) {
    double decay = mixer->pace.decay, prior = mixer->pace.prior;
    MixerTerm *terms[MOST];
    int size = 0;
    for (MixerTerm *term = mixer->terms; term < mixer->terms + mixer->count; term++) {
        if (term->opinion) {
            terms[size++] = term;
        }
    }
    double gradient[MOST], mean[MOST], system[MOST][MOST + 1], step[MOST];
    for (int i = 0; i < size; i++) {
        gradient[i] = sum_products(error, terms[i]->opinion, NULL, outputs);
        mean[i] = sum_products(curvature, terms[i]->opinion, NULL, outputs);
        double *kept = mixer->curvature + triangle(terms[i] - mixer->terms);
        for (int j = 0; j <= i; j++) {
            double now = sum_products(curvature, terms[i]->opinion, terms[j]->opinion, outputs);
            /* A confident mistake has a steep gradient and almost no curvature; counting the
             * gradient's square too keeps its step short. */
            now = softmax ? (now - mean[i] * mean[j] + gradient[i] * gradient[j]) / 2 : now;
            double *entry = &kept[terms[j] - mixer->terms];
            double sum = maths_clamp(decay * *entry + weight * now, -1e60, 1e60);
            system[i][j] = system[j][i] = *entry = fabs(sum) < 1e-30 ? 0 : sum;
        }
        system[i][i] += prior;
        system[i][size] =
            weight * gradient[i] + (1 - decay) * prior * (terms[i]->weight - terms[i]->start);
    }
    if (mixer->pace.positive) {
        solve_positive(system, size, terms, step);
    } else {
        solve(system, size, step);
    }
    for (int i = 0; i < size; i++) {
        double moved =
            maths_clamp(terms[i]->weight - step[i], -MIXER_MOST_WEIGHT, MIXER_MOST_WEIGHT);
        terms[i]->weight = fabs(moved) < 1e-9 ? 0 : moved;
    }
}

void mixer_heed_noise(Mixer *mixer, double precision) {
    if (!mixer->pace.heeds_noise) {
        return;
    }
    double decay = mixer->pace.decay;
    mixer->precision = decay * mixer->precision + (1 - decay) * precision;
    double keep = MOST_NOISIER * precision / mixer->precision;
    for (size_t i = 0; keep < 1 && i < triangle(mixer->count); i++) {
        mixer->curvature[i] *= keep;
    }
    mixer->precision *= fmin(keep, 1);
}

void mixer_codec(Mixer *mixer, Codec *codec) {
    for (MixerTerm *term = mixer->terms; term < mixer->terms + mixer->count; term++) {
        codec_double(codec, &term->weight);
        codec_require(codec, fabs(term->weight) <= MIXER_MOST_WEIGHT);
    }
    codec_doubles(codec, mixer->curvature, triangle(mixer->count));
    if (mixer->pace.heeds_noise) {
        codec_double(codec, &mixer->precision);
    }
}

#include "algorithms/adaptive/mixer.h"

#include <math.h>

#include "base/maths.h"

enum { N = MIXER_OPINIONS };

static const double MIX_DECAY = 0.9985, PRIOR = 5, MOST_WEIGHT = 8;

void mixer_init(Mixer *mixer, double start) {
    *mixer = (Mixer){.start = start};
    for (int i = 0; i < N; i++) {
        mixer->weights[i] = start;
    }
}

void mixer_add(const Mixer *mixer, uint32_t outputs, float *out) {
    for (int i = 0; i < N; i++) {
        for (uint32_t o = 0; o < outputs; o++) {
            out[o] += (float)mixer->weights[i] * mixer->opinions[i][o];
        }
    }
}

/* Gauss-Jordan. The matrix is positive definite, so it needs no pivoting. */
static void solve(double system[N][N + 1], double *solution) {
    double inverse[N];
    for (int i = 0; i < N; i++) {
        inverse[i] = 1 / maths_clamp(system[i][i], 1e-3, INFINITY);
        for (int row = 0; row < N; row++) {
            double factor = row == i ? 0 : system[row][i] * inverse[i];
            for (int column = i + 1; column <= N; column++) {
                system[row][column] -= factor * system[i][column];
            }
        }
    }
    for (int i = 0; i < N; i++) {
        solution[i] = system[i][N] * inverse[i];
    }
}

void mixer_learn(Mixer *mixer, uint32_t outputs, const double *error, const double *bend,
                 bool softmax, double weight) {
    double gradient[N] = {0}, mean[N] = {0}, products[N][N] = {{0}};
    for (uint32_t o = 0; o < outputs; o++) {
        for (int i = 0; i < N; i++) {
            double opinion = mixer->opinions[i][o];
            gradient[i] += error[o] * opinion;
            mean[i] += bend[o] * opinion;
            for (int j = 0; j <= i; j++) {
                products[i][j] += bend[o] * opinion * mixer->opinions[j][o];
            }
        }
    }
    double system[N][N + 1], step[N];
    for (int i = 0; i < N; i++) {
        for (int j = 0; j <= i; j++) {
            /* A confident mistake has a steep gradient and almost no curvature; counting the
             * gradient's square too keeps its step short. */
            double now = softmax
                             ? (products[i][j] - mean[i] * mean[j] + gradient[i] * gradient[j]) / 2
                             : products[i][j];
            double sum =
                maths_clamp(MIX_DECAY * mixer->curvature[i][j] + weight * now, -1e60, 1e60);
            system[i][j] = system[j][i] = mixer->curvature[i][j] = fabs(sum) < 1e-30 ? 0 : sum;
        }
        system[i][i] += PRIOR;
        system[i][N] =
            weight * gradient[i] + (1 - MIX_DECAY) * PRIOR * (mixer->weights[i] - mixer->start);
    }
    solve(system, step);
    for (int i = 0; i < N; i++) {
        double moved = maths_clamp(mixer->weights[i] - step[i], -MOST_WEIGHT, MOST_WEIGHT);
        mixer->weights[i] = fabs(moved) < 1e-9 ? 0 : moved;
    }
}

void mixer_codec(Mixer *mixer, Codec *codec) {
    codec_doubles(codec, mixer->weights, N);
    for (int i = 0; i < N; i++) {
        codec_doubles(codec, mixer->curvature[i], (size_t)i + 1);
        codec_require(codec, fabs(mixer->weights[i]) <= MOST_WEIGHT);
    }
}

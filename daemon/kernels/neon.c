/* The vector kernels on arm64, four lanes at a time. Every such CPU has NEON. */
#include "kernels/kernels.h"

#ifdef __aarch64__
#include <arm_neon.h>

#define TIER kernels_neon
#define TIER_NAME "neon"

typedef float32x4_t Vec;
enum { LANES = 4 };

#define load vld1q_f32
#define store vst1q_f32
#define all vdupq_n_f32
#define root vsqrtq_f32
#define size_of vabsq_f32

static inline Vec if_less(Vec a, Vec b, Vec yes, Vec no) {
    return vbslq_f32(vcltq_f32(a, b), yes, no);
}

/* NEON's own minimum and maximum differ from the reference on a NaN, and on zeros of two signs. */
static inline Vec least(Vec a, Vec b) {
    return if_less(a, b, a, b);
}

static inline Vec most(Vec a, Vec b) {
    return if_less(b, a, a, b);
}

static inline float fold(const Vec *parts) {
    Vec half = parts[0] + parts[1];
    return (half[0] + half[2]) + (half[1] + half[3]);
}

#include "kernels/vector.h"
#endif

/* The vector kernels on x86-64, eight lanes at a time. */
#include <immintrin.h>

#define TIER kernels_avx2
#define TIER_NAME "avx2"

typedef __m256 Vec;
enum { LANES = 8 };

#define load _mm256_loadu_ps
#define store _mm256_storeu_ps
#define all _mm256_set1_ps
#define least _mm256_min_ps
#define most _mm256_max_ps
#define root _mm256_sqrt_ps

static inline Vec size_of(Vec x) {
    return _mm256_andnot_ps(all(-0.0f), x);
}

static inline Vec if_less(Vec a, Vec b, Vec yes, Vec no) {
    return _mm256_blendv_ps(no, yes, _mm256_cmp_ps(a, b, _CMP_LT_OQ));
}

static inline float fold(const Vec *parts) {
    __m128 half = _mm256_castps256_ps128(*parts) + _mm256_extractf128_ps(*parts, 1);
    half += _mm_movehl_ps(half, half);
    return half[0] + half[1];
}

#include "kernels/vector.h"

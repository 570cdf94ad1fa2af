/* The numbers that all tiers share. */
#ifndef COPPICE_KERNELS_CONSTANTS_H
#define COPPICE_KERNELS_CONSTANTS_H

#define FIRST_DECAY 0.9f
#define SECOND_DECAY 0.999f
/* Added to the second moment at each step. It settles at 1e-16, which puts the usual epsilon of
 * 1e-8 under the root, and keeps the moment from decaying into denormals. */
#define SECOND_FLOOR 1e-19f
/* Adding and then subtracting this turns anything under about 1e-20 into zero. */
#define FLUSH 1e-12f

#define LEAST_SHARE 0.001f
#define MOMENT_FLOOR 1e-16f

#define LEAK 0.01f
#define SWISH_SLOPE (1.0f / 3)

#define EXP_LIMIT 60.0f
#define EXP_LOG2E 1.44269504f
/* Adding this rounds to an integer, and leaves that integer in the low bits. */
#define EXP_ROUNDER 12582912.0f
#define EXP_LN2_HIGH 0.693359375f
#define EXP_LN2_LOW (-2.12194440e-4f)
#define EXP_C2 (1.0f / 2)
#define EXP_C3 (1.0f / 6)
#define EXP_C4 (1.0f / 24)
#define EXP_C5 (1.0f / 120)
#define EXP_C6 (1.0f / 720)

#endif

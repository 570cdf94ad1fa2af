/* Compares a tier with the portable one. It needs no test library, so it runs under emulation too.
 */
#ifndef COPPICE_TESTS_TIERS_H
#define COPPICE_TESTS_TIERS_H

#include "kernels/kernels.h"

/* Each kernel, with each activation. */
enum { TIER_CALLS = 10 + 2 * ACTIVATION_COUNT };

/* Tries one of those on awkward values of many widths. NULL if every bit agrees. */
const char *tier_fault(const Kernels *tier, int which);

#endif

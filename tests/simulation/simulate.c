/* simulate FIRST COUNT runs that many seeds; simulate SEED tells the story of one. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "simulation/simulation.h"

int main(int argc, char **argv) {
    static const char *const FAULTS[FAULT_KIND_COUNT] = {"refused commits",
                                                         "unknown commits that were kept",
                                                         "unknown commits that were lost",
                                                         "failed reads",
                                                         "crashes",
                                                         "unloads",
                                                         "calls short of memory",
                                                         "clock leaps"};
    static const char *const SIGHTS[SIGHT_COUNT] = {"quantiles",
                                                    "totals",
                                                    "words",
                                                    "tags",
                                                    "explained terms",
                                                    "warnings",
                                                    "trees",
                                                    "restores",
                                                    "replacements",
                                                    "held labels",
                                                    "refused leaps",
                                                    "comparisons",
                                                    "promotions",
                                                    "challengers taught from history",
                                                    "exact forgetting",
                                                    "inexact forgetting",
                                                    "steps beyond the history",
                                                    "slots",
                                                    "rewards kept in order",
                                                    "challengers of a choice",
                                                    "evaluations"};
    if (argc != 2 && argc != 3) {
        fputs("Usage: simulate FIRST COUNT, or simulate SEED\n", stderr);
        return 2;
    }
    uint64_t first = strtoull(argv[1], NULL, 10),
             count = argc == 3 ? strtoull(argv[2], NULL, 10) : 1;
    Totals totals = {0};
    setlinebuf(stdout);
    for (uint64_t seed = first; seed < first + count; seed++) {
        if (!simulation_run(seed, argc == 2, &totals)) {
            return 1;
        }
    }
    printf("%" PRIu64 " seeds from %" PRIu64 " held: %" PRIu64 " calls, %" PRIu64
           " repeats (%" PRIu64 " of undone calls), %" PRIu64 " expiries",
           count, first, totals.calls, totals.repeats, totals.undone, totals.expired);
    for (Fault fault = 0; fault < FAULT_KIND_COUNT; fault++) {
        printf(", %" PRIu64 " %s", totals.faults[fault], FAULTS[fault]);
    }
    for (Sight sight = 0; sight < SIGHT_COUNT; sight++) {
        printf("%s %" PRIu64 " with %s", sight ? "," : "; replies:", totals.sights[sight],
               SIGHTS[sight]);
    }
    putchar('\n');
    return 0;
}

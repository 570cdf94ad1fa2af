/* Gives the facets of one side their rows in a network. There are few rows, so only a facet that
 * has come back gets one, and keeps it until it has long been away. */
#ifndef COPPICE_ALGORITHMS_BANDIT_ROSTER_H
#define COPPICE_ALGORITHMS_BANDIT_ROSTER_H

#include "algorithms/bandit/crosses.h"

/* The most rows in one vector. */
enum { ROSTER_WIDEST = 512 };

typedef struct {
    uint64_t key;
    uint64_t since, last; /* the lessons at which its facet took it, and last had it */
    Source source;        /* 0 if it is free */
} Member;

/* Zeroed, it is ready. Row 0 is the constant's. */
typedef struct {
    Member *members;
    uint32_t count, hand;
} Roster;

/* Starts the weights of a row again, as it is now a new facet's. */
typedef bool RowStarter(void *owner, uint32_t row);

/* Gives rows to the facets that deserve them, and notes that the others were used. It calls `start`
 * for each row that it gives. Both are false when memory runs out. */
bool roster_enrol(Roster *roster, const Facets *facets, const Crosses *crosses, RowStarter *start,
                  void *owner);

/* Fills `vector`, which has room for as many as the roster has rows or ROSTER_WIDEST. */
void roster_encode(const Roster *roster, const Facets *facets, const Crosses *crosses, double scale,
                   Vector *vector);

void roster_forget(Roster *roster, uint32_t input);
void roster_codec(Roster *roster, const Crosses *crosses, Codec *codec);

#endif

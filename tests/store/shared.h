/* A fixture's PostgreSQL, on the server of scripts/with-postgres. All its learners are in slot 0.
 */
#ifndef COPPICE_TESTS_STORE_SHARED_H
#define COPPICE_TESTS_STORE_SHARED_H

#include "store/fixture.h"
#include "store/membership.h"

/* Makes a schema for it alone. */
void shared_prepare(Fixture *fixture);
/* Joins, and claims. */
Status shared_open(Fixture *fixture, Error *error);
void shared_leave(Fixture *fixture);

/* Takes slot 0 if it can, and sets the fixture's epoch. */
void shared_claim(Fixture *fixture);

/* It must succeed. */
void shared_sql(const Fixture *fixture, const char *sql);

#endif

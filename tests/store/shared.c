#include "store/shared.h"

#include <check.h>
#include <libpq-fe.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "store/postgres/postgres.h"

void shared_sql(const Fixture *fixture, const char *sql) {
    PGconn *connection = PQconnectdb(fixture->uri);
    PGresult *result = PQexec(connection, sql);
    ck_assert_msg(PQresultStatus(result) == PGRES_COMMAND_OK, "%s", PQerrorMessage(connection));
    PQclear(result);
    PQfinish(connection);
}

void shared_prepare(Fixture *fixture) {
    static unsigned made;
    const char *server = getenv("COPPICE_TEST_POSTGRES");
    ck_assert_msg(server, "run this under scripts/with-postgres");
    char schema[32], sql[64];
    snprintf(schema, sizeof schema, "test_%d_%u", getpid(), made++);
    snprintf(fixture->uri, sizeof fixture->uri, "%s&options=-csearch_path%%3D%s", server, schema);
    snprintf(sql, sizeof sql, "CREATE SCHEMA %s", schema);
    shared_sql(fixture, sql);
    fixture->url = "http://a";
}

void shared_claim(Fixture *fixture) {
    Membership *membership = store_membership(fixture->store);
    Epochs epochs = {.of[0] = 1};
    Error error;
    ck_assert_msg(!membership->claim(membership, membership->node, 1, &epochs, &error), "%s",
                  error.detail);
    fixture->epoch = epochs.of[0];
}

Status shared_open(Fixture *fixture, Error *error) {
    PostgresOptions options = {fixture->uri, fixture->url, .lease = 3600};
    TRY(store_open_postgres(&options, &fixture->store, error));
    Membership *membership = store_membership(fixture->store);
    TRY(membership->renew(membership, false, error));
    shared_claim(fixture);
    return STATUS_OK;
}

void shared_leave(Fixture *fixture) {
    Membership *membership = store_membership(fixture->store);
    membership->leave(membership, &(Error){0});
}

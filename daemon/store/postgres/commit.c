/* The writer's transactions. Each is one round trip, so none is ever left open between two. */
#include "store/postgres/internal.h"

/* For so long after the database was out of reach, the writer does not try again. Each try may take
 * seconds, and every queued call would wait for its own. */
static const double RESPITE = 0.25;

/* A heavy change may delete or copy many rows, of which the server says nothing meanwhile. */
static const double HEAVY_PATIENCE = 3;

static Status ready(Postgres *postgres, Error *error) {
    if (membership_now() < postgres->lost_at + RESPITE) {
        return error_cut_off(error);
    }
    if (links_ready(postgres, &postgres->writer, error) != STATUS_OK) {
        postgres->lost_at = membership_tenure(&postgres->membership) ? membership_now() : 0;
        return error->status;
    }
    postgres->writer.patience = postgres->patience;
    return STATUS_OK;
}

static CommitOutcome conclude(Postgres *postgres, PGresult **rows, Error *error) {
    CommitOutcome outcome = link_commit(&postgres->writer, rows, error);
    if (outcome == COMMIT_UNKNOWN) {
        postgres->lost_at = membership_now();
    }
    return outcome;
}

/* A slot that came with two epochs is listed twice, and the fence then fails. */
static void send_fence(Postgres *postgres, const Change *changes) {
    Epochs listed = {0};
    SlotArrays arrays = {0};
    for (const Change *change = changes; change; change = change->next) {
        if (listed.of[change->slot] != change->epoch + 1) {
            listed.of[change->slot] = change->epoch + 1;
            array_add(&arrays.slots, change->slot);
            array_add(&arrays.epochs, change->epoch);
        }
        if (change->heavy) {
            postgres->writer.patience = HEAVY_PATIENCE * postgres->patience;
        }
    }
    link_send(
        &postgres->writer, "SELECT coppice_fence($1, $2::int[], $3::bigint[])",
        ARGS(INTEGER(postgres->membership.node), ARRAY(&arrays.slots), ARRAY(&arrays.epochs)));
    if (arrays.slots.failed || arrays.epochs.failed) {
        Error error;
        (void)error_no_memory(&error);
        link_abort(&postgres->writer, &error);
    }
    slot_arrays_finish(&arrays);
}

CommitOutcome postgres_commit(Backend *backend, const Change *changes, Error *error) {
    Postgres *postgres = (Postgres *)backend;
    if (ready(postgres, error) != STATUS_OK) {
        return COMMIT_REFUSED;
    }
    send_fence(postgres, changes);
    writes_send(postgres, changes);
    return conclude(postgres, NULL, error);
}

static Status enter(Postgres *postgres, Error *error) {
    TRY(ready(postgres, error));
    link_send(&postgres->writer, "SELECT coppice_enter($1)",
              ARGS(INTEGER(postgres->membership.node)));
    return STATUS_OK;
}

Status postgres_probe(Backend *backend, Error *error) {
    Postgres *postgres = (Postgres *)backend;
    TRY(enter(postgres, error));
    const Arg *node = ARGS(INTEGER(postgres->membership.node));
    link_send(&postgres->writer, "INSERT INTO purges VALUES (-1, $1)", node);
    link_send(&postgres->writer, "DELETE FROM purges WHERE learner = -1 AND checkpoint = $1", node);
    return conclude(postgres, NULL, error) == COMMIT_DONE ? STATUS_OK : error->status;
}

/* A node that died may have left purges too. */
void postgres_forget(Backend *backend, double before) {
    Postgres *postgres = (Postgres *)backend;
    postgres->forget_before = before;
    postgres->forgetting = postgres->purging = backend->untidy = true;
}

/* Every node's keys are at stake, so a clock that is ahead of the server's is not believed. */
#define HORIZON "$2 - greatest($3 - extract(epoch FROM now())::float8, 0)"
#define FORGET(table)                                                                              \
    "(DELETE FROM " table " WHERE ctid = ANY (ARRAY(SELECT ctid FROM " table                       \
    " WHERE time < " HORIZON " LIMIT $1 FOR UPDATE SKIP LOCKED)) RETURNING 1)"

/* Any node may tidy, and none waits for another. Each query gives a row if it found work. */
bool postgres_tidy(Backend *backend) {
    Postgres *postgres = (Postgres *)backend;
    Error error;
    PGresult *rows = NULL;
    if (enter(postgres, &error) != STATUS_OK) {
        return false;
    }
    bool *work = postgres->purging ? &postgres->purging : &postgres->forgetting;
    link_send(&postgres->writer,
              postgres->purging ? "SELECT coppice_purge(learner, checkpoint, $1) FROM"
                                  " (SELECT * FROM purges LIMIT 1 FOR UPDATE SKIP LOCKED) AS next"
                                : "WITH keys AS " FORGET("replies") ", undone AS " FORGET(
                                      "restores") " SELECT * FROM keys UNION SELECT * FROM undone",
              ARGS(INTEGER(PURGED_ROWS), REAL(postgres->forget_before),
                   REAL(clock_read(CLOCK_REALTIME))));
    if (conclude(postgres, &rows, &error) != COMMIT_DONE) {
        return false;
    }
    *work = PQntuples(rows) > 0;
    PQclear(rows);
    backend->untidy = postgres->purging || postgres->forgetting;
    return true;
}

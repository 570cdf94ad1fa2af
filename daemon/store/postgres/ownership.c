/* The node's lease and its slots. schema/postgres/002-ownership.sql has the other half. */
#include "base/maths.h"
#include "store/postgres/internal.h"

/* The node stops answering this much of a lease after it asked, and the database gives all of one
 * from when it was asked. The rest allows for clocks that run at different rates. */
static const double TRUSTED_SHARE = 0.95;

static const double LEAST_PATIENCE = 1, MOST_PATIENCE = 10;

static Status ready_lease_link(Postgres *postgres, Error *error) {
    if (link_is_sound(&postgres->lease)) {
        return STATUS_OK;
    }
    link_close(&postgres->lease);
    postgres->generation++;
    return link_open(&postgres->lease, postgres->options.uri,
                     maths_clamp(postgres->options.lease, LEAST_PATIENCE, MOST_PATIENCE), error);
}

static Status join(Postgres *postgres, Error *error) {
    Membership *membership = &postgres->membership;
    uint64_t node, server = postgres->lease.server;
    membership->lease_end = 0;
    link_send(&postgres->lease, "SELECT coppice_join($1, $2, $3, $4)",
              ARGS(INTEGER(membership->node), INTEGER(membership->token),
                   TEXT(slice_of(postgres->options.url)), REAL(membership->lease)));
    TRY(link_ask(&postgres->lease, &node, 1, error));
    if (!node) {
        return error_set(error, STATUS_CONFLICT, "starting",
                         "a node at %s still has a lease, so this one waits; if that is not its "
                         "own last run, give each node an --advertise of its own",
                         postgres->options.url);
    }
    /* In this order, so that no change from before is fenced, at this server, by the old id. */
    membership->node = node;
    postgres->server = server;
    return STATUS_OK;
}

/* Another server may lack what the last one acknowledged, if it was not a synchronous standby. So
 * nothing in memory is trusted there. */
static Status renew(Membership *membership, bool draining, Error *error) {
    Postgres *postgres = postgres_of(membership);
    TRY(ready_lease_link(postgres, error));
    postgres->lease.membership = membership;
    uint64_t node = 0;
    double asked = membership_now();
    if (postgres->lease.server == postgres->server) {
        link_send(&postgres->lease, "SELECT coppice_renew($1, $2, $3, $4 = 1, $5 = 1)",
                  ARGS(INTEGER(membership->node), INTEGER(membership->token),
                       REAL(membership->lease), INTEGER(draining),
                       INTEGER(!membership_tenure(membership))));
        TRY(link_ask(&postgres->lease, &node, 1, error));
    }
    TRY(node ? STATUS_OK : join(postgres, error));
    membership->lease_end = asked + TRUSTED_SHARE * membership->lease;
    return STATUS_OK;
}

static Status leave(Membership *membership, Error *error) {
    Postgres *postgres = postgres_of(membership);
    bool in_touch = membership_tenure(membership) && link_is_sound(&postgres->lease);
    membership->lease_end = 0;
    if (!in_touch) {
        return error_cut_off(error);
    }
    link_send(&postgres->lease, "SELECT coppice_leave($1, $2)",
              ARGS(INTEGER(membership->node), INTEGER(membership->token)));
    return link_run(&postgres->lease, NULL, error);
}

#define NODES(learners)                                                                            \
    "SELECT id, token, url, NOT evicted AND lease_end > clock_timestamp(), evicted, draining,"     \
    " owned, " learners " FROM nodes LEFT JOIN (SELECT owner, array_agg(id) AS ids,"               \
    " string_agg(int2send(id::smallint), '') AS owned FROM slots GROUP BY owner) AS shares"        \
    " ON owner = id ORDER BY url"

static Status read_nodes(Link *link, const char *sql, NodeVisitor *visit, void *context,
                         Error *error) {
    PGresult *rows = NULL;
    link_send(link, sql, NO_ARGS);
    TRY(link_run(link, &rows, error));
    bool onward = true;
    for (Cells at = {rows, 0}; onward && at.row < PQntuples(rows); at.row++) {
        uint16_t slots[SLOT_COUNT];
        Slice owned = cell_bytes(at, 6);
        const unsigned char *pairs = (const unsigned char *)owned.data;
        NodeRow row = {cell_integer(at, 0), cell_integer(at, 1), cell_bytes(at, 2),
                       cell_integer(at, 3), cell_integer(at, 4), cell_integer(at, 5),
                       .slots = slots,      cell_integer(at, 7)};
        for (; row.slot_count < owned.size / 2 && row.slot_count < SLOT_COUNT; pairs += 2) {
            slots[row.slot_count++] = (uint16_t)((pairs[0] << 8 | pairs[1]) % SLOT_COUNT);
        }
        onward = visit(&row, context);
    }
    PQclear(rows);
    return STATUS_OK;
}

static Status survey(Membership *membership, NodeVisitor *visit, void *context, Error *error) {
    Postgres *postgres = postgres_of(membership);
    /* Only a renewal connects, since it alone can tell whether the server is to be believed. */
    TRY(link_is_sound(&postgres->lease) ? STATUS_OK : error_cut_off(error));
    return read_nodes(&postgres->lease, NODES("0"), visit, context, error);
}

static Status census(Membership *membership, NodeVisitor *visit, void *context, Error *error) {
    Link *link;
    TRY(links_borrow(postgres_of(membership), &link, error));
    Status status =
        read_nodes(link, NODES("(SELECT count(*) FROM learners WHERE slot = ANY (ids))"), visit,
                   context, error);
    links_return(postgres_of(membership), link);
    return status;
}

/* The statement is given the node, the slots, their epochs and `number`. */
static Status run(Membership *membership, const char *sql, uint64_t node, const Epochs *epochs,
                  uint64_t number, PGresult **rows, Error *error) {
    Link *link;
    TRY(links_borrow(postgres_of(membership), &link, error));
    SlotArrays arrays = slot_arrays(epochs);
    link_send(link, "SELECT coppice_enter($1)", ARGS(INTEGER(node)));
    link_send(link, sql,
              ARGS(INTEGER(node), ARRAY(&arrays.slots), ARRAY(&arrays.epochs), INTEGER(number)));
    slot_arrays_finish(&arrays);
    Status status = link_run(link, rows, error);
    links_return(postgres_of(membership), link);
    return status;
}

static Status evict(Membership *membership, Error *error) {
    return run(membership, "SELECT coppice_evict($1)", membership->node, &(Epochs){0}, 0, NULL,
               error);
}

static Status claim(Membership *membership, uint64_t node, uint32_t most, Epochs *epochs,
                    Error *error) {
    PGresult *rows = NULL;
    TRY(run(membership, "SELECT * FROM coppice_claim($1, $2::int[], $4)", node, epochs, most, &rows,
            error));
    *epochs = (Epochs){0};
    for (Cells at = {rows, 0}; at.row < PQntuples(rows); at.row++) {
        epochs->of[cell_integer(at, 0) % SLOT_COUNT] = cell_integer(at, 1);
    }
    PQclear(rows);
    return STATUS_OK;
}

/* By epoch, or one that arrived late could free a slot that the node had taken again. */
static Status release(Membership *membership, uint64_t node, const Epochs *epochs, Error *error) {
    return run(membership,
               "UPDATE slots SET owner = NULL FROM unnest($2::int[], $3::bigint[]) AS given"
               " (slot, epoch) WHERE id = slot AND slots.epoch = given.epoch AND owner = $1",
               node, epochs, 0, NULL, error);
}

void ownership_offer(Membership *membership) {
    membership->renew = renew;
    membership->survey = survey;
    membership->leave = leave;
    membership->census = census;
    membership->evict = evict;
    membership->claim = claim;
    membership->release = release;
    membership->read_slots = postgres_read_slots;
    membership->read_after = postgres_read_after;
}

#include "api/nodes.h"

#include "base/json.h"
#include "runtime/cluster.h"

static bool write_node(const NodeRow *row, void *out) {
    json_open(out, '{');
    json_put_string(out, "url", row->url);
    json_put_bool(out, "alive", row->alive);
    json_put_integer(out, "slots", row->slot_count);
    json_put_integer(out, "learners", row->learners);
    json_close(out, '}');
    return true;
}

Status nodes_on_list(Exchange *exchange, Error *error) {
    const Site *site = exchange->site;
    Membership *membership = cluster_membership(site->runtime);
    Buffer *out = exchange_out(exchange);
    json_open(out, '{');
    json_put_open(out, "nodes", '[');
    if (membership) {
        TRY(membership->census(membership, write_node, out, error));
    } else {
        write_node(&(NodeRow){.url = slice_of(site->url),
                              .alive = true,
                              .slot_count = SLOT_COUNT,
                              .learners = runtime_counts(site->runtime).learners},
                   out);
    }
    json_close(out, ']');
    json_close(out, '}');
    return STATUS_OK;
}

Status nodes_on_ready(Exchange *exchange, Error *error) {
    TRY(cluster_ready(exchange->site->runtime, error));
    Buffer *out = exchange_out(exchange);
    json_open(out, '{');
    json_put_text(out, "status", "ready");
    json_close(out, '}');
    return STATUS_OK;
}

/* A failing disk is still a 200: predictions go on, and a restart would not mend it. */
Status nodes_on_health(Exchange *exchange, Error *error) {
    (void)error;
    Buffer *out = exchange_out(exchange);
    json_open(out, '{');
    json_put_text(out, "status",
                  runtime_storage_failing(exchange->site->runtime) ? "degraded" : "ok");
    json_put_text(out, "version", COPPICE_VERSION);
    json_close(out, '}');
    return STATUS_OK;
}

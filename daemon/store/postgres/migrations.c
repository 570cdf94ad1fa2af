#include "store/postgres/migrations.h"

#include "base/embedded.h"

extern const Embedded embedded_postgres_migrations[];

/* Another node may be migrating, and that may take long. */
static const double PATIENCE = 600;

static Status refuse(const char *reason, Error *error) {
    return error_set(error, STATUS_UNAVAILABLE, "storage_failed", "%s", reason);
}

static Status find_version(Link *link, uint64_t *version, Error *error) {
    uint64_t found[3];
    link_send_once(link,
                   "SELECT count(*) FILTER (WHERE relname = 'coppice_version'), count(*),"
                   " current_schema() IS NULL FROM pg_class"
                   " WHERE relnamespace = (SELECT oid FROM pg_namespace WHERE nspname ="
                   " current_schema()) AND relkind IN ('r', 'p')",
                   NO_ARGS);
    TRY(link_ask(link, found, 3, error));
    if (found[2]) {
        return refuse("no schema of its search_path exists; create one", error);
    }
    if (!found[0] && found[1]) {
        return refuse("it holds another program's tables; give Coppice a database of its own, or "
                      "a schema, as in ?options=-csearch_path%3Dcoppice",
                      error);
    }
    if (!found[0]) {
        *version = 0;
        return STATUS_OK;
    }
    link_send_once(link, "SELECT version FROM coppice_version", NO_ARGS);
    return link_ask(link, version, 1, error);
}

/* A pipeline takes one statement at a time, and EXECUTE takes any number. */
static Status apply(Link *link, uint64_t version, Error *error) {
    Buffer block = {0};
    buffer_printf(&block, "DO $block$ BEGIN EXECUTE $script$%s$script$; END $block$",
                  embedded_postgres_migrations[version].bytes.data);
    if (block.failed) {
        buffer_finish(&block);
        return error_no_memory(error);
    }
    link_send_once(link, block.data, NO_ARGS);
    buffer_finish(&block);
    link_send_once(link, "UPDATE coppice_version SET version = $1", ARGS(INTEGER(version + 1)));
    return link_run(link, NULL, error);
}

Status migrations_begin(Link *link, bool may_create, Error *error) {
    uint64_t version, latest = 0;
    while (embedded_postgres_migrations[latest].name) {
        latest++;
    }
    link->patience = PATIENCE;
    link_send_once(link, "BEGIN", NO_ARGS);
    link_send_once(link, "SET LOCAL lock_timeout = 0", NO_ARGS);
    link_send_once(link, "SET LOCAL idle_in_transaction_session_timeout = '30s'", NO_ARGS);
    link_send_once(link, "SELECT pg_advisory_xact_lock(hashtext('coppice ' || current_schema()))",
                   NO_ARGS);
    TRY(find_version(link, &version, error));
    if (version > latest) {
        return refuse("a newer version of Coppice wrote it; upgrade coppiced", error);
    }
    if (version == 0 && !may_create) {
        return refuse("Coppice has never used it", error);
    }
    for (; version < latest; version++) {
        TRY(apply(link, version, error));
    }
    return STATUS_OK;
}

#include "faults/rig.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "api/site.h"
#include "store/sqlite/sqlite.h"

enum { MEMORY = 64 << 20, TARGET_BYTES = 2048 };

void rig_init(Rig *rig) {
    const char *scratch = getenv("TMPDIR");
    *rig = (Rig){0};
    snprintf(rig->folder, sizeof rig->folder, "%s/coppice-XXXXXX", scratch ? scratch : "/tmp");
    if (!mkdtemp(rig->folder) || sem_init(&rig->finished, 0, 0) != 0) {
        abort();
    }
    snprintf(rig->path, sizeof rig->path, "%s/coppice.db", rig->folder);
}

void rig_wipe(const Rig *rig) {
    static const char *const SUFFIXES[] = {"", "-wal", "-shm", "-journal", ".lock"};
    for (size_t i = 0; i < COUNT_OF(SUFFIXES); i++) {
        char name[sizeof rig->path + 16];
        snprintf(name, sizeof name, "%s%s", rig->path, SUFFIXES[i]);
        unlink(name);
    }
}

void rig_finish(Rig *rig) {
    rig_close(rig);
    rig_wipe(rig);
    rmdir(rig->folder);
}

static void on_finished(Call *call) {
    sem_post(&CONTAINER_OF(call, Rig, exchange.call)->finished);
}

Status rig_open(Rig *rig, Error *error) {
    Store *store;
    Runtime *runtime;
    TRY(store_open_sqlite(rig->path, rig->flush_commits, &store, error));
    TRY(runtime_open(store, &(RuntimeOptions){.memory = MEMORY}, &runtime, error));
    Status status = site_init(&rig->site, runtime, error);
    exchange_init(&rig->exchange, &rig->site, on_finished);
    if (status != STATUS_OK) {
        rig_close(rig);
    }
    return status;
}

void rig_close(Rig *rig) {
    if (rig->site.runtime) {
        exchange_finish(&rig->exchange);
        runtime_close(rig->site.runtime);
        site_finish(&rig->site);
        rig->site.runtime = NULL;
    }
}

static Status admit(Rig *rig, const Request *request) {
    Exchange *exchange = &rig->exchange;
    char target[TARGET_BYTES], *rest = target;
    snprintf(target, sizeof target, "%s", request->target);
    Status routed = exchange_route(exchange, request->method, strsep(&rest, "?"));
    TRY(access_check(&rig->access, &request->credentials, exchange_role_needed(exchange),
                     &exchange->role, &exchange->call.error));
    TRY(routed);
    while (rest) {
        char *value = strsep(&rest, "&");
        const char *key = strsep(&value, "=");
        TRY(key[0] ? exchange_query(exchange, key, value ? value : "") : STATUS_OK);
    }
    TRY(request->key ? exchange_key(exchange, request->key) : STATUS_OK);
    exchange->lines = request->lines;
    buffer_add_slice(&exchange->body, request->body);
    return exchange->body.failed ? error_no_memory(&exchange->call.error) : STATUS_OK;
}

int rig_send(Rig *rig, const Request *request) {
    Exchange *exchange = &rig->exchange;
    exchange_reset(exchange);
    if (admit(rig, request) == STATUS_OK) {
        /* As a serving thread would for the calls that it keeps, and a worker for the rest. */
        exchange_run(exchange, !exchange->route->light);
        site_flush(&rig->site);
        while (sem_wait(&rig->finished) != 0) {
        }
    }
    return exchange_conclude(exchange, &rig->content_type);
}

int rig_call(Rig *rig, const char *method, const char *target, const char *body) {
    return rig_send(rig, &(Request){method, target, .body = slice_of(body ? body : "")});
}

Slice rig_reply(const Rig *rig) {
    return buffer_slice(&rig->exchange.call.reply.body);
}

void rig_unload(Rig *rig) {
    Budget *budget = runtime_budget(rig->site.runtime);
    while (budget->reclaim(budget->context)) {
    }
}

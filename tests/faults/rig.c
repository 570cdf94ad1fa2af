#include "faults/rig.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "api/telemetry.h"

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
    ServiceOptions options = {
        .path = rig->path, .flush_commits = rig->flush_commits, .memory = MEMORY};
    TRY(service_open(&options, &rig->site.service, error));
    rig->site.telemetry = telemetry_create();
    exchange_init(&rig->exchange, &rig->site, on_finished);
    if (!rig->site.telemetry) {
        rig_close(rig);
        return error_no_memory(error);
    }
    return STATUS_OK;
}

void rig_close(Rig *rig) {
    if (rig->site.service) {
        exchange_finish(&rig->exchange);
        service_close(rig->site.service);
        free(rig->site.telemetry);
        rig->site.service = NULL;
    }
}

static Status admit(Exchange *exchange, const Request *request) {
    char target[TARGET_BYTES], *rest = target;
    snprintf(target, sizeof target, "%s", request->target);
    TRY(exchange_route(exchange, request->method, strsep(&rest, "?"), &request->credentials));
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
    if (admit(exchange, request) == STATUS_OK) {
        /* As a serving thread would for the calls that it keeps, and a worker for the rest. */
        exchange_run(exchange, !exchange->route->light);
        service_flush(rig->site.service);
        while (sem_wait(&rig->finished) != 0) {
        }
    }
    return exchange_conclude(exchange, &rig->content_type);
}

int rig_call(Rig *rig, const char *method, const char *target, const char *body) {
    return rig_send(rig, &(Request){method, target, .body = slice_of(body ? body : "")});
}

Slice rig_reply(const Rig *rig) {
    return buffer_slice(&rig->exchange.call.reply);
}

void rig_unload(Rig *rig) {
    Budget *budget = service_budget(rig->site.service);
    while (budget->reclaim(budget->context)) {
    }
}

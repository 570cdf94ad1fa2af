#include "http/audit.h"

#include <netdb.h>

#include "base/clock.h"
#include "base/log.h"

void audit_note_names(Exchange *exchange) {
    Visit *visit = &exchange->visit;
    memcpy(visit->learner, exchange->call.name, sizeof visit->learner);
    visit->id = exchange->call.args.id;
    visit->named = true;
}

static const char *find_client(int socket, char host[NI_MAXHOST]) {
    struct sockaddr_storage address;
    socklen_t size = sizeof address;
    bool found =
        getpeername(socket, (struct sockaddr *)&address, &size) == 0 &&
        !getnameinfo((struct sockaddr *)&address, size, host, NI_MAXHOST, NULL, 0, NI_NUMERICHOST);
    return found ? host : "";
}

void audit_write(const Connection *connection, int status) {
    const Exchange *exchange = &connection->exchange;
    const Visit *visit = &exchange->visit;
    const Route *route = exchange->route;
    const Error *error = &exchange->call.error;
    bool of_checkpoint = visit->named && route && strstr(route->path, "/checkpoints/");
    char host[NI_MAXHOST];
    const LogField fields[] = {
        {"method", .text = route ? route->method : ""},
        {"route", .text = route ? route->path : ""},
        {"learner", .text = visit->named ? visit->learner : ""},
        {"challenger", .text = visit->named ? exchange->challenger : ""},
        {"checkpoint", .text = of_checkpoint ? NULL : "", .number = visit->id},
        {"role", .text = role_name(exchange->role)},
        {"status", .number = (uint64_t)status},
        {"code", .text = status >= 400 && error->status != STATUS_OK ? error->code : ""},
        {"microseconds", .number = (uint64_t)(1e6 * (clock_steady() - connection->started))},
        {"client", .text = find_client(connection->fd, host)}};
    log_fields(route && route->role == ROLE_FULL ? "admin" : "access", fields, COUNT_OF(fields));
}

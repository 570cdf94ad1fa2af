#include "api/problem.h"

#include "base/dictionary.h"
#include "base/json.h"

static const struct {
    int code;
    const char *title;
} HTTP[STATUS_COUNT] = {
    [STATUS_OK] = {200, "OK"},
    [STATUS_MALFORMED] = {400, "Bad Request"},
    [STATUS_UNAUTHORIZED] = {401, "Unauthorized"},
    [STATUS_FORBIDDEN] = {403, "Forbidden"},
    [STATUS_NOT_FOUND] = {404, "Not Found"},
    [STATUS_WRONG_METHOD] = {405, "Method Not Allowed"},
    [STATUS_CONFLICT] = {409, "Conflict"},
    [STATUS_TOO_LARGE] = {413, "Content Too Large"},
    [STATUS_INVALID] = {422, "Unprocessable Content"},
    [STATUS_HEADERS_TOO_LARGE] = {431, "Request Header Fields Too Large"},
    [STATUS_DAMAGED] = {503, "Service Unavailable"},
    [STATUS_NEWER] = {503, "Service Unavailable"},
    [STATUS_UNAVAILABLE] = {503, "Service Unavailable"},
    [STATUS_FULL] = {507, "Insufficient Storage"},
};

int problem_http_status(Status status) {
    return HTTP[status].code;
}

void problem_write(const Error *error, uint32_t example, bool unknown, Buffer *out) {
    json_open(out, '{');
    json_put_text(out, "type", "about:blank");
    json_put_text(out, "title", HTTP[error->status].title);
    json_put_integer(out, "status", HTTP[error->status].code);
    json_put_text(out, "code", error->code);
    json_put_text(out, "detail", error->detail);
    if (example != NONE) {
        json_put_integer(out, "example", example);
    }
    if (unknown) {
        json_put_text(out, "outcome", "unknown");
    }
    json_close(out, '}');
}

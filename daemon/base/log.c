#include "base/log.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <time.h>

#include "base/json.h"

enum { MESSAGE_BYTES = 1024 };

static bool as_json;

void log_use_json(bool json) {
    as_json = json;
}

static bool is_shown(const LogField *field) {
    return !field->text || field->text[0];
}

static bool write_json(const char *stamp, const char *level, const char *message,
                       const LogField *fields, size_t count) {
    Buffer line = {0};
    json_open(&line, '{');
    json_put_text(&line, "time", stamp);
    json_put_text(&line, "level", level);
    json_put_text(&line, "message", message);
    for (size_t i = 0; i < count; i++) {
        if (!fields[i].text) {
            json_put_integer(&line, fields[i].key, fields[i].number);
        } else if (is_shown(&fields[i])) {
            json_put_text(&line, fields[i].key, fields[i].text);
        }
    }
    json_close(&line, '}');
    buffer_add_byte(&line, '\n');
    bool whole = !line.failed;
    if (whole) {
        fwrite(line.data, 1, line.size, stderr);
    }
    buffer_finish(&line);
    return whole;
}

static void write_text(const char *stamp, const char *level, const char *message,
                       const LogField *fields, size_t count) {
    char line[MESSAGE_BYTES];
    size_t used = (size_t)snprintf(line, sizeof line, "%s", message);
    for (size_t i = 0; i < count && used < sizeof line; i++) {
        if (!fields[i].text) {
            used += (size_t)snprintf(line + used, sizeof line - used, " %s=%" PRIu64, fields[i].key,
                                     fields[i].number);
        } else if (is_shown(&fields[i])) {
            used += (size_t)snprintf(line + used, sizeof line - used, " %s=%s", fields[i].key,
                                     fields[i].text);
        }
    }
    for (char *at = line; *at; at++) {
        if ((unsigned char)*at < 0x20 || *at == 0x7f) {
            *at = '?';
        }
    }
    fprintf(stderr, "%s %s %s\n", stamp, level, line);
}

/* Text needs no memory, so a line is not lost when that has run out. */
static void write_line(const char *level, const char *message, const LogField *fields,
                       size_t count) {
    char stamp[32];
    time_t now = time(NULL);
    struct tm parts;
    strftime(stamp, sizeof stamp, "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&now, &parts));
    if (!as_json || !write_json(stamp, level, message, fields, count)) {
        write_text(stamp, level, message, fields, count);
    }
}

void log_line(const char *level, const char *format, ...) {
    char message[MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    write_line(level, message, NULL, 0);
}

void log_fields(const char *message, const LogField *fields, size_t count) {
    write_line("info", message, fields, count);
}

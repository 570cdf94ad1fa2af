/* One line to standard error for each event. Safe from any thread. */
#ifndef COPPICE_BASE_LOG_H
#define COPPICE_BASE_LOG_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Call it before there are other threads. */
void log_use_json(bool json);

/* It is the number if `text` is NULL, and is left out if `text` is empty. */
typedef struct {
    const char *key, *text;
    uint64_t number;
} LogField;

void log_fields(const char *message, const LogField *fields, size_t count);

/* Control characters are replaced, so text from a user cannot forge a line. */
__attribute__((format(printf, 2, 3))) void log_line(const char *level, const char *format, ...);

#define log_info(...) log_line("info", __VA_ARGS__)
#define log_warning(...) log_line("warning", __VA_ARGS__)
#define log_error(...) log_line("error", __VA_ARGS__)

#endif

/* Output for people. Text from data and from the daemon is shown with its control characters
 * escaped, so that it cannot drive the terminal. */
#ifndef COPPICE_CLI_PRINT_H
#define COPPICE_CLI_PRINT_H

#include <cJSON.h>

#include "reader/record.h"

/* One line on standard error. print_note is silent after print_set_quiet. */
__attribute__((format(printf, 1, 2))) void print_error(const char *format, ...);
__attribute__((format(printf, 1, 2))) void print_note(const char *format, ...);
void print_set_quiet(void);

/* Prints an error and yields `status`. A macro, so that static analysis sees which status. */
#define fail(status, ...) (print_error(__VA_ARGS__), (status))

/* One line on standard output. */
__attribute__((format(printf, 1, 2))) void print_line(const char *format, ...);

/* Redraws the progress line a few times a second, if standard error is a terminal. `total` is 0 if
 * it is unknown. Any other output clears the line, and so does print_progress_end. */
void print_progress(size_t done, size_t total);
void print_progress_end(void);

/* An array of objects as a table, with nested names joined by dots. */
void print_table(const cJSON *rows);

/* An object, one field a line. */
void print_fields(const cJSON *object);

/* An object's name, those of the space-separated `fields` that it has, and its description. */
void print_entry(const cJSON *object, const char *fields);

/* On one line, with every digit of its numbers. Rewrites them in place. */
void print_json(cJSON *value);

/* The word that `typed` is most likely a slip for, or NULL. */
const char *print_nearest(const Record *words, const char *typed);

/* Seconds on a clock that never goes back. */
double print_clock(void);

#endif

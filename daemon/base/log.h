/* One line to standard error for each event. Safe from any thread. */
#ifndef COPPICE_BASE_LOG_H
#define COPPICE_BASE_LOG_H

/* Control characters are replaced, so text from a user cannot forge a line. */
__attribute__((format(printf, 2, 3))) void log_line(const char *level, const char *format, ...);

#define log_info(...) log_line("info", __VA_ARGS__)
#define log_warning(...) log_line("warning", __VA_ARGS__)
#define log_error(...) log_line("error", __VA_ARGS__)

#endif

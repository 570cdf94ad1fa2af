/* A fallible call returns a Status and fills a caller-owned Error. */
#ifndef COPPICE_BASE_ERROR_H
#define COPPICE_BASE_ERROR_H

typedef enum {
    STATUS_OK,
    STATUS_MALFORMED,
    STATUS_UNAUTHORIZED,
    STATUS_FORBIDDEN,
    STATUS_NOT_FOUND,
    STATUS_WRONG_METHOD,
    STATUS_CONFLICT,
    STATUS_TOO_LARGE,
    STATUS_INVALID,
    STATUS_HEADERS_TOO_LARGE,
    STATUS_DAMAGED,
    STATUS_NEWER, /* a later release stored it */
    STATUS_UNAVAILABLE,
    STATUS_FULL,
    STATUS_COUNT
} Status;

typedef struct {
    Status status;
    const char *code; /* a string literal; part of the public contract */
    char detail[400]; /* names the cause and the mend */
} Error;

__attribute__((format(printf, 4, 5))) void error_fill(Error *error, Status status, const char *code,
                                                      const char *format, ...);

/* Fills `error` and yields `status`. A macro, so that static analysis sees which status. */
#define error_set(error, status, ...) (error_fill(error, status, __VA_ARGS__), (status))

#define error_invalid(error, ...) error_set(error, STATUS_INVALID, __VA_ARGS__)

#define error_no_memory(error)                                                                     \
    error_set(error, STATUS_FULL, "memory_full",                                                   \
              "there is not enough memory for this call; send less at once, or raise --memory")

#define error_stopping(error)                                                                      \
    error_set(error, STATUS_UNAVAILABLE, "shutting_down",                                          \
              "the daemon is stopping, so nothing was changed; retry shortly")

#define error_unsound(error)                                                                       \
    error_set(error, STATUS_DAMAGED, "learner_damaged", "the stored state is damaged")

/* The arguments name what the later release used. */
#define error_newer(error, ...)                                                                    \
    error_set(error, STATUS_NEWER, "newer_release",                                                \
              "a newer version of Coppice stored it, with " __VA_ARGS__)

/* Puts context, such as which example failed, in front of the detail. */
__attribute__((format(printf, 2, 3))) void error_prefix(Error *error, const char *format, ...);

/* Returns from the calling function unless `call` gives STATUS_OK. */
#define TRY(call)                                                                                  \
    do {                                                                                           \
        Status tried = (call);                                                                     \
        if (tried != STATUS_OK) {                                                                  \
            return tried;                                                                          \
        }                                                                                          \
    } while (0)

#endif

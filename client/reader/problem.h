/* How reading a file goes wrong. */
#ifndef COPPICE_READER_PROBLEM_H
#define COPPICE_READER_PROBLEM_H

#include <stddef.h>

typedef enum {
    READ_OK,
    READ_END,
    READ_BAD_ROW, /* one row cannot be used; reading may go on */
    READ_FAILED
} ReadResult;

typedef struct {
    size_t line; /* from 1; 0 if it concerns the whole file */
    char message[640];
} Problem;

__attribute__((format(printf, 3, 4))) void problem_fill(Problem *problem, size_t line,
                                                        const char *format, ...);

/* Each fills a problem and yields a result. Macros, so that static analysis sees which. */
#define problem_fail(...) (problem_fill(__VA_ARGS__), READ_FAILED)
#define problem_bad_row(...) (problem_fill(__VA_ARGS__), READ_BAD_ROW)

/* A command can do nothing useful without memory, so these two end it with a message. */
void *memory_resize(void *block, size_t count, size_t size);
void *memory_check(void *block);

#endif

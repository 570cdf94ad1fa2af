#include "reader/problem.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

void problem_fill(Problem *problem, size_t line, const char *format, ...) {
    va_list values;
    va_start(values, format);
    problem->line = line;
    vsnprintf(problem->message, sizeof problem->message, format, values);
    va_end(values);
}

void *memory_check(void *block) {
    if (!block) {
        fputs("coppice: out of memory\n", stderr);
        exit(EXIT_FAILURE);
    }
    return block;
}

void *memory_resize(void *block, size_t count, size_t size) {
    return memory_check(reallocarray(block, count ? count : 1, size));
}

#include "support/allocations.h"

size_t allocations_made, allocations_until_failure;

/* The linker's --wrap gives these names their meaning. */
void *__real_malloc(size_t size), *__wrap_malloc(size_t size);
void *__real_calloc(size_t count, size_t size), *__wrap_calloc(size_t count, size_t size);
void *__real_realloc(void *old, size_t size), *__wrap_realloc(void *old, size_t size);

void *__wrap_malloc(size_t size) {
    allocations_made++;
    return __real_malloc(size);
}

void *__wrap_calloc(size_t count, size_t size) {
    allocations_made++;
    if (allocations_until_failure && --allocations_until_failure == 0) {
        return NULL;
    }
    return __real_calloc(count, size);
}

void *__wrap_realloc(void *old, size_t size) {
    allocations_made++;
    return __real_realloc(old, size);
}

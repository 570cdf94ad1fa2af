/* What every fuzz target is: a function of some bytes that aborts when a promise is broken. */
#ifndef COPPICE_TESTS_FUZZ_PROMISE_H
#define COPPICE_TESTS_FUZZ_PROMISE_H

#include <stddef.h>
#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define PROMISE(condition) ((condition) ? (void)0 : target_broken(#condition, __FILE__, __LINE__))
_Noreturn void target_broken(const char *condition, const char *file, int line);

#endif

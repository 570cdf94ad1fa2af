#include "kernels/kernels.h"

#include <string.h>

const Kernels *kernels = &kernels_portable;

const Kernels *kernels_tier(size_t index) {
#ifdef __x86_64__
    extern const Kernels kernels_avx2;
    __builtin_cpu_init();
    if (index == 1 && __builtin_cpu_supports("avx2")) {
        return &kernels_avx2;
    }
#elif defined(__aarch64__)
    extern const Kernels kernels_neon;
    if (index == 1) {
        return &kernels_neon;
    }
#endif
    return index == 0 ? &kernels_portable : NULL;
}

/* Runs before main, so that no program can forget it and no thread can race it. */
__attribute__((constructor)) static void use_fastest(void) {
    for (size_t i = 0; kernels_tier(i); i++) {
        kernels = kernels_tier(i);
    }
}

bool kernels_use(const char *name) {
    for (size_t i = 0; kernels_tier(i); i++) {
        if (strcmp(kernels_tier(i)->name, name) == 0) {
            kernels = kernels_tier(i);
            return true;
        }
    }
    return false;
}

/* An input is a body of examples. With no learner to run, this compares the fast path with cJSON
 * far more often than the bodies target can. */
#include "fuzz/target.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char *const TARGETS[] = {"update", "update?on_error=skip", "predict"};
    Slice body = {size ? (const char *)data : "", size};
    for (size_t i = 0; i < 2 * COUNT_OF(TARGETS); i++) {
        target_compare_decoders(&(Request){"POST", TARGETS[i / 2], body, .lines = i % 2});
    }
    return 0;
}

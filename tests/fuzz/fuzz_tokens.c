/* An input is a token file. Whatever is taken from it opens its role, and is no other role's. */
#include <stdio.h>

#include "fuzz/promise.h"
#include "http/access.h"

static const Access FORMER = {.tokens = {[ROLE_READ] = {"read-1"}, [ROLE_FULL] = {"former-full"}}};

static Role role_of(const Access *access, const char *token) {
    char header[TOKEN_BYTES + sizeof "Bearer "];
    snprintf(header, sizeof header, "Bearer %s", token);
    Role role;
    access_find_token(access, header, &role);
    return role;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Slice text = {size ? (const char *)data : "", size};
    Access first = {.tokens = {[ROLE_READ] = {"read-1"}}}, reread = first;
    bool taken = !access_read_tokens(&first, ROLE_FULL, text, NULL);
    if (!access_read_tokens(&reread, ROLE_FULL, text, &FORMER)) {
        PROMISE(taken && memcmp(first.tokens, reread.tokens, sizeof first.tokens) == 0);
    }
    if (taken) {
        PROMISE(first.tokens[ROLE_FULL][0][0] && role_of(&first, "read-1") == ROLE_READ);
        for (size_t i = 0; i < TOKENS_PER_ROLE && first.tokens[ROLE_FULL][i][0]; i++) {
            const char *token = first.tokens[ROLE_FULL][i];
            PROMISE(memmem(text.data, size, token, strlen(token)));
            PROMISE(role_of(&first, token) == ROLE_FULL);
        }
    }
    return 0;
}

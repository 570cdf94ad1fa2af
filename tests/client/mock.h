/* An HTTP server on loopback that follows a script, for failures a real daemon cannot give at will.
 */
#ifndef COPPICE_TESTS_MOCK_H
#define COPPICE_TESTS_MOCK_H

#include <stddef.h>

enum { MOCK_HANG_UP = -1, MOCK_STALL = -2 };

/* An HTTP status, or one of the above. A status of 0 ends the script. */
typedef struct {
    int status;
    const char *body;
    const char *headers; /* each with its line end, or NULL */
} MockAnswer;

/* Returns the URL. The mock knows no TLS, and hangs up on a handshake. There is one mock a process,
 * and it lasts until mock_stop. */
const char *mock_start(const MockAnswer *script);
void mock_stop(void);

size_t mock_connections(void);
size_t mock_requests(void);
const char *mock_request(size_t index);
const char *mock_body(size_t index);

#endif

/* An Error as a client sees it: RFC 9457 problem details. */
#ifndef COPPICE_API_PROBLEM_H
#define COPPICE_API_PROBLEM_H

#include "base/buffer.h"
#include "base/error.h"

int problem_http_status(Status status);

/* `example` is the place in a batch of the example at fault, or NONE. With `unknown`, the change
 * may have been made all the same. */
void problem_write(const Error *error, uint32_t example, bool unknown, Buffer *out);

#endif

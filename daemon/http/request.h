/* libmicrohttpd's callbacks for one request, from its headers to its reply. */
#ifndef COPPICE_HTTP_REQUEST_H
#define COPPICE_HTTP_REQUEST_H

#include <microhttpd.h>

/* What libmicrohttpd has for a connection. It holds the headers, with the cookies twice, and then
 * the reply's; bodies stream through it. It is zeroed for every request, so it is kept small. */
enum { CONNECTION_MEMORY = 32 * 1024 };

enum MHD_Result request_handle(void *loop, struct MHD_Connection *mhd, const char *url,
                               const char *method, const char *version, const char *data,
                               size_t *size, void **context);
void request_complete(void *loop, struct MHD_Connection *mhd, void **context,
                      enum MHD_RequestTerminationCode reason);

#endif

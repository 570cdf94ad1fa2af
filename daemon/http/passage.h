/* One call on its way to another node, and that node's reply. Private to http/. */
#ifndef COPPICE_HTTP_PASSAGE_H
#define COPPICE_HTTP_PASSAGE_H

#include <curl/curl.h>

#include "api/placement.h"
#include "http/connection.h"

/* A request has the first with the token of the node that it is for. A reply has the second if that
 * node did nothing with it, and the third once it has come back. */
#define HEADER_FORWARDED "Coppice-Forwarded"
#define HEADER_DECLINED "Coppice-Declined"
#define HEADER_OWNER "Coppice-Owner"

/* A connection keeps its own, from the first time that it needs one. */
typedef struct Passage {
    Connection *connection;
    const char *method;
    Buffer target;       /* the path and query */
    bool fetches_source; /* of a clone, which then goes on here */
    double give_up_at, retry_at;
    struct Passage *next;

    CURL *curl;
    const char *trusted; /* the certificates that `curl` was made with */
    struct curl_slist *request_headers;
    Peer peer;
    unsigned sendings;
    char failure[CURL_ERROR_SIZE]; /* of the last try, or empty */

    int status;     /* of the reply; 0 if there is none to pass back */
    Buffer headers; /* to pass back: a name, a value, and so on, each with a NUL */
    bool declined;
} Passage;

/* These ready the connection's passage, and give NULL when memory runs out. The first is for the
 * loop's thread, and the second for a call that placement_wants_source. */
Passage *passage_for_request(Connection *connection, const char *path);
Passage *passage_for_source(Connection *connection, uint64_t checkpoint);
void passage_destroy(Passage *passage);

/* Readies passage->curl to send it to passage->peer. False when memory runs out. */
bool passage_aim(Passage *passage);

typedef enum {
    PASSAGE_ANSWERED, /* the exchange has the reply's body */
    PASSAGE_UNSENT,   /* nothing came of it, and another try may work */
    PASSAGE_FAILED,   /* the exchange has the error */
} PassageEnd;

PassageEnd passage_judge(Passage *passage, CURLcode code);
/* Gives the exchange the error for a call that found no owner in time. */
void passage_give_up(Passage *passage);

void passage_add_headers(const Passage *passage, struct MHD_Response *response);

#endif

/* Trying again: at which node, after what pause, and what the last answer then means. */
#ifndef COPPICE_LIB_RETRY_H
#define COPPICE_LIB_RETRY_H

#include "lib/transport.h"

typedef struct {
    Urls urls;
    size_t current;        /* the node that is tried first: the last that answered */
    unsigned retries;      /* further rounds of the nodes */
    bool awaits_takeovers; /* beyond `retries`; true until the caller chooses that number */
    int (*give_up)(void *context);
    void *context;
} RetryPlan;

/* Sends `call`, which the transport has been prepared for, until it is settled or the plan ends. */
coppice_status coppice_retry(RetryPlan *plan, Transport *transport, const Call *call,
                             coppice_reply *reply);

#endif

/* The daemon without its sockets: requests go straight to an exchange, on a scratch database. */
#ifndef COPPICE_TESTS_RIG_H
#define COPPICE_TESTS_RIG_H

#include <semaphore.h>

#include "api/exchange.h"
#include "http/access.h"

enum { RIG_PATH_BYTES = 512 };

typedef struct {
    Site site; /* its runtime is NULL while the rig is closed */
    Access access;
    Exchange exchange;
    sem_t finished;
    const char *content_type; /* of the last reply */
    bool flush_commits;
    char folder[RIG_PATH_BYTES], path[RIG_PATH_BYTES + 16];
} Rig;

typedef struct {
    const char *method;
    const char *target; /* the path and the query */
    Slice body;
    bool lines;
    const char *key;
    Credentials credentials;
} Request;

/* Makes the folder; rig_finish closes the rig and removes that. */
void rig_init(Rig *rig);
void rig_finish(Rig *rig);

Status rig_open(Rig *rig, Error *error);
void rig_close(Rig *rig);
/* Removes the database of a closed rig. */
void rig_wipe(const Rig *rig);

/* These give the HTTP status. The reply lasts until the next request. */
int rig_send(Rig *rig, const Request *request);
int rig_call(Rig *rig, const char *method, const char *target, const char *body);
Slice rig_reply(const Rig *rig);

/* Drops every idle learner from memory, so that its next call reads it from disk. */
void rig_unload(Rig *rig);

#endif

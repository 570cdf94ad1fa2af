/* A daemon with no socket, thread, file or clock of its own, and the faults that befall it. */
#ifndef COPPICE_TESTS_SIMULATION_NODE_H
#define COPPICE_TESTS_SIMULATION_NODE_H

#include "api/exchange.h"
#include "api/site.h"
#include "base/random.h"
#include "store/memory/memory.h"

enum { MOST_IN_FLIGHT = 5, TARGET_BYTES = 128 };

typedef struct {
    const char *method;
    char target[TARGET_BYTES]; /* the path and the query */
    Buffer body;
    bool lines;
    char key[16]; /* or empty */
} Request;

typedef struct Node Node;

/* One request on its way. */
typedef struct {
    Node *node;
    Exchange exchange;
    uint64_t finished; /* its place among the node's calls that have finished, from 1 */
    bool lost;         /* the node died first, so nobody saw the reply */
    bool stored;       /* the disk has its change, whatever the reply says */
    int status;
} Flight;

typedef struct {
    double wall, steady;
} Time;

/* How often each kind of fault has struck, so that a run can show that it met them all. */
typedef enum {
    FAULT_REFUSED,
    FAULT_UNKNOWN_KEPT,
    FAULT_UNKNOWN_LOST,
    FAULT_READ,
    FAULT_CRASH,
    FAULT_UNLOAD,
    FAULT_MEMORY,
    FAULT_CLOCK,
    FAULT_KIND_COUNT
} Fault;

struct Node {
    const Time *time;
    Random random;
    MemoryDisk *disk;
    Site site;
    Flight flights[MOST_IN_FLIGHT];
    uint64_t finished;
    double busy;              /* seconds of work, which it makes up as it reads its clocks */
    double fault_rate;        /* of commits and reads; it also makes some calls seem slow */
    uint32_t commits_to_live; /* it dies at this commit from now; 0 for never */
    bool dead;
    uint64_t *faults; /* by Fault */
};

void node_init(Node *node, const Time *time, Random random, uint64_t *faults);
void node_finish(Node *node);

/* A node that is `dead` stores nothing more as it stops. */
void node_restart(Node *node);

/* Starts a request, as a serving thread would. */
Flight *node_send(Node *node, size_t flight, const Request *request);

/* Takes one small step at random: a job, a flush, or now and then an unload. */
void node_step(Node *node);

/* Works until the flight has finished, and concludes it. */
void node_await(Flight *flight);
Slice node_reply(Flight *flight);

/* Lets time act, and works until nothing is left to do. */
void node_settle(Node *node);

#endif

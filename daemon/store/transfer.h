/* Copies all that one store holds into another, table by table. */
#ifndef COPPICE_STORE_TRANSFER_H
#define COPPICE_STORE_TRANSFER_H

#include "base/error.h"
#include "store/args.h"

enum { MOST_COLUMNS = 14 };

/* What the two schemas have in common. Its SQL suits both. */
typedef struct {
    const char *name, *columns;
    /* For each column: i for an integer, r for a real, t for text, u for text that a user chose,
     * and b for bytes. */
    const char *types;
    const char *rows; /* what follows WHERE, in which the table is called `own` */
} Table;

/* `cells` ends with ARG_END, and has ARG_TEXT for both kinds of text. */
typedef Status CellVisitor(const Arg *cells, void *context, Error *error);

/* One end of a copy: the first member of a store's own state. A source shows one moment. A
 * destination holds nothing until `finish` has succeeded. */
typedef struct Endpoint {
    Status (*read)(struct Endpoint *source, const Table *table, const char *sql, CellVisitor *visit,
                   void *context, Error *error);
    Status (*write)(struct Endpoint *destination, const Table *table, const Arg *cells,
                    Error *error);
    Status (*finish)(struct Endpoint *destination, uint64_t last_notice, Error *error);
    void (*close)(struct Endpoint *endpoint);
    uint64_t last_notice; /* a source's: the last id given out */
} Endpoint;

typedef struct {
    uint64_t learners, rows;
} Transferred;

Status transfer_all(Endpoint *source, Endpoint *destination, Transferred *counts, Error *error);

#endif

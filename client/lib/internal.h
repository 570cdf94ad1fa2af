/* What the library's files share. None of it is exported. */
#ifndef COPPICE_LIB_INTERNAL_H
#define COPPICE_LIB_INTERNAL_H

#include <cJSON.h>

#include "coppice.h"
#include "lib/text.h"

#define COPPICE_DEFAULT_URL "http://127.0.0.1:8470"

/* The first thing that went wrong in an object's setters. */
typedef struct {
    coppice_status status;
    const char *detail; /* a string literal */
} Fault;

#define FAULT_NO_MEMORY ((Fault){COPPICE_NO_MEMORY, "out of memory"})

static inline void fault_keep(Fault *first, Fault next) {
    if (first->status == COPPICE_OK) {
        *first = next;
    }
}

static inline void fault_argument(Fault *first, const char *detail) {
    fault_keep(first, (Fault){COPPICE_BAD_ARGUMENT, detail});
}

struct coppice_batch {
    Text lines;
    size_t count;
    Fault fault;
};

struct coppice_reply {
    int http_status;
    Text body;
    char code[64], error[640];
    size_t items;
    size_t selected, offset; /* the selected item, and where it starts in the body */
    bool is_batch, undone;
    Text item;   /* a copy of a batch's selected line */
    cJSON *tree; /* the selected item, parsed at first use */
};

typedef enum { FORM_JSON, FORM_LINES, FORM_BYTES } Form;

typedef struct {
    const char *method;
    const char *learner; /* NULL if `path` is the whole path */
    const char *path;
    const void *body; /* NULL for none */
    size_t size;
    Form sends, expects;
    const int *file; /* if set, takes the body of a 200, which must be a SQLite database */
    bool repeatable; /* a POST that is safe to repeat, and so needs no key */
    Fault fault;     /* if set, is reported and nothing is sent */
} Call;

coppice_status coppice_client_call(coppice_client *client, const Call *call, coppice_reply *reply);

/* Adds the example's JSON, on one line, to `out`. */
Fault coppice_example_write(const coppice_example *example, Text *out);

/* Adds an example that is already JSON, on one line. */
void coppice_batch_add_line(coppice_batch *batch, const char *json);

void coppice_reply_clear(coppice_reply *reply);

/* Records a failure, and returns `status`. */
__attribute__((format(printf, 3, 4))) coppice_status
coppice_reply_fail(coppice_reply *reply, coppice_status status, const char *format, ...);

/* Judges an answer that has arrived whole. */
coppice_status coppice_reply_accept(coppice_reply *reply, Form expected);

/* Whether a problem says that the change may or may not have been made. */
bool coppice_reply_is_unsure(coppice_reply *reply);

/* The selected item, owned by the reply; NULL if it is not JSON. */
cJSON *coppice_reply_tree(coppice_reply *reply);

/* The value at a JSON Pointer, or NULL. */
cJSON *coppice_json_at(const cJSON *root, const char *pointer);

/* The text of a string, number or boolean, owned by `value`; otherwise NULL. */
const char *coppice_json_text(cJSON *value);

#endif

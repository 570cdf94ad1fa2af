/* One call to a named learner: its operation, its arguments, and then its reply. */
#ifndef COPPICE_RUNTIME_CALL_H
#define COPPICE_RUNTIME_CALL_H

#include "engine/model.h"
#include "runtime/pool.h"
#include "store/change.h"

enum { NAME_BYTES = 128, KEY_BYTES = 255, LIMIT_BATCH = 1000000 };

#define CONTAINER_OF(pointer, type, member) ((type *)((char *)(pointer)-offsetof(type, member)))

typedef struct Call Call;
typedef struct Learner Learner;
typedef struct Service Service;

enum {
    OP_STATE = 1,       /* needs the learner in memory */
    OP_TRIES_STATE = 2, /* wants it there, but can run on a damaged learner */
    OP_CHANGES = 4,     /* writes, and honours an Idempotency-Key */
    OP_LEARNS = 8,      /* refused while the learner is frozen */
    OP_ABSENT_OK = 16,  /* the learner need not exist */
    OP_BRIEF = 32,      /* takes about one step's time for each example, and never blocks */
    OP_OUTLIVES = 64,   /* its key is kept apart from the learner's own */
    OP_FREES = 128,     /* worth trying even on a full disk */
};

typedef struct {
    /* Has the learner to itself. It writes the reply and fills call->change. */
    Status (*run)(Call *call, Learner *learner, Error *error);
    unsigned flags;
} Operation;

/* Each is listed with the arguments that it reads. */
extern const Operation op_create, /* packed: an Origin */
    op_read, op_patch,            /* packed: a Definition; freeze */
    op_delete, op_predict,        /* packed: a batch; count, form, skip */
    op_predict_and_hold,          /* the same, when some example has an id */
    op_update, op_update_late,    /* likewise */
    op_act,                       /* packed: a Turn */
    op_metrics, op_history,       /* from, to, limit */
    op_features, op_feature,      /* id */
    op_traces,                    /* from, to, limit, and id if has_id */
    op_inputs, op_checkpoint,     /* packed: the label */
    op_checkpoints, op_restore,   /* id */
    op_drop_checkpoint,           /* id */
    op_export, op_import;         /* snapshot */

/* The body of a PUT. */
typedef struct {
    Slice source;        /* the learner to clone, or empty */
    uint64_t checkpoint; /* 0 for the source as it is now */
    bool has_seed, has_inputs;
    Definition definition;
} Origin;

void origin_codec(Origin *origin, Codec *codec);

typedef enum { FORM_SINGLE, FORM_ARRAY, FORM_LINES } BatchForm;
typedef enum { FREEZE_KEEP, FREEZE_ON, FREEZE_OFF } Freeze;
typedef enum { MEDIA_JSON, MEDIA_LINES, MEDIA_BYTES } Media;

typedef struct {
    uint32_t count;
    BatchForm form;
    bool skip, has_id;
    Freeze freeze;
    uint64_t id, from, to, limit;
    Slice snapshot;
    Slice key;            /* the Idempotency-Key, or empty */
    uint64_t fingerprint; /* of the request, if it has a key */
} Arguments;

/* What the learner will be once a call is durable. */
typedef struct {
    bool exists, frozen;
    Task task;
    char algorithm[32];
    uint64_t seq; /* of the last journal entry */
    uint64_t step;
    double due; /* no id or episode expires before this; NEVER if none is open */
} Summary;

#define NEVER 1e300

struct Call {
    /* The caller sets these. */
    const Operation *operation;
    char name[NAME_BYTES + 1];
    Buffer packed;
    Arguments args;
    /* Called once, on any thread, when everything that the reply shows is durable. */
    void (*finished)(Call *call);

    /* The result: `error`, or else the reply. */
    Error error;
    uint32_t example; /* the one at fault in a batch, or NONE */
    int http_status;
    Media media;
    Buffer reply;
    bool replayed;

    /* The service's own. */
    Service *service;
    Learner *learner;
    Change change;
    Job job;
    Call *next;
    Summary summary;
    const Operation *then; /* to run next, once `name` and `then_name` have been swapped */
    char then_name[NAME_BYTES + 1];
    Buffer carried; /* from one operation to the next */
    size_t charged; /* to the budget, for what a batch has put in `change` */
    bool wrote;
    unsigned retries;
};

/* The call's buffers are charged to `budget`. */
void call_init(Call *call, Budget *budget);
/* Readies it for another use. */
void call_reset(Call *call);
void call_finish(Call *call);

bool call_name_is_valid(Slice name);

/* A batch holds examples, and with on_error=skip the errors of those that could not be read. */
void batch_add_example(Buffer *batch, Example *example, Slice *names);
void batch_add_error(Buffer *batch, const Error *error);

typedef struct {
    Codec codec;
    Slice names;
} BatchReader;

/* Gives the next example, or the error in its place. */
Status batch_read(BatchReader *reader, Example *example, Error *error);

#endif

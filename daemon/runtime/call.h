/* One call to a named learner: its operation and arguments, what that finds, and then its reply. */
#ifndef COPPICE_RUNTIME_CALL_H
#define COPPICE_RUNTIME_CALL_H

#include "engine/command.h"
#include "engine/effects.h"
#include "engine/learner.h"
#include "runtime/pool.h"
#include "store/change.h"
#include "store/trace_text.h"

enum { NAME_BYTES = 128, KEY_BYTES = 255, LARGEST_KEPT_REPLY = 1 << 20 };

#define CONTAINER_OF(pointer, type, member) ((type *)((char *)(pointer)-offsetof(type, member)))

typedef struct Call Call;
typedef struct Tenant Tenant;
typedef struct Replica Replica;
typedef struct Runtime Runtime;

enum {
    OP_LOADS = 1,        /* needs the learner in memory */
    OP_TRIES_LOAD = 2,   /* wants it there, but can run on a damaged learner */
    OP_CHANGES = 4,      /* writes, and honours an Idempotency-Key */
    OP_LEARNS = 8,       /* refused while the learner is frozen */
    OP_ABSENT_OK = 16,   /* the learner need not exist */
    OP_BRIEF = 32,       /* takes about one step's time for each example, and never blocks */
    OP_OUTLIVES = 64,    /* its key is kept apart from the learner's own */
    OP_FREES = 128,      /* worth trying even on a full disk */
    OP_GROWS = 256,      /* may not overdraw the memory budget */
    OP_PRELUDE = 512,    /* another operation will give the call its reply */
    OP_YIELDS = 1024,    /* waits while a rebuild of its learner is catching up */
    OP_HIDES_KEY = 2048, /* only a hash of its key is kept */
    /* It takes several turns at its tenant. So `run` is called without holding that, must not
     * block, and unless it fails, sees the call through to `finished`. */
    OP_CONDUCTS = 4096,
    OP_UNLEASED = 8192,  /* it answers nobody, so it runs even if the node may not */
    OP_PREDICTS = 16384, /* and does no more, so a replica can answer it */
};

typedef struct {
    /* Has the tenant to itself. It fills call->findings, and call->change or call->result. */
    Status (*run)(Call *call, Tenant *tenant, Error *error);
    unsigned flags;
} Operation;

/* Each is listed with the arguments that it reads, and after the arrow, what it finds. */
extern const Operation op_create, /* packed: an Origin -> created */
    op_import,                    /* snapshot -> created */
    op_export,                    /* -> the reply's body */
    op_export_for_clone,          /* id: a checkpoint, or 0 -> the reply's body */
    op_delete, op_inspect,        /* -> just the learner */
    op_predict, op_update,        /* packed, command -> answers */
    op_predict_and_hold,          /* the same, when some example has an id */
    op_update_late, op_act,       /* likewise; an update is late if it has a time, too */
    op_list_pending,              /* from, limit, held -> rows of HeldId, next */
    op_read_pending,              /* packed: the id -> one row of HeldId */
    op_drop_pending,              /* packed, command */
    op_decisions,                 /* from and id: a place, limit -> rows of Example, next, offset */
    op_evaluate,                  /* packed: each a Wish -> a Valuation in the rows */
    op_patch,                     /* packed, command */
    op_challenge,                 /* packed, command -> created */
    op_challengers,               /* packed, command -> created */
    op_history,                   /* from, to, limit -> rows of HistoryRow, next */
    op_traces,                    /* from, to, limit, and id if has_id -> rows of TraceRow, next */
    op_notices,                   /* from: after this id, limit -> rows of NoticeRow, next */
    op_replacements,              /* from, to, limit -> rows of ReplacementRow, next */
    op_checkpoints,               /* -> rows of CheckpointRow */
    op_checkpoint,                /* packed: the label -> checkpoint */
    op_restore,                   /* id, drop_keys -> checkpoint: the undo, or 0 */
    op_forget, /* packed: a Criterion -> forgotten, checkpoint: the undo, rows: ids dropped */
    op_drop_checkpoint; /* id */

typedef struct {
    Command command; /* but for `packed`, which is the call's */
    bool has_id, drop_keys, held;
    uint64_t id, from, to, limit;
    Slice snapshot;
    Slice key;            /* the Idempotency-Key, or empty */
    uint64_t fingerprint; /* of the request, if it has a key */
} Arguments;

/* What a forgetting took away, or would. */
typedef struct {
    bool dry_run, exact;
    bool blind;     /* the input was ignored, so examples could not be told by it */
    bool shortened; /* it would be exact, but for a challenger whose history has partly gone */
    bool elsewhere; /* a value stays in some other role */
    uint64_t examples, ids, step;
} Forgotten;

/* Valid while the call is being presented. */
typedef struct {
    const Learner *learner; /* NULL unless it is in memory */
    Slice answers;
    Slice rows; /* each packed by its codec. A HistoryRow of ordinal 0 is the open interval. */
    bool more, created;
    uint64_t next;   /* if there is `more`, the step at which it starts, or the place after which */
    uint64_t offset; /* likewise, within a row of the journal */
    uint64_t count;  /* of the rows that were offered to a page */
    uint64_t checkpoint;
    Forgotten forgotten;
} Findings;

typedef enum { MEDIA_JSON, MEDIA_LINES, MEDIA_BYTES } Media;

/* The runtime keeps it under the call's key, and does not look inside. */
typedef struct {
    int status;
    Media media;
    Buffer body;
    Buffer digest; /* kept in place of a body over LARGEST_KEPT_REPLY */
} Reply;

/* What is known of a learner without loading it. */
typedef struct {
    bool exists, frozen;
    uint32_t revision;
    char task[16], algorithm[32];
    uint64_t id;  /* in the store */
    uint64_t seq; /* of the last journal entry */
    uint64_t step, last_checkpoint;
    Deadline deadline;
    double upkeep; /* see runtime/retention.h */
    /* These are not stored. They start afresh with the daemon, and `scored` says if `quality` has.
     */
    bool scored, below_baseline;
    uint32_t alarms[ALARM_KIND_COUNT];
    Quality quality;
} Summary;

struct Call {
    /* The caller sets these. */
    const Operation *operation;
    char name[NAME_BYTES + 1];
    Buffer packed;
    Arguments args;
    /* Writes the reply. It comes before the commit, since a reply is kept with its change. */
    Status (*present)(Call *call, const Findings *findings, Error *error);
    /* Called once, on any thread, when everything that the reply shows is durable. */
    void (*finished)(Call *call);

    /* What came of it: `error`, or else the reply. */
    Error error;
    uint32_t example; /* the one at fault, or NONE */
    bool unknown;     /* in spite of the error, the change may have been made */
    Reply reply;
    bool replayed;   /* the reply is the one kept under its key, */
    bool undone;     /* and a restore has since taken back what it did */
    bool unscrubbed; /* what it deleted may still be in the files */
    bool unvacuumed; /* likewise, in those of a server */

    /* The runtime's own. */
    Budget *budget;
    Runtime *runtime;
    Tenant *tenant;
    Replica *replica; /* the one that it was last lent */
    double seconds;   /* what its operation took */
    Findings findings;
    Result result;
    Buffer rows;
    Change change;
    Job job;
    Call *next;
    Summary summary;       /* what the learner will be once the change is durable */
    const Operation *then; /* to run next, once `name` and `then_name` have been swapped */
    char then_name[NAME_BYTES + 1];
    Buffer carried;                      /* from one operation to the next */
    uint32_t notices[NOTICE_KIND_COUNT]; /* in its change */
    bool wrote, undoable;
    uint64_t key_place; /* of the expired reply that has its key, or NO_PLACE */
    double upkeep;      /* the summary's, once the operation is done */
    void *errand;       /* of an operation that conducts */
    unsigned retries;
};

/* The call's buffers are charged to `budget`. */
void call_init(Call *call, Budget *budget);
/* Readies it for another use. */
void call_reset(Call *call);
/* Lets go of all but the reply and the error. */
void call_trim(Call *call);
/* Forgets what an operation left, so that the call can run again. */
void call_rewind(Call *call);
void call_finish(Call *call);

/* Exchanges `name` and `then_name`. */
void call_swap_names(Call *call);

/* Whether a finished call is a clone that did not find its source on this node. If so, its error is
 * cleared, and `name` is the source's. */
bool clone_wants_source(Call *call, uint64_t *checkpoint);
/* Readies it to be submitted again. With `fetched`, its reply's body is what op_export_for_clone
 * gave on the source's node. */
void clone_resume(Call *call, bool fetched);

bool call_name_is_valid(Slice name);

#endif

/* The finished decisions in a learner's kept history: pages of them, and estimates from them. */
#include "engine/evaluation.h"
#include "engine/events.h"
#include "runtime/kept.h"
#include "runtime/runtime.h"

/* A page ends once its decisions amount to this, whatever its limit. */
enum { LARGEST_PAGE = 8 << 20 };

typedef struct Walk Walk;

struct Walk {
    Call *call;
    /* Takes a decision that lies so far into its row. False ends the walk. */
    bool (*visit)(Walk *walk, Example *decision, uint64_t offset);
    void *context;
    uint64_t seq; /* that the row in hand follows */
    bool ended;
    Status status;
    Error *error;
};

static Status damaged(Error *error) {
    return error_set(error, STATUS_DAMAGED, "history_damaged",
                     "the kept decisions are damaged on disk; PATCH params.keep_history to 0 to "
                     "drop them");
}

static Status visit_events(Walk *walk, const JournalRow *row) {
    if (walk->call->runtime->abandon) {
        return error_stopping(walk->error);
    }
    if (row->seq > walk->seq + row->entries || row_checksum(row->seq, row->body) != row->checksum) {
        return damaged(walk->error);
    }
    for (Codec codec = codec_reader(row->body); !walk->ended && codec_left(&codec);) {
        uint64_t offset = row->body.size - codec_left(&codec);
        Event event;
        TRY(event_read(&codec, &(Slice){0}, &event, walk->error));
        walk->ended = event.kind == EVENT_UPDATE && !walk->visit(walk, &event.example, offset);
    }
    return walk->status;
}

static bool visit_row(const JournalRow *row, void *context) {
    Walk *walk = context;
    walk->status = visit_events(walk, row);
    walk->ended |= walk->status != STATUS_OK;
    walk->seq = row->seq;
    return !walk->ended;
}

/* From walk->seq, or from the start of the history if that is later. */
static Status take_walk(Walk *walk, Tenant *tenant, Error *error) {
    Store *store = tenant->runtime->store;
    uint64_t learner = tenant->current.id;
    CheckpointRow start;
    if (!tenant->learner->earnings) {
        return error_invalid(error, "wrong_task",
                             "only a learner with \"task\": \"choice\" makes decisions; this one "
                             "does %s",
                             tenant->current.task);
    }
    tenant_settle(tenant);
    TRY(kept_find_oldest(tenant->runtime, learner, &start, error));
    if (start.id == 0) {
        return STATUS_OK;
    }
    walk->seq = walk->seq > start.seq ? walk->seq : start.seq;
    walk->error = error;
    TRY(store_read_kept(store, learner, walk->seq, visit_row, walk, error));
    TRY(walk->ended ? STATUS_OK
                    : store_read_journal(store, learner, walk->seq, visit_row, walk, error));
    return walk->status;
}

static bool add_listed(Walk *walk, Example *decision, uint64_t offset) {
    Call *call = walk->call;
    Findings *findings = &call->findings;
    if (walk->seq == call->args.from && offset < call->args.id) {
        return true;
    }
    findings->more = findings->count++ == call->args.limit || call->rows.size > LARGEST_PAGE;
    findings->next = walk->seq;
    findings->offset = offset;
    if (!findings->more) {
        example_codec(decision, &(Slice){0}, &(Codec){.out = &call->rows});
    }
    return !findings->more && !call->rows.failed;
}

static Status list(Call *call, Tenant *tenant, Error *error) {
    return take_walk(&(Walk){call, add_listed, .seq = call->args.from}, tenant, error);
}

static bool add_evaluated(Walk *walk, Example *decision, uint64_t offset) {
    (void)offset;
    walk->status = evaluation_add(walk->context, decision, walk->error);
    return walk->status == STATUS_OK;
}

static Status estimate(Call *call, Tenant *tenant, Evaluation *evaluation, Error *error) {
    Valuation valuation;
    TRY(evaluation_start(evaluation, buffer_slice(&call->packed), error));
    TRY(take_walk(&(Walk){call, add_evaluated, .context = evaluation}, tenant, error));
    TRY(evaluation_conclude(evaluation, &valuation, error));
    if (valuation.estimate.count == 0) {
        bool keeps = learner_setting(tenant->learner, COMMON_KEEP_HISTORY) > 0;
        return error_set(error, STATUS_CONFLICT, "no_decisions",
                         "none of these ids is among the kept decisions; %s",
                         keeps ? "GET .../decisions lists those that have finished within "
                                 "params.keep_history"
                               : "set params.keep_history, to keep them from now on");
    }
    buffer_add(&call->rows, &valuation, sizeof valuation);
    return STATUS_OK;
}

static Status evaluate(Call *call, Tenant *tenant, Error *error) {
    Evaluation evaluation = {.heap.budget = call->budget};
    Status status = estimate(call, tenant, &evaluation, error);
    heap_finish(&evaluation.heap);
    return status;
}

const Operation op_decisions = {list, OP_LOADS};
const Operation op_evaluate = {evaluate, OP_LOADS};

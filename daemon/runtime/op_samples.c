/* Pages of the stored samples: scores and traces. */
#include "runtime/history.h"
#include "runtime/tenant.h"

/* A page of traces ends at this size, whatever its limit. As JSON it is a little over twice that.
 */
enum { LARGEST_PAGE = 14 << 20 };

typedef struct {
    Call *call;
    uint64_t count, last_step;
} Page;

/* Whether the page takes a row of this step. If not, the next page starts there. */
static bool admits(Page *page, uint64_t step) {
    Findings *findings = &page->call->findings;
    findings->more =
        page->count++ == page->call->args.limit || page->call->rows.size > LARGEST_PAGE;
    findings->next = page->last_step = step;
    return !findings->more && !page->call->rows.failed;
}

static SampleRange range_of(const Call *call) {
    return (SampleRange){.from = call->args.from, .to = call->args.to};
}

static bool add_history(const HistoryRow *row, void *context) {
    Page *page = context;
    HistoryRow copy = *row;
    bool admitted = admits(page, row->step);
    if (admitted) {
        history_row_whole_codec(&copy, &(Codec){.out = &page->call->rows});
    }
    return admitted;
}

static Status history(Call *call, Tenant *tenant, Error *error) {
    const Learner *learner = tenant->learner;
    Page page = {call, .last_step = UINT64_MAX};
    tenant_settle(tenant);
    TRY(store_read_history(call->runtime->store, tenant->current.id, range_of(call), add_history,
                           &page, error));
    HistoryRow open = history_row(0, learner->model->step, 0, learner->metrics.interval);
    if (!call->findings.more && learner->metrics.interval.count > 0 &&
        open.step != page.last_step && open.step >= call->args.from && open.step <= call->args.to) {
        add_history(&open, &page);
    }
    return STATUS_OK;
}

/* Leaves `out` empty if the trace lacks the feature. */
static void narrow(Slice features, uint64_t id, Buffer *out) {
    for (TraceCursor at = {.rest = features}; !out->size && trace_text_next(&at);) {
        if (at.feature.id == id) {
            trace_text_open(out);
            trace_text_add(out, &at.feature);
            trace_text_close(out);
        }
    }
}

static bool add_trace(const TraceRow *row, void *context) {
    Page *page = context;
    Call *call = page->call;
    TraceRow copy = *row;
    Buffer one = {0};
    if (call->args.has_id) {
        narrow(row->features, call->args.id, &one);
        call->rows.failed |= one.failed;
        copy.features = buffer_slice(&one);
    }
    bool shown = !call->args.has_id || one.size, onward = !shown || admits(page, row->step);
    if (shown && onward) {
        trace_row_codec(&copy, &(Codec){.out = &call->rows});
    }
    buffer_finish(&one);
    return onward;
}

static Status traces(Call *call, Tenant *tenant, Error *error) {
    tenant_settle(tenant);
    return store_read_traces(call->runtime->store, tenant->current.id, range_of(call), add_trace,
                             &(Page){.call = call}, error);
}

const Operation op_history = {history, OP_LOADS};
const Operation op_traces = {traces, 0};

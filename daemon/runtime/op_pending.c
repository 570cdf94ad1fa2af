/* Reading the ids that wait. */
#include "engine/waiting.h"
#include "runtime/rows.h"

/* A page ends once its ids and their inputs amount to this, whatever its limit. */
enum { LARGEST_PAGE = 14 << 20 };

typedef struct {
    Call *call;
    uint64_t count;
} Page;

static bool add_listed(const PendingRow *row, void *context) {
    Page *page = context;
    Call *call = page->call;
    call->findings.more = page->count++ == call->args.limit || call->rows.size > LARGEST_PAGE;
    if (!call->findings.more) {
        call->findings.next = row->place;
        rows_add_id(call, row);
    }
    return !call->findings.more && !call->rows.failed;
}

static Status list(Call *call, Tenant *tenant, Error *error) {
    tenant_settle(tenant);
    return store_scan_pending(call->runtime->store, tenant->current.id,
                              (PendingRange){call->args.from, call->args.held}, add_listed,
                              &(Page){.call = call}, error);
}

static Status read_one(Call *call, Tenant *tenant, Error *error) {
    Slice id = buffer_slice(&call->packed);
    Page page = {.call = call};
    tenant_settle(tenant);
    TRY(store_read_pending(call->runtime->store, tenant->current.id, id, add_listed, &page, error));
    return page.count ? STATUS_OK
                      : waiting_not_found(tenant->learner, id,
                                          "GET .../pending lists those that are", error);
}

const Operation op_list_pending = {list, OP_LOADS};
const Operation op_read_pending = {read_one, OP_LOADS};

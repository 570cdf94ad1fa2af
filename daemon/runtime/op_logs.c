/* Pages of a learner's notices, and of its replacements. */
#include "runtime/runtime.h"
#include "runtime/tenant.h"

/* Whatever its limit, a page of notices ends here. */
enum { LARGEST_PAGE = 4 << 20 };

static bool add_notice(const NoticeRow *row, void *context) {
    Call *call = context;
    Findings *findings = &call->findings;
    findings->more = findings->count++ == call->args.limit || call->rows.size > LARGEST_PAGE;
    if (findings->more) {
        return false;
    }
    NoticeRow copy = *row;
    findings->next = row->id;
    notice_row_listing_codec(&copy, &(Codec){.out = &call->rows});
    return !call->rows.failed;
}

static Status notices(Call *call, Tenant *tenant, Error *error) {
    tenant_settle(tenant);
    return store_read_notices(call->runtime->store, tenant->current.id, call->args.from, add_notice,
                              call, error);
}

Status runtime_read_notices(Runtime *runtime, Call *call, Error *error) {
    call->findings = (Findings){0};
    TRY(store_read_all_notices(runtime->store, call->args.from, add_notice, call, error));
    call->findings.rows = buffer_slice(&call->rows);
    return call->rows.failed ? error_no_memory(error) : STATUS_OK;
}

/* The next page is named by its step, so a page never ends within one. */
static bool add_replacement(const ReplacementRow *row, void *context) {
    Call *call = context;
    Findings *findings = &call->findings;
    findings->more = findings->count++ >= call->args.limit && row->step != findings->next;
    findings->next = row->step;
    if (!findings->more) {
        ReplacementRow copy = *row;
        replacement_row_codec(&copy, &(Codec){.out = &call->rows});
    }
    return !findings->more && !call->rows.failed;
}

static Status replacements(Call *call, Tenant *tenant, Error *error) {
    tenant_settle(tenant);
    return store_read_replacements(call->runtime->store, tenant->current.id,
                                   (SampleRange){.from = call->args.from, .to = call->args.to},
                                   add_replacement, call, error);
}

const Operation op_notices = {notices, 0};
const Operation op_replacements = {replacements, 0};

#include "runtime/lineage.h"

typedef struct {
    uint64_t seq; /* how far back the walk has come */
    Buffer *spans;
} Walk;

static bool step_back(const RestoreRow *row, void *context) {
    Walk *walk = context;
    if (row->seq <= walk->seq) {
        buffer_add(walk->spans, &(SeqSpan){row->to_seq, row->seq - 1}, sizeof(SeqSpan));
        walk->seq = row->to_seq;
    }
    return true;
}

Status lineage_undone(Tenant *tenant, uint64_t seq, Buffer *spans, Error *error) {
    buffer_add(spans, &(SeqSpan){seq, SEQ_UNDONE}, sizeof(SeqSpan));
    TRY(store_read_restores(tenant->runtime->store, tenant->current.id, step_back,
                            &(Walk){seq, spans}, error));
    return spans->failed ? error_no_memory(error) : STATUS_OK;
}

bool lineage_holds(const Buffer *spans, uint64_t seq) {
    const SeqSpan *each = (const SeqSpan *)(const void *)spans->data;
    for (size_t i = 0; i < spans->size / sizeof *each; i++) {
        if (seq > each[i].after && seq <= each[i].up_to) {
            return true;
        }
    }
    return false;
}

#include "runtime/parking.h"

static void add_parked(Tenant *tenant, Call *call) {
    call->next = tenant->parked;
    tenant->parked = call;
}

bool parking_begin(Call *call, Buffer *late_rows) {
    Tenant *tenant = call->tenant;
    pthread_mutex_lock(&tenant->lock);
    bool vacant = !tenant->rebuilding;
    if (vacant) {
        tenant->late_rows = late_rows;
        tenant->rebuilding = true;
    } else {
        add_parked(tenant, call);
    }
    pthread_mutex_unlock(&tenant->lock);
    return vacant;
}

bool parking_park(Call *call) {
    Tenant *tenant = call->tenant;
    pthread_mutex_lock(&tenant->lock);
    bool parked = tenant->catching_up;
    if (parked) {
        add_parked(tenant, call);
    }
    pthread_mutex_unlock(&tenant->lock);
    return parked;
}

/* The buffer is charged to no budget, since making room would take tenants' locks. */
void parking_note_rows(Tenant *tenant, const Change *change) {
    pthread_mutex_lock(&tenant->lock);
    Change late = {.writes = tenant->late_rows ? *tenant->late_rows : (Buffer){0}};
    Write write;
    for (Codec at = change_start(change); tenant->late_rows && change_next(&at, &write);) {
        if (write.kind == WRITE_PENDING || write.kind == WRITE_LABEL_PENDING ||
            write.kind == WRITE_REPLY) {
            change_add(&late, &write);
            *tenant->late_rows = late.writes;
        }
    }
    pthread_mutex_unlock(&tenant->lock);
}

void parking_take_rows(Tenant *tenant, Buffer *rows) {
    pthread_mutex_lock(&tenant->lock);
    if (tenant->late_rows) {
        *rows = *tenant->late_rows;
        *tenant->late_rows = (Buffer){0};
    }
    pthread_mutex_unlock(&tenant->lock);
}

Call *parking_end(Tenant *tenant) {
    pthread_mutex_lock(&tenant->lock);
    Call *first = NULL;
    for (Call *call; (call = tenant->parked); first = call) {
        tenant->parked = call->next;
        call->next = first;
    }
    tenant->late_rows = NULL;
    tenant->rebuilding = tenant->catching_up = tenant->history_pinned = false;
    pthread_mutex_unlock(&tenant->lock);
    return first;
}

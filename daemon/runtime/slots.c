#include "runtime/slots.h"

Status slots_admit(const Runtime *runtime, uint32_t slot, Error *error) {
    const Cluster *cluster = runtime->cluster;
    if (!cluster) {
        return STATUS_OK;
    }
    uint64_t node = membership_tenure(cluster->membership);
    if (!node) {
        return error_cut_off(error);
    }
    const HeldSlot *own = &cluster->slots[slot];
    SlotState state = own->state;
    return (state == SLOT_SERVING || state == SLOT_CLOSING) && own->node == node
               ? STATUS_OK
               : error_not_owner(error);
}

/* The tenant is in use, so its slot cannot be absent. */
void slots_lose(const Tenant *tenant) {
    Cluster *cluster = tenant->runtime->cluster;
    if (cluster) {
        cluster->slots[tenant->slot].state = SLOT_LOST;
        routine_wake(&cluster->steward);
    }
}

bool slots_has_gone(const Tenant *tenant) {
    const Cluster *cluster = tenant->runtime->cluster;
    return cluster && cluster->slots[tenant->slot].state == SLOT_LOST;
}

/* Keeps links connected to the right server, and lends a few of them to readers. */
#include <stdlib.h>

#include "store/postgres/internal.h"

/* A visitor may read again, and must not wait for a link while it has one. */
static _Thread_local unsigned held_here;

Status links_ready(Postgres *postgres, Link *link, Error *error) {
    if (!membership_tenure(&postgres->membership) || membership_is_stopped(&postgres->membership)) {
        return error_cut_off(error);
    }
    uint64_t generation = postgres->generation;
    if (link->generation != generation || !link_is_sound(link)) {
        link_close(link);
        TRY(link_open(link, postgres->options.uri, postgres->patience, error));
        link->generation = generation;
        link->membership = &postgres->membership;
    }
    if (link->server != postgres->server) {
        link_close(link);
        return error_cut_off(error);
    }
    return STATUS_OK;
}

Status links_borrow(Postgres *postgres, Link **link, Error *error) {
    pthread_mutex_lock(&postgres->lock);
    while (postgres->borrowed >= POOLED_LINKS && held_here == 0) {
        pthread_cond_wait(&postgres->returned, &postgres->lock);
    }
    *link = postgres->idle ? postgres->idle : calloc(1, sizeof **link);
    if (*link) {
        postgres->idle = (*link)->next;
        postgres->borrowed++;
        held_here++;
    }
    pthread_mutex_unlock(&postgres->lock);
    if (!*link) {
        return error_no_memory(error);
    }
    Status status = links_ready(postgres, *link, error);
    if (status != STATUS_OK) {
        links_return(postgres, *link);
    }
    return status;
}

void links_return(Postgres *postgres, Link *link) {
    held_here--;
    pthread_mutex_lock(&postgres->lock);
    link->next = postgres->idle;
    postgres->idle = link;
    postgres->borrowed--;
    pthread_cond_signal(&postgres->returned);
    pthread_mutex_unlock(&postgres->lock);
}

SlotArrays slot_arrays(const Epochs *epochs) {
    SlotArrays arrays = {0};
    for (uint32_t slot = 0; slot < SLOT_COUNT; slot++) {
        if (epochs->of[slot]) {
            array_add(&arrays.slots, slot);
            array_add(&arrays.epochs, epochs->of[slot]);
        }
    }
    return arrays;
}

void slot_arrays_finish(SlotArrays *arrays) {
    buffer_finish(&arrays->slots);
    buffer_finish(&arrays->epochs);
}

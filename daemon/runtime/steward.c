#include "runtime/steward.h"

#include <unistd.h>

#include "base/log.h"
#include "runtime/directory.h"
#include "runtime/recovery.h"
#include "runtime/slots.h"

/* Calls wait while their slot changes hands, so few slots go at a time, and their learners are
 * saved only for so long. One that is left out replays its journal. */
enum { GIVEN_AT_ONCE = 128, TAKEN_AT_ONCE = 256, READ_AT_ONCE = 32, CLOSING_MICROSECONDS = 2000 };
static const double SAVING_SECONDS = 0.25;

/* A slot whose calls have not ended by then is opened again, and another goes in its place. */
static const double CLOSING_SECONDS = 1;

static const double IDLE = 1, WHILE_LOST = 0.01;

/* Takes those of the slots that nothing is using out of memory, and leaves just them in *slots. */
static uint32_t drop(Runtime *runtime, Epochs *slots, bool saving) {
    Tenant *tenants;
    uint32_t count = directory_take_slots(runtime, slots, &tenants);
    double until = runtime_steady(runtime) + SAVING_SECONDS;
    for (Tenant *tenant = tenants; saving && tenant && runtime_steady(runtime) < until;
         tenant = tenant->next_taken) {
        if (tenant->learner && recovery_is_worth_saving(tenant)) {
            recovery_save_idle(tenant);
        }
    }
    directory_destroy_taken(tenants);
    runtime->cluster->held -= count;
    return count;
}

/* Returns whether some are still in use. */
static bool drop_lost(Runtime *runtime) {
    Cluster *cluster = runtime->cluster;
    uint64_t node = cluster->membership->node;
    Epochs lost = {0};
    uint32_t count = 0;
    for (uint32_t i = 0; i < SLOT_COUNT; i++) {
        HeldSlot *slot = &cluster->slots[i];
        if (slot->state == SLOT_LOST || (slot->state != SLOT_ABSENT && slot->node != node)) {
            slot->state = SLOT_LOST;
            lost.of[i] = slot->epoch;
            count++;
        }
    }
    return count && drop(runtime, &lost, false) < count;
}

/* A read that is too slow for the store's deadline is tried again with half as many slots. */
static Status load(Runtime *runtime, uint64_t node, const Epochs *claimed, Error *error) {
    Cluster *cluster = runtime->cluster;
    for (uint32_t i = 0; i < SLOT_COUNT;) {
        Epochs part = {0};
        uint32_t count = 0;
        for (; i < SLOT_COUNT && count < (uint32_t)READ_AT_ONCE >> cluster->caution; i++) {
            if (claimed->of[i]) {
                cluster->slots[i].node = node;
                cluster->slots[i].epoch = part.of[i] = claimed->of[i];
                count++;
            }
        }
        if (count && directory_add_slots(runtime, &part, error) != STATUS_OK) {
            cluster->caution += READ_AT_ONCE >> cluster->caution > 1;
            return error->status;
        }
        cluster->held += count;
    }
    cluster->caution -= cluster->caution > 0;
    return STATUS_OK;
}

/* Slots that the store has as this node's come too. They were dropped, or a claim's answer was
 * lost. Returns whether it got any. */
static bool take(Runtime *runtime, uint64_t node, uint32_t most) {
    Cluster *cluster = runtime->cluster;
    uint32_t held = cluster->held;
    Epochs slots;
    for (uint32_t i = 0; i < SLOT_COUNT; i++) {
        slots.of[i] = cluster->slots[i].state == SLOT_ABSENT;
    }
    Error error;
    Status status = cluster->membership->claim(cluster->membership, node, most, &slots, &error);
    status = status ? status : load(runtime, node, &slots, &error);
    if (status != STATUS_OK && !cluster->cannot_take) {
        log_warning("cannot take slots: %s", error.detail);
    }
    cluster->cannot_take = status != STATUS_OK && cluster->held == held;
    return cluster->held > held;
}

static bool change_state(HeldSlot *slot, SlotState from, SlotState to) {
    return atomic_compare_exchange_strong(&slot->state, &from, to);
}

/* Hands over the closing slots whose calls have ended, and returns how many are left. */
static uint32_t release_closed(Runtime *runtime, uint64_t node) {
    Cluster *cluster = runtime->cluster;
    Epochs slots = {0};
    uint32_t closing = 0;
    for (uint32_t i = 0; i < SLOT_COUNT; i++) {
        const HeldSlot *slot = &cluster->slots[i];
        if (slot->state == SLOT_CLOSING) {
            slots.of[i] = slot->pins == 0 ? slot->epoch : 0;
            closing++;
        }
    }
    uint32_t count = drop(runtime, &slots, true);
    if (count) {
        cluster->membership->release(cluster->membership, node, &slots, &(Error){0});
    }
    return closing - count;
}

static void give(Runtime *runtime, uint64_t node, uint32_t count) {
    Cluster *cluster = runtime->cluster;
    for (uint32_t tried = 0; count && tried < SLOT_COUNT; tried++) {
        HeldSlot *slot = &cluster->slots[cluster->next_to_go++ % SLOT_COUNT];
        count -= change_state(slot, SLOT_SERVING, SLOT_CLOSING);
    }
    double until = runtime_steady(runtime) + CLOSING_SECONDS;
    while (release_closed(runtime, node) && runtime_steady(runtime) < until) {
        usleep(CLOSING_MICROSECONDS);
    }
    for (uint32_t i = 0; i < SLOT_COUNT; i++) {
        change_state(&cluster->slots[i], SLOT_CLOSING, SLOT_SERVING);
    }
}

static uint32_t least(uint32_t a, uint32_t b) {
    return a < b ? a : b;
}

/* Returns whether it has more to do at once. */
static bool level_out(Runtime *runtime, uint64_t node) {
    Cluster *cluster = runtime->cluster;
    Membership *membership = cluster->membership;
    pthread_mutex_lock(&cluster->lock);
    const Map *map = cluster->map;
    bool current = map->own_id == node, lapsed = map->lapsed, vacancies = map->free_slots;
    uint32_t share = cluster->draining ? 0 : map->share, strays = 0, held = cluster->held;
    for (uint32_t i = 0; i < SLOT_COUNT; i++) {
        strays += map->own[i] && cluster->slots[i].state == SLOT_ABSENT;
    }
    /* It saw its own lease as run out, which says nothing of its share. */
    current &= share > 0 || cluster->draining || map->takers > SLOT_COUNT;
    pthread_mutex_unlock(&cluster->lock);
    if (!current || cluster->unfit) {
        cluster->cannot_take = false;
        return false;
    }
    if (lapsed && membership->evict(membership, &(Error){0}) == STATUS_OK) {
        vacancies = true;
    }
    uint32_t wanted = vacancies && held + strays < share ? share - held - strays : 0;
    if (!wanted && (!strays || cluster->draining)) {
        cluster->cannot_take = false;
    } else if (take(runtime, node,
                    cluster->cannot_take && strays ? 0 : least(wanted, TAKEN_AT_ONCE))) {
        return true;
    }
    if (held > share) {
        give(runtime, node, least(held - share, GIVEN_AT_ONCE));
    }
    return cluster->held < held;
}

double steward_turn(void *context) {
    Runtime *runtime = context;
    bool waiting = drop_lost(runtime);
    uint64_t node = membership_tenure(runtime->cluster->membership);
    return node && level_out(runtime, node) ? 0 : waiting ? WHILE_LOST : IDLE;
}

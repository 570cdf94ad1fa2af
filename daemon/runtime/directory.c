#include "runtime/directory.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/text.h"
#include "runtime/key_index.h"
#include "runtime/replicas.h"
#include "runtime/slots.h"
#include "runtime/timers.h"

enum { LIMIT_LEARNERS = 20000000 };

static const Summary ABSENT = {.deadline.due = NEVER};

/* NULL if there is none. */
static RollEntry **find(const Directory *directory, const char *name) {
    RollEntry **entry =
        roll_at(&directory->roll, roll_find(&directory->roll, slice_of(name), false));
    return entry && strcmp((*entry)->name, name) == 0 ? entry : NULL;
}

static bool make_timer_room(Directory *directory) {
    if (directory->awake < directory->timer_room) {
        return true;
    }
    size_t room = 2 * directory->timer_room + 16;
    Tenant **grown = realloc(directory->timers.heap, (room + 1) * sizeof(Tenant *));
    if (grown) {
        directory->timers.heap = grown;
        directory->timer_room = room;
    }
    return grown;
}

/* Gives the entry a tenant, if it has none. NULL when memory runs out. */
static Tenant *wake(Runtime *runtime, RollEntry *entry) {
    if (entry->tenant || !make_timer_room(&runtime->directory)) {
        return entry->tenant;
    }
    Tenant *tenant = entry->tenant = calloc(1, sizeof *tenant);
    if (!tenant) {
        return NULL;
    }
    tenant->runtime = runtime;
    snprintf(tenant->name, sizeof tenant->name, "%s", entry->name);
    tenant->slot = entry->slot;
    tenant->epoch = runtime->cluster ? runtime->cluster->slots[tenant->slot].epoch : 0;
    tenant->durable = tenant->current = roll_entry_summary(entry);
    tenant->due = NEVER;
    pthread_mutex_init(&tenant->lock, NULL);
    runtime->directory.awake++;
    return tenant;
}

static void remove_name(Directory *directory, const char *name) {
    roll_remove(&directory->roll, roll_find(&directory->roll, slice_of(name), false));
}

/* NULL when memory runs out. */
static Tenant *insert(Runtime *runtime, Slice name) {
    RollEntry *entry = roll_entry_create(name, slot_of(name), &ABSENT);
    if (!entry || !roll_add(&runtime->directory.roll, entry)) {
        free(entry);
        return NULL;
    }
    Tenant *tenant = wake(runtime, entry);
    if (!tenant) {
        remove_name(&runtime->directory, entry->name);
    }
    return tenant;
}

/* Under the directory's lock. */
static void use(Tenant *tenant) {
    tenant->runtime->directory.in_use[tenant->slot] += tenant->users++ == 0;
}

static void set_timer(Tenant *tenant, double due) {
    tenant->due = due;
    tenant->timer_set = runtime_wall(tenant->runtime);
    timers_update(&tenant->runtime->directory.timers, tenant);
}

static void set_resident(Tenant *tenant, bool resident) {
    Directory *directory = &tenant->runtime->directory;
    if (resident && !tenant->resident) {
        TAILQ_INSERT_TAIL(&directory->residents, tenant, residents);
    } else if (!resident && tenant->resident) {
        TAILQ_REMOVE(&directory->residents, tenant, residents);
    }
    tenant->runtime->loaded += (uint64_t)resident - tenant->resident;
    tenant->resident = resident;
}

/* The tenant is then the caller's to destroy. */
static void detach(Tenant *tenant) {
    timers_remove(&tenant->runtime->directory.timers, tenant);
    set_resident(tenant, false);
    tenant->runtime->directory.awake--;
}

Summary directory_summarise(const LearnerRow *row) {
    Summary summary = {.exists = true,
                       .frozen = row->frozen,
                       .revision = row->revision,
                       .id = row->id,
                       .seq = row->seq,
                       .step = row->step,
                       .last_checkpoint = row->last_checkpoint,
                       .deadline = {row->due, row->behind_since},
                       .upkeep = row->upkeep};
    Slice task = text_cut(row->task, sizeof summary.task - 1);
    Slice algorithm = text_cut(row->algorithm, sizeof summary.algorithm - 1);
    memcpy(summary.task, task.data, task.size);
    memcpy(summary.algorithm, algorithm.data, algorithm.size);
    return summary;
}

static bool take_summary(const LearnerRow *row, void *summary) {
    *(Summary *)summary = directory_summarise(row);
    return false;
}

void directory_set_durable(Tenant *tenant, const Summary *summary) {
    pthread_mutex_lock(&tenant->lock);
    if (summary->exists != tenant->durable.exists) {
        tenant->runtime->learners += summary->exists ? 1 : -1;
    }
    tenant->durable = *summary;
    pthread_mutex_unlock(&tenant->lock);
}

Status directory_read_durable(Tenant *tenant, Error *error) {
    Summary summary = ABSENT;
    TRY(store_read_learners(tenant->runtime->store, slice_of(tenant->name), take_summary, &summary,
                            error));
    directory_set_durable(tenant, &summary);
    return STATUS_OK;
}

static void destroy(Tenant *tenant) {
    learner_destroy(tenant->learner);
    key_index_destroy(tenant->keys);
    replicas_drop(tenant);
    free(tenant->unfit);
    pthread_mutex_destroy(&tenant->lock);
    free(tenant);
}

void directory_destroy_taken(Tenant *tenants) {
    for (Tenant *next; tenants; tenants = next) {
        next = tenants->next_taken;
        destroy(tenants);
    }
}

/* Stored learners on their way in. */
typedef struct {
    Runtime *runtime;
    Buffer list; /* of Arrival */
} Arrivals;

typedef struct {
    uint64_t start; /* of its name, so that most comparisons follow no pointer */
    RollEntry *entry;
    double due;
} Arrival;

static bool add_stored(const LearnerRow *row, void *context) {
    Buffer *list = &((Arrivals *)context)->list;
    Summary summary = directory_summarise(row);
    Slice name = {row->name.data, row->name.size < NAME_BYTES ? row->name.size : NAME_BYTES};
    Arrival arrival = {
        .due = fmin(row->frozen ? NEVER : row->due, row->upkeep > 0 ? row->upkeep : NEVER)};
    for (size_t i = 0; i < sizeof arrival.start; i++) {
        arrival.start = arrival.start << 8 | (i < name.size ? (unsigned char)name.data[i] : 0);
    }
    if (buffer_room(list, sizeof arrival)) {
        arrival.entry = roll_entry_create(name, slot_of(row->name), &summary);
        buffer_add(list, &arrival, sizeof arrival);
    }
    list->failed |= !arrival.entry;
    return arrival.entry;
}

static int by_name(const void *a, const void *b) {
    const Arrival *left = a, *right = b;
    return left->start == right->start  ? strcmp(left->entry->name, right->entry->name)
           : left->start < right->start ? -1
                                        : 1;
}

static bool enrol(Runtime *runtime, const Arrival *arrival) {
    Directory *directory = &runtime->directory;
    if (!roll_add(&directory->roll, arrival->entry)) {
        free(arrival->entry);
        return false;
    }
    if (arrival->due < NEVER && !wake(runtime, arrival->entry)) {
        remove_name(directory, arrival->entry->name);
        return false;
    }
    if (arrival->due < NEVER) {
        set_timer(arrival->entry->tenant, arrival->due);
    }
    return true;
}

static void withdraw(Directory *directory, const RollEntry *entry) {
    if (entry->tenant) {
        detach(entry->tenant);
        destroy(entry->tenant);
    }
    remove_name(directory, entry->name);
}

/* Takes all of them or none. `status` is that of reading them. `slots` is NULL without a cluster.
 */
static Status admit(Arrivals *arrivals, Status status, const Epochs *slots, Error *error) {
    Runtime *runtime = arrivals->runtime;
    Directory *directory = &runtime->directory;
    Arrival *each = (Arrival *)(void *)arrivals->list.data;
    size_t count = arrivals->list.size / sizeof *each, added = 0;
    status = status == STATUS_OK && arrivals->list.failed ? error_no_memory(error) : status;
    if (status == STATUS_OK && count) {
        qsort(each, count, sizeof *each, by_name);
    }
    pthread_mutex_lock(&directory->lock);
    for (size_t i = 0; i < count; i++) {
        if (status != STATUS_OK) {
            free(each[i].entry);
        } else if (enrol(runtime, &each[i])) {
            added++;
        } else {
            status = error_no_memory(error);
        }
    }
    while (status != STATUS_OK && added > 0) {
        withdraw(directory, each[--added].entry);
    }
    runtime->learners += added;
    for (uint32_t i = 0; status == STATUS_OK && slots && i < SLOT_COUNT; i++) {
        if (slots->of[i]) {
            runtime->cluster->slots[i].state = SLOT_SERVING;
        }
    }
    pthread_mutex_unlock(&directory->lock);
    buffer_finish(&arrivals->list);
    return status;
}

Status directory_open(Runtime *runtime, Error *error) {
    Arrivals arrivals = {.runtime = runtime};
    uint64_t last_id = 0;
    TRY(store_last_learner_id(runtime->store, &last_id, error));
    runtime->directory.last_id = last_id;
    Status status = store_scan_learners(runtime->store, add_stored, &arrivals, error);
    return admit(&arrivals, status, NULL, error);
}

Status directory_add_slots(Runtime *runtime, const Epochs *slots, Error *error) {
    Arrivals arrivals = {.runtime = runtime};
    Membership *membership = runtime->cluster->membership;
    Status status = membership->read_slots(membership, slots, add_stored, &arrivals, error);
    return admit(&arrivals, status, slots, error);
}

uint64_t directory_new_id(const Tenant *tenant) {
    const Cluster *cluster = tenant->runtime->cluster;
    uint64_t count = ++tenant->runtime->directory.last_id;
    return cluster ? cluster->slots[tenant->slot].node << 32 | (uint32_t)count : count;
}

void directory_close(Runtime *runtime) {
    Roll *roll = &runtime->directory.roll;
    for (RollPlace place = {0}; roll_at(roll, place); place = roll_next(roll, place)) {
        if ((*roll_at(roll, place))->tenant) {
            destroy((*roll_at(roll, place))->tenant);
        }
    }
    roll_finish(roll);
    free(runtime->directory.timers.heap);
}

Status directory_not_found(const char *name, Error *error) {
    return error_set(error, STATUS_NOT_FOUND, "unknown_learner",
                     "there is no learner named \"%s\"; create it with PUT /v1/learners/%s", name,
                     name);
}

Status directory_acquire(Runtime *runtime, const char *name, bool make, Tenant **tenant,
                         Error *error) {
    Directory *directory = &runtime->directory;
    pthread_mutex_lock(&directory->lock);
    RollEntry **entry = find(directory, name);
    bool full = !entry && directory->roll.count >= LIMIT_LEARNERS;
    *tenant = NULL;
    Status status =
        runtime->cluster ? slots_admit(runtime, slot_of(slice_of(name)), error) : STATUS_OK;
    if (status != STATUS_OK) {
        pthread_mutex_unlock(&directory->lock);
        return status;
    }
    if (entry) {
        *tenant = wake(runtime, *entry);
    } else if (make && !full) {
        *tenant = insert(runtime, slice_of(name));
    }
    if (*tenant) {
        use(*tenant);
        (*tenant)->recently_used = true;
    }
    pthread_mutex_unlock(&directory->lock);
    if (*tenant) {
        return STATUS_OK;
    }
    if (make && full) {
        return error_set(error, STATUS_FULL, "too_many_learners",
                         "a daemon holds at most %d learners", LIMIT_LEARNERS);
    }
    return make || entry ? error_no_memory(error) : directory_not_found(name, error);
}

void directory_retain(Tenant *tenant) {
    tenant->users++;
}

/* For one that has no user, so that nothing can be writing to it. True if it has left the roll. */
static bool put_to_sleep(Tenant *tenant) {
    Directory *directory = &tenant->runtime->directory;
    if (tenant->uncertain) {
        return false;
    }
    if (!tenant->durable.exists) {
        remove_name(directory, tenant->name);
        return true;
    }
    if (tenant->learner || tenant->due < NEVER || tenant->channel.failed || tenant->unfit ||
        tenant->unreadable_id || tenant->shortage.room) {
        return false;
    }
    RollEntry *dormant = roll_entry_create(slice_of(tenant->name), tenant->slot, &tenant->durable);
    if (dormant) {
        RollEntry **entry = find(directory, tenant->name);
        free(*entry);
        *entry = dormant;
    }
    return dormant;
}

void directory_release(Tenant *tenant) {
    for (size_t users = tenant->users; users > 1;) {
        if (atomic_compare_exchange_weak(&tenant->users, &users, users - 1)) {
            return;
        }
    }
    Directory *directory = &tenant->runtime->directory;
    pthread_mutex_lock(&directory->lock);
    bool idle = --tenant->users == 0, gone = idle && put_to_sleep(tenant);
    directory->in_use[tenant->slot] -= idle;
    if (gone) {
        detach(tenant);
    }
    pthread_mutex_unlock(&directory->lock);
    if (gone) {
        destroy(tenant);
    }
}

uint32_t directory_take_slots(Runtime *runtime, Epochs *slots, Tenant **tenants) {
    Directory *directory = &runtime->directory;
    uint32_t taken = 0;
    *tenants = NULL;
    pthread_mutex_lock(&directory->lock);
    for (uint32_t i = 0; i < SLOT_COUNT; i++) {
        slots->of[i] = directory->in_use[i] ? 0 : slots->of[i];
        if (slots->of[i]) {
            runtime->cluster->slots[i].state = SLOT_ABSENT;
            taken++;
        }
    }
    Roll *roll = &directory->roll;
    for (RollPlace place = {0}; taken && roll_at(roll, place);) {
        const RollEntry *entry = *roll_at(roll, place);
        Tenant *tenant = entry->tenant;
        if (!slots->of[entry->slot]) {
            place = roll_next(roll, place);
            continue;
        }
        runtime->learners -= !tenant || tenant->durable.exists;
        if (tenant) {
            detach(tenant);
            tenant->next_taken = *tenants;
            *tenants = tenant;
        }
        place = roll_remove(roll, place);
    }
    pthread_mutex_unlock(&directory->lock);
    return taken;
}

static Summary summary_of(const RollEntry *entry) {
    if (!entry->tenant) {
        return roll_entry_summary(entry);
    }
    pthread_mutex_lock(&entry->tenant->lock);
    Summary summary = entry->tenant->durable;
    pthread_mutex_unlock(&entry->tenant->lock);
    return summary;
}

bool directory_visit(Runtime *runtime, Slice after, uint64_t limit,
                     void (*visit)(const char *name, const Summary *summary, void *context),
                     void *context) {
    Directory *directory = &runtime->directory;
    bool more = false;
    pthread_mutex_lock(&directory->lock);
    const Roll *roll = &directory->roll;
    for (RollPlace place = roll_find(roll, after, true); !more && roll_at(roll, place);
         place = roll_next(roll, place)) {
        const RollEntry *entry = *roll_at(roll, place);
        Summary summary = summary_of(entry);
        more = summary.exists && limit-- == 0;
        if (summary.exists && !more) {
            visit(entry->name, &summary, context);
        }
    }
    pthread_mutex_unlock(&directory->lock);
    return more;
}

void directory_set_due(Tenant *tenant, double due) {
    if (due != tenant->due || (due < NEVER && !tenant->timer)) {
        pthread_mutex_lock(&tenant->runtime->directory.lock);
        /* Only a call can find out what an unknown commit did, so it stays due until one has. */
        set_timer(tenant, tenant->uncertain ? 0 : due);
        pthread_mutex_unlock(&tenant->runtime->directory.lock);
    }
}

void directory_rearm(Tenant *tenant, double earliest) {
    pthread_mutex_lock(&tenant->runtime->directory.lock);
    set_timer(tenant, fmax(tenant->due, earliest));
    pthread_mutex_unlock(&tenant->runtime->directory.lock);
}

Tenant *directory_take_due(Runtime *runtime, double now) {
    Directory *directory = &runtime->directory;
    pthread_mutex_lock(&directory->lock);
    Tenant *tenant = timers_soonest(&directory->timers);
    tenant = tenant && tenant->due <= now ? tenant : NULL;
    if (tenant) {
        timers_remove(&directory->timers, tenant);
        use(tenant);
    }
    pthread_mutex_unlock(&directory->lock);
    return tenant;
}

void directory_wake_early(Runtime *runtime, double now) {
    Directory *directory = &runtime->directory;
    pthread_mutex_lock(&directory->lock);
    /* Each moves up the heap, past tenants that have been seen. */
    for (size_t i = 1; i <= directory->timers.count; i++) {
        if (directory->timers.heap[i]->timer_set > now) {
            set_timer(directory->timers.heap[i], 0);
        }
    }
    pthread_mutex_unlock(&directory->lock);
}

void directory_set_learner(Tenant *tenant, Learner *learner) {
    Directory *directory = &tenant->runtime->directory;
    pthread_mutex_lock(&directory->lock);
    set_resident(tenant, learner);
    pthread_mutex_unlock(&directory->lock);
    learner_destroy(tenant->learner);
    key_index_destroy(tenant->keys);
    replicas_drop(tenant);
    tenant->keys = NULL;
    tenant->learner = learner;
}

static bool claim_if_idle(Tenant *tenant) {
    pthread_mutex_lock(&tenant->lock);
    bool idle = tenant->holder == HELD_BY_NONE;
    tenant->holder = idle ? HELD_LONG : tenant->holder;
    pthread_mutex_unlock(&tenant->lock);
    return idle;
}

/* Second chance: each goes to the back of the line, and is spared once after it was used. */
Tenant *directory_take_idle(Runtime *runtime) {
    Directory *directory = &runtime->directory;
    Tenant *found = NULL;
    pthread_mutex_lock(&directory->lock);
    for (uint64_t left = 2 * runtime->loaded; !found && left > 0; left--) {
        Tenant *tenant = TAILQ_FIRST(&directory->residents);
        found = !tenant->recently_used && claim_if_idle(tenant) ? tenant : NULL;
        tenant->recently_used = false;
        set_resident(tenant, false);
        set_resident(tenant, !found);
    }
    if (found) {
        use(found);
    }
    pthread_mutex_unlock(&directory->lock);
    return found;
}

#include "runtime/directory.h"

#include <stdio.h>
#include <stdlib.h>

#include "runtime/key_index.h"
#include "runtime/replicas.h"
#include "runtime/slots.h"
#include "runtime/timers.h"

enum { LIMIT_LEARNERS = 1000000 };

static const Summary ABSENT = {.deadline.due = NEVER};

/* The place of the first tenant whose name is not before `name`, or with `after`, is after it. */
static size_t place_of(const Directory *directory, Slice name, bool after) {
    size_t low = 0, high = directory->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (slice_compare(slice_of(directory->tenants[middle]->name), name) < (int)after) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

static bool widen(Tenant ***array, size_t capacity) {
    Tenant **grown = realloc(*array, capacity * sizeof(Tenant *));
    *array = grown ? grown : *array;
    return grown;
}

static bool make_room(Directory *directory, size_t more) {
    if (directory->count + more <= directory->capacity) {
        return true;
    }
    size_t capacity = 2 * directory->capacity + 15 + more;
    if (!widen(&directory->tenants, capacity) || !widen(&directory->timers.heap, capacity + 1)) {
        return false;
    }
    directory->capacity = capacity;
    return true;
}

static Tenant *create(Runtime *runtime, Slice name) {
    Tenant *tenant = calloc(1, sizeof *tenant);
    if (!tenant) {
        return NULL;
    }
    tenant->runtime = runtime;
    snprintf(tenant->name, sizeof tenant->name, "%.*s", (int)name.size, name.data);
    tenant->slot = slot_of(name);
    tenant->epoch = runtime->cluster ? runtime->cluster->slots[tenant->slot].epoch : 0;
    tenant->durable = tenant->current = ABSENT;
    tenant->due = NEVER;
    pthread_mutex_init(&tenant->lock, NULL);
    return tenant;
}

static Tenant *insert(Runtime *runtime, size_t place, Slice name) {
    Directory *directory = &runtime->directory;
    Tenant *tenant = make_room(directory, 1) ? create(runtime, name) : NULL;
    if (tenant) {
        memmove(&directory->tenants[place + 1], &directory->tenants[place],
                (directory->count++ - place) * sizeof(Tenant *));
        directory->tenants[place] = tenant;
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
    snprintf(summary.task, sizeof summary.task, "%.*s", SLICE_ARGS(row->task));
    snprintf(summary.algorithm, sizeof summary.algorithm, "%.*s", SLICE_ARGS(row->algorithm));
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
    Tenant *last; /* by name; `next_taken` leads to the first */
    size_t count;
    bool exhausted;
} Arrivals;

static bool add_stored(const LearnerRow *row, void *context) {
    Arrivals *arrivals = context;
    Tenant *tenant = create(arrivals->runtime, row->name);
    arrivals->exhausted = !tenant;
    if (tenant) {
        tenant->durable = tenant->current = directory_summarise(row);
        tenant->due = fmin(row->frozen ? NEVER : row->due, row->upkeep > 0 ? row->upkeep : NEVER);
        tenant->next_taken = arrivals->last;
        arrivals->last = tenant;
        arrivals->count++;
    }
    return tenant;
}

/* From the end, so that no tenant moves twice. */
static void merge(Directory *directory, const Arrivals *arrivals) {
    size_t old = directory->count, place = directory->count += arrivals->count;
    for (Tenant *tenant = arrivals->last; tenant; tenant = tenant->next_taken) {
        while (old > 0 && strcmp(directory->tenants[old - 1]->name, tenant->name) > 0) {
            directory->tenants[--place] = directory->tenants[--old];
        }
        directory->tenants[--place] = tenant;
        set_timer(tenant, tenant->due);
    }
    arrivals->runtime->learners += arrivals->count;
}

/* `status` is that of reading them. `slots` is NULL without a cluster. */
static Status admit(const Arrivals *arrivals, Status status, const Epochs *slots, Error *error) {
    Runtime *runtime = arrivals->runtime;
    Directory *directory = &runtime->directory;
    pthread_mutex_lock(&directory->lock);
    if (status == STATUS_OK && (arrivals->exhausted || !make_room(directory, arrivals->count))) {
        status = error_no_memory(error);
    }
    if (status == STATUS_OK) {
        merge(directory, arrivals);
        for (uint32_t i = 0; slots && i < SLOT_COUNT; i++) {
            if (slots->of[i]) {
                runtime->cluster->slots[i].state = SLOT_SERVING;
            }
        }
    }
    pthread_mutex_unlock(&directory->lock);
    directory_destroy_taken(status ? arrivals->last : NULL);
    return status;
}

Status directory_open(Runtime *runtime, Error *error) {
    Arrivals arrivals = {.runtime = runtime};
    uint64_t last_id = 0;
    TRY(store_last_learner_id(runtime->store, &last_id, error));
    runtime->directory.last_id = last_id;
    Status status = store_read_learners(runtime->store, slice_of(""), add_stored, &arrivals, error);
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
    for (size_t i = 0; i < runtime->directory.count; i++) {
        destroy(runtime->directory.tenants[i]);
    }
    free(runtime->directory.tenants);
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
    size_t place = place_of(directory, slice_of(name), false);
    bool full = directory->count >= LIMIT_LEARNERS;
    *tenant = NULL;
    Status status =
        runtime->cluster ? slots_admit(runtime, slot_of(slice_of(name)), error) : STATUS_OK;
    if (status != STATUS_OK) {
        pthread_mutex_unlock(&directory->lock);
        return status;
    }
    if (place < directory->count && strcmp(directory->tenants[place]->name, name) == 0) {
        *tenant = directory->tenants[place];
    } else if (make && !full) {
        *tenant = insert(runtime, place, slice_of(name));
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
    return make ? error_no_memory(error) : directory_not_found(name, error);
}

void directory_retain(Tenant *tenant) {
    tenant->users++;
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

void directory_release(Tenant *tenant) {
    for (size_t users = tenant->users; users > 1;) {
        if (atomic_compare_exchange_weak(&tenant->users, &users, users - 1)) {
            return;
        }
    }
    Directory *directory = &tenant->runtime->directory;
    pthread_mutex_lock(&directory->lock);
    /* With no user left, nothing can be writing `durable`. */
    bool idle = --tenant->users == 0, gone = idle && !tenant->durable.exists && !tenant->uncertain;
    directory->in_use[tenant->slot] -= idle;
    if (gone) {
        size_t place = place_of(directory, slice_of(tenant->name), false);
        memmove(&directory->tenants[place], &directory->tenants[place + 1],
                (--directory->count - place) * sizeof(Tenant *));
        timers_remove(&directory->timers, tenant);
        set_resident(tenant, false);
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
    size_t kept = taken ? 0 : directory->count;
    for (size_t i = kept; i < directory->count; i++) {
        Tenant *tenant = directory->tenants[i];
        if (!slots->of[tenant->slot]) {
            directory->tenants[kept++] = tenant;
            continue;
        }
        timers_remove(&directory->timers, tenant);
        set_resident(tenant, false);
        runtime->learners -= tenant->durable.exists;
        tenant->next_taken = *tenants;
        *tenants = tenant;
    }
    directory->count = kept;
    pthread_mutex_unlock(&directory->lock);
    return taken;
}

bool directory_visit(Runtime *runtime, Slice after, uint64_t limit,
                     void (*visit)(const char *name, const Summary *summary, void *context),
                     void *context) {
    Directory *directory = &runtime->directory;
    bool more = false;
    pthread_mutex_lock(&directory->lock);
    for (size_t i = place_of(directory, after, true); !more && i < directory->count; i++) {
        Tenant *tenant = directory->tenants[i];
        pthread_mutex_lock(&tenant->lock);
        Summary summary = tenant->durable;
        pthread_mutex_unlock(&tenant->lock);
        more = summary.exists && limit-- == 0;
        if (summary.exists && !more) {
            visit(tenant->name, &summary, context);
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
    for (size_t i = 0; i < directory->count; i++) {
        if (directory->tenants[i]->timer && directory->tenants[i]->timer_set > now) {
            set_timer(directory->tenants[i], 0);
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

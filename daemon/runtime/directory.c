#include "runtime/directory.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/json.h"
#include "base/text.h"

enum { LIMIT_LEARNERS = 1000000 };

/* The place of the first learner whose name is not before `name`, or with `after`, is after it. */
static size_t place_of(const Directory *directory, Slice name, bool after) {
    size_t low = 0, high = directory->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (slice_compare(slice_of(directory->learners[middle]->name), name) < (int)after) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

static Learner *insert(Service *service, size_t place, Slice name, uint64_t id) {
    Directory *directory = &service->directory;
    if (directory->count == directory->capacity) {
        size_t capacity = 2 * directory->capacity + 16;
        Learner **grown = realloc(directory->learners, capacity * sizeof(Learner *));
        if (!grown) {
            return NULL;
        }
        directory->learners = grown;
        directory->capacity = capacity;
    }
    Learner *learner = calloc(1, sizeof *learner);
    if (!learner) {
        return NULL;
    }
    learner->service = service;
    snprintf(learner->name, sizeof learner->name, "%.*s", (int)name.size, name.data);
    learner->channel.learner = id;
    learner->due = learner->durable.due = learner->current.due = NEVER;
    pthread_mutex_init(&learner->lock, NULL);
    memmove(&directory->learners[place + 1], &directory->learners[place],
            (directory->count++ - place) * sizeof(Learner *));
    directory->learners[place] = learner;
    directory->last_id = id > directory->last_id ? id : directory->last_id;
    return learner;
}

static bool add_stored(Service *service, Cursor *row) {
    Learner *learner =
        insert(service, service->directory.count, cursor_bytes(row, 1), cursor_integer(row, 0));
    if (!learner) {
        return false;
    }
    int task = text_find(task_names, cursor_bytes(row, 2));
    Summary *summary = &learner->durable;
    *summary = (Summary){.exists = true,
                         .frozen = cursor_integer(row, 4),
                         .task = task < 0 ? 0 : task,
                         .seq = cursor_integer(row, 7),
                         .step = cursor_integer(row, 8),
                         .due = cursor_real(row, 5)};
    Slice algorithm = cursor_bytes(row, 3);
    snprintf(summary->algorithm, sizeof summary->algorithm, "%.*s", SLICE_ARGS(algorithm));
    learner->current = *summary;
    learner->due = summary->frozen ? NEVER : summary->due;
    learner->last_checkpoint = cursor_integer(row, 6);
    return true;
}

Status directory_open(Service *service, Error *error) {
    bool added = true;
    Cursor rows = store_read(service->store, READ_LEARNERS, 0, NO_ARGS);
    while (added && cursor_next(&rows)) {
        added = add_stored(service, &rows);
    }
    TRY(cursor_close(&rows, error));
    return added ? STATUS_OK : error_no_memory(error);
}

static void destroy(Learner *learner) {
    learner_set_state(learner, NULL);
    pthread_mutex_destroy(&learner->lock);
    free(learner);
}

void directory_close(Service *service) {
    for (size_t i = 0; i < service->directory.count; i++) {
        destroy(service->directory.learners[i]);
    }
    free(service->directory.learners);
}

Status directory_not_found(const char *name, Error *error) {
    return error_set(error, STATUS_NOT_FOUND, "unknown_learner",
                     "there is no learner named \"%s\"; create it with PUT /v1/learners/%s", name,
                     name);
}

Status directory_acquire(Service *service, const char *name, bool make, Learner **learner,
                         Error *error) {
    Directory *directory = &service->directory;
    pthread_mutex_lock(&directory->lock);
    size_t place = place_of(directory, slice_of(name), false);
    bool full = directory->count >= LIMIT_LEARNERS;
    *learner = NULL;
    if (place < directory->count && strcmp(directory->learners[place]->name, name) == 0) {
        *learner = directory->learners[place];
    } else if (make && !full) {
        *learner = insert(service, place, slice_of(name), directory->last_id + 1);
    }
    if (*learner) {
        (*learner)->users++;
        (*learner)->recently_used = true;
    }
    pthread_mutex_unlock(&directory->lock);
    if (*learner) {
        return STATUS_OK;
    }
    if (make && full) {
        return error_set(error, STATUS_FULL, "too_many_learners",
                         "a daemon holds at most %d learners", LIMIT_LEARNERS);
    }
    return make ? error_no_memory(error) : directory_not_found(name, error);
}

void directory_retain(Learner *learner) {
    learner->users++;
}

void directory_release(Learner *learner) {
    for (size_t users = learner->users; users > 1;) {
        if (atomic_compare_exchange_weak(&learner->users, &users, users - 1)) {
            return;
        }
    }
    Directory *directory = &learner->service->directory;
    pthread_mutex_lock(&directory->lock);
    /* With no user left, nothing can be writing `durable`. */
    bool gone = --learner->users == 0 && !learner->durable.exists;
    if (gone) {
        size_t place = place_of(directory, slice_of(learner->name), false);
        memmove(&directory->learners[place], &directory->learners[place + 1],
                (--directory->count - place) * sizeof(Learner *));
    }
    pthread_mutex_unlock(&directory->lock);
    if (gone) {
        destroy(learner);
    }
}

Learner *directory_acquire_due(Service *service, const char *after, double now) {
    Directory *directory = &service->directory;
    Learner *found = NULL;
    pthread_mutex_lock(&directory->lock);
    for (size_t i = place_of(directory, slice_of(after), true); !found && i < directory->count;
         i++) {
        if (directory->learners[i]->due <= now) {
            found = directory->learners[i];
            found->users++;
        }
    }
    pthread_mutex_unlock(&directory->lock);
    return found;
}

/* Its state is a checkpoint and a journal already, so unloading writes nothing. */
static State *take_if_idle(Learner *learner) {
    State *state = NULL;
    pthread_mutex_lock(&learner->lock);
    if (learner->holder == HELD_BY_NONE) {
        state = learner->state;
        learner->state = NULL;
    }
    pthread_mutex_unlock(&learner->lock);
    return state;
}

/* The clock algorithm: a hand goes round, sparing each learner once after it was used. */
bool directory_unload_one(void *service) {
    Service *owner = service;
    Directory *directory = &owner->directory;
    State *state = NULL;
    pthread_mutex_lock(&directory->lock);
    for (size_t looked = 0; !state && looked < 2 * directory->count; looked++) {
        directory->hand = (directory->hand + 1) % directory->count;
        Learner *learner = directory->learners[directory->hand];
        state = learner->recently_used ? NULL : take_if_idle(learner);
        learner->recently_used = false;
    }
    pthread_mutex_unlock(&directory->lock);
    bool found = state;
    owner->loaded -= found;
    owner->unloads += found;
    state_destroy(state);
    return found;
}

typedef void Visitor(const char *name, const Summary *summary, void *context);

/* Returns whether more learners follow. */
static bool visit_after(Service *service, Slice after, uint64_t limit, Visitor *visit,
                        void *context) {
    Directory *directory = &service->directory;
    bool more = false;
    pthread_mutex_lock(&directory->lock);
    for (size_t i = place_of(directory, after, true); !more && i < directory->count; i++) {
        Learner *learner = directory->learners[i];
        pthread_mutex_lock(&learner->lock);
        Summary summary = learner->durable;
        pthread_mutex_unlock(&learner->lock);
        more = summary.exists && limit-- == 0;
        if (summary.exists && !more) {
            visit(learner->name, &summary, context);
        }
    }
    pthread_mutex_unlock(&directory->lock);
    return more;
}

void service_visit(Service *service, uint64_t limit, Visitor *visit, void *context) {
    visit_after(service, slice_of(""), limit, visit, context);
}

typedef struct {
    Buffer out; /* uncharged, since a charge could need the lock that the visit holds */
    char last[NAME_BYTES + 1];
} Page;

static void list_one(const char *name, const Summary *summary, void *context) {
    Page *page = context;
    json_open(&page->out, '{');
    json_put_text(&page->out, "name", name);
    json_put_text(&page->out, "task", task_names[summary->task]);
    json_put_text(&page->out, "algorithm", summary->algorithm);
    json_put_integer(&page->out, "step", summary->step);
    json_put_bool(&page->out, "frozen", summary->frozen);
    json_close(&page->out, '}');
    snprintf(page->last, sizeof page->last, "%s", name);
}

void service_list(Service *service, Slice after, uint64_t limit, Buffer *out) {
    Page page = {0};
    bool more = visit_after(service, after, limit, list_one, &page);
    json_open(out, '{');
    json_put_open(out, "learners", '[');
    buffer_add_slice(out, buffer_slice(&page.out));
    json_close(out, ']');
    json_key(out, "next");
    value_write_json(more ? value_text(slice_of(page.last)) : (Value){0}, out);
    json_close(out, '}');
    out->failed |= page.out.failed;
    buffer_finish(&page.out);
}

#include "engine/episodes.h"

#include <sys/queue.h>

#include "base/hash.h"
#include "base/maths.h"

typedef struct Episode {
    TAILQ_ENTRY(Episode) by_age;
    struct Episode *same_bucket;
    void *memory; /* the agent's */
    double since, total;
    size_t name_size;
    char name[];
} Episode;

struct Episodes {
    Model *model;
    TAILQ_HEAD(, Episode) open; /* longest waiting first */
    Episode **buckets;
    uint32_t count, bucket_count;
    bool *available;
};

Episodes *episodes_create(Model *model) {
    Heap *heap = model->setup.heap;
    Episodes *episodes = heap_alloc(heap, 1, sizeof *episodes);
    if (!episodes) {
        return NULL;
    }
    episodes->model = model;
    TAILQ_INIT(&episodes->open);
    episodes->bucket_count = 8;
    episodes->buckets = heap_alloc(heap, episodes->bucket_count, sizeof(Episode *));
    episodes->available = heap_alloc(heap, model->outputs.count, sizeof(bool));
    return episodes->buckets && episodes->available ? episodes : NULL;
}

static Slice name_of(const Episode *episode) {
    return (Slice){episode->name, episode->name_size};
}

/* The link that points to the named episode, or the NULL that ends its bucket. */
static Episode **link_to(const Episodes *episodes, Slice name) {
    uint64_t hash = hash_bytes((uintptr_t)episodes->buckets, name);
    Episode **link = &episodes->buckets[hash & (episodes->bucket_count - 1)];
    while (*link && !slice_equal(name_of(*link), name)) {
        link = &(*link)->same_bucket;
    }
    return link;
}

static bool widen(Episodes *episodes) {
    Heap *heap = episodes->model->setup.heap;
    Episode **buckets = heap_alloc(heap, 2 * (size_t)episodes->bucket_count, sizeof(Episode *));
    if (!buckets) {
        return false;
    }
    heap_free(heap, episodes->buckets);
    episodes->buckets = buckets;
    episodes->bucket_count *= 2;
    for (Episode *each = TAILQ_FIRST(&episodes->open); each; each = TAILQ_NEXT(each, by_age)) {
        each->same_bucket = NULL;
        *link_to(episodes, name_of(each)) = each;
    }
    return true;
}

static Episode *open_episode(Episodes *episodes, Slice name) {
    Model *model = episodes->model;
    if (episodes->count >= episodes->bucket_count && !widen(episodes)) {
        return NULL;
    }
    Episode *episode = heap_alloc(model->setup.heap, 1, sizeof *episode + name.size);
    if (!episode) {
        return NULL;
    }
    episode->memory = model->algorithm->agent->open(model->state);
    if (!episode->memory) {
        return NULL;
    }
    memcpy(episode->name, name.data, name.size);
    episode->name_size = name.size;
    *link_to(episodes, name) = episode;
    TAILQ_INSERT_TAIL(&episodes->open, episode, by_age);
    episodes->count++;
    return episode;
}

static void close_episode(Episodes *episodes, Episode *episode) {
    Model *model = episodes->model;
    *link_to(episodes, name_of(episode)) = episode->same_bucket;
    TAILQ_REMOVE(&episodes->open, episode, by_age);
    episodes->count--;
    model->algorithm->agent->close(model->state, episode->memory);
    heap_free(model->setup.heap, episode);
}

void episodes_codec(Episodes *episodes, Codec *codec) {
    Model *model = episodes->model;
    uint32_t count = episodes->count;
    codec_count(codec, &count, INT32_MAX);
    Episode *episode = TAILQ_FIRST(&episodes->open);
    for (uint32_t i = 0; i < count && codec_ok(codec); i++) {
        Slice name = episode ? name_of(episode) : (Slice){0};
        codec_slice(codec, &name);
        if (codec_reading(codec)) {
            bool sound = name.size <= LIMIT_NAME_BYTES && !*link_to(episodes, name);
            episode = sound ? open_episode(episodes, name) : NULL;
        }
        if (!episode) {
            codec->failed = true;
            return;
        }
        codec_double(codec, &episode->since);
        codec_double(codec, &episode->total);
        model->algorithm->agent->codec(model->state, episode->memory, codec);
        episode = TAILQ_NEXT(episode, by_age);
    }
}

static Status read_available(Episodes *episodes, const Fields *available, Error *error) {
    const Outputs *actions = &episodes->model->outputs;
    if (available->count == 0) {
        return error_invalid(error, "invalid_field", "available must name at least one action");
    }
    memset(episodes->available, 0, actions->count);
    for (FieldCursor at = fields_start(available); fields_next(&at);) {
        uint32_t action = outputs_find(actions, at.value);
        if (action == NONE) {
            char room[NUMBER_TEXT_SIZE];
            Slice text = value_spelling(at.value, room);
            return error_invalid(
                error, "unknown_action",
                "available names \"%.*s\", which is not one of the learner's actions",
                SLICE_ARGS(text));
        }
        episodes->available[action] = true;
    }
    return STATUS_OK;
}

Status episodes_check(Episodes *episodes, const Turn *turn, Error *error) {
    bool open = !turn->reset && *link_to(episodes, turn->episode);
    if (!open && (turn->rewarded || turn->terminated || turn->truncated)) {
        return error_invalid(error, "no_action",
                             "episode \"%.*s\" has no action to reward or end: it is new, reset, "
                             "ended or expired; start it with x alone",
                             SLICE_ARGS(turn->episode));
    }
    if (open && !turn->rewarded) {
        return error_invalid(error, "missing_reward",
                             "episode \"%.*s\" is open, so send the reward for its last action, or "
                             "\"reset\": true to start it anew",
                             SLICE_ARGS(turn->episode));
    }
    if (turn->terminated) {
        return STATUS_OK;
    }
    if (turn->available.shape != SHAPE_NONE && !turn->truncated) {
        TRY(read_available(episodes, &turn->available, error));
    }
    Model *model = episodes->model;
    return binder_check(&model->binder, &model->schema, &turn->x, &(InputPlan){0}, error);
}

static Status choose(Episodes *episodes, Episode *episode, const Turn *turn, uint32_t action,
                     Decision *decision, Error *error) {
    Model *model = episodes->model;
    bool limited = turn->available.shape != SHAPE_NONE;
    if (limited) {
        TRY(read_available(episodes, &turn->available, error));
    }
    if (action != NONE &&
        (action >= model->outputs.count || (limited && !episodes->available[action]))) {
        return error_unsound(error);
    }
    *decision = (Decision){.action = action, .probabilities = model->predicted};
    if (!model->algorithm->agent->choose(model->state, episode->memory, &model->binder.row,
                                         limited ? episodes->available : NULL, decision)) {
        return error_no_memory(error);
    }
    return STATUS_OK;
}

Status episodes_act(Episodes *episodes, const Turn *turn, double now, uint32_t action,
                    Outcome *outcome, Error *error) {
    Model *model = episodes->model;
    Episode *episode = *link_to(episodes, turn->episode);
    if (episode && turn->reset) {
        close_episode(episodes, episode);
        episode = NULL;
    }
    if (!turn->terminated) {
        TRY(model_adopt(model, &turn->x, error));
    }
    if (episode) {
        if (!model->algorithm->agent->reward(model->state, episode->memory, turn->reward,
                                             turn->terminated ? NULL : &model->binder.row)) {
            return error_no_memory(error);
        }
        episode->total = maths_clamp(episode->total + turn->reward, -1e300, 1e300);
        model->step++;
        model->trained = true;
    } else {
        episode = open_episode(episodes, turn->episode);
        if (!episode) {
            return error_no_memory(error);
        }
    }
    *outcome = (Outcome){.ended = turn->terminated || turn->truncated, .total = episode->total};
    if (outcome->ended) {
        close_episode(episodes, episode);
        return STATUS_OK;
    }
    episode->since = now;
    TAILQ_REMOVE(&episodes->open, episode, by_age);
    TAILQ_INSERT_TAIL(&episodes->open, episode, by_age);
    return choose(episodes, episode, turn, action, &outcome->decision, error);
}

bool episodes_is_open(const Episodes *episodes, Slice name) {
    return *link_to(episodes, name);
}

uint64_t episodes_count(const Episodes *episodes) {
    return episodes->count;
}

bool episodes_oldest(const Episodes *episodes, Slice *name, double *since) {
    const Episode *oldest = TAILQ_FIRST(&episodes->open);
    if (oldest) {
        *name = name_of(oldest);
        *since = oldest->since;
    }
    return oldest;
}

void episodes_drop(Episodes *episodes, Slice name) {
    Episode *episode = *link_to(episodes, name);
    if (episode) {
        close_episode(episodes, episode);
    }
}

uint64_t episodes_drop_if(Episodes *episodes, bool (*chosen)(Slice name, const void *context),
                          const void *context) {
    uint64_t before = episodes->count;
    for (Episode *each = TAILQ_FIRST(&episodes->open), *next; each; each = next) {
        next = TAILQ_NEXT(each, by_age);
        if (chosen(name_of(each), context)) {
            close_episode(episodes, each);
        }
    }
    return before - episodes->count;
}

void episodes_drop_oldest(Episodes *episodes) {
    close_episode(episodes, TAILQ_FIRST(&episodes->open));
}

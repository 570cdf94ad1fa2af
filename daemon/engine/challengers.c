#include "engine/challengers.h"

#include <stdio.h>

#include "base/hash.h"

const char CHALLENGERS_PAUSED[] =
    "the learner had too little memory left for its challengers; delete "
    "one, or raise --memory";

Challenger *challengers_find(const Challengers *challengers, Slice name) {
    for (uint32_t i = 0; i < challengers->count; i++) {
        if (slice_is(name, challengers->list[i].name)) {
            return &challengers->list[i];
        }
    }
    return NULL;
}

static void save_model(Model *model, Codec *codec) {
    buffer_add_varint(codec->out, model->algorithm->revision);
    model_save(model, codec);
}

void challengers_pack_model(Model *model, Buffer *out) {
    Codec codec = codec_writer(out);
    save_model(model, &codec);
    out->failed |= codec.failed;
}

static Status load_model(const Model *champion, Codec *codec, Model **model, Error *error) {
    uint32_t revision = 0;
    codec_u32(codec, &revision, UINT32_MAX);
    TRY(model_load(champion->setup.heap, revision, codec, model, error));
    bool sound =
        !champion->task->episodic && (*model)->task == champion->task &&
        (model_can_follow(*model, champion) ? outputs_equal(&(*model)->outputs, &champion->outputs)
                                            : (*model)->outputs.count == 0);
    if (!sound) {
        return error_unsound(error);
    }
    return model_align(*model, champion) ? STATUS_OK : error_no_memory(error);
}

static bool is_free(const Challengers *challengers, Slice name) {
    return name.size >= 1 && name.size <= CHALLENGER_NAME_BYTES &&
           !memchr(name.data, '\0', name.size) && !challengers_find(challengers, name);
}

static Status append(Challengers *challengers, const Model *champion, Slice name, Codec *codec,
                     Error *error) {
    Challenger made = {.since = champion->step};
    if (!is_free(challengers, name) || challengers->count == LIMIT_CHALLENGERS) {
        return error_unsound(error);
    }
    memcpy(made.name, name.data, name.size);
    TRY(load_model(champion, codec, &made.model, error));
    if (!HEAP_RESERVE(champion->setup.heap, challengers->list, challengers->count + 1)) {
        return error_no_memory(error);
    }
    challengers->list[challengers->count++] = made;
    return STATUS_OK;
}

Status challengers_add(Challengers *challengers, const Model *champion, Slice name, Slice model,
                       Challenger **added, Error *error) {
    Codec codec = codec_reader(model);
    TRY(append(challengers, champion, name, &codec, error));
    *added = &challengers->list[challengers->count - 1];
    return STATUS_OK;
}

void challengers_remove(Challengers *challengers, Challenger *challenger) {
    size_t after = (size_t)(challengers->list + --challengers->count - challenger);
    memmove(challenger, challenger + 1, after * sizeof *challenger);
    challengers->paused &= challengers->count > 0;
}

Model *challengers_promote(Challengers *challengers, Challenger *challenger, Model *champion) {
    Model *promoted = challenger->model;
    uint32_t pairing = challenger->pairing;
    challengers_remove(challengers, challenger);
    Challenger *older = challengers_find(challengers, slice_of(PREVIOUS_CHAMPION));
    if (older) {
        challengers_remove(challengers, older);
    }
    challengers->list[challengers->count++] =
        (Challenger){PREVIOUS_CHAMPION, champion, .since = champion->step};
    for (Challenger *each = challengers->list; each < challengers->list + challengers->count;
         each++) {
        each->pairing = (uint32_t)hash_mix((uint64_t)pairing << 32 | each->pairing);
        each->comparison = (Comparison){0};
        each->duel = (Duel){0};
        each->refused_at = each->refused_at > 0;
    }
    return promoted;
}

bool challengers_align(Challengers *challengers, const Model *champion) {
    for (uint32_t i = 0; i < challengers->count; i++) {
        if (!model_align(challengers->list[i].model, champion)) {
            return false;
        }
    }
    return true;
}

void challenger_skip(Challenger *challenger, const char *cause) {
    challenger->skipped++;
    challenger->refused_at = challenger->comparison.count + 1;
    snprintf(challenger->refusal, sizeof challenger->refusal, "%s", cause);
}

/* Turns the champion's forecast into the challenger's. False if it made none. */
static bool recall(const Challenger *challenger, Forecast *forecast) {
    for (Codec codec = codec_reader(forecast->challengers);
         codec_ok(&codec) && codec_left(&codec);) {
        uint32_t pairing = 0;
        Fields values = {0};
        codec_u32(&codec, &pairing, UINT32_MAX);
        fields_codec(&values, &codec);
        if (codec_ok(&codec) && pairing == challenger->pairing &&
            forecast->step >= challenger->since) {
            return forecast_replace(forecast, &values);
        }
    }
    return false;
}

/* A late label is never scored by what the challenger says now: labels that come sorted would
 * favour whichever model chases them. */
static double loss_of(const Challenger *challenger, const Metrics *metrics, const Example *example,
                      const Prediction *prediction) {
    if (example->forecast.size == 0) {
        return metrics_loss(metrics, &example->y, prediction, NULL);
    }
    Forecast forecast = forecast_read(example->forecast);
    return recall(challenger, &forecast) ? metrics_loss(metrics, &example->y, NULL, &forecast)
                                         : NAN;
}

static Status update_one(Challenger *challenger, const Metrics *metrics, const Example *example,
                         double champion_loss, Error *error) {
    const Model *champion = metrics->model;
    Status status = model_check_update(challenger->model, example, NULL, error);
    if (status == STATUS_INVALID) {
        challenger_skip(challenger, error->detail);
        return STATUS_OK;
    }
    TRY(status);
    Prediction prediction;
    TRY(model_follow(challenger->model, champion, example, &prediction, error));
    challenger->count++;
    double loss = isnan(champion_loss) ? NAN : loss_of(challenger, metrics, example, &prediction);
    if (!isnan(loss)) {
        comparison_add(&challenger->comparison, champion->task->target, loss, champion_loss);
    }
    return STATUS_OK;
}

Status challengers_update(Challengers *challengers, const Metrics *metrics, const Example *example,
                          double loss, Error *error) {
    for (uint32_t i = 0; i < challengers->count; i++) {
        Error own; /* a refusal is no error of the call's */
        if (challengers->paused) {
            challenger_skip(&challengers->list[i], CHALLENGERS_PAUSED);
        } else if (update_one(&challengers->list[i], metrics, example, loss, &own) != STATUS_OK) {
            return error_no_memory(error);
        }
    }
    return challengers_align(challengers, metrics->model) ? STATUS_OK : error_no_memory(error);
}

bool challengers_forecast(const Challengers *challengers, const Fields *x, Buffer *forecast) {
    Buffer said = {0};
    for (uint32_t i = 0; i < challengers->count && !challengers->paused; i++) {
        const Challenger *challenger = &challengers->list[i];
        Prediction prediction;
        Error unused;
        Status status = model_predict(challenger->model, x, &prediction, &unused);
        said.failed |= status == STATUS_FULL;
        if (status == STATUS_OK && prediction.count) {
            buffer_add_varint(&said, challenger->pairing);
            forecast_add_numbers(prediction.values, prediction.count, &said);
        }
    }
    if (said.size) {
        forecast_add_challengers(buffer_slice(&said), forecast);
    }
    bool failed = said.failed;
    buffer_finish(&said);
    return !failed;
}

Standing challenger_standing(const Challenger *challenger) {
    return challenger->model->task->chooses
               ? duel_standing(&challenger->duel, &challenger->comparison)
               : comparison_standing(&challenger->comparison);
}

bool challenger_auto_promotes(const Challenger *challenger, const Model *champion) {
    return challenger->auto_promote == AUTO_AS_LEARNER
               ? champion->params.common[COMMON_AUTO_PROMOTE] != 0
               : challenger->auto_promote == AUTO_ON;
}

bool challenger_skips_lately(const Challenger *challenger) {
    const Comparison *comparison = &challenger->comparison;
    return challenger->refused_at > comparison->count - (uint64_t)comparison->older.count;
}

bool challenger_lacks_quantiles(const Challenger *challenger, const Model *champion) {
    return model_has_quantiles(champion) && !model_has_quantiles(challenger->model);
}

static void record_codec(Challenger *challenger, Codec *codec) {
    Slice refusal = slice_of(challenger->refusal);
    codec_u64(codec, &challenger->request);
    CODEC_ENUM(codec, challenger->auto_promote, AUTO_COUNT);
    codec_u64(codec, &challenger->since);
    codec_u64(codec, &challenger->history);
    codec_u64(codec, &challenger->count);
    codec_u64(codec, &challenger->skipped);
    codec_slice(codec, &refusal);
    codec_u64(codec, &challenger->refused_at);
    codec_u32(codec, &challenger->pairing, UINT32_MAX);
    comparison_codec(&challenger->comparison, codec);
    if (challenger->model->task->chooses) {
        duel_codec(&challenger->duel, codec);
    }
    if (codec_reading(codec) && refusal.size &&
        codec_require(codec, refusal.size < sizeof challenger->refusal)) {
        memcpy(challenger->refusal, refusal.data, refusal.size);
    }
}

Status challengers_codec(Challengers *challengers, const Model *champion, Codec *codec,
                         Error *error) {
    uint32_t count = challengers->count;
    codec_bool(codec, &challengers->paused);
    codec_count(codec, &count, LIMIT_CHALLENGERS);
    for (uint32_t i = 0; i < count && codec_ok(codec); i++) {
        Slice name = slice_of(codec_reading(codec) ? "" : challengers->list[i].name);
        codec_slice(codec, &name);
        if (codec_reading(codec)) {
            TRY(append(challengers, champion, name, codec, error));
        } else {
            save_model(challengers->list[i].model, codec);
        }
        record_codec(&challengers->list[i], codec);
    }
    return STATUS_OK;
}

#include "engine/probabilities.h"

/* It shrinks by halves, so that a run of new classes seldom moves the rings. */
static uint32_t window_for(const Model *model, uint32_t classes) {
    uint32_t window = (uint32_t)model->params.common[COMMON_METRICS_WINDOW];
    uint32_t most = MOST_PROBABILITIES;
    for (uint32_t covered = 1; covered < classes; covered *= 2) {
        most /= 2;
    }
    return window < most ? window : most;
}

double probabilities_error(const Probabilities *kept, uint32_t place) {
    uint32_t truth = kept->truths[place];
    double sum = truth >= kept->class_count;
    for (uint32_t label = 0; label < kept->class_count; label++) {
        double error = odds_probability(kept->classes[label].ring[place]) - (label == truth);
        sum += error * error;
    }
    return sum;
}

static bool retire(Probabilities *kept, Heap *heap, uint32_t place) {
    for (uint32_t label = 0; label < kept->class_count && label < MOST_HISTOGRAMS; label++) {
        ClassOdds *own = &kept->classes[label];
        if ((!own->retired && !HEAP_RESERVE(heap, own->retired, 1)) ||
            !odds_count(own->retired, heap, own->ring[place], kept->truths[place] == label)) {
            return false;
        }
    }
    kept->retired++;
    kept->retired_error += probabilities_error(kept, place);
    return true;
}

/* Gives a ring room for `room`, with its newest `count` in order from the start. */
static bool move_ring(const Probabilities *kept, Heap *heap, uint32_t **ring, uint32_t count,
                      uint32_t room) {
    uint32_t *moved = heap_alloc(heap, room, sizeof *moved);
    if (!moved) {
        return false;
    }
    for (uint32_t i = 0; *ring && i < count; i++) {
        moved[i] = (*ring)[(kept->oldest + kept->held - count + i) % kept->held];
    }
    heap_free(heap, *ring);
    *ring = moved;
    return true;
}

static bool resize(Probabilities *kept, Heap *heap, uint32_t room) {
    uint32_t count = kept->held < room ? kept->held : room;
    bool sound = true;
    for (uint32_t age = 0; sound && age < kept->held - count; age++) {
        sound = retire(kept, heap, (kept->oldest + age) % kept->held);
    }
    for (uint32_t label = 0; sound && label < kept->class_count; label++) {
        sound = move_ring(kept, heap, &kept->classes[label].ring, count, room);
    }
    sound = sound && move_ring(kept, heap, &kept->truths, count, room);
    kept->held = count;
    kept->oldest = 0;
    kept->room = room;
    return sound;
}

static bool add_classes(Probabilities *kept, Heap *heap, uint32_t count) {
    if (!HEAP_RESERVE(heap, kept->classes, count)) {
        return false;
    }
    for (; kept->class_count < count; kept->class_count++) {
        if (!HEAP_RESERVE(heap, kept->classes[kept->class_count].ring, kept->room)) {
            return false;
        }
    }
    return true;
}

bool probabilities_fit(Probabilities *kept, const Model *model) {
    if (!model_has_classes(model)) {
        return true;
    }
    Heap *heap = model->setup.heap;
    uint32_t classes = model->outputs.count, window = window_for(model, classes);
    if (window != kept->window && kept->held &&
        !resize(kept, heap, kept->held < window ? kept->held : window)) {
        return false;
    }
    kept->window = window;
    return classes <= kept->class_count || add_classes(kept, heap, classes);
}

/* The place for one more example, or NONE when memory runs out. */
static uint32_t make_place(Probabilities *kept, Heap *heap) {
    if (kept->held == kept->window) {
        uint32_t place = kept->oldest;
        kept->oldest = place + 1 == kept->held ? 0 : place + 1;
        return retire(kept, heap, place) ? place : NONE;
    }
    uint32_t roomy = 2 * kept->room + 16;
    return kept->held < kept->room ||
                   resize(kept, heap, roomy < kept->window ? roomy : kept->window)
               ? kept->held++
               : NONE;
}

bool probabilities_add(Probabilities *kept, const Model *model, const Example *example,
                       const Prediction *prediction) {
    if (!model_has_classes(model)) {
        return true;
    }
    uint32_t place = probabilities_fit(kept, model) ? make_place(kept, model->setup.heap) : NONE;
    if (place == NONE) {
        return false;
    }
    bool late = example->forecast.size;
    kept->truths[place] = outputs_find(&model->outputs, fields_first(&example->y));
    for (uint32_t label = 0; label < kept->class_count; label++) {
        kept->classes[label].ring[place] =
            !late && label < prediction->count ? odds_of(prediction->values[label]) : 0;
    }
    if (late) {
        Forecast forecast = forecast_read(example->forecast);
        for (FieldCursor at = fields_start(&forecast.probabilities); fields_next(&at);) {
            uint32_t label = dictionary_find(&model->outputs.names, at.name);
            if (label < kept->class_count) {
                kept->classes[label].ring[place] = odds_of(at.value.number);
            }
        }
    }
    return true;
}

static bool lay_out(Probabilities *kept, const Model *model, uint32_t classes, const Codec *codec) {
    Heap *heap = model->setup.heap;
    kept->room = kept->held;
    return model_has_classes(model) && kept->held > 0 &&
           (size_t)kept->held * classes <= codec_left(codec) &&
           HEAP_RESERVE(heap, kept->truths, kept->held) && add_classes(kept, heap, classes);
}

void probabilities_codec(Probabilities *kept, const Model *model, Codec *codec) {
    Heap *heap = model->setup.heap;
    uint32_t classes = kept->class_count;
    codec_u32(codec, &classes, model->outputs.count);
    codec_u32(codec, &kept->window, MOST_PROBABILITIES / (classes ? classes : 1));
    codec_count(codec, &kept->held, kept->window);
    codec_u32(codec, &kept->oldest, kept->held == kept->window ? kept->held - 1 : 0);
    codec_u64(codec, &kept->retired);
    codec_double(codec, &kept->retired_error);
    if (!codec_require(codec,
                       kept->retired < (uint64_t)1 << 52 && kept->retired_error >= 0 &&
                           (!codec_reading(codec) || lay_out(kept, model, classes, codec)))) {
        return;
    }
    for (uint32_t place = 0; place < kept->held; place++) {
        codec_u32(codec, &kept->truths[place], NONE);
    }
    for (ClassOdds *own = kept->classes; own < kept->classes + kept->class_count; own++) {
        bool retired = own->retired;
        codec_bytes(codec, own->ring, kept->held * sizeof *own->ring);
        codec_bool(codec, &retired);
        if (retired && codec_require(codec, HEAP_RESERVE(heap, own->retired, 1))) {
            odds_codec(own->retired, heap, codec);
        }
    }
}

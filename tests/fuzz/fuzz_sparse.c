/* An input picks a stored learner that has words, tags, ids and times, and lists damage to do to
 * its bytes: each edit is two bytes of position and the byte to put there. Whatever still loads is
 * put to use, and then stored and loaded again. */
#include "engine/annotation.h"
#include "engine/input_insight.h"
#include "fuzz/promise.h"
#include "support/notation.h"

enum { SPECIMENS = 4, ROWS = 12, EDIT_BYTES = 3, RANKED = 4 };

static bool is_adaptive(size_t which) {
    return which >= SPECIMENS / 2;
}

static uint32_t revision_of(size_t which) {
    return is_adaptive(which) ? 2 : 1;
}

static Example example_at(int row) {
    return (Example){.x = object("text=%s,w%d tags.0=t%d city=c%d zip=%d when=2024-0%d-05",
                                 row % 2 ? "ok" : "no", row % 3, row % 2, row % 3, row % 4 * 40,
                                 1 + row % 2),
                     .y = scalar("%d", row % 4),
                     .weight = 1};
}

static void learn(Model *model, Example example) {
    Error error;
    if (model_check_update(model, &example, NULL, &error) == STATUS_OK) {
        PROMISE(model_update(model, &example, &(Prediction){0}, &error) == STATUS_OK);
    }
}

static Slice specimen(size_t which) {
    static Buffer stored[SPECIMENS];
    if (!stored[which].size) {
        Heap heap = {0};
        Model *model;
        Definition definition = {.task = which % 2 ? TASK_CLASSIFICATION : TASK_REGRESSION,
                                 .algorithm = slice_of(is_adaptive(which) ? "adaptive" : "linear"),
                                 .revision = revision_of(which),
                                 .params =
                                     object(is_adaptive(which) ? "features=4" : "entries=256")};
        PROMISE(model_create(&heap, &definition, &model, &(Error){0}) == STATUS_OK);
        for (int row = 0; row < ROWS; row++) {
            learn(model, example_at(row));
        }
        model_save(model, &(Codec){.out = &stored[which]});
        heap_finish(&heap);
    }
    return buffer_slice(&stored[which]);
}

static void use(Model *model) {
    Annotation annotation = {0};
    for (int row = 0; row < 3; row++) {
        Example example = example_at(5 * row);
        Answer answer = {0};
        if (model_predict(model, &example.x, &answer.prediction, &(Error){0}) == STATUS_OK) {
            for (uint32_t o = 0; o < answer.prediction.count; o++) {
                PROMISE(isfinite(answer.prediction.values[o]));
            }
            PROMISE(annotation_note(&annotation, model, true, &answer) &&
                    annotation_explain(&annotation, model, &answer));
        }
        learn(model, example);
    }
    annotation_finish(&annotation);
    for (uint32_t input = 0; input < schema_input_count(&model->schema); input++) {
        TermEffect effects[RANKED];
        input_read_as(model, input);
        input_strongest(model, input, NONE, &(Ranking){.list = effects, .room = RANKED});
    }
    Definition change = {.inputs = declared("text", INPUT_TAGS)};
    if (model_check_change(model, &change, &(Error){0}) == STATUS_OK) {
        PROMISE(model_change(model, &change, &(Error){0}) == STATUS_OK);
    }
    learn(model, example_at(1));
}

/* Leaves in `stored` what the model has become. */
static bool load_and_use(Buffer *stored, uint32_t revision) {
    Heap heap = {0};
    Model *model;
    Codec codec = codec_reader(buffer_slice(stored));
    bool loaded = model_load(&heap, revision, &codec, &model, &(Error){0}) == STATUS_OK;
    if (loaded) {
        use(model);
        buffer_reset(stored);
        model_save(model, &(Codec){.out = stored});
    }
    heap_finish(&heap);
    return loaded;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    size_t which = size ? data[0] % SPECIMENS : 0;
    Buffer stored = {0};
    buffer_add_slice(&stored, specimen(which));
    for (size_t at = 1; at + EDIT_BYTES <= size; at += EDIT_BYTES) {
        stored.data[(data[at] | (size_t)data[at + 1] << 8) % stored.size] = (char)data[at + 2];
    }
    bool loaded = load_and_use(&stored, revision_of(which));
    PROMISE(loaded || size > EDIT_BYTES);
    PROMISE(!loaded || load_and_use(&stored, revision_of(which)));
    buffer_finish(&stored);
    return 0;
}

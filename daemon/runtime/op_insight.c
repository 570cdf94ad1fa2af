/* What a learner has learned: features, their utility traces, and inputs. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/json.h"
#include "runtime/learner.h"
#include "runtime/samples.h"

/* A page of traces ends at this size, whatever its limit. */
enum { LARGEST_PAGE = 32 << 20 };

typedef struct {
    double value;
    uint32_t index;
} Ranked;

static int greatest_first(const void *left, const void *right) {
    const Ranked *a = left, *b = right;
    if (a->value != b->value) {
        return a->value > b->value ? -1 : 1;
    }
    return a->index < b->index ? -1 : 1;
}

static double finite_or_zero(double value) {
    return isfinite(value) ? value : 0;
}

static void put_feature(const Model *model, uint32_t index, bool full, Buffer *out) {
    Feature feature;
    model->algorithm->feature(model->state, index, &feature);
    json_put_integer(out, "id", feature.id);
    json_put_text(out, "network", feature.network);
    json_put_integer(out, "slot", feature.slot);
    json_put_number(out, "utility", number_shorten(finite_or_zero(feature.utility)));
    json_put_integer(out, "age", feature.age);
    model->algorithm->describe(model->state, index, full, out);
}

static Status features(Call *call, Learner *learner, Error *error) {
    const Model *model = learner->state->model;
    Buffer *out = &call->reply;
    uint32_t count = 0;
    Feature feature;
    while (model->algorithm->feature(model->state, count, &feature)) {
        count++;
    }
    Ranked *order = calloc(count + 1, sizeof *order);
    if (!order) {
        return error_no_memory(error);
    }
    for (uint32_t i = 0; i < count; i++) {
        model->algorithm->feature(model->state, i, &feature);
        order[i] = (Ranked){finite_or_zero(feature.utility), i};
    }
    qsort(order, count, sizeof *order, greatest_first);
    json_open(out, '{');
    json_put_integer(out, "step", model->step);
    json_put_open(out, "features", '[');
    for (uint32_t i = 0; i < count; i++) {
        json_open(out, '{');
        put_feature(model, order[i].index, false, out);
        json_close(out, '}');
    }
    json_close(out, ']');
    json_close(out, '}');
    free(order);
    return STATUS_OK;
}

static Status one_feature(Call *call, Learner *learner, Error *error) {
    const Model *model = learner->state->model;
    Feature feature;
    for (uint32_t i = 0; model->algorithm->feature(model->state, i, &feature); i++) {
        if (feature.id == call->args.id) {
            json_open(&call->reply, '{');
            json_put_integer(&call->reply, "step", model->step);
            put_feature(model, i, true, &call->reply);
            json_close(&call->reply, '}');
            return STATUS_OK;
        }
    }
    return error_set(error, STATUS_NOT_FOUND, "unknown_feature",
                     "there is no feature %" PRIu64 " now; if it was replaced, "
                     ".../traces?feature=%" PRIu64 " shows its life",
                     call->args.id, call->args.id);
}

/* Writes the features of a stored trace: all, or the one whose id is `wanted`. Returns how many. */
static size_t put_traced(Slice text, Slice wanted, Buffer *out) {
    size_t count = 0;
    json_put_open(out, "features", '[');
    for (TraceCursor at = {.rest = text}; samples_next(&at);) {
        if (wanted.size && !slice_equal(at.id, wanted)) {
            continue;
        }
        static const char *const KEYS[] = {"id", "network", "slot", "utility"};
        const Slice values[] = {at.id, at.network, at.slot, at.utility};
        json_open(out, '{');
        for (size_t i = 0; i < COUNT_OF(KEYS); i++) {
            json_key(out, KEYS[i]);
            json_raw(out, values[i]);
        }
        json_close(out, '}');
        count++;
    }
    json_close(out, ']');
    return count;
}

static Status traces(Call *call, Learner *learner, Error *error) {
    const Arguments *args = &call->args;
    Buffer *out = &call->reply;
    char id[NUMBER_TEXT_SIZE];
    Slice wanted = {id, args->has_id ? number_format_integer(args->id, id) : 0};
    double next = NAN;
    learner_settle(learner);
    json_open(out, '{');
    json_put_open(out, "samples", '[');
    Cursor rows = learner_read(learner, READ_TRACES,
                               ARGS(INTEGER(0), INTEGER(args->from), INTEGER(args->to)));
    for (uint64_t written = 0; isnan(next) && !out->failed && cursor_next(&rows);) {
        size_t start = out->size;
        json_open(out, '{');
        json_put_integer(out, "step", cursor_integer(&rows, 1));
        json_put_number(out, "time", cursor_real(&rows, 2));
        bool shown = put_traced(cursor_bytes(&rows, 3), wanted, out) || !args->has_id;
        json_close(out, '}');
        if (shown && (written++ == args->limit || start > LARGEST_PAGE)) {
            next = (double)cursor_integer(&rows, 1);
        }
        out->size = shown && isnan(next) ? out->size : start;
    }
    json_close(out, ']');
    json_put_number(out, "next", next);
    json_close(out, '}');
    return cursor_close(&rows, error);
}

static void put_levels(const Input *input, Buffer *out) {
    uint64_t hashed = 0;
    json_put_open(out, "levels", '{');
    for (uint32_t level = 0; level < input->words.count; level++) {
        Slice word = dictionary_word(&input->words, level);
        if (level_is_bucket(word)) {
            hashed += input->levels[level].count;
        } else {
            json_key_slice(out, word);
            json_integer(out, input->levels[level].count);
        }
    }
    json_close(out, '}');
    json_put_integer(out, "hashed", hashed);
}

static void write_input(const Model *model, uint32_t index, double importance, Buffer *out) {
    static const Input OWN = {0};
    bool own = index == schema_input_count(&model->schema) && model->algorithm->own_input;
    const Input *input = own ? &OWN : &model->schema.inputs[index];
    json_open(out, '{');
    json_put_string(out, "name",
                    own ? slice_of(model->algorithm->own_input)
                        : schema_input_name(&model->schema, index));
    json_put_number(out, "importance", importance);
    json_put_text(out, "type", input_type_names[input->type]);
    json_put_integer(out, "count", input->count);
    json_put_integer(out, "numbers", input->numbers);
    json_put_integer(out, "times", input->times);
    json_put_number(out, "mean", input->numbers ? input->mean : NAN);
    json_put_number(out, "deviation", sqrt(input->squares / (double)input->numbers));
    put_levels(input, out);
    json_close(out, '}');
}

static Status inputs(Call *call, Learner *learner, Error *error) {
    const Model *model = learner->state->model;
    Buffer *out = &call->reply;
    uint32_t count = schema_input_count(&model->schema);
    Heap scratch = {0};
    double *importance = heap_alloc(&scratch, count + 1, sizeof *importance), total = 0;
    Ranked *order = heap_alloc(&scratch, count + 1, sizeof *order);
    if (!importance || !order) {
        heap_finish(&scratch);
        return error_no_memory(error);
    }
    if (model->trained) {
        model->algorithm->importance(model->state, importance);
    }
    count += model->algorithm->own_input && importance[count] > 0;
    for (uint32_t i = 0; i < count; i++) {
        order[i] = (Ranked){finite_or_zero(importance[i]), i};
        total += order[i].value;
    }
    qsort(order, count, sizeof *order, greatest_first);
    json_open(out, '{');
    json_put_integer(out, "step", model->step);
    json_put_open(out, "inputs", '[');
    for (uint32_t i = 0; i < count; i++) {
        write_input(model, order[i].index, total > 0 ? order[i].value / total : 0, out);
    }
    json_close(out, ']');
    json_close(out, '}');
    heap_finish(&scratch);
    return STATUS_OK;
}

const Operation op_features = {features, OP_STATE};
const Operation op_feature = {one_feature, OP_STATE};
const Operation op_traces = {traces, 0};
const Operation op_inputs = {inputs, OP_STATE};

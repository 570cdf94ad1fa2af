/* Examples and batches. Each field is kept as finished JSON, so that sending one only copies. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "lib/internal.h"

typedef struct {
    Text name, value;
    char closer; /* the bracket that ends a value which is still taking members, or 0 */
} Member;

/* More than the API has fields; the slots keep their memory when the example is cleared. */
enum { MEMBER_LIMIT = 32 };

struct coppice_example {
    Member members[MEMBER_LIMIT];
    size_t count;
    Fault fault;
};

coppice_example *coppice_example_new(void) {
    return calloc(1, sizeof(coppice_example));
}

void coppice_example_free(coppice_example *example) {
    for (size_t i = 0; example && i < MEMBER_LIMIT; i++) {
        coppice_text_finish(&example->members[i].name);
        coppice_text_finish(&example->members[i].value);
    }
    free(example);
}

void coppice_example_clear(coppice_example *example) {
    if (example) {
        example->count = 0;
        example->fault = (Fault){0};
    }
}

static size_t position_of(const coppice_example *example, const char *field) {
    size_t at = 0;
    while (at < example->count && strcmp(text_string(&example->members[at].name), field) != 0) {
        at++;
    }
    return at;
}

static bool has(const coppice_example *example, const char *field) {
    return position_of(example, field) < example->count;
}

static Member *member_of(coppice_example *example, const char *field) {
    if (!example) {
        return NULL;
    }
    size_t at = field ? position_of(example, field) : MEMBER_LIMIT;
    if (at == MEMBER_LIMIT) {
        fault_argument(&example->fault, "the example has too many fields, or one named NULL");
        return NULL;
    }
    Member *member = &example->members[at];
    if (at == example->count) {
        example->count++;
        coppice_text_cut(&member->name, 0);
        coppice_text_cut(&member->value, 0);
        coppice_text_add(&member->name, field);
        member->closer = 0;
    }
    return member;
}

/* These three return where the next value is to be written, or NULL after a fault. */
static Text *replace(coppice_example *example, const char *field) {
    Member *member = member_of(example, field);
    if (!member) {
        return NULL;
    }
    member->closer = 0;
    coppice_text_cut(&member->value, 0);
    return &member->value;
}

static Text *extend(coppice_example *example, const char *field, const char brackets[2]) {
    Member *member = member_of(example, field);
    if (!member) {
        return NULL;
    }
    if (member->value.size && member->closer != brackets[1]) {
        fault_argument(&example->fault, "values were given both whole and one by one");
        return NULL;
    }
    coppice_text_append(&member->value, member->closer ? "," : brackets, 1);
    member->closer = brackets[1];
    return &member->value;
}

static Text *extend_named(coppice_example *example, const char *field, const char *name) {
    Text *out = extend(example, field, "{}");
    if (out && !name) {
        fault_argument(&example->fault, "the name of an input, output or candidate is NULL");
    } else if (out) {
        coppice_text_quote(out, name);
        coppice_text_append(out, ":", 1);
    }
    return out;
}

static void put_number(coppice_example *example, Text *out, double value) {
    char spelling[NUMBER_SIZE];
    if (out && !isfinite(value)) {
        fault_argument(&example->fault, "a number is not finite; only an input may be NAN");
    } else if (out) {
        coppice_text_add(out, coppice_text_number(value, spelling));
    }
}

static void put_input(coppice_example *example, Text *out, double value) {
    if (out && isnan(value)) {
        coppice_text_add(out, "null");
    } else {
        put_number(example, out, value);
    }
}

static void put_text(coppice_example *example, Text *out, const char *value) {
    if (out && !value) {
        fault_argument(&example->fault, "a label, tag, id, episode, action or candidate is NULL");
    } else if (out) {
        coppice_text_quote(out, value);
    }
}

/* Whether `json` is one value, as far as its neighbours care: the daemon checks the rest. */
static bool is_one_value(const char *json) {
    if (*json && !json[strspn(json, "0123456789+-.eE")]) {
        return true;
    }
    cJSON *parsed = cJSON_ParseWithOpts(json, NULL, true);
    bool valid = parsed;
    cJSON_Delete(parsed);
    return valid;
}

static void put_json(coppice_example *example, Text *out, const char *json) {
    if (out && (!json || !is_one_value(json))) {
        fault_argument(&example->fault, "a value given as JSON is not valid JSON");
        return;
    }
    /* A line end would split the example in two within a batch. */
    while (out && *json) {
        size_t size = strcspn(json, "\r\n");
        coppice_text_append(out, json, size);
        json += size + (json[size] != '\0');
    }
}

static void put_array(coppice_example *example, const char *field, const double *values,
                      size_t count, void (*put)(coppice_example *, Text *, double)) {
    Text *out = replace(example, field);
    if (out && count && !values) {
        fault_argument(&example->fault, "an array of values is NULL");
    } else if (out) {
        coppice_text_add(out, "[");
        for (size_t i = 0; i < count; i++) {
            coppice_text_add(out, i ? "," : "");
            put(example, out, values[i]);
        }
        coppice_text_add(out, "]");
    }
}

void coppice_input_number(coppice_example *example, const char *name, double value) {
    put_input(example, extend_named(example, "x", name), value);
}

void coppice_input_text(coppice_example *example, const char *name, const char *value) {
    if (value) {
        put_text(example, extend_named(example, "x", name), value);
    } else {
        coppice_input_number(example, name, NAN);
    }
}

void coppice_input_json(coppice_example *example, const char *name, const char *json) {
    put_json(example, extend_named(example, "x", name), json ? json : "null");
}

void coppice_input_tags(coppice_example *example, const char *name, const char *const *tags,
                        size_t count) {
    Text *out = extend_named(example, "x", name);
    if (out && count && !tags) {
        fault_argument(&example->fault, "an array of tags is NULL");
    } else if (out) {
        coppice_text_add(out, "[");
        for (size_t i = 0; i < count; i++) {
            coppice_text_add(out, i ? "," : "");
            put_text(example, out, tags[i]);
        }
        coppice_text_add(out, "]");
    }
}

void coppice_input_array(coppice_example *example, const double *values, size_t count) {
    put_array(example, "x", values, count, put_input);
}

void coppice_target_number(coppice_example *example, double value) {
    put_number(example, replace(example, "y"), value);
}

void coppice_target_text(coppice_example *example, const char *label) {
    put_text(example, replace(example, "y"), label);
}

void coppice_target_array(coppice_example *example, const double *values, size_t count) {
    put_array(example, "y", values, count, put_number);
}

void coppice_target_named(coppice_example *example, const char *name, double value) {
    put_number(example, extend_named(example, "y", name), value);
}

void coppice_example_id(coppice_example *example, const char *id) {
    put_text(example, replace(example, "id"), id);
}

void coppice_example_weight(coppice_example *example, double weight) {
    put_number(example, replace(example, "weight"), weight);
}

void coppice_example_time(coppice_example *example, double seconds) {
    put_number(example, replace(example, "time"), seconds);
}

void coppice_example_episode(coppice_example *example, const char *episode) {
    put_text(example, replace(example, "episode"), episode);
}

void coppice_example_reward(coppice_example *example, double reward) {
    put_number(example, replace(example, "reward"), reward);
}

void coppice_example_json(coppice_example *example, const char *field, const char *json) {
    put_json(example, replace(example, field), json);
}

void coppice_example_explain(coppice_example *example) {
    coppice_example_json(example, "explain", "true");
}

void coppice_example_quantiles(coppice_example *example, const double *levels, size_t count) {
    put_array(example, "quantiles", levels, count, put_number);
}

void coppice_example_terminated(coppice_example *example) {
    coppice_example_json(example, "terminated", "true");
}

void coppice_example_truncated(coppice_example *example) {
    coppice_example_json(example, "truncated", "true");
}

void coppice_example_reset(coppice_example *example) {
    coppice_example_json(example, "reset", "true");
}

void coppice_example_allow(coppice_example *example, const char *action) {
    put_text(example, extend(example, "available", "[]"), action);
}

void coppice_example_allow_integer(coppice_example *example, int64_t action) {
    Text *out = extend(example, "available", "[]");
    if (out) {
        coppice_text_printf(out, "%" PRId64, action);
    }
}

static void write_value(const Member *member, Text *out) {
    coppice_text_append(out, member->value.data, member->value.size);
    coppice_text_append(out, &member->closer, member->closer != 0);
    out->failed |= member->name.failed || member->value.failed;
}

void coppice_example_candidate(coppice_example *example, const char *id,
                               const coppice_example *inputs) {
    Text *out = extend(example, "candidates", "[]");
    if (!out) {
        return;
    }
    coppice_text_add(out, "{\"id\":");
    put_text(example, out, id);
    if (inputs && has(inputs, "x")) {
        coppice_text_add(out, ",\"x\":");
        write_value(&inputs->members[position_of(inputs, "x")], out);
    }
    coppice_text_add(out, "}");
    fault_keep(&example->fault, inputs ? inputs->fault : (Fault){0});
}

void coppice_example_slots(coppice_example *example, size_t slots) {
    put_number(example, replace(example, "slots"), (double)slots);
}

void coppice_example_baseline(coppice_example *example, const char *id) {
    put_text(example, extend(example, "baseline", "[]"), id);
}

void coppice_example_slot(coppice_example *example, size_t slot) {
    put_number(example, replace(example, "slot"), (double)slot);
}

void coppice_example_logged(coppice_example *example, const char *choice, double probability,
                            double reward) {
    coppice_example_pick(example, choice);
    put_number(example, extend(example, "slot_probabilities", "[]"), probability);
    put_number(example, extend(example, "reward", "[]"), reward);
}

void coppice_example_pick(coppice_example *example, const char *id) {
    put_text(example, extend(example, "choices", "[]"), id);
}

void coppice_example_pick_chance(coppice_example *example, const char *id, double probability) {
    put_number(example, extend_named(example, "probabilities", id), probability);
}

/* A late label, a reward and a policy's pick take their inputs from their id, and an episode's end
 * needs none. */
static bool needs_inputs(const coppice_example *example) {
    static const char *const LATER[] = {"y", "reward", "choice", "choices", "probabilities"};
    for (size_t i = 0; i < sizeof LATER / sizeof *LATER && has(example, "id"); i++) {
        if (has(example, LATER[i])) {
            return false;
        }
    }
    return !has(example, "terminated");
}

Fault coppice_example_write(const coppice_example *example, Text *out) {
    if (!example) {
        return (Fault){COPPICE_BAD_ARGUMENT, "the example is NULL"};
    }
    bool pad = !has(example, "x") && needs_inputs(example);
    coppice_text_add(out, pad ? "{\"x\":{}" : "{");
    for (size_t i = 0; i < example->count; i++) {
        const Member *member = &example->members[i];
        coppice_text_add(out, i || pad ? "," : "");
        coppice_text_quote(out, text_string(&member->name));
        coppice_text_add(out, ":");
        write_value(member, out);
    }
    coppice_text_add(out, "}");
    return out->failed ? FAULT_NO_MEMORY : example->fault;
}

coppice_batch *coppice_batch_new(void) {
    return calloc(1, sizeof(coppice_batch));
}

void coppice_batch_free(coppice_batch *batch) {
    if (batch) {
        coppice_text_finish(&batch->lines);
        free(batch);
    }
}

void coppice_batch_clear(coppice_batch *batch) {
    if (batch) {
        coppice_text_cut(&batch->lines, 0);
        *batch = (coppice_batch){.lines = batch->lines};
    }
}

void coppice_batch_add(coppice_batch *batch, const coppice_example *example) {
    if (batch) {
        fault_keep(&batch->fault, coppice_example_write(example, &batch->lines));
        coppice_text_add(&batch->lines, "\n");
        batch->count++;
    }
}

void coppice_batch_add_line(coppice_batch *batch, const char *json) {
    coppice_text_add(&batch->lines, json);
    coppice_text_add(&batch->lines, "\n");
    batch->count++;
}

size_t coppice_batch_count(const coppice_batch *batch) {
    return batch ? batch->count : 0;
}

size_t coppice_batch_bytes(const coppice_batch *batch) {
    return batch ? batch->lines.size : 0;
}

#include "api/decisions.h"

#include "base/json.h"
#include "data/slate.h"
#include "engine/effects.h"
#include "engine/reasons.h"

/* A slate and its candidates. The caller finishes the heap, even if they cannot be shown. */
typedef struct {
    Heap heap;
    Slate slate;
    Candidate *candidates;
} Shown;

static bool show(Slice bytes, Shown *shown, Buffer *out) {
    shown->heap = (Heap){0};
    Status status =
        slate_unpack(bytes, &shown->heap, &shown->slate, &shown->candidates, &(Error){0});
    out->failed |= status == STATUS_FULL;
    return status == STATUS_OK;
}

static void write_id(const Candidate *candidate, Buffer *out) {
    double number;
    if (candidate->numeric && number_parse(candidate->id, &number)) {
        json_number(out, number);
    } else {
        json_string(out, candidate->id);
    }
}

static void put_ids(const char *key, const Shown *shown, const Picks *picks, Buffer *out) {
    json_put_open(out, key, '[');
    for (uint32_t slot = 0; slot < picks->count; slot++) {
        write_id(&shown->candidates[picks->indexes[slot]], out);
    }
    json_close(out, ']');
}

/* Only choices that were drawn have their chances. */
static void put_choices(const Shown *shown, const Picks *choices, Buffer *out) {
    const Slate *slate = &shown->slate;
    json_key(out, "choice");
    write_id(&shown->candidates[choices->indexes[0]], out);
    if (slate->choices.count) {
        json_put_number(out, "probability", slate->chances[0]);
    }
    if (slate->listed) {
        put_ids("choices", shown, choices, out);
    }
    if (slate->listed && slate->choices.count) {
        json_put_open(out, "slot_probabilities", '[');
        for (uint32_t slot = 0; slot < slate->slots; slot++) {
            json_number(out, slate->chances[slot]);
        }
        json_close(out, ']');
    }
}

static bool next_rank(const Shown *shown, Codec *ranking, Rank *rank) {
    *rank = (Rank){0};
    if (codec_left(ranking) == 0) {
        return false;
    }
    rank_codec(rank, &shown->slate, ranking);
    return codec_ok(ranking);
}

/* By candidate, in order of rank: those of `numbers`, or without any, the chances. */
static void put_by_rank(const char *key, const Shown *shown, Slice numbers, Buffer *out) {
    Rank rank;
    json_put_open(out, key, '{');
    for (Codec at = codec_reader(shown->slate.ranking); next_rank(shown, &at, &rank);) {
        double number = rank.chance;
        sample_item(numbers, rank.index, &number, sizeof number);
        json_key_slice(out, shown->candidates[rank.index].id);
        json_number(out, number);
    }
    json_close(out, '}');
}

static void put_ranking(const Shown *shown, Slice expected, Buffer *out) {
    Picks first = {0};
    Rank rank;
    for (Codec at = codec_reader(shown->slate.ranking);
         first.count < shown->slate.slots && next_rank(shown, &at, &rank);) {
        first.indexes[first.count++] = rank.index;
    }
    put_choices(shown, &first, out);
    json_put_open(out, "ranking", '[');
    for (Codec at = codec_reader(shown->slate.ranking); next_rank(shown, &at, &rank);) {
        write_id(&shown->candidates[rank.index], out);
    }
    json_close(out, ']');
    put_by_rank("probabilities", shown, (Slice){0}, out);
    if (expected.size) {
        put_by_rank("expected_rewards", shown, expected, out);
    }
}

void decisions_put_answer(const Answer *answer, Buffer *out) {
    if (answer->id.size) {
        json_put_string(out, "id", answer->id);
    }
    if (answer->slate.size) {
        Shown shown;
        if (show(answer->slate, &shown, out)) {
            put_ranking(&shown, answer->expected, out);
        }
        heap_finish(&shown.heap);
    }
}

static bool next_reason(Codec *reasons, Reason *reason) {
    bool more = codec_left(reasons);
    if (more) {
        reason_codec(reason, reasons);
    }
    return more;
}

void decisions_put_reasons(Slice reasons, Buffer *out) {
    Codec at = codec_reader(reasons);
    Reason reason = {0};
    double lead = 0;
    bool more = next_reason(&at, &reason);
    json_put_open(out, "explanation", '{');
    json_put_open(out, "inputs", '{');
    for (; more && reason.candidate_input.size == 0; more = next_reason(&at, &reason)) {
        json_key_slice(out, reason.input);
        json_number(out, reason.effect);
        lead += reason.effect;
    }
    json_close(out, '}');
    json_put_open(out, "pairs", '[');
    for (; more; more = next_reason(&at, &reason)) {
        json_open(out, '{');
        json_put_string(out, "context", reason.input);
        json_put_string(out, "candidate", reason.candidate_input);
        json_put_number(out, "effect", reason.effect);
        json_close(out, '}');
    }
    json_close(out, ']');
    json_put_number(out, "lead", lead);
    json_close(out, '}');
}

static bool is_item(Slice name, Slice array, uint64_t position) {
    char digits[NUMBER_TEXT_SIZE];
    Slice ending = {digits, number_format_integer(position, digits)};
    return name.size == array.size + 1 + ending.size && name.data[array.size] == '.' &&
           slice_equal((Slice){name.data, array.size}, array) &&
           slice_equal((Slice){name.data + array.size + 1, ending.size}, ending);
}

static bool has_name(const Fields *x, Slice name) {
    for (FieldCursor at = fields_start(x); fields_next(&at);) {
        if (slice_equal(at.name, name)) {
            return true;
        }
    }
    return false;
}

/* Nested inputs were flattened when they came. Arrays are put together again, since tags are sent
 * so; either way `update` reads the same inputs. */
static void put_inputs(const Fields *x, Buffer *out) {
    enum { MOST_ARRAYS = 100 }; /* each takes a search */
    json_key(out, "x");
    if (x->names.size == 0) {
        fields_write_json(x, out);
        return;
    }
    json_open(out, '{');
    FieldCursor at = fields_start(x);
    uint32_t arrays = 0;
    for (bool more = fields_next(&at); more;) {
        Slice array = {at.name.data, at.name.size > 2 ? at.name.size - 2 : 0};
        if (!is_item(at.name, array, 0) || ++arrays > MOST_ARRAYS || has_name(x, array)) {
            json_key_slice(out, at.name);
            value_write_json(at.value, out);
            more = fields_next(&at);
            continue;
        }
        json_key_slice(out, array);
        json_open(out, '[');
        for (uint64_t i = 0; more && is_item(at.name, array, i); i++, more = fields_next(&at)) {
            value_write_json(at.value, out);
        }
        json_close(out, ']');
    }
    json_close(out, '}');
}

static void put_offer(const Example *decision, const Shown *shown, Buffer *out) {
    const Slate *slate = &shown->slate;
    put_inputs(&decision->x, out);
    json_put_open(out, "candidates", '[');
    for (const Candidate *each = shown->candidates; each < shown->candidates + slate->count;
         each++) {
        json_open(out, '{');
        json_key(out, "id");
        write_id(each, out);
        if (each->x.shape != SHAPE_NONE) {
            put_inputs(&each->x, out);
        }
        json_close(out, '}');
    }
    json_close(out, ']');
    if (slate->baseline.count > 1) {
        put_ids("baseline", shown, &slate->baseline, out);
    } else if (slate->baseline.count) {
        json_key(out, "baseline");
        write_id(&shown->candidates[slate->baseline.indexes[0]], out);
    }
}

void decisions_put(const Example *decision, bool with_inputs, Buffer *out) {
    Shown shown;
    if (show(decision->slate, &shown, out)) {
        Fields rewards = decision->y;
        if (rewards.shape != SHAPE_NONE) {
            rewards.shape = shown.slate.listed ? SHAPE_ARRAY : SHAPE_SCALAR;
        }
        if (with_inputs) {
            put_offer(decision, &shown, out);
        }
        put_choices(&shown, &shown.slate.choices, out);
        json_key(out, "reward");
        fields_write_json(&rewards, out);
    }
    heap_finish(&shown.heap);
}

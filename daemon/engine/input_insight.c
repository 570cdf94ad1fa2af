#include "engine/input_insight.h"

#include "base/maths.h"

/* Outputs times levels: past it, only the first levels are probed. */
enum { MOST_PROBED = 100000 };

const char *const read_as_names[] = {"number", "category", "code", "time", "text", "tags", "keys"};

static uint64_t level_count(const Input *input) {
    uint64_t count = 0;
    for (uint32_t level = 0; level < input->words.count; level++) {
        count += input->levels[level].count;
    }
    return count;
}

static bool is_prose(const Input *input) {
    return 2 * input->texts > input->count &&
           (input->type == INPUT_TEXT || !reading_repeats(input));
}

unsigned input_read_as(const Model *model, uint32_t input) {
    const Input *about = &model->schema.inputs[input];
    const Algorithm *algorithm = model->algorithm;
    bool keys = input == model->schema.other_keys;
    const bool ways[READ_AS_COUNT] = {[READ_AS_NUMBER] = about->numbers,
                                      [READ_AS_CATEGORY] = level_count(about) && !is_prose(about),
                                      [READ_AS_CODE] = algorithm->found_codes &&
                                                       algorithm->found_codes(model->state, input),
                                      [READ_AS_TIME] = about->times,
                                      [READ_AS_TEXT] = about->texts,
                                      [READ_AS_TAGS] = about->sets && !keys,
                                      [READ_AS_KEYS] = about->sets && keys};
    unsigned bits = 0;
    for (unsigned way = 0; way < READ_AS_COUNT; way++) {
        bits |= (unsigned)ways[way] << way;
    }
    return bits;
}

/* Predicts a row that has only this level. For classes or actions it gives each log probability
 * less the mean of them all. */
static void probe(Model *model, uint32_t input, uint32_t level, double *figures) {
    const Input *about = &model->schema.inputs[input];
    Slice word = dictionary_word(&about->words, level);
    Cell cell = {
        .column = about->levels[level].column, .input = (uint16_t)input, .kind = CELL_LEVEL};
    Term id = {.key = term_key(input, TERM_LEVEL, word), .value = 1, .input = cell.input};
    Row row = {.cells = &cell,
               .count = 1,
               .ids = &id,
               .id_count = model->schema.reads_terms,
               .spellings = ""};
    model->algorithm->predict(model->state, &row, figures);
    uint32_t outputs = model->outputs.labelled ? model->outputs.count : 0;
    double mean = 0;
    for (uint32_t o = 0; o < outputs; o++) {
        figures[o] = maths_log(figures[o]);
        mean += figures[o] / outputs;
    }
    for (uint32_t o = 0; o < outputs; o++) {
        figures[o] -= mean;
    }
}

/* Every part of a learner may have a say on a level with a column of its own. So its effect is
 * found by prediction, against the input's levels as often as they came. */
static void probe_levels(Model *model, uint32_t input, uint32_t output, Ranking *ranking) {
    const Input *about = &model->schema.inputs[input];
    uint32_t outputs = model->outputs.count,
             levels = (uint32_t)fmin(about->words.count, (double)MOST_PROBED / outputs);
    double figures[LIMIT_OUTPUTS], usual[LIMIT_OUTPUTS] = {0}, total = 0;
    for (uint32_t level = 0; level < levels; level++) {
        double count = (double)about->levels[level].count;
        total += count;
        probe(model, input, level, figures);
        for (uint32_t o = 0; count > 0 && o < outputs; o++) {
            usual[o] += count / total * (figures[o] - usual[o]);
        }
    }
    for (uint32_t level = 0; level < levels; level++) {
        TermEffect effect = {dictionary_word(&about->words, level), TERM_LEVEL, input,
                             output == NONE ? 0 : output, .count = about->levels[level].count};
        if (effect.count == 0 || level_is_bucket(effect.text)) {
            continue;
        }
        probe(model, input, level, figures);
        for (uint32_t o = 1; output == NONE && o < outputs; o++) {
            bool greater = figures[o] - usual[o] > figures[effect.output] - usual[effect.output];
            effect.output = greater ? o : effect.output;
        }
        effect.effect = figures[effect.output] - usual[effect.output];
        ranking_offer(ranking, effect);
    }
}

void input_strongest(Model *model, uint32_t input, uint32_t output, Ranking *ranking) {
    const Input *about = &model->schema.inputs[input];
    if (!model->trained) {
        return;
    }
    output = output == NONE && !model->outputs.labelled ? 0 : output;
    bool only_named_levels =
        about->words.count && !about->buckets && !about->sets && !is_prose(about);
    ranking->by_evidence = true;
    if (model->algorithm->strongest && (!only_named_levels || model->algorithm->chooser)) {
        model->algorithm->strongest(model->state, input, output, ranking);
    } else {
        probe_levels(model, input, output, ranking);
    }
    ranking_sort(ranking);
}

#include "algorithms/sparse/reports.h"

#include "algorithms/sparse/bayes.h"
#include "algorithms/sparse/components.h"
#include "base/json.h"
#include "data/words.h"

enum {
    MOST_FEATURES = 512,
    /* No more terms than this lie between a word and another that overlaps it. */
    NEIGHBOURS = 256
};

/* Clear of the ids of networks' features. */
static const uint64_t FIRST_ID = (uint64_t)1 << 48;

uint32_t sparse_feature_count(const Sparse *sparse) {
    return sparse->groups.keys.count < MOST_FEATURES ? sparse->groups.keys.count : MOST_FEATURES;
}

void sparse_feature(const Sparse *sparse, uint32_t index, Feature *feature) {
    const Group *group = &sparse->groups.groups[index];
    *feature = (Feature){.id = FIRST_ID + group->serial,
                         .network = "sparse",
                         .slot = index,
                         .utility = group_utility(group, sparse->steps),
                         .age = sparse->steps - group->born};
}

static void put_source(const Schema *schema, Source source, Buffer *out) {
    if (source && source_input(source) != NONE) {
        json_open(out, '{');
        json_put_string(out, "input", schema_input_name(schema, source_input(source)));
        json_put_text(out, "as", source_part_name(source));
        json_close(out, '}');
    }
}

void sparse_describe(const Sparse *sparse, uint32_t index, Buffer *out) {
    const Group *group = &sparse->groups.groups[index];
    json_put_open(out, "reads", '[');
    put_source(sparse->setup->schema, group->first, out);
    put_source(sparse->setup->schema, group->second, out);
    json_close(out, ']');
    json_put_number(out, "prior_variance", number_shorten(group->variance.value));
    json_put_number(out, "drift", number_shorten(group->drift.value));
}

static void credit(Source first, Source second, double amount, double *by_input) {
    by_input[source_input(first)] += second ? amount / 2 : amount;
    if (second) {
        by_input[source_input(second)] += amount / 2;
    }
}

void sparse_importance(const Sparse *sparse, double scale, bool texts, double *by_input) {
    for (uint32_t i = 0; i < sparse->groups.keys.count; i++) {
        const Group *group = &sparse->groups.groups[i];
        if (texts ? source_is_text(group->first) : source_input(group->first) != NONE) {
            credit(group->first, group->second, scale * group_utility(group, sparse->steps),
                   by_input);
        }
    }
}

typedef struct {
    const Sparse *sparse;
    SparseMix mix;
    double mean_cost; /* of bayes_cost, over the classes */
} Reckoner;

static Reckoner reckoner_of(const Sparse *sparse, SparseMix mix) {
    Reckoner reckoner = {sparse, {mix.regression, BAYES_TEMPER * mix.bayes}, 0};
    uint32_t outputs = sparse->setup->outputs->count;
    for (uint32_t o = 0; mix.bayes != 0 && o < outputs; o++) {
        reckoner.mean_cost += bayes_cost(sparse, o) / outputs;
    }
    return reckoner;
}

/* The effect of one unit of an entry's value on *output. For NONE, it sets that to the output,
 * among those that the entry has weights for, on which the effect is greatest. */
static double unit_effect(const Reckoner *reckoner, const Entry *entry, uint32_t *output) {
    const Sparse *sparse = reckoner->sparse;
    const Group *group = sparse_group(sparse, entry);
    double bayes = source_is_text(group->first) ? reckoner->mix.bayes : 0, sum = 0, own = 0;
    bool choosing = *output == NONE;
    double greatest = -INFINITY;
    for (const SparseWeight *weight = entry_weights(entry);
         weight < entry_weights(entry) + entry->count; weight++) {
        double effect = reckoner->mix.regression *
                            weight_mean(weight, sparse->outputs, 1 / group->variance.value) +
                        bayes * weight->frequency;
        sum += effect;
        double net =
            choosing && bayes != 0 ? effect - bayes * bayes_cost(sparse, weight->output) : effect;
        if (choosing ? net > greatest : weight->output == *output) {
            greatest = net;
            own = effect;
            *output = weight->output;
        }
    }
    *output = *output == NONE ? 0 : *output;
    own -= bayes != 0 ? bayes * (bayes_cost(sparse, *output) - reckoner->mean_cost) : 0;
    return own - (sparse_has_classes(sparse) ? sum / sparse->setup->outputs->count : 0);
}

typedef struct {
    Reckoner reckoner;
    uint32_t output;
    double *by_input, base;
} Explaining;

static void explain_component(void *context, const Component *component) {
    Explaining *explaining = context;
    if (!component->entry) {
        return;
    }
    double amount = component->value *
                    unit_effect(&explaining->reckoner, component->entry, &explaining->output);
    if (source_input(component->first) == NONE) {
        explaining->base += amount;
    } else {
        credit(component->first, component->second, amount, explaining->by_input);
    }
}

double sparse_explain(const Sparse *sparse, const Row *row, uint32_t output, SparseMix mix,
                      double *by_input) {
    Explaining explaining = {reckoner_of(sparse, mix), output, .base = 0};
    explaining.by_input = by_input;
    components_visit(sparse, row, explain_component, &explaining);
    return explaining.base;
}

/* For a term of a text, before the text is scaled. */
static double contribution_of(const Reckoner *reckoner, const Term *term, uint32_t output) {
    const Entry *entry = table_find(&reckoner->sparse->table, term->key);
    if (!entry) {
        return 0;
    }
    return components_term_value(reckoner->sparse, term, entry) *
           unit_effect(reckoner, entry, &output);
}

/* The share of a term's letters that are the word's. */
static double overlap(const Row *row, const Term *word, const Term *term) {
    if (term->start >= word->start + word->size || word->start >= term->start + term->size) {
        return 0;
    }
    double letters = 0, inside = 0;
    for (uint32_t at = term->start; at < term->start + term->size; at++) {
        letters += row->spellings[at] != ' ';
        inside += at >= word->start && at < word->start + word->size;
    }
    return inside / letters;
}

static void offer_term(const Sparse *sparse, const Row *row, const Term *term, uint32_t output,
                       double effect, Ranking *ranking) {
    const Entry *entry = table_find(&sparse->table, term->key);
    ranking_offer(ranking, (TermEffect){row_spelling(row, term), term->kind, term->input, output,
                                        effect, entry ? entry->rows : 0});
}

void sparse_explain_terms(const Sparse *sparse, const Row *row, uint32_t output, SparseMix mix,
                          Ranking *ranking) {
    Reckoner reckoner = reckoner_of(sparse, mix);
    uint32_t first = 0, end = 0;
    double length = 1;
    for (uint32_t i = 0; i < row->term_count; i++) {
        const Term *term = &row->terms[i];
        if (term->kind < TERM_WORD) {
            offer_term(sparse, row, term, output, contribution_of(&reckoner, term, output),
                       ranking);
            continue;
        }
        if (i >= end) {
            first = i;
            length = components_text_length(sparse, row, first, &end);
        }
        if (term->kind != TERM_WORD) {
            continue;
        }
        double sum = 0;
        for (uint32_t j = i > first + NEIGHBOURS ? i - NEIGHBOURS : first;
             j < end && j < i + NEIGHBOURS; j++) {
            double share = overlap(row, term, &row->terms[j]);
            sum += share > 0 ? share * contribution_of(&reckoner, &row->terms[j], output) : 0;
        }
        offer_term(sparse, row, term, output, sum / length, ranking);
    }
}

/* The effect of a term in a text of the usual length. */
static double text_effect(const Reckoner *reckoner, const Entry *entry, TermKind kind,
                          uint32_t *output) {
    return unit_effect(reckoner, entry, output) *
           (components_text_value(reckoner->sparse, kind, entry->rows) /
            fmax(reckoner->sparse->usual_length, 1e-3));
}

/* A pair of characters is taken for a word if one of them mostly comes in it, and its effect then
 * includes theirs. False for neighbours by chance. */
static bool join_characters(const Reckoner *reckoner, TermEffect *pair) {
    size_t split = words_split_unspaced(pair->text);
    const Slice parts[] = {{pair->text.data, split},
                           {pair->text.data + split, pair->text.size - split}};
    bool bound = false;
    for (size_t i = 0; split && i < COUNT_OF(parts); i++) {
        const Entry *entry =
            table_find(&reckoner->sparse->table, term_key(pair->input, TERM_WORD, parts[i]));
        if (entry) {
            bound |= 2 * pair->count > entry->rows;
            pair->effect += text_effect(reckoner, entry, TERM_WORD, &pair->output);
        }
    }
    return bound;
}

void sparse_strongest(const Sparse *sparse, uint32_t input, uint32_t output, SparseMix mix,
                      Ranking *ranking) {
    Reckoner reckoner = reckoner_of(sparse, mix);
    bool codes = components_are_codes(sparse, input);
    for (uint32_t place = 0; place < sparse->table.count; place++) {
        const Entry *entry = &sparse->table.entries[place];
        Source source = sparse_group(sparse, entry)->first;
        if (!entry->name || source_input(source) != input ||
            source_part(source) >= TERM_KIND_COUNT ||
            (source_part(source) == TERM_CODE && !codes)) {
            continue;
        }
        TermEffect effect = {entry_name(entry), source_part(source), input, output,
                             .count = entry->rows};
        effect.effect = source_is_text(source)
                            ? text_effect(&reckoner, entry, effect.kind, &effect.output)
                            : unit_effect(&reckoner, entry, &effect.output);
        if (effect.kind != TERM_WORD_PAIR || join_characters(&reckoner, &effect)) {
            ranking_offer(ranking, effect);
        }
    }
}

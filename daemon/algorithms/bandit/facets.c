#include "algorithms/bandit/facets.h"

enum {
    KNOTS = 6,
    WIDEST_WITH_KNOTS = 64, /* cells */
    MOST_SLOTS = 64,        /* later ones are all alike */
    MOST_CROSSED = 1024     /* of a context's facets */
};

static const double FARTHEST = 4; /* deviations */
static const double PAIR_VALUE = 0.3;
/* Keeps the same key on the two sides apart, as the input for overflowing keys can be on both. */
static const uint64_t CANDIDATE_SALT = 0x9e3779b97f4a7c15u;

typedef struct {
    Facets *facets;
    const FacetRules *rules;
    const Row *row;
    bool candidate;
} Walk;

uint64_t facets_candidate_key(uint64_t key) {
    return key + CANDIDATE_SALT;
}

uint64_t facets_id_key(Slice id) {
    return facets_candidate_key(hash_mix(hash_bytes(0, id)));
}

static Facet *add(const Walk *walk, uint64_t key, Source source, double value) {
    Facet *facet = &walk->facets->list[walk->facets->count];
    *facet = (Facet){.key = walk->candidate ? facets_candidate_key(key) : key,
                     .value = value,
                     .stake = 1,
                     .source = source,
                     .crossed = walk->candidate || walk->facets->count < MOST_CROSSED};
    walk->facets->count += fabs(value) > 1e-6;
    return facet;
}

static Facet *add_part(const Walk *walk, Source source, uint32_t which, double value) {
    return add(walk, hash_mix((uint64_t)source << 32 | which), source, value);
}

static Facet *add_term(const Walk *walk, const Term *term, double value) {
    Facet *facet = add(walk, term->key, source_of(term->input, term->kind), value);
    facet->name = row_spelling(walk->row, term);
    if (term->kind != TERM_WORD_PAIR && term->kind != TERM_MONTH) {
        facet->likeness = hash_bytes(0, facet->name) | 1;
    }
    return facet;
}

static void add_number(const Walk *walk, const Cell *cell) {
    const Encoder *encoder = walk->rules->encoder;
    const Scaler *scaler = &encoder->scalers[cell->input];
    /* Its mean and its absence both read as 0. */
    if (encoder->schema->inputs[cell->input].numbers < walk->rules->lessons) {
        add_part(walk, source_of(cell->input, PART_PRESENCE), 0,
                 scaler->inverse != 0 || cell->number != 0);
    }
    double scaled = scaler_scale(scaler, cell->number, FARTHEST);
    add_part(walk, source_of(cell->input, PART_NUMBER), 0, scaled);
    if (scaler->inverse != 0 && walk->row->count <= WIDEST_WITH_KNOTS) {
        Source source = source_of(cell->input, PART_KNOT);
        double along = (0.5 + 0.5 * scaled / sqrt(2 + scaled * scaled)) * (KNOTS - 1);
        uint32_t below = (uint32_t)along;
        add_part(walk, source, below, 1 - (along - below))->crossed &= !walk->candidate;
        add_part(walk, source, below + 1, along - below)->crossed &= !walk->candidate;
    }
}

/* The strings of a list are read as its tags. Their positions would say it all again. */
static bool is_position(const Schema *schema, const Term *id) {
    Slice list = name_array(schema_input_name(schema, id->input));
    uint32_t owner = list.size ? dictionary_find(&schema->names, list) : NONE;
    return id->kind == TERM_LEVEL && owner != NONE && schema->inputs[owner].sets;
}

/* Rare words count for more, and the text has length 1. Returns where its terms end. */
static const Term *add_text(const Walk *walk, const Term *first) {
    Facets *facets = walk->facets;
    const Term *term = first, *end = walk->row->terms + walk->row->term_count;
    uint32_t start = facets->count;
    double squares = 0;
    for (; term < end && term->kind >= TERM_WORD && term->input == first->input; term++) {
        if (term->kind == TERM_GRAM) {
            continue;
        }
        Facet *facet = add_term(walk, term, 1);
        const Entry *entry = table_find(walk->rules->table, facet->key);
        double rarity =
            maths_log(((double)walk->rules->lessons + 2) / ((entry ? entry->rows : 0) + 1.0));
        facet->value = maths_clamp(rarity, 0.01, 100) * (term->kind == TERM_WORD ? 1 : PAIR_VALUE);
        facet->crossed &= !walk->candidate || term->kind == TERM_WORD;
        squares += facet->value * facet->value;
    }
    for (uint32_t i = start; i < facets->count; i++) {
        facets->list[i].value /= sqrt(squares);
    }
    facets->width++;
    return term;
}

static bool start(Facets *facets, const FacetRules *rules, const Row *row) {
    /* One more than can be kept, since `add` writes before it decides. */
    size_t most = 4 + 4 * (size_t)row->count + row->id_count + row->term_count;
    if (!HEAP_RESERVE(rules->table->heap, facets->list, most)) {
        return false;
    }
    facets->list[0] = (Facet){.value = 1,
                              .stake = 1,
                              .source = source_of(INPUT_OF_CONSTANT, PART_PRESENCE),
                              .crossed = true};
    facets->count = facets->width = 1;
    return true;
}

/* Texts come last, so that they are what a wide row leaves uncrossed. */
static void add_row(const Walk *walk) {
    const Row *row = walk->row;
    for (const Cell *cell = row->cells; cell < row->cells + row->count; cell++) {
        if (cell->kind == CELL_NUMBER) {
            add_number(walk, cell);
        } else if (cell->kind == CELL_TIME) {
            add_part(walk, source_of(cell->input, PART_HOUR), (uint32_t)cell->number, 1);
            add_part(walk, source_of(cell->input, PART_WEEKDAY), cell->weekday, 1);
        }
        walk->facets->width += cell->kind != CELL_LEVEL;
    }
    for (uint32_t i = 0; i < row->id_count; i++) {
        if (!row->term_count || !is_position(walk->rules->encoder->schema, &row->ids[i])) {
            add_term(walk, &row->ids[i], 1);
            walk->facets->width += row->ids[i].kind == TERM_LEVEL;
        }
    }
    for (uint32_t i = 0; i < row->term_count; i++) {
        if (row->terms[i].kind < TERM_WORD) {
            add_term(walk, &row->terms[i], row->terms[i].value);
            walk->facets->width++;
        }
    }
    for (uint32_t i = 0; i < row->term_count && row->terms[i].kind >= TERM_WORD;) {
        i = (uint32_t)(add_text(walk, &row->terms[i]) - row->terms);
    }
}

bool facets_of_context(Facets *facets, const FacetRules *rules, const Row *row) {
    if (!start(facets, rules, row)) {
        return false;
    }
    add_row(&(Walk){facets, rules, row, false});
    return true;
}

bool facets_of_option(Facets *facets, const FacetRules *rules, const Option *option,
                      uint32_t slot) {
    if (!start(facets, rules, option->row)) {
        return false;
    }
    Walk walk = {facets, rules, option->row, true};
    uint64_t spelled = hash_bytes(0, option->id);
    add(&walk, hash_mix(spelled), source_of(INPUT_OF_ID, TERM_LEVEL), 1)->likeness = spelled | 1;
    add_part(&walk, source_of(INPUT_OF_SLOT, TERM_LEVEL), slot < MOST_SLOTS ? slot : MOST_SLOTS,
             slot > 0)
        ->crossed = false;
    add_row(&walk);
    return true;
}

#include "algorithms/sparse/components.h"

enum {
    KNOTS = 10,
    TERMS_AT_ONCE = 512,
    KEY_TRIAL = 4,          /* rows */
    WIDEST_WITH_KNOTS = 64, /* cells */
    MOST_PAIRED = 24,       /* of a row's levels and parts of times */
    MOST_PAIRS = MOST_PAIRED * (MOST_PAIRED - 1) / 2
};

static const double TEXT_VARIANCE = 10, NUMBER_TEXT_VARIANCE = 0.5;
static const double FARTHEST = 6; /* deviations */
/* Codes have proved themselves once their variance is this share of a whole row's. */
static const double PROVEN = 0.1;
static const double USUAL_PRESENCE = 0.9;

typedef struct {
    uint64_t key;
    Source source;
} Pairable;

typedef struct {
    const Sparse *sparse;
    Visitor *visitor;
    void *context;
    double first_length;
    uint32_t paired;
    Pairable pairables[MOST_PAIRED];
} Walk;

static uint64_t emit_part(const Walk *walk, Source source, uint32_t which, double value) {
    uint64_t key = hash_mix((uint64_t)source << 32 | which);
    walk->visitor(walk->context,
                  &(Component){key, source, 0, value, NULL, table_find(&walk->sparse->table, key)});
    return key;
}

static void emit_term(const Walk *walk, const Term *term, Entry *entry, double value) {
    walk->visitor(walk->context, &(Component){term->key, source_of(term->input, term->kind), 0,
                                              value, term, entry});
}

static void pair(Walk *walk, uint64_t key, Source source) {
    if (!walk->sparse->design.pairs || walk->paired == MOST_PAIRED) {
        return;
    }
    uint64_t keys[MOST_PAIRED];
    Entry *entries[MOST_PAIRED];
    for (uint32_t i = 0; i < walk->paired; i++) {
        keys[i] = sparse_pair_key(walk->pairables[i].key, key);
    }
    table_find_all(&walk->sparse->table, keys, walk->paired, entries);
    for (uint32_t i = 0; i < walk->paired; i++) {
        walk->visitor(walk->context, &(Component){keys[i], walk->pairables[i].source, source, 1,
                                                  NULL, entries[i]});
    }
    walk->pairables[walk->paired++] = (Pairable){key, source};
}

static void walk_number(const Walk *walk, const Cell *cell, bool knotted) {
    const Encoder *encoder = walk->sparse->encoder;
    const Scaler *scaler = &encoder->scalers[cell->input];
    /* Its mean and its absence both read as 0. */
    if (encoder->schema->inputs[cell->input].numbers < encoder->rows) {
        emit_part(walk, source_of(cell->input, PART_PRESENCE), 0,
                  scaler->inverse != 0 || cell->number != 0);
    }
    if (scaler->inverse == 0) {
        return;
    }
    double scaled = scaler_scale(scaler, cell->number, FARTHEST);
    emit_part(walk, source_of(cell->input, PART_NUMBER), 0, scaled);
    if (knotted) {
        double along = (0.5 + 0.5 * scaled / sqrt(2 + scaled * scaled)) * (KNOTS - 1);
        uint32_t below = (uint32_t)along;
        emit_part(walk, source_of(cell->input, PART_KNOT), below, 1 - (along - below));
        emit_part(walk, source_of(cell->input, PART_KNOT), below + 1, along - below);
    }
}

static void walk_time(Walk *walk, const Cell *cell) {
    Source hour = source_of(cell->input, PART_HOUR), weekday = source_of(cell->input, PART_WEEKDAY);
    pair(walk, emit_part(walk, hour, (uint32_t)cell->number, 1), hour);
    pair(walk, emit_part(walk, weekday, cell->weekday, 1), weekday);
}

/* What a row's effects are expected to add up to, before any is known. */
static double whole_variance(const Sparse *sparse) {
    return sparse_has_classes(sparse) ? 1 : 0.3;
}

static const Group *codes_of(const Sparse *sparse, uint32_t input) {
    uint32_t index = groups_find(&sparse->groups, source_of(input, TERM_CODE), 0);
    return index == NONE ? NULL : &sparse->groups.groups[index];
}

static bool have_proved(const Sparse *sparse, const Group *codes) {
    return codes && codes->variance.value > PROVEN * whole_variance(sparse);
}

/* The variance stops rising once every code is well known, so their contributions count too. */
bool components_are_codes(const Sparse *sparse, uint32_t input) {
    const Group *codes = codes_of(sparse, input);
    return have_proved(sparse, codes) ||
           (codes && group_utility(codes, sparse->steps) > sqrt(PROVEN * whole_variance(sparse)));
}

/* A position that its list often lacks is a place in a set of tags, and its pairs would only fill
 * the table. */
static bool is_paired(const Sparse *sparse, const Term *id) {
    const Schema *schema = sparse->setup->schema;
    if (id->kind == TERM_CODE) {
        return have_proved(sparse, codes_of(sparse, id->input));
    }
    return (double)schema->inputs[id->input].count >=
               USUAL_PRESENCE * (double)sparse->encoder->rows ||
           !name_is_item_from(schema_input_name(schema, id->input), 1);
}

double components_text_value(const Sparse *sparse, uint32_t kind, uint32_t rows) {
    double rarity = maths_log(((double)sparse->steps + 2) / ((double)rows + 1));
    return maths_clamp(rarity, 0.01, 100) * (kind == TERM_WORD        ? 1
                                             : kind == TERM_WORD_PAIR ? 0.6
                                                                      : 0.5);
}

double components_term_value(const Sparse *sparse, const Term *term, const Entry *entry) {
    uint32_t rows = entry ? entry->rows : 0;
    if (term->kind >= TERM_WORD) {
        return components_text_value(sparse, term->kind, rows);
    }
    /* Most keys never come back. At full value they would take up the errors of those that do. */
    return term->kind == TERM_KEY && rows < KEY_TRIAL ? term->value * (rows + 1.0) / KEY_TRIAL
                                                      : term->value;
}

/* Some of a text's terms, looked up together. */
typedef struct {
    uint32_t count;
    Entry *entries[TERMS_AT_ONCE];
    double values[TERMS_AT_ONCE];
} Passage;

static void read_passage(const Sparse *sparse, const Term *terms, uint32_t left, Passage *passage) {
    uint64_t keys[TERMS_AT_ONCE];
    uint32_t count = passage->count = left < TERMS_AT_ONCE ? left : TERMS_AT_ONCE;
    for (uint32_t i = 0; i < count; i++) {
        keys[i] = terms[i].key;
    }
    table_find_all(&sparse->table, keys, count, passage->entries);
    for (uint32_t i = 0; i < count; i++) {
        passage->values[i] = components_term_value(sparse, &terms[i], passage->entries[i]);
    }
}

/* Leaves the text's last passage in `passage`. */
static double measure_text(const Sparse *sparse, const Row *row, uint32_t first, uint32_t *end,
                           Passage *passage) {
    const Term *terms = row->terms;
    for (*end = first; *end < row->term_count && terms[*end].kind >= TERM_WORD &&
                       terms[*end].input == terms[first].input;) {
        ++*end;
    }
    double squares = 0;
    passage->count = 0;
    for (uint32_t at = first; at < *end; at += passage->count) {
        read_passage(sparse, terms + at, *end - at, passage);
        for (uint32_t i = 0; i < passage->count; i++) {
            squares += passage->values[i] * passage->values[i];
        }
    }
    return sqrt(squares);
}

double components_text_length(const Sparse *sparse, const Row *row, uint32_t first, uint32_t *end) {
    Passage passage;
    return measure_text(sparse, row, first, end, &passage);
}

/* Returns where the text's terms end. */
static uint32_t walk_text(Walk *walk, const Row *row, uint32_t first) {
    uint32_t end;
    Passage passage;
    double length = measure_text(walk->sparse, row, first, &end, &passage), scale = 1 / length;
    walk->first_length = first == 0 ? length : walk->first_length;
    for (uint32_t at = first; at < end; at += passage.count) {
        if (end - first > TERMS_AT_ONCE) {
            read_passage(walk->sparse, row->terms + at, end - at, &passage);
        }
        for (uint32_t i = 0; i < passage.count; i++) {
            emit_term(walk, &row->terms[at + i], passage.entries[i], scale * passage.values[i]);
        }
    }
    return end;
}

double components_visit(const Sparse *sparse, const Row *row, Visitor *visitor, void *context) {
    Walk walk = {.sparse = sparse, .visitor = visitor, .context = context};
    emit_part(&walk, source_of(NONE, PART_BIAS), 0, 1);
    for (const Cell *cell = row->cells; cell < row->cells + row->count; cell++) {
        if (cell->kind == CELL_NUMBER) {
            walk_number(&walk, cell, row->count <= WIDEST_WITH_KNOTS);
        } else if (cell->kind == CELL_TIME) {
            walk_time(&walk, cell);
        }
    }
    for (uint32_t i = 0; i < row->id_count; i++) {
        const Term *id = &row->ids[i];
        emit_term(&walk, id, table_find(&sparse->table, id->key), 1);
        if (is_paired(sparse, id)) {
            pair(&walk, id->key, source_of(id->input, id->kind));
        }
    }
    for (uint32_t i = 0; i < row->term_count;) {
        if (row->terms[i].kind >= TERM_WORD) {
            i = walk_text(&walk, row, i);
        } else {
            const Term *term = &row->terms[i++];
            Entry *entry = table_find(&sparse->table, term->key);
            emit_term(&walk, term, entry, components_term_value(sparse, term, entry));
        }
    }
    return walk.first_length;
}

size_t components_most(const Row *row) {
    size_t pairable = 2 * (size_t)row->count, pairs = pairable * pairable / 2 + pairable;
    return 1 + 4 * (size_t)row->count + row->id_count + row->term_count +
           (pairs < MOST_PAIRS ? pairs : MOST_PAIRS);
}

uint32_t components_texts(const Row *row) {
    uint32_t count = 1;
    for (uint32_t i = 1; i < row->term_count && row->terms[i].kind >= TERM_WORD; i++) {
        count += row->terms[i].input != row->terms[i - 1].input;
    }
    return count;
}

/* The wider the row, the less each of its parts is expected to matter. */
double components_first_variance(const Sparse *sparse, const Row *row, uint32_t texts,
                                 const Component *component) {
    double whole = whole_variance(sparse), width = row->count + 2;
    if (component->second) {
        return whole * 0.3 / (width * width);
    }
    if (source_is_text(component->first)) {
        return (sparse_has_classes(sparse) ? TEXT_VARIANCE : NUMBER_TEXT_VARIANCE) / texts;
    }
    switch (source_part(component->first)) {
    case PART_BIAS:
        return 2 * whole;
    case PART_NUMBER:
        return whole * 2 / width;
    case TERM_CODE:
        return whole * 0.1 / width;
    case TERM_TAG:
    case TERM_KEY:
        return whole * 0.1;
    default:
        return whole * 0.5 / width;
    }
}

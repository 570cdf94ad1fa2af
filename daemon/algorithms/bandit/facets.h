/* Turns one side of a choice, the context or a candidate, into a sparse vector. */
#ifndef COPPICE_ALGORITHMS_BANDIT_FACETS_H
#define COPPICE_ALGORITHMS_BANDIT_FACETS_H

#include "algorithms/algorithm.h"
#include "algorithms/sparse/groups.h"
#include "algorithms/sparse/table.h"
#include "data/encoder.h"

/* Inputs that no schema has. The numbers are stored. */
enum { INPUT_OF_ID = LIMIT_INPUTS, INPUT_OF_SLOT, INPUT_OF_CONSTANT, INPUTS_END };

typedef struct {
    uint64_t key;
    uint64_t likeness; /* equal for the same spelling in any input; 0 for a number or a time */
    double value;
    double stake; /* from 0 to 1: how much it is worth exploring, as it will come again */
    Slice name;
    Source source;
    bool crossed; /* with the other side's facets; otherwise only with its constant */
} Facet;

/* Zeroed, it is ready. The first facet is the constant 1. */
typedef struct {
    Facet *list;
    uint32_t count;
    uint32_t width; /* about how many inputs they came from */
} Facets;

/* What the values of facets depend on. */
typedef struct {
    const Encoder *encoder; /* for its scalers */
    const Table *table;     /* for how often a word has come */
    uint64_t lessons;
} FacetRules;

/* Both are false when memory runs out. The facets borrow from the row. */
bool facets_of_context(Facets *facets, const FacetRules *rules, const Row *row);
bool facets_of_option(Facets *facets, const FacetRules *rules, const Option *option, uint32_t slot);

/* The keys of a candidate's facets: for one of its terms, and for its id. */
uint64_t facets_candidate_key(uint64_t key);
uint64_t facets_id_key(Slice id);

/* Where the table has the weight of a pair of facets. The constant's key is 0, so a facet's own
 * weight is under its own key. */
static inline uint64_t facets_pair_key(uint64_t context, uint64_t candidate) {
    return context && candidate ? (context << 23 | context >> 41) + candidate : context + candidate;
}

/* The input as a Credit takes it. */
static inline uint32_t facets_credited(const Schema *schema, Source source) {
    uint32_t input = source_input(source);
    return input == INPUT_OF_ID ? schema_input_count(schema) : input < INPUT_OF_ID ? input : NONE;
}

/* Whether a source that came from storage fits the schema. */
static inline bool facets_source_fits(const Schema *schema, Source source) {
    uint32_t input = source_input(source);
    return (input < schema_input_count(schema) || (input >= INPUT_OF_ID && input < INPUTS_END));
}

#endif

/* What an algorithm provides. It is a deterministic state machine with no I/O and no clock, and
 * one thread calls it at a time.
 *
 * All its memory comes from setup->heap, which frees it, so there is no destructor. An operation
 * that returns false has run out of memory; the state is then thrown away, and need not be sound.
 * Operations that only read (predict, explain, the reports, saving) may use scratch memory, but
 * must not allocate from the heap or change any later result or saved byte. */
#ifndef COPPICE_ALGORITHMS_ALGORITHM_H
#define COPPICE_ALGORITHMS_ALGORITHM_H

#include "algorithms/params.h"
#include "algorithms/ranking.h"
#include "data/erasure.h"
#include "data/outputs.h"
#include "data/schema.h"

typedef struct Replacements Replacements;

/* Outlives the state, and always shows the current parameters, inputs and outputs. */
typedef struct {
    Heap *heap;
    Task task;
    uint64_t seed;
    const double *params; /* in the order of the algorithm's table */
    const Schema *schema;
    const Outputs *outputs;
    Replacements *replacements; /* NULL unless someone is listening; see replacements.h */
} Setup;

typedef struct {
    double weight;        /* from 1e-9 up to any finite value */
    uint32_t label;       /* for classification */
    const double *values; /* for regression: one for each output, of any finite size */
    bool late;            /* other examples were learned since this one was predicted */
} Lesson;

/* The names of a network of one layer, and then of each layer of a deep one. Traces and the log of
 * replacements store them as they are, and the API takes them apart. */
#define FEATURE_NETWORKS(name)                                                                     \
    { name, name ":1", name ":2", name ":3", name ":4" }

typedef struct {
    uint64_t id;         /* unique in the learner, and never reused */
    const char *network; /* a short lower-case literal, or one of FEATURE_NETWORKS */
    uint32_t slot;
    double utility;
    uint64_t age; /* in steps */
} Feature;

/* One hidden layer of a network: see network/plasticity.h. A sign that is not known is NaN. */
typedef struct {
    const char *network; /* a short lower-case literal */
    uint32_t layer;      /* from 1 */
    uint32_t features;
    uint32_t rows;     /* on which `dead` and `effective_rank` were measured */
    uint64_t replaced; /* in its whole life */
    double dead, mean_weight, effective_rank;
} LayerSigns;

/* One of the models that an algorithm blends. */
typedef struct {
    const char *name; /* a short lower-case literal */
    bool awake;       /* the data has given it work */
    double weight;    /* its opinion's factor in the blend, which may be negative */
    double share;     /* its part of the positive weights, so the shares sum to 1 */
    uint64_t id;      /* for traces; no feature has it */
} ExpertShare;

typedef struct {
    uint32_t action;       /* given as NONE to draw one, or as what the journal says was drawn */
    double *probabilities; /* the caller's, with room for every action */
    double value;          /* in the rewards' units */
} Decision;

/* What carries the latest labels into predictions, so that they hold for the next row alone. */
typedef enum { LEANS_ON_NOTHING, LEANS_ON_ECHO, LEANS_ON_LAGS } Leaning;

/* The further operations of an algorithm for control. `episode` is what `open` returned. */
typedef struct {
    void *(*open)(void *state);
    void (*close)(void *state, void *episode);
    /* When reading, `episode` has just been opened, after the state was read. */
    void (*codec)(void *state, void *episode, Codec *codec);
    /* Draws an action. `available` has a flag for each, or is NULL for all. `row` is valid only
     * during the call. */
    bool (*choose)(void *state, void *episode, const Row *row, const bool *available,
                   Decision *decision);
    /* Learns from the reward for the last action. `next` is NULL if the episode terminated. */
    bool (*reward)(void *state, void *episode, double reward, const Row *next);
} Agent;

/* A candidate as an algorithm sees it. Its inputs share the schema with the context's. */
typedef struct {
    Slice id;
    const Row *row;
} Option;

/* What an algorithm makes of one candidate, in the first slot. All its numbers are finite. */
typedef struct {
    double reward; /* expected, in the rewards' units */
    double score;  /* to rank by: `reward` never falls as it rises, but may tie where it does not */
    double doubt;  /* the score's deviation, as far as other candidates do not share it */
    double weight; /* set by `weigh` */
    bool taken;    /* the caller's: it already fills a slot */
    bool remarked; /* likewise: its inputs brought warnings */
} Appraisal;

/* Takes an amount that is owed to an input of the context and one of the candidate together. Either
 * may be NONE, and the candidate's id is the input after the schema's last. Pairs may repeat. */
typedef struct {
    void (*add)(void *to, uint32_t context_input, uint32_t candidate_input, double amount);
    void *to;
} Credit;

/* The further operations of an algorithm for choice. The first three and `learn` may grow scratch
 * memory, and return false if they cannot. */
typedef struct {
    /* Does the work that all candidates share. `context` stays valid for the calls that follow. */
    bool (*consider)(void *state, const Row *context);
    /* These two follow `consider`. The second credits `scale` times each part of the score. */
    bool (*appraise)(void *state, const Option *option, Appraisal *appraisal);
    bool (*explain)(void *state, const Option *option, double scale, const Credit *credit);
    /* Says how much each candidate deserves to be tried: 1 for the best of those not taken, from 0
     * to 1 for the others, and 0 for those taken. */
    void (*weigh)(void *state, Appraisal *appraisals, uint32_t count);
    /* Learns any finite reward of the candidate that was shown in `slot`, counting from 0. */
    bool (*learn)(void *state, const Row *context, const Option *option, uint32_t slot,
                  double reward);
    /* Credits how much each input and pair has lately moved scores; on any one scale. */
    void (*utilities)(void *state, const Credit *credit);
} Chooser;

typedef struct {
    const char *name, *summary;
    unsigned tasks;
    /* From 1. A learner keeps its revision for life, so a released row's parameters, input rules,
     * arithmetic and stored bytes never change: an improvement is a new row. */
    uint32_t revision;
    bool discrete;       /* every value of an undeclared input is a level */
    bool reads_terms;    /* text, tags, and no end of levels and keys: the rules of reading.h */
    bool spreads_clumps; /* of labels that come sorted: see engine/clumps.h */
    bool single_output;  /* a regression target is one number */
    bool bare_metrics;   /* its stored metrics were released without TargetTotals */
    ParamTable params;

    /* Optional. Sets the defaults that depend on the task or on other parameters. A parameter that
     * was not given is NaN here, and gets the table's default if it is left so. */
    void (*derive)(Task task, double *params);
    /* Optional. Refuses combinations of parameters that are valid one by one. */
    Status (*check)(Task task, const double *params, Error *error);

    /* NULL when memory runs out. `grow` follows at once. */
    void *(*create)(const Setup *setup);
    /* The schema or the outputs have grown, or the parameters have changed. Calling it again
     * changes nothing. It may come with every step, so it must not visit every column. */
    bool (*grow)(void *state);
    /* The input is about to be retyped: drop all that was learned from it, and all references to
     * its columns, which the schema still shows. */
    void (*forget)(void *state, uint32_t input);
    /* Drops one value's own weights and names, and the remembered rows that have it. After that
     * the state need only be fit to be saved. For a chooser, the input after the schema's last is
     * the candidate's id. */
    bool (*erase)(void *state, Erasure *erasure);
    /* When reading, the state has just been created and grown for the stored schema and outputs. */
    void (*codec)(void *state, Codec *codec);

    /* Writes a finite value for each output: the target's, or probabilities that sum to 1. */
    void (*predict)(void *state, const Row *row, double *out);
    /* Optional, for regression. Follows `predict`, and writes the target's quantiles for that row:
     * all outputs for the first level, then for the second. Each level is in (0, 1); a higher one
     * never has a lower quantile. */
    void (*quantiles)(void *state, const double *levels, uint32_t count, double *out);
    /* Always follows `predict` on the same row, so it may reuse that work. */
    bool (*learn)(void *state, const Row *row, const Lesson *lesson);
    /* Optional, for regression. Whether `learn` would take these targets for a fault. */
    bool (*finds_wild)(void *state, const double *values);
    /* Optional, for an algorithm that feeds itself its latest labels. */
    Leaning (*leaning)(void *state);
    const Agent *agent;     /* in place of `learn`, for control */
    const Chooser *chooser; /* for choice, in place of `predict`, `learn` and `explain` */

    /* Fills in the feature at `index`, counting from 0; false past the last. */
    bool (*feature)(void *state, uint32_t index, Feature *feature);
    /* Adds members to the open JSON object of the feature at `index`: for the list of features,
     * or with `full` for its own page, which also has its weights. */
    void (*describe)(void *state, uint32_t index, bool full, Buffer *out);

    /* Optional. Adds a LayerSigns for each hidden layer of each network. */
    void (*layers)(void *state, Buffer *signs);

    /* Optional. Fills in the expert at `index`, counting from 0; false past the last. */
    bool (*expert)(void *state, uint32_t index, ExpertShare *share);

    /* The next two fill a zeroed array with an entry for each input of the schema and one more,
     * for `own_input`: the name of whatever else the algorithm feeds itself, if anything. */
    const char *own_input;
    /* Non-negative, on any one scale. */
    void (*importance)(void *state, double *by_input);
    /* Returns the base. With the contributions it adds up to one output of `predict`; for a class
     * or action, to its log probability less the mean of all log probabilities. */
    double (*explain)(void *state, const Row *row, uint32_t output, double *by_input);
    /* Optional. Adds members to the open JSON object of an explanation. */
    void (*explain_further)(void *state, const Row *row, Buffer *out);

    /* These three are for an algorithm that reads terms. The first offers the contribution of each
     * word, tag and key of the row to one output, on the scale of `explain`. */
    void (*explain_terms)(void *state, const Row *row, uint32_t output, Ranking *ranking);
    /* Offers each term of the input that is known by name. For classes `output` may be NONE, for
     * the class that the term favours most. */
    void (*strongest)(void *state, uint32_t input, uint32_t output, Ranking *ranking);
    /* Whether the input's whole numbers have proved to have effects of their own. */
    bool (*found_codes)(void *state, uint32_t input);
} Algorithm;

#endif

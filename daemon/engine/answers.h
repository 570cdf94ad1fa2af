/* What a learner says to each example or turn, packed. Labels and outputs are known by their
 * indexes, which never change. A list of strings is packed with codec_slice. The bytes never leave
 * the process. */
#ifndef COPPICE_ENGINE_ANSWERS_H
#define COPPICE_ENGINE_ANSWERS_H

#include "engine/episodes.h"

/* The parts that an answer has. */
enum {
    ANSWER_PREDICTION = 1,
    ANSWER_FORECAST = 2, /* the prediction that was made when the example's id was stored */
    ANSWER_OUTCOME = 4,
    ANSWER_LOSS = 8,
    ANSWER_NOTES = 16,
    ANSWER_EXPLANATION = 32,
    ANSWER_QUANTILES = 64, /* of the prediction or the forecast */
    ANSWER_HELD = 128,     /* the label was kept, to be learned later */
    ANSWER_DECISION = 256,
    ANSWER_REASONS = 512,
};

typedef struct {
    uint32_t count;       /* levels */
    uint32_t width;       /* the numbers for each; 0 if there was no prediction */
    const double *values; /* level by level */
} Quantiles;

typedef struct {
    uint32_t width;       /* the numbers in a part; 0 if there was no prediction to explain */
    uint32_t count;       /* inputs */
    Slice names;          /* theirs */
    const double *values; /* the base, then each input's part */
    bool has_terms;       /* the example had words, tags or keys */
    Slice terms;          /* the strongest, packed with term_effect_codec */
    Slice further;        /* whatever the algorithm's explain_further wrote */
} Explanation;

/* It borrows its bytes. Only the members that `parts` names are set. */
typedef struct {
    uint32_t parts;
    uint64_t step;
    Prediction prediction;
    Slice forecast;
    Quantiles quantiles;
    Outcome outcome;
    double loss;
    /* The notes: names that the learner has never learned from, and sentences. */
    Slice ignored, warnings;
    Explanation explanation;
    /* The decision: its id; unless it is only being learned, its slate with a ranking; and if none
     * was drawn, the reward expected of each candidate, as doubles that are not aligned. */
    Slice id, slate, expected;
    Slice reasons; /* packed with reason_codec */
} Answer;

void term_effect_codec(TermEffect *term, Codec *codec);

void answers_add(Buffer *answers, const Model *model, Answer *answer);

/* Gives the next answer, or the error that batch_add_error put in its place. */
Status answers_read(Codec *answers, const Model *model, Answer *answer, Error *error);

#endif

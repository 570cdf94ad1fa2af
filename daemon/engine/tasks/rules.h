/* What a task provides: all that differs between learning a number, a class and a policy. */
#ifndef COPPICE_ENGINE_TASKS_RULES_H
#define COPPICE_ENGINE_TASKS_RULES_H

#include "algorithms/algorithm.h"
#include "engine/tasks/forecast.h"

/* How a task that is taught by examples reads and scores their targets. */
typedef struct {
    /* `plan` holds what the batch's earlier examples will add to the outputs. */
    Status (*check)(const Outputs *outputs, const Fields *y, const Outputs *plan, Error *error);
    /* Adds what is new in a checked target to `into`: the outputs themselves, or their plan. */
    bool (*adopt)(const Outputs *outputs, const Fields *y, Outputs *into);
    /* Sets the lesson's label or values, which `room` backs. False if the outputs lack them. */
    bool (*read)(const Outputs *outputs, const Fields *y, double *room, Lesson *lesson);

    /* What the model, whose prediction is not null, and the baselines say of this target. */
    void (*guess)(const Baselines *baselines, const Outputs *outputs, const Prediction *prediction,
                  const Lesson *truth, Guess guesses[PREDICTOR_COUNT]);
    /* The same for a target that is yet to come: the members of a Forecast, after its step. */
    void (*forecast)(const Baselines *baselines, const Outputs *outputs,
                     const Prediction *prediction, Draft *draft, Buffer *out);
    /* The guesses of a forecast that is not null. False if it no longer fits the outputs. */
    bool (*recall)(const Baselines *baselines, const Outputs *outputs, const Forecast *forecast,
                   const Fields *y, Guess guesses[PREDICTOR_COUNT]);
    /* baselines->learned already counts this example. */
    void (*teach_baselines)(Baselines *baselines, const Outputs *outputs, const Lesson *truth);

    Mark (*mark)(const Outputs *outputs, const Lesson *truth, const Guess *guess);
    /* The most that one example counts for in a comparison of two models' losses. */
    double (*largest_difference)(double usual_loss);
    /* Writes the record of a scored example, from which statistics can be counted again. */
    void (*record)(const Outputs *outputs, const Lesson *truth, const Guess *guess, double *record);
    /* Counts a record into the statistics of `count` examples, of which it is the last. */
    void (*count)(const Outputs *outputs, const double *record, double count, OutputStats *stats);
    /* Optional. What a scored example adds to the totals. */
    TargetTotals (*totals)(const Outputs *outputs, const Lesson *truth, const Guess *guess);
} TargetRules;

typedef struct {
    const char *outputs_name; /* what a learner's description calls them */
    /* "a class", for a task whose outputs are labels: a definition may list them, and a prediction
     * is the likeliest, with the probability of each. NULL if they are numbers. */
    const char *label_noun;
    /* It learns from rewards in episodes, through `act`, and needs its labels from the start. */
    bool episodic;
    /* It has no outputs: it picks among the candidates of each example, and learns from rewards. */
    bool chooses;
    const TargetRules *target; /* NULL for a task that takes none */

    /* The doubles in a record. It is stored. */
    uint32_t (*record_size)(const Outputs *outputs);
    /* Each fills in up to MOST_FIGURES, and returns how many. The second is optional. */
    size_t (*figures)(const Outputs *outputs, const Span *span, Predictor by, Figure *figures);
    size_t (*label_figures)(const OutputStats *stats, Figure *figures);
} TaskRules;

#endif

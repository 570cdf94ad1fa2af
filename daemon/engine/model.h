/* An algorithm with its inputs, outputs and parameters: all that decides a prediction.
 *
 * A call that changes a model comes after its check, and then fails only for lack of memory. The
 * model is unsound after that, and its heap must be finished. */
#ifndef COPPICE_ENGINE_MODEL_H
#define COPPICE_ENGINE_MODEL_H

#include "data/binder.h"
#include "data/candidate.h"
#include "data/example.h"
#include "engine/clumps.h"
#include "engine/tasks/tasks.h"

/* What a learner is created from, or changed by. It borrows its bytes. */
typedef struct {
    Task task;
    Slice algorithm;   /* empty for the default */
    uint32_t revision; /* 0 for the newest; definition_codec leaves it out */
    uint64_t seed;
    Fields params;
    Fields default_y; /* a missing scalar takes it away */
    Slice inputs;     /* packed declarations */
    Fields labels;    /* classes or actions */
} Definition;

void definition_codec(Definition *definition, Codec *codec);

/* Others read the members; only model.c, appraisal.c, decisions.c and episodes.c change them. */
typedef struct {
    Setup setup;
    const TaskRules *task;
    const Algorithm *algorithm;
    void *state;
    ParamValues params;
    Fields default_y;
    char *default_bytes;
    Schema schema;
    Outputs outputs;
    Binder binder;             /* describes the example last given */
    CandidateBinder candidate; /* the same for a candidate */
    uint64_t step;
    bool trained;
    double lightness; /* 1 less the mean of recent weights, each counting as at most 1 */
    double unlearned; /* the weight of the light examples passed over */
    double taught;    /* the weight that the last example was learned with, or 0; not saved */
    Clumps *clumps;   /* NULL until it watches the order of labels for ids */
    Binder *spare;    /* comes with `clumps`, for the examples that were set aside */
    bool set_aside;   /* the last example was part of a clump; not saved */
    double *predicted, *scratch, *targets; /* each with room for every output */
    double *interval;                      /* with room for two quantiles of each */
} Model;

/* What the earlier examples of a batch will have added to a model. */
typedef struct {
    Heap heap;
    InputPlan inputs;
    Outputs outputs;
} Plan;

void plan_init(Plan *plan, const Model *model);
void plan_finish(Plan *plan);

/* The model lives in `heap`, as does whatever a failure leaves behind. */
Status model_create(Heap *heap, const Definition *definition, Model **model, Error *error);
void model_save(Model *model, Codec *codec);
/* Unsound bytes give STATUS_DAMAGED, and an algorithm, revision, task or parameter that this
 * release lacks gives STATUS_NEWER. */
Status model_load(Heap *heap, uint32_t revision, Codec *codec, Model **model, Error *error);

/* The model's definition as it would now be stored, without inputs or labels. `params` backs it. */
Definition model_definition(const Model *model, Draft *params);

/* A change is a definition's `params`, `default_y` and `inputs`. */
Status model_check_change(const Model *model, const Definition *change, Error *error);
Status model_change(Model *model, const Definition *change, Error *error);

/* Checks `x` too, and changes nothing even if it fails. A prediction is valid until the model's
 * next call. */
Status model_predict(Model *model, const Fields *x, Prediction *prediction, Error *error);

static inline bool model_has_classes(const Model *model) {
    return model->outputs.labelled && model->task->target;
}

static inline Leaning model_leaning(const Model *model) {
    return model->algorithm->leaning ? model->algorithm->leaning(model->state) : LEANS_ON_NOTHING;
}

bool model_has_quantiles(const Model *model);
/* Follows a model_predict whose prediction was not null. It is as in Algorithm. */
void model_quantiles(Model *model, const double *levels, uint32_t count, double *out);

/* With a `plan`, the example is checked against it and, if sound, added to it. */
Status model_check_update(Model *model, const Example *example, Plan *plan, Error *error);
/* Gives the prediction made before learning. */
Status model_update(Model *model, const Example *example, Prediction *prediction, Error *error);

/* Binds checked inputs and adds what is new in them to the schema; the row is binder.row. */
Status model_adopt(Model *model, const Fields *x, Error *error);

/* A follower learns what its leader learns, and has its step, outputs and common parameters. */
Status model_create_follower(Heap *heap, const Definition *definition, const Model *leader,
                             Model **model, Error *error);
/* False if its algorithm cannot have the leader's outputs. It then has none. */
bool model_can_follow(const Model *model, const Model *leader);
/* As model_update, for the example that the leader was last updated with. model_align follows. */
Status model_follow(Model *model, const Model *leader, const Example *example,
                    Prediction *prediction, Error *error);
/* These keep a leader's step, outputs and common parameters going, and teach it nothing. It is then
 * fit only to be followed. The first returns false when memory runs out. */
bool model_skim(Model *leader, const Example *example);
Status model_skim_change(Model *leader, const Definition *change, Error *error);
/* These two return false when memory runs out. The second readies it to take the leader's place. */
bool model_align(Model *model, const Model *leader);
bool model_succeed(Model *model, const Model *leader);

#endif

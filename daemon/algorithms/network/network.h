/* One hidden layer of replaceable features over sparse inputs, with an optional linear path.
 *
 * Input weights are stored by column, so a step touches only the columns present. For the same
 * reason a replaced feature's input weights are redrawn lazily, when a column is next used. Each
 * draw is a pure function of the feature and the column, so it does not matter when that is.
 *
 * A deep network is a chain of these, which stack.h makes and trains. Only the last has outputs. */
#ifndef COPPICE_ALGORITHMS_NETWORK_NETWORK_H
#define COPPICE_ALGORITHMS_NETWORK_NETWORK_H

#include "base/random.h"
#include "data/encoder.h"
#include "kernels/kernels.h"

/* The value is the number of moments kept for each weight. */
typedef enum { OPTIMIZER_SGD, OPTIMIZER_RMSPROP, OPTIMIZER_ADAM } Optimizer;

/* Uniform on [-1, 1], N(0, 1), or one of -1 and 1. */
typedef enum { DRAW_UNIFORM, DRAW_NORMAL, DRAW_BINARY } Draw;

typedef enum { OUTPUT_INIT_ZERO, OUTPUT_INIT_NORMAL, OUTPUT_INIT_FEATURE_WISE } OutputInit;

/* A rich network has more rows than the schema has columns, so the kinds are interleaved: row n of
 * a kind is at n * ROW_KINDS + kind. An input has one presence row and ROW_KNOTS knots. */
typedef enum { ROW_COLUMN, ROW_PRESENCE, ROW_KNOT, ROW_OWN, ROW_KINDS } RowKind;
enum { ROW_KNOTS = 12 };

typedef struct {
    uint32_t features;
    Activation activation;
    Optimizer optimizer;
    Draw first_draw, later_draw; /* input weights of the first features, and of their successors */
    OutputInit output_init;
    bool linear; /* a path straight from the inputs to the outputs */
    bool output_bias;
    bool rich;
    uint64_t seed;
    uint32_t number, networks; /* which of how many in its learner; keeps feature ids apart */
    uint32_t first_slot;       /* the features of the layers below it */
    double first_variance; /* in a deep network: what those of a first-layer feature's weights sum
                              to */
} NetworkDesign;

typedef struct {
    uint64_t serial; /* 0, 1, 2, ... in order of birth */
    uint64_t born;   /* the network's step at its birth */
    float spread;    /* multiplies its drawn input weights */
} Unit;

typedef struct Network {
    Heap *heap;
    NetworkDesign design;
    /* Or NULL. Column 1 + j of a layer is feature j of the one below, and always up to date. */
    struct Network *below, *above;
    uint32_t lanes;     /* features, padded for the kernels; the padding's activation is 0 */
    uint32_t in_width;  /* the lanes, then the linear path's outputs, padded */
    uint32_t out_width; /* the lanes, then the bias, padded */
    uint32_t columns, outputs;
    float **in;       /* a row for each column; NULL until it is admitted */
    uint64_t *synced; /* for each column, how many births its row reflects */
    float **out;      /* a row for each output */
    Unit *units;
    uint32_t *newest; /* a ring: the slot of each recent birth, by serial */
    uint64_t births, steps;
    float *first_decay, *second_decay; /* for each lane, to correct the moments' bias */

    /* From the last network_forward. */
    Vector used;   /* the admitted columns of its input */
    bool missed;   /* some were not */
    float *sums;   /* in_width: the features before activation, then the linear path */
    float *active; /* out_width: the features, then the bias's 1 */
    float *result; /* the outputs, padded */

    float *delta, *rate;
    uint32_t *every_output; /* 0, 1, 2, ... */
} Network;

bool network_init(Network *network, Heap *heap, const NetworkDesign *design);

/* `widest` is the most columns that one vector can have. */
bool network_grow(Network *network, uint32_t columns, uint32_t widest, uint32_t outputs);

/* Gives each new column of `x` a row: drawn weights, or zeros that disturb nothing learned. */
bool network_admit(Network *network, const Vector *x, bool drawn);

/* Drops the rows of an input's columns. */
void network_forget(Network *network, const Schema *schema, uint32_t input);
/* Drops the row of one column of the schema, which may be NONE. */
void network_erase(Network *network, uint32_t column);

/* A column's row with every birth applied, or NULL if it was never admitted. */
float *network_row(Network *network, uint32_t column);

/* The same for a column of the schema, in a rich network too. */
static inline float *network_column(Network *network, uint32_t column) {
    return network_row(network, network->design.rich ? column * ROW_KINDS : column);
}

/* The input that a row belongs to, or NONE. */
uint32_t network_owner(const Network *network, const Schema *schema, uint32_t row);

/* Fills `result`, that of the last layer if there are more, skipping columns that were never
 * admitted. */
void network_forward(Network *network, const Vector *x);

static inline Network *network_last(Network *network) {
    while (network->above) {
        network = network->above;
    }
    return network;
}

/* The rows that the last forward pass used, with their inputs. */
static inline Selection network_used_rows(const Network *network) {
    const Vector *used = &network->used;
    return (Selection){network->in, used->index, used->value, used->count, network->in_width};
}

/* Sets `delta` to the gradient at `sums`, given the gradient at the outputs. */
void network_backward(Network *network, const float *error);

/* One descent step from the last forward pass. `error` is the gradient at the outputs. */
void network_descend(Network *network, const float *error, float step_size, bool backprop);

/* Its parts. The first sets `rate`, the step size of each lane; the second is the optimiser's
 * kernel. */
void network_set_rates(Network *network, float step_size);
void network_step(const Network *network, const Selection *rows, const float *delta,
                  const float *rate);
void network_step_outputs(const Network *network, const float *error);

/* Zeroes an admitted row, and its optimiser's moments. */
void network_clear_row(Network *network, uint32_t column);

/* Puts a new feature in `slot`, with zero outgoing weights and an optimiser of its own. */
void network_replace(Network *network, uint32_t slot, float spread);

uint64_t network_feature_id(const Network *network, uint32_t slot);
/* That of the next feature to be born. */
uint64_t network_next_id(const Network *network);

/* When reading, the network must have been grown to its stored size. */
void network_codec(Network *network, Codec *codec);

#endif

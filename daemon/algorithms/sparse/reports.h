/* What a sparse model shows of itself. Its features are its groups. */
#ifndef COPPICE_ALGORITHMS_SPARSE_REPORTS_H
#define COPPICE_ALGORITHMS_SPARSE_REPORTS_H

#include "algorithms/sparse/sparse.h"

/* How much each of the model's two opinions counts in what is reported. */
typedef struct {
    double regression, bayes;
} SparseMix;

uint32_t sparse_feature_count(const Sparse *sparse);
void sparse_feature(const Sparse *sparse, uint32_t index, Feature *feature);
void sparse_describe(const Sparse *sparse, uint32_t index, Buffer *out);

/* Adds `scale` times the deviation of each input's recent contributions; with `texts`, only of
 * those that it made as text. */
void sparse_importance(const Sparse *sparse, double scale, bool texts, double *by_input);

/* Adds each input's contribution to one output (for classes, less the mean over them), and returns
 * the bias's. A pair's goes half to each of its inputs. */
double sparse_explain(const Sparse *sparse, const Row *row, uint32_t output, SparseMix mix,
                      double *by_input);

/* Offers the contribution of each word, tag and key of the row. A word also gets its part of the
 * pairs and the runs of characters that it is in. */
void sparse_explain_terms(const Sparse *sparse, const Row *row, uint32_t output, SparseMix mix,
                          Ranking *ranking);

/* Offers the effect of each named term of the input: on `output`, or with NONE on the class that
 * it favours most. A word's is what it adds to a text of the usual length. */
void sparse_strongest(const Sparse *sparse, uint32_t input, uint32_t output, SparseMix mix,
                      Ranking *ranking);

#endif

algorithm_sources += files('adaptive.c', 'class_rates.c', 'feature_page.c', 'featuriser.c',
  'insight.c', 'lasso.c', 'least_squares.c', 'loss.c', 'memory.c', 'mixer.c', 'networks.c',
  'referee.c', 'revisions.c', 'sparse_experts.c', 'sparse_insight.c', 'trainer.c',
  'tree_columns.c', 'trees.c', 'weighting.c')

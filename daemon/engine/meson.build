engine_sources = files('annotation.c', 'answers.c', 'batch.c', 'effects.c', 'engine.c', 'episodes.c', 'events.c',
  'examples.c', 'expiry.c', 'input_insight.c', 'learner.c', 'metrics.c', 'model.c', 'origin.c',
  'quantiles.c', 'samples.c', 'turns.c', 'waiting.c', 'work.c')
engine_sources += files('appraisal.c', 'choosing.c', 'decisions.c', 'duel.c', 'earnings.c',
  'estimate.c', 'evaluation.c', 'favourites.c', 'pass.c', 'policy.c', 'reasons.c', 'rewarding.c')
engine_sources += files('challenge.c', 'challengers.c', 'comparison.c', 'contest.c', 'moves.c',
  'tutor.c')
engine_sources += files('curves.c', 'odds.c', 'probabilities.c', 'sections.c')
engine_sources += files('clumps.c', 'event_time.c', 'label_order.c', 'lateness.c', 'pending.c')
engine_sources += files('tasks/choice.c', 'tasks/classification.c', 'tasks/control.c',
  'tasks/forecast.c', 'tasks/regression.c', 'tasks/tasks.c')
engine_sources += files('input_profile.c', 'input_watch.c', 'loss_watch.c', 'notices.c')
engine_sources += files('criterion.c', 'erasing.c', 'gaps.c', 'relearning.c', 'sieve.c', 'unread.c')

runtime_sources = files('answer.c', 'call.c', 'describe.c', 'directory.c', 'dispatch.c',
  'execute.c', 'janitor.c', 'op_checkpoints.c', 'op_episodes.c',
  'op_examples.c', 'op_insight.c', 'op_lifecycle.c', 'op_scores.c', 'pending.c', 'pool.c',
  'problem.c', 'recovery.c', 'replies.c', 'samples.c', 'service.c', 'snapshot.c', 'state.c')

runtime_sources = files('call.c', 'checkpoints.c', 'chores.c', 'directory.c', 'dispatch.c',
  'execute.c', 'janitor.c', 'lineage.c', 'op_checkpoints.c', 'op_commands.c', 'op_lifecycle.c',
  'op_samples.c', 'pool.c', 'recovery.c', 'replies.c', 'rows.c', 'runtime.c', 'shortage.c',
  'op_pending.c', 'snapshot.c', 'timers.c')
runtime_sources += files('op_logs.c')
runtime_sources += files('forgetting.c', 'mentions.c', 'op_forget.c', 'parking.c', 'rebuild.c',
  'redaction.c', 'retention.c')
runtime_sources += files('errand.c', 'kept.c', 'op_challenge.c', 'tutoring.c')
runtime_sources += files('key_index.c', 'op_decisions.c', 'replicas.c')
runtime_sources += files('cluster.c', 'leaseholder.c', 'routine.c', 'slots.c', 'steward.c')
runtime_sources += files('footprint.c', 'parts.c', 'roll.c')
